/* Tells a change of light from the cells' levels. */
#pragma once

#include "motion.h"

#define HV_SAME_LIGHT ((HvLight){256, 0})
#define HV_LIGHT_SAMPLES 256

/* Fills @samples with the indices of some of the @cells that are @watched, and returns how many. */
int hv_light_choose_samples(const u8 *watched, int cells, int *samples);

/* The gain and offset that best take the background to the frame, judged by @count @samples. They
 * are HV_SAME_LIGHT unless most of those have changed. */
HvLight hv_light_estimate(const HvCellView *views, const int *samples, int count);

/* How many levels the cell is from its background in that @light. */
HV_FN int hv_light_misfit(HvLight light, HvCellView view) {
  return hv_distance(view.level, (hv_relight(light, view.background << 8) + 128) >> 8);
}
