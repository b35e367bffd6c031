#include "video/frame.h"

#include "error.h"
#include "video/geometry.h"

/* The last component of a plane is its most subsampled, as chroma is in YUY2. */
static int last_component(const GstVideoFormatInfo *format, guint plane) {
  int c = (int)format->n_components - 1;
  while (format->plane[c] != plane)
    c--;
  return c;
}

gsize hv_plane_row_bytes(const GstVideoInfo *info, guint plane) {
  int c = last_component(info->finfo, plane);
  return (gsize)GST_VIDEO_INFO_COMP_WIDTH(info, c) * GST_VIDEO_INFO_COMP_PSTRIDE(info, c);
}

guint hv_plane_rows(const GstVideoInfo *info, guint plane) {
  return GST_VIDEO_INFO_COMP_HEIGHT(info, last_component(info->finfo, plane));
}

gboolean hv_frame_layout_init(HvFrameLayout *layout, const GstVideoInfo *negotiated,
                              GstBuffer *buffer, GError **error) {
  const GstVideoMeta *meta = gst_buffer_get_video_meta(buffer);
  const GstVideoCropMeta *crop = gst_buffer_get_video_crop_meta(buffer);
  GstVideoInfo *info = &layout->info;
  *info = *negotiated;
  layout->visible = (HvRect){0, 0, info->width, info->height};
  if (meta) {
    if (meta->format != GST_VIDEO_INFO_FORMAT(info) || meta->width < (guint)info->width ||
        meta->height < (guint)info->height || MAX(meta->width, meta->height) > 2 * HV_MAX_SIDE)
      return hv_fail(error, HV_ERROR_FORMAT, "The frame is %ux%u %s, but its caps say %dx%d %s",
                     meta->width, meta->height, gst_video_format_to_string(meta->format),
                     info->width, info->height, GST_VIDEO_INFO_NAME(info));
    memcpy(info->offset, meta->offset, sizeof info->offset);
    memcpy(info->stride, meta->stride, sizeof info->stride);
  }
  if (!crop)
    return TRUE;
  if (meta) {
    info->width = (int)meta->width;
    info->height = (int)meta->height;
  }
  layout->visible =
      hv_rect_clip((HvRect){(int)crop->x, (int)crop->y, (int)crop->width, (int)crop->height},
                   (HvRect){0, 0, info->width, info->height});
  return layout->visible.width > 0 ||
         hv_fail(error, HV_ERROR_FORMAT, "The crop meta (%u,%u,%u,%u) leaves nothing of %dx%d",
                 crop->x, crop->y, crop->width, crop->height, info->width, info->height);
}

gboolean hv_frame_access(HvFrame *frame, HvJob *job, const GstVideoInfo *negotiated,
                         GstBuffer *buffer, HvAccess access, GError **error) {
  const GstVideoInfo *info = &frame->layout.info;
  *frame = (HvFrame){0};
  if (!hv_frame_layout_init(&frame->layout, negotiated, buffer, error))
    return FALSE;
  for (guint p = 0; p < GST_VIDEO_INFO_N_PLANES(info); p++) {
    gint64 stride = info->stride[p], row_bytes = (gint64)hv_plane_row_bytes(info, p);
    gint64 to_last_row = stride * (hv_plane_rows(info, p) - 1), before = MAX(-to_last_row, 0);
    frame->extent[p] = MAX(to_last_row, 0) + row_bytes;
    if (ABS(stride) < row_bytes || before + frame->extent[p] > G_MAXINT ||
        (gsize)before > info->offset[p] ||
        (GST_VIDEO_INFO_COMP_DEPTH(info, 0) > 8 && (stride | info->offset[p]) % 2))
      return hv_fail(error, HV_ERROR_FORMAT,
                     "Plane %u of a %dx%d %s frame cannot have the stride %d and the offset "
                     "%" G_GSIZE_FORMAT,
                     p, info->width, info->height, GST_VIDEO_INFO_NAME(info), info->stride[p],
                     info->offset[p]);
    guint8 *start = hv_job_access_range(job, buffer, info->offset[p] - before,
                                        before + frame->extent[p], access, error);
    if (!start)
      return FALSE;
    frame->planes.plane[p] = start + before;
  }
  return TRUE;
}

gboolean hv_frame_narrow(HvFrame *frame, const GstVideoInfo *negotiated) {
  GstVideoInfo *info = &frame->layout.info;
  HvRect *visible = &frame->layout.visible;
  gboolean crops = visible->width == negotiated->width && visible->height == negotiated->height &&
                   (visible->x > 0 || visible->y > 0);
  for (guint p = 0; crops && p < GST_VIDEO_INFO_N_PLANES(info); p++) {
    /* Chroma is cut at the sample that the corner lies in. So are the pairs of packed YUV. */
    int c = last_component(info->finfo, p);
    frame->planes.plane[p] +=
        (gssize)(visible->y >> info->finfo->h_sub[c]) * info->stride[p] +
        (gssize)(visible->x >> info->finfo->w_sub[c]) * info->finfo->pixel_stride[c];
  }
  info->width = negotiated->width;
  info->height = negotiated->height;
  HvRect whole = {0, 0, info->width, info->height};
  *visible = crops ? whole : hv_rect_clip(*visible, whole);
  return crops;
}

static gboolean is_bounded(GstBufferPool *pool) {
  g_autoptr(GstStructure) config = gst_buffer_pool_get_config(pool);
  guint most = 0;
  gst_buffer_pool_config_get_params(config, NULL, NULL, NULL, &most);
  return most > 0;
}

GstBuffer *hv_frame_release_pool(GstBuffer *frame, HvJob *job, GstAllocator *allocator,
                                 GError **error) {
  if (!frame->pool || !is_bounded(frame->pool))
    return frame;
  g_autoptr(GstBuffer) original = frame;
  gsize size = gst_buffer_get_size(frame);
  g_autoptr(GstBuffer) copy = gst_buffer_new_allocate(allocator, size, NULL);
  guint8 *from, *to;
  gboolean ok = (from = hv_job_access(job, frame, HV_READ, error)) &&
                (to = hv_job_access(job, copy, HV_WRITE, error)) &&
                hv_job_copy_rows(job, to, (gssize)size, from, (gssize)size, size, 1, error);
  gst_buffer_copy_into(copy, frame, GST_BUFFER_COPY_METADATA | GST_BUFFER_COPY_DEEP, 0, -1);
  const GstVideoMeta *meta = gst_buffer_get_video_meta(frame);
  if (meta)
    gst_buffer_add_video_meta_full(copy, meta->flags, meta->format, meta->width, meta->height,
                                   meta->n_planes, meta->offset, meta->stride);
  return hv_job_end(job, ok, error) ? g_steal_pointer(&copy) : NULL;
}

void hv_orientation_follow(GstVideoOrientationMethod *orientation, GstEvent *event) {
  GstTagList *tags;
  if (GST_EVENT_TYPE(event) == GST_EVENT_STREAM_START) {
    *orientation = GST_VIDEO_ORIENTATION_IDENTITY;
  } else if (GST_EVENT_TYPE(event) == GST_EVENT_TAG) {
    gst_event_parse_tag(event, &tags);
    gst_video_orientation_from_tag(tags, orientation);
  }
}
