#include "events.h"

#include "storage.h"

struct Events {
  const Config *config;
  GCancellable *stop;
  GstElement *pipeline, *sink;
  GstPad *pad;
  GPtrArray *started;
  gboolean can_restart;                  /* a file that has been open; a broker reconnects itself */
  int tracks, has_failed, needs_restart; /* atomic */
};

/* Not the debugging text, in which rtspsrc repeats URLs. */
void print_message(const Config *config, GstMessage *message) {
  g_autoptr(GError) error = NULL;
  if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR)
    gst_message_parse_error(message, &error, NULL);
  else if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_WARNING)
    gst_message_parse_warning(message, &error, NULL);
  else if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_INFO)
    gst_message_parse_info(message, &error, NULL);
  if (error)
    g_printerr("%s: %s: %s\n", config->name, GST_MESSAGE_SRC_NAME(message), error->message);
}

/* A line's message comes in the thread that gave the sink its frame. */
static GstBusSyncReply on_message(G_GNUC_UNUSED GstBus *bus, GstMessage *message, gpointer data) {
  Events *events = data;
  print_message(events->config, message);
  if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR) {
    g_atomic_int_set(&events->has_failed, TRUE);
    if (events->can_restart)
      g_atomic_int_set(&events->needs_restart, TRUE);
    else
      g_cancellable_cancel(events->stop);
  }
  if (gst_message_has_name(message, "hipeventsink")) {
    const GstStructure *line = gst_message_get_structure(message);
    if (g_str_equal(gst_structure_get_string(line, "event"), "start")) {
      g_ptr_array_add(events->started, g_strdup(gst_structure_get_string(line, "id")));
      g_atomic_int_inc(&events->tracks);
    }
  }
  gst_message_unref(message);
  return GST_BUS_DROP;
}

/* Each camera has its own topic. */
static char *locate(const Config *config) {
  const char *place = config_text(config, "events");
  if (!place)
    return g_build_filename(config_text(config, "folder"), config->level, "events.jsonl", NULL);
  if (!g_uri_peek_scheme(place))
    return g_strdup(place);
  return g_strconcat(place, g_str_has_suffix(place, "/") ? "" : "/", config->level, NULL);
}

Events *events_new(const Config *config, GCancellable *stop) {
  Events *events = g_new(Events, 1);
  *events = (Events){.config = config,
                     .stop = stop,
                     .pipeline = gst_object_ref_sink(gst_pipeline_new(NULL)),
                     .sink = gst_element_factory_make("hipeventsink", "events"),
                     .started = g_ptr_array_new_with_free_func(g_free)};
  events->pad = gst_element_get_static_pad(events->sink, "sink");
  gst_bin_add(GST_BIN(events->pipeline), events->sink);
  g_autofree char *location = locate(config);
  gst_util_set_object_arg(G_OBJECT(events->sink), "emit", "tracks");
  g_object_set(events->sink, "location", location, "source", config->name, "zones", config->zones,
               "post-messages", TRUE, "camera-time", FALSE, NULL);
  config_apply(config, events->pipeline);
  gst_bus_set_sync_handler(GST_ELEMENT_BUS(events->pipeline), on_message, events, NULL);
  if (gst_element_set_state(events->pipeline, GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE &&
      !g_uri_peek_scheme(location))
    events->can_restart = TRUE;
  return events;
}

gboolean events_need_restart(Events *events) {
  return g_atomic_int_get(&events->needs_restart);
}

void events_restart(Events *events) {
  gst_element_set_state(events->pipeline, GST_STATE_NULL);
  g_atomic_int_set(&events->needs_restart, FALSE);
  g_free(storage_open(events->config, NULL));
  gst_element_set_state(events->pipeline, GST_STATE_PLAYING);
}

gboolean events_free(Events *events) {
  gst_element_set_state(events->pipeline, GST_STATE_NULL);
  gboolean has_failed = g_atomic_int_get(&events->has_failed);
  gst_object_unref(events->pad);
  gst_object_unref(events->pipeline);
  g_ptr_array_unref(events->started);
  g_free(events);
  return !has_failed;
}

void events_take_event(Events *events, GstEvent *event) {
  GstEventType type = GST_EVENT_TYPE(event);
  if (type == GST_EVENT_STREAM_START || type == GST_EVENT_CAPS || type == GST_EVENT_SEGMENT)
    gst_pad_send_event(events->pad, gst_event_ref(event));
}

const GPtrArray *events_take_frame(Events *events, GstBuffer *frame) {
  g_ptr_array_set_size(events->started, 0);
  gst_pad_chain(events->pad, gst_buffer_ref(frame));
  return events->started;
}

void events_end_tracks(Events *events) {
  gst_pad_send_event(events->pad, gst_event_new_flush_start());
  gst_pad_send_event(events->pad, gst_event_new_flush_stop(FALSE));
}

void events_describe(Events *events, GString *status) {
  guint queued;
  guint64 dropped;
  g_object_get(events->sink, "queued", &queued, "dropped", &dropped, NULL);
  g_string_append_printf(status, "%d tracks, %u queued, %" G_GUINT64_FORMAT " dropped",
                         g_atomic_int_get(&events->tracks), queued, dropped);
}
