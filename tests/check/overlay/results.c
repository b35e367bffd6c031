#include "results.h"

static GstAnalyticsRelationMeta *meta_of(GstBuffer *frame) {
  return gst_buffer_get_analytics_relation_meta(frame)
             ?: gst_buffer_add_analytics_relation_meta(frame);
}

void relate(GstBuffer *frame, guint object, guint other) {
  fail_unless(gst_analytics_relation_meta_set_relation(
      meta_of(frame), GST_ANALYTICS_REL_TYPE_RELATE_TO, object, other));
}

guint add_object(GstBuffer *frame, Rect box, const char *label, float score, guint64 track) {
  GstAnalyticsMtd object, tracking;
  fail_unless(gst_analytics_relation_meta_add_od_mtd(meta_of(frame), g_quark_from_string(label),
                                                     box.x, box.y, box.width, box.height, score,
                                                     &object));
  if (track) {
    fail_unless(gst_analytics_relation_meta_add_tracking_mtd(meta_of(frame), track, 0, &tracking));
    relate(frame, object.id, tracking.id);
  }
  return object.id;
}

guint add_class(GstBuffer *frame, const char *label, float score) {
  GstAnalyticsMtd class;
  fail_unless(gst_analytics_relation_meta_add_one_cls_mtd(meta_of(frame), score,
                                                          g_quark_from_string(label), &class));
  return class.id;
}

guint add_mask(GstBuffer *frame, Rect area, GstVideoFormat format, int width, int height,
               const guint16 *ids) {
  int size = format == GST_VIDEO_FORMAT_GRAY8 ? 1 : 2, stride = width * size + 3, offset = 5;
  gsize total = offset + stride * (height - 1) + width * size;
  guint8 *data = memset(g_malloc(total), 0xEE, total);
  for (int i = 0; i < width * height; i++) {
    guint8 *at = &data[offset + i / width * stride + i % width * size];
    for (int byte = 0; byte < size; byte++)
      at[format == GST_VIDEO_FORMAT_GRAY16_BE ? 1 - byte : byte] = ids[i] >> 8 * byte;
  }
  GstBuffer *mask = gst_buffer_new_wrapped(data, total);
  gst_buffer_add_video_meta_full(mask, 0, format, width, height, 1, (gsize[4]){offset},
                                 (int[4]){stride});
  GstAnalyticsMtd mtd;
  fail_unless(gst_analytics_relation_meta_add_segmentation_mtd(
      meta_of(frame), mask, GST_SEGMENTATION_TYPE_SEMANTIC, 1, (guint[]){0}, area.x, area.y,
      area.width, area.height, &mtd));
  return mtd.id;
}

Picture *plain_picture(const char *format, int width, int height, int level) {
  Picture *picture = picture_new(format, width, height);
  picture_paint(picture, EVERYWHERE, level, level, level);
  return picture;
}

Picture *draw_on_copy(GstHarness *harness, GstBuffer *frame) {
  g_autoptr(GstBuffer) held = frame;
  g_autoptr(GstBuffer) drawn = exchange(harness, gst_buffer_ref(held));
  g_autoptr(GstCaps) caps = gst_pad_get_current_caps(harness->sinkpad);
  return picture_read(drawn, caps);
}

Rect changed_area(const Picture *a, const Picture *b) {
  int left = G_MAXINT, top = G_MAXINT, right = 0, bottom = 0;
  for (int y = 0; y < a->info.height; y++) {
    for (int x = 0; x < a->info.width; x++) {
      if (*picture_at(a, 0, x, y) == *picture_at(b, 0, x, y))
        continue;
      left = MIN(left, x);
      top = MIN(top, y);
      right = MAX(right, x + 1);
      bottom = y + 1;
    }
  }
  return bottom ? (Rect){left, top, right - left, bottom - top} : (Rect){0};
}

void expect_rect(Rect found, Rect wanted) {
  fail_unless(memcmp(&found, &wanted, sizeof found) == 0, "(%d,%d,%d,%d) is not (%d,%d,%d,%d)",
              found.x, found.y, found.width, found.height, wanted.x, wanted.y, wanted.width,
              wanted.height);
}

void expect_same_picture(const Picture *a, const Picture *b) {
  expect_rect(picture_bounds(a), picture_bounds(b));
  for (int c = 0; c < a->components; c++) {
    Rect grid = picture_grid(a, c);
    fail_if(memcmp(a->samples[c], b->samples[c], sizeof(guint16) * grid.width * grid.height),
            "Component %d of the %s pictures differs", c, GST_VIDEO_INFO_NAME(&a->info));
  }
}
