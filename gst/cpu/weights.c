#include "cpu/weights.h"

/* Taps that repeat the edge are merged, and those of no weight at either end are dropped. */
static void tabulate_output(HvWeights *table, const HvConvertKind *kind, const HvAxis *axis,
                            int output) {
  HvTaps taps = hv_taps(axis, kind->antialias, axis->begin + output);
  float *weights = hv_weights_of(table, output);
  int start = hv_tap_sample(axis, &taps, 0), count = 0;
  double total = 0;
  for (int tap = 0; tap < taps.count; tap++) {
    float weight = hv_tap_weight(axis, &taps, kind->filter, kind->antialias, (float)tap);
    if (weight == 0)
      continue;
    int sample = hv_tap_sample(axis, &taps, tap);
    start = count == 0 ? sample : start;
    count = sample - start + 1;
    weights[count - 1] += weight;
    total += weight;
  }
  for (int k = 0; k < count; k++)
    weights[k] = (float)(weights[k] / total);
  table->totals[output] = (float)total;
  table->starts[output] = start;
  table->counts[output] = count;
  table->most = MAX(table->most, count);
  table->first = MIN(table->first, start);
  table->end = MAX(table->end, start + count);
}

HvWeights hv_weights_tabulate(const HvConvertKind *kind, const HvAxis *axis) {
  HvWeights table = {
      .outputs = axis->end - axis->begin, .first = G_MAXINT, .stride = hv_most_taps(axis)};
  table.starts = g_new(int, table.outputs);
  table.counts = g_new(int, table.outputs);
  table.totals = g_new(float, table.outputs);
  table.weights = g_malloc0_n(table.outputs, table.stride * sizeof(float));
  for (int i = 0; i < table.outputs; i++)
    tabulate_output(&table, kind, axis, i);
  return table;
}

void hv_weights_clear(HvWeights *table) {
  g_free(table->starts);
  g_free(table->counts);
  g_free(table->weights);
  g_free(table->totals);
}
