/* An application's DLPack tensor as a sample. */
#include "private.h"

#include "tensor/caps.h"

static gboolean read_dims(const DLTensor *tensor, HvShape *shape, GError **error) {
  if (tensor->ndim < 0 || tensor->ndim > HV_MAX_RANK)
    return hv_fail(error, HV_ERROR_FORMAT, "The tensor has %d dims, and the limit is %d",
                   tensor->ndim, HV_MAX_RANK);
  shape->rank = tensor->ndim;
  for (guint i = 0; i < shape->rank; i++) {
    shape->dims[i] = tensor->shape[i];
    if (shape->dims[i] < (i > 0))
      return hv_fail(error, HV_ERROR_FORMAT,
                     "Dimension %u of the tensor is %" G_GINT64_FORMAT
                     ", but sizes are above 0, or the first is 0",
                     i, shape->dims[i]);
  }
  return hv_shape_check_size(shape, error);
}

static guint8 *address_of(const DLTensor *tensor) {
  return (guint8 *)((guintptr)tensor->data + tensor->byte_offset);
}

/* The stride of a dimension of 1 means nothing, and producers put anything there. */
static gboolean check_layout(const DLTensor *tensor, const HvShape *shape, GError **error) {
  if (hv_shape_bytes(shape) == 0)
    return TRUE;
  for (guint i = 0; tensor->strides && i < shape->rank; i++) {
    if (shape->dims[i] > 1 && tensor->strides[i] != hv_shape_count(shape, i + 1, shape->rank))
      return hv_fail(error, HV_ERROR_FORMAT,
                     "The tensor %s has a stride of %" G_GINT64_FORMAT
                     " in dimension %u: make it contiguous and row-major first",
                     hv_shape_text(shape).text, (gint64)tensor->strides[i], i);
  }
  if (!tensor->data || (guintptr)address_of(tensor) % HV_TYPE_SIZE(shape->type) != 0)
    return hv_fail(error, HV_ERROR_FORMAT,
                   "The tensor %s has no address that is aligned to the size of its values",
                   hv_shape_text(shape).text);
  return TRUE;
}

static gboolean check_source(const GstHipVisionTensor *source, const HvShape *shape,
                             GError **error) {
  GBytes *rows = source ? source->tensor.origin.rows : NULL;
  gsize count = rows ? g_bytes_get_size(rows) / sizeof(HvRow) : 0;
  return count <= 1 || (shape->rank > 0 && (gsize)shape->dims[0] == count) ||
         hv_fail(error, HV_ERROR_FORMAT,
                 "The tensor %s does not have the %" G_GSIZE_FORMAT " rows of its source",
                 hv_shape_text(shape).text, count);
}

static gboolean describe(const DLManagedTensorVersioned *managed, HvShape *shape, HvDevice **device,
                         GError **error) {
  const DLTensor *tensor = &managed->dl_tensor;
  if (managed->version.major != DLPACK_MAJOR_VERSION)
    return hv_fail(error, HV_ERROR_FORMAT, "The tensor is of DLPack %u, and not of DLPack %d",
                   managed->version.major, DLPACK_MAJOR_VERSION);
  return hv_type_from_dlpack(tensor->dtype, &shape->type, error) &&
         read_dims(tensor, shape, error) && check_layout(tensor, shape, error) &&
         hv_device_from_dlpack(tensor->device, device, error);
}

GstSample *gst_hip_vision_sample_from_dlpack(DLManagedTensorVersioned *managed, gpointer stream,
                                             GstHipVisionTensor *source, GstClockTime pts,
                                             GError **error) {
  g_return_val_if_fail(managed, NULL);
  HvPort port = {0};
  HvDevice *device = NULL;
  if (!describe(managed, &port.shape, &device, error) ||
      !check_source(source, &port.shape, error)) {
    hv_dlpack_delete(managed);
    return NULL;
  }
  g_auto(HvVisit) visit = hv_visit_begin(device);
  g_autoptr(HvStream) writer = hv_stream_from_dlpack(device, stream);
  g_autoptr(GstAllocator) pool = hv_pool_new(device, 1);
  HvOrigin origin = {.rows = source ? source->tensor.origin.rows : NULL};
  g_autoptr(GstBuffer) buffer = hv_tensor_new_data(pool, &port.shape, &origin);
  if (hv_shape_bytes(&port.shape) == 0)
    hv_dlpack_delete(managed);
  else if (!hv_memory_adopt(gst_buffer_peek_memory(buffer, 0), address_of(&managed->dl_tensor),
                            writer, hv_dlpack_delete, managed, error))
    return NULL;
  GST_BUFFER_PTS(buffer) = source && !GST_CLOCK_TIME_IS_VALID(pts) ? source->pts : pts;
  GST_BUFFER_DURATION(buffer) = source ? source->duration : GST_CLOCK_TIME_NONE;
  g_autoptr(GstCaps) caps = gst_caps_new_full(hv_port_to_structure(&port), NULL);
  return gst_sample_new(buffer, caps, NULL, NULL);
}

gpointer gst_hip_vision_get_intake_stream(GstHipVisionDeviceType type, gint id, GError **error) {
  static GMutex lock;
  static GHashTable *streams;
  HvDevice *device;
  if (!hv_device_from_dlpack((DLDevice){(DLDeviceType)type, id}, &device, error) || !device)
    return NULL;
  g_auto(HvVisit) visit = hv_visit_begin(device);
  G_MUTEX_AUTO_LOCK(&lock, locker);
  streams = streams ?: g_hash_table_new(NULL, NULL);
  HvStream *stream = g_hash_table_lookup(streams, device);
  if (!stream && (stream = hv_stream_new(device, error)))
    g_hash_table_insert(streams, device, stream);
  return stream ? hv_stream_handle(stream) : NULL;
}
