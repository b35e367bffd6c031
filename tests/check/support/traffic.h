/* What the whole process asks of the device, as seen from outside the plugin: by the simulator's
 * hooks, or on NVIDIA by CUPTI. */
#pragma once

#include "support.h"

typedef struct {
  guint64 allocations; /* of device memory */
  guint64 bytes_to_host;
  gint64 held; /* device and pinned memory: bytes on the simulator, and blocks on NVIDIA */
} Traffic;

/* FALSE, with the test reported as skipped, where nothing can count. */
gboolean traffic_watch(void);

/* Totals, of which only differences have a meaning. Any thread may call. */
Traffic traffic_read(void);

/* The CUcontext; or NULL, if the tests do not run on NVIDIA. */
void *nvidia_primary_context(void);
