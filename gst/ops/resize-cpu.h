/* Resizes the components of a frame on the CPU, into rows of floats. */
#pragma once

#include "ops/convert-cpu.h"
#include "ops/cpu.h"

#define hv_resizer_new HV_AT_LEVEL(hv_resizer_new)
#define hv_resizer_free HV_AT_LEVEL(hv_resizer_free)
#define hv_resizer_row HV_AT_LEVEL(hv_resizer_row)

typedef struct HvResizer HvResizer;

HvResizer *hv_resizer_new(const HvConvertKind *kind, const HvMapping *mapping);
void hv_resizer_free(HvResizer *resizer);

/* Gives each component of a @row of the outputs that are shown, readable in whole blocks and valid
 * until the next call. A frame's rows must be asked for in order, from 0. */
void hv_resizer_row(HvResizer *resizer, const HvPlanes *planes, const int *strides, int row,
                    const float **components);
