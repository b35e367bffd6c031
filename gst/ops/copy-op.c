#include "ops/copy-op.h"

#include "device/kernel.h"

gboolean hv_copier_init(HvCopier *copier, HvDevice *device, GError **error) {
  return !device || (copier->kernel = hv_kernel_get(device, "copy.hip", "copy", "", error));
}

gboolean hv_copier_run(const HvCopier *copier, HvJob *job, const HvCopy *copies, guint count,
                       GError **error) {
  for (guint i = 0; !job->device && i < count; i++)
    memcpy(copies[i].to, copies[i].from, copies[i].bytes);
  for (guint done = 0; job->device && done < count; done += HV_MAX_COPIES) {
    HvCopyArgs args = {0};
    guint own = MIN(count - done, HV_MAX_COPIES);
    gint64 longest = 0, in_block = (gint64)HV_COPY_THREADS * HV_COPY_CHUNKS * 16;
    for (guint i = 0; i < own; i++) {
      args.copies[i] = copies[done + i];
      longest = MAX(longest, args.copies[i].bytes);
    }
    if (!hv_job_launch(job, copier->kernel, (HvGrid){HV_DIV_UP(longest, in_block), own, 1},
                       HV_COPY_THREADS, &args, error))
      return FALSE;
  }
  return TRUE;
}
