#include "tensor/tensor.h"

#include "error.h"
#include "tensor/caps.h"

/* On a tensor's data, whichever way that travels. */
typedef struct {
  GstMeta meta;
  HvShape shape;
  HvOrigin origin;
} Meta;

static const GstMetaInfo *meta_info(void);

static gboolean init_meta(GstMeta *meta, gpointer params, G_GNUC_UNUSED GstBuffer *buffer) {
  Meta *own = (Meta *)meta;
  own->shape = ((const Meta *)params)->shape;
  own->origin = ((const Meta *)params)->origin;
  if (own->origin.rows)
    g_bytes_ref(own->origin.rows);
  if (own->origin.model)
    hv_model_ref(own->origin.model);
  return TRUE;
}

static void free_meta(GstMeta *meta, G_GNUC_UNUSED GstBuffer *buffer) {
  g_clear_pointer(&((Meta *)meta)->origin.rows, g_bytes_unref);
  g_clear_pointer(&((Meta *)meta)->origin.model, hv_model_unref);
}

static gboolean transform_meta(GstBuffer *to, GstMeta *meta, G_GNUC_UNUSED GstBuffer *from,
                               GQuark type, gpointer data) {
  return GST_META_TRANSFORM_IS_COPY(type) && !((GstMetaTransformCopy *)data)->region &&
         gst_buffer_add_meta(to, meta_info(), meta);
}

static const GstMetaInfo *meta_info(void) {
  static const GstMetaInfo *info;
  if (g_once_init_enter_pointer(&info)) {
    const char *tags[] = {NULL};
    GType api = gst_meta_api_type_register("GstHipVisionTensorMetaAPI", tags);
    g_once_init_leave_pointer(&info, (gpointer)gst_meta_register(api, "GstHipVisionTensorMeta",
                                                                 sizeof(Meta), init_meta, free_meta,
                                                                 transform_meta));
  }
  return info;
}

static const Meta *get_meta(GstBuffer *data) {
  return (const Meta *)gst_buffer_get_meta(data, meta_info()->api);
}

gboolean hv_tensor_link_init(HvTensorLink *link, const GstCaps *caps, const char *id,
                             GError **error) {
  link->on_frame = !hv_caps_are_payload(caps);
  return hv_caps_find_tensor(caps, id, &link->port, error);
}

/* A frame can have several GstTensorMetas, one from each element that added tensors. */
static GstTensorMeta *find_on_frame(GstBuffer *frame, GQuark id, int *index) {
  gpointer state = NULL;
  GstTensorMeta *meta;
  while ((meta = (GstTensorMeta *)gst_buffer_iterate_meta_filtered(frame, &state,
                                                                   GST_TENSOR_META_API_TYPE))) {
    if ((*index = gst_tensor_meta_get_index_from_id(meta, id)) >= 0)
      break;
  }
  return meta;
}

static gboolean read_rider(const GstTensor *rider, const HvShape *negotiated, HvShape *shape,
                           GError **error) {
  *shape = (HvShape){.rank = MIN(rider->num_dims, HV_MAX_RANK), .layout = negotiated->layout};
  gboolean valid = hv_type_from_gst(rider->data_type, &shape->type) && rider->data &&
                   rider->num_dims <= HV_MAX_RANK;
  for (guint i = 0; i < shape->rank; i++)
    shape->dims[i] = (gint64)MIN(rider->dims[i], G_MAXINT64);
  /* Upstream's decoders know a first dimension of 0 as one row. */
  if (valid && shape->rank > 0 && shape->dims[0] == 0)
    shape->dims[0] = HV_DIM_FREE;
  if (!valid || !hv_shape_matches(shape, negotiated))
    return hv_fail(error, HV_ERROR_FORMAT, "The tensor %s on the frame is %s, but its caps say %s",
                   g_quark_to_string(rider->id), hv_shape_text(shape).text,
                   hv_shape_text(negotiated).text);
  return hv_shape_check_size(shape, error);
}

/* Settles the first dimension, and checks the size. Only our own meta can say that a tensor has
 * fewer rows than its caps: a short buffer from elsewhere is a truncated one. */
static gboolean count_rows(HvTensor *tensor, const Meta *meta, GError **error) {
  HvShape *shape = &tensor->shape;
  gsize size = gst_buffer_get_size(tensor->data);
  if (shape->rank > 0) {
    gsize row = hv_shape_count(shape, 1, shape->rank) * HV_TYPE_SIZE(shape->type);
    gboolean is_short = meta && meta->shape.rank > 0 && meta->shape.dims[0] < shape->dims[0] &&
                        meta->shape.dims[0] * row == size;
    if (shape->dims[0] == HV_DIM_FREE && size % row != 0)
      return hv_fail(error, HV_ERROR_FORMAT,
                     "The buffer has %" G_GSIZE_FORMAT
                     " bytes, but a tensor %s takes a multiple of "
                     "%" G_GSIZE_FORMAT " bytes",
                     size, hv_shape_text(shape).text, row);
    if (shape->dims[0] == HV_DIM_FREE || is_short)
      shape->dims[0] = (gint64)(size / row);
  }
  if (size != hv_shape_bytes(shape))
    return hv_fail(error, HV_ERROR_FORMAT,
                   "The buffer has %" G_GSIZE_FORMAT
                   " bytes, but a tensor %s takes %" G_GSIZE_FORMAT
                   " bytes. One buffer is one tensor: filesrc needs that as its blocksize",
                   size, hv_shape_text(shape).text, hv_shape_bytes(shape));
  return hv_shape_check_size(shape, error);
}

gboolean hv_tensor_peek(const HvTensorLink *link, GstBuffer *buffer, HvTensor *tensor,
                        GError **error) {
  *tensor = (HvTensor){.shape = link->port.shape, .data = link->on_frame ? NULL : buffer};
  if (link->on_frame) {
    int index;
    GstTensorMeta *riders = find_on_frame(buffer, link->port.id, &index);
    if (!riders)
      return TRUE;
    if (!read_rider(riders->tensors[index], &link->port.shape, &tensor->shape, error))
      return FALSE;
    tensor->data = riders->tensors[index]->data;
  }
  const Meta *meta = get_meta(tensor->data);
  if (meta)
    tensor->origin = meta->origin;
  return count_rows(tensor, meta, error);
}

const HvRow *hv_tensor_row(const HvTensor *tensor, gint64 index) {
  if (!tensor->origin.rows)
    return NULL;
  return g_bytes_get_region(tensor->origin.rows, sizeof(HvRow), index * sizeof(HvRow), 1);
}

GstBuffer *hv_tensor_new_data(GstAllocator *pool, const HvShape *shape, const HvOrigin *origin) {
  GstBuffer *data = gst_buffer_new_allocate(pool, hv_shape_bytes(shape), NULL);
  gst_buffer_add_meta(data, meta_info(), &(Meta){.shape = *shape, .origin = *origin});
  return data;
}

GstBuffer *hv_tensor_remove(GstBuffer *buffer, GQuark id) {
  int index;
  buffer = gst_buffer_make_writable(buffer);
  GstTensorMeta *meta = find_on_frame(buffer, id, &index);
  if (meta && meta->num_tensors == 1) {
    gst_buffer_remove_meta(buffer, &meta->meta);
  } else if (meta) {
    gst_tensor_free(meta->tensors[index]);
    meta->num_tensors--;
    for (gsize i = index; i < meta->num_tensors; i++)
      meta->tensors[i] = meta->tensors[i + 1];
  }
  return buffer;
}

GstEvent *hv_tensor_leave_gap(GstBuffer *buffer) {
  GstClockTime pts = GST_BUFFER_PTS(buffer), duration = GST_BUFFER_DURATION(buffer);
  gst_buffer_unref(buffer);
  return GST_CLOCK_TIME_IS_VALID(pts) ? gst_event_new_gap(pts, duration) : NULL;
}

GstBuffer *hv_tensor_attach(gboolean on_frame, GstBuffer *buffer, const HvPort *port,
                            GstBuffer *data) {
  if (!on_frame) {
    gst_buffer_copy_into(data, buffer, GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
    GST_BUFFER_OFFSET(data) = GST_BUFFER_OFFSET_END(data) = GST_BUFFER_OFFSET_NONE;
    gst_buffer_unref(buffer);
    return data;
  }
  /* Filled in by hand, as gst_tensor_new_simple() does not know bool. */
  const HvShape *shape = &get_meta(data)->shape;
  GstTensor *rider = gst_tensor_alloc(shape->rank);
  rider->id = port->id;
  rider->data_type = hv_type_to_gst(shape->type);
  rider->dims_order =
      port->column_major ? GST_TENSOR_DIM_ORDER_COL_MAJOR : GST_TENSOR_DIM_ORDER_ROW_MAJOR;
  rider->data = data;
  for (guint i = 0; i < shape->rank; i++)
    rider->dims[i] = shape->dims[i];

  buffer = hv_tensor_remove(buffer, port->id);
  GstTensorMeta *meta = gst_buffer_get_tensor_meta(buffer) ?: gst_buffer_add_tensor_meta(buffer);
  meta->tensors = g_renew(GstTensor *, meta->tensors, meta->num_tensors + 1);
  meta->tensors[meta->num_tensors++] = rider;
  return buffer;
}
