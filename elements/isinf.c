/* hipisinf: ONNX's IsInf and IsNaN. */
#include "elements.h"

#include "base/operator.h"
#include "ops/counter.h"
#include "ops/isinf-op.h"

typedef struct {
  HvOperator parent;
  HvIsinf flagger;
  HvIsinfArgs args;
  HvCounter found;
} GstHipIsInf;

HV_DEFINE_ELEMENT(GstHipIsInf, gst_hip_is_inf, hipisinf, HvOperatorClass, hv_operator_get_type())

#define SELF(op) ((GstHipIsInf *)(op))

static gboolean prepare(HvOperator *op, const HvShape *from, G_GNUC_UNUSED GstCaps *downstream,
                        GError **error) {
  GstHipIsInf *self = SELF(op);
  HvIsinfArgs *args = &self->args;
  if (!HV_TYPE_IS_FLOAT(from->type))
    return hv_fail(
        error, HV_ERROR_FORMAT,
        "Only float16, bfloat16, float32 and float64 have infinities, but the tensor is %s",
        hv_shape_text(from).text);
  g_object_get(self, "detect-positive", &args->positive, "detect-negative", &args->negative,
               "detect-nan", &args->nan, NULL);
  return hv_isinf_init(&self->flagger, op->parent.device, from->type, error) &&
         hv_counter_init(&self->found, op->parent.device, error);
}

static gboolean shape(G_GNUC_UNUSED HvOperator *op, const HvShape *from, HvShape *to,
                      G_GNUC_UNUSED GError **error) {
  *to = *from;
  to->type = HV_BOOL;
  return TRUE;
}

static gboolean run(HvOperator *op, HvJob *job, const HvTensor *tensor, const guint8 *from,
                    guint8 *to, GError **error) {
  GstHipIsInf *self = SELF(op);
  HvIsinfArgs *args = &self->args;
  args->from = from;
  args->to = to;
  args->count = hv_shape_count(&tensor->shape, 0, tensor->shape.rank);
  return (args->found = hv_counter_access(&self->found, job, error)) &&
         hv_isinf_run(&self->flagger, job, args, error);
}

static gboolean finish(HvOperator *op, GstBuffer *buffer, GError **error) {
  guint64 count;
  if (!hv_counter_read(&SELF(op)->found, &count, error))
    return FALSE;
  if (count > 0)
    hv_element_post_result(&op->parent,
                           gst_structure_new("hipisinf", "count", G_TYPE_UINT64, count, "pts",
                                             G_TYPE_UINT64, GST_BUFFER_PTS(buffer), NULL));
  return TRUE;
}

static void release(HvOperator *op) {
  hv_counter_clear(&SELF(op)->found);
}

static void gst_hip_is_inf_class_init(HvOperatorClass *klass) {
  klass->result_id = "hipvision-isinf";
  klass->prepare = prepare;
  klass->shape = shape;
  klass->run = run;
  klass->finish = finish;
  klass->release = release;
  hv_element_class_describe(klass, "HIP infinity check", "Filter/Analyzer/Tensor",
                            "Marks and counts the infinities and NaNs in a tensor", TRUE);
  hv_properties_install(
      klass,
      g_param_spec_boolean("detect-positive", "Detect positive", "Mark +Inf", TRUE,
                           HV_PARAM_PLAYING),
      g_param_spec_boolean("detect-negative", "Detect negative", "Mark -Inf", TRUE,
                           HV_PARAM_PLAYING),
      g_param_spec_boolean("detect-nan", "Detect NaN", "Mark NaN", FALSE, HV_PARAM_PLAYING), NULL);
}

static void gst_hip_is_inf_init(G_GNUC_UNUSED GstHipIsInf *self) {}
