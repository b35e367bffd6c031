#include "track/report.h"

#include "video/geometry.h"

/* A meta grows in steps of its first size, and copies its square of relations at each. So one that
 * is far too small is moved into a larger one. */
void hv_tracker_make_room(const HvTracker *tracker, GstBuffer *frame) {
  gsize more = 2 * (gsize)tracker->tracks->len;
  GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta(frame);
  gsize length = meta ? gst_analytics_relation_get_length(meta) : 0;
  if (more <= (meta ? 4 * length + 32 : 0))
    return;
  g_autoptr(GstBuffer) aside = gst_buffer_new();
  GstMetaTransformCopy all = {FALSE, 0, -1};
  GstMetaTransformFunction copy = GST_ANALYTICS_RELATION_META_INFO->transform_func;
  if (meta) {
    copy(aside, (GstMeta *)meta, frame, _gst_meta_transform_copy, &all);
    gst_buffer_remove_meta(frame, (GstMeta *)meta);
  }
  hv_results_meta(frame, length + more + 1, 0);
  if (meta)
    copy(frame, (GstMeta *)gst_buffer_get_analytics_relation_meta(aside), aside,
         _gst_meta_transform_copy, &all);
}

void hv_tracker_report(const HvTracker *tracker, const GArray *objects, HvRect visible,
                       GstBuffer *frame) {
  const HvTrack *tracks = (const HvTrack *)tracker->tracks->data;
  g_autofree HvObject *carried = g_new(HvObject, tracker->tracks->len);
  guint n_reported = 0, n_carried = 0;
  for (guint t = 0; t < tracker->tracks->len; t++) {
    const HvTrack *track = &tracks[t];
    n_reported += track->id != 0;
    if (!track->id || track->ended || track->object >= 0 || track->misses > 0)
      continue;
    HvRect box = hv_rect_clip(hv_track_predict(track), visible);
    if (box.width > 0 && box.height > 0)
      carried[n_carried++] = (HvObject){.box = box, .class = track->class, .track = track->id};
  }
  if (n_reported == 0)
    return;

  GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta(frame);
  hv_objects_attach(carried, n_carried, frame);
  for (guint t = 0, c = 0; t < tracker->tracks->len; t++) {
    const HvTrack *track = &tracks[t];
    if (!track->id)
      continue;
    GstAnalyticsTrackingMtd mtd;
    gst_analytics_relation_meta_add_tracking_mtd(meta, track->id, track->first_seen, &mtd);
    gst_analytics_tracking_mtd_update_last_seen(&mtd, track->last_seen);
    if (track->ended)
      gst_analytics_tracking_mtd_set_lost(&mtd);
    const HvObject *object = track->object >= 0 ? &g_array_index(objects, HvObject, track->object)
                             : c < n_carried && carried[c].track == track->id ? &carried[c++]
                                                                              : NULL;
    if (object)
      gst_analytics_relation_meta_set_relation(meta, GST_ANALYTICS_REL_TYPE_RELATE_TO, object->id,
                                               mtd.id);
  }
}
