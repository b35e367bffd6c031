/* hipargmax: ONNX's ArgMax and ArgMin, and on the frame a segmentation model's mask. */
#include "elements.h"

#include "base/operator.h"
#include "ops/argmax-op.h"
#include "ops/mask-op.h"

typedef struct {
  HvOperator parent;
  HvArgmaxSettings settings;
  HvArgmax *argmax;

  HvMask mask;        /* with a pool if the tensor is a segmentation model's */
  GstBuffer *picture; /* from run, for finish to attach */
  HvRect covered;
} GstHipArgmax;

HV_DEFINE_ELEMENT(GstHipArgmax, gst_hip_argmax, hipargmax, HvOperatorClass, hv_operator_get_type())

#define SELF(op) ((GstHipArgmax *)(op))

G_DEFINE_ENUM_TYPE(HvArgmaxMode, hv_argmax_mode, G_DEFINE_ENUM_VALUE(FALSE, "max"),
                   G_DEFINE_ENUM_VALUE(TRUE, "min"))

G_DEFINE_ENUM_TYPE(HvIndexType, hv_index_type, G_DEFINE_ENUM_VALUE(HV_INT64, "int64"),
                   G_DEFINE_ENUM_VALUE(HV_INT32, "int32"), G_DEFINE_ENUM_VALUE(HV_UINT32, "uint32"),
                   G_DEFINE_ENUM_VALUE(HV_UINT8, "uint8"))

/* Classes at one end of an image's three dimensions, with at most a batch of one before them. */
static gboolean prepare_mask(GstHipArgmax *self, const HvShape *from, GError **error) {
  int axis = (int)hv_argmax_axis(&self->settings, from);
  HvImageAxes axes =
      hv_image_axes(from->rank, axis == (int)from->rank - 1 ? HV_LAYOUT_PACKED : HV_LAYOUT_PLANAR);
  const gint64 *dims = from->dims;
  if (!self->parent.in.on_frame || self->settings.minimum || from->rank != 4 ||
      axis != axes.channels || dims[axis] > HV_MAX_MASK_CLASSES ||
      dims[axes.width] * dims[axes.height] == 1 ||
      MAX(dims[axes.width], dims[axes.height]) > HV_MAX_SIDE)
    return TRUE;
  self->mask = (HvMask){.index_type = self->settings.index_type,
                        .width = (int)dims[axes.width],
                        .height = (int)dims[axes.height],
                        .classes = dims[axis]};
  return hv_mask_init(&self->mask, self->parent.parent.device, error);
}

static gboolean shape(HvOperator *op, const HvShape *from, HvShape *to, GError **error) {
  return hv_argmax_shape(&SELF(op)->settings, from, to, error);
}

static gboolean prepare(HvOperator *op, const HvShape *from, G_GNUC_UNUSED GstCaps *downstream,
                        GError **error) {
  GstHipArgmax *self = SELF(op);
  HvArgmaxSettings *settings = &self->settings;
  HvShape to;
  g_object_get(self, "mode", &settings->minimum, "axis", &settings->axis, "keepdims",
               &settings->keepdims, "select-last-index", &settings->last_index, "index-type",
               &settings->index_type, NULL);
  return shape(op, from, &to, error) &&
         (self->argmax = hv_argmax_new(op->parent.device, settings, from->type, error)) &&
         prepare_mask(self, from, error);
}

static gboolean run(HvOperator *op, HvJob *job, const HvTensor *tensor, const guint8 *from,
                    guint8 *to, GError **error) {
  GstHipArgmax *self = SELF(op);
  if (!hv_argmax_run(self->argmax, job, &tensor->shape, from, to, error))
    return FALSE;
  gst_clear_buffer(&self->picture);
  if (!self->mask.pool || tensor->shape.dims[0] != 1)
    return TRUE;

  /* Another element's tensor does not say where it came from, and is taken to cover the frame. */
  const HvRow *row = hv_tensor_row(tensor, 0);
  const GstVideoInfo *info = &op->parent.info;
  HvPlacement stretched = {
      {0, 0, info->width, info->height}, GST_VIDEO_ORIENTATION_IDENTITY, 1, 1, {0, 0, 1, 1}};
  self->picture =
      hv_mask_run(&self->mask, job, to, row ? &row->placement : &stretched, &self->covered, error);
  return self->picture != NULL;
}

static gboolean finish(HvOperator *op, GstBuffer *frame, G_GNUC_UNUSED GError **error) {
  GstHipArgmax *self = SELF(op);
  if (!self->picture)
    return TRUE;
  /* Every class is listed: which of them occur could only be learnt by waiting for the device. */
  guint count = self->mask.classes;
  g_autofree guint *ids = g_new(guint, count);
  for (guint i = 0; i < count; i++)
    ids[i] = i;
  GstAnalyticsSegmentationMtd mtd;
  gst_analytics_relation_meta_add_segmentation_mtd(
      gst_buffer_get_analytics_relation_meta(frame)
          ?: gst_buffer_add_analytics_relation_meta(frame),
      g_steal_pointer(&self->picture), GST_SEGMENTATION_TYPE_SEMANTIC, count, ids, self->covered.x,
      self->covered.y, self->covered.width, self->covered.height, &mtd);
  return TRUE;
}

static void release(HvOperator *op) {
  g_clear_pointer(&SELF(op)->argmax, hv_argmax_free);
  gst_clear_buffer(&SELF(op)->picture);
  hv_mask_clear(&SELF(op)->mask);
}

static void gst_hip_argmax_class_init(HvOperatorClass *klass) {
  klass->result_id = "hipvision-argmax";
  klass->prepare = prepare;
  klass->shape = shape;
  klass->run = run;
  klass->finish = finish;
  klass->release = release;
  hv_element_class_describe(klass, "HIP argmax", "Filter/Analyzer/Tensor",
                            "Finds the index of the greatest or least value along an axis", TRUE);
  hv_properties_install(
      klass,
      g_param_spec_enum("mode", "Mode", "Which extreme to find", hv_argmax_mode_get_type(), FALSE,
                        HV_PARAM_PLAYING),
      g_param_spec_int("axis", "Axis", "The axis to search; a negative one counts from the last",
                       G_MININT, G_MAXINT, 0, HV_PARAM_PLAYING),
      g_param_spec_boolean("keepdims", "Keep dimensions",
                           "Leave the axis in the result, with a size of 1", TRUE,
                           HV_PARAM_PLAYING),
      g_param_spec_boolean("select-last-index", "Select last index",
                           "Of equal values, take the last", FALSE, HV_PARAM_PLAYING),
      g_param_spec_enum("index-type", "Index type", "The type of the result",
                        hv_index_type_get_type(), HV_INT64, HV_PARAM_PLAYING),
      NULL);
}

static void gst_hip_argmax_init(G_GNUC_UNUSED GstHipArgmax *self) {}
