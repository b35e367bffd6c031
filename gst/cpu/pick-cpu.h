/* Resizes a row across with a filter of few taps, which shuffles bring to their lanes. */
#pragma once

#include "cpu/loops.h"
#include "cpu/weights.h"

#define HV_PICKER_MOST_TAPS 4

#define hv_picker_new HV_AT_LEVEL(hv_picker_new)
#define hv_picker_free HV_AT_LEVEL(hv_picker_free)
#define hv_picker_run HV_AT_LEVEL(hv_picker_run)

typedef struct HvPicker HvPicker;

/* For @count components from @first on, which share a plane and a grid. */
HvPicker *hv_picker_new(const HvFormat *format, int first, int count, const HvWeights *across);
void hv_picker_free(HvPicker *picker);

typedef struct {
  const u8 *from;
  const u8 *next; /* a row to prefetch */
  float *to;
} HvPickedRow;

/* For each of @count @rows, writes whole vectors of each component, @to_stride floats apart. */
void hv_picker_run(const HvPicker *picker, const HvPickedRow *rows, int count, gssize to_stride);
