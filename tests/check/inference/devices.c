/* Choosing a device, sharing it with upstream's elements, and the memory offered to them. */
#include <gst/analytics/analytics.h>
#include <gst/hip/gsthip.h>
#include <gst/video/video.h>

#include "camera.h"
#include "hipsim.h"

static gboolean need_device(void) {
  if (test_backend() == ON_CPU)
    skip_test("sharing a device needs one");
  return test_backend() != ON_CPU;
}

static gboolean need_two_devices(void) {
  if (test_backend() != ON_SIMULATOR)
    skip_test("two devices are tried on the simulator");
  return test_backend() == ON_SIMULATOR;
}

GST_START_TEST(each_device_has_its_own_session)
{
  if (!need_two_devices())
    return;
  const char *const descriptions[] = {
      CONVERT " device-id=0 ! " INFER " device-id=0 max-batch=1",
      CONVERT " device-id=1 ! " INFER " device-id=1 max-batch=1",
      /* This tensor crosses from one device to the other. */
      CONVERT " device-id=0 ! " INFER " device-id=1 max-batch=1",
  };
  Camera *cameras[3];
  for (guint i = 0; i < 3; i++)
    cameras[i] = camera_new(i, FALSE, descriptions[i]);
  for (guint i = 0; i < 3; i++)
    camera_push(cameras[i], 10);
  for (guint i = 0; i < 3; i++) {
    camera_expect(cameras[i], 10);
    assert_equals_int(camera_stat(cameras[i], "session-users"), i == 0 ? 1 : 2);
  }
  const StandinOrtHooks *standin = need_standin();
  assert_equals_int(standin->n_sessions(), 2);
  for (size_t i = 0; i < standin->n_runs(); i++) {
    StandinOrtRun run = standin->run(i);
    assert_equals_int(standin->session(run.session).device, run.session);
    assert_equals_int(hipsim_hooks_find()->device_of(run.address, 1), run.session);
  }
  for (guint i = 0; i < 3; i++)
    camera_free(cameras[i]);
}
GST_END_TEST

/* Set on the element that starts first or last. Upstream's follow too. */
static const char *const second_device[] = {
    CONVERT " ! " INFER " device-id=1",
    CONVERT " device-id=1 ! " INFER,
    "hipupload ! video/x-raw(memory:HIPMemory) ! " CONVERT " device-id=1 ! " INFER,
};

GST_START_TEST(neighbours_follow_the_one_device_id)
{
  if (!need_two_devices())
    return;
  Camera *camera = camera_new(1, FALSE, second_device[__i__]);
  camera_run(camera, 1);
  assert_equals_int(need_standin()->session(0).device, 1);
  HipsimCounters before = counters();
  camera_push(camera, 1);
  gst_buffer_unref(gst_harness_pull(camera->harness));
  assert_equals_int(counters().device_to_host.copies, before.device_to_host.copies);
  camera_free(camera);
}
GST_END_TEST

GST_START_TEST(a_device_that_is_not_there_is_an_error)
{
  if (!need_device())
    return;
  GstElement *pipeline = pipeline_new("videotestsrc ! " CONVERT " device-id=99 ! fakesink");
  assert_equals_int(gst_element_set_state(pipeline, GST_STATE_PLAYING), GST_STATE_CHANGE_FAILURE);
  expect_error(pipeline_bus(pipeline), "device-id=99", NULL);
  pipeline_free(pipeline);
}
GST_END_TEST

static GstHipDevice *device_of(GstElement *bin, const char *name) {
  g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(bin), name);
  g_autoptr(GstQuery) query = gst_query_new_context(GST_HIP_DEVICE_CONTEXT_TYPE);
  GstContext *context;
  GstHipDevice *device;
  fail_unless(gst_pad_query(element->srcpads->data, query));
  gst_query_parse_context(query, &context);
  fail_unless(gst_structure_get(gst_context_get_structure(context), "device", GST_TYPE_HIP_DEVICE,
                                &device, NULL));
  gst_object_unref(device);
  return device;
}

static GstPadProbeReturn note_memory(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info,
                                     gpointer memory) {
  *(GstMemory **)memory = gst_buffer_peek_memory(info->data, 0);
  return GST_PAD_PROBE_OK;
}

GST_START_TEST(frames_of_upstreams_elements_are_used_where_they_lie)
{
  if (!need_device())
    return;
  Camera *camera = camera_new(3, FALSE,
                              "hipupload name=upload ! " CONVERT " name=convert ! " INFER
                              " name=model max-batch=1");
  GstHarness *harness = camera->harness;
  gst_harness_set_sink_caps_str(harness, "video/x-raw(memory:HIPMemory)");
  camera_run(camera, 2);
  fail_unless(device_of(harness->element, "convert") == device_of(harness->element, "upload"));
  fail_unless(device_of(harness->element, "model") == device_of(harness->element, "upload"));

  GstMemory *uploaded = NULL;
  g_autoptr(GstElement) upload = gst_bin_get_by_name(GST_BIN(harness->element), "upload");
  gst_pad_add_probe(upload->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER, note_memory, &uploaded, NULL);
  HipsimCounters before = counters();
  camera_push(camera, 1);
  GstBuffer *frame = gst_harness_pull(harness);
  fail_unless(gst_is_hip_memory(uploaded) && gst_buffer_peek_memory(frame, 0) == uploaded);
  assert_equals_int(counters().device_to_host.copies, before.device_to_host.copies);
  gst_buffer_unref(frame);
  camera_free(camera);
}
GST_END_TEST

GST_START_TEST(upstreams_scaler_links_on_either_side)
{
  g_autoptr(GstElementFactory) scaler = gst_element_factory_find("hipconvertscale");
  if (!scaler) {
    skip_test("hipconvertscale needs a real GPU");
    return;
  }
  Camera *camera = camera_new(
      3, FALSE,
      "hipupload ! hipbrightness ! hipconvertscale ! "
      "video/x-raw(memory:HIPMemory),format=BGRA,width=40,height=30 ! " CONVERT " ! " INFER);
  camera_run(camera, 5);
  camera_free(camera);
}
GST_END_TEST

GST_START_TEST(an_applications_context_is_taken)
{
  if (!need_two_devices())
    return;
  GstElement *pipeline = pipeline_new("videotestsrc num-buffers=1 ! " CONVERT
                                      " name=convert ! " INFER " name=model ! fakesink");
  GstHipDevice *device = gst_hip_device_new(GST_HIP_VENDOR_AMD, 1);
  g_autoptr(GstContext) context = gst_context_new_hip_device(device);
  gst_element_set_context(pipeline, context);
  for (guint run = 0; run < 2; run++) {
    play_to_end(pipeline);
    fail_unless(device_of(pipeline, "convert") == device && device_of(pipeline, "model") == device);
    assert_equals_int(need_standin()->session(run).device, 1);
    gst_element_set_state(pipeline, GST_STATE_NULL);
  }
  pipeline_free(pipeline);
  gst_object_unref(device);
}
GST_END_TEST

/* A frame in pinned memory is uploaded from where it is. Any other is first copied to some. */
GST_START_TEST(upstream_is_offered_pinned_frames)
{
  Camera *camera = camera_new(0, FALSE, CONVERT " ! " INFER " max-batch=1");
  g_autoptr(GstCaps) caps = gst_pad_get_current_caps(camera->harness->srcpad);
  g_autoptr(GstQuery) query = gst_query_new_allocation(caps, TRUE);
  g_autoptr(GstBufferPool) pool = NULL;
  fail_unless(gst_pad_peer_query(camera->harness->srcpad, query));
  fail_unless(gst_query_find_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL));
  gst_query_parse_nth_allocation_pool(query, 0, &pool, NULL, NULL, NULL);
  assert_equals_int(pool != NULL, test_backend() != ON_CPU);
  if (pool) {
    GstBuffer *frame;
    fail_unless(gst_buffer_pool_set_active(pool, TRUE));
    assert_equals_int(gst_buffer_pool_acquire_buffer(pool, &frame, NULL), GST_FLOW_OK);
    HipsimCounters before = counters();
    gst_buffer_memset(frame, 0, 7, gst_buffer_get_size(frame));
    g_autoptr(GstBuffer) result = gst_harness_push_and_pull(camera->harness, frame);
    assert_equals_int(counters().pinned.made - before.pinned.made, test_backend() == ON_SIMULATOR);
    expect_floats(gst_buffer_get_tensor_meta(result)->tensors[0]->data, (float[]){7, 7, 7}, 3);
    gst_buffer_pool_set_active(pool, FALSE);
  }
  camera_free(camera);
}
GST_END_TEST

GST_START_TEST(the_cpu_provider_works_beside_a_device)
{
  if (!need_device())
    return;
  Camera *on_host = camera_new(1, FALSE, CONVERT " ! " INFER " provider=cpu"),
         *on_device = camera_new(2, FALSE, CONVERT " backend=cpu ! " INFER);
  camera_run(on_host, 10);
  camera_run(on_device, 10);
  fail_if(gst_bus_pop_filtered(harness_bus(on_host->harness), GST_MESSAGE_WARNING));
  camera_free(on_host);
  camera_free(on_device);
}
GST_END_TEST

static void add_tests(TCase *tests) {
  use_models(tests);
  tcase_add_test(tests, each_device_has_its_own_session);
  tcase_add_test(tests, a_device_that_is_not_there_is_an_error);
  tcase_add_test(tests, frames_of_upstreams_elements_are_used_where_they_lie);
  tcase_add_test(tests, upstreams_scaler_links_on_either_side);
  tcase_add_test(tests, an_applications_context_is_taken);
  tcase_add_test(tests, upstream_is_offered_pinned_frames);
  tcase_add_test(tests, the_cpu_provider_works_beside_a_device);
  tcase_add_loop_test(tests, neighbours_follow_the_one_device_id, 0, G_N_ELEMENTS(second_device));
}

TEST_MAIN("devices", add_tests)
