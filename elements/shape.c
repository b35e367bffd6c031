/* hipshape: ONNX's Shape. */
#include "elements.h"

#include "base/operator.h"

typedef struct {
  HvOperator parent;
  int start, count;
} GstHipShape;

HV_DEFINE_ELEMENT(GstHipShape, gst_hip_shape, hipshape, HvOperatorClass, hv_operator_get_type())

#define SELF(op) ((GstHipShape *)(op))

static int resolve(int position, int rank) {
  return CLAMP(position < 0 ? position + rank : position, 0, rank);
}

static gboolean prepare(HvOperator *op, const HvShape *from, G_GNUC_UNUSED GstCaps *downstream,
                        G_GNUC_UNUSED GError **error) {
  int start, end;
  g_object_get(op, "start", &start, "end", &end, NULL);
  SELF(op)->start = resolve(start, (int)from->rank);
  SELF(op)->count = MAX(resolve(end, (int)from->rank) - SELF(op)->start, 0);
  return TRUE;
}

static gboolean shape(HvOperator *op, G_GNUC_UNUSED const HvShape *from, HvShape *to,
                      G_GNUC_UNUSED GError **error) {
  *to = (HvShape){.type = HV_INT64, .rank = 1, .dims = {SELF(op)->count}};
  return TRUE;
}

static gboolean run(HvOperator *op, G_GNUC_UNUSED HvJob *job, const HvTensor *tensor,
                    G_GNUC_UNUSED const guint8 *from, guint8 *to, G_GNUC_UNUSED GError **error) {
  memcpy(to, tensor->shape.dims + SELF(op)->start, SELF(op)->count * sizeof(gint64));
  return TRUE;
}

static void gst_hip_shape_class_init(HvOperatorClass *klass) {
  klass->result_id = "hipvision-shape";
  klass->ignores_data = TRUE;
  klass->prepare = prepare;
  klass->shape = shape;
  klass->run = run;
  hv_element_class_describe(klass, "HIP tensor shape", "Filter/Analyzer/Tensor",
                            "Gives a tensor's dimensions, without touching its data", TRUE);
  hv_properties_install(
      klass,
      g_param_spec_int("start", "Start",
                       "The first dimension to give; a negative one counts from the last", G_MININT,
                       G_MAXINT, 0, HV_PARAM_PLAYING),
      g_param_spec_int("end", "End",
                       "The first dimension to leave out; a negative one counts from the last",
                       G_MININT, G_MAXINT, G_MAXINT, HV_PARAM_PLAYING),
      NULL);
}

static void gst_hip_shape_init(G_GNUC_UNUSED GstHipShape *self) {}
