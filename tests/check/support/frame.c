#include "frame.h"

void send_frame_caps(GstHarness *harness, ...) {
  g_autoptr(GString) members = g_string_new(NULL);
  const char *group = NULL;
  va_list args;
  va_start(args, harness);
  for (const char *id; (id = va_arg(args, const char *));) {
    g_auto(GStrv) words = g_strsplit(va_arg(args, const char *), " ", 2);
    g_string_append_printf(members,
                           "%s(GstCaps)[tensor/strided,tensor-id=(string)%s,dims=(int)%s,"
                           "dims-order=(string)row-major,type=(string)%s]",
                           group ? "," : "", id, words[1], words[0]);
    group = group ? "outputs" : id;
  }
  va_end(args);
  g_autoptr(GString) caps = g_string_new(NULL);
  g_string_printf(caps, "video/x-raw,format=GRAY8,width=%d,height=%d,framerate=30/1", FRAME_WIDTH,
                  FRAME_HEIGHT);
  if (group)
    g_string_append_printf(caps, ",tensors=(structure)[tensorgroups,%s=(/uniquelist){%s}]", group,
                           members->str);
  gst_harness_set_sink_caps_str(harness, "video/x-raw");
  gst_harness_set_src_caps_str(harness, caps->str);
}

static GstTensor *tensor_new(const char *id, const Array *array) {
  static const GstTensorDataType data_types[N_TYPES] = {
      GST_TENSOR_DATA_TYPE_BOOL,    GST_TENSOR_DATA_TYPE_UINT8,    GST_TENSOR_DATA_TYPE_INT8,
      GST_TENSOR_DATA_TYPE_UINT16,  GST_TENSOR_DATA_TYPE_INT16,    GST_TENSOR_DATA_TYPE_UINT32,
      GST_TENSOR_DATA_TYPE_INT32,   GST_TENSOR_DATA_TYPE_UINT64,   GST_TENSOR_DATA_TYPE_INT64,
      GST_TENSOR_DATA_TYPE_FLOAT16, GST_TENSOR_DATA_TYPE_BFLOAT16, GST_TENSOR_DATA_TYPE_FLOAT32,
      GST_TENSOR_DATA_TYPE_FLOAT64};
  gsize dims[MAX_RANK];
  for (int i = 0; i < array->rank; i++)
    dims[i] = array->dims[i];
  return gst_tensor_new_simple(g_quark_from_string(id), data_types[array->type - types],
                               array_to_buffer(array), GST_TENSOR_DIM_ORDER_ROW_MAJOR, array->rank,
                               dims);
}

GstBuffer *frame_new(const char *id, ...) {
  gsize size = (gsize)FRAME_WIDTH * FRAME_HEIGHT;
  GstBuffer *frame = gst_buffer_new_wrapped(g_malloc0(size), size);
  g_autoptr(GPtrArray) tensors = g_ptr_array_new();
  va_list args;
  va_start(args, id);
  for (; id; id = va_arg(args, const char *))
    g_ptr_array_add(tensors, tensor_new(id, va_arg(args, const Array *)));
  va_end(args);
  guint count = tensors->len;
  if (count > 0)
    gst_tensor_meta_set(gst_buffer_add_tensor_meta(frame), count,
                        (GstTensor **)g_ptr_array_steal(tensors, NULL));
  return frame;
}

static const GstCaps *find_in_caps(const GstCaps *caps, const char *id) {
  const GValue *field = gst_structure_get_value(gst_caps_get_structure(caps, 0), "tensors");
  const GstStructure *groups = field ? gst_value_get_structure(field) : NULL;
  for (int g = 0; groups && g < gst_structure_n_fields(groups); g++) {
    const GValue *group = gst_structure_get_value(groups, gst_structure_nth_field_name(groups, g));
    for (guint i = 0; i < gst_value_unique_list_get_size(group); i++) {
      const GstCaps *tensor = gst_value_get_caps(gst_value_unique_list_get_value(group, i));
      if (g_str_equal(gst_structure_get_string(gst_caps_get_structure(tensor, 0), "tensor-id"), id))
        return tensor;
    }
  }
  return NULL;
}

Array *frame_get_tensor(GstHarness *harness, GstBuffer *frame, const char *id) {
  g_autoptr(GstCaps) frame_caps = gst_pad_get_current_caps(harness->sinkpad);
  const GstCaps *caps = find_in_caps(frame_caps, id);
  GstTensorMeta *meta = gst_buffer_get_tensor_meta(frame);
  const GstTensor *tensor = meta ? gst_tensor_meta_get_by_id(meta, g_quark_from_string(id)) : NULL;
  fail_unless(!caps == !tensor, "%s is only in the %s", id, caps ? "caps" : "meta");
  if (!tensor)
    return NULL;
  Array *array = array_from_buffer(caps, tensor->data);
  fail_unless_equals_int(tensor->num_dims, array->rank);
  for (int i = 0; i < array->rank; i++)
    fail_unless_equals_int64(tensor->dims[i], array->dims[i]);
  return array;
}

gboolean find_result(GstBuffer *buffer, GstAnalyticsMtdType type, int nth, GstAnalyticsMtd *mtd) {
  GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta(buffer);
  gpointer state = NULL;
  while (meta && gst_analytics_relation_meta_iterate(meta, &state, type, mtd)) {
    if (nth-- == 0)
      return TRUE;
  }
  return FALSE;
}

void assert_classes(GstBuffer *buffer, int nth, const char *expected) {
  GstAnalyticsClsMtd mtd;
  gboolean found = find_result(buffer, gst_analytics_cls_mtd_get_mtd_type(), nth, &mtd);
  g_autoptr(GString) text = g_string_new(found ? NULL : "(none)");
  for (gsize i = 0; found && i < gst_analytics_cls_mtd_get_length(&mtd); i++) {
    char score[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append_printf(
        text, "%s%s=%s", i ? " " : "", g_quark_to_string(gst_analytics_cls_mtd_get_quark(&mtd, i)),
        g_ascii_formatd(score, sizeof score, "%.3f", gst_analytics_cls_mtd_get_level(&mtd, i)));
  }
  fail_unless_equals_string(text->str, expected ?: "(none)");
}

Mask frame_get_mask(GstBuffer *frame) {
  GstAnalyticsSegmentationMtd mtd;
  Mask mask = {0};
  if (!find_result(frame, gst_analytics_segmentation_mtd_get_mtd_type(), 0, &mtd))
    return mask;
  g_autoptr(GstBuffer) picture = gst_analytics_segmentation_mtd_get_mask(
      &mtd, &mask.place.x, &mask.place.y, (guint *)&mask.place.w, (guint *)&mask.place.h);
  const GstVideoMeta *meta = gst_buffer_get_video_meta(picture);
  GstMapInfo map;
  fail_unless(gst_buffer_map(picture, &map, GST_MAP_READ));
  mask.classes = array_new("int32 <%u,%u>", meta->height, meta->width);
  for (gsize y = 0; y < meta->height; y++) {
    const guint8 *row = map.data + meta->offset[0] + y * meta->stride[0];
    for (gsize x = 0; x < meta->width; x++)
      array_set_bits(mask.classes, (gint64)(y * meta->width + x),
                     meta->format == GST_VIDEO_FORMAT_GRAY8 ? row[x]
                                                            : GST_READ_UINT16_LE(row + 2 * x));
  }
  gst_buffer_unmap(picture, &map);
  return mask;
}
