/* Driving elements on the back end under test, through a harness or in a pipeline. */
#pragma once

#include <gst/check/check.h>

/* How long a test waits for what must happen. */
#define PATIENCE_MS 240000
#define PATIENCE (PATIENCE_MS * GST_MSECOND)

/* A harness, or a pipeline, in which every element that has a back end and leaves it on auto gets
 * the one under test. The harness has a bus, and is not live. */
GstHarness *harness_new(const char *format, ...) G_GNUC_PRINTF(1, 2);
void harness_free(GstHarness *harness);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstHarness, harness_free)
GstElement *pipeline_new(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The bus of either. The caller owns no reference. */
GstBus *harness_bus(GstHarness *harness);
GstBus *pipeline_bus(GstElement *pipeline);

/* The element of that name. The caller owns no reference. */
GObject *harness_child(GstHarness *harness, const char *name);

/* Waits for a message of one of @types. An error that is not among them fails the test. */
GstMessage *await_message(GstBus *bus, GstMessageType types);
void expect_no_error(GstBus *bus);

/* Sends @caps, which it takes, unless they are the current ones. */
void send_caps(GstHarness *harness, GstCaps *caps);

/* Takes @buffer, which must be accepted. */
void push(GstHarness *harness, GstBuffer *buffer);

/* The buffer that must have come out already. */
GstBuffer *pull(GstHarness *harness);

/* Both of these. pass_buffer() also waits for an element that answers from a thread of its own. */
GstBuffer *exchange(GstHarness *harness, GstBuffer *buffer);
GstBuffer *pass_buffer(GstHarness *harness, GstBuffer *buffer);

/* Flushes, and begins a new segment. */
void flush(GstHarness *harness);

/* Plays @pipeline to its end, which must come without an error, and leaves it in PLAYING. Messages
 * other than the end stay on the bus. */
void play_to_end(GstElement *pipeline);
void pipeline_free(GstElement *pipeline);

/* Waits for an error on @bus, which must come from one of the plugin's elements, hold each of the
 * texts, and be the only one from them. */
void expect_error(GstBus *bus, ...) G_GNUC_NULL_TERMINATED;

/* Takes @buffer, which must fail with an error that holds @cause, and let nothing out. */
void expect_refusal(GstHarness *harness, GstBuffer *buffer, const char *cause);

/* The same, for an error that holds @detail too, unless that is NULL. Frees @harness. */
void end_with_refusal(GstHarness *harness, GstBuffer *buffer, const char *cause,
                      const char *detail);
