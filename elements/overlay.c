/* hipoverlay: draws a frame's results on it. */
#include "elements.h"

#include "base/element.h"
#include "overlay/painter.h"

#define DEFAULT_FONT "Sans Bold"
#define MAX_LINE_WIDTH 256

typedef struct {
  HvElement parent;
  HvSceneStyle style;
  char *font; /* of the style's lettering */
  HvPainter *painter;
} GstHipOverlay;

HV_DEFINE_ELEMENT(GstHipOverlay, gst_hip_overlay, hipoverlay, HvElementClass, hv_element_get_type())

#define SELF(element) ((GstHipOverlay *)(element))

G_DEFINE_FLAGS_TYPE(HvDrawFlags, hv_draw_flags, G_DEFINE_ENUM_VALUE(HV_DRAW_BOXES, "boxes"),
                    G_DEFINE_ENUM_VALUE(HV_DRAW_LABELS, "labels"),
                    G_DEFINE_ENUM_VALUE(HV_DRAW_CLASSES, "classes"),
                    G_DEFINE_ENUM_VALUE(HV_DRAW_MASKS, "masks"))

static void stop(HvElement *element) {
  g_clear_pointer(&SELF(element)->style.lettering, hv_lettering_free);
  g_clear_pointer(&SELF(element)->painter, hv_painter_free);
  g_clear_pointer(&SELF(element)->font, g_free);
}

static gboolean read_style(HvElement *element, GError **error) {
  HvSceneStyle *style = &SELF(element)->style;
  g_autofree char *font = NULL;
  g_object_get(element, "draw", &style->draw, "line-width", &style->line_width, "font", &font,
               NULL);
  if (g_set_str(&SELF(element)->font, font))
    g_clear_pointer(&style->lettering, hv_lettering_free);
  return style->lettering || !(style->draw & (HV_DRAW_LABELS | HV_DRAW_CLASSES)) ||
         (style->lettering = hv_lettering_new(font ?: DEFAULT_FONT, error));
}

static GstCaps *configure(HvElement *element, GstCaps *caps, G_GNUC_UNUSED GstCaps *downstream,
                          GError **error) {
  g_clear_pointer(&SELF(element)->painter, hv_painter_free);
  if (!read_style(element, error) ||
      !(SELF(element)->painter = hv_painter_new(element->device, &element->info, error)))
    return NULL;
  return gst_caps_ref(caps);
}

static gboolean event(HvElement *element, GstEvent *event) {
  hv_orientation_follow(&SELF(element)->style.orientation, event);
  return FALSE;
}

static GArray *compose(HvElement *element, GstBuffer *frame, GError **error) {
  HvFrameLayout layout;
  return hv_frame_layout_init(&layout, &element->info, frame, error)
             ? hv_scene_compose(&SELF(element)->style, frame, layout.visible, error)
             : NULL;
}

static gboolean is_on_device(GstBuffer *buffer) {
  GstMemory *memory = gst_buffer_peek_memory(buffer, 0);
  return hv_memory_device(memory) && hv_memory_is_resident(memory);
}

/* The job that can draw @items on @frame where it lies, or NULL if it has to be copied. */
static HvJob *job_in_place(HvElement *element, GstBuffer *frame, const GArray *items) {
  if (!hv_outlet_passes(&element->outlet, frame, element->memory))
    return NULL;
  if (hv_job_can_edit(&element->job, frame))
    return &element->job;
  /* The CPU draws in less time than a frame takes to the device and back. */
  gboolean on_host = element->memory == HV_MEMORY_SYSTEM &&
                     hv_job_can_edit(&element->host_job, frame) && !is_on_device(frame);
  for (guint i = 0; on_host && i < items->len; i++) {
    GstBuffer *mask = g_array_index(items, HvSceneItem, i).mask;
    on_host = !mask || !is_on_device(mask);
  }
  return on_host ? &element->host_job : NULL;
}

static gboolean draw(HvElement *element, HvJob *job, GstBuffer *buffer, const GArray *items,
                     GError **error) {
  GstHipOverlay *self = SELF(element);
  HvFrame frame;
  gboolean ok = hv_frame_access(&frame, job, &element->info, buffer, HV_READ_WRITE, error) &&
                hv_painter_run(self->painter, job, &frame, items, self->style.lettering, error);
  return hv_job_end(job, ok, error);
}

static GstFlowReturn process(HvElement *element, GstBuffer *buffer, GError **error) {
  g_autoptr(GstBuffer) frame = buffer;
  g_autoptr(GArray) items = compose(element, frame, error);
  if (!items)
    return GST_FLOW_ERROR;
  if (items->len == 0)
    return hv_element_push(element, g_steal_pointer(&frame), error);

  HvJob *job = job_in_place(element, frame, items);
  if (!job) {
    job = &element->job;
    g_autoptr(GstBuffer) original = frame;
    if (!(frame = hv_outlet_copy(&element->outlet, job, original, error)))
      return GST_FLOW_ERROR;
    /* The copy may be of the cropped part alone, with its results moved to suit. */
    if (gst_buffer_get_video_crop_meta(original)) {
      g_array_unref(items);
      if (!(items = compose(element, frame, error)))
        return GST_FLOW_ERROR;
    }
  }
  if (items->len > 0 && !draw(element, job, frame, items, error))
    return GST_FLOW_ERROR;
  return gst_pad_push(element->srcpad, g_steal_pointer(&frame));
}

static void gst_hip_overlay_class_init(HvElementClass *klass) {
  klass->configure = configure;
  klass->process = process;
  klass->start = read_style;
  klass->stop = stop;
  klass->event = event;
  hv_element_class_describe(klass, "HIP overlay", "Filter/Editor/Video/Overlay",
                            "Draws boxes, labels, classes and masks on the frame where it lies",
                            FALSE);
  hv_properties_install(
      klass,
      g_param_spec_flags("draw", "Draw", "Which results to draw", hv_draw_flags_get_type(),
                         HV_DRAW_BOXES | HV_DRAW_LABELS | HV_DRAW_CLASSES | HV_DRAW_MASKS,
                         HV_PARAM_PLAYING),
      g_param_spec_string("font", "Font",
                          "A Pango font description; without a size, that follows the frame's",
                          DEFAULT_FONT, HV_PARAM_PLAYING),
      g_param_spec_uint("line-width", "Line width",
                        "Of the boxes, in pixels; 0 follows the frame's size", 0, MAX_LINE_WIDTH, 0,
                        HV_PARAM_PLAYING),
      NULL);
}

static void gst_hip_overlay_init(G_GNUC_UNUSED GstHipOverlay *self) {}
