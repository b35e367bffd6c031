/* hipeventsink: what its lines say, and where they go. */
#include <fcntl.h>
#include <json-glib/json-glib.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "fixture.h"
#include "frame.h"

#define EVENTS "events.jsonl"

/* A harness whose buffers go through @before, and then to a sink with @properties. */
static GstHarness *sink_new(const char *before, const char *properties) {
  return harness_new("%s ! tee name=fork ! hipeventsink %s fork. ! identity", before, properties);
}

/* Checks that each line of the file is JSON and has a time, and returns them with "T" for that. */
static char *read_events(void) {
  g_autofree char *text = NULL;
  fail_unless(g_file_get_contents(EVENTS, &text, NULL, NULL));
  fail_unless(g_utf8_validate(text, -1, NULL) && g_str_has_suffix(text, "\n"));
  /* The parser lets these pass. */
  fail_if(g_regex_match_simple("[\\x01-\\x09\\x0b-\\x1f]", text, 0, 0), "A raw control character");
  g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
  for (char **line = lines; line[1]; line++) {
    g_autoptr(JsonParser) parser = json_parser_new();
    json_parser_set_strict(parser, TRUE);
    fail_unless(json_parser_load_from_data(parser, *line, -1, NULL), "%s", *line);
    const char *stamp =
        json_object_get_string_member(json_node_get_object(json_parser_get_root(parser)), "time");
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(stamp, NULL);
    fail_unless(time, "%s", stamp);
  }
  g_autoptr(GRegex) times =
      g_regex_new("\"time\":\"\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d:\\d\\d\\.\\d{3}Z\"", 0, 0, NULL);
  return g_regex_replace_literal(times, text, -1, 0, "T", 0, NULL);
}

/* @expected has ' for ". */
static void assert_events(const char *expected) {
  g_autofree char *events = read_events(), *quoted = g_strdelimit(g_strdup(expected), "'", '"');
  fail_unless_equals_string(events, quoted);
}

static void push_at(GstHarness *harness, GstBuffer *buffer, GstClockTime pts) {
  GST_BUFFER_PTS(buffer) = pts;
  gst_buffer_unref(pass_buffer(harness, buffer));
}

GST_START_TEST(a_line_for_each_frame)
{
  write_text("labels.txt", "0 cat\n2 fox\n");
  GstHarness *harness = sink_new("hipclassify labels=labels.txt top-k=2 activation=none",
                                 "name=sink source=door location=" EVENTS);
  g_autoptr(Array) scores = array_of("float32 <1,3>", "0 0.125 0.4200000001");
  g_autoptr(Array) bad = array_of("float32 <1,3>", "0 nan 0");
  send_frame_caps(harness, ID_LOGITS, "float32 <1,3>", NULL);
  push_at(harness, frame_new(ID_LOGITS, scores, NULL), 100 * GST_MSECOND);
  push_at(harness, frame_new(ID_LOGITS, bad, NULL), 86400 * GST_SECOND + 33333333);
  g_object_set(harness_child(harness, "sink"), "source", "gate", NULL);
  push_at(harness, frame_new(NULL), GST_CLOCK_TIME_NONE);
  /* The lines are there while the stream goes on. */
  assert_events("{'source':'door','pts':0.1,T,'classes':[{'index':2,'label':'fox','score':0.42},"
                "{'index':1,'score':0.125}]}\n"
                "{'source':'door','pts':86400.033333333,T}\n"
                "{'source':'gate',T}\n");
  harness_free(harness);
}
GST_END_TEST

GST_START_TEST(a_line_for_each_row_of_a_payload)
{
  GstHarness *harness = sink_new("hipclassify activation=none", "location=" EVENTS);
  g_autoptr(Array) three = array_of("float32 <3,2>", "1 2 nan 0 4 3");
  g_autoptr(Array) one = array_of("float32 <1,2>", "-inf -5");
  send_caps(harness, tensor_caps("float32 <0,2>"));
  push_at(harness, array_to_buffer(three), 0);
  push_at(harness, gst_buffer_new(), GST_SECOND);
  push_at(harness, array_to_buffer(one), 2 * GST_SECOND);
  assert_events("{'pts':0,T,'row':0,'classes':[{'index':1,'score':2}]}\n"
                "{'pts':0,T,'row':1}\n"
                "{'pts':0,T,'row':2,'classes':[{'index':0,'score':4}]}\n"
                "{'pts':2,T,'classes':[{'index':1,'score':-5}]}\n");
  harness_free(harness);
}
GST_END_TEST

GST_START_TEST(rows_past_those_with_analytics_meta_keep_their_lines)
{
  GstHarness *harness = sink_new("hipclassify post-messages=false", "location=" EVENTS);
  g_autoptr(Array) from = array_new("float32 <1025,2>");
  array_free(pass_array(harness, from));
  g_autoptr(GString) expected = g_string_new(NULL);
  for (int row = 0; row < 1025; row++)
    g_string_append_printf(expected, "{T,'row':%d,'classes':[{'index':0,'score':0.5}]}\n", row);
  assert_events(expected->str);
  harness_free(harness);
}
GST_END_TEST

GST_START_TEST(objects_tracks_and_classes_of_other_elements)
{
  GstHarness *harness = sink_new("identity", "location=" EVENTS);
  GstBuffer *frame = frame_new(NULL);
  GstAnalyticsRelationMeta *meta = gst_buffer_add_analytics_relation_meta(frame);
  GstAnalyticsMtd person, car, track, coat, scene;
  gst_analytics_relation_meta_add_od_mtd(meta, g_quark_from_string("person"), 11, 20, 35, 27, 0.93F,
                                         &person);
  gst_analytics_relation_meta_add_od_mtd(meta, g_quark_from_string("car"), 1, 2, 3, 4, NAN, &car);
  gst_analytics_relation_meta_add_tracking_mtd(meta, 7, 0, &track);
  gst_analytics_relation_meta_add_one_cls_mtd(meta, 0.5F, g_quark_from_string("coat"), &coat);
  gst_analytics_relation_meta_add_one_cls_mtd(meta, 0.25F, g_quark_from_string("night"), &scene);
  gst_analytics_relation_meta_set_relation(meta, GST_ANALYTICS_REL_TYPE_RELATE_TO, person.id,
                                           track.id);
  gst_analytics_relation_meta_set_relation(meta, GST_ANALYTICS_REL_TYPE_CONTAIN, person.id,
                                           coat.id);
  send_frame_caps(harness, NULL);
  push_at(harness, frame, 0);
  assert_events("{'pts':0,T,'classes':[{'label':'night','score':0.25}],'objects':["
                "{'label':'person','score':0.93,'box':[11,20,35,27],'track':7,"
                "'classes':[{'label':'coat','score':0.5}]},{'label':'car','box':[1,2,3,4]}]}\n");
  harness_free(harness);
}
GST_END_TEST

GST_START_TEST(any_text_stays_text)
{
  g_autoptr(GString) name = g_string_new("\"},{\"a\":\\ <b>#%s%n</b> \\u0041 犬 🐕 \x7f");
  for (int control = 1; control < ' '; control++)
    g_string_append_c(name, control);
  GstHarness *harness = sink_new("identity", "name=sink location=" EVENTS);
  g_object_set(harness_child(harness, "sink"), "source", name->str, NULL);
  GstBuffer *frame = frame_new(NULL);
  GstAnalyticsMtd mtd;
  g_autofree char *broken = g_strconcat(name->str, "\xff", NULL);
  gst_analytics_relation_meta_add_one_cls_mtd(gst_buffer_add_analytics_relation_meta(frame), 1,
                                              g_quark_from_string(broken), &mtd);
  send_frame_caps(harness, NULL);
  push_at(harness, frame, 0);
  harness_free(harness);

  g_free(read_events());
  g_autoptr(JsonParser) parser = json_parser_new();
  fail_unless(json_parser_load_from_file(parser, EVENTS, NULL));
  JsonObject *line = json_node_get_object(json_parser_get_root(parser));
  JsonObject *class =
      json_array_get_object_element(json_object_get_array_member(line, "classes"), 0);
  fail_unless_equals_string(json_object_get_string_member(line, "source"), name->str);
  g_string_append_unichar(name, 0xfffd);
  fail_unless_equals_string(json_object_get_string_member(class, "label"), name->str);
}
GST_END_TEST

GST_START_TEST(skipped_frames_say_so)
{
  write_onnx("model.onnx", "input x 1 1,1,2,2\noutput y 1 1,4\nnode Flatten x y\n");
  GstElement *pipeline = pipeline_new(
      "videotestsrc num-buffers=3 pattern=black ! video/x-raw,format=RGB,framerate=10/1 ! "
      "hiptensorconvert channels=gray scale=1 ! hipinference model=model.onnx interval=2 ! "
      "hipclassify ! hipeventsink location=" EVENTS);
  play_to_end(pipeline);
  pipeline_free(pipeline);
  assert_events("{'pts':0,T,'classes':[{'index':0,'score':0.25}]}\n"
                "{'pts':0.1,T,'skipped':true}\n"
                "{'pts':0.2,T,'classes':[{'index':0,'score':0.25}]}\n");
}
GST_END_TEST

#define ONE_FRAME "videotestsrc num-buffers=1 ! video/x-raw,width=16,height=16 ! hipeventsink "

GST_START_TEST(the_standard_output_is_the_default)
{
  static const char *const locations[] = {"", "location=-", "location=stdout"};
  GstElement *pipeline = pipeline_new(ONE_FRAME "%s", locations[__i__]);
  int saved = dup(STDOUT_FILENO), file = open(EVENTS, O_WRONLY | O_CREAT, 0600);
  fail_unless(saved >= 0 && file >= 0 && fflush(stdout) == 0);
  dup2(file, STDOUT_FILENO);
  gst_element_set_state(pipeline, GST_STATE_PLAYING);
  g_autoptr(GstMessage) end = gst_bus_timed_pop_filtered(pipeline_bus(pipeline), 60 * GST_SECOND,
                                                         GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
  dup2(saved, STDOUT_FILENO);
  close(saved);
  close(file);
  pipeline_free(pipeline);
  assert_events("{'pts':0,T}\n");
}
GST_END_TEST

GST_START_TEST(a_file_is_appended_to)
{
  write_text(EVENTS, "{\"time\":\"2020-01-01T00:00:00.000Z\"}\n");
  GstElement *pipeline = pipeline_new(ONE_FRAME "source=again location=" EVENTS);
  for (int run = 0; run < 2; run++) {
    play_to_end(pipeline);
    gst_element_set_state(pipeline, run ? GST_STATE_NULL : GST_STATE_READY);
  }
  pipeline_free(pipeline);
  assert_events("{T}\n{'source':'again','pts':0,T}\n{'source':'again','pts':0,T}\n");
}
GST_END_TEST

GST_START_TEST(the_location_may_change_in_ready)
{
  GstElement *pipeline = pipeline_new(ONE_FRAME "name=sink location=other");
  g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "sink");
  gst_element_set_state(pipeline, GST_STATE_READY);
  g_object_set(sink, "location", EVENTS, NULL);
  play_to_end(pipeline);
  pipeline_free(pipeline);
  assert_events("{'pts':0,T}\n");
  fail_if(g_file_test("other", G_FILE_TEST_EXISTS));
}
GST_END_TEST

/* A decoder's thread may finish announcing PAUSED when the pipeline is already playing. */
GST_START_TEST(the_end_is_posted_after_a_late_announcement_of_paused)
{
  GstElement *pipeline = pipeline_new("appsrc name=source ! hipeventsink");
  g_autoptr(GstElement) source = gst_bin_get_by_name(GST_BIN(pipeline), "source");
  gst_element_set_state(pipeline, GST_STATE_PLAYING);
  gst_element_post_message(pipeline,
                           gst_message_new_state_changed(GST_OBJECT(pipeline), GST_STATE_READY,
                                                         GST_STATE_PAUSED, GST_STATE_VOID_PENDING));
  GstFlowReturn flow;
  g_signal_emit_by_name(source, "end-of-stream", &flow);
  g_autoptr(GstMessage) end =
      gst_bus_timed_pop_filtered(pipeline_bus(pipeline), 60 * GST_SECOND, GST_MESSAGE_EOS);
  pipeline_free(pipeline);
  fail_unless(end);
}
GST_END_TEST

GST_START_TEST(a_line_that_was_cut_off_does_not_spoil_the_next)
{
  write_text(EVENTS, "{\"pts\":0.1,\"ti");
  GstElement *pipeline = pipeline_new(ONE_FRAME "location=" EVENTS);
  play_to_end(pipeline);
  pipeline_free(pipeline);
  g_autofree char *text = NULL;
  fail_unless(g_file_get_contents(EVENTS, &text, NULL, NULL));
  fail_unless(g_str_has_prefix(text, "{\"pts\":0.1,\"ti\n{\"pts\":0,"), "%s", text);
}
GST_END_TEST

GST_START_TEST(cameras_share_a_file_in_whole_lines)
{
  g_autoptr(GString) branches = g_string_new(NULL);
  for (int camera = 0; camera < 4; camera++)
    g_string_append_printf(branches,
                           "videotestsrc num-buffers=200 ! video/x-raw,width=16,height=16 ! "
                           "hipeventsink source=%05000d location=" EVENTS " ",
                           camera);
  GstElement *pipeline = pipeline_new("%s", branches->str);
  play_to_end(pipeline);
  pipeline_free(pipeline);
  g_autofree char *events = read_events();
  g_auto(GStrv) lines = g_strsplit(events, "\n", -1);
  fail_unless_equals_int(g_strv_length(lines), 4 * 200 + 1);
}
GST_END_TEST

GST_START_TEST(a_silent_camera_holds_up_no_other)
{
  GstElement *pipeline = pipeline_new("appsrc ! hipeventsink");
  fail_unless_equals_int(gst_element_set_state(pipeline, GST_STATE_PLAYING),
                         GST_STATE_CHANGE_SUCCESS);
  pipeline_free(pipeline);
}
GST_END_TEST

GST_START_TEST(a_place_that_cannot_be_written_is_an_error)
{
  static const struct {
    const char *location;
    int cause;
  } cases[] = {{"/dev/full", ENOSPC}, {"missing/" EVENTS, ENOENT}, {"./", EISDIR}};
  const char *location = cases[__i__].location;
  if (cases[__i__].cause == ENOSPC && !g_file_test(location, G_FILE_TEST_EXISTS)) {
    skip_test("there is no %s", location);
    return;
  }
  GstElement *pipeline = pipeline_new(ONE_FRAME "location=%s", location);
  gst_element_set_state(pipeline, GST_STATE_PLAYING);
  expect_error(pipeline_bus(pipeline), location, g_strerror(cases[__i__].cause), NULL);
  pipeline_free(pipeline);
}
GST_END_TEST

static void add_tests(TCase *tests) {
  use_scratch_folder(tests);
  tcase_add_test(tests, a_line_for_each_frame);
  tcase_add_test(tests, a_line_for_each_row_of_a_payload);
  tcase_add_test(tests, rows_past_those_with_analytics_meta_keep_their_lines);
  tcase_add_test(tests, objects_tracks_and_classes_of_other_elements);
  tcase_add_test(tests, any_text_stays_text);
  tcase_add_test(tests, skipped_frames_say_so);
  tcase_add_loop_test(tests, the_standard_output_is_the_default, 0, 3);
  tcase_add_test(tests, a_file_is_appended_to);
  tcase_add_test(tests, the_location_may_change_in_ready);
  tcase_add_test(tests, the_end_is_posted_after_a_late_announcement_of_paused);
  tcase_add_test(tests, a_line_that_was_cut_off_does_not_spoil_the_next);
  tcase_add_test(tests, cameras_share_a_file_in_whole_lines);
  tcase_add_test(tests, a_silent_camera_holds_up_no_other);
  tcase_add_loop_test(tests, a_place_that_cannot_be_written_is_an_error, 0, 3);
}

TEST_MAIN("event-frames", add_tests)
