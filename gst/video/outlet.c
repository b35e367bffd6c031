#include "video/outlet.h"

#include "error.h"

void hv_outlet_update(HvOutlet *outlet, GstPad *pad, GstCaps *caps, HvDevice *device,
                      GstHipDevice *hip) {
  if (!outlet->caps || !gst_caps_is_equal(caps, outlet->caps)) {
    hv_outlet_clear(outlet);
    outlet->memory = hv_caps_get_memory(caps);
    outlet->caps = gst_caps_ref(caps);
    outlet->hip = hip;
    outlet->cuda = device ? device->cuda : NULL;
    outlet->allocator = hv_pool_new_for(GST_PAD_PARENT(pad), device, 1);
    gst_video_info_from_caps(&outlet->info, caps);
  }
  g_autoptr(GstQuery) query = gst_query_new_allocation(caps, FALSE);
  gst_pad_peer_query(pad, query);
  outlet->reads_strides = outlet->memory != HV_MEMORY_SYSTEM ||
                          gst_query_find_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL);
  outlet->reads_crop = gst_query_find_allocation_meta(query, GST_VIDEO_CROP_META_API_TYPE, NULL);
  if (gst_query_get_n_allocation_pools(query) > 0)
    gst_query_parse_nth_allocation_pool(query, 0, NULL, NULL, &outlet->held, NULL);
}

void hv_outlet_clear(HvOutlet *outlet) {
  if (outlet->pool)
    gst_buffer_pool_set_active(outlet->pool, FALSE);
  gst_clear_object(&outlet->pool);
  gst_clear_object(&outlet->allocator);
  gst_clear_caps(&outlet->caps);
  outlet->held = 0;
}

gboolean hv_outlet_passes(const HvOutlet *outlet, GstBuffer *frame, HvMemoryKind memory) {
  const GstVideoInfo *info = &outlet->info;
  const GstVideoMeta *meta = gst_buffer_get_video_meta(frame);
  if (memory != outlet->memory)
    return FALSE;
  if (!meta)
    return TRUE;
  if (!outlet->reads_crop && gst_buffer_get_video_crop_meta(frame) &&
      ((int)meta->width != info->width || (int)meta->height != info->height))
    return FALSE;
  gboolean dense = gst_buffer_get_size(frame) == info->size;
  for (guint p = 0; p < GST_VIDEO_INFO_N_PLANES(info); p++)
    dense &= meta->stride[p] == info->stride[p] && meta->offset[p] == info->offset[p];
  return dense || outlet->reads_strides;
}

/* CUDA frames get the context and the stream of those that come in, or else the device's context
 * and a stream of their own, which their readers wait for. */
static GstBufferPool *open_pool(const HvOutlet *outlet, GstMemory *input) {
  g_autoptr(GstBufferPool) pool = NULL;
  GstCudaStream *stream = NULL;
  if (outlet->memory == HV_MEMORY_CUDA && gst_is_cuda_memory(input)) {
    pool = gst_cuda_buffer_pool_new(GST_CUDA_MEMORY_CAST(input)->context);
    if ((stream = gst_cuda_memory_get_stream(GST_CUDA_MEMORY_CAST(input))))
      gst_cuda_stream_ref(stream);
  } else if (outlet->memory == HV_MEMORY_CUDA && outlet->cuda) {
    pool = gst_cuda_buffer_pool_new(outlet->cuda);
    stream = gst_cuda_stream_new(outlet->cuda);
  } else if (outlet->memory == HV_MEMORY_HIP && (outlet->hip || gst_is_hip_memory(input))) {
    pool = gst_hip_buffer_pool_new(outlet->hip ?: GST_HIP_MEMORY_CAST(input)->device);
  } else {
    return NULL;
  }
  GstStructure *config = gst_buffer_pool_get_config(pool);
  gst_buffer_pool_config_set_params(config, outlet->caps, outlet->info.size, 0, 0);
  gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_META);
  if (stream)
    gst_buffer_pool_config_set_cuda_stream(config, stream);
  gst_clear_cuda_stream(&stream);
  if (!gst_buffer_pool_set_config(pool, config) || !gst_buffer_pool_set_active(pool, TRUE))
    return NULL;
  return g_steal_pointer(&pool);
}

static gboolean has_tag(const GstMeta *meta, const char *tag) {
  return gst_meta_api_type_has_tag(meta->info->api, g_quark_from_static_string(tag));
}

/* Moves the boxes and masks of @meta with the picture, as hv_frame_narrow() cuts it. */
static void copy_cropped(GstBuffer *to, GstBuffer *from, GstMeta *meta, const GstVideoInfo *info) {
  const GstVideoCropMeta *crop = gst_buffer_get_video_crop_meta(from);
  guint pair = GST_VIDEO_INFO_N_PLANES(info) == 1 ? info->finfo->w_sub[1] : 0;
  GstVideoRectangle kept = {(int)(crop->x & ~pair), (int)crop->y, info->width, info->height};
  GstVideoMetaTransformMatrix move;
  gst_video_meta_transform_matrix_init(&move, info, &kept, info,
                                       &(GstVideoRectangle){0, 0, info->width, info->height});
  meta->info->transform_func(to, meta, from, gst_video_meta_transform_matrix_get_quark(), &move);
}

static void copy_metas(GstBuffer *to, GstBuffer *from, const GstVideoInfo *info, gboolean crops) {
  gpointer state = NULL;
  for (GstMeta *meta; (meta = gst_buffer_iterate_meta(from, &state));) {
    if (!meta->info->transform_func || has_tag(meta, GST_META_TAG_MEMORY_STR) ||
        has_tag(meta, GST_META_TAG_MEMORY_REFERENCE_STR) ||
        (crops && meta->info->api == GST_VIDEO_CROP_META_API_TYPE))
      continue;
    if (crops && has_tag(meta, GST_META_TAG_VIDEO_SIZE_STR))
      copy_cropped(to, from, meta, info);
    else
      meta->info->transform_func(to, meta, from, _gst_meta_transform_copy,
                                 &(GstMetaTransformCopy){FALSE, 0, -1});
  }
}

GstBuffer *hv_outlet_new_frame(HvOutlet *outlet, GstBuffer *model, gboolean applied,
                               GError **error) {
  GstBuffer *frame = NULL;
  if (outlet->memory == HV_MEMORY_SYSTEM) {
    frame = gst_buffer_new_allocate(outlet->allocator, outlet->info.size, NULL);
  } else if ((!outlet->pool &&
              !(outlet->pool = open_pool(outlet, gst_buffer_peek_memory(model, 0)))) ||
             gst_buffer_pool_acquire_buffer(outlet->pool, &frame, NULL) != GST_FLOW_OK) {
    hv_fail(error, HV_ERROR_FAILED, "A %dx%d %s frame could not be allocated in %s memory",
            outlet->info.width, outlet->info.height, GST_VIDEO_INFO_NAME(&outlet->info),
            outlet->memory == HV_MEMORY_HIP ? "HIP" : "CUDA");
    return NULL;
  }
  gst_buffer_copy_into(frame, model, GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
  copy_metas(frame, model, &outlet->info, applied);
  return frame;
}

GstBuffer *hv_outlet_copy(HvOutlet *outlet, HvJob *job, GstBuffer *frame, GError **error) {
  const GstVideoInfo *info = &outlet->info;
  g_autoptr(GstBuffer) copy = NULL;
  HvFrame from, to;
  gboolean ok = hv_frame_access(&from, job, info, frame, HV_READ, error) &&
                (copy = hv_outlet_new_frame(outlet, frame, hv_frame_narrow(&from, info), error)) &&
                hv_frame_access(&to, job, info, copy, HV_WRITE, error);
  for (guint p = 0; ok && p < GST_VIDEO_INFO_N_PLANES(info); p++)
    ok = hv_job_copy_rows(job, to.planes.plane[p], to.layout.info.stride[p], from.planes.plane[p],
                          from.layout.info.stride[p], hv_plane_row_bytes(info, p),
                          hv_plane_rows(info, p), error);
  return hv_job_end(job, ok, error) ? g_steal_pointer(&copy) : NULL;
}
