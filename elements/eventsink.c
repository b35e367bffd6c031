/* hipeventsink: results as lines of JSON. */
#include "elements.h"

#include <errno.h>
#include <gst/base/gstbasesink.h>
#include <gst/video/video.h>
#include <stdio.h>

#include "base/properties.h"
#include "error.h"
#include "results/events.h"
#include "tensor/caps.h"

typedef struct {
  GstBaseSink parent;
  char *location; /* NULL for the standard output */
  FILE *file;
  GString *lines;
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

static gboolean stop(GstBaseSink *sink) {
  GstHipEventSink *self = SELF(sink);
  if (self->file && self->file != stdout)
    fclose(self->file);
  self->file = NULL;
  g_clear_pointer(&self->location, g_free);
  g_string_free(g_steal_pointer(&self->lines), TRUE);
  return TRUE;
}

static gboolean start(GstBaseSink *sink) {
  GstHipEventSink *self = SELF(sink);
  g_autofree char *location = NULL;
  g_object_get(self, "location", &location, NULL);
  if (!location || g_str_equal(location, "-") || g_str_equal(location, "stdout")) {
    self->file = stdout;
  } else if (strstr(location, "://")) {
    /* Only the scheme is repeated, since the rest may hold a password. */
    GST_ELEMENT_ERROR(self, RESOURCE, SETTINGS,
                      ("location takes the path of a file, but is a URI of the kind %s",
                       g_uri_peek_scheme(location) ?: "?"),
                      (NULL));
    return FALSE;
  } else if (!(self->file = fopen(location, "ae"))) {
    GST_ELEMENT_ERROR(self, RESOURCE, OPEN_WRITE,
                      ("%s could not be opened: %s", location, g_strerror(errno)), (NULL));
    return FALSE;
  } else {
    /* One write for each frame keeps lines whole where several cameras append to one file. */
    setvbuf(self->file, NULL, _IONBF, 0);
    self->location = g_steal_pointer(&location);
  }
  self->lines = g_string_new(NULL);
  return TRUE;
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
  GString *lines = g_string_truncate(self->lines, 0);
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

static void gst_hip_event_sink_class_init(GstBaseSinkClass *klass) {
  klass->start = start;
  klass->stop = stop;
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
