#include "feed.h"

Feed *feed_new(const char *format, ...) {
  va_list args;
  va_start(args, format);
  g_autofree char *properties = g_strdup_vprintf(format, args);
  va_end(args);
  Feed *feed = g_new(Feed, 1);
  feed->pipeline = pipeline_new("pipeline.( hipeventsink name=sink %s )", properties);
  feed->sink = gst_bin_get_by_name(GST_BIN(feed->pipeline), "sink");
  feed->pad = feed->sink->sinkpads->data;
  feed->bus = pipeline_bus(feed->pipeline);
  return feed;
}

void feed_free(Feed *feed) {
  gst_object_unref(feed->sink);
  pipeline_free(feed->pipeline);
  g_free(feed);
}

void feed_start(Feed *feed) {
  fail_unless_equals_int(gst_element_set_state(feed->pipeline, GST_STATE_PLAYING),
                         GST_STATE_CHANGE_SUCCESS);
  g_autoptr(GstCaps) caps = gst_caps_from_string("video/x-raw,format=GRAY8,width=200,height=100");
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  fail_unless(gst_pad_send_event(feed->pad, gst_event_new_stream_start("feed")) &&
              gst_pad_send_event(feed->pad, gst_event_new_caps(caps)) &&
              gst_pad_send_event(feed->pad, gst_event_new_segment(&segment)));
}

void feed_stop(Feed *feed) {
  gst_element_set_state(feed->pipeline, GST_STATE_READY);
}

void feed_end(Feed *feed) {
  gst_pad_send_event(feed->pad, gst_event_new_eos());
}

GstFlowReturn feed_push(Feed *feed, GstBuffer *frame, int second) {
  GST_BUFFER_PTS(frame) = second * GST_SECOND;
  return gst_pad_chain(feed->pad, frame);
}

static float number(const char *word) {
  return (float)g_ascii_strtod(word, NULL);
}

static void add_thing(GstAnalyticsRelationMeta *meta, char **word) {
  guint count = g_strv_length(word), id = (guint)number(word[0]);
  GstAnalyticsMtd track = {0}, object, class;
  if (id)
    gst_analytics_relation_meta_add_tracking_mtd(meta, id, 0, &track);
  if (count == 2)
    gst_analytics_tracking_mtd_set_lost(&track);
  if (count < 7)
    return;
  gst_analytics_relation_meta_add_od_mtd(meta, g_quark_from_string(word[1]), number(word[3]),
                                         number(word[4]), number(word[5]), number(word[6]),
                                         number(word[2]), &object);
  if (id)
    gst_analytics_relation_meta_set_relation(meta, GST_ANALYTICS_REL_TYPE_RELATE_TO, object.id,
                                             track.id);
  if (count < 9)
    return;
  gst_analytics_relation_meta_add_one_cls_mtd(meta, number(word[8]), g_quark_from_string(word[7]),
                                              &class);
  gst_analytics_relation_meta_set_relation(meta, GST_ANALYTICS_REL_TYPE_CONTAIN, object.id,
                                           class.id);
}

GstBuffer *frame_of(const char *things) {
  GstBuffer *frame = gst_buffer_new();
  GstAnalyticsRelationMeta *meta = gst_buffer_add_analytics_relation_meta(frame);
  g_auto(GStrv) list = g_strsplit(things, ";", -1);
  for (char **thing = list; *thing; thing++) {
    g_auto(GStrv) words = g_strsplit(g_strstrip(*thing), " ", -1);
    add_thing(meta, words);
  }
  return frame;
}

void expect_message(Feed *feed, GstMessageType type, const char *text) {
  for (;;) {
    g_autoptr(GstMessage) message =
        gst_bus_timed_pop_filtered(feed->bus, PATIENCE, type | GST_MESSAGE_ERROR);
    g_autoptr(GError) error = NULL;
    fail_unless(message, "No message said: %s", text);
    gst_structure_get(gst_message_get_structure(message), "gerror", G_TYPE_ERROR, &error, NULL);
    fail_unless(GST_MESSAGE_TYPE(message) == type, "%s", error->message);
    if (strstr(error->message, text))
      return;
  }
}

JsonObject *parse_line(const char *line) {
  g_autoptr(JsonParser) parser = json_parser_new();
  json_parser_set_strict(parser, TRUE);
  fail_unless(json_parser_load_from_data(parser, line, -1, NULL), "%s", line);
  return json_node_dup_object(json_parser_get_root(parser));
}
