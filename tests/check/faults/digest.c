#include "digest.h"

#include <gst/analytics/analytics.h>
#include <gst/check/check.h>
#include <gst/video/video.h>

static void append_bytes(GString *text, GstBuffer *buffer) {
  GstMapInfo map;
  if (!gst_buffer_map(buffer, &map, GST_MAP_READ)) {
    g_string_append(text, " unreadable");
    return;
  }
  g_autofree char *sum = g_compute_checksum_for_data(G_CHECKSUM_MD5, map.data, map.size);
  g_string_append_printf(text, " %.12s", sum);
  gst_buffer_unmap(buffer, &map);
}

static void append_result(GString *text, const GstAnalyticsMtd *mtd) {
  GstAnalyticsMtdType type = gst_analytics_mtd_get_mtd_type(mtd);
  g_string_append_printf(text, " %s", gst_analytics_mtd_type_get_name(type));
  if (type == gst_analytics_od_mtd_get_mtd_type()) {
    int x, y, width, height;
    float score;
    gst_analytics_od_mtd_get_location(mtd, &x, &y, &width, &height, &score);
    g_string_append_printf(text, " %d,%d,%d,%d,%g", x, y, width, height, score);
  } else if (type == gst_analytics_cls_mtd_get_mtd_type()) {
    for (gsize i = 0; i < gst_analytics_cls_mtd_get_length(mtd); i++)
      g_string_append_printf(text, " %s=%g",
                             g_quark_to_string(gst_analytics_cls_mtd_get_quark(mtd, i)),
                             gst_analytics_cls_mtd_get_level(mtd, i));
  } else if (type == gst_analytics_segmentation_mtd_get_mtd_type()) {
    g_autoptr(GstBuffer) mask =
        gst_analytics_segmentation_mtd_get_mask(mtd, NULL, NULL, NULL, NULL);
    append_bytes(text, mask);
  }
}

char *digest_buffer(GstBuffer *buffer) {
  GString *text = g_string_new(NULL);
  g_string_printf(text, "%" G_GUINT64_FORMAT, GST_BUFFER_PTS(buffer));
  GstAnalyticsRelationMeta *results = gst_buffer_get_analytics_relation_meta(buffer);
  GstAnalyticsMtd mtd;
  gpointer state = NULL;
  /* A track is drawn in the colour of its id, which a restart does not use again. */
  if (!results || !gst_analytics_relation_meta_iterate(
                      results, &state, gst_analytics_tracking_mtd_get_mtd_type(), &mtd))
    append_bytes(text, buffer);
  const GstTensorMeta *tensors = gst_buffer_get_tensor_meta(buffer);
  for (gsize i = 0; tensors && i < tensors->num_tensors; i++)
    append_bytes(text, tensors->tensors[i]->data);

  state = NULL;
  const GstVideoRegionOfInterestMeta *region;
  while ((region = (gpointer)gst_buffer_iterate_meta_filtered(
              buffer, &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE)))
    g_string_append_printf(text, " region %u,%u,%u,%u", region->x, region->y, region->w, region->h);

  for (state = NULL; results && gst_analytics_relation_meta_iterate(
                                    results, &state, GST_ANALYTICS_MTD_TYPE_ANY, &mtd);)
    append_result(text, &mtd);
  return g_string_free_and_steal(text);
}
