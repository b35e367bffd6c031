/* A stream of frames through a harness, and what changes while it plays. */
#pragma once

#include "values.h"

#define FRAME_TIME (GST_SECOND / 25)

/* Gives @buffer the times of frame @number, and returns it. */
GstBuffer *at_frame(GstBuffer *buffer, int number);

/* Lets the sink ask for frames that carry a tensor of one @image. */
void ask_for_rider(GstHarness *harness, Image image, Type type);

/* Each of the fields in @text must be in the caps that came out. */
void expect_caps(GstHarness *harness, const char *text);

void expect_same_bytes(GstBuffer *a, GstBuffer *b);

/* These two are for the element called "it". */
void set_property(GstHarness *harness, const char *name, const char *value);

/* Lets a property go linearly from @from at frame 0 to @to at frame @frames. */
void animate(GstHarness *harness, const char *name, double from, double to, int frames);

/* Stops and starts the elements, and begins a new stream whose caps are still to be sent. */
void restart(GstHarness *harness);

/* Whether upstream's HIP elements are there; if not, the test is reported as skipped. */
gboolean has_hip_memory(void);

/* There must have been so many @launches on the simulator, and no compilation, device allocation or
 * download. */
void expect_steady_since(HipsimCounters before, int launches);
