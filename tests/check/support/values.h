/* The elements of tensors, as doubles. */
#pragma once

#include "support.h"

typedef enum { FLOAT32, FLOAT16, BFLOAT16, UINT8, INT8, N_TYPES } Type;

static inline gboolean is_float(Type type) {
  return type < UINT8;
}

gsize type_size(Type type);

/* How far rounding to @type can move @value. */
double rounding_error(Type type, double value);

/* The elements of @data, which must be @count. */
double *values_read(GstBuffer *data, Type type, gsize count);

/* A buffer of exact size. The values are cut off to what @type holds. */
GstBuffer *values_write(const double *values, Type type, gsize count);

/* One image of a tensor. */
typedef struct {
  int width, height, channels;
  gboolean packed;
} Image;

gsize image_size(Image image);
gsize image_index(Image image, int channel, int x, int y);

/* The caps of a payload with @rows of them. */
char *image_caps(Image image, Type type, int rows);

/* The data of the only tensor on @frame, which lends it. */
GstBuffer *tensor_on(GstBuffer *frame);
