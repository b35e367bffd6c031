/* What is noted on a frame besides results: that it was skipped, and what moves in it. To mark a
 * frame, it must be writable. */
#pragma once

#include <gst/gst.h>

#include "picture.h"

/* The type of the GstVideoRegionOfInterestMetas that mark what moves. */
#define HV_MOTION_REGION "motion"

typedef enum {
  HV_MOTION_WATCHED = 1 << 0, /* nothing moves outside the frame's regions of motion */
  HV_MOTION_WHOLE = 1 << 1,   /* a model is to see all of the frame, whatever moves */
  HV_MOTION_PARTIAL = 1 << 2, /* a model saw only the regions of motion */
} HvMotionMarks;

void hv_motion_mark(GstBuffer *frame, HvMotionMarks marks);
HvMotionMarks hv_motion_marks(GstBuffer *frame);

/* The regions of motion on @frame, as HvRects. */
GArray *hv_motion_regions(GstBuffer *frame);

/* A frame on which no model was run. */
void hv_mark_skipped(GstBuffer *frame);
gboolean hv_is_skipped(GstBuffer *frame);
