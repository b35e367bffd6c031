/* One stream through hipinference: order, events, flushes, queries and changes of state. */
#include "camera.h"

static GstElement *inference_of(GstHarness *harness) {
  return GST_BIN_CHILDREN(harness->element)->data;
}

static void send(GstHarness *harness, GstEvent *event) {
  fail_unless(gst_harness_push_event(harness, event));
}

static void send_segment(GstHarness *harness) {
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  send(harness, gst_event_new_segment(&segment));
}

static GstEvent *title_new(void) {
  return gst_event_new_tag(gst_tag_list_new(GST_TAG_TITLE, "door", NULL));
}

static GstPadProbeReturn log_item(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info, gpointer log) {
  if (GST_IS_BUFFER(info->data))
    g_string_append_printf(log, "%d ", (int)(GST_BUFFER_PTS(info->data) / FRAME_TIME));
  else
    g_string_append_printf(log, "%s ", GST_EVENT_TYPE_NAME(info->data));
  return GST_PAD_PROBE_OK;
}

/* Notes what comes out: the numbers of buffers, and the names of events. */
static GString *log_output(GstHarness *harness) {
  GString *log = g_string_new(NULL);
  gst_pad_add_probe(harness->sinkpad, GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM, log_item, log, NULL);
  return log;
}

GST_START_TEST(output_n_is_input_n_on_a_busy_device)
{
  enum { FRAMES = 10000, BURST = 100 };
  write_onnx("same.onnx", "input x 1 n,3,1,1\noutput y 1 n,3,1,1\nnode Identity x y");
  write_text("same.modelinfo", "[modelinfo]\nversion=1.0\n[x]\nlayout=planar\n");
  Camera *camera = camera_new(1, FALSE, CONVERT " ! hipinference model=same.onnx max-batch=8");
  camera_set_size(camera, 1, 1);
  Camera *rival = camera_new(2, FALSE, CONVERT " ! " INFER " max-batch=8");
  for (guint i = 0; i < FRAMES / BURST; i++) {
    camera_push(rival, BURST / 5);
    camera_run(camera, BURST);
    camera_expect(rival, BURST / 5);
  }
  camera_free(rival);
  assert_equals_int(camera_stat(camera, "rows"), FRAMES);
  camera_free(camera);
}
GST_END_TEST

GST_START_TEST(events_keep_their_place_among_buffers)
{
  const StandinOrtHooks *standin = need_standin();
  if (!standin)
    return;
  GstHarness *harness = rows_harness_new("max-batch=1");
  g_autoptr(GString) log = log_output(harness);
  hold_model(standin, harness, 0);
  send(harness, title_new());
  push_rows(harness, 1, 1);
  send(harness, gst_event_new_gap(2 * FRAME_TIME, FRAME_TIME));
  send(harness,
       gst_event_new_custom(GST_EVENT_CUSTOM_DOWNSTREAM_OOB, gst_structure_new_empty("a")));
  push_rows(harness, 3, 1);
  standin->open_gate();
  send_segment(harness);
  push_rows(harness, 4, 1);
  send(harness, gst_event_new_eos());
  assert_equals_string(log->str, "custom-downstream-oob 0 tag 1 gap 3 segment 4 eos ");
  harness_free(harness);
}
GST_END_TEST

GST_START_TEST(the_end_and_a_drain_wait_for_every_buffer)
{
  GstHarness *harness = rows_harness_new("");
  g_autoptr(GstQuery) drain = gst_query_new_drain();
  for (guint i = 0; i < 40; i++) {
    push_rows(harness, i, 1);
    if (i == 19) {
      gst_pad_peer_query(harness->srcpad, drain);
      assert_equals_int(gst_harness_buffers_received(harness), 20);
    }
  }
  send(harness, gst_event_new_eos());
  assert_equals_int(gst_harness_buffers_received(harness), 40);
  for (guint i = 0; i < 40; i++)
    expect_rows(harness, i, 1);
  harness_free(harness);
}
GST_END_TEST

GST_START_TEST(a_flush_drops_buffers_under_way_but_keeps_tags)
{
  const StandinOrtHooks *standin = need_standin();
  if (!standin)
    return;
  GstHarness *harness = rows_harness_new("max-batch=1");
  g_autoptr(GString) log = log_output(harness);
  hold_model(standin, harness, 0);
  push_rows(harness, 1, 1);
  send(harness, title_new());
  push_rows(harness, 2, 1);
  flush(harness);
  push_rows(harness, 50, 1);
  standin->open_gate();
  expect_rows(harness, 50, 1);
  assert_equals_string(log->str, "segment tag 50 ");
  assert_equals_int(stat_of(harness->element, "rows"), 2);
  harness_free(harness);
}
GST_END_TEST

static gpointer push_until_refused(gpointer harness) {
  GstFlowReturn flow;
  while ((flow = gst_harness_push(harness, rows_new(1, 1, 1))) == GST_FLOW_OK)
    continue;
  return GINT_TO_POINTER(flow);
}

GST_START_TEST(a_flush_or_a_stop_frees_a_waiting_source)
{
  const StandinOrtHooks *standin = need_standin();
  if (!standin)
    return;
  GstHarness *harness = rows_harness_new("max-batch=1");
  hold_model(standin, harness, 0);
  for (guint i = 1; i < 4; i++)
    push_rows(harness, i, 1);
  GThread *source = g_thread_new("source", push_until_refused, harness);
  if (__i__ == 0)
    send(harness, gst_event_new_flush_start());
  else
    gst_element_set_state(harness->element, GST_STATE_NULL);
  assert_equals_int(GPOINTER_TO_INT(g_thread_join(source)), GST_FLOW_FLUSHING);
  assert_equals_int(gst_harness_buffers_received(harness), 0);
  expect_no_error(harness_bus(harness));
  harness_free(harness);
}
GST_END_TEST

static GstPadProbeReturn post_to_bus(GstPad *pad, G_GNUC_UNUSED GstPadProbeInfo *info,
                                     gpointer bus) {
  gst_bus_post(bus, gst_message_new_application(GST_OBJECT(pad), gst_structure_new_empty("probe")));
  return GST_PAD_PROBE_OK;
}

/* As when an application takes a branch out of a running pipeline. */
GST_START_TEST(it_stops_while_its_source_pad_is_blocked)
{
  GstHarness *harness = rows_harness_new("");
  gst_pad_add_probe(inference_of(harness)->srcpads->data,
                    GST_PAD_PROBE_TYPE_BLOCK | GST_PAD_PROBE_TYPE_BUFFER, post_to_bus,
                    harness_bus(harness), NULL);
  push_rows(harness, 0, 1);
  gst_message_unref(await_message(harness_bus(harness), GST_MESSAGE_APPLICATION));
  assert_equals_int(gst_element_set_state(harness->element, GST_STATE_NULL),
                    GST_STATE_CHANGE_SUCCESS);
  assert_equals_int(gst_harness_buffers_received(harness), 0);
  harness_free(harness);
}
GST_END_TEST

static GstPadProbeReturn answer_with(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info,
                                     gpointer flow) {
  gst_buffer_unref(info->data);
  GST_PAD_PROBE_INFO_FLOW_RETURN(info) = GPOINTER_TO_INT(flow);
  return GST_PAD_PROBE_HANDLED;
}

GST_START_TEST(a_refusal_reaches_upstream_and_ends_with_its_stream)
{
  const GstFlowReturn flow = __i__ == 0 ? GST_FLOW_EOS : GST_FLOW_NOT_LINKED;
  GstHarness *harness = rows_harness_new("");
  gulong probe = gst_pad_add_probe(harness->sinkpad, GST_PAD_PROBE_TYPE_BUFFER, answer_with,
                                   GINT_TO_POINTER(flow), NULL);
  assert_equals_int(GPOINTER_TO_INT(push_until_refused(harness)), flow);
  send(harness, gst_event_new_stream_start("next"));
  send_segment(harness);
  gst_pad_remove_probe(harness->sinkpad, probe);
  push_rows(harness, 5, 1);
  expect_rows(harness, 5, 1);
  harness_free(harness);
}
GST_END_TEST

GST_START_TEST(seeks_give_the_frames_that_were_asked_for)
{
  GstElement *pipeline = pipeline_new(
      "videotestsrc ! video/x-raw,format=RGB,width=16,height=12,framerate=50/1 ! " CONVERT
      " ! " INFER " max-batch=4 ! appsink name=sink sync=false max-buffers=1");
  g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "sink");
  gst_element_set_state(pipeline, GST_STATE_PLAYING);
  assert_equals_int(gst_element_get_state(pipeline, NULL, NULL, PATIENCE),
                    GST_STATE_CHANGE_SUCCESS);
  /* Every other seek comes in mid-stream, and the rest after the end. */
  for (guint seek = 0; seek < 20; seek++) {
    guint start = seek * 37 % 100, count = 30, wanted = seek % 2 ? count : 3;
    fail_unless(gst_element_seek(pipeline, 1, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                                 GST_SEEK_TYPE_SET, start * FRAME_TIME, GST_SEEK_TYPE_SET,
                                 (start + count) * FRAME_TIME));
    for (guint i = 0; i < wanted + (wanted == count); i++) {
      g_autoptr(GstSample) sample = NULL;
      g_signal_emit_by_name(sink, "try-pull-sample", PATIENCE, &sample);
      assert_equals_int(sample != NULL, i < count);
      if (sample)
        assert_equals_uint64(GST_BUFFER_PTS(gst_sample_get_buffer(sample)),
                             (start + i) * FRAME_TIME);
    }
  }
  expect_no_error(pipeline_bus(pipeline));
  pipeline_free(pipeline);
}
GST_END_TEST

GST_START_TEST(latency_covers_the_batch_ahead_and_its_own)
{
  const StandinOrtHooks *standin = need_standin();
  if (!standin)
    return;
  standin->set_run_delay(30);
  GstHarness *harness = rows_harness_new("");
  gst_harness_set_live(harness, TRUE);
  gst_message_unref(await_message(harness_bus(harness), GST_MESSAGE_LATENCY));
  GstClockTime own = gst_harness_query_latency(harness);
  fail_unless(GST_CLOCK_TIME_IS_VALID(own) && own >= 59 * GST_MSECOND);
  gst_harness_set_upstream_latency(harness, GST_SECOND);
  assert_equals_uint64(gst_harness_query_latency(harness), own + GST_SECOND);
  harness_free(harness);
}
GST_END_TEST

GST_START_TEST(stats_outlast_a_stop_and_start_afresh)
{
  GstElement *pipeline = pipeline_new(
      "videotestsrc num-buffers=10 ! video/x-raw,format=RGB,width=16,height=12 ! " CONVERT
      " ! " INFER " interval=2 ! fakesink");
  for (guint run = 0; run < 3; run++) {
    play_to_end(pipeline);
    gst_element_set_state(pipeline, run ? GST_STATE_NULL : GST_STATE_READY);
    assert_equals_int(stat_of(pipeline, "rows"), 5);
    assert_equals_int(stat_of(pipeline, "skipped"), 5);
    assert_equals_int(stat_of(pipeline, "session-users"), 0);
  }
  pipeline_free(pipeline);
}
GST_END_TEST

static void add_tests(TCase *tests) {
  use_models(tests);
  tcase_add_test(tests, output_n_is_input_n_on_a_busy_device);
  tcase_add_test(tests, events_keep_their_place_among_buffers);
  tcase_add_test(tests, the_end_and_a_drain_wait_for_every_buffer);
  tcase_add_loop_test(tests, a_flush_or_a_stop_frees_a_waiting_source, 0, 2);
  tcase_add_test(tests, seeks_give_the_frames_that_were_asked_for);
  tcase_add_test(tests, latency_covers_the_batch_ahead_and_its_own);
  tcase_add_test(tests, stats_outlast_a_stop_and_start_afresh);
  tcase_add_test(tests, a_flush_drops_buffers_under_way_but_keeps_tags);
  tcase_add_loop_test(tests, a_refusal_reaches_upstream_and_ends_with_its_stream, 0, 2);
  tcase_add_test(tests, it_stops_while_its_source_pad_is_blocked);
}

TEST_MAIN("streaming", add_tests)
