/* What an ONNX file itself says. */
#pragma once

#include "files.h"
#include "model/model.h"
#include "model/protobuf.h"

/* Field numbers of onnx.proto. */
enum { MODEL_IR_VERSION = 1, MODEL_GRAPH = 7, MODEL_OPSET = 8 };
enum { MODEL_METADATA = 14, MODEL_FUNCTION = 25, FUNCTION_NODE = 7 };
enum { GRAPH_NODE = 1, GRAPH_WEIGHT = 5, GRAPH_INPUT = 11, GRAPH_OUTPUT = 12, GRAPH_SPARSE = 15 };
enum { NODE_INPUT = 1, NODE_OUTPUT = 2, NODE_OPERATOR = 4, NODE_ATTRIBUTE = 5 };
enum { ATTRIBUTE_TENSOR = 5, ATTRIBUTE_GRAPH = 6, ATTRIBUTE_TENSORS = 10, ATTRIBUTE_GRAPHS = 11 };
enum { ATTRIBUTE_SPARSE = 22, ATTRIBUTE_SPARSES = 23, SPARSE_VALUES = 1, SPARSE_INDICES = 2 };
enum { TENSOR_NAME = 8, TENSOR_EXTERNAL_DATA = 13, TENSOR_IS_EXTERNAL = 14 };
enum { VALUE_NAME = 1, VALUE_TYPE = 2, TYPE_TENSOR = 1, TYPE_ELEMENT = 1, TYPE_SHAPE = 2 };
enum { SHAPE_DIM = 1, DIM_VALUE = 1, DIM_NAME = 2, ENTRY_KEY = 1, ENTRY_VALUE = 2 };

/* Fills in the ports and the checksum of @model from the file at its path, and adds the file's
 * metadata to @metadata, a table that owns its strings. */
gboolean hv_onnx_read(HvModel *model, HvFiles *files, GHashTable *metadata, GError **error);

/* Sets each output's activation where @graph decides it, and to HV_ACTIVATION_AUTO elsewhere. */
void hv_onnx_find_activations(HvProto graph, HvModel *model);

/* Its number in TensorProto.DataType. */
int hv_type_to_onnx(HvType type);
