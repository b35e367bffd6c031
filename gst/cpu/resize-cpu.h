/* Resizes the components of a frame on the CPU, into rows of floats. */
#pragma once

#include "cpu/convert-cpu.h"
#include "cpu/vector.h"

#define hv_resizer_new HV_AT_LEVEL(hv_resizer_new)
#define hv_resizer_free HV_AT_LEVEL(hv_resizer_free)
#define hv_resizer_row HV_AT_LEVEL(hv_resizer_row)

#define HV_BLEND_MOST_TAPS 8 /* a power of two */

/* A row of outputs, as a weighted sum of rows that is left to its reader, who then need not store
 * it. */
typedef struct {
  int taps;
  const float *weights;
  const float *rows[HV_BLEND_MOST_TAPS];
} HvBlend;

/* The block of outputs from @x on. */
HV_FN void hv_blend_block(const HvBlend *blend, gssize x, float *to) {
  HvFloats sums[4];
  HV_UNROLL
  for (int i = 0; i < 4; i++)
    sums[i] = ((const HvStoredFloats *)(blend->rows[0] + x))[i];
  if (blend->taps > 1) { /* a lone weight is 1 */
    HV_UNROLL
    for (int i = 0; i < 4; i++)
      sums[i] *= blend->weights[0];
    HV_KEEP_LOOP
    for (int tap = 1; tap < blend->taps; tap++) {
      HV_UNROLL
      for (int i = 0; i < 4; i++)
        sums[i] += ((const HvStoredFloats *)(blend->rows[tap] + x))[i] * blend->weights[tap];
    }
  }
  HV_UNROLL
  for (int i = 0; i < 4; i++)
    ((HvStoredFloats *)to)[i] = sums[i];
}

typedef struct HvResizer HvResizer;

HvResizer *hv_resizer_new(const HvConvertKind *kind, const HvMapping *mapping);
void hv_resizer_free(HvResizer *resizer);

/* Gives each component of a @row of the outputs that are shown, readable in whole blocks and valid
 * until the next call. A frame's rows must be asked for in order, from 0. */
void hv_resizer_row(HvResizer *resizer, const HvPlanes *planes, const int *strides, int row,
                    HvBlend *components);
