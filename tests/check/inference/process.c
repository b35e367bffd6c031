/* What depends on the machine or on an earlier process: the program runs itself again, as a small
 * gst-launch, in another environment. */
#include <glib/gstdio.h>
#include <utime.h>

#include "camera.h"
#include "hipsim.h"

#define LAUNCH "--launch"
#define SOURCE "videotestsrc num-buffers=2 ! video/x-raw,format=RGB,width=16,height=12 ! "
#define NO_GPU "HIPSIM_DEVICES=0 CUDA_VISIBLE_DEVICES=-1 HIP_VISIBLE_DEVICES=-1"
#define KERNELS "cache/gst-hipvision/kernels"

static char *program;

/* Prints the plugin's errors, warnings and notes, and then the end. */
static int launch(const char *description) {
  gst_init(NULL, NULL);
  GstElement *pipeline = gst_object_ref_sink(gst_parse_launch(description, NULL));
  gst_element_set_state(pipeline, GST_STATE_PLAYING);
  const GstMessageType last = GST_MESSAGE_EOS | GST_MESSAGE_ERROR;
  GstClockTime patience = PATIENCE;
  for (GstMessage *message;
       (message = gst_bus_timed_pop_filtered(pipeline_bus(pipeline), patience,
                                             last | GST_MESSAGE_WARNING | GST_MESSAGE_INFO));
       gst_message_unref(message)) {
    g_autoptr(GError) error = NULL;
    if (GST_MESSAGE_TYPE(message) != GST_MESSAGE_EOS)
      gst_structure_get(gst_message_get_structure(message), "gerror", G_TYPE_ERROR, &error, NULL);
    /* Of a note, gst-launch-1.0 shows the debugging text alone. */
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_INFO)
      g_assert_nonnull(strstr(gst_structure_get_string(gst_message_get_structure(message), "debug"),
                              error->message));
    if (!error || g_str_has_prefix(GST_MESSAGE_SRC_NAME(message), "hip"))
      g_print("%s: %s\n", GST_MESSAGE_TYPE_NAME(message), error ? error->message : "");
    if (GST_MESSAGE_TYPE(message) & last)
      patience = 0;
  }
  if (hipsim_hooks_find() && hipsim_hooks_find()->counters().compilations > 0)
    g_print("compiled\n");
  pipeline_free(pipeline);
  return EXIT_SUCCESS;
}

/* @settings are NAME=VALUE between spaces. Returns what the process printed. */
static char *run(const char *settings, const char *description) {
  g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "GST_REGISTRY_UPDATE", "no", TRUE);
  g_auto(GStrv) words = g_strsplit_set(settings, " =", -1);
  for (char **word = words; *word; word += 2)
    environment = g_environ_setenv(environment, word[0], word[1], TRUE);
  const char *arguments[] = {program, LAUNCH, description, NULL};
  char *output;
  int status;
  fail_unless(g_spawn_sync(NULL, (char **)arguments, environment, G_SPAWN_DEFAULT, NULL, NULL,
                           &output, NULL, &status, NULL));
  fail_unless(g_spawn_check_wait_status(status, NULL), "The process failed after: %s", output);
  return output;
}

static void expect_lines(const char *output, const char *pattern, guint expected) {
  g_auto(GStrv) lines = g_strsplit(output, "\n", -1);
  guint count = 0;
  for (char **line = lines; *line; line++)
    count += g_pattern_match_simple(pattern, *line);
  fail_unless(count == expected, "%u lines, not %u, are like '%s' in:\n%s", count, expected,
              pattern, output);
}

static void expect_failure(const char *settings, const char *description, const char *pattern) {
  g_autofree char *output = run(settings, description);
  expect_lines(output, "error: *", 1);
  expect_lines(output, pattern, 1);
  expect_lines(output, "eos: ", 0);
}

GST_START_TEST(without_onnx_runtime_only_hipinference_fails)
{
  expect_failure("GST_HIPVISION_ONNXRUNTIME=./absent.so",
                 SOURCE CONVERT " backend=cpu ! " INFER " backend=cpu ! fakesink",
                 "error: ONNX Runtime*absent.so*GST_HIPVISION_ONNXRUNTIME");
  expect_failure("GST_HIPVISION_ONNXRUNTIME=libm.so.6",
                 SOURCE CONVERT " backend=cpu ! " INFER " backend=cpu ! fakesink",
                 "error: *OrtGetApiBase*");
  g_autofree char *output =
      run("GST_HIPVISION_ONNXRUNTIME=./absent.so", SOURCE CONVERT " backend=cpu ! fakesink");
  expect_lines(output, "eos: ", 1);
}
GST_END_TEST

GST_START_TEST(without_a_gpu_asking_for_one_is_an_error)
{
  expect_failure(NO_GPU, SOURCE CONVERT " backend=hip ! fakesink", "error: backend=hip*no GPU*");
  expect_failure(NO_GPU, SOURCE CONVERT " vendor=amd ! fakesink", "error: vendor=amd*no GPU*");
  expect_failure(NO_GPU, SOURCE CONVERT " device-id=1 ! fakesink", "error: device-id*no GPU*");
}
GST_END_TEST

GST_START_TEST(without_a_gpu_auto_says_once_that_it_took_the_cpu)
{
  g_autofree char *output = run(NO_GPU, SOURCE CONVERT " ! " INFER " ! hipclassify ! fakesink");
  expect_lines(output, "info: *running on the CPU*", 1);
  expect_lines(output, "info: *the cpu provider*", 1);
  expect_lines(output, "warning: *", 0);
  expect_lines(output, "eos: ", 1);
}
GST_END_TEST

GST_START_TEST(a_gpu_with_a_runtime_for_the_cpu_is_never_passed_over_in_silence)
{
  if (test_backend() != ON_SIMULATOR) {
    skip_test("a runtime without the GPU's provider is tried on the simulator");
    return;
  }
  g_autofree char *output = run("STANDIN_ORT_CPU_ONLY=1", SOURCE CONVERT " ! " INFER " ! fakesink");
  expect_lines(output, "info: *running on HIP simulator*", 1);
  expect_lines(output, "warning: *runs on the CPU*Install*onnxruntime-migraphx*", 1);
  expect_lines(output, "eos: ", 1);
  expect_failure("STANDIN_ORT_CPU_ONLY=1",
                 SOURCE CONVERT " ! " INFER " provider=migraphx ! fakesink",
                 "error: *no migraphx provider*Install*");
}
GST_END_TEST

/* Converts frames with that folder for caches, and checks them against the first such run. */
static void convert_with_cache(const char *folder, gboolean compiles) {
  g_autofree char *path = g_canonicalize_filename(folder, NULL);
  g_autofree char *setting = g_strconcat("XDG_CACHE_HOME=", path, NULL);
  g_autofree char *output = run(setting, SOURCE CONVERT " backend=hip ! filesink location=tensors");
  expect_lines(output, "eos: ", 1);
  expect_lines(output, "compiled", compiles && test_backend() == ON_SIMULATOR);
  if (!g_file_test("expected", G_FILE_TEST_EXISTS)) {
    fail_unless(g_rename("tensors", "expected") == 0);
    return;
  }
  g_autofree char *found = NULL, *expected = NULL;
  gsize size, expected_size;
  fail_unless(g_file_get_contents("tensors", &found, &size, NULL) &&
              g_file_get_contents("expected", &expected, &expected_size, NULL));
  fail_unless(size > 0 && size == expected_size && memcmp(found, expected, size) == 0);
}

static guint64 inode_of(const char *path) {
  GStatBuf status;
  fail_unless(g_stat(path, &status) == 0);
  return status.st_ino;
}

GST_START_TEST(kernels_are_cached_between_processes)
{
  if (test_backend() == ON_CPU) {
    skip_test("the CPU back end compiles nothing");
    return;
  }
  /* More old entries than the cache keeps. */
  for (guint i = 0; i < 600; i++) {
    g_autofree char *path = g_strdup_printf(KERNELS "/old-%u", i);
    write_text(path, "old");
    g_utime(path, &(struct utimbuf){i, i});
  }
  convert_with_cache("cache", TRUE);
  g_autoptr(GDir) folder = g_dir_open(KERNELS, 0, NULL);
  g_autofree char *entry = NULL, *code = NULL;
  guint count = 0;
  for (const char *name; (name = g_dir_read_name(folder)); count++) {
    if (!entry && !g_str_has_prefix(name, "old"))
      entry = g_build_filename(KERNELS, name, NULL);
  }
  assert_equals_int(count, 512);
  fail_unless(entry && !g_file_test(KERNELS "/old-0", G_FILE_TEST_EXISTS));

  /* An entry is written as a new file, so the same inode shows that nothing was compiled. */
  guint64 inode = inode_of(entry);
  convert_with_cache("cache", FALSE);
  assert_equals_uint64(inode_of(entry), inode);

  gsize size;
  fail_unless(g_file_get_contents(entry, &code, &size, NULL));
  code[size / 2] ^= 1;
  write_bytes(entry, code, (gssize)size);
  convert_with_cache("cache", TRUE);
  fail_if(inode_of(entry) == inode);
  write_bytes(entry, code, 10);
  convert_with_cache("cache", TRUE);

  write_text("not-a-folder", "");
  convert_with_cache("not-a-folder", TRUE);
}
GST_END_TEST

static void add_tests(TCase *tests) {
  use_models(tests);
  tcase_add_test(tests, without_onnx_runtime_only_hipinference_fails);
  tcase_add_test(tests, without_a_gpu_asking_for_one_is_an_error);
  tcase_add_test(tests, without_a_gpu_auto_says_once_that_it_took_the_cpu);
  tcase_add_test(tests, a_gpu_with_a_runtime_for_the_cpu_is_never_passed_over_in_silence);
  tcase_add_test(tests, kernels_are_cached_between_processes);
}

int main(int argc, char **argv) {
  if (argc == 3 && g_str_equal(argv[1], LAUNCH))
    return launch(argv[2]);
  program = g_canonicalize_filename(argv[0], NULL);
  return run_suite("process", add_tests, argc, argv);
}
