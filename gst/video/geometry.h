/* Where a region of a frame lies in an image of a tensor. */
#pragma once

#include <gst/video/video.h>

#include "picture.h"
#include "video/preprocess.h"

#define HV_MAX_SIDE 16384 /* of a frame, and of an image in a tensor */

typedef struct {
  HvRect region; /* in the pixels of the buffer, before any crop meta */
  GstVideoOrientationMethod orientation;
  int width, height; /* of the image, which is upright */
  HvRect picture;    /* the scaled region in the image. Cropping makes it stick out */
} HvPlacement;

/* Fills in the picture from the rest. @pixel_aspect is a pixel's width over its height. */
void hv_placement_fit(HvPlacement *placement, const HvPreprocess *preprocess, double pixel_aspect);

gboolean hv_orientation_swaps_axes(GstVideoOrientationMethod orientation);

/* The image as seen along the frame's own axes. */
typedef struct {
  int width, height;
  HvRect picture;
  int origin, x_step, y_step; /* give a pixel's index in the upright image */
} HvView;

HvView hv_placement_view(const HvPlacement *placement);

/* The part of @rect inside @bounds; all zeros if there is none. */
HvRect hv_rect_clip(HvRect rect, HvRect bounds);

/* The least that holds both, which lie in a frame. */
HvRect hv_rect_join(HvRect a, HvRect b);

/* The part of @visible that @roi, which counts from its corner, covers. */
HvRect hv_rect_within(HvRect roi, HvRect visible);
