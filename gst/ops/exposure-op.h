/* Automatic brightness. The levels are measured, smoothed and kept on the device. */
#pragma once

#include "exposure.h"
#include "video/frame.h"

typedef struct HvExposure HvExposure;

HvExposure *hv_exposure_new(HvDevice *device);
void hv_exposure_free(HvExposure *exposure);

/* The next frame gets its own levels at once. */
void hv_exposure_restart(HvExposure *exposure);

/* The levels so far are kept. */
gboolean hv_exposure_prepare(HvExposure *exposure, const GstVideoInfo *info, GError **error);

/* Moves the levels towards those for @region of @frame, which comes @elapsed after the last one,
 * and returns their address on the job's device. */
const HvLevels *hv_exposure_run(HvExposure *exposure, HvJob *job, const HvFrame *frame,
                                HvRect region, GstClockTime elapsed, GError **error);
