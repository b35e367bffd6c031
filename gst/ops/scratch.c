#include "ops/scratch.h"

#include "ops/counter.h"

gpointer hv_scratch_access(HvJob *job, gsize bytes, GError **error) {
  if (!job->scratch)
    job->scratch = hv_pool_new(job->device, 1);
  g_autoptr(GstBuffer) scratch = gst_buffer_new_allocate(job->scratch, bytes, NULL);
  return hv_job_access(job, scratch, HV_WRITE, error);
}

u32 *hv_arrivals_access(HvJob *job, GError **error) {
  if (!job->arrivals)
    job->arrivals = hv_zeros_new(job->device, HV_MOST_CUT_ROWS * sizeof(u32), error);
  return job->arrivals ? (u32 *)hv_job_access(job, job->arrivals, HV_READ_WRITE, error) : NULL;
}

gboolean hv_parts_plan(HvParts *parts, HvJob *job, gint64 rows, int blocks, gint64 most,
                       gsize bytes, GError **error) {
  gint64 count = MIN((gint64)job->device->multiprocessors * blocks / MAX(rows, 1), most);
  *parts = (HvParts){.count = rows > 0 && rows <= HV_MOST_CUT_ROWS ? (int)MAX(count, 1) : 1};
  return parts->count == 1 ||
         ((parts->arrivals = hv_arrivals_access(job, error)) &&
          (parts->scratch = hv_scratch_access(job, rows * parts->count * bytes, error)));
}
