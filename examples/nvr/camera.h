/* A camera's thread, which connects again and again, waiting longer after each failure. */
#pragma once

#include <gio/gio.h>

#include "config.h"

typedef struct Camera Camera;

/* It runs until @stop is cancelled, which it does itself if its events cannot be delivered. */
Camera *camera_start(const Config *config, GCancellable *stop, GError **error);

/* Waits for it to stop, and frees it. Returns whether it had no such failure. */
gboolean camera_finish(Camera *camera);

/* Appends what it has done since the last call. */
void camera_describe(Camera *camera, GString *status);
