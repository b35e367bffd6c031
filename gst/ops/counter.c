#include "ops/counter.h"

gboolean hv_counter_init(HvCounter *counter, HvDevice *device, GError **error) {
  g_autoptr(GstAllocator) pool = hv_pool_new(device, 1);
  *counter = (HvCounter){gst_buffer_new_allocate(pool, sizeof(u64), NULL), 0};
  return gst_buffer_memset(counter->buffer, 0, 0, sizeof(u64)) == sizeof(u64) ||
         hv_memory_explain(gst_buffer_peek_memory(counter->buffer, 0), error);
}

void hv_counter_clear(HvCounter *counter) {
  gst_clear_buffer(&counter->buffer);
}

u64 *hv_counter_access(HvCounter *counter, HvJob *job, GError **error) {
  return (u64 *)hv_job_access(job, counter->buffer, HV_READ_WRITE, error);
}

gboolean hv_counter_read(HvCounter *counter, guint64 *added, GError **error) {
  guint64 before = counter->total;
  if (gst_buffer_extract(counter->buffer, 0, &counter->total, sizeof(u64)) != sizeof(u64))
    return hv_memory_explain(gst_buffer_peek_memory(counter->buffer, 0), error);
  *added = counter->total - before;
  return TRUE;
}
