/* Tries lines through pairs of cells, and keeps the one that most cells lie near. So what moves has
 * no say, nor has what is clipped. */
#include "motion/light.h"

#include <glib.h>

#define TRIES 32
#define NOISE 2    /* levels */
#define OUTLIER 8  /* levels, past which a misfit counts no more */
#define MAX_GAIN 4 /* and its reciprocal the least */

static int cost_of(HvLight light, const HvCellView *samples, int count) {
  int cost = 0;
  for (int i = 0; i < count; i++)
    cost += MIN(hv_light_misfit(light, samples[i]), OUTLIER);
  return cost;
}

/* Cells that are too much alike tell only an offset. */
static HvLight line_through(HvCellView a, HvCellView b) {
  int run = a.background - b.background;
  int gain = ABS(run) < 4 * OUTLIER ? 256 : 256 * (a.level - b.level) / run;
  gain = CLAMP(gain, 256 / MAX_GAIN, 256 * MAX_GAIN);
  return (HvLight){gain, 256 * a.level - gain * a.background};
}

HvLight hv_light_estimate(const HvCellView *views, const int *samples, int count) {
  HvCellView cells[HV_LIGHT_SAMPLES];
  int changed = 0;
  for (int i = 0; i < count; i++) {
    cells[i] = views[samples[i]];
    changed += hv_distance(cells[i].level, cells[i].background) > NOISE;
  }
  HvLight best = HV_SAME_LIGHT;
  if (2 * changed <= count)
    return best;
  int least = cost_of(best, cells, count) * 3 / 4;
  for (int i = 0; i < MIN(TRIES, count); i++) {
    HvLight light = line_through(cells[i], cells[count - 1 - i]);
    int cost = cost_of(light, cells, count);
    if (cost < least) {
      least = cost;
      best = light;
    }
  }
  return best;
}

int hv_light_choose_samples(const u8 *watched, int cells, int *samples) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  g_autofree int *left = g_new(int, cells);
  int n_left = 0, count = 0;
  for (int i = 0; i < cells; i++) {
    if (watched[i])
      left[n_left++] = i;
  }
  while (n_left > 0 && count < HV_LIGHT_SAMPLES) {
    int *chosen = &left[g_rand_int_range(random, 0, n_left)];
    samples[count++] = *chosen;
    *chosen = left[--n_left];
  }
  return count;
}
