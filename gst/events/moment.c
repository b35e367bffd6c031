#include "events/moment.h"

#include "pipeline.h"

#define NTP_AT_1970 (G_GUINT64_CONSTANT(2208988800) * GST_SECOND)
#define YEAR_2010 (G_GUINT64_CONSTANT(1262304000) * GST_SECOND)

HvMoment hv_moment_by_clock_of(HvMoment moment, const HvMoment *other) {
  if (moment.is_cameras == other->is_cameras || !GST_CLOCK_TIME_IS_VALID(moment.pts) ||
      !GST_CLOCK_TIME_IS_VALID(other->pts))
    return moment;
  return (HvMoment){moment.pts, other->time + GST_CLOCK_DIFF(other->pts, moment.pts) / 1000,
                    other->is_cameras};
}

HvMoment hv_moment_of(GstBuffer *frame, const HvMoment *before, gboolean trust_camera) {
  GstMeta *meta;
  for (gpointer state = NULL;
       trust_camera && (meta = gst_buffer_iterate_meta_filtered(
                            frame, &state, GST_REFERENCE_TIMESTAMP_META_API_TYPE));) {
    const GstReferenceTimestampMeta *stamp = (GstReferenceTimestampMeta *)meta;
    const GstStructure *clock = gst_caps_get_structure(stamp->reference, 0);
    gboolean is_ntp = gst_structure_has_name(clock, "timestamp/x-ntp");
    GstClockTime epoch = is_ntp ? NTP_AT_1970 : 0;
    /* A camera that does not know the date counts from 0, from 1970 or from 2000. */
    if ((is_ntp || gst_structure_has_name(clock, "timestamp/x-unix")) &&
        GST_CLOCK_TIME_IS_VALID(stamp->timestamp) && stamp->timestamp > epoch + YEAR_2010)
      return (HvMoment){GST_BUFFER_PTS(frame), (gint64)((stamp->timestamp - epoch) / 1000), TRUE};
  }
  HvMoment now = {GST_BUFFER_PTS(frame), g_get_real_time(), FALSE};
  return before ? hv_moment_by_clock_of(now, before) : now;
}

char *hv_moment_format(const HvMoment *moment, const char *format) {
  g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc_usec(moment->time);
  return g_date_time_format(time, format);
}

static void ask(GstElement *element) {
  GstElementFactory *factory = gst_element_get_factory(element);
  if (factory && g_str_equal(GST_OBJECT_NAME(factory), "rtspsrc"))
    g_object_set(element, "add-reference-timestamp-meta", TRUE, NULL);
}

static void ask_present(const GValue *item, G_GNUC_UNUSED gpointer data) {
  ask(g_value_get_object(item));
}

static void ask_added(G_GNUC_UNUSED GstBin *top, G_GNUC_UNUSED GstBin *bin, GstElement *element,
                      G_GNUC_UNUSED gpointer sink) {
  ask(element);
}

void hv_moment_ask_cameras(GstElement *sink) {
  g_autoptr(GstObject) top = hv_top_parent(sink);
  if (!GST_IS_BIN(top))
    return;
  g_signal_handlers_disconnect_by_func(top, ask_added, sink);
  g_signal_connect_object(top, "deep-element-added", G_CALLBACK(ask_added), sink, 0);
  g_autoptr(GstIterator) elements = gst_bin_iterate_recurse(GST_BIN(top));
  while (gst_iterator_foreach(elements, ask_present, NULL) == GST_ITERATOR_RESYNC)
    gst_iterator_resync(elements);
}
