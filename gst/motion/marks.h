/* What hipmotion says of a frame, for hiptensorconvert and hiptrack. Frames must be writable. */
#pragma once

#include <gst/gst.h>

#include "picture.h"

typedef enum {
  HV_MOTION_WATCHED = 1 << 0, /* nothing moves outside the frame's regions of motion */
  HV_MOTION_WHOLE = 1 << 1,   /* a model is to see all of the frame, whatever moves */
  HV_MOTION_PARTIAL = 1 << 2, /* a model saw only the regions of motion */
} HvMotionMarks;

void hv_motion_mark(GstBuffer *frame, HvMotionMarks marks);
HvMotionMarks hv_motion_marks(GstBuffer *frame);

/* The regions of motion on @frame, as HvRects. */
GArray *hv_motion_regions(GstBuffer *frame);
