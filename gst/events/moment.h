/* When a frame was taken: by its camera's clock if it carries that, or else by this machine's. */
#pragma once

#include <gst/gst.h>

typedef struct {
  GstClockTime pts;
  gint64 time; /* in microseconds since 1970 */
  gboolean is_cameras;
} HvMoment;

/* A frame without the camera's time takes it from the one @before it in its segment, or NULL. */
HvMoment hv_moment_of(GstBuffer *frame, const HvMoment *before, gboolean trust_camera);

/* @moment by the clock of @other, if both have a timestamp. */
HvMoment hv_moment_by_clock_of(HvMoment moment, const HvMoment *other);

/* The time in UTC, by g_date_time_format(). */
char *hv_moment_format(const HvMoment *moment, const char *format);

/* Has each rtspsrc that is in @sink's pipeline, or comes into it while @sink lives, put its
 * camera's time on the frames. */
void hv_moment_ask_cameras(GstElement *sink);
