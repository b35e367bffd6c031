/* Input for the benchmarks, which drive the built plugin through its pads. */
#pragma once

#include <gst/check/gstharness.h>

#include "measure.h"

/* A pipeline that ends the program on any error, and drops its other messages after showing them to
 * @watch, which may be NULL. */
GstElement *launch(const char *description, void (*watch)(GstMessage *message));

/* Feeds the element called "in" from outside its pipeline, so that no source is timed with it. */
typedef struct {
  GstPad *pad;
  GPtrArray *buffers;
  GstHarness *uploader; /* lives on, as the buffers are its pool's */
} Feed;

/* Makes @count buffers of @size bytes each from @data, for @caps, and starts @pipeline. @memory
 * says where they lie: "system"; "offered", for the allocator that "in" offers; or the name of the
 * element that uploads them, whose device the pipeline is then given. */
Feed feed_start(GstElement *pipeline, const char *caps, const char *memory, const guint8 *data,
                gsize size, guint count);

/* The same from the file @input, which is read from its start again after every @period buffers. */
Feed feed_start_from_file(GstElement *pipeline, const char *caps, const char *memory,
                          const char *input, gsize size, guint count, guint period);

/* Puts objects on every frame: @boxes is x, y, width and height of each, between spaces. */
void feed_add_objects(const Feed *feed, const char *boxes);

void feed_clear(Feed *feed);

void feed_push(const Feed *feed, guint64 index);

/* Calls @seen for each buffer that reaches the element called "out". */
void watch_output(GstElement *pipeline, GstPadProbeCallback seen, gpointer data);

/* Keeps a reference to the @latest of those buffers. */
void keep_output(GstElement *pipeline, GstBuffer **latest);

void save_buffer(GstBuffer *buffer, const char *path);
