#include "support.h"

#include <stdio.h>

#define PATIENCE (240 * GST_SECOND)
#define EXIT_SKIPPED 77

Backend test_backend(void) {
  const char *name = g_getenv("HV_TEST_BACKEND") ?: "cpu";
  return g_str_equal(name, "gpu") ? ON_GPU : g_str_equal(name, "simulator") ? ON_SIMULATOR : ON_CPU;
}

HipsimCounters counters(void) {
  if (test_backend() != ON_SIMULATOR)
    return (HipsimCounters){0};
  const HipsimHooks *simulator = hipsim_hooks_find();
  fail_unless(simulator, "The simulator is not loaded");
  return simulator->counters();
}

void skip_test(const char *format, ...) {
  va_list args;
  va_start(args, format);
  g_autofree char *reason = g_strdup_vprintf(format, args);
  va_end(args);
  printf("SKIP: %s\n", reason);
}

char *shared_file(const char *path) {
  g_autofree char *file =
      g_build_filename(g_getenv("HV_SHARED_DATA") ?: "../shared/data", path, NULL);
  if (g_file_test(file, G_FILE_TEST_EXISTS))
    return g_steal_pointer(&file);
  skip_test("the outside test data has no %s", path);
  return NULL;
}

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
    g_autoptr(GError) error = NULL;
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR)
      gst_message_parse_error(message, &error, NULL);
    fail_if(error, "%s: %s", GST_MESSAGE_SRC_NAME(message), error ? error->message : "");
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

static gboolean has_device(void) {
  g_autoptr(GstElement) element = gst_element_factory_make("hipshape", NULL);
  gst_util_set_object_arg(G_OBJECT(element), "backend", "hip");
  gboolean found = gst_element_set_state(element, GST_STATE_READY) == GST_STATE_CHANGE_SUCCESS;
  gst_element_set_state(element, GST_STATE_NULL);
  return found;
}

int run_suite(const char *name, void (*add_tests)(TCase *tests), int argc, char **argv) {
  g_setenv("CK_FORK", "no", TRUE);
  gst_check_init(&argc, &argv);
  if (test_backend() == ON_GPU && !has_device()) {
    skip_test("%s needs a GPU", name);
    return EXIT_SKIPPED;
  }
  Suite *suite = suite_create(name);
  TCase *tests = tcase_create(name);
  suite_add_tcase(suite, tests);
  add_tests(tests);
  return gst_check_run_suite(suite, name, name) != 0;
}
