/* From the cells that changed to boxes around what moves. */
#pragma once

#include "motion.h"

#define HV_MAX_MOTION_REGIONS 16

typedef struct {
  HvRect rects[HV_MAX_MOTION_REGIONS]; /* no two overlap */
  int count;
} HvMotionRegions;

/* Boxes the groups of at least @least cells that are set in @changed, which it clears. */
HvMotionRegions hv_motion_regions_find(const HvCellGrid *grid, u8 *changed, int least);
