#include "model/onnx.h"

#include <string.h>

#include "error.h"
#include "model/checksum.h"

/* As deep as Protocol Buffers' own parser goes. */
#define MAX_NESTING 100

/* Protocol Buffers' limit, past which weights must be in files of their own. */
#define MAX_MODEL_GIB 2
#define MAX_WEIGHTS_GIB 64
#define GIB(count) ((guint64)(count) << 30)

/* By TensorProto.DataType. Those that HvType has carry its name for them. */
/* clang-format off */
static const char *const type_names[] = {
    "undefined", "float32", "uint8", "int8", "uint16", "int16", "int32", "int64", "string", "bool",
    "float16", "float64", "uint32", "uint64", "complex64", "complex128", "bfloat16",
    "float8e4m3fn", "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz", "uint4", "int4", "float4e2m1"};
/* clang-format on */

int hv_type_to_onnx(HvType type) {
  int number = 0;
  while (!g_str_equal(type_names[number], hv_type_name(type)))
    number++;
  return number;
}

static const char *describe_non_tensor(HvProto type) {
  static const char *const kinds[] = {
      [4] = "a sequence", [5] = "a map", [8] = "a sparse tensor", [9] = "optional"};
  HvProtoField field;
  gboolean known =
      hv_proto_next(&type, &field) && field.number < G_N_ELEMENTS(kinds) && kinds[field.number];
  return known ? kinds[field.number] : "of no known type";
}

static gboolean read_shape(HvProto type, HvModelPort *port, GError **error) {
  HvShape *shape = &port->shape;
  HvProto tensor = hv_proto_get(type, TYPE_TENSOR).bytes;
  if (!tensor.at)
    return hv_fail(error, HV_ERROR_FILE, "it is %s, and only dense tensors are supported",
                   describe_non_tensor(type));
  guint64 element = hv_proto_get(tensor, TYPE_ELEMENT).integer;
  const char *name = element < G_N_ELEMENTS(type_names) ? type_names[element] : "unknown";
  if (!hv_type_from_name(name, &shape->type))
    return hv_fail(error, HV_ERROR_FILE,
                   "its type, %s (ONNX type %" G_GUINT64_FORMAT "), is not supported", name,
                   element);

  HvProto dims = hv_proto_get(tensor, TYPE_SHAPE).bytes;
  port->ranked = dims.at != NULL;
  HV_PROTO_EACH(dim, dims, SHAPE_DIM) {
    if (shape->rank == HV_MAX_RANK)
      return hv_fail(error, HV_ERROR_FILE, "it is past the limit of %d dimensions", HV_MAX_RANK);
    /* Some exporters write an open dimension as -1 or 0. */
    gint64 value = hv_proto_get(dim, DIM_VALUE).integer;
    HvProto dim_name = hv_proto_get(dim, DIM_NAME).bytes;
    if (value <= 0 && dim_name.at != dim_name.end)
      port->dim_names[shape->rank] = hv_proto_string(dim_name);
    shape->dims[shape->rank++] = value > 0 ? value : HV_DIM_FREE;
  }
  return hv_shape_check_size(shape, error);
}

static gboolean read_port(HvProto value, const char *path, const char *role, HvModelPort *port,
                          GError **error) {
  port->name = hv_proto_get_string(value, VALUE_NAME);
  if (read_shape(hv_proto_get(value, VALUE_TYPE).bytes, port, error))
    return TRUE;
  g_prefix_error(error, "%s: %s '%s': ", path, role, port->name);
  return FALSE;
}

static gboolean read_input(HvProto graph, HvModel *model, GError **error) {
  g_autoptr(GHashTable) weights = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  HV_PROTO_EACH(weight, graph, GRAPH_WEIGHT) {
    g_hash_table_add(weights, hv_proto_get_string(weight, TENSOR_NAME));
  }
  HV_PROTO_EACH(sparse, graph, GRAPH_SPARSE) {
    HvProto values = hv_proto_get(sparse, SPARSE_VALUES).bytes;
    g_hash_table_add(weights, hv_proto_get_string(values, TENSOR_NAME));
  }

  g_autoptr(GString) names = g_string_new(NULL);
  HvProto input = {0};
  guint count = 0;
  HV_PROTO_EACH(value, graph, GRAPH_INPUT) {
    g_autofree char *name = hv_proto_get_string(value, VALUE_NAME);
    if (!g_hash_table_contains(weights, name)) {
      g_string_append_printf(names, "%s'%s'", count++ ? ", " : ": ", name);
      input = value;
    }
  }
  if (count != 1)
    return hv_fail(error, HV_ERROR_FILE, "%s has %u inputs%s. Export it with exactly one",
                   model->path, count, names->str);
  if (!read_port(input, model->path, "input", &model->input, error))
    return FALSE;
  return model->input.ranked ||
         hv_fail(error, HV_ERROR_FILE, "%s: input '%s' has no shape. Export it with one",
                 model->path, model->input.name);
}

static gboolean read_outputs(HvProto graph, HvModel *model, GError **error) {
  HV_PROTO_EACH(value, graph, GRAPH_OUTPUT) {
    if (model->n_outputs == HV_MAX_MODEL_OUTPUTS)
      return hv_fail(error, HV_ERROR_FILE, "%s is past the limit of %d outputs", model->path,
                     HV_MAX_MODEL_OUTPUTS);
    model->outputs = g_renew(HvModelPort, model->outputs, model->n_outputs + 1);
    HvModelPort *port = &model->outputs[model->n_outputs++];
    *port = (HvModelPort){0};
    if (!read_port(value, model->path, "output", port, error))
      return FALSE;
  }
  return model->n_outputs > 0 || hv_fail(error, HV_ERROR_FILE, "%s has no outputs", model->path);
}

typedef enum { MODEL, FUNCTION, GRAPH, NODE, ATTRIBUTE, SPARSE, TENSOR } Kind;

/* Every way from a model down to a tensor. */
static const struct {
  Kind parent;
  guint number;
  Kind child;
} nesting[] = {
    {MODEL, MODEL_GRAPH, GRAPH},
    {MODEL, MODEL_FUNCTION, FUNCTION},
    {FUNCTION, FUNCTION_NODE, NODE},
    {GRAPH, GRAPH_NODE, NODE},
    {GRAPH, GRAPH_WEIGHT, TENSOR},
    {GRAPH, GRAPH_SPARSE, SPARSE},
    {NODE, NODE_ATTRIBUTE, ATTRIBUTE},
    {ATTRIBUTE, ATTRIBUTE_TENSOR, TENSOR},
    {ATTRIBUTE, ATTRIBUTE_TENSORS, TENSOR},
    {ATTRIBUTE, ATTRIBUTE_GRAPH, GRAPH},
    {ATTRIBUTE, ATTRIBUTE_GRAPHS, GRAPH},
    {ATTRIBUTE, ATTRIBUTE_SPARSE, SPARSE},
    {ATTRIBUTE, ATTRIBUTE_SPARSES, SPARSE},
    {SPARSE, SPARSE_VALUES, TENSOR},
    {SPARSE, SPARSE_INDICES, TENSOR},
};

static void find_weight_files(HvProto message, Kind kind, guint depth, GPtrArray *locations) {
  if (depth > MAX_NESTING) {
    *message.damaged = TRUE;
    return;
  }
  if (kind == TENSOR && hv_proto_get(message, TENSOR_IS_EXTERNAL).integer) {
    HV_PROTO_EACH(entry, message, TENSOR_EXTERNAL_DATA) {
      g_autofree char *key = hv_proto_get_string(entry, ENTRY_KEY);
      if (g_str_equal(key, "location"))
        g_ptr_array_add(locations, hv_proto_get_string(entry, ENTRY_VALUE));
    }
  }
  for (HvProtoField field; hv_proto_next(&message, &field);) {
    for (guint i = 0; i < G_N_ELEMENTS(nesting); i++) {
      if (nesting[i].parent == kind && nesting[i].number == field.number)
        find_weight_files(field.bytes, nesting[i].child, depth + 1, locations);
    }
  }
}

static GBytes *map_weights(const char *model_path, const char *location, HvFiles *files,
                           GError **error) {
  g_auto(GStrv) parts = g_strsplit(location, "/", -1);
  if (g_path_is_absolute(location) || g_strv_contains((const char *const *)parts, "..")) {
    hv_fail(error, HV_ERROR_FILE,
            "%s keeps weights in %s, outside its own folder, which ONNX forbids", model_path,
            location);
    return NULL;
  }
  g_autofree char *folder = g_path_get_dirname(model_path);
  g_autofree char *path = g_build_filename(folder, location, NULL);
  GBytes *bytes = hv_files_map(files, path, error);
  if (!bytes)
    g_prefix_error(error, "%s keeps its weights in another file. ", model_path);
  return bytes;
}

static gboolean take_checksum(HvModel *model, GBytes *bytes, GPtrArray *locations, HvFiles *files,
                              GError **error) {
  g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
  g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
  guint64 total = 0;
  hv_checksum_add(checksum, bytes);
  for (guint i = 0; i < locations->len; i++) {
    if (!g_hash_table_add(seen, locations->pdata[i]))
      continue;
    g_autoptr(GBytes) weights = map_weights(model->path, locations->pdata[i], files, error);
    if (!weights)
      return FALSE;
    total += g_bytes_get_size(weights);
    if (total > GIB(MAX_WEIGHTS_GIB))
      return hv_fail(error, HV_ERROR_FILE, "The weights of %s are past the limit of %d GiB",
                     model->path, MAX_WEIGHTS_GIB);
    hv_checksum_add(checksum, weights);
  }
  model->checksum = g_strdup(g_checksum_get_string(checksum));
  return TRUE;
}

static gboolean refuse_format(const char *path, GBytes *bytes, GError **error) {
  static const struct {
    guint offset;
    const char *magic, *verdict;
  } formats[] = {
      {0, "\x08", "is a truncated or damaged ONNX model. Fetch or export it again"},
      {0, "PK\3\4", "is not an ONNX model but a zip archive, such as PyTorch saves"},
      {0, "<", "is not an ONNX model: it looks like a web page or XML"},
      {4, "TFL3", "is not an ONNX model but a TensorFlow Lite one"},
      {8, "{\"", "is not an ONNX model: it looks like safetensors weights"},
      {0, "", "is not an ONNX model"},
  };
  for (guint i = 0;; i++) {
    gsize size = strlen(formats[i].magic);
    const char *start = g_bytes_get_region(bytes, 1, formats[i].offset, size);
    if (size == 0 || (start && memcmp(start, formats[i].magic, size) == 0))
      return hv_fail(error, HV_ERROR_FILE, "%s %s", path, formats[i].verdict);
  }
}

gboolean hv_onnx_read(HvModel *model, HvFiles *files, GHashTable *metadata, GError **error) {
  g_autoptr(GBytes) bytes = hv_files_map(files, model->path, error);
  if (!bytes)
    return FALSE;
  gsize size;
  const guint8 *data = g_bytes_get_data(bytes, &size);
  if (size > GIB(MAX_MODEL_GIB))
    return hv_fail(error, HV_ERROR_FILE, "%s has %zu bytes, past ONNX's limit of %d GiB",
                   model->path, size, MAX_MODEL_GIB);
  gboolean damaged = FALSE;
  HvProto file = {data, data + size, &damaged};

  g_autoptr(GPtrArray) locations = g_ptr_array_new_with_free_func(g_free);
  find_weight_files(file, MODEL, 0, locations);
  HvProto graph = hv_proto_get(file, MODEL_GRAPH).bytes;
  /* Operator sets, required since version 3, follow the graph: a file cut between lacks them. */
  guint64 version = hv_proto_get(file, MODEL_IR_VERSION).integer;
  gboolean complete = version > 0 && (version < 3 || hv_proto_get(file, MODEL_OPSET).number);
  if (damaged || !graph.at || !complete)
    return refuse_format(model->path, bytes, error);

  if (!read_input(graph, model, error) || !read_outputs(graph, model, error))
    return FALSE;
  hv_onnx_find_activations(graph, model);
  HV_PROTO_EACH(entry, file, MODEL_METADATA) {
    g_hash_table_insert(metadata, hv_proto_get_string(entry, ENTRY_KEY),
                        hv_proto_get_string(entry, ENTRY_VALUE));
  }
  if (damaged)
    return refuse_format(model->path, bytes, error);
  return take_checksum(model, bytes, locations, files, error);
}
