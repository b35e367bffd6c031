#include "stream.h"

#include "analysis.h"
#include "storage.h"

#define CLOSING_SECONDS 10

/* No text of the user's goes in here. */
#define PIPELINE                                                                                   \
  "rtspsrc name=camera protocols=tcp latency=500 add-reference-timestamp-meta=true "               \
  "tee name=fork ! queue name=recording ! "                                                        \
  "splitmuxsink name=recorder muxer=\"matroskamux offset-to-zero=true\""

typedef struct {
  const Config *config;
  const char *folder;
  GstElement *pipeline;
  Analysis *analysis;
  int packets, has_begun; /* atomic */
  char *depayloader;      /* for the stream that was chosen */
  gboolean has_ended;     /* the recording */
} Stream;

/* Borrowed from the pipeline. */
static GstElement *find(Stream *stream, const char *name) {
  g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(stream->pipeline), name);
  return element;
}

static GstPad *input_of(Stream *stream, const char *name) {
  return find(stream, name)->sinkpads->data;
}

static gboolean select_stream(G_GNUC_UNUSED GstElement *camera, G_GNUC_UNUSED guint number,
                              GstCaps *caps, Stream *stream) {
  const char *codec = gst_structure_get_string(gst_caps_get_structure(caps, 0), "encoding-name");
  if (stream->depayloader || (g_strcmp0(codec, "H264") != 0 && g_strcmp0(codec, "H265") != 0))
    return FALSE;
  stream->depayloader = g_strdup_printf("rtph%sdepay ! h%sparse", codec + 1, codec + 1);
  return TRUE;
}

static GstPadProbeReturn on_packet(G_GNUC_UNUSED GstPad *pad, G_GNUC_UNUSED GstPadProbeInfo *info,
                                   gpointer data) {
  g_atomic_int_inc(&((Stream *)data)->packets);
  return GST_PAD_PROBE_OK;
}

static void on_pad_added(GstElement *camera, GstPad *pad, Stream *stream) {
  g_autoptr(GError) error = NULL;
  g_autoptr(GstElement) bin = gst_parse_bin_from_description_full(
      stream->depayloader, TRUE, NULL, GST_PARSE_FLAG_FATAL_ERRORS, &error);
  if (!bin) {
    gst_element_post_message(camera, gst_message_new_error(GST_OBJECT(camera), error, NULL));
    return;
  }
  gst_bin_add(GST_BIN(stream->pipeline), gst_object_ref_sink(bin));
  gst_element_link(bin, find(stream, "fork"));
  gst_element_sync_state_with_parent(bin);
  gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_BUFFER_LIST, on_packet,
                    stream, NULL);
  gst_pad_link(pad, bin->sinkpads->data);
}

/* A camera is joined at any picture, and those before a key frame cannot be decoded. */
static GstPadProbeReturn on_picture(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info,
                                    gpointer data) {
  if (GST_BUFFER_FLAG_IS_SET(info->data, GST_BUFFER_FLAG_DELTA_UNIT))
    return GST_PAD_PROBE_DROP;
  g_atomic_int_set(&((Stream *)data)->has_begun, TRUE);
  return GST_PAD_PROBE_REMOVE;
}

static char *on_segment(G_GNUC_UNUSED GstElement *recorder, G_GNUC_UNUSED guint number,
                        Stream *stream) {
  return storage_new_segment(stream->folder);
}

static gboolean build(Stream *stream, GError **error) {
  const Config *config = stream->config;
  stream->pipeline = gst_parse_launch_full(PIPELINE, NULL, GST_PARSE_FLAG_FATAL_ERRORS, error);
  if (!stream->pipeline)
    return FALSE;
  gst_object_ref_sink(stream->pipeline);
  GstElement *camera = find(stream, "camera"), *recorder = find(stream, "recorder");
  g_object_set(stream->pipeline, "message-forward", TRUE, NULL);
  g_object_set(camera, "location", config->url, "user-id", config->user, "user-pw",
               config->password, NULL);
  g_object_set(recorder, "max-size-time",
               config_seconds(config, "segment-seconds", 60) * GST_SECOND, NULL);
  g_signal_connect(camera, "select-stream", G_CALLBACK(select_stream), stream);
  g_signal_connect(camera, "pad-added", G_CALLBACK(on_pad_added), stream);
  g_signal_connect(recorder, "format-location", G_CALLBACK(on_segment), stream);
  gst_pad_add_probe(input_of(stream, "fork"), GST_PAD_PROBE_TYPE_BUFFER, on_picture, stream, NULL);
  return TRUE;
}

/* Waits briefly for a message. Returns FALSE if it is an error. */
static gboolean read_bus(Stream *stream) {
  g_autoptr(GstMessage) message =
      gst_bus_timed_pop(GST_ELEMENT_BUS(stream->pipeline), 200 * GST_MSECOND);
  if (!message)
    return TRUE;
  print_message(stream->config, message);
  g_autoptr(GstMessage) inner = NULL;
  if (gst_message_has_name(message, "GstBinForwarded"))
    gst_structure_get(gst_message_get_structure(message), "message", GST_TYPE_MESSAGE, &inner,
                      NULL);
  GstMessage *news = inner ?: message;
  if (GST_MESSAGE_TYPE(news) & (GST_MESSAGE_EOS | GST_MESSAGE_ERROR) && news->src)
    stream->has_ended |=
        gst_object_has_as_ancestor(news->src, GST_OBJECT(find(stream, "recorder")));
  return GST_MESSAGE_TYPE(message) != GST_MESSAGE_ERROR;
}

static void watch(Stream *stream, GCancellable *stop) {
  guint patience = config_seconds(stream->config, "silence-seconds", 10);
  g_autoptr(GTimer) silence = g_timer_new();
  while (!g_cancellable_is_cancelled(stop) && read_bus(stream) && !stream->has_ended) {
    analysis_keep_running(stream->analysis);
    if (g_atomic_int_exchange(&stream->packets, 0)) {
      g_timer_start(silence);
    } else if (g_timer_elapsed(silence, NULL) > patience) {
      g_printerr("%s: no H.264 or H.265 video for %u s\n", stream->config->name, patience);
      return;
    }
  }
}

/* The recorder holds back the pictures since the last key frame, until its stream ends. */
static void close_recording(Stream *stream) {
  if (stream->has_ended || !g_atomic_int_get(&stream->has_begun))
    return;
  gst_pad_send_event(input_of(stream, "recording"), gst_event_new_eos());
  g_autoptr(GTimer) waited = g_timer_new();
  while (!stream->has_ended && g_timer_elapsed(waited, NULL) < CLOSING_SECONDS)
    read_bus(stream);
}

void stream_run(const Config *config, const char *folder, Events *events, GCancellable *stop,
                int *frames) {
  Stream stream = {.config = config, .folder = folder};
  g_autoptr(GError) error = NULL;
  if (!build(&stream, &error)) {
    g_printerr("%s: %s\n", config->name, error->message);
    return;
  }
  stream.analysis = analysis_new(config, folder, events, frames, find(&stream, "fork"));
  gst_element_set_state(stream.pipeline, GST_STATE_PLAYING);
  watch(&stream, stop);
  close_recording(&stream);
  gst_element_set_state(stream.pipeline, GST_STATE_NULL);
  analysis_free(stream.analysis);
  gst_object_unref(stream.pipeline);
  g_free(stream.depayloader);
}
