/* Automatic brightness: alpha and beta from a histogram of a grid of a picture's pixels. */
#pragma once

#include "brightness.h"

#define HV_EXPOSURE_THREADS 1024
#define HV_EXPOSURE_SIDE 96 /* of the grid */
#define HV_EXPOSURE_POINTS (HV_EXPOSURE_SIDE * HV_EXPOSURE_SIDE)

typedef struct {
  HvPlanes planes;
  int stride[3];
  HvRect region;
  int is_rgb;
  float gain, bias; /* from a sample to 0..255 */
  float rate;       /* how far the levels move towards this picture's; 1 forgets the old ones */
  HvLevels *levels;
} HvExposureArgs;

HV_FN u32 hv_exposure_bin(const HvExposureArgs *args, const HvFormat *format, int point) {
  const HvRect *region = &args->region;
  int x = region->x + (2 * (point % HV_EXPOSURE_SIDE) + 1) * region->width / (2 * HV_EXPOSURE_SIDE);
  int y =
      region->y + (2 * (point / HV_EXPOSURE_SIDE) + 1) * region->height / (2 * HV_EXPOSURE_SIDE);
  float value[3];
  HV_UNROLL
  for (int c = 0; c < 3; c++)
    value[c] =
        c > 0 && !args->is_rgb ? value[0] : hv_sample(format, &args->planes, args->stride, c, x, y);
  float level = fmaf(hv_gray(value[0], value[1], value[2]), args->gain, args->bias);
  return hv_round(hv_clamp(level, 0.0f, 255.0f));
}

/* Stretches the picture about its black level until its mean reaches mid-gray or its highlights
 * reach white, by a factor of 1 to 8. So a picture that is bright enough stays as it is. */
HV_FN void hv_exposure_update(const HvExposureArgs *args, const u32 *histogram) {
  u32 seen = 0, sum = 0, low = 0, high = 0;
  for (u32 bin = 0; bin < 256; bin++) {
    seen += histogram[bin];
    sum += histogram[bin] * bin;
    low += seen <= HV_EXPOSURE_POINTS / 100;
    high += seen < HV_EXPOSURE_POINTS * 95 / 100;
  }
  float mean = (float)sum / HV_EXPOSURE_POINTS, black = HV_MIN((float)low, mean / 2);
  float to_gray = (118.0f - black) / HV_MAX(mean - black, 1.0f);
  float to_white = (250.0f - black) / HV_MAX((float)high - black, 1.0f);
  float alpha = hv_clamp(HV_MIN(to_gray, to_white), 1.0f, 8.0f), beta = (1.0f - alpha) * black;
  HvLevels *levels = args->levels;
  levels->alpha =
      args->rate < 1.0f ? fmaf(args->rate, alpha - levels->alpha, levels->alpha) : alpha;
  levels->beta = args->rate < 1.0f ? fmaf(args->rate, beta - levels->beta, levels->beta) : beta;
}
