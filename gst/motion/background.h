/* A camera's background, kept on the job's device. */
#pragma once

#include "motion.h"
#include "video/frame.h"

#define HV_MAX_CELLS (HV_MOTION_SIDE * HV_MOTION_SIDE)

typedef struct {
  /* The caller sets the threshold, the light and the restart for each run, which sets the grid. */
  HvMotionArgs args;
  GstBuffer *views; /* of HvCellView, row by row; a CPU map waits for the run */
  /* private */
  GstBuffer *cells;
  HvFormat format;
  int is_rgb, shift;
  float gain;
  hipFunction_t kernel;
} HvBackground;

gboolean hv_background_prepare(HvBackground *background, HvDevice *device, const GstVideoInfo *info,
                               GError **error);
void hv_background_clear(HvBackground *background);

/* Compares what is visible of @frame with the background, and learns from the frame before. */
gboolean hv_background_run(HvBackground *background, HvJob *job, const HvFrame *frame,
                           GError **error);
