/* Which frames are run: interval, and live sources that outpace the model. */
#include <gst/analytics/analytics.h>

#include "camera.h"

GST_START_TEST(interval_counts_for_each_camera)
{
  const guint sizes[][2] = {{640, 360}, {1920, 1080}, {360, 640}};
  Camera *cameras[3];
  for (guint c = 0; c < 3; c++) {
    g_autofree char *text =
        g_strdup_printf(CONVERT " antialias=false ! " INFER " interval=%u", c + 1);
    cameras[c] = camera_new(c, FALSE, text);
    camera_set_size(cameras[c], sizes[c][0], sizes[c][1]);
  }
  for (guint i = 0; i < 3 * 6; i++)
    camera_push(cameras[i % 3], 1);
  assert_equals_int(camera_stat(cameras[0], "session-users"), 3);
  for (guint c = 0; c < 3; c++) {
    for (guint i = 0; i < 6; i++)
      assert_equals_int(camera_pull(cameras[c]), i % (c + 1) == 0);
    assert_equals_int(camera_stat(cameras[c], "skipped"), 6 - 6 / (c + 1));
    assert_equals_int(camera_stat(cameras[c], "overloaded"), 0);
    camera_free(cameras[c]);
  }
}
GST_END_TEST

GST_START_TEST(interval_works_across_a_queue_and_changes_while_playing)
{
  Camera *camera = camera_new(1, FALSE, CONVERT " ! queue ! " INFER " name=model interval=100");
  g_autoptr(GstElement) model = gst_bin_get_by_name(GST_BIN(camera->harness->element), "model");
  camera_run(camera, 1);
  camera_push(camera, 9);
  guint ran = 0;
  for (guint i = 0; i < 9; i++)
    ran += camera_pull(camera);
  assert_equals_int(ran, 0);
  g_object_set(model, "interval", 1, NULL);
  camera_run(camera, 5);
  camera_free(camera);
}
GST_END_TEST

GST_START_TEST(one_branchs_interval_leaves_the_others_their_tensors)
{
  GstElement *pipeline = pipeline_new(
      "videotestsrc num-buffers=4 ! " CONVERT " ! tee name=t ! queue ! " INFER
      " interval=2 ! hipclassify ! fakesink t. ! queue ! appsink name=other wait-on-eos=false");
  g_autoptr(GstElement) other = gst_bin_get_by_name(GST_BIN(pipeline), "other");
  play_to_end(pipeline);
  for (int i = 0; i < 4; i++) {
    g_autoptr(GstSample) sample = NULL;
    g_signal_emit_by_name(other, "pull-sample", &sample);
    fail_unless(sample && gst_buffer_get_tensor_meta(gst_sample_get_buffer(sample)));
  }
  assert_equals_int(stat_of(pipeline, "skipped"), 2);
  pipeline_free(pipeline);
}
GST_END_TEST

GST_START_TEST(skipped_frames_are_neither_uploaded_nor_converted)
{
  if (test_backend() != ON_SIMULATOR) {
    skip_test("launches and uploads are counted on the simulator");
    return;
  }
  Camera *camera = camera_new(1, FALSE, CONVERT " ! " INFER " interval=10");
  camera_run(camera, 1);
  HipsimCounters before = counters();
  camera_push(camera, 9);
  for (guint i = 0; i < 9; i++)
    fail_if(camera_pull(camera));
  HipsimCounters after = counters();
  assert_equals_int(after.launches, before.launches);
  assert_equals_int(after.host_to_device.bytes, before.host_to_device.bytes);
  camera_run(camera, 1);
  fail_unless(counters().launches > before.launches);
  camera_free(camera);
}
GST_END_TEST

GST_START_TEST(a_skipped_payload_leaves_a_gap)
{
  GstHarness *harness = rows_harness_new("interval=2");
  for (guint i = 0; i < 3; i++)
    push_rows(harness, i, 1);
  expect_rows(harness, 0, 1);
  expect_rows(harness, 2, 1);
  GstClockTime start = GST_CLOCK_TIME_NONE, duration = 0;
  for (GstEvent *event; (event = gst_harness_try_pull_event(harness)); gst_event_unref(event)) {
    if (GST_EVENT_TYPE(event) == GST_EVENT_GAP)
      gst_event_parse_gap(event, &start, &duration);
  }
  assert_equals_uint64(start, FRAME_TIME);
  assert_equals_uint64(duration, FRAME_TIME);
  harness_free(harness);
}
GST_END_TEST

GST_START_TEST(a_file_loses_no_frame_to_a_slow_model)
{
  const StandinOrtHooks *standin = need_standin();
  if (!standin)
    return;
  Camera *camera = camera_new(1, FALSE, CONVERT " ! " INFER " max-batch=1");
  standin->set_run_delay(60);
  camera_run(camera, 10);
  assert_equals_int(camera_stat(camera, "skipped"), 0);
  camera_free(camera);
}
GST_END_TEST

/* The frames come in one burst, as they do from a network after a pause. */
GST_START_TEST(a_stuck_model_does_not_hold_up_a_live_source)
{
  const StandinOrtHooks *standin = need_standin();
  if (!standin)
    return;
  Camera *camera = camera_new(1, TRUE, CONVERT " ! " INFER " max-batch=1");
  camera_run(camera, 1);
  standin->close_gate();
  camera_push(camera, 100);
  standin->open_gate();
  guint ran = 0;
  for (guint i = 0; i < 100; i++)
    ran += camera_pull(camera);
  fail_unless(ran >= 2 && ran <= 4, "%u frames waited for the model", ran);
  assert_equals_int(camera_stat(camera, "skipped"), 100 - ran);
  assert_equals_int(camera_stat(camera, "overloaded"), 100 - ran);
  camera_run(camera, 1);
  camera_free(camera);
}
GST_END_TEST

/* 256 MiB are 33 of these frames, so the source cannot hand over 35 before one has left. */
GST_START_TEST(frames_behind_a_slow_model_take_bounded_memory)
{
  const StandinOrtHooks *standin = need_standin();
  if (!standin)
    return;
  Camera *camera = camera_new(1, TRUE, CONVERT " antialias=false ! " INFER " max-batch=1");
  camera_set_size(camera, 1920, 1080);
  standin->set_run_delay(700);
  camera_push(camera, 35);
  fail_unless(gst_harness_buffers_received(camera->harness) > 0);
  camera_free(camera);
}
GST_END_TEST

GST_START_TEST(sixty_frames_a_second_through_a_model_of_100_ms)
{
  const StandinOrtHooks *standin = need_standin();
  if (!standin)
    return;
  standin->set_run_delay(100);
  GstElement *pipeline =
      pipeline_new("videotestsrc is-live=true num-buffers=60 ! "
                   "video/x-raw,format=RGB,width=16,height=12,framerate=60/1 ! " CONVERT " ! " INFER
                   " max-batch=1 ! hipclassify ! hipeventsink location=events");
  play_to_end(pipeline);
  g_autofree char *text = NULL;
  fail_unless(g_file_get_contents("events", &text, NULL, NULL));
  g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", -1);
  guint skipped = 0;
  for (char **line = lines; *line; line++) {
    gboolean is_skipped = strstr(*line, "\"skipped\":true") != NULL;
    assert_equals_int(strstr(*line, "\"classes\"") == NULL, is_skipped);
    skipped += is_skipped;
  }
  assert_equals_int(g_strv_length(lines), 60);
  fail_unless(skipped > 0 && skipped < 60);
  assert_equals_int(stat_of(pipeline, "overloaded"), skipped);
  assert_equals_int(stat_of(pipeline, "rows"), 60 - skipped);
  pipeline_free(pipeline);
}
GST_END_TEST

static void add_tests(TCase *tests) {
  use_models(tests);
  tcase_add_test(tests, interval_counts_for_each_camera);
  tcase_add_test(tests, one_branchs_interval_leaves_the_others_their_tensors);
  tcase_add_test(tests, skipped_frames_are_neither_uploaded_nor_converted);
  tcase_add_test(tests, a_skipped_payload_leaves_a_gap);
  tcase_add_test(tests, a_file_loses_no_frame_to_a_slow_model);
  tcase_add_test(tests, sixty_frames_a_second_through_a_model_of_100_ms);
  tcase_add_test(tests, interval_works_across_a_queue_and_changes_while_playing);
  tcase_add_test(tests, a_stuck_model_does_not_hold_up_a_live_source);
  tcase_add_test(tests, frames_behind_a_slow_model_take_bounded_memory);
}

TEST_MAIN("skipping", add_tests)
