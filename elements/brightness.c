/* hipbrightness: alpha * v + beta, on frames or on tensors of images. On a frame that carries such
 * a tensor it edits the tensor, so that a pipeline means the same however its tensors travel. */
#include "elements.h"

#include "base/level-properties.h"
#include "base/operator.h"
#include "inference/wish.h"
#include "ops/brightness-op.h"
#include "ops/exposure-op.h"

#define USUAL_FRAME_TIME (GST_SECOND / 30)

typedef struct {
  HvOperator parent;
  gboolean edits_frames;
  HvRect roi;
  HvBrightness *brightness;

  /* For frames. */
  gboolean is_auto;
  HvExposure *exposure;
  GstClockTime last_pts;

  /* For tensors. The table is made anew when what it was made from changes. */
  HvLayout layout;
  GArray *alphas, *betas, *rois;
  GstBuffer *table;
  HvLevels table_levels;
} GstHipBrightness;

HV_DEFINE_ELEMENT(GstHipBrightness, gst_hip_brightness, hipbrightness, HvOperatorClass,
                  hv_operator_get_type())

#define SELF(element) ((GstHipBrightness *)(element))
#define OPERATOR HV_ELEMENT_CLASS(gst_hip_brightness_parent_class)

static HvLevels read_levels(GstHipBrightness *self, HvRect visible) {
  HvLevels levels = {.region = hv_rect_within(self->roi, visible)};
  hv_property_get_levels(self, &levels.alpha, &levels.beta);
  return levels;
}

/* Negotiation */

static GstStaticCaps layouts[] = {GST_STATIC_CAPS("video/x-raw, format = { RGB, BGR }"),
                                  GST_STATIC_CAPS("video/x-raw, format = { RGBP, BGRP }")};

/* Those of @frames that can change between packed and planar, in the formats that they get. */
static GstCaps *in_other_layouts(const GstCaps *frames) {
  GstCaps *others = gst_caps_new_empty();
  for (guint side = 0; side < 2; side++) {
    g_autoptr(GstCaps) from = gst_static_caps_get(&layouts[side]);
    g_autoptr(GstCaps) to = gst_static_caps_get(&layouts[1 - side]);
    for (guint i = 0; i < gst_caps_get_size(frames); i++) {
      if (!gst_structure_can_intersect(gst_caps_get_structure(frames, i),
                                       gst_caps_get_structure(from, 0)))
        continue;
      GstCaps *other = gst_caps_copy_nth(frames, i);
      gst_caps_set_value(other, "format",
                         gst_structure_get_value(gst_caps_get_structure(to, 0), "format"));
      gst_caps_append(others, other);
    }
  }
  return others;
}

static GstCaps *sink_caps(G_GNUC_UNUSED HvElement *element, GstCaps *downstream) {
  GstCaps *frames = hv_frame_caps_for(downstream, TRUE);
  g_autoptr(GstCaps) tensors = gst_caps_new_empty_simple(HV_TENSOR_CAPS);
  GstCaps *payload =
      gst_caps_merge(gst_caps_intersect_full(downstream, tensors, GST_CAPS_INTERSECT_FIRST),
                     gst_caps_ref(tensors));
  return hv_caps_either_way(downstream, gst_caps_merge(frames, in_other_layouts(frames)), payload,
                            FALSE);
}

static gboolean custom_query(HvElement *element, GstQuery *query) {
  gboolean clamp;
  g_object_get(element, "clamp", &clamp, NULL);
  return hv_wishes_forward(query, element->srcpad, clamp);
}

static void release(HvOperator *op) {
  GstHipBrightness *self = SELF(op);
  g_clear_pointer(&self->brightness, hv_brightness_free);
  g_clear_pointer(&self->alphas, g_array_unref);
  g_clear_pointer(&self->betas, g_array_unref);
  g_clear_pointer(&self->rois, g_array_unref);
  gst_clear_buffer(&self->table);
}

static gboolean read_properties(GstHipBrightness *self, GError **error) {
  g_object_get(self, "auto", &self->is_auto, NULL);
  if (!hv_property_get_roi(self, &self->roi, error) ||
      !(self->alphas = hv_property_get_numbers(self, "alphas", error)) ||
      !(self->betas = hv_property_get_numbers(self, "betas", error)) ||
      !(self->rois = hv_property_get_regions(self, "rois", error)))
    return FALSE;
  if (self->edits_frames && self->alphas->len + self->betas->len + self->rois->len > 0)
    return hv_fail(error, HV_ERROR_SETTINGS,
                   "alphas, betas and rois are for tensors. On frames, set alpha, beta and roi");
  return self->edits_frames || !self->is_auto ||
         hv_fail(error, HV_ERROR_SETTINGS,
                 "auto=true is for frames: put it before hiptensorconvert");
}

/* The format that came in, or else the first of the other layout that downstream takes. */
static GstCaps *choose_format(GstCaps *caps, GstCaps *downstream) {
  g_autoptr(GstCaps) taken = hv_frame_caps_for(downstream, TRUE);
  g_autoptr(GstCaps) others = gst_caps_normalize(in_other_layouts(caps));
  for (guint i = 0; i < gst_caps_get_size(others) && !gst_caps_can_intersect(caps, taken); i++) {
    g_autoptr(GstCaps) other = gst_caps_copy_nth(others, i);
    if (gst_caps_can_intersect(other, taken))
      return g_steal_pointer(&other);
  }
  return gst_caps_ref(caps);
}

static GstCaps *configure(HvElement *element, GstCaps *caps, GstCaps *downstream, GError **error) {
  GstHipBrightness *self = SELF(element);
  HvTensorLink link;
  self->edits_frames = !hv_caps_are_payload(caps) && !hv_property_is_set(self, "tensor") &&
                       (!hv_element_link_tensor(element, caps, &link, NULL) ||
                        link.port.shape.layout == HV_LAYOUT_UNKNOWN);
  if (!self->edits_frames)
    return OPERATOR->configure(element, caps, downstream, error);

  release(&self->parent);
  g_autoptr(GstCaps) result = choose_format(caps, downstream);
  GstVideoInfo out;
  if (!read_properties(self, error) || !hv_video_info_from_caps(&out, result, error) ||
      !(self->brightness =
            hv_brightness_new_for_frames(element->device, &element->info, &out, error)))
    return NULL;
  if (!self->is_auto)
    g_clear_pointer(&self->exposure, hv_exposure_free);
  else if (!self->exposure)
    self->exposure = hv_exposure_new(element->device);
  if (self->exposure && !hv_exposure_prepare(self->exposure, &element->info, error))
    return NULL;
  return g_steal_pointer(&result);
}

/* Frames */

static GstClockTime time_since_last(GstHipBrightness *self, GstBuffer *frame) {
  GstClockTime last = self->last_pts, now = self->last_pts = GST_BUFFER_PTS(frame);
  return GST_CLOCK_TIME_IS_VALID(last) && GST_CLOCK_TIME_IS_VALID(now) && now > last
             ? now - last
             : USUAL_FRAME_TIME;
}

/* Returns the frame that is to go out, which is @frame itself if it was edited @in_place. */
static GstBuffer *edit_frame(GstHipBrightness *self, GstBuffer *frame, gboolean in_place,
                             GError **error) {
  HvElement *element = HV_ELEMENT(self);
  HvJob *job = &element->job;
  HvFrame from, to;
  const HvLevels *measured = NULL;
  g_autoptr(GstBuffer) result = NULL;
  gboolean ok =
      hv_frame_access(&from, job, &element->info, frame, in_place ? HV_READ_WRITE : HV_READ, error);
  if (ok && in_place) {
    result = gst_buffer_ref(frame);
    to = from;
  } else if (ok) {
    result =
        hv_outlet_new_frame(&element->outlet, frame, hv_frame_narrow(&from, &element->info), error);
    ok = result && hv_frame_access(&to, job, &element->outlet.info, result, HV_WRITE, error);
  }
  HvLevels levels = read_levels(self, from.layout.visible);
  ok = ok &&
       (!self->exposure || levels.region.width == 0 ||
        (measured = hv_exposure_run(self->exposure, job, &from, levels.region,
                                    time_since_last(self, frame), error))) &&
       hv_brightness_run_on_frame(self->brightness, job, &from, &to, &levels, measured, error);
  return hv_job_end(job, ok, error) ? g_steal_pointer(&result) : NULL;
}

static GstFlowReturn process(HvElement *element, GstBuffer *buffer, GError **error) {
  GstHipBrightness *self = SELF(element);
  if (!self->edits_frames)
    return OPERATOR->process(element, buffer, error);

  HvLevels levels = read_levels(self, (HvRect){0});
  gboolean keeps_format = element->info.finfo == element->outlet.info.finfo;
  if (keeps_format && !self->is_auto && levels.alpha == 1 && levels.beta == 0)
    return hv_element_push(element, buffer, error);

  gboolean in_place = keeps_format && hv_outlet_passes(&element->outlet, buffer, element->memory) &&
                      hv_job_can_edit(&element->job, buffer);
  GstBuffer *result = edit_frame(self, buffer, in_place, error);
  gst_buffer_unref(buffer);
  return result ? gst_pad_push(element->srcpad, result) : GST_FLOW_ERROR;
}

/* Tensors */

static HvShape in_layout(const HvShape *shape, const HvImageAxes *from, HvLayout layout) {
  HvImageAxes to = hv_image_axes(shape->rank, layout);
  HvShape result = *shape;
  result.layout = layout;
  result.dims[to.channels] = shape->dims[from->channels];
  result.dims[to.height] = shape->dims[from->height];
  result.dims[to.width] = shape->dims[from->width];
  return result;
}

static gboolean is_taken(const HvShape *shape, const GstCaps *downstream) {
  g_autoptr(GstStructure) own = hv_port_to_structure(&(HvPort){.shape = *shape});
  if (shape->rank == 4)
    hv_structure_allow_any_rows(own);
  g_autoptr(GstCaps) offered = gst_caps_new_full(g_steal_pointer(&own), NULL);
  for (guint i = 0; i < gst_caps_get_size(downstream); i++) {
    g_autoptr(GstCaps) wanted = hv_structure_get_tensor(gst_caps_get_structure(downstream, i));
    /* A bare structure only lets through what will be refused by name. */
    if (wanted && gst_structure_n_fields(gst_caps_get_structure(wanted, 0)) > 0 &&
        gst_caps_can_intersect(wanted, offered))
      return TRUE;
  }
  return FALSE;
}

static gboolean prepare(HvOperator *op, const HvShape *from, GstCaps *downstream, GError **error) {
  GstHipBrightness *self = SELF(op);
  HvImageAxes axes;
  gboolean clamp;
  g_object_get(self, "clamp", &clamp, NULL);
  if (!read_properties(self, error) || !hv_shape_image_axes(from, &axes, error))
    return FALSE;
  HvShape same = in_layout(from, &axes, axes.layout);
  HvShape other =
      in_layout(from, &axes, axes.layout == HV_LAYOUT_PLANAR ? HV_LAYOUT_PACKED : HV_LAYOUT_PLANAR);
  self->layout =
      !is_taken(&same, downstream) && is_taken(&other, downstream) ? other.layout : same.layout;
  self->brightness =
      hv_brightness_new_for_tensors(op->parent.device, from, self->layout, clamp, error);
  return self->brightness != NULL;
}

static gboolean shape(HvOperator *op, const HvShape *from, HvShape *to, GError **error) {
  GstHipBrightness *self = SELF(op);
  HvImageAxes axes;
  if (!hv_shape_image_axes(from, &axes, error))
    return FALSE;
  *to = in_layout(from, &axes, self->layout);

  /* A tensor with fewer rows than its caps, or a varying number, takes the first entries. */
  gint64 rows = axes.rows < 0 ? 1 : from->dims[0];
  gboolean exact = from == &op->in.port.shape;
  const struct {
    const char *name;
    guint count;
  } lists[] = {
      {"alphas", self->alphas->len}, {"betas", self->betas->len}, {"rois", self->rois->len}};
  for (guint i = 0; i < G_N_ELEMENTS(lists) && rows != HV_DIM_FREE; i++) {
    if (lists[i].count > 0 && (exact ? lists[i].count != rows : lists[i].count < rows))
      return hv_fail(error, HV_ERROR_SETTINGS,
                     "%s has %u entries, but the tensor %s has %" G_GINT64_FORMAT " images",
                     lists[i].name, lists[i].count, hv_shape_text(from).text, rows);
  }
  return TRUE;
}

/* Fills in the levels of each image. */
static gboolean make_table(GstHipBrightness *self, HvRect whole, const HvLevels *levels,
                           GError **error) {
  guint count = MAX(MAX(self->alphas->len, self->betas->len), self->rois->len);
  g_autofree HvLevels *rows = g_new(HvLevels, count);
  for (guint i = 0; i < count; i++)
    rows[i] = (HvLevels){
        i < self->alphas->len ? (float)g_array_index(self->alphas, double, i) : levels->alpha,
        i < self->betas->len ? (float)g_array_index(self->betas, double, i) : levels->beta,
        i < self->rois->len ? hv_rect_within(g_array_index(self->rois, HvRect, i), whole)
                            : levels->region};
  gsize size = count * sizeof *rows;
  if (!self->table) {
    g_autoptr(GstAllocator) pool = hv_pool_new(self->parent.parent.device, 1);
    self->table = gst_buffer_new_allocate(pool, size, NULL);
  }
  self->table_levels = *levels;
  return hv_buffer_write(self->table, rows, error);
}

static gboolean run(HvOperator *op, HvJob *job, const HvTensor *tensor, const guint8 *from,
                    guint8 *to, GError **error) {
  GstHipBrightness *self = SELF(op);
  HvImageAxes axes;
  hv_shape_image_axes(&tensor->shape, &axes, NULL);
  const gint64 *dims = tensor->shape.dims;
  HvRect whole = {0, 0, (int)dims[axes.width], (int)dims[axes.height]};
  HvLevels levels = read_levels(self, whole);
  const HvLevels *table = NULL;
  if (self->alphas->len + self->betas->len + self->rois->len > 0) {
    gboolean is_current = self->table && levels.alpha == self->table_levels.alpha &&
                          levels.beta == self->table_levels.beta;
    if ((!is_current && !make_table(self, whole, &levels, error)) ||
        !(table = (const HvLevels *)hv_job_access(job, self->table, HV_READ, error)))
      return FALSE;
  }
  if (self->rois->len > 0)
    levels.region = (HvRect){0};
  return hv_brightness_run_on_tensor(self->brightness, job, from, to, axes.rows < 0 ? 1 : dims[0],
                                     &levels, table, error);
}

static void cut(HvElement *element) {
  if (SELF(element)->exposure)
    hv_exposure_restart(SELF(element)->exposure);
}

static void stop(HvElement *element) {
  g_clear_pointer(&SELF(element)->exposure, hv_exposure_free);
  OPERATOR->stop(element);
}

static void gst_hip_brightness_class_init(HvOperatorClass *klass) {
  klass->parent.sink_caps = sink_caps;
  klass->parent.configure = configure;
  klass->parent.process = process;
  klass->parent.cut = cut;
  klass->parent.stop = stop;
  klass->parent.custom_query = custom_query;
  klass->prepare = prepare;
  klass->shape = shape;
  klass->run = run;
  klass->release = release;
  hv_element_class_describe(klass, "HIP brightness", "Filter/Effect/Video/Tensor",
                            "Applies alpha * v + beta to frames or to tensors of images", TRUE);
  hv_properties_install_levels(klass);
  hv_properties_install(
      klass, hv_param_spec_numbers("alphas", "Alphas", "An alpha for each image of a tensor"),
      hv_param_spec_numbers("betas", "Betas", "A beta for each image of a tensor"),
      hv_param_spec_numbers("rois", "Regions", "A region for each image of a tensor"),
      g_param_spec_boolean("clamp", "Clamp", "Keep the values of a float tensor within 0..1", TRUE,
                           HV_PARAM_PLAYING),
      g_param_spec_boolean("auto", "Automatic",
                           "Lift dark frames by their histogram, in place of alpha and beta", FALSE,
                           HV_PARAM_PLAYING),
      NULL);
}

static void gst_hip_brightness_init(G_GNUC_UNUSED GstHipBrightness *self) {}
