/* The CPU back end of brightness-op.h. */
#pragma once

#include "brightness.h"

typedef enum { HV_SAME_LAYOUT, HV_TO_PLANAR, HV_TO_PACKED } HvLayoutChange;

/* What a kernel is specialised to. */
typedef struct {
  HvType type;
  int shift, planes;
  HvLayoutChange change;
} HvBrightnessKind;

void hv_brightness_cpu(const HvBrightnessKind *kind, const HvBrightnessArgs *args);
