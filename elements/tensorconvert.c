/* hiptensorconvert: frames to a tensor of images. */
#include "elements.h"

#include "base/element.h"
#include "base/level-properties.h"
#include "base/negotiation.h"
#include "base/preprocess-properties.h"
#include "detect/choice.h"
#include "inference/wish.h"
#include "ops/convert-op.h"
#include "pipeline.h"
#include "results/marks.h"
#include "results/objects.h"
#include "tensor/image-caps.h"
#include "tensor/regions.h"

#define MAX_ROWS 1024 /* frames or regions */

typedef struct {
  HvElement parent;
  GstVideoOrientationMethod orientation;
  HvPreprocess preprocess;
  HvRect roi;
  HvRegions regions;
  HvChoice choice;
  gboolean owes_whole; /* a frame that was to be seen whole has not been run */
  HvTensorLink out;
  HvImageAxes axes;
  guint frames_per_tensor;
  HvConvert *convert;
  GstAllocator *pool, *copies; /* for tensors, and for frames that are held back */
  HvLane *lane;

  /* The next tensor: a row for each of several frames, or for each region of one. */
  GPtrArray *frames;
  GArray *rows, *inputs; /* of HvRow and HvConvertInput */
} GstHipTensorConvert;

HV_DEFINE_ELEMENT(GstHipTensorConvert, gst_hip_tensor_convert, hiptensorconvert, HvElementClass,
                  hv_element_get_type())

#define SELF(element) ((GstHipTensorConvert *)(element))

static GstCaps *sink_caps(G_GNUC_UNUSED HvElement *element, GstCaps *downstream) {
  /* The frames that can go on, and then any other, which can only become a payload. */
  return hv_caps_either_way(downstream, hv_frame_caps_for(downstream, FALSE), hv_frame_caps(),
                            FALSE);
}

/* 0 where that varies. */
static guint count_rows(const GstHipTensorConvert *self) {
  return self->regions == HV_REGIONS_FRAME ? self->frames_per_tensor : 0;
}

/* The first way in @downstream that is open to us, and what it asks of the tensor. */
static GstCaps *choose_way(GstHipTensorConvert *self, GstCaps *caps, GstCaps *downstream,
                           GError **error) {
  g_autoptr(GstStructure) frames = gst_structure_copy(gst_caps_get_structure(caps, 0));
  g_autoptr(GstCaps) any = gst_caps_new_empty_simple(HV_TENSOR_CAPS);
  gst_structure_remove_field(frames, "tensors");
  self->out.on_frame = FALSE;
  for (guint i = 0; i < gst_caps_get_size(downstream); i++) {
    const GstStructure *wanted = gst_caps_get_structure(downstream, i);
    self->out.on_frame =
        self->frames_per_tensor == 1 && gst_structure_can_intersect(frames, wanted);
    if (self->out.on_frame)
      return hv_structure_get_tensor(wanted) ?: g_steal_pointer(&any);
    if (hv_is_payload(wanted))
      break;
  }
  if (gst_caps_can_intersect(downstream, any))
    return gst_caps_intersect_full(downstream, any, GST_CAPS_INTERSECT_FIRST);
  hv_fail(error, HV_ERROR_FORMAT, "Downstream takes no " HV_TENSOR_CAPS " payload, %s",
          self->frames_per_tensor > 1 ? "which frames-per-tensor needs"
                                      : "and not these frames either");
  return NULL;
}

static gboolean choose_shape(GstHipTensorConvert *self, const GstStructure *wanted,
                             GError **error) {
  const GstVideoInfo *info = &self->parent.info;
  HvRect region = hv_rect_within(self->roi, (HvRect){0, 0, info->width, info->height});
  gboolean swaps = hv_orientation_swaps_axes(self->orientation);
  HvImageDefaults defaults = {
      count_rows(self), self->preprocess.channels == HV_CHANNELS_GRAY ? 1 : 3,
      swaps ? region.height : region.width, swaps ? region.width : region.height};
  HvShape *shape = &self->out.port.shape;
  if (!hv_image_shape_choose(shape, wanted, &defaults, error))
    return FALSE;
  self->axes = hv_image_axes(shape->rank, shape->layout);
  self->out.port.id =
      g_quark_from_string(gst_structure_get_string(wanted, "tensor-id") ?: HV_ID_INPUT);
  if (shape->dims[self->axes.channels] == defaults.channels ||
      !(self->preprocess.stated & HV_STATED_CHANNELS))
    return TRUE;
  return hv_fail(error, HV_ERROR_SETTINGS, "channels=%s does not suit the tensor %s",
                 defaults.channels == 1 ? "gray" : "rgb or bgr", hv_shape_text(shape).text);
}

static gboolean prepare(GstHipTensorConvert *self, const GstStructure *wanted, GError **error) {
  const HvShape *shape = &self->out.port.shape;
  HvPreprocess preprocess = self->preprocess;
  if (!choose_shape(self, wanted, error))
    return FALSE;
  if (shape->dims[self->axes.channels] == 1)
    preprocess.channels = HV_CHANNELS_GRAY;
  self->convert = hv_convert_new(self->parent.device, &self->parent.info, shape, &preprocess,
                                 count_rows(self), error);
  return self->convert != NULL;
}

/* Prepares for the first of @wanted that frames can become. Each is tried as it stands, which lets
 * the defaults choose from its lists, and only then each entry of those. */
static gboolean prepare_first(GstHipTensorConvert *self, const GstCaps *wanted, GError **error) {
  g_autoptr(GstCaps) offers = gst_caps_copy(wanted);
  g_autoptr(GError) first = NULL;
  gst_caps_append(offers, gst_caps_normalize(gst_caps_copy(wanted)));
  for (guint i = 0; i < gst_caps_get_size(offers); i++) {
    g_autoptr(GError) fault = NULL;
    if (prepare(self, gst_caps_get_structure(offers, i), &fault))
      return TRUE;
    /* The device failed, which is no fault of the offer. */
    if (fault->domain == GST_LIBRARY_ERROR) {
      g_propagate_error(error, g_steal_pointer(&fault));
      return FALSE;
    }
    first = first ?: g_steal_pointer(&fault);
  }
  g_propagate_error(error, g_steal_pointer(&first));
  return FALSE;
}

static gboolean check_normalisation(GstHipTensorConvert *self, const HvPreprocess *user,
                                    gboolean per_channel, GError **error) {
  const HvShape *shape = &self->out.port.shape;
  if (user->stated & HV_STATED_NORMALISATION && !HV_TYPE_IS_FLOAT(shape->type))
    hv_announce(GST_ELEMENT(self), GST_MESSAGE_WARNING,
                "scale, mean and std are not used, as a tensor of %s holds the pixels themselves",
                hv_type_name(shape->type));
  return !per_channel || shape->dims[self->axes.channels] == 3 ||
         hv_fail(error, HV_ERROR_SETTINGS,
                 "mean or std has 3 numbers, but the tensor %s has one channel",
                 hv_shape_text(shape).text);
}

static void release(GstHipTensorConvert *self) {
  g_clear_pointer(&self->convert, hv_convert_free);
  g_clear_pointer(&self->lane, hv_lane_unref);
}

/* All that needs no caps. */
static gboolean read_settings(GstHipTensorConvert *self, HvWishes *wishes, HvPreprocess *user,
                              gboolean *per_channel, GError **error) {
  hv_wishes_collect(wishes, self->parent.srcpad);
  g_object_get(self, "frames-per-tensor", &self->frames_per_tensor, "regions", &self->regions,
               NULL);
  hv_choice_clear(&self->choice);
  if (!hv_property_get_labels(self, "object-labels", &self->choice.names, error))
    return FALSE;
  if (self->regions != HV_REGIONS_FRAME && self->frames_per_tensor > 1)
    return hv_fail(
        error, HV_ERROR_SETTINGS,
        "frames-per-tensor needs regions=frame: a tensor holds the regions of one frame");
  if (self->regions != HV_REGIONS_OBJECTS && self->choice.names)
    hv_announce(GST_ELEMENT(self), GST_MESSAGE_WARNING,
                "object-labels is not used without regions=objects");
  return hv_property_get_roi(self, &self->roi, error) &&
         hv_preprocess_read_properties(self, user, per_channel, error) &&
         hv_wishes_resolve(wishes, user, &self->preprocess, error);
}

static GstCaps *configure(HvElement *element, GstCaps *caps, GstCaps *downstream, GError **error) {
  GstHipTensorConvert *self = SELF(element);
  const GstVideoInfo *info = &element->info;
  HvPreprocess user;
  gboolean per_channel;
  g_auto(HvWishes) wishes = {0};
  release(self);
  if (!read_settings(self, &wishes, &user, &per_channel, error))
    return NULL;
  if (hv_rect_within(self->roi, (HvRect){0, 0, info->width, info->height}).width == 0) {
    hv_fail(error, HV_ERROR_SETTINGS, "The roi of %dx%d at (%d,%d) has no pixel of a %dx%d frame",
            self->roi.width, self->roi.height, self->roi.x, self->roi.y, info->width, info->height);
    return NULL;
  }

  g_autoptr(GstCaps) wanted = choose_way(self, caps, downstream, error);
  if (!wanted || !prepare_first(self, wanted, error) ||
      !check_normalisation(self, &user, per_channel, error))
    return NULL;

  self->lane = self->out.on_frame ? g_steal_pointer(&wishes.lane) : NULL;
  element->held = self->frames_per_tensor - 1;
  hv_element_set_latency(
      element, info->fps_n > 0
                   ? gst_util_uint64_scale_int(element->held * GST_SECOND, info->fps_d, info->fps_n)
                   : 0);
  return hv_caps_replace_tensor(self->out.on_frame ? caps : wanted, 0, HV_ID_INPUT, &self->out.port,
                                1);
}

static double pixel_aspect(const GstVideoInfo *info) {
  return info->par_n > 0 ? (double)info->par_n / info->par_d : 1;
}

/* Completes row @index and its input. */
static gboolean place(GstHipTensorConvert *self, guint index, GError **error) {
  const GstVideoInfo *info = &self->parent.info;
  const gint64 *dims = self->out.port.shape.dims;
  GstBuffer *frame = self->frames->pdata[MIN(index, self->frames->len - 1)];
  HvConvertInput *input = &g_array_index(self->inputs, HvConvertInput, index);
  HvRow *row = &g_array_index(self->rows, HvRow, index);
  HvPlacement *placement = &row->placement;
  if (index >= self->frames->len)
    *input = input[-1];
  else if (!hv_frame_access(&input->frame, &self->parent.job, info, frame, HV_READ, error))
    return FALSE;
  row->pts = GST_BUFFER_PTS(frame);
  placement->orientation = self->orientation;
  placement->width = (int)dims[self->axes.width];
  placement->height = (int)dims[self->axes.height];
  hv_placement_fit(placement, &self->preprocess, pixel_aspect(info));
  input->placement = *placement;
  return TRUE;
}

static GstBuffer *convert_rows(GstHipTensorConvert *self, GError **error) {
  HvJob *job = &self->parent.job;
  guint count = self->rows->len;
  const HvConvertInput *inputs = (HvConvertInput *)self->inputs->data;
  gboolean ok = TRUE;
  for (guint i = 0; ok && i < count; i++)
    ok = place(self, i, error);
  g_autoptr(GBytes) origins = g_bytes_new(self->rows->data, count * sizeof(HvRow));

  HvShape shape = self->out.port.shape;
  if (self->axes.rows == 0)
    shape.dims[0] = count;
  g_autoptr(GstBuffer) data = NULL;
  guint8 *tensor;
  ok = ok && hv_shape_check_size(&shape, error) &&
       (data = hv_tensor_new_data(self->pool, &shape,
                                  &(HvOrigin){.rows = origins, .admitted_by = self->lane})) &&
       (tensor = hv_job_access(job, data, HV_WRITE, error)) &&
       hv_convert_run(self->convert, job, inputs, count, tensor, error);
  return hv_job_end(job, ok, error) ? g_steal_pointer(&data) : NULL;
}

static void reset(HvElement *element) {
  g_ptr_array_set_size(SELF(element)->frames, 0);
  g_array_set_size(SELF(element)->rows, 0);
}

/* From the first frame's start to the last one's end. */
static GstClockTime duration_of(const GPtrArray *frames) {
  GstClockTime total = 0;
  for (guint i = 0; i < frames->len; i++) {
    if (!GST_BUFFER_DURATION_IS_VALID(frames->pdata[i]))
      return GST_CLOCK_TIME_NONE;
    total += GST_BUFFER_DURATION(frames->pdata[i]);
  }
  return total;
}

static GstFlowReturn drain(HvElement *element, GError **error) {
  GstHipTensorConvert *self = SELF(element);
  if (self->frames->len == 0)
    return GST_FLOW_OK;
  GstBuffer *data = convert_rows(self, error);
  GstClockTime duration = duration_of(self->frames);
  GstBuffer *buffer = g_ptr_array_steal_index_fast(self->frames, 0);
  reset(element);
  if (!data)
    return hv_element_refuse(buffer);
  buffer = hv_tensor_attach(self->out.on_frame, buffer, &self->out.port, data);
  GST_BUFFER_DURATION(buffer) = duration;
  return hv_element_push(element, buffer, error);
}

/* The frame goes on with no tensor. A payload leaves a gap, unless earlier frames are waiting. */
static GstFlowReturn pass_over(GstHipTensorConvert *self, GstBuffer *frame, GError **error) {
  if (self->out.on_frame)
    return hv_element_push(&self->parent, hv_tensor_remove(frame, self->out.port.id), error);
  g_autoptr(GstEvent) gap = hv_tensor_leave_gap(frame);
  if (gap && self->frames->len == 0)
    gst_pad_push_event(self->parent.srcpad, g_steal_pointer(&gap));
  return hv_pad_is_flushing(self->parent.srcpad) ? GST_FLOW_FLUSHING : GST_FLOW_OK;
}

/* The windows have the image's shape once they are upright. */
static void add_motion(GstHipTensorConvert *self, GstBuffer *frame, HvRect bounds) {
  g_autoptr(GArray) moving = hv_motion_regions(frame);
  const gint64 *dims = self->out.port.shape.dims;
  gboolean swaps = hv_orientation_swaps_axes(self->orientation);
  double width = (double)dims[swaps ? self->axes.height : self->axes.width];
  width = CLAMP(width / pixel_aspect(&self->parent.info), 1, HV_MAX_SIDE);
  self->owes_whole |= moving->len == 0 || hv_motion_marks(frame) & HV_MOTION_WHOLE;
  if (self->owes_whole)
    hv_regions_add(self->rows, bounds);
  else
    hv_regions_add_motion(self->rows, moving, bounds, (int)width,
                          (int)dims[swaps ? self->axes.width : self->axes.height]);
}

static gboolean add_objects(GstHipTensorConvert *self, GstBuffer *frame, HvRect bounds,
                            GError **error) {
  if (!hv_choice_update(&self->choice, self->parent.sinkpad, error))
    return FALSE;
  g_autoptr(GArray) objects = hv_objects_collect(frame);
  hv_choice_filter(&self->choice, objects);
  hv_regions_add_objects(self->rows, objects, bounds);
  return TRUE;
}

static gboolean add_rows(GstHipTensorConvert *self, GstBuffer *frame, GError **error) {
  HvFrameLayout layout;
  if (!hv_frame_layout_init(&layout, &self->parent.info, frame, error))
    return FALSE;
  HvRect bounds = hv_rect_within(self->roi, layout.visible);
  if (bounds.width == 0)
    return hv_fail(error, HV_ERROR_SETTINGS,
                   "The roi has no pixel of the frame, which is cropped to %dx%d",
                   layout.visible.width, layout.visible.height);
  if (self->regions == HV_REGIONS_FRAME)
    hv_regions_add(self->rows, bounds);
  else if (self->regions == HV_REGIONS_MOTION)
    add_motion(self, frame, bounds);
  else if (!add_objects(self, frame, bounds, error))
    return FALSE;
  return self->rows->len <= MAX_ROWS ||
         hv_fail(error, HV_ERROR_FORMAT,
                 "The frame has %u objects, which is past the limit of %d. Choose among them with "
                 "object-labels, or let the detector give fewer",
                 self->rows->len, MAX_ROWS);
}

static GstFlowReturn process(HvElement *element, GstBuffer *frame, GError **error) {
  GstHipTensorConvert *self = SELF(element);
  if (hv_is_skipped(frame))
    return pass_over(self, frame, error);
  if (!add_rows(self, frame, error)) {
    reset(element);
    return hv_element_refuse(frame);
  }
  if (self->rows->len == 0 || (self->lane && !hv_lane_admit(self->lane, FALSE))) {
    reset(element);
    /* A detector has seen the frame, whether or not a second model sees its objects. */
    if (self->regions != HV_REGIONS_OBJECTS) {
      frame = gst_buffer_make_writable(frame);
      hv_mark_skipped(frame);
    }
    return pass_over(self, frame, error);
  }
  if (self->regions == HV_REGIONS_MOTION && !self->owes_whole) {
    frame = gst_buffer_make_writable(frame);
    hv_motion_mark(frame, HV_MOTION_PARTIAL);
  }
  self->owes_whole = FALSE;

  /* A source that has run out of buffers would never complete the tensor. */
  if (self->frames->len + 1 < self->frames_per_tensor &&
      !(frame = hv_frame_release_pool(frame, &element->job, self->copies, error))) {
    reset(element);
    return GST_FLOW_ERROR;
  }

  g_ptr_array_add(self->frames, frame);
  g_array_set_size(self->inputs, self->rows->len);
  HvConvertInput *input = &g_array_index(self->inputs, HvConvertInput, self->frames->len - 1);
  hv_property_get_levels(self, &input->alpha, &input->beta);
  return self->frames->len < self->frames_per_tensor ? GST_FLOW_OK : drain(element, error);
}

static gboolean event(HvElement *element, GstEvent *event) {
  GstHipTensorConvert *self = SELF(element);
  GstVideoOrientationMethod orientation = self->orientation;
  hv_orientation_follow(&orientation, event);
  if (orientation != self->orientation) {
    hv_element_drain(element);
    self->orientation = orientation;
    gst_pad_mark_reconfigure(element->srcpad);
  }
  return FALSE;
}

static gboolean start(HvElement *element, GError **error) {
  GstHipTensorConvert *self = SELF(element);
  self->orientation = GST_VIDEO_ORIENTATION_IDENTITY;
  self->pool = hv_pool_new_for(self, element->device, 1);
  self->copies = hv_pool_new(element->device, 1);
  self->frames = g_ptr_array_new_with_free_func((GDestroyNotify)gst_buffer_unref);
  self->owes_whole = FALSE;
  self->rows = g_array_new(FALSE, FALSE, sizeof(HvRow));
  self->inputs = g_array_new(FALSE, FALSE, sizeof(HvConvertInput));
  /* So that a wrong setting fails the start, and does not wait for a camera's first frame. */
  HvPreprocess user;
  gboolean per_channel;
  g_auto(HvWishes) wishes = {0};
  return read_settings(self, &wishes, &user, &per_channel, error);
}

static void stop(HvElement *element) {
  GstHipTensorConvert *self = SELF(element);
  release(self);
  gst_clear_object(&self->pool);
  gst_clear_object(&self->copies);
  g_clear_pointer(&self->frames, g_ptr_array_unref);
  g_clear_pointer(&self->rows, g_array_unref);
  g_clear_pointer(&self->inputs, g_array_unref);
  hv_choice_clear(&self->choice);
}

static void gst_hip_tensor_convert_class_init(HvElementClass *klass) {
  klass->sink_caps = sink_caps;
  klass->configure = configure;
  klass->process = process;
  klass->start = start;
  klass->stop = stop;
  klass->drain = drain;
  klass->reset = reset;
  klass->event = event;
  hv_element_class_describe(klass, "HIP tensor converter", "Filter/Converter/Video/Tensor",
                            "Crops, resizes and normalises frames into a tensor, in one kernel",
                            FALSE);
  hv_preprocess_install_properties(klass);
  hv_properties_install_levels(klass);
  hv_properties_install(
      klass,
      g_param_spec_uint("frames-per-tensor", "Frames per tensor",
                        "How many consecutive frames make one payload", 1, MAX_ROWS, 1,
                        HV_PARAM_PLAYING),
      g_param_spec_enum("regions", "Regions",
                        "What the rows are: the frame, its objects, or windows around what moves",
                        hv_regions_get_type(), HV_REGIONS_FRAME, HV_PARAM_PLAYING),
      hv_param_spec_labels("object-labels", "Object labels",
                           "With regions=objects, the labels of those to take; or empty for all"),
      NULL);
}

static void gst_hip_tensor_convert_init(G_GNUC_UNUSED GstHipTensorConvert *self) {}
