/* A segmentation model's class indices as a mask on the frame's pixels. */
#pragma once

#include "device/job.h"
#include "tensor/shape.h"
#include "video/geometry.h"

#define HV_MAX_MASK_CLASSES 65536

typedef struct {
  HvType index_type;
  int width, height; /* of the map of indices */
  guint classes;
  hipFunction_t kernel;
  GstAllocator *pool;
} HvMask;

/* Completes @mask, whose first four fields are set. */
gboolean hv_mask_init(HvMask *mask, HvDevice *device, GError **error);
void hv_mask_clear(HvMask *mask);

/* Returns a gray picture, with a video meta, of the part of @indices that shows the frame: without
 * padding, and turned as the frame lies. @covered is where in the frame it belongs. */
GstBuffer *hv_mask_run(const HvMask *mask, HvJob *job, const guint8 *indices,
                       const HvPlacement *placement, HvRect *covered, GError **error);
