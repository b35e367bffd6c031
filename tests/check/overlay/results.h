/* Results on frames, put there through GStreamer's own functions. */
#pragma once

#include <gst/analytics/analytics.h>

#include "picture.h"
#include "stream.h"

#define NO_SCORE (-1)

/* These return the id of what they add. A @track of 0 is none. */
guint add_object(GstBuffer *frame, Rect box, const char *label, float score, guint64 track);
guint add_class(GstBuffer *frame, const char *label, float score);

/* A mask over @area, with @width by @height @ids, whose rows are padded. */
guint add_mask(GstBuffer *frame, Rect area, GstVideoFormat format, int width, int height,
               const guint16 *ids);

void relate(GstBuffer *frame, guint object, guint other);

/* A picture of one colour. */
Picture *plain_picture(const char *format, int width, int height, int level);

/* Takes @frame, and returns the picture that comes out for it. The frame is held meanwhile, so that
 * it is drawn on a copy, by the back end under test. */
Picture *draw_on_copy(GstHarness *harness, GstBuffer *frame);

/* The smallest rectangle around the pixels whose first component differs. */
Rect changed_area(const Picture *a, const Picture *b);
void expect_rect(Rect found, Rect wanted);
void expect_same_picture(const Picture *a, const Picture *b);
