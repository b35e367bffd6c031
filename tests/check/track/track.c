/* hiptrack, behind a detector that the tests play. */
#include <gst/analytics/analytics.h>

#include "../motion/scenes.h"

typedef struct {
  Rect box;
  float score;
  const char *label;
} Detection;

#define PERSON(x, y) ((Detection){{x, y, 40, 80}, 0.9f, "person"})

typedef struct {
  int objects, live, lost;
  GstClockTime first_seen, last_seen; /* of the last track */
  struct {
    Rect box;
    const char *label;
    int track; /* or 0 */
  } found[1000];
} Result;

static GstHarness *tracker_new(const char *properties) {
  GstHarness *harness = harness_new("hiptrack name=it %s", properties);
  gst_harness_set_src_caps_str(harness, "video/x-raw,format=GRAY8,width=1920,height=1080");
  return harness;
}

static GstBuffer *detect(GstBuffer *frame, const Detection *detections, int count) {
  GstAnalyticsRelationMetaInitParams room = {count + 1, 128 * (gsize)(count + 1)};
  GstAnalyticsRelationMeta *meta = gst_buffer_add_analytics_relation_meta_full(frame, &room);
  for (const Detection *it = detections; it < detections + count; it++)
    gst_analytics_relation_meta_add_od_mtd(meta, g_quark_from_string(it->label), it->box.x,
                                           it->box.y, it->box.width, it->box.height, it->score,
                                           NULL);
  return frame;
}

/* The result holds until the next call. */
static const Result *track(GstHarness *harness, GstBuffer *buffer) {
  static Result result;
  g_autoptr(GstBuffer) frame =
      exchange(harness, at_frame(buffer, (int)gst_harness_buffers_received(harness)));
  GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta(frame);
  GstAnalyticsMtd mtd, related;
  result = (Result){0};
  for (gpointer state = NULL; meta && gst_analytics_relation_meta_iterate(
                                          meta, &state, GST_ANALYTICS_MTD_TYPE_ANY, &mtd);) {
    guint64 id = 0;
    gboolean lost;
    if (gst_analytics_mtd_get_mtd_type(&mtd) == gst_analytics_tracking_mtd_get_mtd_type()) {
      gst_analytics_tracking_mtd_get_info(&mtd, &id, &result.first_seen, &result.last_seen, &lost);
      ++*(lost ? &result.lost : &result.live);
    } else if (gst_analytics_mtd_get_mtd_type(&mtd) == gst_analytics_od_mtd_get_mtd_type()) {
      Rect *box = &result.found[result.objects].box;
      gst_analytics_od_mtd_get_location(&mtd, &box->x, &box->y, &box->width, &box->height, NULL);
      if (gst_analytics_relation_meta_get_direct_related(
              meta, mtd.id, GST_ANALYTICS_REL_TYPE_RELATE_TO,
              gst_analytics_tracking_mtd_get_mtd_type(), NULL, &related))
        gst_analytics_tracking_mtd_get_info(&related, &id, NULL, NULL, NULL);
      result.found[result.objects].label =
          g_quark_to_string(gst_analytics_od_mtd_get_obj_type(&mtd));
      result.found[result.objects++].track = (int)id;
    }
  }
  return &result;
}

/* The frames have no pixels, which hiptrack must not need. */
static const Result *see(GstHarness *harness, const Detection *detections, int count) {
  return track(harness, detect(gst_buffer_new(), detections, count));
}

static int id_of(GstHarness *harness, Detection detection) {
  return see(harness, &detection, 1)->found[0].track;
}

/* A frame after the first. */
static const Result *skip(GstHarness *harness) {
  GstBuffer *frame = gst_buffer_new();
  gst_buffer_add_custom_meta(frame, "GstHipVisionSkippedMeta");
  return track(harness, frame);
}

GST_START_TEST(a_track_is_reported_after_min_hits_and_ends_after_max_age)
{
  const int min_hits = __i__ ? 4 : 2, max_age = __i__ ? 5 : 30;
  g_autoptr(GstHarness) harness = tracker_new(__i__ ? "min-hits=4 max-age=5" : "");
  for (int i = 1; i <= 5; i++)
    fail_unless_equals_int(id_of(harness, PERSON(100, 100)), i >= min_hits);
  for (int i = 1; i <= max_age + 1; i++) {
    const Result *result = see(harness, NULL, 0);
    fail_unless_equals_int(result->objects, 0);
    fail_unless_equals_int(result->live, i < max_age);
    fail_unless_equals_int(result->lost, i == max_age);
    fail_unless(i > max_age || (result->first_seen == 0 && result->last_seen == 4 * FRAME_TIME));
    result = skip(harness);
    fail_unless_equals_int(result->objects + result->lost, 0);
    fail_unless_equals_int(result->live, i < max_age);
  }
  for (int i = 1; i <= min_hits; i++)
    fail_unless_equals_int(id_of(harness, PERSON(100, 100)), i == min_hits ? 2 : 0);
}
GST_END_TEST

GST_START_TEST(rare_false_detections_make_no_track)
{
  g_autoptr(GstHarness) harness = tracker_new("");
  for (int i = 0; i < 50; i++)
    fail_unless_equals_int(see(harness, &PERSON(100, 100), i % 10 == 0)->live, 0);
}
GST_END_TEST

/* The boxes shake, and the one behind is hidden while they overlap. */
GST_START_TEST(two_who_cross_keep_their_ids)
{
  g_autoptr(GstHarness) harness = tracker_new("min-hits=1");
  g_autoptr(GRand) random = g_rand_new_with_seed(__i__);
  for (int i = 0; i < 60; i++) {
    Detection both[] = {PERSON(100 + 5 * i, 100), PERSON(400 - 5 * i, 104)};
    int count = ABS(both[0].box.x - both[1].box.x) < 25 ? 1 : 2;
    for (int p = 0; p < 2; p++) {
      both[p].box.x += g_rand_int_range(random, -2, 3);
      both[p].box.height += g_rand_int_range(random, -3, 4);
    }
    const Result *result = see(harness, both, count);
    for (int p = 0; p < count; p++)
      fail_unless_equals_int(result->found[p].track, p + 1);
  }
}
GST_END_TEST

GST_START_TEST(a_hidden_walker_is_known_again_whether_it_went_on_or_stopped)
{
  g_autoptr(GstHarness) harness = tracker_new("min-hits=1");
  for (int i = 0; i < 20; i++)
    id_of(harness, PERSON(8 * i, 100));
  for (int i = 20; i < 45; i++)
    see(harness, NULL, 0);
  fail_unless_equals_int(id_of(harness, PERSON(8 * (__i__ ? 19 : 45), 100)), 1);
}
GST_END_TEST

/* The best single pair, the second track with the first detection, would leave the rest apart. */
GST_START_TEST(the_assignment_is_the_best_as_a_whole)
{
  g_autoptr(GstHarness) harness = tracker_new("min-hits=1");
  Detection row[8];
  for (int shift = 0; shift <= 14; shift += 14) {
    for (int i = 0; i < 8; i++)
      row[i] = PERSON(100 + 27 * i + shift, 100);
    const Result *result = see(harness, row, 8);
    for (int i = 0; i < 8; i++)
      fail_unless_equals_int(result->found[i].track, i + 1);
  }
}
GST_END_TEST

GST_START_TEST(weak_detections_continue_a_track_but_start_none)
{
  g_autoptr(GstHarness) harness = tracker_new("");
  for (int i = 0; i < 50; i++) {
    Detection both[] = {PERSON(3 * i, 100), PERSON(800, 100)};
    both[0].score = i < 2 ? 0.25f : 0.12f;
    both[1].score = 0.24f;
    const Result *result = see(harness, both, 2);
    fail_unless_equals_int(result->found[0].track, i > 0);
    fail_unless_equals_int(result->found[1].track, 0);
  }
}
GST_END_TEST

GST_START_TEST(a_flickering_label_keeps_its_track_and_another_thing_does_not_take_it)
{
  g_autoptr(GstHarness) harness = tracker_new("min-hits=1");
  const Detection car = {{100, 100, 200, 100}, 0.9f, "car"}, truck = {car.box, 0.8f, "truck"};
  for (int i = 0; i < 9; i++)
    fail_unless_equals_int(id_of(harness, i % 3 == 2 ? truck : car), 1);
  fail_unless_equals_string(skip(harness)->found[0].label, "car");
  fail_unless_equals_int(see(harness, (Detection[]){truck, car}, 2)->live, 1);
  fail_unless_equals_int(id_of(harness, (Detection){{130, 100, 100, 100}, 0.9f, "dog"}), 2);
}
GST_END_TEST

/* Between two inferences it moves by more than its width. */
GST_START_TEST(objects_move_on_through_the_frames_that_an_interval_skips)
{
  g_autoptr(GstHarness) harness = tracker_new("max-age=2");
  for (int i = 0; i < 60; i++) {
    const Result *result = i % 6 ? skip(harness) : see(harness, &PERSON(8 * i, 100), 1);
    fail_unless_equals_int(result->objects, i == 0 || i >= 6);
    fail_unless_equals_int(result->found[0].track, i >= 6);
    fail_unless(i < 6 || ABS(result->found[0].box.x - 8 * i) <= 2);
  }
}
GST_END_TEST

GST_START_TEST(a_carried_box_stays_inside_the_picture)
{
  g_autoptr(GstHarness) harness = tracker_new("");
  for (int i = 0; i < 10; i++)
    id_of(harness, PERSON(1780 + 10 * i, 100));
  for (int i = 0; i < 10; i++) {
    const Result *result = skip(harness);
    fail_unless(result->live == 1 && result->found[0].box.x + result->found[0].box.width <= 1920);
    fail_unless(result->objects == (i < 4) || i == 4);
  }
}
GST_END_TEST

GST_START_TEST(an_object_that_stands_still_for_a_minute_keeps_its_track_and_its_place)
{
  g_autoptr(GstHarness) motion = harness_new("hipmotion");
  g_autoptr(GstHarness) harness = harness_new("hiptrack");
  g_autoptr(Picture) room = room_new("GRAY8", 64, 32);
  announce(motion, room);
  announce(harness, room);
  int runs = 0;
  for (int i = 0; i < 20 + 60 * 25; i++) {
    Detection visitor = {{4 * MIN(i, 9), 8, 12, 16}, 0.9f, "person"};
    g_autoptr(Picture) now = picture_cut(room, picture_bounds(room));
    paint_gray(now, visitor.box, 255);
    GstBuffer *frame = exchange(motion, picture_buffer(now));
    gboolean skipped = verdict_of(frame).skipped;
    runs += i >= 20 && !skipped;
    const Result *result = track(harness, skipped ? frame : detect(frame, &visitor, 1));
    fail_unless(result->objects == 1 && result->found[0].track == (i > 0));
    fail_unless(memcmp(&result->found[0].box, &visitor.box, sizeof(Rect)) == 0);
  }
  fail_unless_equals_int(runs, 60 * 25 / 10);
}
GST_END_TEST

/* A flag never rests. The model sees the car on the frames that are looked at whole, until it has
 * gone: where only the flag is looked at, it is carried, even if a piece of it is seen there. */
GST_START_TEST(a_parked_car_outside_the_regions_of_motion_keeps_its_track)
{
  const Detection car = {{30, 20, 80, 20}, 0.9f, "car"}, bumper = {{30, 20, 20, 20}, 0.5f, "car"};
  g_autoptr(GstHarness) motion =
      harness_new("hipmotion ! hiptensorconvert regions=%s", __i__ ? "frame" : "motion");
  g_autoptr(GstHarness) harness = harness_new("hiptrack max-age=3");
  g_autoptr(Picture) room = room_new("GRAY8", 160, 48);
  gst_harness_set_sink_caps_str(
      motion, "video/x-raw,tensors=(structure)[tensorgroups,hipvision-input=(/uniquelist){(GstCaps)"
              "[tensor/strided,type=uint8,dims=<0,3,8,8>,tensor-id=hipvision-input]}]");
  announce(motion, room);
  announce(harness, room);
  const int end = __i__ ? 33 : 60;
  for (int i = 0; i <= end; i++) {
    paint_gray(room, (Rect){8, 8, 16, 16}, i ? 150 + i % 2 * 100 : 0);
    GstBuffer *frame = exchange(motion, picture_buffer(room));
    gboolean whole = __i__ || i % 10 == 0;
    const Result *result =
        track(harness, detect(frame, whole ? &car : &bumper, i <= 30 && (whole || i > 20)));
    fail_unless_equals_int(result->lost, i == end);
    int last = result->objects - 1;
    if (i >= 10 && i <= 30)
      fail_unless(result->live == 1 && last >= 0 && result->found[last].track == 1 &&
                  result->found[last].box.width == car.box.width);
  }
}
GST_END_TEST

GST_START_TEST(a_break_in_the_stream_ends_the_tracks_and_ids_are_not_reused)
{
  g_autoptr(GstHarness) harness = tracker_new("min-hits=1");
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  segment.start = GST_SECOND;
  id_of(harness, PERSON(100, 100));
  if (__i__ == 0)
    flush(harness);
  else if (__i__ == 1)
    gst_harness_push_event(harness, gst_event_new_segment(&segment));
  else if (__i__ == 2)
    gst_harness_push_event(harness, gst_event_new_stream_start("other"));
  else if (__i__ == 4)
    restart(harness);
  if (__i__ >= 3)
    gst_harness_set_src_caps_str(harness, "video/x-raw,format=GRAY8,width=640,height=480");
  const Result *result = see(harness, &PERSON(100, 100), 1);
  fail_unless(result->found[0].track == 2 && result->live == 1 && result->lost == (__i__ < 4));
}
GST_END_TEST

/* They come in another order each time. Then nearly all are hidden. */
GST_START_TEST(a_crowd_of_a_thousand_keeps_its_ids)
{
  g_autoptr(GstHarness) harness = tracker_new("min-hits=1");
  g_autofree Detection *crowd = g_new(Detection, 1000);
  for (int i = 0; i < 6; i++) {
    int count = i < 5 ? 1000 : 1;
    for (int p = 0; p < count; p++) {
      int who = (p + 377 * i) % 1000;
      crowd[p] = PERSON(who % 50 * 25 + 3 * i, who / 50 * 45);
    }
    const Result *result = see(harness, crowd, count);
    fail_unless(result->live == 1000 && result->objects == count);
    for (int p = 0; p < count; p++)
      fail_unless_equals_int(result->found[p].track, (p + 377 * i) % 1000 + 1);
  }
}
GST_END_TEST

GST_START_TEST(past_the_limits_the_stalest_tracks_end_and_a_frame_is_refused)
{
  g_autoptr(GstHarness) harness = tracker_new("min-hits=1");
  g_autofree Detection *specks = g_new0(Detection, 2001);
  for (int i = 0; i < 5; i++) {
    for (int p = 0; p < 1000; p++)
      specks[p] = (Detection){{p * 20, i * 100, 4, 4}, 0.9f, "speck"};
    const Result *result = see(harness, specks, 1000);
    fail_unless(result->live == MIN(i + 1, 4) * 1000 && result->lost == (i == 4) * 1000);
    fail_unless_equals_int(result->found[999].track, (i + 1) * 1000);
  }
  expect_refusal(harness, detect(gst_buffer_new(), specks, 2001), "2001 objects");
}
GST_END_TEST

GST_START_TEST(odd_boxes_and_scores_do_no_harm)
{
  const Detection odd[] = {{{5, 5, 0, 0}, 0.9f, "dot"},
                           {{G_MININT, G_MININT, G_MAXINT, G_MAXINT}, 0.9f, "huge"},
                           {{G_MAXINT, 0, -7, G_MAXINT}, 0.9f, NULL},
                           {{100, 100, 40, 80}, 0, "unscored"}};
  g_autoptr(GstHarness) harness = tracker_new("");
  for (int i = 0; i < 4; i++)
    fail_unless_equals_int(see(harness, odd, 4)->found[3].track, i > 0 ? 4 : 0);
  fail_unless_equals_int(skip(harness)->objects, 1);
}
GST_END_TEST

static void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, a_track_is_reported_after_min_hits_and_ends_after_max_age, 0, 2);
  tcase_add_test(tests, rare_false_detections_make_no_track);
  tcase_add_loop_test(tests, two_who_cross_keep_their_ids, 0, 10);
  tcase_add_loop_test(tests, a_hidden_walker_is_known_again_whether_it_went_on_or_stopped, 0, 2);
  tcase_add_test(tests, the_assignment_is_the_best_as_a_whole);
  tcase_add_test(tests, weak_detections_continue_a_track_but_start_none);
  tcase_add_test(tests, a_flickering_label_keeps_its_track_and_another_thing_does_not_take_it);
  tcase_add_test(tests, objects_move_on_through_the_frames_that_an_interval_skips);
  tcase_add_test(tests, a_carried_box_stays_inside_the_picture);
  tcase_add_test(tests, an_object_that_stands_still_for_a_minute_keeps_its_track_and_its_place);
  tcase_add_loop_test(tests, a_parked_car_outside_the_regions_of_motion_keeps_its_track, 0, 2);
  tcase_add_loop_test(tests, a_break_in_the_stream_ends_the_tracks_and_ids_are_not_reused, 0, 5);
  tcase_add_test(tests, a_crowd_of_a_thousand_keeps_its_ids);
  tcase_add_test(tests, past_the_limits_the_stalest_tracks_end_and_a_frame_is_refused);
  tcase_add_test(tests, odd_boxes_and_scores_do_no_harm);
}

TEST_MAIN("track", add_tests)
