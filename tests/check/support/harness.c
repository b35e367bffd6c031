#include "support.h"

static void choose_backend(const GValue *item, G_GNUC_UNUSED gpointer data) {
  GObject *element = g_value_get_object(item);
  int backend = -1;
  if (g_object_class_find_property(G_OBJECT_GET_CLASS(element), "backend"))
    g_object_get(element, "backend", &backend, NULL);
  if (backend == 0)
    gst_util_set_object_arg(element, "backend", test_backend() == ON_CPU ? "cpu" : "hip");
}

static void choose_backends(GstElement *bin) {
  GstIterator *elements = gst_bin_iterate_recurse(GST_BIN(bin));
  gst_iterator_foreach(elements, choose_backend, NULL);
  gst_iterator_free(elements);
}

GstHarness *harness_new(const char *format, ...) {
  va_list args;
  va_start(args, format);
  g_autofree char *description = g_strdup_vprintf(format, args);
  va_end(args);
  g_autoptr(GError) error = NULL;
  g_autoptr(GstElement) bin = gst_parse_bin_from_description(description, TRUE, &error);
  fail_if(error, "%s: %s", description, error ? error->message : "");
  gst_object_ref_sink(bin);
  choose_backends(bin);
  g_autoptr(GstBus) bus = gst_bus_new();
  gst_element_set_bus(bin, bus);
  GstHarness *harness = gst_harness_new_with_element(bin, "sink", "src");
  gst_harness_set_live(harness, FALSE);
  return harness;
}

void harness_free(GstHarness *harness) {
  /* Messages refer to the bin, which refers to the bus. */
  gst_bus_set_flushing(harness_bus(harness), TRUE);
  gst_harness_teardown(harness);
}

GstElement *pipeline_new(const char *format, ...) {
  va_list args;
  va_start(args, format);
  g_autofree char *description = g_strdup_vprintf(format, args);
  va_end(args);
  g_autoptr(GError) error = NULL;
  GstElement *pipeline = gst_parse_launch(description, &error);
  fail_if(error, "%s: %s", description, error ? error->message : "");
  choose_backends(pipeline);
  return gst_object_ref_sink(pipeline);
}

GstBus *harness_bus(GstHarness *harness) {
  return GST_ELEMENT_BUS(harness->element);
}

GstBus *pipeline_bus(GstElement *pipeline) {
  return GST_ELEMENT_BUS(pipeline);
}

GObject *harness_child(GstHarness *harness, const char *name) {
  GstElement *child = gst_bin_get_by_name(GST_BIN(harness->element), name);
  gst_object_unref(child);
  return G_OBJECT(child);
}

static void refuse_error(GstMessage *message) {
  g_autoptr(GError) error = NULL;
  if (message && GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR)
    gst_message_parse_error(message, &error, NULL);
  fail_if(error, "%s: %s", GST_MESSAGE_SRC_NAME(message), error->message);
}

GstMessage *await_message(GstBus *bus, GstMessageType types) {
  GstMessage *message = gst_bus_timed_pop_filtered(bus, PATIENCE, types | GST_MESSAGE_ERROR);
  fail_unless(message, "No message came");
  if (!(types & GST_MESSAGE_ERROR))
    refuse_error(message);
  return message;
}

void expect_no_error(GstBus *bus) {
  refuse_error(gst_bus_pop_filtered(bus, GST_MESSAGE_ERROR));
}

void send_caps(GstHarness *harness, GstCaps *caps) {
  g_autoptr(GstCaps) current = gst_pad_get_current_caps(harness->srcpad);
  if (current && gst_caps_is_equal(current, caps))
    gst_caps_unref(caps);
  else
    gst_harness_set_src_caps(harness, caps);
}

void push(GstHarness *harness, GstBuffer *buffer) {
  GstFlowReturn flow = gst_harness_push(harness, buffer);
  if (flow != GST_FLOW_OK)
    expect_no_error(harness_bus(harness));
  fail_unless(flow == GST_FLOW_OK, "%s", gst_flow_get_name(flow));
}

GstBuffer *pull(GstHarness *harness) {
  GstBuffer *buffer = gst_harness_try_pull(harness);
  fail_unless(buffer, "Nothing came out");
  return buffer;
}

GstBuffer *exchange(GstHarness *harness, GstBuffer *buffer) {
  push(harness, buffer);
  return pull(harness);
}

GstBuffer *pass_buffer(GstHarness *harness, GstBuffer *buffer) {
  push(harness, buffer);
  GstBuffer *result = gst_harness_pull(harness);
  fail_unless(result, "Nothing came out");
  return result;
}

void flush(GstHarness *harness) {
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  fail_unless(gst_harness_push_event(harness, gst_event_new_flush_start()));
  fail_unless(gst_harness_push_event(harness, gst_event_new_flush_stop(TRUE)));
  fail_unless(gst_harness_push_event(harness, gst_event_new_segment(&segment)));
}

void play_to_end(GstElement *pipeline) {
  GstBus *bus = pipeline_bus(pipeline);
  GQueue others = G_QUEUE_INIT;
  GstMessage *message;
  gst_element_set_state(pipeline, GST_STATE_PLAYING);
  while ((message = gst_bus_timed_pop(bus, PATIENCE)) &&
         GST_MESSAGE_TYPE(message) != GST_MESSAGE_EOS) {
    refuse_error(message);
    g_queue_push_tail(&others, message);
  }
  fail_unless(message, "The pipeline did not end");
  gst_message_unref(message);
  while ((message = g_queue_pop_head(&others)))
    gst_bus_post(bus, message);
}

void pipeline_free(GstElement *pipeline) {
  gst_element_set_state(pipeline, GST_STATE_NULL);
  gst_bus_set_flushing(pipeline_bus(pipeline), TRUE);
  gst_object_unref(pipeline);
}

static gboolean is_ours(GstMessage *message) {
  GstElementFactory *factory = gst_element_get_factory(GST_ELEMENT(GST_MESSAGE_SRC(message)));
  return g_strcmp0(gst_plugin_feature_get_plugin_name(GST_PLUGIN_FEATURE(factory)), "hipvision") ==
         0;
}

void expect_error(GstBus *bus, ...) {
  g_autoptr(GstMessage) message = gst_bus_timed_pop_filtered(bus, PATIENCE, GST_MESSAGE_ERROR);
  g_autoptr(GError) error = NULL;
  fail_unless(message, "No error came");
  gst_message_parse_error(message, &error, NULL);
  fail_unless(is_ours(message), "%s: %s", GST_MESSAGE_SRC_NAME(message), error->message);
  va_list texts;
  va_start(texts, bus);
  for (const char *text; (text = va_arg(texts, const char *));)
    fail_unless(strstr(error->message, text), "'%s' is not in: %s", text, error->message);
  va_end(texts);
  for (GstMessage *other; (other = gst_bus_pop_filtered(bus, GST_MESSAGE_ERROR));
       gst_message_unref(other))
    fail_if(is_ours(other), "%s posted a second error", GST_MESSAGE_SRC_NAME(other));
}

static void push_refused(GstHarness *harness, GstBuffer *buffer, const char *cause,
                         const char *detail) {
  GstFlowReturn flow = gst_harness_push(harness, buffer);
  fail_unless(flow == GST_FLOW_ERROR, "%s, instead of '%s'", gst_flow_get_name(flow), cause);
  expect_error(harness_bus(harness), cause, detail, NULL);
  fail_unless_equals_int(gst_harness_buffers_in_queue(harness), 0);
}

void expect_refusal(GstHarness *harness, GstBuffer *buffer, const char *cause) {
  push_refused(harness, buffer, cause, NULL);
}

void end_with_refusal(GstHarness *harness, GstBuffer *buffer, const char *cause,
                      const char *detail) {
  push_refused(harness, buffer, cause, detail);
  harness_free(harness);
}
