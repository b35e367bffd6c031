/* alpha * v + beta on pictures and tensors of images. */
#pragma once

#include "picture.h"

#define HV_BRIGHTNESS_THREADS 256
#define HV_BRIGHTNESS_CHUNKS 2 /* of 16 bytes, for each thread */

/* What is done to one image. */
typedef struct {
  float alpha, beta;
  HvRect region; /* inside the image */
} HvLevels;

typedef enum { HV_ROLE_LEVEL, HV_ROLE_CHROMA, HV_ROLE_KEPT } HvRole;

/* How the values of one role are stored. */
typedef struct {
  float pivot;          /* the value of black, or of no colour, which alpha leaves where it is */
  float beta_gain;      /* what one step of 0..255 comes to */
  int x_shift, y_shift; /* the subsampling */
} HvScale;

/* Lines of elements. A line is a row of a picture's plane, or a whole image of a tensor. */
typedef struct {
  const u8 *from;
  u8 *to;
  i64 from_stride, to_stride; /* in bytes */
  i64 length;                 /* in elements */
  u32 count;
  int row_length; /* in elements */
  int step[2];    /* elements from one sample to the next, for each role but the kept */
  u8 role[4];     /* by the element's place in the line, modulo 4 */
} HvLines;

typedef struct {
  /* Either the planes, or, for a change of layout, the three planar sides of the packed lines. */
  HvLines lines[3];
  HvScale scale[2];
  int width, height;
  int lines_are_images;
  int partial;     /* whether any region leaves something out */
  float low, high; /* the bounds of a result */
  HvLevels levels;
  const HvLevels *table; /* or NULL. Replaces levels: for each image, or in alpha and beta alone */
} HvBrightnessArgs;

HV_FN HvLevels hv_line_levels(const HvBrightnessArgs *args, u32 line) {
  HvLevels levels = args->levels;
  if (args->table && args->lines_are_images)
    return args->table[line];
  if (args->table) {
    levels.alpha = args->table->alpha;
    levels.beta = args->table->beta;
  }
  return levels;
}

HV_FN float hv_brightness_offset(const HvScale *scale, const HvLevels *levels) {
  return fmaf(scale->pivot, 1.0f - levels->alpha, levels->beta * scale->beta_gain);
}

/* The region in samples of @scale's grid: those with no pixel of the image outside it. */
HV_FN HvRect hv_scaled_region(const HvBrightnessArgs *args, const HvScale *scale, HvRect region) {
  int x_rest = (1 << scale->x_shift) - 1, y_rest = (1 << scale->y_shift) - 1;
  int right = region.x + region.width, bottom = region.y + region.height;
  HvRect scaled;
  scaled.x = (region.x + x_rest) >> scale->x_shift;
  scaled.y = (region.y + y_rest) >> scale->y_shift;
  scaled.width = ((right + (right == args->width ? x_rest : 0)) >> scale->x_shift) - scaled.x;
  scaled.height = ((bottom + (bottom == args->height ? y_rest : 0)) >> scale->y_shift) - scaled.y;
  return scaled;
}

/* @shift is the number of unused low bits. A NaN stays one. A byte's bounds are its own. */
HV_FN u32 hv_brighten(HvType type, int shift, u32 bits, float alpha, float offset, float low,
                      float high) {
  float value = fmaf(alpha, hv_decode_pixel(type, bits >> shift), offset);
  if (HV_TYPE_IS_FLOAT(type))
    return hv_encode_pixel(type, value < low ? low : value > high ? high : value);
  if (HV_TYPE_SIZE(type) == 1)
    return hv_float_byte(value) ^ (type == HV_INT8 ? 0x80 : 0);
  return hv_encode_pixel(type, hv_clamp(value, low, high)) << shift;
}
