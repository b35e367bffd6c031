/* A pipeline's tensor as a DLPack one. */
#include "private.h"

typedef struct {
  DLManagedTensorVersioned managed;
  int64_t dims[HV_MAX_RANK], strides[HV_MAX_RANK];
  GstBuffer *data;
  HvDevice *device;
  HvStream *reader; /* on a device, unless the application does the ordering */
  GstMapInfo map;   /* on the CPU */
} Export;

/* An application's buffer may have several memories. */
static gboolean map(GstBuffer *buffer, GstMapInfo *info, GstMapFlags flags, GError **error) {
  g_autoptr(GstMemory) memory = gst_buffer_get_all_memory(buffer);
  if (!memory)
    return hv_memory_explain(gst_buffer_peek_memory(buffer, 0), error);
  return hv_memory_map(memory, info, flags, error) && gst_memory_ref(memory);
}

static void unmap(GstMapInfo *info) {
  g_autoptr(GstMemory) memory = info->memory;
  if (memory)
    gst_memory_unmap(memory, info);
}

static void delete_export(DLManagedTensorVersioned *managed) {
  Export *export = managed->manager_ctx;
  g_auto(HvVisit) visit = hv_visit_begin(export->device);
  if (export->reader)
    hv_memory_take_back(gst_buffer_peek_memory(export->data, 0), export->reader);
  unmap(&export->map);
  g_clear_pointer(&export->reader, hv_stream_unref);
  gst_buffer_unref(export->data);
  g_free(export);
}

/* Replaces the data with a copy, from the same pool. */
static gboolean copy_on_device(Export *export, GError **error) {
  g_autoptr(GstBuffer) original = export->data;
  GstMemory *from = gst_buffer_peek_memory(original, 0);
  export->data = gst_buffer_new_allocate(from->allocator, from->size, NULL);
  GstMemory *to = gst_buffer_peek_memory(export->data, 0);
  g_autoptr(HvStream) stream =
      hv_memory_get_writer(from) ?: hv_stream_ref(export->device->transfers);
  guint8 *source, *target;
  gboolean ok = (source = hv_memory_begin(from, stream, HV_READ, error)) &&
                (target = hv_memory_begin(to, stream, HV_WRITE, error)) &&
                hv_stream_copy(stream, target, source, from->size, error);
  hv_memory_end(from, stream, HV_READ);
  hv_memory_end(to, stream, HV_WRITE);
  return ok;
}

static void *lend(Export *export, gpointer stream, GstHipVisionExportFlags flags, GError **error) {
  if (flags & GST_HIP_VISION_EXPORT_COPY && !copy_on_device(export, error))
    return NULL;
  if (!(flags & GST_HIP_VISION_EXPORT_UNORDERED))
    export->reader = hv_stream_from_dlpack(export->device, stream);
  return hv_memory_lend(gst_buffer_peek_memory(export->data, 0), export->reader, error);
}

static void *map_copy(Export *export, GError **error) {
  g_autoptr(GstBuffer) original = export->data;
  g_autoptr(GstAllocator) pool = hv_pool_new(NULL, 1);
  export->data = gst_buffer_new_allocate(pool, gst_buffer_get_size(original), NULL);
  GstMapInfo from = {0};
  if (map(original, &from, GST_MAP_READ, error) &&
      map(export->data, &export->map, GST_MAP_WRITE, error))
    memcpy(export->map.data, from.data, from.size);
  unmap(&from);
  return export->map.data;
}

static void *reach(Export *export, gpointer stream, GstHipVisionExportFlags flags, GError **error) {
  if (export->device)
    return lend(export, stream, flags, error);
  if (flags & GST_HIP_VISION_EXPORT_COPY)
    return map_copy(export, error);
  return map(export->data, &export->map, GST_MAP_READ, error) ? export->map.data : NULL;
}

DLManagedTensorVersioned *gst_hip_vision_tensor_to_dlpack(GstHipVisionTensor *tensor,
                                                          gpointer stream,
                                                          GstHipVisionExportFlags flags,
                                                          GError **error) {
  const HvShape *shape = &tensor->tensor.shape;
  g_auto(HvVisit) visit = hv_visit_begin(tensor->device);
  Export *export = g_new0(Export, 1);
  export->data = gst_buffer_ref(tensor->tensor.data);
  export->device = flags & GST_HIP_VISION_EXPORT_TO_CPU ? NULL : tensor->device;
  if (export->device != tensor->device)
    flags |= GST_HIP_VISION_EXPORT_COPY;
  for (guint i = 0; i < shape->rank; i++) {
    export->dims[i] = shape->dims[i];
    export->strides[i] = hv_shape_count(shape, i + 1, shape->rank);
  }
  DLManagedTensorVersioned *managed = &export->managed;
  *managed = (DLManagedTensorVersioned){.version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION},
                                        .manager_ctx = export,
                                        .deleter = delete_export,
                                        .flags = flags & GST_HIP_VISION_EXPORT_COPY
                                                     ? DLPACK_FLAG_BITMASK_IS_COPIED
                                                     : DLPACK_FLAG_BITMASK_READ_ONLY,
                                        .dl_tensor = {.device = hv_device_to_dlpack(export->device),
                                                      .ndim = (int32_t)shape->rank,
                                                      .dtype = hv_type_to_dlpack(shape->type),
                                                      .shape = export->dims,
                                                      .strides = export->strides}};
  if (hv_shape_bytes(shape) > 0 && !(managed->dl_tensor.data = reach(export, stream, flags, error)))
    g_clear_pointer(&managed, delete_export);
  return managed;
}
