/* Many cameras on one model, as they come, stall, fail and go. */
#include <malloc.h>

#include "camera.h"
#include "hipsim.h"
#include "traffic.h"

#define CAMERA CONVERT " ! " INFER

static void run_in_step(Camera **cameras, guint count, guint frames) {
  for (guint frame = 0; frame < frames; frame++) {
    for (guint i = 0; i < count; i++)
      camera_push(cameras[i], 1);
    for (guint i = 0; i < count; i++)
      camera_expect(cameras[i], 1);
  }
}

GST_START_TEST(one_stalls_one_ends_and_one_fails)
{
  Camera *cameras[4];
  for (guint i = 0; i < 4; i++)
    cameras[i] = camera_new(i, TRUE, CAMERA " max-batch=4");
  Camera *steady = cameras[0], *stalling = cameras[1], *ending = cameras[2], *failing = cameras[3];
  run_in_step(cameras, 4, 10);

  fail_unless(gst_harness_push_event(ending->harness, gst_event_new_eos()));
  assert_equals_int(gst_harness_push(failing->harness, gst_buffer_new_allocate(NULL, 5, NULL)),
                    GST_FLOW_ERROR);
  expect_error(harness_bus(failing->harness), "5 bytes", NULL);
  guint missed = 10 * GST_SECOND / FRAME_TIME;
  run_in_step(&steady, 1, missed);

  stalling->pushed = stalling->pulled += missed;
  run_in_step(cameras, 2, 10);
  for (guint i = 0; i < 4; i++) {
    expect_no_error(harness_bus(cameras[i]->harness));
    assert_equals_int(camera_stat(cameras[i], "skipped"), 0);
    camera_free(cameras[i]);
  }
}
GST_END_TEST

static gpointer play_camera(gpointer camera) {
  camera_run(camera, 12);
  return NULL;
}

GST_START_TEST(each_of_128_streams_gets_its_own_results)
{
  enum { COUNT = 128 };
  Camera *cameras[COUNT];
  GThread *threads[COUNT];
  for (guint i = 0; i < COUNT; i++)
    cameras[i] = camera_new(i, FALSE, CAMERA " max-batch=32");
  for (guint i = 0; i < COUNT; i++)
    threads[i] = g_thread_new("camera", play_camera, cameras[i]);
  for (guint i = 0; i < COUNT; i++)
    g_thread_join(threads[i]);
  assert_equals_int(camera_stat(cameras[0], "session-users"), COUNT);
  assert_equals_int(camera_stat(cameras[0], "session-rows"), COUNT * 12);
  for (guint i = 0; i < COUNT; i++)
    camera_free(cameras[i]);
}
GST_END_TEST

static gpointer come_and_go(gpointer id) {
  for (guint i = 0; i < 15; i++) {
    Camera *camera = camera_new(GPOINTER_TO_UINT(id), FALSE, CAMERA " max-batch=4");
    camera_run(camera, 3);
    camera_push(camera, i % 4);
    expect_no_error(harness_bus(camera->harness));
    camera_free(camera);
  }
  return NULL;
}

/* With no camera that stays, the session itself ends and starts while others join. */
GST_START_TEST(cameras_come_and_go_on_many_threads)
{
  GThread *threads[3];
  for (guint i = 0; i < G_N_ELEMENTS(threads); i++)
    threads[i] = g_thread_new("camera", come_and_go, GUINT_TO_POINTER(i));
  for (guint i = 0; i < G_N_ELEMENTS(threads); i++)
    g_thread_join(threads[i]);
}
GST_END_TEST

size_t __sanitizer_get_current_allocated_bytes(void) __attribute__((weak)); // NOLINT

static gssize host_bytes(void) {
  if (__sanitizer_get_current_allocated_bytes)
    return (gssize)__sanitizer_get_current_allocated_bytes();
  struct mallinfo2 heap = mallinfo2();
  return (gssize)(heap.uordblks + heap.hblkhd);
}

/* Each leaves with a frame still under way. */
static void pass_cameras(Camera *steady, guint count) {
  for (guint i = 0; i < count; i++) {
    Camera *passing = camera_new(2, TRUE, CAMERA " max-batch=1");
    camera_run(passing, 1);
    camera_push(passing, 1);
    camera_free(passing);
    camera_run(steady, 1);
  }
}

GST_START_TEST(memory_stays_flat_over_1000_cameras)
{
  gboolean counts = test_backend() != ON_CPU && traffic_watch();
  Camera *steady = camera_new(1, FALSE, CAMERA " max-batch=1");
  camera_run(steady, 20);
  pass_cameras(steady, 200);
  gint64 device = counts ? traffic_read().held : 0;
  gssize host = host_bytes();
  pass_cameras(steady, 800);
  device = counts ? traffic_read().held - device : 0;
  host = host_bytes() - host;
  /* The stand-in logs every run, and the steady camera's pools may gain a few buffers. */
  fail_unless(host < 512 * 1024, "The heap grew by %" G_GSSIZE_FORMAT " bytes", host);
  fail_unless(device < (test_backend() == ON_SIMULATOR ? 8192 : 32),
              "The device's memory grew by %" G_GINT64_FORMAT, device);
  assert_equals_int(camera_stat(steady, "session-users"), 1);
  camera_free(steady);
}
GST_END_TEST

GST_START_TEST(a_silent_branch_holds_up_no_other)
{
  GstElement *pipeline = pipeline_new(
      "appsrc is-live=true format=time caps=video/x-raw,format=RGB,width=16,height=12 ! " CAMERA
      " ! hipclassify ! hipeventsink location=silent "
      "videotestsrc num-buffers=20 ! video/x-raw,format=RGB,width=16,height=12 ! " CAMERA
      " ! hipclassify ! hipeventsink location=lively");
  gst_element_set_state(pipeline, GST_STATE_PLAYING);
  for (guint i = 0; i < 20; i++) {
    g_autoptr(GstMessage) message = await_message(pipeline_bus(pipeline), GST_MESSAGE_ELEMENT);
    fail_unless(gst_message_has_name(message, "hipclassify"));
  }
  pipeline_free(pipeline);
}
GST_END_TEST

GST_START_TEST(a_blocked_sink_holds_up_no_other_camera)
{
  Camera *blocked = camera_new(1, FALSE, CAMERA), *free_running = camera_new(2, FALSE, CAMERA);
  gulong probe =
      gst_pad_add_probe(blocked->harness->sinkpad,
                        GST_PAD_PROBE_TYPE_BLOCK | GST_PAD_PROBE_TYPE_BUFFER, NULL, NULL, NULL);
  camera_push(blocked, 4);
  camera_run(free_running, 100);
  assert_equals_int(gst_harness_buffers_received(blocked->harness), 0);
  gst_pad_remove_probe(blocked->harness->sinkpad, probe);
  camera_expect(blocked, 4);
  camera_free(blocked);
  camera_free(free_running);
}
GST_END_TEST

static void expect_unharmed(GstHarness *harness) {
  push_rows(harness, 7, 2);
  expect_rows(harness, 7, 2);
  expect_no_error(harness_bus(harness));
  harness_free(harness);
}

/* The session's thread is the first to read it. */
GST_START_TEST(an_unreadable_tensor_fails_only_its_own_camera)
{
  GstHarness *failing = rows_harness_new(""), *other = rows_harness_new("");
  GstBuffer *rows = rows_new(0, 1, 1);
  g_autoptr(GstMemory) memory = gst_memory_ref(gst_buffer_peek_memory(rows, 0));
  fail_unless(gst_memory_lock(memory, GST_LOCK_FLAG_WRITE));
  gst_harness_push(failing, rows);
  expect_error(harness_bus(failing), "could not be mapped", NULL);
  gst_memory_unlock(memory, GST_LOCK_FLAG_WRITE);
  harness_free(failing);
  expect_unharmed(other);
}
GST_END_TEST

GST_START_TEST(a_newcomer_that_finds_no_memory_fails_alone)
{
  if (test_backend() != ON_SIMULATOR) {
    skip_test("allocations are made to fail on the simulator");
    return;
  }
  GstHarness *other = rows_harness_new("max-batch=1"), *failing = rows_harness_new("max-batch=1");
  for (guint i = 0; i < 10; i++) {
    push_rows(other, i, 1);
    expect_rows(other, i, 1);
  }
  hipsim_hooks_find()->fail_nth(HIPSIM_ALLOCATION, 1);
  gst_harness_push(failing, rows_new(0, 1, 1));
  expect_error(harness_bus(failing), "could not allocate", NULL);
  harness_free(failing);
  expect_unharmed(other);
}
GST_END_TEST

GST_START_TEST(a_failure_of_the_session_reaches_every_user)
{
  const StandinOrtHooks *standin = need_standin();
  if (!standin)
    return;
  /* One whose row is being run, one that waits for its turn, and one that is idle. */
  GstHarness *users[3];
  for (guint i = 0; i < 3; i++)
    users[i] = rows_harness_new("max-batch=1");
  standin->fail_nth_run(1);
  hold_model(standin, users[0], 0);
  push_rows(users[1], 0, 1);
  standin->open_gate();
  for (guint i = 0; i < 3; i++) {
    expect_error(harness_bus(users[i]), "negate.onnx", "a test made this run fail", NULL);
    GstFlowReturn flow;
    while ((flow = gst_harness_push(users[i], rows_new(1, 1, 1))) == GST_FLOW_OK)
      continue;
    assert_equals_int(flow, GST_FLOW_ERROR);
    gst_harness_push_event(users[i], gst_event_new_eos());
    assert_equals_int(gst_harness_buffers_received(users[i]), 0);
    expect_no_error(harness_bus(users[i]));
  }
  expect_unharmed(rows_harness_new(""));
  for (guint i = 0; i < 3; i++)
    harness_free(users[i]);
}
GST_END_TEST

static void add_tests(TCase *tests) {
  use_models(tests);
  tcase_add_test(tests, one_stalls_one_ends_and_one_fails);
  tcase_add_test(tests, each_of_128_streams_gets_its_own_results);
  tcase_add_test(tests, cameras_come_and_go_on_many_threads);
  tcase_add_test(tests, memory_stays_flat_over_1000_cameras);
  tcase_add_test(tests, a_silent_branch_holds_up_no_other);
  tcase_add_test(tests, a_blocked_sink_holds_up_no_other_camera);
  tcase_add_test(tests, a_failure_of_the_session_reaches_every_user);
  tcase_add_test(tests, an_unreadable_tensor_fails_only_its_own_camera);
  tcase_add_test(tests, a_newcomer_that_finds_no_memory_fails_alone);
}

TEST_MAIN("cameras", add_tests)
