/* A camera's hipeventsink. It has a pipeline of its own, so that what is queued for the broker
 * outlives each connection to the camera. */
#pragma once

#include <gio/gio.h>

#include "config.h"

typedef struct Events Events;

/* An error, now or later, is printed. It cancels @stop, unless it is that of a file which has been
 * open: the sink then needs a restart, while it is given nothing, and after that a new stream. */
Events *events_new(const Config *config, GCancellable *stop);
gboolean events_need_restart(Events *events);
void events_restart(Events *events);

/* Waits for the queue to drain. Returns whether there was no error. */
gboolean events_free(Events *events);

/* One thread at a time may call these three. events_take_frame() lends the ids of the tracks that
 * started on @frame, until the next call. */
void events_take_event(Events *events, GstEvent *event);
const GPtrArray *events_take_frame(Events *events, GstBuffer *frame);
void events_end_tracks(Events *events);

/* Any thread may call. */
void events_describe(Events *events, GString *status);

/* Prints an error, a warning or an info of either pipeline, and passes over other messages. */
void print_message(const Config *config, GstMessage *message);
