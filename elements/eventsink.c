/* hipeventsink: results as lines of JSON. */
#include "elements.h"

#include <errno.h>
#include <gst/base/gstbasesink.h>
#include <gst/video/video.h>
#include <stdio.h>

#include "base/context.h"
#include "base/properties.h"
#include "error.h"
#include "events/events.h"
#include "tensor/caps.h"

typedef struct {
  GstBaseSink parent;
  char *location; /* NULL for the standard output */
  FILE *file;
  gboolean is_payload;
} GstHipEventSink;

HV_DEFINE_ELEMENT(GstHipEventSink, gst_hip_event_sink, hipeventsink, GstBaseSinkClass,
                  GST_TYPE_BASE_SINK)

#define SELF(sink) ((GstHipEventSink *)(sink))

/* It never reads pixels, so it names the kinds of device memory, and frames stay where they are. */
static GstStaticPadTemplate sink_template = GST_STATIC_PAD_TEMPLATE(
    "sink", GST_PAD_SINK, GST_PAD_ALWAYS,
    GST_STATIC_CAPS("video/x-raw(memory:HIPMemory); video/x-raw(memory:CUDAMemory); "
                    "video/x-raw(ANY); " HV_TENSOR_CAPS));

static void close_output(GstHipEventSink *self) {
  if (self->file && self->file != stdout)
    fclose(self->file);
  self->file = NULL;
  g_clear_pointer(&self->location, g_free);
}

/* As a full disk or a power cut leaves it. */
static gboolean ends_within_a_line(const char *path) {
  FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "re") : NULL;
  if (!file)
    return FALSE;
  gboolean cut = fseek(file, -1, SEEK_END) == 0 && fgetc(file) != '\n';
  fclose(file);
  return cut;
}

static gboolean open_output(GstHipEventSink *self) {
  g_autofree char *location = NULL;
  g_object_get(self, "location", &location, NULL);
  if (!location || g_str_equal(location, "-") || g_str_equal(location, "stdout")) {
    self->file = stdout;
    return TRUE;
  }
  if (strstr(location, "://")) {
    /* Only the scheme is repeated, since the rest may hold a password. */
    GST_ELEMENT_ERROR(self, RESOURCE, SETTINGS,
                      ("location takes the path of a file, but is a URI of the kind %s",
                       g_uri_peek_scheme(location) ?: "?"),
                      (NULL));
    return FALSE;
  }
  if (!(self->file = fopen(location, "ae"))) {
    GST_ELEMENT_ERROR(self, RESOURCE, OPEN_WRITE,
                      ("%s could not be opened: %s", location, g_strerror(errno)), (NULL));
    return FALSE;
  }
  /* One write for each frame keeps lines whole where several cameras append to one file. */
  setvbuf(self->file, NULL, _IONBF, 0);
  if (ends_within_a_line(location))
    fputc('\n', self->file);
  self->location = g_steal_pointer(&location);
  return TRUE;
}

/* Not in GstBaseSink's start, which comes before READY, where location may still change, and whose
 * failure posts a second error. */
static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition) {
  gboolean starts = transition == GST_STATE_CHANGE_READY_TO_PAUSED;
  if (starts && !open_output(SELF(element)))
    return GST_STATE_CHANGE_FAILURE;
  GstStateChangeReturn result =
      GST_ELEMENT_CLASS(gst_hip_event_sink_parent_class)->change_state(element, transition);
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY ||
      (starts && result == GST_STATE_CHANGE_FAILURE))
    close_output(SELF(element));
  return result;
}

static gboolean set_caps(GstBaseSink *sink, GstCaps *caps) {
  SELF(sink)->is_payload = hv_caps_are_payload(caps);
  return TRUE;
}

static gboolean propose_allocation(G_GNUC_UNUSED GstBaseSink *sink, GstQuery *query) {
  gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL);
  gst_query_add_allocation_meta(query, GST_VIDEO_CROP_META_API_TYPE, NULL);
  return TRUE;
}

static GstFlowReturn render(GstBaseSink *sink, GstBuffer *buffer) {
  GstHipEventSink *self = SELF(sink);
  g_autoptr(GString) lines = g_string_sized_new(256);
  g_autofree char *source = NULL;
  g_object_get(self, "source", &source, NULL);
  hv_events_append(lines, buffer, self->is_payload, source);
  if (fwrite(lines->str, 1, lines->len, self->file) == lines->len && fflush(self->file) == 0)
    return GST_FLOW_OK;
  GST_ELEMENT_ERROR(self, RESOURCE, WRITE,
                    ("Events could not be written to %s: %s",
                     self->location ?: "the standard output", g_strerror(errno)),
                    (NULL));
  return GST_FLOW_ERROR;
}

/* GstBin passes the end on only if the last state change that it finished posting was to PLAYING.
 * With no sink that prerolls, the one to PAUSED, from decodebin's thread, can finish later. */
static gboolean event(GstBaseSink *sink, GstEvent *event) {
  if (GST_EVENT_TYPE(event) == GST_EVENT_EOS) {
    g_autoptr(GstObject) top = hv_top_parent(sink);
    GST_OBJECT_LOCK(top);
    gboolean plays =
        GST_STATE(top) == GST_STATE_PLAYING && GST_STATE_PENDING(top) == GST_STATE_VOID_PENDING;
    GST_OBJECT_UNLOCK(top);
    if (plays)
      gst_element_post_message(
          GST_ELEMENT(top), gst_message_new_state_changed(top, GST_STATE_PLAYING, GST_STATE_PLAYING,
                                                          GST_STATE_VOID_PENDING));
  }
  return GST_BASE_SINK_CLASS(gst_hip_event_sink_parent_class)->event(sink, event);
}

static void gst_hip_event_sink_class_init(GstBaseSinkClass *klass) {
  GST_ELEMENT_CLASS(klass)->change_state = change_state;
  klass->event = event;
  klass->set_caps = set_caps;
  klass->propose_allocation = propose_allocation;
  klass->render = render;
  gst_element_class_add_static_pad_template(GST_ELEMENT_CLASS(klass), &sink_template);
  gst_element_class_set_static_metadata(GST_ELEMENT_CLASS(klass), "HIP event sink", "Sink/Analyzer",
                                        "Writes each frame's results as a line of JSON",
                                        HV_AUTHORS);
  hv_properties_install(klass,
                        g_param_spec_string("location", "Location",
                                            "A file to append to, in place of the standard output",
                                            NULL, HV_PARAM_READY),
                        g_param_spec_string("source", "Source",
                                            "A name for the camera, which each line carries", NULL,
                                            HV_PARAM_PLAYING),
                        NULL);
}

/* Waiting for a first frame would let one silent camera hold up the other branches. The last sample
 * would keep a frame from its decoder. */
static void gst_hip_event_sink_init(GstHipEventSink *self) {
  gst_base_sink_set_sync(&self->parent, FALSE);
  gst_base_sink_set_async_enabled(&self->parent, FALSE);
  gst_base_sink_set_last_sample_enabled(&self->parent, FALSE);
}
