/* Resizing along one axis: which samples an output reads, and with what weights.
 *
 * With antialiasing it is Pillow's: the filter widens with the scale, and taps outside the picture
 * are dropped. Without, it is OpenCV's: the filter keeps its width, and the edge is repeated. */
#pragma once

#include "prelude.h"

typedef enum { HV_FILTER_BILINEAR, HV_FILTER_BICUBIC, HV_FILTER_NEAREST } HvFilter;

/* The taps of a filter that is not widened. */
#define HV_FILTER_TAPS(f) ((f) == HV_FILTER_BICUBIC ? 4 : (f) == HV_FILTER_BILINEAR ? 2 : 1)

/* Positions are 32.32 fixed point, since a float is off by 1/4000 of a sample at 4K. Sample k has
 * its centre at k. */
typedef struct {
  i64 start, step; /* the centre of output 0, and the way to the next */
  i64 reach;       /* half the filter's width */
  float pace;      /* how far one sample moves along the filter's own curve */
  int first, last; /* the samples that belong to the picture */
  int begin, end;  /* the outputs that show it; the others are padding */
  int outputs;
} HvAxis;

typedef struct {
  int first, count;
  float distance; /* of the first tap from the centre, along the filter's curve */
} HvTaps;

HV_FN HvTaps hv_taps(const HvAxis *axis, int antialias, int output) {
  i64 centre = axis->start + axis->step * output;
  int first = (int)((centre - axis->reach) >> 32) + 1, last = (int)((centre + axis->reach) >> 32);
  if (antialias) {
    first = HV_MAX(first, axis->first);
    last = HV_MIN(last, axis->last);
  }
  float samples = (float)(first - (int)(centre >> 32)) - (float)(u32)centre * 0x1p-32f;
  HvTaps taps = {first, last - first + 1, samples * axis->pace};
  return taps;
}

HV_FN int hv_most_taps(const HvAxis *axis) {
  return (int)HV_MIN((2 * axis->reach + 0xffffffffll) >> 32, axis->last - axis->first + 1);
}

HV_FN int hv_tap_sample(const HvAxis *axis, const HvTaps *taps, int tap) {
  return HV_MIN(HV_MAX(taps->first + tap, axis->first), axis->last);
}

/* An antialiased sum is still to be divided by the sum of its weights. */
HV_FN float hv_tap_weight(const HvAxis *axis, const HvTaps *taps, HvFilter filter, int antialias,
                          float tap) {
  float d = fabsf(fmaf(tap, axis->pace, taps->distance)), a = antialias ? -0.5f : -0.75f;
  if (filter == HV_FILTER_BICUBIC)
    return d < 1.0f ? ((a + 2.0f) * d - (a + 3.0f)) * d * d + 1.0f
                    : (((d - 5.0f) * d + 8.0f) * d - 4.0f) * a;
  return filter == HV_FILTER_BILINEAR ? 1.0f - d : 1.0f;
}

/* The nearest output that shows the picture. Padding is worked out as that, saving a branch. */
HV_FN int hv_nearest_shown(const HvAxis *axis, int output) {
  return HV_MIN(HV_MAX(output, axis->begin), axis->end - 1);
}

HV_FN int hv_axis_shows(const HvAxis *axis, int output) {
  return output >= axis->begin && output < axis->end;
}
