#include "analysis.h"

#include "retry.h"
#include "storage.h"

/* No text of the user's goes in here. The queue leaks, so that a model which is loading never holds
 * up the recording. Only the frames on which a track starts get into the overlay. */
#define BRANCH                                                                                     \
  "queue name=input leaky=downstream max-size-buffers=0 max-size-time=10000000000 ! decodebin ! "  \
  "hipmotion name=motion ! hiptensorconvert ! hipinference name=detector ! "                       \
  "hipdetect name=detect post-messages=false ! hiptrack ! %s "                                     \
  "hipoverlay name=overlay ! videoconvert ! jpegenc ! "                                            \
  "fakesink name=snapshots signal-handoffs=true async=false enable-last-sample=false"
#define CLASSIFIER                                                                                 \
  "hiptensorconvert regions=objects ! hipinference name=classifier ! "                             \
  "hipclassify post-messages=false !"

struct Analysis {
  const Config *config;
  const char *folder;
  Events *events;
  int *frames;
  GstElement *fork;
  GstBus *bus;
  GstElement *branch;       /* the pipeline's; NULL while it waits */
  GTimer *timer;            /* since it started or failed */
  int retry;                /* seconds */
  const GPtrArray *started; /* on the frame that is on its way to a snapshot */
};

/* An error that reached the tee would stop the camera's stream. */
static GstFlowReturn take_picture(GstPad *pad, GstObject *parent, GstBuffer *picture) {
  gst_proxy_pad_chain_default(pad, parent, picture);
  return GST_FLOW_OK;
}

static GstPadProbeReturn on_picture(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info,
                                    G_GNUC_UNUSED gpointer data) {
  return GST_BUFFER_FLAG_IS_SET(info->data, GST_BUFFER_FLAG_DELTA_UNIT) ? GST_PAD_PROBE_DROP
                                                                        : GST_PAD_PROBE_REMOVE;
}

static GstPadProbeReturn on_result(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info,
                                   gpointer data) {
  Analysis *analysis = data;
  if (!(info->type & GST_PAD_PROBE_TYPE_BUFFER)) {
    events_take_event(analysis->events, info->data);
    return GST_PAD_PROBE_OK;
  }
  g_atomic_int_inc(analysis->frames);
  analysis->started = events_take_frame(analysis->events, info->data);
  return analysis->started->len ? GST_PAD_PROBE_OK : GST_PAD_PROBE_DROP;
}

static void on_snapshot(G_GNUC_UNUSED GstElement *sink, GstBuffer *jpeg, G_GNUC_UNUSED GstPad *pad,
                        Analysis *analysis) {
  for (guint i = 0; i < analysis->started->len; i++) {
    g_autoptr(GError) error = NULL;
    if (!storage_save_snapshot(analysis->folder, analysis->started->pdata[i], jpeg, &error))
      g_printerr("%s: %s\n", analysis->config->name, error->message);
  }
}

static GstElement *build(Analysis *analysis, GError **error) {
  g_autofree char *description =
      g_strdup_printf(BRANCH, config_text(analysis->config, "classifier") ? CLASSIFIER : "");
  GstElement *branch = gst_parse_bin_from_description_full(description, FALSE, NULL,
                                                           GST_PARSE_FLAG_FATAL_ERRORS, error);
  if (!branch)
    return NULL;
  config_apply(analysis->config, branch);
  g_object_set(branch, "async-handling", TRUE, NULL);
  g_autoptr(GstElement) input = gst_bin_get_by_name(GST_BIN(branch), "input");
  g_autoptr(GstElement) overlay = gst_bin_get_by_name(GST_BIN(branch), "overlay");
  g_autoptr(GstElement) snapshots = gst_bin_get_by_name(GST_BIN(branch), "snapshots");
  GstPad *pad = gst_ghost_pad_new("sink", input->sinkpads->data);
  gst_pad_set_chain_function(pad, take_picture);
  gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, on_picture, NULL, NULL);
  gst_element_add_pad(branch, pad);
  gst_pad_add_probe(overlay->sinkpads->data,
                    GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, on_result,
                    analysis, NULL);
  g_signal_connect(snapshots, "handoff", G_CALLBACK(on_snapshot), analysis);
  return branch;
}

static void stop(Analysis *analysis) {
  GstElement *branch = g_steal_pointer(&analysis->branch);
  if (!branch)
    return;
  g_autoptr(GstPad) tap = gst_pad_get_peer(branch->sinkpads->data);
  if (tap)
    gst_element_release_request_pad(analysis->fork, tap);
  gst_element_set_state(branch, GST_STATE_NULL);
  gst_bin_remove(GST_BIN(GST_OBJECT_PARENT(branch)), branch);
  events_end_tracks(analysis->events);
}

static void fail(Analysis *analysis) {
  stop(analysis);
  analysis->retry = next_retry(analysis->retry, analysis->timer);
  g_timer_start(analysis->timer);
  g_printerr("%s: only recording; looking for objects again in %d s\n", analysis->config->name,
             analysis->retry);
}

static void start(Analysis *analysis) {
  g_timer_start(analysis->timer);
  if (events_need_restart(analysis->events))
    events_restart(analysis->events);
  g_autoptr(GError) error = NULL;
  GstElement *branch = analysis->branch = build(analysis, &error);
  if (!branch) {
    g_printerr("%s: %s\n", analysis->config->name, error->message);
    fail(analysis);
    return;
  }
  /* Its own state and bus: a pipeline that hears of an error while it starts never plays. */
  gst_element_set_locked_state(branch, TRUE);
  gst_bin_add(GST_BIN(GST_OBJECT_PARENT(analysis->fork)), branch);
  gst_element_set_bus(branch, analysis->bus);
  if (gst_element_set_state(branch, GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE)
    gst_element_link_pads_full(analysis->fork, NULL, branch, "sink", GST_PAD_LINK_CHECK_NOTHING);
}

/* Returns FALSE if there was an error. */
static gboolean print_messages(Analysis *analysis) {
  gboolean is_well = TRUE;
  for (GstMessage *message; (message = gst_bus_pop(analysis->bus)); gst_message_unref(message)) {
    print_message(analysis->config, message);
    is_well &= GST_MESSAGE_TYPE(message) != GST_MESSAGE_ERROR;
  }
  return is_well;
}

void analysis_keep_running(Analysis *analysis) {
  if ((!print_messages(analysis) || events_need_restart(analysis->events)) && analysis->branch)
    fail(analysis);
  else if (!analysis->branch && g_timer_elapsed(analysis->timer, NULL) >= analysis->retry)
    start(analysis);
}

Analysis *analysis_new(const Config *config, const char *folder, Events *events, int *frames,
                       GstElement *fork) {
  Analysis *analysis = g_new(Analysis, 1);
  *analysis =
      (Analysis){config, folder, events, frames, fork, gst_bus_new(), .timer = g_timer_new()};
  return analysis;
}

void analysis_free(Analysis *analysis) {
  stop(analysis);
  print_messages(analysis);
  gst_object_unref(analysis->bus);
  g_timer_destroy(analysis->timer);
  g_free(analysis);
}
