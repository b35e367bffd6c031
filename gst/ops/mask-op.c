#include "ops/mask-op.h"

#include "device/kernel.h"
#include "mask.h"

gboolean hv_mask_init(HvMask *mask, HvDevice *device, GError **error) {
  mask->pool = hv_pool_new(device, 1);
  return !device || (mask->kernel = hv_kernel_get(device, "mask.hip", "mask", "", error));
}

void hv_mask_clear(HvMask *mask) {
  gst_clear_object(&mask->pool);
}

/* Maps @rect by what takes @from to @to. The result is never empty. */
static HvRect map_rect(HvRect rect, HvRect from, HvRect to) {
  double x_scale = (double)to.width / from.width, y_scale = (double)to.height / from.height;
  int left = (int)lround((rect.x - from.x) * x_scale),
      top = (int)lround((rect.y - from.y) * y_scale);
  int right = (int)lround((rect.x - from.x + rect.width) * x_scale);
  int bottom = (int)lround((rect.y - from.y + rect.height) * y_scale);
  left = MIN(left, to.width - 1);
  top = MIN(top, to.height - 1);
  return (HvRect){to.x + left, to.y + top, MAX(right - left, 1), MAX(bottom - top, 1)};
}

GstBuffer *hv_mask_run(const HvMask *mask, HvJob *job, const guint8 *indices,
                       const HvPlacement *placement, HvRect *covered, GError **error) {
  /* The map may be coarser than the model's input. */
  HvPlacement coarse = *placement;
  coarse.width = mask->width;
  coarse.height = mask->height;
  coarse.picture = map_rect(placement->picture, (HvRect){0, 0, placement->width, placement->height},
                            (HvRect){0, 0, mask->width, mask->height});
  HvView view = hv_placement_view(&coarse);
  HvRect shown = hv_rect_clip(view.picture, (HvRect){0, 0, view.width, view.height});
  *covered = map_rect(shown, view.picture, placement->region);

  HvMaskArgs args = {.from = indices,
                     .from_size = HV_TYPE_SIZE(mask->index_type),
                     .to_size = mask->classes > 256 ? 2 : 1,
                     .origin = view.origin + shown.x * view.x_step + shown.y * view.y_step,
                     .x_step = view.x_step,
                     .y_step = view.y_step,
                     .width = shown.width,
                     .height = shown.height};
  int stride = shown.width * args.to_size;
  g_autoptr(GstBuffer) picture =
      gst_buffer_new_allocate(mask->pool, (gsize)stride * shown.height, NULL);
  gst_buffer_add_video_meta_full(
      picture, GST_VIDEO_FRAME_FLAG_NONE,
      args.to_size == 1 ? GST_VIDEO_FORMAT_GRAY8 : GST_VIDEO_FORMAT_GRAY16_LE, shown.width,
      shown.height, 1, (gsize[GST_VIDEO_MAX_PLANES]){0}, (int[GST_VIDEO_MAX_PLANES]){stride});
  if (!(args.to = hv_job_access(job, picture, HV_WRITE, error)) ||
      (job->device &&
       !hv_job_launch(job, mask->kernel,
                      (HvGrid){HV_DIV_UP(shown.width, HV_MASK_THREADS), shown.height, 1},
                      HV_MASK_THREADS, &args, error)))
    return NULL;
  for (int y = 0; !job->device && y < shown.height; y++) {
    for (int x = 0; x < shown.width; x++)
      hv_mask_pixel(&args, x, y);
  }
  return g_steal_pointer(&picture);
}
