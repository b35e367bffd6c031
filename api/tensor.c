/* A sample's tensor, and what describes it. */
#include "private.h"

G_DEFINE_BOXED_TYPE(GstHipVisionTensor, gst_hip_vision_tensor, gst_hip_vision_tensor_ref,
                    gst_hip_vision_tensor_unref)

GstHipVisionTensor *gst_hip_vision_sample_get_tensor(GstSample *sample, const gchar *id,
                                                     GError **error) {
  g_return_val_if_fail(GST_IS_SAMPLE(sample), NULL);
  GstBuffer *buffer = gst_sample_get_buffer(sample);
  GstCaps *caps = gst_sample_get_caps(sample);
  if (!buffer || !caps || gst_caps_get_size(caps) != 1) {
    hv_fail(error, HV_ERROR_FORMAT, "The sample needs a buffer, and fixed caps");
    return NULL;
  }
  HvTensorLink link;
  HvTensor peeked;
  if (!hv_tensor_link_init(&link, caps, id, error) ||
      !hv_tensor_peek(&link, buffer, &peeked, error) || !peeked.data)
    return NULL;

  GstHipVisionTensor *tensor = g_atomic_rc_box_new0(GstHipVisionTensor);
  tensor->tensor = peeked;
  if (gst_buffer_n_memory(gst_buffer_ref(peeked.data)) == 1)
    tensor->device = hv_memory_device(gst_buffer_peek_memory(peeked.data, 0));
  tensor->pts = GST_BUFFER_PTS(buffer);
  tensor->duration = GST_BUFFER_DURATION(buffer);
  g_mutex_init(&tensor->lock);
  return tensor;
}

GstHipVisionTensor *gst_hip_vision_tensor_ref(GstHipVisionTensor *tensor) {
  return g_atomic_rc_box_acquire(tensor);
}

static void clear_tensor(gpointer data) {
  GstHipVisionTensor *tensor = data;
  g_auto(HvVisit) visit = hv_visit_begin(tensor->device);
  g_clear_pointer(&tensor->exports, g_hash_table_unref);
  gst_buffer_unref(tensor->tensor.data);
  g_mutex_clear(&tensor->lock);
}

void gst_hip_vision_tensor_unref(GstHipVisionTensor *tensor) {
  g_atomic_rc_box_release_full(tensor, clear_tensor);
}

const gchar *gst_hip_vision_tensor_get_data_type(GstHipVisionTensor *tensor) {
  return hv_type_name(tensor->tensor.shape.type);
}

const gint64 *gst_hip_vision_tensor_get_dims(GstHipVisionTensor *tensor, gsize *count) {
  *count = tensor->tensor.shape.rank;
  return tensor->tensor.shape.dims;
}

GstHipVisionDeviceType gst_hip_vision_tensor_get_device(GstHipVisionTensor *tensor, gint *id) {
  DLDevice place = hv_device_to_dlpack(tensor->device);
  if (id)
    *id = place.device_id;
  return (GstHipVisionDeviceType)place.device_type;
}

GstHipVisionRow *gst_hip_vision_tensor_get_rows(GstHipVisionTensor *tensor, gsize *count) {
  GArray *rows = g_array_new(FALSE, FALSE, sizeof(GstHipVisionRow));
  for (const HvRow *own; (own = hv_tensor_row(&tensor->tensor, rows->len));) {
    HvRect region = own->placement.region, picture = own->placement.picture;
    GstHipVisionRow row = {.pts = own->pts,
                           .x = region.x,
                           .y = region.y,
                           .width = region.width,
                           .height = region.height,
                           .orientation = own->placement.orientation,
                           .picture_x = picture.x,
                           .picture_y = picture.y,
                           .picture_width = picture.width,
                           .picture_height = picture.height,
                           .object = own->is_object ? (gint)own->object : -1};
    g_array_append_val(rows, row);
  }
  *count = rows->len;
  return (GstHipVisionRow *)g_array_free(rows, FALSE);
}

gconstpointer gst_hip_vision_tensor_get_data(GstHipVisionTensor *tensor, gpointer stream,
                                             GError **error) {
  G_MUTEX_AUTO_LOCK(&tensor->lock, locker);
  tensor->exports = tensor->exports ?: g_hash_table_new_full(NULL, NULL, NULL, hv_dlpack_delete);
  DLManagedTensorVersioned *managed = g_hash_table_lookup(tensor->exports, stream);
  if (!managed && (managed = gst_hip_vision_tensor_to_dlpack(tensor, stream, 0, error)))
    g_hash_table_insert(tensor->exports, stream, managed);
  return managed ? managed->dl_tensor.data : NULL;
}
