/* hipmultinomial: draws classes from rows of weights. */
#include "elements.h"

#include "base/operator.h"
#include "ops/counter.h"
#include "ops/multinomial-op.h"

typedef struct {
  HvOperator parent;
  HvMultinomial multinomial;
  HvMultinomialArgs args;
  HvCounter bad_rows;
} GstHipMultinomial;

HV_DEFINE_ELEMENT(GstHipMultinomial, gst_hip_multinomial, hipmultinomial, HvOperatorClass,
                  hv_operator_get_type())

#define SELF(op) ((GstHipMultinomial *)(op))

G_DEFINE_ENUM_TYPE(HvWeights, hv_weights, G_DEFINE_ENUM_VALUE(HV_WEIGHTS_LOGITS, "logits"),
                   G_DEFINE_ENUM_VALUE(HV_WEIGHTS_PROBABILITIES, "probabilities"),
                   G_DEFINE_ENUM_VALUE(HV_WEIGHTS_CDF, "cdf"))

static gboolean prepare(HvOperator *op, const HvShape *from, G_GNUC_UNUSED GstCaps *downstream,
                        GError **error) {
  GstHipMultinomial *self = SELF(op);
  guint64 seed;
  g_object_get(self, "samples", &self->args.samples, "seed", &seed, "input", &self->args.weights,
               NULL);
  if (seed != self->args.seed)
    self->args.buffer = 0;
  self->args.seed = seed;
  return hv_multinomial_init(&self->multinomial, op->parent.device, from->type, error) &&
         hv_counter_init(&self->bad_rows, op->parent.device, error);
}

static gboolean shape(HvOperator *op, const HvShape *from, HvShape *to, GError **error) {
  gint64 rows, classes;
  if (!hv_shape_rows_of_classes(from, &rows, &classes, error))
    return FALSE;
  SELF(op)->args.classes = (int)classes;
  *to = (HvShape){.type = HV_INT32, .rank = 2, .dims = {rows, SELF(op)->args.samples}};
  return hv_shape_check_size(to, error);
}

static gboolean run(HvOperator *op, HvJob *job, const HvTensor *tensor, const guint8 *from,
                    guint8 *to, GError **error) {
  GstHipMultinomial *self = SELF(op);
  HvMultinomialArgs *args = &self->args;
  args->from = from;
  args->to = (i32 *)to;
  gint64 rows = hv_shape_count(&tensor->shape, 0, tensor->shape.rank) / args->classes;
  gboolean ok = (args->bad_rows = hv_counter_access(&self->bad_rows, job, error)) &&
                hv_multinomial_run(&self->multinomial, job, args, rows, error);
  args->buffer++;
  return ok;
}

static gboolean finish(HvOperator *op, G_GNUC_UNUSED GstBuffer *buffer, GError **error) {
  guint64 count;
  if (!hv_counter_read(&SELF(op)->bad_rows, &count, error))
    return FALSE;
  hv_element_add_invalid_rows(
      &op->parent, count,
      "had no positive weight, or a negative, infinite or NaN one, and gave -1");
  return TRUE;
}

static void release(HvOperator *op) {
  hv_counter_clear(&SELF(op)->bad_rows);
}

static gboolean start(HvElement *element, G_GNUC_UNUSED GError **error) {
  SELF(element)->args.buffer = 0;
  return TRUE;
}

static void gst_hip_multinomial_class_init(HvOperatorClass *klass) {
  klass->parent.start = start;
  klass->result_id = "hipvision-samples";
  klass->prepare = prepare;
  klass->shape = shape;
  klass->run = run;
  klass->finish = finish;
  klass->release = release;
  hv_element_class_describe(klass, "HIP multinomial", "Filter/Analyzer/Tensor",
                            "Draws classes from each row of weights", TRUE);
  hv_element_class_count_invalid_rows(klass);
  hv_properties_install(klass,
                        g_param_spec_int("samples", "Samples",
                                         "How many classes to draw from each row, with replacement",
                                         1, HV_MAX_SAMPLES, 1, HV_PARAM_PLAYING),
                        g_param_spec_uint64("seed", "Seed", "The same seed repeats the same draws",
                                            0, G_MAXUINT64, 0, HV_PARAM_PLAYING),
                        g_param_spec_enum("input", "Input", "What the values of a row are",
                                          hv_weights_get_type(), HV_WEIGHTS_LOGITS,
                                          HV_PARAM_PLAYING),
                        NULL);
}

static void gst_hip_multinomial_init(G_GNUC_UNUSED GstHipMultinomial *self) {}
