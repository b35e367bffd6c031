/* A picture whose dark parts say where motion is ignored. */
#pragma once

#include <glib.h>

#include "motion.h"

#define HV_MAX_MASK_SIDE 8192

typedef struct {
  int width, height;
  u8 dark[]; /* 1 or 0 for each pixel */
} HvMotionMask;

/* Reads a PNG file, as it looks on white. Free the result with g_free(). */
HvMotionMask *hv_motion_mask_read(const char *path, GError **error);

/* Stretches @mask, or NULL, over @grid, and sets cells that touch a dark part to 0, others to 1. */
void hv_motion_mask_apply(const HvMotionMask *mask, const HvCellGrid *grid, u8 *watched);
