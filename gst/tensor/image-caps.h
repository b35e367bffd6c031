/* Settles a tensor of images from what downstream asks for, which may leave anything open. */
#pragma once

#include "tensor/shape.h"

typedef struct {
  guint rows; /* 0 where they must be free */
  int channels, width, height;
} HvImageDefaults;

/* @wanted is a tensor/strided structure. What it leaves open is taken from @defaults, or else is
 * float32 and planar. The rows are free in the result if there are several and they may vary. */
gboolean hv_image_shape_choose(HvShape *shape, const GstStructure *wanted,
                               const HvImageDefaults *defaults, GError **error);
