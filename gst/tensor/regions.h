/* Which parts of a frame become the rows of a tensor. All boxes are in the pixels of the buffer. */
#pragma once

#include "tensor/tensor.h"

typedef enum { HV_REGIONS_FRAME, HV_REGIONS_OBJECTS, HV_REGIONS_MOTION } HvRegions;
GType hv_regions_get_type(void);

/* These append to @rows, of HvRow, and leave the rest of a placement to be filled in. */
void hv_regions_add(GArray *rows, HvRect region);

/* Appends each of the HvObjects in @objects that has a pixel in @bounds. */
void hv_regions_add_objects(GArray *rows, const GArray *objects, HvRect bounds);

/* Appends windows that do not overlap and hold what is in @bounds of the HvRects in @moving. They
 * are at least @width by @height and of that shape, as far as @bounds allow. If they would be many,
 * the one window is @bounds. */
void hv_regions_add_motion(GArray *rows, const GArray *moving, HvRect bounds, int width,
                           int height);
