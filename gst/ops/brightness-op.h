/* alpha * v + beta, on pictures and on tensors of images, with or without a change of layout. */
#pragma once

#include "brightness.h"
#include "tensor/shape.h"
#include "video/frame.h"

typedef struct HvBrightness HvBrightness;

/* @to has the format of @from, or the other layout of three bytes a pixel. */
HvBrightness *hv_brightness_new_for_frames(HvDevice *device, const GstVideoInfo *from,
                                           const GstVideoInfo *to, GError **error);
HvBrightness *hv_brightness_new_for_tensors(HvDevice *device, const HvShape *from, HvLayout to,
                                            gboolean clamp, GError **error);
void hv_brightness_free(HvBrightness *brightness);

/* @from may be @to. @measured, which may be NULL, is on the job's device, and replaces the alpha
 * and beta of @levels. */
gboolean hv_brightness_run_on_frame(HvBrightness *brightness, HvJob *job, const HvFrame *from,
                                    const HvFrame *to, const HvLevels *levels,
                                    const HvLevels *measured, GError **error);

/* @table, which may be NULL, is on the job's device, and replaces @levels for each image. The
 * region of @levels must then be less than the whole image if any of the table's is. */
gboolean hv_brightness_run_on_tensor(HvBrightness *brightness, HvJob *job, const guint8 *from,
                                     guint8 *to, gint64 images, const HvLevels *levels,
                                     const HvLevels *table, GError **error);
