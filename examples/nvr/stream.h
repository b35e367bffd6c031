/* One connection to a camera: the pipeline that records it and looks for objects. */
#pragma once

#include "events.h"

/* Runs until the camera fails, ends or goes silent, or @stop is cancelled, and then closes the
 * recording. It adds the frames that it looks at to the atomic @frames. */
void stream_run(const Config *config, const char *folder, Events *events, GCancellable *stop,
                int *frames);
