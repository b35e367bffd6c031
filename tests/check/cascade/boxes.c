#include "boxes.h"

#include <gst/analytics/analytics.h>

void add_object(GstBuffer *frame, const char *label, Rect box) {
  GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta(frame)
                                       ?: gst_buffer_add_analytics_relation_meta(frame);
  GstAnalyticsODMtd object;
  fail_unless(gst_analytics_relation_meta_add_od_mtd(meta, g_quark_from_string(label), box.x, box.y,
                                                     box.width, box.height, 0.9f, &object));
}

GstStructure *add_mark(GstBuffer *frame, const char *name) {
  fail_unless(gst_meta_get_info(name), "No frame has passed through the plugin");
  return gst_buffer_add_custom_meta(frame, name)->structure;
}

gboolean has_mark(GstBuffer *frame, const char *name) {
  return gst_meta_get_info(name) && gst_buffer_get_custom_meta(frame, name);
}
