#include "camera.h"

#include <gst/analytics/analytics.h>
#include <gst/video/video.h>
#include <math.h>
#include <unistd.h>

static const StandinOrtHooks *find_standin(void) {
  return standin_ort_hooks_load(g_getenv("GST_HIPVISION_ONNXRUNTIME"));
}

const StandinOrtHooks *need_standin(void) {
  const StandinOrtHooks *standin = find_standin();
  if (!standin)
    skip_test("holding, failing or watching the model needs the stand-in for ONNX Runtime");
  return standin;
}

/* A failed test leaves its elements running. The end of the next test, and the exit, would wait for
 * their tasks with the failure still unreported. */
static int living_elements;

static void count_death(G_GNUC_UNUSED gpointer data, G_GNUC_UNUSED GObject *element) {
  g_atomic_int_add(&living_elements, -1);
}

static gboolean count_birth(G_GNUC_UNUSED GSignalInvocationHint *hint, G_GNUC_UNUSED guint count,
                            const GValue *arguments, G_GNUC_UNUSED gpointer data) {
  g_atomic_int_inc(&living_elements);
  g_object_weak_ref(g_value_get_object(&arguments[1]), count_death, NULL);
  return TRUE;
}

static void refuse_leftovers(void) {
  fail_if(g_atomic_int_get(&living_elements) > 0, "Not run, as an earlier test left elements");
}

static void cut_exit_short(void) {
  if (g_atomic_int_get(&living_elements) > 0) {
    g_print("A test left elements behind\n");
    _exit(EXIT_FAILURE);
  }
}

static void prepare(void) {
  write_onnx("colour.onnx", COLOUR_MODEL("n,3,8,8"));
  write_onnx("negate.onnx", ROWS_MODEL("Neg", "n"));
  if (find_standin())
    find_standin()->reset();
}

void use_models(TCase *tests) {
  g_type_class_unref(g_type_class_ref(GST_TYPE_BIN));
  g_signal_add_emission_hook(g_signal_lookup("element-added", GST_TYPE_BIN), 0, count_birth, NULL,
                             NULL);
  atexit(cut_exit_short);
  tcase_add_checked_fixture(tests, refuse_leftovers, NULL);
  use_scratch_folder(tests);
  tcase_add_checked_fixture(tests, prepare, NULL);
}

guint64 stat_of(GstElement *bin, const char *field) {
  GstIterator *elements = gst_bin_iterate_all_by_element_factory_name(GST_BIN(bin), "hipinference");
  g_auto(GValue) element = G_VALUE_INIT;
  fail_unless(gst_iterator_next(elements, &element) == GST_ITERATOR_OK);
  gst_iterator_free(elements);
  g_autoptr(GstStructure) stats = NULL;
  g_object_get(g_value_get_object(&element), "stats", &stats, NULL);
  GValue number = G_VALUE_INIT;
  fail_unless(gst_structure_has_field(stats, field), "The stats have no %s", field);
  g_value_transform(gst_structure_get_value(stats, field), g_value_init(&number, G_TYPE_UINT64));
  return g_value_get_uint64(&number);
}

static GstBuffer *stamp(GstBuffer *buffer, guint number) {
  GST_BUFFER_PTS(buffer) = number * FRAME_TIME;
  GST_BUFFER_DURATION(buffer) = FRAME_TIME;
  return buffer;
}

GstBuffer *floats_new(const float *values, guint count, guint number) {
  return stamp(count ? gst_buffer_new_memdup(values, count * sizeof *values) : gst_buffer_new(),
               number);
}

void expect_floats(GstBuffer *buffer, const float *values, guint count) {
  GstMapInfo map;
  fail_unless(buffer && gst_buffer_map(buffer, &map, GST_MAP_READ));
  assert_equals_int(map.size, count * sizeof *values);
  for (guint i = 0; i < count; i++) {
    float found = ((const float *)map.data)[i];
    fail_unless(fabsf(found - values[i]) < 0.01f, "Value %u is %g, not %g", i, found, values[i]);
  }
  gst_buffer_unmap(buffer, &map);
}

GstHarness *rows_harness_new(const char *properties) {
  GstHarness *harness = harness_new("hipinference model=negate.onnx %s", properties);
  gst_harness_set_src_caps_str(harness, "tensor/strided,type=float32,dims=<0,4>");
  return harness;
}

static float *number_rows(guint start, guint count, float sign) {
  float *values = g_new(float, 4 * count + 1);
  for (guint i = 0; i < 4 * count; i++)
    values[i] = sign * ((float)start + (float)i / 4);
  return values;
}

GstBuffer *rows_new(guint start, guint count, float sign) {
  g_autofree float *values = number_rows(start, count, sign);
  return floats_new(values, 4 * count, start);
}

void push_rows(GstHarness *harness, guint start, guint count) {
  push(harness, rows_new(start, count, 1));
}

static GstBuffer *pull_number(GstHarness *harness, guint number) {
  GstBuffer *buffer = gst_harness_pull(harness);
  if (!buffer)
    expect_no_error(harness_bus(harness));
  fail_unless(buffer, "Buffer %u did not come", number);
  assert_equals_uint64(GST_BUFFER_PTS(buffer), number * FRAME_TIME);
  assert_equals_uint64(GST_BUFFER_DURATION(buffer), FRAME_TIME);
  return buffer;
}

void expect_rows(GstHarness *harness, guint start, guint count) {
  g_autoptr(GstBuffer) buffer = pull_number(harness, start);
  g_autofree float *values = number_rows(start, count, -1);
  expect_floats(buffer, values, 4 * count);
}

void hold_model(const StandinOrtHooks *standin, GstHarness *harness, guint number) {
  standin->close_gate();
  push_rows(harness, number, 1);
  fail_unless(standin->await_held_runs(1, PATIENCE_MS));
}

void load_batch_size(GstHarness *harness, guint size) {
  gint64 deadline = g_get_monotonic_time() + PATIENCE_MS * G_TIME_SPAN_MILLISECOND;
  while (stat_of(harness->element, "session-largest-batch") < size) {
    fail_unless(g_get_monotonic_time() < deadline, "Batches of %u were never loaded", size);
    push_rows(harness, 0, size);
    expect_rows(harness, 0, size);
  }
}

void load_batch_sizes(GstHarness *harness, guint largest) {
  for (guint size = 2; size <= largest; size *= 2)
    load_batch_size(harness, size);
}

Camera *camera_new(guint id, gboolean live, const char *description) {
  Camera *camera = g_new(Camera, 1);
  *camera = (Camera){.harness = harness_new("%s", description), .id = id};
  gst_harness_set_live(camera->harness, live);
  gst_harness_set_sink_caps_str(camera->harness, "video/x-raw");
  camera_set_size(camera, 16, 12);
  return camera;
}

void camera_free(Camera *camera) {
  harness_free(camera->harness);
  g_free(camera);
}

void camera_set_size(Camera *camera, guint width, guint height) {
  camera->width = width;
  camera->height = height;
  gst_harness_set_src_caps(
      camera->harness, gst_caps_new_simple("video/x-raw", "format", G_TYPE_STRING, "RGBx", "width",
                                           G_TYPE_INT, width, "height", G_TYPE_INT, height,
                                           "framerate", GST_TYPE_FRACTION, 50, 1, NULL));
}

static GstBuffer *next_frame(Camera *camera) {
  guint number = camera->pushed++;
  gsize count = (gsize)camera->width * camera->height;
  guint32 *pixels = g_new(guint32, count);
  for (gsize i = 0; i < count; i++)
    pixels[i] = GUINT32_TO_LE((number & 0xffff) | camera->id << 16);
  return stamp(gst_buffer_new_wrapped(pixels, count * sizeof *pixels), number);
}

void camera_push(Camera *camera, guint count) {
  for (guint i = 0; i < count; i++)
    push(camera->harness, next_frame(camera));
}

gboolean camera_pull(Camera *camera) {
  guint number = camera->pulled++;
  g_autoptr(GstBuffer) frame = pull_number(camera->harness, number);
  const GstTensorMeta *meta = gst_buffer_get_tensor_meta(frame);
  const GstMetaInfo *mark = gst_meta_get_info("GstHipVisionSkippedMeta");
  gboolean skipped = mark && gst_buffer_get_meta(frame, mark->api);
  assert_equals_int(meta ? meta->num_tensors : 0, !skipped);
  if (meta)
    expect_floats(meta->tensors[0]->data,
                  (float[]){number & 0xff, number >> 8 & 0xff, camera->id & 0xff}, 3);
  return !skipped;
}

void camera_expect(Camera *camera, guint count) {
  for (guint i = 0; i < count; i++)
    fail_unless(camera_pull(camera), "Camera %u skipped frame %u", camera->id, camera->pulled - 1);
}

void camera_run(Camera *camera, guint count) {
  camera_push(camera, count);
  camera_expect(camera, count);
}

guint64 camera_stat(Camera *camera, const char *field) {
  return stat_of(camera->harness->element, field);
}
