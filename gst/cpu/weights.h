/* The filter's weights along one axis, as a table. */
#pragma once

#include "cpu/convert-cpu.h"

/* Output i is the product of its weights with @counts[i] samples from @starts[i] on. The weights
 * add up to one, and past the count they are 0. */
typedef struct {
  int outputs;    /* those that are shown */
  int most;       /* the greatest count */
  int first, end; /* the samples that any output reads */
  int stride;     /* from one output's weights to the next's */
  int *starts, *counts;
  float *weights;
  float *totals; /* what each output's weights were divided by */
} HvWeights;

HvWeights hv_weights_tabulate(const HvConvertKind *kind, const HvAxis *axis);
void hv_weights_clear(HvWeights *table);

static inline float *hv_weights_of(const HvWeights *table, int output) {
  return table->weights + (gsize)output * table->stride;
}
