/* Video formats as data. */
#pragma once

#include "values.h"

/* Where the components lie: Y, U and V, or R, G and B, or one of gray. Alpha is none of them. */
typedef struct {
  int components, planes;
  int sample_size;                  /* in bytes */
  int subsampled;                   /* whether components 1 and 2 have a grid of their own */
  int plane[3], offset[3], step[3]; /* of each component; the last two in samples */
} HvFormat;

typedef struct {
  u8 *plane[3];
} HvPlanes;

typedef struct {
  int x, y, width, height;
} HvRect;

/* Which grid of samples @component is on: 0 for the full one. */
HV_FN int hv_grid(const HvFormat *format, int component) {
  return component > 0 && format->subsampled;
}

/* How many samples into its plane's row that sample @x of @component is. */
HV_FN int hv_sample_index(const HvFormat *format, int component, int x) {
  return x * format->step[component] + format->offset[component];
}

/* A plane is smaller than 2 GiB. Components that lie side by side share all but the last step. */
HV_FN float hv_sample(const HvFormat *format, const HvPlanes *planes, const int *strides,
                      int component, int x, int y) {
  int plane = format->plane[component], size = format->sample_size;
  const u8 *pixel =
      planes->plane[plane] + (y * strides[plane] + x * format->step[component] * size);
  return hv_whole_float((u32)hv_load(pixel, size, format->offset[component]));
}

/* BT.601's weights, as Pillow and OpenCV use for gray. */
HV_FN float hv_gray(float red, float green, float blue) {
  return fmaf(0.299f, red - green, fmaf(0.114f, blue - green, green));
}
