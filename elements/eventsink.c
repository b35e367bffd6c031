/* hipeventsink: results as lines of JSON, to a file or an MQTT broker. */
#include "elements.h"

#include <gst/base/gstbasesink.h>

#include "base/element.h"
#include "events/file.h"
#include "events/mqtt.h"
#include "events/tracks.h"
#include "files.h"
#include "pipeline.h"

#define MOST_CLOCK_SKEW (5 * G_TIME_SPAN_MINUTE)
#define PATIENCE_FRAMES 100 /* with objects, by which a tracker has reported one */

typedef enum { EMIT_FRAMES, EMIT_TRACKS } HvEmit;
G_DEFINE_ENUM_TYPE(HvEmit, hv_emit, G_DEFINE_ENUM_VALUE(EMIT_FRAMES, "frames"),
                   G_DEFINE_ENUM_VALUE(EMIT_TRACKS, "tracks"))

typedef struct {
  GstBaseSink parent;
  int has_new_source; /* atomic */

  /* Under the object lock. Reading a property never gives these secrets. */
  char *location, *password;
  HvMqtt *mqtt;
  guint64 dropped; /* in the last run, once that has stopped */

  /* The streaming thread's, from READY to PAUSED on: */
  HvEventFile *file;
  HvTracks *tracks; /* NULL for emit=frames */
  HvLineContext context;
  int width, height; /* by the caps; 0 for a payload */
  gboolean camera_time, post_messages;
  gboolean is_within_segment, has_failed, has_drained, has_warned, doubts_clock;
} GstHipEventSink;

HV_DEFINE_ELEMENT(GstHipEventSink, gst_hip_event_sink, hipeventsink, GstBaseSinkClass,
                  GST_TYPE_BASE_SINK)

#define SELF(sink) ((GstHipEventSink *)(sink))

/* It never reads pixels, so it names the kinds of device memory, and frames stay where they are. */
static GstStaticPadTemplate sink_template = GST_STATIC_PAD_TEMPLATE(
    "sink", GST_PAD_SINK, GST_PAD_ALWAYS,
    GST_STATIC_CAPS("video/x-raw(memory:HIPMemory); video/x-raw(memory:CUDAMemory); "
                    "video/x-raw(ANY); " HV_TENSOR_CAPS));

static GObjectSetPropertyFunc store_property;
static GObjectGetPropertyFunc load_property;

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec) {
  gboolean is_location = g_str_equal(spec->name, "location");
  if (!is_location && !g_str_equal(spec->name, "password")) {
    store_property(object, id, value, spec);
    if (g_str_equal(spec->name, "source"))
      g_atomic_int_set(&SELF(object)->has_new_source, TRUE);
    return;
  }
  GST_OBJECT_AUTO_LOCK(object, locker);
  g_set_str(is_location ? &SELF(object)->location : &SELF(object)->password,
            g_value_get_string(value));
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec) {
  GstHipEventSink *self = SELF(object);
  load_property(object, id, value, spec);
  GST_OBJECT_AUTO_LOCK(object, locker);
  HvMqttStatus status =
      self->mqtt ? hv_mqtt_get_status(self->mqtt) : (HvMqttStatus){.dropped = self->dropped};
  if (g_str_equal(spec->name, "location"))
    g_value_take_string(value, hv_location_without_credentials(self->location));
  else if (g_str_equal(spec->name, "connected"))
    g_value_set_boolean(value, status.is_connected);
  else if (g_str_equal(spec->name, "queued"))
    g_value_set_uint(value, status.queued);
  else if (g_str_equal(spec->name, "dropped"))
    g_value_set_uint64(value, status.dropped);
}

static char *copy_secret(GstHipEventSink *self, char *const *secret) {
  GST_OBJECT_AUTO_LOCK(self, locker);
  return g_strdup(*secret);
}

static gboolean open_broker(GstHipEventSink *self, const char *uri, GError **error) {
  g_auto(HvAddress) address = {0};
  g_autofree char *username = NULL, *password_file = NULL;
  g_autofree char *password = copy_secret(self, &self->password);
  guint max_queued;
  g_object_get(self, "username", &username, "password-file", &password_file, "ca-file",
               &address.ca_file, "max-queued", &max_queued, NULL);
  if (!hv_address_parse(&address, uri, error))
    return FALSE;
  if (password_file) {
    g_free(password);
    if (!(password = hv_files_read_text(NULL, password_file, error)))
      return FALSE;
    password[strcspn(password, "\n")] = '\0';
  }
  g_set_str(&address.username, username ?: address.username);
  g_set_str(&address.password, password ?: address.password);
  if (!hv_address_check(&address, error))
    return FALSE;
  HvMqtt *mqtt = hv_mqtt_new(&address, max_queued, GST_ELEMENT(self));
  GST_OBJECT_AUTO_LOCK(self, locker);
  self->mqtt = mqtt;
  return TRUE;
}

static gboolean open_output(GstHipEventSink *self, GError **error) {
  g_autoptr(GstStructure) zones = NULL;
  HvEmit emit;
  g_object_get(self, "zones", &zones, "emit", &emit, "camera-time", &self->camera_time,
               "post-messages", &self->post_messages, NULL);
  self->is_within_segment = self->has_failed = self->has_drained = self->has_warned = FALSE;
  self->doubts_clock = FALSE;
  self->tracks = emit == EMIT_TRACKS ? hv_tracks_new() : NULL;
  if (!(self->context.zones = hv_zones_new(zones, error)))
    return FALSE;
  if (self->camera_time)
    hv_moment_ask_cameras(GST_ELEMENT(self));
  g_autofree char *location = copy_secret(self, &self->location);
  if (hv_location_is_uri(location))
    return open_broker(self, location, error);
  gboolean is_stdout = !location || g_str_equal(location, "-") || g_str_equal(location, "stdout");
  return (self->file = hv_event_file_open(is_stdout ? NULL : location, error)) != NULL;
}

static void post_lines(GstHipEventSink *self, const GString *lines) {
  guint index = 0;
  for (const char *line = lines->str, *end; (end = strchr(line, '\n')); line = end + 1) {
    g_autofree char *json = g_strndup(line, end - line);
    GstStructure *fields = gst_structure_new("hipeventsink", "json", G_TYPE_STRING, json, NULL);
    if (self->tracks)
      hv_tracks_describe_line(self->tracks, index++, fields);
    gst_element_post_message(GST_ELEMENT(self), gst_message_new_element(GST_OBJECT(self), fields));
  }
}

/* Sends the lines for @buffer. With NULL, the open tracks end. */
static gboolean send_lines(GstHipEventSink *self, GstBuffer *buffer) {
  if (self->has_failed)
    return FALSE;
  g_autoptr(GString) lines = g_string_sized_new(256);
  if (g_atomic_int_exchange(&self->has_new_source, FALSE)) {
    g_free(self->context.source);
    g_object_get(self, "source", &self->context.source, NULL);
  }
  if (self->tracks)
    hv_tracks_append(self->tracks, lines, buffer, &self->context);
  else if (buffer)
    hv_frames_append(lines, buffer, &self->context);
  self->has_drained &= lines->len == 0;
  GError *error = NULL;
  self->has_failed = self->mqtt ? !hv_mqtt_publish(self->mqtt, lines)
                                : lines->len && !hv_event_file_write(self->file, lines, &error);
  if (error)
    hv_element_post_error(GST_ELEMENT(self), error);
  if (self->post_messages && !self->has_failed)
    post_lines(self, lines);
  return !self->has_failed;
}

/* Ends the open tracks, and gives the broker its time. Returns how many events it still lacks. */
static guint finish(GstHipEventSink *self) {
  if (!send_lines(self, NULL) || !self->mqtt || self->has_drained)
    return 0;
  GstClockTime timeout;
  g_object_get(self, "drain-timeout", &timeout, NULL);
  self->has_drained = TRUE;
  self->has_failed = !hv_mqtt_drain(self->mqtt, timeout);
  return self->has_failed ? 0 : hv_mqtt_get_status(self->mqtt).queued;
}

static void finish_at_stop(GstHipEventSink *self) {
  guint left = finish(self);
  if (!left)
    return;
  GST_ELEMENT_WARNING(self, RESOURCE, WRITE,
                      ("%u events had not reached the MQTT broker after drain-timeout", left),
                      (NULL));
  /* Few programs still read the bus while they stop. */
  g_message("%s stopped with %u events that never reached the MQTT broker", GST_OBJECT_NAME(self),
            left);
}

static void finish_at_end(GstHipEventSink *self) {
  finish(self);
  if (!self->mqtt || self->has_failed)
    return;
  HvMqttStatus status = hv_mqtt_get_status(self->mqtt);
  if (status.queued || status.dropped)
    GST_ELEMENT_ERROR(self, RESOURCE, WRITE,
                      ("%" G_GUINT64_FORMAT " events had not reached the MQTT broker at the end: "
                       "%u were still queued after drain-timeout, and the rest dropped",
                       status.queued + status.dropped, status.queued),
                      (NULL));
}

/* A tracker leaves no sign on a frame until it reports a track, so its absence is only a guess. */
static void miss_tracker(GstHipEventSink *self, guint64 patience) {
  guint64 frames = self->tracks ? hv_tracks_count_untracked_frames(self->tracks) : 0;
  if (frames < patience || self->has_warned)
    return;
  self->has_warned = TRUE;
  GST_ELEMENT_WARNING(self, STREAM, FORMAT,
                      ("%" G_GUINT64_FORMAT " frames had objects, but none had a track. "
                       "emit=tracks needs a tracker upstream, such as hiptrack",
                       frames),
                      (NULL));
}

static void check_clock(GstHipEventSink *self) {
  const HvMoment *moment = &self->context.moment;
  if (!moment->is_cameras || self->doubts_clock)
    return;
  gint64 skew = moment->time - g_get_real_time();
  if (ABS(skew) <= MOST_CLOCK_SKEW)
    return;
  self->doubts_clock = TRUE;
  g_autofree char *time = hv_moment_format(moment, "%F %T");
  GST_ELEMENT_WARNING(self, STREAM, FORMAT,
                      ("By the camera's clock it is %s UTC, and the events say so. If that is "
                       "wrong, set its clock, or camera-time=false",
                       time),
                      (NULL));
}

static void close_output(GstHipEventSink *self) {
  GST_OBJECT_LOCK(self);
  HvMqtt *mqtt = g_steal_pointer(&self->mqtt);
  GST_OBJECT_UNLOCK(self);
  HvMqttStatus last = mqtt ? hv_mqtt_free(mqtt) : (HvMqttStatus){0};
  GST_OBJECT_LOCK(self);
  self->dropped = last.dropped + last.queued;
  GST_OBJECT_UNLOCK(self);
  g_clear_pointer(&self->file, hv_event_file_close);
  g_clear_pointer(&self->tracks, hv_tracks_free);
  g_clear_pointer(&self->context.zones, hv_zones_free);
}

/* Not in GstBaseSink's start, which comes before READY, where location may still change, and whose
 * failure posts a second error. */
static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition) {
  GstHipEventSink *self = SELF(element);
  gboolean starts = transition == GST_STATE_CHANGE_READY_TO_PAUSED;
  gboolean stops = transition == GST_STATE_CHANGE_PAUSED_TO_READY;
  GError *error = NULL;
  GstStateChangeReturn result = GST_STATE_CHANGE_FAILURE;
  if (starts && !open_output(self, &error))
    hv_element_post_error(element, error);
  else
    result = GST_ELEMENT_CLASS(gst_hip_event_sink_parent_class)->change_state(element, transition);
  if (stops)
    finish_at_stop(self);
  if (stops || (starts && result == GST_STATE_CHANGE_FAILURE))
    close_output(self);
  return result;
}

static gboolean set_caps(GstBaseSink *sink, GstCaps *caps) {
  GstHipEventSink *self = SELF(sink);
  self->width = self->height = 0;
  if (!hv_caps_are_payload(caps)) {
    const GstStructure *fields = gst_caps_get_structure(caps, 0);
    gst_structure_get_int(fields, "width", &self->width);
    gst_structure_get_int(fields, "height", &self->height);
  }
  return TRUE;
}

static gboolean propose_allocation(G_GNUC_UNUSED GstBaseSink *sink, GstQuery *query) {
  gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL);
  gst_query_add_allocation_meta(query, GST_VIDEO_CROP_META_API_TYPE, NULL);
  return TRUE;
}

static GstFlowReturn render(GstBaseSink *sink, GstBuffer *buffer) {
  GstHipEventSink *self = SELF(sink);
  if (self->tracks && !self->width) {
    GST_ELEMENT_ERROR(self, STREAM, FORMAT, ("emit=tracks takes video frames, not a payload"),
                      (NULL));
    return GST_FLOW_ERROR;
  }
  /* With a crop meta, the buffer is larger than the caps say. */
  const GstVideoMeta *layout = self->width ? gst_buffer_get_video_meta(buffer) : NULL;
  self->context.width = layout ? (int)layout->width : self->width;
  self->context.height = layout ? (int)layout->height : self->height;
  self->context.moment = hv_moment_of(
      buffer, self->is_within_segment ? &self->context.moment : NULL, self->camera_time);
  self->is_within_segment = TRUE;
  check_clock(self);
  miss_tracker(self, PATIENCE_FRAMES);
  return send_lines(self, buffer) ? GST_FLOW_OK : GST_FLOW_ERROR;
}

static gboolean event(GstBaseSink *sink, GstEvent *event) {
  if (GST_EVENT_TYPE(event) == GST_EVENT_SEGMENT)
    SELF(sink)->is_within_segment = FALSE;
  if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP)
    send_lines(SELF(sink), NULL);
  if (GST_EVENT_TYPE(event) == GST_EVENT_EOS) {
    miss_tracker(SELF(sink), 1);
    finish_at_end(SELF(sink));
    hv_repeat_playing(GST_ELEMENT(sink));
  }
  return GST_BASE_SINK_CLASS(gst_hip_event_sink_parent_class)->event(sink, event);
}

static void finalize(GObject *object) {
  g_free(SELF(object)->location);
  g_free(SELF(object)->password);
  g_free(SELF(object)->context.source);
  G_OBJECT_CLASS(gst_hip_event_sink_parent_class)->finalize(object);
}

static void install_properties(GObjectClass *klass) {
  hv_properties_install(
      klass,
      g_param_spec_string("location", "Location",
                          "A file to append to, or mqtt[s]://[user:password@]host[:port]/topic, in "
                          "place of the standard output. It reads back without credentials",
                          NULL, HV_PARAM_READY),
      g_param_spec_string("source", "Source", "A name for the camera, which each line carries",
                          NULL, HV_PARAM_PLAYING),
      g_param_spec_enum("emit", "Emit", "A line for each frame, or for each track's start and end",
                        hv_emit_get_type(), EMIT_FRAMES, HV_PARAM_READY),
      g_param_spec_boxed("zones", "Zones",
                         "Named polygons in fractions of the frame, such as "
                         "zones,porch=<<0,0>,<1,0>,<1,1>>",
                         GST_TYPE_STRUCTURE, HV_PARAM_READY),
      g_param_spec_boolean("camera-time", "Camera time",
                           "Ask RTSP cameras for their time, and give that where a frame has it",
                           TRUE, HV_PARAM_READY),
      g_param_spec_boolean("post-messages", "Post messages", "Also post each line on the bus",
                           FALSE, HV_PARAM_READY),
      g_param_spec_string("username", "User name", "For the broker", NULL, HV_PARAM_READY),
      g_param_spec_string("password", "Password", "For the broker. It never reads back", NULL,
                          HV_PARAM_READY),
      g_param_spec_string("password-file", "Password file",
                          "A file whose first line is the password", NULL, HV_PARAM_READY),
      g_param_spec_string("ca-file", "CA file",
                          "The certificates that mqtts:// trusts, in place of the system's", NULL,
                          HV_PARAM_READY),
      g_param_spec_uint("max-queued", "Most queued",
                        "How many events may wait for the broker before the oldest are dropped", 1,
                        1000000, 10000, HV_PARAM_READY),
      g_param_spec_uint64("drain-timeout", "Drain timeout",
                          "How long queued events may hold up the end or a stop, in nanoseconds", 0,
                          3600 * GST_SECOND, 5 * GST_SECOND, HV_PARAM_PLAYING),
      g_param_spec_boolean("connected", "Connected", "Whether the broker is connected", FALSE,
                           HV_PARAM_READ_ONLY),
      g_param_spec_uint("queued", "Queued", "How many events the broker has yet to acknowledge", 0,
                        G_MAXUINT, 0, HV_PARAM_READ_ONLY),
      g_param_spec_uint64("dropped", "Dropped", "How many events the broker will never get", 0,
                          G_MAXUINT64, 0, HV_PARAM_READ_ONLY),
      NULL);
  store_property = klass->set_property;
  load_property = klass->get_property;
  klass->set_property = set_property;
  klass->get_property = get_property;
}

static void gst_hip_event_sink_class_init(GstBaseSinkClass *klass) {
  G_OBJECT_CLASS(klass)->finalize = finalize;
  GST_ELEMENT_CLASS(klass)->change_state = change_state;
  klass->event = event;
  klass->set_caps = set_caps;
  klass->propose_allocation = propose_allocation;
  klass->render = render;
  gst_element_class_add_static_pad_template(GST_ELEMENT_CLASS(klass), &sink_template);
  gst_element_class_set_static_metadata(
      GST_ELEMENT_CLASS(klass), "HIP event sink", "Sink/Analyzer",
      "Writes results as lines of JSON, to a file or an MQTT broker", HV_AUTHORS);
  install_properties(G_OBJECT_CLASS(klass));
}

/* Waiting for a first frame would let one silent camera hold up the other branches. The last sample
 * would keep a frame from its decoder. */
static void gst_hip_event_sink_init(GstHipEventSink *self) {
  gst_base_sink_set_sync(&self->parent, FALSE);
  gst_base_sink_set_async_enabled(&self->parent, FALSE);
  gst_base_sink_set_last_sample_enabled(&self->parent, FALSE);
}
