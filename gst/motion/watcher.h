/* Says of each frame of a camera what moves in it. */
#pragma once

#include "motion/background.h"
#include "motion/light.h"
#include "motion/mask.h"
#include "motion/regions.h"

typedef enum {
  HV_FIRST_FRAME, /* there is no frame to compare with */
  HV_NEW_SCENE,   /* the light, or most of the picture */
  HV_SAME_SCENE,  /* but for the regions */
} HvMotionVerdict;

/* Starts as zeros. */
typedef struct {
  HvBackground background;
  double min_area; /* as a part of the picture */
  /* private */
  HvMotionMask *mask;
  int width, height; /* of the pictures so far; 0 before the first */
  u8 watched[HV_MAX_CELLS], changed[HV_MAX_CELLS];
  int samples[HV_LIGHT_SAMPLES], n_samples;
} HvWatcher;

void hv_watcher_clear(HvWatcher *watcher);

/* Makes the next frame the first. */
void hv_watcher_restart(HvWatcher *watcher);

/* Takes @mask, which may be NULL, and restarts. */
void hv_watcher_set_mask(HvWatcher *watcher, HvMotionMask *mask);

/* Runs a whole job on @buffer, and waits for it. */
gboolean hv_watcher_look(HvWatcher *watcher, HvJob *job, const GstVideoInfo *info,
                         GstBuffer *buffer, HvMotionVerdict *verdict, HvMotionRegions *regions,
                         GError **error);
