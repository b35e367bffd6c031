/* Frames to a tensor of images: crop, resize, colour matrix, brightness, normalisation and cast. */
#pragma once

#include "tensor/shape.h"
#include "video/frame.h"
#include "video/geometry.h"

typedef struct HvConvert HvConvert;

/* Prepares for frames of @info, up to @frames at a time, and images as in @shape. With 0 @frames,
 * the inputs of a run differ only in their placements, and take one launch. */
HvConvert *hv_convert_new(HvDevice *device, const GstVideoInfo *info, const HvShape *shape,
                          const HvPreprocess *preprocess, guint frames, GError **error);
void hv_convert_free(HvConvert *convert);

typedef struct {
  HvFrame frame;
  HvPlacement placement;
  float alpha, beta;
} HvConvertInput;

gboolean hv_convert_run(HvConvert *convert, HvJob *job, const HvConvertInput *inputs, guint count,
                        guint8 *tensor, GError **error);
