/* A count that kernels add to and the host reads. It is never reset, which saves a call. */
#pragma once

#include "device/job.h"
#include "prelude.h"

typedef struct {
  GstBuffer *buffer;
  guint64 total; /* as last read */
} HvCounter;

/* Memory of its own for counts, filled with 0. */
GstBuffer *hv_zeros_new(HvDevice *device, gsize bytes, GError **error);

gboolean hv_counter_init(HvCounter *counter, HvDevice *device, GError **error);
void hv_counter_clear(HvCounter *counter);

u64 *hv_counter_access(HvCounter *counter, HvJob *job, GError **error);

/* After the job has ended: waits for it, and gives what was added since the last read. */
gboolean hv_counter_read(HvCounter *counter, guint64 *added, GError **error);
