/* hipeventsink: tracks, zones, the camera's time, and an output that closes. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "feed.h"
#include "fixture.h"

#define EVENTS "events.jsonl"
#define TRACKS "emit=tracks location=" EVENTS
#define ZONES                                                                                      \
  " zones=\"zones,left=<<0,0>,<0.5,0>,<0.5,1>,<0,1>>,"                                             \
  "hook=<<0,0.5>,<1,0.5>,<1,1>,<0.75,1>,<0.75,0.75>,<0,0.75>>\""

static GStrv read_lines(void) {
  g_autofree char *text = NULL;
  fail_unless(g_file_get_contents(EVENTS, &text, NULL, NULL));
  return g_strsplit(g_strchomp(text), "\n", -1);
}

/* @expected has the values of @keys in each line, with - for none, ' for " and | after a line. */
static void assert_values(const char *keys, const char *expected) {
  g_auto(GStrv) lines = read_lines(), names = g_strsplit(keys, " ", -1);
  g_autoptr(GString) found = g_string_new(NULL);
  for (char **line = lines; *line; line++) {
    g_autoptr(JsonObject) object = parse_line(*line);
    for (char **name = names; *name; name++) {
      JsonNode *node = json_object_get_member(object, *name);
      g_autofree char *value = node ? json_to_string(node, FALSE) : g_strdup("-");
      g_string_append_printf(found, "%s%c", g_strdelimit(value, "\"", '\''), name[1] ? ' ' : '|');
    }
  }
  fail_unless_equals_string(found->str, expected);
}

static void push_all(Feed *feed, const char *const *frames) {
  feed_start(feed);
  for (int i = 0; frames[i]; i++)
    fail_unless_equals_int(feed_push(feed, frame_of(frames[i]), i), GST_FLOW_OK);
}
#define PUSH_ALL(feed, ...) push_all(feed, (const char *[]){__VA_ARGS__, NULL})

GST_START_TEST(a_track_ends_with_the_best_that_was_seen)
{
  g_autoptr(Feed) feed = feed_new(TRACKS " source=door");
  PUSH_ALL(feed, "0 cat 0.5 0 0 9 9", "7 cat 0.5 1 2 3 4", "7 dog 0.875 5 6 7 8 pug 0.25", "7",
           "7 cat 0.75 9 9 9 9 beagle 0.5", "7 cat 0.5 9 9 9 9", "7", "7 lost", "");
  assert_values("source event track pts first_pts last_pts width height label score box classes",
                "'door' 'start' 7 1 1 1 200 100 'cat' 0.5 [1,2,3,4] -|"
                "'door' 'end' 7 7 1 5 200 100 'dog' 0.875 [5,6,7,8] "
                "[{'label':'beagle','score':0.5}]|");
}
GST_END_TEST

GST_START_TEST(a_track_ends_though_the_frame_that_said_so_was_missed)
{
  g_autoptr(Feed) feed = feed_new(TRACKS);
  PUSH_ALL(feed, "1 a 1 0 0 9 9; 2 b 1 0 0 9 9", "2; 3 lost", "1 c 1 0 0 9 9; 2");
  assert_values("event label pts", "'start' 'a' 0|'start' 'b' 0|'end' 'a' 1|'start' 'c' 2|");
}
GST_END_TEST

GST_START_TEST(open_tracks_end_once_at_the_end_a_flush_or_a_stop)
{
  g_autoptr(Feed) feed = feed_new(TRACKS);
  PUSH_ALL(feed, "1 a 1 0 0 9 9; 2 b 1 0 0 9 9", "1; 2");
  if (__i__ == 0) {
    feed_end(feed);
  } else if (__i__ == 1) {
    gst_pad_send_event(feed->pad, gst_event_new_flush_start());
    gst_pad_send_event(feed->pad, gst_event_new_flush_stop(TRUE));
  } else {
    feed_stop(feed);
  }
  for (int round = 0; round < 2; round++) {
    assert_values("event track pts", "'start' 1 0|'start' 2 0|'end' 1 1|'end' 2 1|");
    feed_stop(feed);
  }
}
GST_END_TEST

GST_START_TEST(ids_differ_across_restarts_and_are_posted)
{
  g_autoptr(GHashTable) ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  for (int run = 0; run < 4; run++) {
    g_random_set_seed(1);
    g_autoptr(Feed) feed = feed_new(TRACKS " post-messages=true");
    PUSH_ALL(feed, "1 a 1 0 0 9 9", "");
    g_auto(GStrv) lines = read_lines();
    for (int i = 0; i < 2; i++) {
      g_autoptr(GstMessage) message = gst_bus_pop_filtered(feed->bus, GST_MESSAGE_ELEMENT);
      g_autoptr(JsonObject) line = parse_line(lines[2 * run + i]);
      const GstStructure *fields = gst_message_get_structure(message);
      const char *id = json_object_get_string_member(line, "id");
      fail_unless_equals_string(gst_structure_get_string(fields, "json"), lines[2 * run + i]);
      fail_unless_equals_string(gst_structure_get_string(fields, "event"), i ? "end" : "start");
      fail_unless_equals_string(gst_structure_get_string(fields, "id"), id);
      fail_unless_equals_int(g_hash_table_add(ids, g_strdup(id)), i == 0);
    }
  }
}
GST_END_TEST

/* The detector is a probe, which sees a thing on each frame that hipmotion did not skip. */
static GstPadProbeReturn detect(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info,
                                G_GNUC_UNUSED gpointer data) {
  if (gst_buffer_get_custom_meta(info->data, "GstHipVisionSkippedMeta"))
    return GST_PAD_PROBE_OK;
  g_autoptr(GstBuffer) results = frame_of("0 cat 0.875 8 8 16 16");
  info->data = gst_buffer_make_writable(info->data);
  gst_buffer_copy_into(info->data, results, GST_BUFFER_COPY_META, 0, -1);
  return GST_PAD_PROBE_OK;
}

GST_START_TEST(a_still_thing_lasts_over_skipped_frames)
{
  GstElement *pipeline =
      pipeline_new("videotestsrc num-buffers=6 pattern=black ! "
                   "video/x-raw,format=GRAY8,width=64,height=64,framerate=1/1 ! "
                   "hipmotion name=motion max-skip=3 ! hiptrack min-hits=1 max-age=1 ! "
                   "hipeventsink emit=%s location=" EVENTS,
                   __i__ ? "tracks" : "frames");
  g_autoptr(GstElement) motion = gst_bin_get_by_name(GST_BIN(pipeline), "motion");
  gst_pad_add_probe(motion->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER, detect, NULL, NULL);
  play_to_end(pipeline);
  pipeline_free(pipeline);
#define CAT "[{'label':'cat','score':0.875,'box':[8,8,16,16],'track':1}]|"
#define THREE "- " CAT "true " CAT "true " CAT
  if (__i__)
    assert_values("event pts first_pts last_pts", "'start' 0 0 0|'end' 5 0 3|");
  else
    assert_values("skipped objects", THREE THREE);
}
GST_END_TEST

GST_START_TEST(objects_name_the_zones_that_they_stand_in)
{
  static const struct {
    const char *box, *zones;
  } cases[] = {
      {"10 10 20 20", ",'zones':['left']"},
      {"10 10 20 50", ",'zones':['left','hook']"},
      {"110 60 20 30", ""},                  /* in the hook's hollow, with its top in the hook */
      {"180 80 20 20", ",'zones':['hook']"}, /* in the frame's corner */
      {"80 0 60 20", ""},
  };
  g_autoptr(Feed) feed = feed_new("location=" EVENTS ZONES);
  g_autofree char *thing = g_strconcat("0 a 1 ", cases[__i__].box, NULL);
  g_autofree char *box = g_strdelimit(g_strdup(cases[__i__].box), " ", ',');
  g_autofree char *expected =
      g_strdup_printf("[{'label':'a','score':1,'box':[%s]%s}]|", box, cases[__i__].zones);
  PUSH_ALL(feed, thing);
  assert_values("objects", expected);
}
GST_END_TEST

GST_START_TEST(a_track_names_each_zone_that_it_has_been_in)
{
  g_autoptr(Feed) feed = feed_new(TRACKS ZONES);
  PUSH_ALL(feed, "1 a 1 10 10 20 20", "1 a 1 180 80 20 20", "1 a 1 150 0 9 9", "");
  assert_values("event zones", "'start' ['left']|'end' ['left','hook']|");
}
GST_END_TEST

GST_START_TEST(a_bad_zone_is_an_error)
{
  static const char *const cases[][2] = {{"<<0,0>,<1,1>>", "2 points"},
                                         {"<<0,0>,<640,0>,<1,1>>", "Point 2"},
                                         {"<0,0,1,0,1,1>", "<x,y>"},
                                         {"<<0,0>,<1,0>,<a,b>>", "Point 3"},
                                         {"everywhere", "0 points"}};
  g_autoptr(Feed) feed = feed_new("zones=\"zones,porch=%s\"", cases[__i__][0]);
  gst_element_set_state(feed->pipeline, GST_STATE_PLAYING);
  expect_error(feed->bus, "porch", cases[__i__][1], NULL);
}
GST_END_TEST

#define NEW_YEAR_2020 (G_GUINT64_CONSTANT(1577836800) * GST_SECOND)
#define NTP_AT_1970 (G_GUINT64_CONSTANT(2208988800) * GST_SECOND)

static GstBuffer *stamped(const char *things, const char *clock, GstClockTime time) {
  GstBuffer *frame = frame_of(things);
  g_autoptr(GstCaps) caps = gst_caps_from_string(clock);
  gst_buffer_add_reference_timestamp_meta(frame, caps, time, GST_CLOCK_TIME_NONE);
  return frame;
}

GST_START_TEST(the_time_is_the_cameras_if_it_knows_the_date)
{
  g_autoptr(Feed) feed = feed_new("location=" EVENTS);
  feed_start(feed);
  feed_push(feed, stamped("", "timestamp/x-ntp", NTP_AT_1970 + NEW_YEAR_2020 + 99999999), 0);
  feed_push(feed, stamped("", "timestamp/x-unix", NEW_YEAR_2020), 1);
  feed_push(feed, frame_of(""), 3);
  assert_values("time", "'2020-01-01T00:00:00.099Z'|'2020-01-01T00:00:00.000Z'|"
                        "'2020-01-01T00:00:02.000Z'|");
  feed_start(feed); /* another segment */
  feed_push(feed, stamped("", "timestamp/x-ntp", 500 * GST_SECOND), 2);
  feed_push(feed, stamped("", "timestamp/x-ntp", NTP_AT_1970 + 950000000 * GST_SECOND), 3);
  feed_push(feed, stamped("", "timestamp/x-other", NEW_YEAR_2020), 4);
  feed_stop(feed);
  g_object_set(feed->sink, "camera-time", FALSE, NULL);
  feed_start(feed);
  feed_push(feed, stamped("", "timestamp/x-unix", NEW_YEAR_2020), 5);
  assert_values("clock", "'camera'|'camera'|'camera'|-|-|-|-|");
}
GST_END_TEST

GST_START_TEST(a_tracks_times_are_by_one_clock)
{
  g_autoptr(Feed) feed = feed_new(TRACKS);
  PUSH_ALL(feed, "1 a 1 0 0 9 9");
  fail_unless(truncate(EVENTS, 0) == 0);
  feed_push(feed, stamped(__i__ ? "1" : "1 a 1 0 0 9 9", "timestamp/x-unix", NEW_YEAR_2020), 2);
  feed_end(feed);
  assert_values("first_time last_time",
                __i__ ? "'2019-12-31T23:59:58.000Z' '2019-12-31T23:59:58.000Z'|"
                      : "'2019-12-31T23:59:58.000Z' '2020-01-01T00:00:00.000Z'|");
}
GST_END_TEST

GST_START_TEST(a_file_that_is_removed_or_renamed_is_made_anew)
{
  g_autoptr(Feed) feed = feed_new(TRACKS);
  PUSH_ALL(feed, "1 a 1 0 0 9 9");
  fail_unless((__i__ == 0 ? unlink(EVENTS) : rename(EVENTS, "rotated")) == 0);
  fail_unless(__i__ < 2 || g_file_set_contents(EVENTS, "", 0, NULL));
  feed_end(feed);
  assert_values("event", "'end'|");
}
GST_END_TEST

GST_START_TEST(a_folder_that_is_removed_is_an_error)
{
  fail_unless(g_mkdir_with_parents("gone", 0700) == 0);
  g_autoptr(Feed) feed = feed_new("location=gone/events");
  feed_start(feed);
  fail_unless(unlink("gone/events") == 0 && rmdir("gone") == 0);
  assert_equals_int(feed_push(feed, frame_of(""), 0), GST_FLOW_ERROR);
  expect_error(feed->bus, "gone/events", g_strerror(ENOENT), NULL);
}
GST_END_TEST

GST_START_TEST(a_camera_whose_clock_is_far_off_gets_one_warning)
{
  g_autoptr(Feed) feed = feed_new("location=" EVENTS);
  GstClockTime time = __i__ ? NEW_YEAR_2020 : (GstClockTime)g_get_real_time() * GST_USECOND;
  feed_start(feed);
  for (int i = 0; i < 2; i++)
    feed_push(feed, stamped("", "timestamp/x-unix", time), i);
  int warnings = 0;
  for (GstMessage *message; (message = gst_bus_pop_filtered(feed->bus, GST_MESSAGE_WARNING));
       gst_message_unref(message))
    warnings++;
  assert_equals_int(warnings, __i__);
}
GST_END_TEST

GST_START_TEST(a_closed_pipe_is_an_error)
{
  int ends[2];
  signal(SIGPIPE, SIG_DFL);
  fail_unless(pipe(ends) == 0);
  g_autoptr(Feed) feed = feed_new("emit=tracks location=/dev/fd/%d", ends[1]);
  PUSH_ALL(feed, "1 a 1 0 0 9 9");
  close(ends[0]);
  close(ends[1]);
  if (__i__)
    feed_end(feed);
  else
    fail_unless_equals_int(feed_push(feed, frame_of(""), 1), GST_FLOW_ERROR);
  feed_stop(feed);
  expect_error(feed->bus, g_strerror(EPIPE), NULL);
}
GST_END_TEST

GST_START_TEST(a_payload_has_no_tracks)
{
  GstElement *pipeline =
      pipeline_new("videotestsrc num-buffers=1 ! hiptensorconvert ! "
                   "tensor/strided,type=uint8,dims=<1,3,8,8> ! hipeventsink emit=tracks");
  gst_element_set_state(pipeline, GST_STATE_PLAYING);
  expect_error(pipeline_bus(pipeline), "emit=tracks", NULL);
  pipeline_free(pipeline);
}
GST_END_TEST

GST_START_TEST(objects_that_never_have_a_track_are_warned_of_once)
{
  static const struct {
    const char *first;
    int frames;
    const char *warning;
  } cases[] = {
      {"", 3, "3 frames had objects"}, {"", 300, "100 frames"}, {"1 a 1 0 0 9 9", 300, NULL}};
  g_autoptr(Feed) feed = feed_new(TRACKS);
  PUSH_ALL(feed, cases[__i__].first);
  for (int i = 1; i <= cases[__i__].frames; i++)
    feed_push(feed, frame_of("0 a 1 0 0 9 9"), i);
  feed_end(feed);
  if (cases[__i__].warning)
    expect_message(feed, GST_MESSAGE_WARNING, cases[__i__].warning);
  fail_if(gst_bus_pop_filtered(feed->bus, GST_MESSAGE_WARNING));
}
GST_END_TEST

static void add_tests(TCase *tests) {
  use_scratch_folder(tests);
  tcase_add_test(tests, a_track_ends_with_the_best_that_was_seen);
  tcase_add_test(tests, a_track_ends_though_the_frame_that_said_so_was_missed);
  tcase_add_loop_test(tests, open_tracks_end_once_at_the_end_a_flush_or_a_stop, 0, 3);
  tcase_add_test(tests, ids_differ_across_restarts_and_are_posted);
  tcase_add_loop_test(tests, a_still_thing_lasts_over_skipped_frames, 0, 2);
  tcase_add_loop_test(tests, objects_name_the_zones_that_they_stand_in, 0, 5);
  tcase_add_test(tests, a_track_names_each_zone_that_it_has_been_in);
  tcase_add_loop_test(tests, a_bad_zone_is_an_error, 0, 5);
  tcase_add_test(tests, the_time_is_the_cameras_if_it_knows_the_date);
  tcase_add_loop_test(tests, a_tracks_times_are_by_one_clock, 0, 2);
  tcase_add_loop_test(tests, a_file_that_is_removed_or_renamed_is_made_anew, 0, 3);
  tcase_add_test(tests, a_folder_that_is_removed_is_an_error);
  tcase_add_loop_test(tests, a_camera_whose_clock_is_far_off_gets_one_warning, 0, 2);
  tcase_add_loop_test(tests, a_closed_pipe_is_an_error, 0, 2);
  tcase_add_test(tests, a_payload_has_no_tracks);
  tcase_add_loop_test(tests, objects_that_never_have_a_track_are_warned_of_once, 0, 3);
}

TEST_MAIN("event-tracks", add_tests)
