/* Tensors on frames, put there and read back as upstream's elements do it. */
#pragma once

#include <gst/analytics/analytics.h>
#include <gst/video/video.h>

#include "array.h"

#define FRAME_WIDTH 64
#define FRAME_HEIGHT 48
#define ID_LOGITS "classification-generic-out"
#define ID_SCORES "classification-generic-softmaxed-out"

/* Makes downstream ask for frames in system memory, and sends the caps of gray frames with one
 * group of tensors. The arguments are pairs of an id and an array's description. */
void send_frame_caps(GstHarness *harness, ...) G_GNUC_NULL_TERMINATED;

/* Such a frame. The arguments are pairs of an id and an Array. */
GstBuffer *frame_new(const char *id, ...);

/* The tensor @id of a @frame that came out of @harness; or NULL. It must be in both the caps and
 * the meta, alike, or in neither. */
Array *frame_get_tensor(GstHarness *harness, GstBuffer *frame, const char *id);

/* The @nth result of this @type on @buffer. */
gboolean find_result(GstBuffer *buffer, GstAnalyticsMtdType type, int nth, GstAnalyticsMtd *mtd);

/* The @nth classification on @buffer is @expected, such as "cat=0.750 dog=0.250"; or with NULL,
 * there is none. */
void assert_classes(GstBuffer *buffer, int nth, const char *expected);

/* A segmentation: its classes as "int32 <height,width>", and the part of the frame that it covers.
 */
typedef struct {
  Array *classes;
  GstVideoRectangle place;
} Mask;

/* The classes are NULL if @frame has none. The caller frees them. */
Mask frame_get_mask(GstBuffer *frame);
