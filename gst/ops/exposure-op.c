#include "ops/exposure-op.h"

#include "device/kernel.h"
#include "video/format.h"

/* The levels cover 63% of a change in this time. */
#define TIME_CONSTANT GST_SECOND

struct HvExposure {
  HvDevice *device;
  GstBuffer *levels;
  gboolean has_levels;
  HvFormat format;
  hipFunction_t kernel;
  HvExposureArgs args;
};

HvExposure *hv_exposure_new(HvDevice *device) {
  g_autoptr(GstAllocator) pool = hv_pool_new(device, 1);
  HvExposure *exposure = g_new0(HvExposure, 1);
  exposure->device = device;
  exposure->levels = gst_buffer_new_allocate(pool, sizeof(HvLevels), NULL);
  return exposure;
}

void hv_exposure_free(HvExposure *exposure) {
  gst_buffer_unref(exposure->levels);
  g_free(exposure);
}

void hv_exposure_restart(HvExposure *exposure) {
  exposure->has_levels = FALSE;
}

gboolean hv_exposure_prepare(HvExposure *exposure, const GstVideoInfo *info, GError **error) {
  float offset[3], range[3];
  hv_format_levels(info, offset, range);
  exposure->format = hv_format_describe(info->finfo);
  exposure->args = (HvExposureArgs){.is_rgb = GST_VIDEO_INFO_IS_RGB(info) != 0,
                                    .gain = 255 / range[0],
                                    .bias = -255 * offset[0] / range[0]};
  g_autofree char *defines = hv_format_define(&exposure->format);
  return !exposure->device || (exposure->kernel = hv_kernel_get(exposure->device, "exposure.hip",
                                                                "exposure", defines, error));
}

const HvLevels *hv_exposure_run(HvExposure *exposure, HvJob *job, const HvFrame *frame,
                                HvRect region, GstClockTime elapsed, GError **error) {
  HvExposureArgs *args = &exposure->args;
  args->planes = frame->planes;
  memcpy(args->stride, frame->layout.info.stride, sizeof args->stride);
  args->region = region;
  args->rate = exposure->has_levels ? (float)-expm1(-(double)elapsed / TIME_CONSTANT) : 1;
  if (!(args->levels = (HvLevels *)hv_job_access(job, exposure->levels, HV_READ_WRITE, error)))
    return NULL;
  if (job->device &&
      !hv_job_launch(job, exposure->kernel, (HvGrid){1, 1, 1}, HV_EXPOSURE_THREADS, args, error))
    return NULL;
  exposure->has_levels = TRUE;
  if (job->device)
    return args->levels;

  u32 histogram[256] = {0};
  for (int point = 0; point < HV_EXPOSURE_POINTS; point++)
    histogram[hv_exposure_bin(args, &exposure->format, point)]++;
  hv_exposure_update(args, histogram);
  return args->levels;
}
