#include "values.h"

#include <gst/analytics/analytics.h>

#include "number.h"

static const NumberType types[N_TYPES] = {
    [FLOAT32] = {"float32", 4, 23, TRUE},  [FLOAT16] = {"float16", 2, 10, TRUE},
    [BFLOAT16] = {"bfloat16", 2, 7, TRUE}, [UINT8] = {"uint8", 1, 0, FALSE},
    [INT8] = {"int8", 1, 0, TRUE},
};

gsize type_size(Type type) {
  return types[type].size;
}

double rounding_error(Type type, double value) {
  return number_rounding_error(&types[type], value);
}

double *values_read(GstBuffer *data, Type type, gsize count) {
  gsize size = type_size(type);
  GstMapInfo map;
  fail_unless(gst_buffer_map(data, &map, GST_MAP_READ));
  fail_unless_equals_uint64(map.size, count * size);
  double *values = g_new(double, count);
  for (gsize i = 0; i < count; i++) {
    guint32 bits = 0;
    memcpy(&bits, map.data + i * size, size);
    values[i] = (double)number_decode(&types[type], bits);
  }
  gst_buffer_unmap(data, &map);
  return values;
}

GstBuffer *values_write(const double *values, Type type, gsize count) {
  gsize size = type_size(type);
  guint8 *data = g_malloc(count * size);
  for (gsize i = 0; i < count; i++)
    memcpy(data + i * size, &(guint64){number_encode(&types[type], values[i])}, size);
  return gst_buffer_new_wrapped(data, count * size);
}

gsize image_size(Image image) {
  return (gsize)image.width * image.height * image.channels;
}

gsize image_index(Image image, int channel, int x, int y) {
  return image.packed ? ((gsize)y * image.width + x) * image.channels + channel
                      : ((gsize)channel * image.height + y) * image.width + x;
}

char *image_caps(Image image, Type type, int rows) {
  const int planar[] = {image.channels, image.height, image.width};
  const int packed[] = {image.height, image.width, image.channels};
  const int *dims = image.packed ? packed : planar;
  return g_strdup_printf("tensor/strided,type=%s,dims=<%d,%d,%d,%d>,layout=%s", types[type].name,
                         rows, dims[0], dims[1], dims[2], image.packed ? "packed" : "planar");
}

GstBuffer *tensor_on(GstBuffer *frame) {
  const GstTensorMeta *meta = gst_buffer_get_tensor_meta(frame);
  fail_unless(meta && meta->num_tensors == 1, "The frame does not have one tensor");
  return meta->tensors[0]->data;
}
