#include "feed.h"

#include <gst/analytics/analytics.h>

static GstBusSyncReply on_message(G_GNUC_UNUSED GstBus *bus, GstMessage *message, gpointer watch) {
  g_autoptr(GError) error = NULL;
  if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR) {
    gst_message_parse_error(message, &error, NULL);
    give_up("%s: %s", GST_MESSAGE_SRC_NAME(message), error->message);
  }
  if (watch)
    ((void (*)(GstMessage *))watch)(message);
  gst_message_unref(message);
  return GST_BUS_DROP;
}

GstElement *launch(const char *description, void (*watch)(GstMessage *message)) {
  g_autoptr(GError) error = NULL;
  GstElement *pipeline = gst_parse_launch(description, &error);
  if (error)
    give_up("%s", error->message);
  gst_bus_set_sync_handler(GST_ELEMENT_BUS(pipeline), on_message, (gpointer)watch, NULL);
  return pipeline;
}

static GstCaps *upload(Feed *feed, GstElement *pipeline, const char *name, GstCaps *caps) {
  g_autoptr(GstElementFactory) factory = gst_element_factory_find(name);
  if (!factory)
    give_up("no element \"%s\"", name);
  GstHarness *uploader = feed->uploader = gst_harness_new(name);
  g_autoptr(GstBus) bus = gst_bus_new();
  gst_element_set_bus(uploader->element, bus);
  gst_harness_set_caps(uploader, gst_caps_ref(caps),
                       gst_caps_from_string(g_str_has_prefix(name, "hip")
                                                ? "video/x-raw(memory:HIPMemory)"
                                                : "video/x-raw(memory:CUDAMemory)"));
  for (guint i = 0; i < feed->buffers->len; i++)
    feed->buffers->pdata[i] = gst_harness_push_and_pull(uploader, feed->buffers->pdata[i]);
  const char *types[] = {"gst.hip.device", "gst.cuda.context"};
  for (guint i = 0; i < G_N_ELEMENTS(types); i++) {
    g_autoptr(GstQuery) query = gst_query_new_context(types[i]);
    GstContext *context;
    if (gst_pad_peer_query(uploader->sinkpad, query)) {
      gst_query_parse_context(query, &context);
      gst_element_set_context(pipeline, context);
    }
  }
  gst_element_set_bus(uploader->element, NULL);
  return gst_pad_get_current_caps(uploader->sinkpad);
}

/* Replaces the memory of each buffer by a copy from @allocator. */
static void copy_to(Feed *feed, GstAllocator *allocator) {
  for (guint i = 0; i < feed->buffers->len; i++) {
    GstBuffer *buffer = feed->buffers->pdata[i];
    GstMemory *copy = gst_allocator_alloc(allocator, gst_buffer_get_size(buffer), NULL);
    GstMapInfo map;
    if (!gst_memory_map(copy, &map, GST_MAP_WRITE))
      give_up("No memory for the input");
    gst_buffer_extract(buffer, 0, map.data, map.size);
    gst_memory_unmap(copy, &map);
    gst_buffer_replace_all_memory(buffer, copy);
  }
}

static void move_to_offered_memory(Feed *feed, GstCaps *caps) {
  g_autoptr(GstQuery) query = gst_query_new_allocation(caps, FALSE);
  g_autoptr(GstAllocator) allocator = NULL;
  if (gst_pad_peer_query(feed->pad, query) && gst_query_get_n_allocation_params(query) > 0)
    gst_query_parse_nth_allocation_param(query, 0, &allocator, NULL);
  copy_to(feed, allocator);
}

/* Each way of @memory copies @data. */
static Feed start(GstElement *pipeline, const char *caps_text, const char *memory,
                  const guint8 *data, gsize size, guint count, guint period) {
  Feed feed = {.pad = gst_object_ref_sink(gst_pad_new("feed", GST_PAD_SRC)),
               .buffers = g_ptr_array_new_with_free_func((GDestroyNotify)gst_buffer_unref)};
  for (guint i = 0; i < count; i++)
    g_ptr_array_add(feed.buffers, gst_buffer_new_wrapped_full(GST_MEMORY_FLAG_READONLY,
                                                              (gpointer)(data + i % period * size),
                                                              size, 0, size, NULL, NULL));
  if (g_str_equal(memory, "system"))
    copy_to(&feed, NULL);
  g_autoptr(GstCaps) plain = gst_caps_from_string(caps_text);
  g_autoptr(GstCaps) caps = g_str_has_suffix(memory, "upload")
                                ? upload(&feed, pipeline, memory, plain)
                                : gst_caps_ref(plain);

  g_autoptr(GstElement) first = gst_bin_get_by_name(GST_BIN(pipeline), "in");
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  gst_pad_link_full(feed.pad, first->sinkpads->data, GST_PAD_LINK_CHECK_NOTHING);
  gst_pad_set_active(feed.pad, TRUE);
  gst_element_set_state(pipeline, GST_STATE_PLAYING);
  gst_pad_push_event(feed.pad, gst_event_new_stream_start("feed"));
  gst_pad_push_event(feed.pad, gst_event_new_caps(caps));
  gst_pad_push_event(feed.pad, gst_event_new_segment(&segment));
  if (g_str_equal(memory, "offered"))
    move_to_offered_memory(&feed, caps);
  return feed;
}

Feed feed_start(GstElement *pipeline, const char *caps, const char *memory, const guint8 *data,
                gsize size, guint count) {
  return start(pipeline, caps, memory, data, size, count, count);
}

Feed feed_start_from_file(GstElement *pipeline, const char *caps, const char *memory,
                          const char *input, gsize size, guint count, guint period) {
  g_autoptr(GMappedFile) file = g_mapped_file_new(input, FALSE, NULL);
  if (!file || g_mapped_file_get_length(file) < size * period)
    give_up("%s does not hold %u buffers of %" G_GSIZE_FORMAT " bytes", input, period, size);
  return start(pipeline, caps, memory, (guint8 *)g_mapped_file_get_contents(file), size, count,
               period);
}

void feed_add_objects(const Feed *feed, const char *boxes) {
  g_auto(GStrv) words = g_strsplit(boxes, " ", -1);
  for (guint i = 0; i < feed->buffers->len; i++) {
    GstAnalyticsRelationMeta *meta =
        gst_buffer_add_analytics_relation_meta(feed->buffers->pdata[i]);
    int box[4];
    for (guint w = 0; words[w]; w++) {
      box[w % 4] = (int)g_ascii_strtoll(words[w], NULL, 10);
      if (w % 4 == 3)
        gst_analytics_relation_meta_add_od_mtd(meta, 0, box[0], box[1], box[2], box[3], 1, NULL);
    }
  }
}

void feed_clear(Feed *feed) {
  g_clear_pointer(&feed->buffers, g_ptr_array_unref);
  g_clear_pointer(&feed->uploader, gst_harness_teardown);
  gst_clear_object(&feed->pad);
}

void feed_push(const Feed *feed, guint64 index) {
  GstFlowReturn flow =
      gst_pad_push(feed->pad, gst_buffer_ref(feed->buffers->pdata[index % feed->buffers->len]));
  if (flow != GST_FLOW_OK)
    give_up("The pipeline stopped: %s", gst_flow_get_name(flow));
}

void watch_output(GstElement *pipeline, GstPadProbeCallback seen, gpointer data) {
  g_autoptr(GstElement) last = gst_bin_get_by_name(GST_BIN(pipeline), "out");
  gst_pad_add_probe(last->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER, seen, data, NULL);
}

static GstPadProbeReturn keep_result(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info,
                                     gpointer result) {
  gst_buffer_replace(result, GST_PAD_PROBE_INFO_BUFFER(info));
  return GST_PAD_PROBE_OK;
}

void keep_output(GstElement *pipeline, GstBuffer **latest) {
  watch_output(pipeline, keep_result, (gpointer)latest);
}

void save_buffer(GstBuffer *buffer, const char *path) {
  GstMapInfo map;
  if (!buffer || !gst_buffer_map(buffer, &map, GST_MAP_READ) ||
      !g_file_set_contents_full(path, (char *)map.data, (gssize)map.size, 0, 0600, NULL))
    give_up("The result could not be saved");
  gst_buffer_unmap(buffer, &map);
}
