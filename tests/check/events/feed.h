/* A hipeventsink alone in a pipeline, fed frames of 200x100 from the test's thread. */
#pragma once

#include <gst/analytics/analytics.h>
#include <json-glib/json-glib.h>

#include "support.h"

typedef struct {
  GstElement *pipeline, *sink;
  GstPad *pad;
  GstBus *bus;
} Feed;

/* Takes the sink's properties. */
Feed *feed_new(const char *format, ...) G_GNUC_PRINTF(1, 2);
void feed_free(Feed *feed);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Feed, feed_free)

/* Plays, and begins a stream. */
void feed_start(Feed *feed);
void feed_stop(Feed *feed);
void feed_end(Feed *feed);

/* Takes @frame. */
GstFlowReturn feed_push(Feed *feed, GstBuffer *frame, int second);

/* @things are divided by semicolons. Each is "TRACK LABEL SCORE X Y WIDTH HEIGHT [CLASS SCORE]",
 * with 0 for no track; or "TRACK" for one that is unmatched; or "TRACK lost". */
GstBuffer *frame_of(const char *things);

/* Waits for a message of this @type that holds @text, and passes over others. */
void expect_message(Feed *feed, GstMessageType type, const char *text);

JsonObject *parse_line(const char *line);
