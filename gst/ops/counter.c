#include "ops/counter.h"

GstBuffer *hv_zeros_new(HvDevice *device, gsize bytes, GError **error) {
  g_autoptr(GstAllocator) pool = hv_pool_new(device, 1);
  g_autoptr(GstBuffer) zeros = gst_buffer_new_allocate(pool, bytes, NULL);
  return hv_buffer_write(zeros, NULL, error) ? g_steal_pointer(&zeros) : NULL;
}

gboolean hv_counter_init(HvCounter *counter, HvDevice *device, GError **error) {
  *counter = (HvCounter){hv_zeros_new(device, sizeof(u64), error), 0};
  return counter->buffer != NULL;
}

void hv_counter_clear(HvCounter *counter) {
  gst_clear_buffer(&counter->buffer);
}

u64 *hv_counter_access(HvCounter *counter, HvJob *job, GError **error) {
  return (u64 *)hv_job_access(job, counter->buffer, HV_READ_WRITE, error);
}

gboolean hv_counter_read(HvCounter *counter, guint64 *added, GError **error) {
  guint64 before = counter->total;
  if (!hv_buffer_read(counter->buffer, 0, &counter->total, sizeof(u64), error))
    return FALSE;
  *added = counter->total - before;
  return TRUE;
}
