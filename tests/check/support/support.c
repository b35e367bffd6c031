#include "support.h"

#include <stdio.h>

Backend test_backend(void) {
  const char *const names[] = {[ON_CPU] = "cpu", [ON_SIMULATOR] = "simulator", [ON_GPU] = "gpu"};
  const char *name = g_getenv("HV_TEST_BACKEND") ?: "cpu";
  for (Backend backend = ON_CPU; backend <= ON_GPU; backend++) {
    if (g_str_equal(name, names[backend]))
      return backend;
  }
  g_error("HV_TEST_BACKEND is cpu, simulator or gpu, and not %s", name);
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

static gboolean has_device(void) {
  g_autoptr(GstElement) element = gst_element_factory_make("hipshape", NULL);
  if (!element)
    g_error("GST_PLUGIN_PATH does not lead to the plugin");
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
