/* Frames to a tensor of images: the arguments, and what becomes of a pixel once it is resized. */
#pragma once

#include "picture.h"
#include "resample.h"

#define HV_TILE_THREADS 128
#define HV_TILE_ROWS 4       /* of outputs */
#define HV_TILE_SAMPLES 1024 /* in a row of the tile, over all planes */
#define HV_GATHER_WIDTH 32
#define HV_GATHER_HEIGHT 4
#define HV_GATHER_THREADS (HV_GATHER_WIDTH * HV_GATHER_HEIGHT)
#define HV_GATHER_MOST_ROWS                                                                        \
  (HV_GATHER_THREADS / 2) /* of a block, which has a thread for each, on each grid */
#define HV_GATHER_ROWS(filter, antialias) ((filter) == HV_FILTER_BICUBIC || (antialias) ? 1 : 2)

#define HV_CONVERT_MAX_FRAMES 64
#ifndef FRAMES
#define FRAMES HV_CONVERT_MAX_FRAMES
#endif

typedef struct {
  float matrix[3][4]; /* from the three components and 1 to colours of 0..255, in output order */
  float gain[3], bias[3]; /* the normalisation */
  float pad;
} HvColours;

/* Along the frame's own axes: a turned picture differs only in the tensor's strides. */
typedef struct {
  HvAxis x[2], y[2];                              /* for each grid of samples */
  int origin, x_stride, y_stride, channel_stride; /* in elements of the tensor */
  int most_rows[2];                               /* the taps of y */
  float whole_weight; /* what a weight of 1 is in a tile's integer sums */
  int tile_width;     /* in outputs; 0 where not one fits a tile */
} HvMapping;

typedef struct {
  HvPlanes planes;
  float alpha, beta;
  float low, high; /* what those make of 0 and 255, clamped, and the lesser first */
} HvSource;

typedef struct {
  union {
    HvMapping mapping;
    const HvMapping *mappings; /* for a kernel of REGIONS: one for each image, on the device */
  };
  HvColours colours;
  i64 extent[3]; /* how many bytes can be read from each plane's first */
  int stride[3];
  int block_rows; /* of outputs, where each thread gathers its own taps */
  u8 *tensor;
  i64 image_bytes;
  HvSource sources[FRAMES]; /* last, so that a kernel for one frame takes less */
} HvConvertArgs;

/* The samples of @plane's rows that the outputs from @from to @to, inclusive, read: widened to
 * whole pieces of 16 bytes. */
typedef struct {
  int first, count;
} HvSpan;

HV_FN HvSpan hv_tile_span(const HvFormat *format, const HvMapping *mapping, int plane, int from,
                          int to) {
  int first = 0x7fffffff, last = 0, piece = 16 / format->sample_size;
  HV_UNROLL
  for (int c = 0; c < 3; c++) {
    if (c >= format->components || format->plane[c] != plane)
      continue;
    const HvAxis *axis = &mapping->x[hv_grid(format, c)];
    HvTaps left = hv_taps(axis, 1, from), right = hv_taps(axis, 1, to);
    first = HV_MIN(first, hv_sample_index(format, c, left.first));
    last = HV_MAX(last, hv_sample_index(format, c, right.first + right.count - 1));
  }
  HvSpan span = {first & -piece, (last & -piece) - (first & -piece) + piece};
  return span;
}

HV_FN float hv_mix(const HvColours *colours, int index, float c0, float c1, float c2) {
  const float *row = colours->matrix[index];
  return fmaf(row[0], c0, fmaf(row[1], c1, fmaf(row[2], c2, row[3])));
}

HV_FN float hv_colour(const HvColours *colours, int index, float c0, float c1, float c2) {
  return hv_clamp(hv_mix(colours, index, c0, c1, c2), 0.0f, 255.0f);
}

/* Channel @channel of @channels, on the scale of 0..255, from the resized components. One clamp
 * stands for those before and after the brightness. */
HV_FN float hv_channel(const HvColours *colours, const HvSource *source, int channels, int channel,
                       float c0, float c1, float c2) {
  float value = channels == 1
                    ? hv_gray(hv_colour(colours, 0, c0, c1, c2), hv_colour(colours, 1, c0, c1, c2),
                              hv_colour(colours, 2, c0, c1, c2))
                    : hv_mix(colours, channel, c0, c1, c2);
  return hv_clamp(fmaf(source->alpha, value, source->beta), source->low, source->high);
}

HV_FN u32 hv_normalise(const HvColours *colours, HvType type, int channel, float value) {
  if (HV_TYPE_IS_FLOAT(type))
    value = fmaf(value, colours->gain[channel], colours->bias[channel]);
  return hv_encode_pixel(type, value);
}

HV_FN int hv_element_index(const HvMapping *mapping, int channel, int x, int y) {
  return mapping->origin + x * mapping->x_stride + y * mapping->y_stride +
         channel * mapping->channel_stride;
}
