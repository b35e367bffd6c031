#include "values.h"

#include <gst/analytics/analytics.h>
#include <math.h>

const char *const type_names[] = {"float32", "float16", "bfloat16", "uint8", "int8"};

static const struct {
  int fraction_bits, bias;
} floats[] = {[FLOAT32] = {23, 127}, [FLOAT16] = {10, 15}, [BFLOAT16] = {7, 127}};

gsize type_size(Type type) {
  return type == FLOAT32 ? 4 : is_float(type) ? 2 : 1;
}

static int exponent_of(Type type, double value) {
  return MAX(value == 0 ? G_MININT : ilogb(value), 1 - floats[type].bias);
}

double rounding_error(Type type, double value) {
  return is_float(type) ? ldexp(0.5, exponent_of(type, value) - floats[type].fraction_bits) : 0.5;
}

static double decode(Type type, guint32 bits) {
  if (!is_float(type))
    return type == INT8 ? (gint8)bits : (int)bits;
  int fraction_bits = floats[type].fraction_bits, bias = floats[type].bias;
  int exponent = (int)(bits >> fraction_bits) & (2 * bias + 1);
  double fraction = ldexp(bits & ((1 << fraction_bits) - 1), -fraction_bits);
  double size = exponent == 2 * bias + 1
                    ? (fraction > 0 ? NAN : INFINITY)
                    : ldexp(fraction + (exponent > 0), MAX(exponent, 1) - bias);
  return bits >> (8 * type_size(type) - 1) ? -size : size;
}

static guint32 encode(Type type, double value) {
  if (!is_float(type))
    return (guint32)(int)value;
  int fraction_bits = floats[type].fraction_bits, bias = floats[type].bias;
  guint32 sign = (guint32)(value < 0) << (8 * type_size(type) - 1);
  if (!isfinite(value))
    return sign | (2 * bias + 1) << fraction_bits | (isnan(value) ? 1 << (fraction_bits - 1) : 0);
  int exponent = exponent_of(type, value);
  return sign | (((exponent + bias - 1) << fraction_bits) +
                 (guint32)ldexp(fabs(value), fraction_bits - exponent));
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
    values[i] = decode(type, bits);
  }
  gst_buffer_unmap(data, &map);
  return values;
}

GstBuffer *values_write(const double *values, Type type, gsize count) {
  gsize size = type_size(type);
  guint8 *data = g_malloc(count * size);
  for (gsize i = 0; i < count; i++)
    memcpy(data + i * size, &(guint32){encode(type, values[i])}, size);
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
  return g_strdup_printf("tensor/strided,type=%s,dims=<%d,%d,%d,%d>,layout=%s", type_names[type],
                         rows, dims[0], dims[1], dims[2], image.packed ? "packed" : "planar");
}

GstBuffer *tensor_on(GstBuffer *frame) {
  const GstTensorMeta *meta = gst_buffer_get_tensor_meta(frame);
  fail_unless(meta && meta->num_tensors == 1, "The frame does not have one tensor");
  return meta->tensors[0]->data;
}
