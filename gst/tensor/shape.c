#include "tensor/shape.h"

#include "error.h"
#include "video/geometry.h"

static const struct {
  const char *name;
  GstTensorDataType data_type;
} types[HV_TYPE_COUNT] = {
    [HV_UINT8] = {"uint8", GST_TENSOR_DATA_TYPE_UINT8},
    [HV_INT8] = {"int8", GST_TENSOR_DATA_TYPE_INT8},
    [HV_UINT16] = {"uint16", GST_TENSOR_DATA_TYPE_UINT16},
    [HV_INT16] = {"int16", GST_TENSOR_DATA_TYPE_INT16},
    [HV_UINT32] = {"uint32", GST_TENSOR_DATA_TYPE_UINT32},
    [HV_INT32] = {"int32", GST_TENSOR_DATA_TYPE_INT32},
    [HV_UINT64] = {"uint64", GST_TENSOR_DATA_TYPE_UINT64},
    [HV_INT64] = {"int64", GST_TENSOR_DATA_TYPE_INT64},
    [HV_FLOAT16] = {"float16", GST_TENSOR_DATA_TYPE_FLOAT16},
    [HV_BFLOAT16] = {"bfloat16", GST_TENSOR_DATA_TYPE_BFLOAT16},
    [HV_FLOAT32] = {"float32", GST_TENSOR_DATA_TYPE_FLOAT32},
    [HV_FLOAT64] = {"float64", GST_TENSOR_DATA_TYPE_FLOAT64},
    [HV_BOOL] = {"bool", GST_TENSOR_DATA_TYPE_BOOL},
};

const char *hv_type_name(HvType type) {
  return types[type].name;
}

gboolean hv_type_from_name(const char *name, HvType *type) {
  for (HvType t = 0; t < HV_TYPE_COUNT; t++) {
    if (g_strcmp0(name, types[t].name) == 0) {
      *type = t;
      return TRUE;
    }
  }
  return FALSE;
}

GstTensorDataType hv_type_to_gst(HvType type) {
  return types[type].data_type;
}

gboolean hv_type_from_gst(GstTensorDataType data_type, HvType *type) {
  for (HvType t = 0; t < HV_TYPE_COUNT; t++) {
    if (data_type == types[t].data_type) {
      *type = t;
      return TRUE;
    }
  }
  return FALSE;
}

gint64 hv_shape_count(const HvShape *shape, guint from, guint to) {
  gint64 count = 1;
  for (guint i = from; i < to; i++)
    count *= shape->dims[i];
  return count;
}

gsize hv_shape_bytes(const HvShape *shape) {
  return hv_shape_count(shape, 0, shape->rank) * HV_TYPE_SIZE(shape->type);
}

gboolean hv_shape_check_size(const HvShape *shape, GError **error) {
  gint64 room = HV_MAX_TENSOR_BYTES / HV_TYPE_SIZE(shape->type);
  for (guint i = 0; i < shape->rank; i++)
    room /= MAX(shape->dims[i], 1);
  return room > 0 || hv_fail(error, HV_ERROR_FORMAT, "The tensor %s is past the limit of %d GiB",
                             hv_shape_text(shape).text, (int)(HV_MAX_TENSOR_BYTES >> 30));
}

gboolean hv_shape_check_result_rows(const HvShape *shape, gint64 rows, GError **error) {
  return rows <= HV_MAX_RESULT_ROWS ||
         hv_fail(error, HV_ERROR_FORMAT, "The tensor %s is past the limit of %d rows",
                 hv_shape_text(shape).text, HV_MAX_RESULT_ROWS);
}

gboolean hv_shape_matches(const HvShape *shape, const HvShape *pattern) {
  if (shape->type != pattern->type || shape->rank != pattern->rank)
    return FALSE;
  for (guint i = 0; i < shape->rank; i++) {
    if (pattern->dims[i] != HV_DIM_FREE && pattern->dims[i] != shape->dims[i])
      return FALSE;
  }
  return TRUE;
}

HvImageAxes hv_image_axes(guint rank, HvLayout layout) {
  int first = (int)rank - 3;
  if (layout == HV_LAYOUT_PLANAR)
    return (HvImageAxes){layout, first - 1, first, first + 1, first + 2};
  return (HvImageAxes){layout, first - 1, first + 2, first, first + 1};
}

static gboolean could_have_layout(const HvShape *shape, HvLayout layout) {
  if ((shape->rank != 3 && shape->rank != 4) ||
      (shape->layout != HV_LAYOUT_UNKNOWN && shape->layout != layout))
    return FALSE;
  gint64 channels = shape->dims[hv_image_axes(shape->rank, layout).channels];
  return channels == 1 || channels == 3;
}

gboolean hv_shape_image_axes(const HvShape *shape, HvImageAxes *axes, GError **error) {
  gboolean planar = could_have_layout(shape, HV_LAYOUT_PLANAR);
  gboolean packed = could_have_layout(shape, HV_LAYOUT_PACKED);
  *axes = hv_image_axes(shape->rank, planar ? HV_LAYOUT_PLANAR : HV_LAYOUT_PACKED);
  if (planar && packed)
    hv_fail(error, HV_ERROR_FORMAT,
            "The tensor %s could be planar or packed: add layout=planar or layout=packed to "
            "its caps",
            hv_shape_text(shape).text);
  if (!planar && !packed)
    hv_fail(error, HV_ERROR_FORMAT,
            "The tensor %s does not hold images: its dims must be [rows,channels,height,"
            "width] for layout=planar or [rows,height,width,channels] for layout=packed, "
            "with 1 or 3 channels",
            hv_shape_text(shape).text);
  return planar != packed;
}

gboolean hv_shape_check_pixels(const HvShape *shape, HvImageAxes *axes, GError **error) {
  HvType type = shape->type;
  if (!hv_shape_image_axes(shape, axes, error))
    return FALSE;
  if (type != HV_UINT8 && type != HV_INT8 && (!HV_TYPE_IS_FLOAT(type) || type == HV_FLOAT64))
    return hv_fail(error, HV_ERROR_FORMAT,
                   "Images are of uint8, int8, float16, bfloat16 or float32, but not %s",
                   hv_shape_text(shape).text);
  return MAX(shape->dims[axes->width], shape->dims[axes->height]) <= HV_MAX_SIDE ||
         hv_fail(error, HV_ERROR_FORMAT, "The images of %s are past the limit of %d pixels a side",
                 hv_shape_text(shape).text, HV_MAX_SIDE);
}

HvShapeText hv_shape_text(const HvShape *shape) {
  HvShapeText result;
  g_snprintf(result.text, sizeof result.text, "%s [", hv_type_name(shape->type));
  for (guint i = 0; i < shape->rank; i++) {
    char dim[24] = ",?";
    if (shape->dims[i] != HV_DIM_FREE)
      g_snprintf(dim, sizeof dim, ",%" G_GINT64_FORMAT, shape->dims[i]);
    g_strlcat(result.text, dim + (i == 0), sizeof result.text);
  }
  g_strlcat(result.text, "]", sizeof result.text);
  return result;
}

gboolean hv_shape_rows_of_classes(const HvShape *shape, gint64 *rows, gint64 *classes,
                                  GError **error) {
  guint first = shape->rank > 1, long_dims = 0;
  for (guint i = first; i < shape->rank; i++)
    long_dims += shape->dims[i] != 1;
  *rows = first ? shape->dims[0] : 1;
  *classes = hv_shape_count(shape, first, shape->rank);
  if (long_dims > 1 || *classes == 0)
    return hv_fail(error, HV_ERROR_FORMAT, "The tensor %s does not have the form [rows,classes]",
                   hv_shape_text(shape).text);
  return *classes <= HV_MAX_CLASSES ||
         hv_fail(error, HV_ERROR_FORMAT, "The tensor %s is past the limit of %d classes",
                 hv_shape_text(shape).text, HV_MAX_CLASSES);
}
