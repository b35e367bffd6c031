/* Tells probabilities from logits by the operators that an output comes from. */
#include "model/onnx.h"

/* clang-format off */
static const char *const give_scores[] = {
    "Softmax", "Sigmoid", "HardSigmoid", "Hardmax", "QLinearSoftmax", "QLinearSigmoid", NULL};

/* Where the first input holds scores, so does the first output. */
static const char *const keep_scores[] = {
    "Identity", "Dropout", "Cast", "CastLike", "QuantizeLinear", "DequantizeLinear", "Clip",
    "Reshape", "Flatten", "Squeeze", "Unsqueeze", "Transpose", "Expand", "Resize", "Upsample",
    "Slice", "Split", "Gather", "GatherElements", "GatherND", "TopK",
    "ReduceMean", "ReduceMax", "AveragePool", "MaxPool", "GlobalAveragePool", "GlobalMaxPool", NULL};

/* Any input that holds scores counts: detectors join theirs with boxes. */
static const char *const join_scores[] = {"Concat", "Mean", "Max", NULL};
/* clang-format on */

static gboolean comes_from(GHashTable *producers, HvProto node, const char *wanted) {
  HvProto input;
  if (!hv_proto_next_of(&node, NODE_INPUT, &input))
    return FALSE;
  g_autofree char *name = hv_proto_string(input);
  const HvProto *producer = g_hash_table_lookup(producers, name);
  g_autofree char *op = producer ? hv_proto_get_string(*producer, NODE_OPERATOR) : NULL;
  return g_strcmp0(op, wanted) == 0;
}

static gboolean gives_scores(GHashTable *producers, HvProto node, const char *op) {
  return g_strv_contains(give_scores, op) ||
         (g_str_equal(op, "Exp") && comes_from(producers, node, "LogSoftmax")) ||
         (g_str_equal(op, "Div") && comes_from(producers, node, "Exp"));
}

static HvActivation trace(GHashTable *producers, const char *output) {
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
  g_ptr_array_add(names, g_strdup(output));
  for (guint i = 0; i < names->len; i++) {
    HvProto *node = g_hash_table_lookup(producers, names->pdata[i]);
    if (!node || !g_hash_table_add(seen, node))
      continue;
    g_autofree char *op = hv_proto_get_string(*node, NODE_OPERATOR);
    if (gives_scores(producers, *node, op))
      return HV_ACTIVATION_NONE;
    if (g_str_equal(op, "LogSoftmax"))
      return HV_ACTIVATION_SOFTMAX;
    int follow = g_strv_contains(join_scores, op) ? G_MAXINT : g_strv_contains(keep_scores, op);
    for (HvProto rest = *node, input; follow-- && hv_proto_next_of(&rest, NODE_INPUT, &input);)
      g_ptr_array_add(names, hv_proto_string(input));
  }
  return HV_ACTIVATION_AUTO;
}

void hv_onnx_find_activations(HvProto graph, HvModel *model) {
  g_autoptr(GHashTable) producers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  HV_PROTO_EACH(node, graph, GRAPH_NODE) {
    HV_PROTO_EACH(output, node, NODE_OUTPUT) {
      g_hash_table_insert(producers, hv_proto_string(output), g_memdup2(&node, sizeof node));
    }
  }
  for (guint i = 0; i < model->n_outputs; i++)
    model->outputs[i].activation = trace(producers, model->outputs[i].name);
}
