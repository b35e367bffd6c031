/* A pipeline's tensor in an application's hands. */
#include "app.h"

#define BYTES (3 * 4 * 8)
#define SMALL "tensor/strided,type=uint8,dims=<1,3,4,8>"

static GstHarness *converter_new(void) {
  return harness_new("hiptensorconvert ! capsfilter caps=\"" SMALL "\"");
}

static GstHipVisionTensor *convert(GstHarness *harness, guint8 level) {
  g_autoptr(GstSample) sample = pass_sample(harness, gray_frame(level));
  return tensor_of(sample);
}

static void assert_level_on_host(const guint8 *values, guint8 level) {
  for (int i = 0; i < BYTES; i++)
    fail_unless_equals_int(values[i], level);
}

static void assert_level(const void *data, guint8 level) {
  guint8 values[BYTES];
  app_read(values, data, BYTES);
  assert_level_on_host(values, level);
}

GST_START_TEST(test_rows_tell_their_frame_and_region)
{
  GstHarness *harness =
      harness_new("hiptensorconvert frames-per-tensor=3 fit=letterbox roi=<4,2,8,4> "
                  "! capsfilter caps=\"tensor/strided,type=float16,dims=<3,3,4,4>\"");
  fail_if(pass_sample(harness, gray_frame(5)));
  fail_if(pass_sample(harness, gray_frame(6)));
  gst_harness_push_event(harness, gst_event_new_eos());
  g_autoptr(GstSample) sample = pull_sample(harness);
  g_autoptr(GstHipVisionTensor) tensor = tensor_of(sample);
  harness_free(harness);

  gsize count;
  int id = -1;
  const gint64 *dims = gst_hip_vision_tensor_get_dims(tensor, &count);
  fail_unless(count == 4 && dims[0] == 2 && dims[1] == 3 && dims[2] == 4 && dims[3] == 4);
  fail_unless_equals_string(gst_hip_vision_tensor_get_data_type(tensor), "float16");
  fail_unless_equals_int(gst_hip_vision_tensor_get_device(tensor, &id), app.device.device_type);
  fail_unless_equals_int(id, 0);
  g_autofree GstHipVisionRow *rows = gst_hip_vision_tensor_get_rows(tensor, &count);
  fail_unless_equals_int(count, 2);
  for (const GstHipVisionRow *row = rows; row < rows + count; row++) {
    fail_unless_equals_uint64(row->pts, (5 + row - rows) * GST_SECOND);
    fail_unless(row->x == 4 && row->y == 2 && row->width == 8 && row->height == 4);
    fail_unless(row->picture_x == 0 && row->picture_y == 1 && row->picture_width == 4 &&
                row->picture_height == 2);
    fail_unless(row->orientation == 0 && row->object == -1);
  }
}
GST_END_TEST

GST_START_TEST(test_tensor_on_the_frame)
{
  GstHarness *harness = harness_new("hiptensorconvert ! capsfilter caps=video/x-raw");
  g_autoptr(GstSample) sample = pass_sample(harness, gray_frame(255));
  harness_free(harness);
  GError *error = NULL;
  g_autoptr(GstHipVisionTensor) tensor =
      gst_hip_vision_sample_get_tensor(sample, "hipvision-input", &error);
  float first;
  fail_unless_equals_string(gst_hip_vision_tensor_get_data_type(tensor), "float32");
  app_read(&first, gst_hip_vision_tensor_get_data(tensor, app.stream, &error), sizeof first);
  fail_unless(ABS(first - 1) < 1e-5);

  fail_if(gst_hip_vision_sample_get_tensor(sample, "other", &error));
  assert_error(&error, "hipvision-input");
  g_autoptr(GstSample) bare = gray_frame(0);
  fail_if(gst_hip_vision_sample_get_tensor(bare, NULL, &error));
  assert_error(&error, "no tensor");
  gst_sample_set_caps(bare, gst_sample_get_caps(sample));
  fail_if(gst_hip_vision_sample_get_tensor(bare, NULL, &error) || error);
}
GST_END_TEST

GST_START_TEST(test_samples_that_hold_no_tensor)
{
  GError *error = NULL;
  g_autoptr(GstSample) sample = gray_frame(0);
  g_autoptr(GstCaps) caps = gst_caps_from_string(SMALL);
  gst_sample_set_caps(sample, caps);
  fail_if(gst_hip_vision_sample_get_tensor(sample, NULL, &error));
  assert_error(&error, "takes 96 bytes");
  gst_sample_set_caps(sample, NULL);
  fail_if(gst_hip_vision_sample_get_tensor(sample, NULL, &error));
  assert_error(&error, "fixed caps");
}
GST_END_TEST

GST_START_TEST(test_export_outlives_its_pipeline)
{
  GstHarness *harness = converter_new();
  GstHipVisionTensor *tensor = convert(harness, 7);
  DLManagedTensorVersioned *managed = export(tensor, 0);
  const DLTensor *view = &managed->dl_tensor;
  fail_unless(view->data == gst_hip_vision_tensor_get_data(tensor, NULL, NULL));
  gst_hip_vision_tensor_unref(tensor);
  for (int level = 8; level < 12; level++)
    gst_hip_vision_tensor_unref(convert(harness, level));
  harness_free(harness);

  fail_unless(managed->version.major == 1 && managed->flags == DLPACK_FLAG_BITMASK_READ_ONLY);
  fail_unless(view->device.device_type == app.device.device_type && view->device.device_id == 0);
  fail_unless(view->ndim == 4 && view->byte_offset == 0);
  fail_if(memcmp(view->shape, (int64_t[]){1, 3, 4, 8}, 4 * sizeof(int64_t)));
  fail_if(memcmp(view->strides, (int64_t[]){96, 32, 8, 1}, 4 * sizeof(int64_t)));
  assert_level(view->data, 7);
  managed->deleter(managed);
}
GST_END_TEST

/* With 1, the reader is on the default stream. */
GST_START_TEST(test_memory_is_reused_only_behind_its_reader)
{
  GstHarness *harness = converter_new();
  void *kept = app_alloc(BYTES), *stream = __i__ ? g_steal_pointer(&app.stream) : NULL;
  GstHipVisionTensor *tensor = convert(harness, 1);
  DLManagedTensorVersioned *managed = export(tensor, 0);
  const void *address = managed->dl_tensor.data;
  gst_hip_vision_tensor_unref(tensor);
  app_copy(kept, address, BYTES);
  managed->deleter(managed);

  tensor = convert(harness, 2);
  managed = export(tensor, GST_HIP_VISION_EXPORT_TO_CPU);
  assert_level_on_host(managed->dl_tensor.data, 2);
  managed->deleter(managed);
  fail_unless(gst_hip_vision_tensor_get_data(tensor, NULL, NULL) == address);
  assert_level(kept, 1);
  gst_hip_vision_tensor_unref(tensor);
  app_free(kept);
  harness_free(harness);
  app.stream = app.stream ?: stream;
}
GST_END_TEST

GST_START_TEST(test_stream_may_go_after_the_deleter)
{
  GstHarness *harness = converter_new();
  for (int level = 1; level < 4; level++) {
    g_autoptr(GstSample) sample = pass_sample(harness, gray_frame(level));
    /* Written on the host, so that the export uploads it. */
    gst_buffer_memset(gst_sample_get_buffer(sample), 0, 10 * level, BYTES);
    g_autoptr(GstHipVisionTensor) tensor = tensor_of(sample);
    DLManagedTensorVersioned *managed = export(tensor, 0);
    assert_level(managed->dl_tensor.data, 10 * level);
    managed->deleter(managed);
    app_replace_stream();
  }
  harness_free(harness);
}
GST_END_TEST

GST_START_TEST(test_copies_are_the_callers_own)
{
  GstHarness *harness = converter_new();
  g_autoptr(GstHipVisionTensor) tensor = convert(harness, 3);
  harness_free(harness);
  DLManagedTensorVersioned *near = export(tensor, GST_HIP_VISION_EXPORT_COPY);
  DLManagedTensorVersioned *host =
      export(tensor, GST_HIP_VISION_EXPORT_COPY | GST_HIP_VISION_EXPORT_TO_CPU);
  fail_unless(near->flags == DLPACK_FLAG_BITMASK_IS_COPIED && host->flags == near->flags);
  fail_unless_equals_int(near->dl_tensor.device.device_type, app.device.device_type);
  fail_unless_equals_int(host->dl_tensor.device.device_type, kDLCPU);
  assert_level(near->dl_tensor.data, 3);
  assert_level_on_host(host->dl_tensor.data, 3);

  memset(host->dl_tensor.data, 9, BYTES);
  app_read(near->dl_tensor.data, host->dl_tensor.data, BYTES);
  near->deleter(near);
  host->deleter(host);
  assert_level(gst_hip_vision_tensor_get_data(tensor, app.stream, NULL), 3);
}
GST_END_TEST

GST_START_TEST(test_export_neither_copies_nor_waits)
{
  GstHarness *harness = converter_new();
  g_autoptr(GstHipVisionTensor) tensor = convert(harness, 1);
  HipsimCounters before = app.simulator->counters();
  for (int i = 0; i < 3; i++) {
    DLManagedTensorVersioned *managed = export(tensor, i ? 0 : GST_HIP_VISION_EXPORT_UNORDERED);
    fail_unless_equals_int(app.simulator->device_of(managed->dl_tensor.data, BYTES), 0);
    managed->deleter(managed);
  }
  HipsimCounters after = app.simulator->counters();
  fail_if(memcmp(&before, &after, sizeof before));
  harness_free(harness);
}
GST_END_TEST

GST_START_TEST(test_thread_keeps_its_device)
{
  GstHarness *harness = converter_new();
  GstHipVisionTensor *tensor = convert(harness, 1);
  harness_free(harness);
  app_set_device(1);
  DLManagedTensorVersioned *managed = gst_hip_vision_tensor_to_dlpack(tensor, NULL, 0, NULL);
  gst_hip_vision_tensor_unref(tensor);
  managed->deleter(managed);
  fail_unless_equals_int(app_get_device(), 1);
}
GST_END_TEST

GST_START_TEST(test_failed_copy_is_an_error)
{
  GstHarness *harness = converter_new();
  g_autoptr(GstHipVisionTensor) tensor = convert(harness, 4);
  harness_free(harness);
  GError *error = NULL;
  app.simulator->fail_nth(HIPSIM_ALLOCATION, 1);
  fail_if(gst_hip_vision_tensor_to_dlpack(tensor, app.stream, GST_HIP_VISION_EXPORT_COPY, &error));
  assert_error(&error, "allocate");
  app.simulator->fail_nth(HIPSIM_COPY, 1);
  fail_if(gst_hip_vision_tensor_to_dlpack(tensor, NULL, GST_HIP_VISION_EXPORT_TO_CPU, &error));
  assert_error(&error, "copy");
  assert_level(gst_hip_vision_tensor_get_data(tensor, app.stream, NULL), 4);
}
GST_END_TEST

static void add_tests(TCase *tests) {
  use_app(tests);
  tcase_add_test(tests, test_rows_tell_their_frame_and_region);
  tcase_add_test(tests, test_tensor_on_the_frame);
  tcase_add_test(tests, test_samples_that_hold_no_tensor);
  tcase_add_test(tests, test_export_outlives_its_pipeline);
  tcase_add_loop_test(tests, test_memory_is_reused_only_behind_its_reader, 0, 2);
  tcase_add_test(tests, test_stream_may_go_after_the_deleter);
  tcase_add_test(tests, test_copies_are_the_callers_own);
  if (test_backend() == ON_SIMULATOR) {
    tcase_add_test(tests, test_export_neither_copies_nor_waits);
    tcase_add_test(tests, test_thread_keeps_its_device);
    tcase_add_test(tests, test_failed_copy_is_an_error);
  }
}

TEST_MAIN("dlpack-export", add_tests)
