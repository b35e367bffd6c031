/* hiptensorconvert regions=motion: the windows that a detector gets, and frames that are skipped.
 */
#include <gst/analytics/analytics.h>

#include "rows.h"

#define MOTION "regions=motion"
#define MOTION_META "GstHipVisionMotionMeta"

enum { WHOLE = 2, PARTIAL = 4 };
enum { WIDTH = 200, HEIGHT = 120 };

static const Conversion model = {.width = 24, .height = 16};
static const Rect whole = {0, 0, WIDTH, HEIGHT}, speck = {100, 60, 2, 4};

/* Up to the first of @moving that has no width. */
static GstBuffer *moving_frame(const Picture *picture, const Rect *moving) {
  GstBuffer *frame = picture_buffer(picture);
  gst_buffer_add_video_region_of_interest_meta(frame, "face", 30, 90, 9, 9);
  for (; moving->width > 0; moving++)
    gst_buffer_add_video_region_of_interest_meta(frame, "motion", moving->x, moving->y,
                                                 moving->width, moving->height);
  return frame;
}

static const struct {
  const char *fields, *orientation;
  Rect moving[10], windows[2];
} cases[] = {
    /* Nothing is blown up, and what is large gets a margin and the model's shape. */
    {.moving = {{100, 60, 2, 4}}, .windows = {{89, 54, 24, 16}}},
    {.moving = {{90, 40, 10, 32}}, .windows = {{59, 32, 72, 48}}},
    /* Windows are pushed inside the frame, and cut off where they are larger. */
    {.moving = {{0, 1, 2, 2}, {197, 117, 9, 9}}, .windows = {{0, 0, 24, 16}, {176, 104, 24, 16}}},
    {.moving = {{10, 10, 20, 84}}, .windows = {{0, 0, 189, HEIGHT}}},
    /* Windows that overlap merge, also by way of a later one. */
    {.moving = {{50, 50, 4, 4}, {62, 50, 4, 4}}, .windows = {{46, 44, 24, 16}}},
    {.moving = {{50, 50, 4, 4}, {78, 50, 4, 4}, {64, 50, 4, 4}}, .windows = {{42, 36, 48, 32}}},
    /* The shape is the model's when the picture is upright and its pixels are square. */
    {.orientation = "rotate-90", .moving = {{100, 60, 2, 4}}, .windows = {{93, 50, 16, 24}}},
    {.fields = ",pixel-aspect-ratio=2/1",
     .moving = {{100, 60, 2, 4}},
     .windows = {{95, 54, 12, 16}}},
    /* With no motion, or with nine windows, the model sees everything. */
    {.windows = {{0, 0, WIDTH, HEIGHT}}},
    {.moving = {{10, 10, 1, 1},
                {60, 10, 1, 1},
                {110, 10, 1, 1},
                {10, 50, 1, 1},
                {60, 50, 1, 1},
                {110, 50, 1, 1},
                {10, 90, 1, 1},
                {60, 90, 1, 1},
                {110, 90, 1, 1}},
     .windows = {{0, 0, WIDTH, HEIGHT}}},
};

GST_START_TEST(windows_suit_the_model)
{
  g_autofree char *format = g_strconcat("NV12", cases[__i__].fields, NULL);
  g_autoptr(Picture) picture = picture_new(format, WIDTH, HEIGHT);
  Conversion conversion = model;
  conversion.orientation = cases[__i__].orientation;
  g_autoptr(GstHarness) harness = regions_harness(&conversion, picture, MOTION);
  const Rect *windows = cases[__i__].windows;
  expect_regions(exchange(harness, moving_frame(picture, cases[__i__].moving)), conversion, picture,
                 windows, 1 + (windows[1].width > 0));
}
GST_END_TEST

static guint marks_of(GstBuffer *frame) {
  const GstCustomMeta *meta = gst_buffer_get_custom_meta(frame, MOTION_META);
  guint marks = 0;
  if (meta)
    gst_structure_get_uint(meta->structure, "marks", &marks);
  return marks;
}

GST_START_TEST(a_frame_says_whether_all_of_it_was_seen)
{
  g_autoptr(Picture) picture = picture_new("NV12", WIDTH, HEIGHT);
  g_autoptr(GstHarness) harness = harness_new("hiptensorconvert " MOTION " roi=<88,50,24,16>");
  gst_harness_set_sink_caps_str(harness, "video/x-raw");
  announce(harness, picture);
  g_autoptr(GstBuffer) partial = exchange(harness, moving_frame(picture, (Rect[2]){speck}));
  assert_equals_int(marks_of(partial), PARTIAL);
  expect_regions(gst_buffer_ref(tensor_on(partial)), model, picture, &(Rect){88, 50, 24, 16}, 1);

  g_autoptr(GstBuffer) forced = exchange(harness, moving_frame(picture, &(Rect){0}));
  fail_unless(tensor_on(forced) && marks_of(forced) == 0);

  g_autoptr(GstBuffer) outside = exchange(harness, moving_frame(picture, (Rect[2]){{0, 0, 9, 9}}));
  fail_unless(!gst_buffer_get_tensor_meta(outside) && has_mark(outside, SKIPPED_META));
}
GST_END_TEST

GST_START_TEST(a_frame_that_is_marked_for_it_is_seen_whole_despite_motion)
{
  g_autoptr(Picture) picture = picture_new("NV12", WIDTH, HEIGHT);
  g_autoptr(GstHarness) harness = regions_harness(&model, picture, MOTION);
  for (int i = 0; i < 3; i++) {
    GstBuffer *frame = moving_frame(picture, (Rect[2]){speck});
    if (i == 1)
      gst_structure_set(add_mark(frame, MOTION_META), "marks", G_TYPE_UINT, WHOLE, NULL);
    expect_regions(exchange(harness, frame), model, picture, i == 1 ? &whole : cases->windows, 1);
  }
}
GST_END_TEST

GST_START_TEST(a_skipped_frame_leaves_a_gap_and_costs_the_device_nothing)
{
  g_autoptr(Picture) picture = picture_new("NV12", WIDTH, HEIGHT);
  g_autoptr(GstHarness) harness = regions_harness(&model, picture, __i__ ? MOTION : "");
  check_next(harness, &model, picture);
  HipsimCounters before = counters();
  GstBuffer *frame = at_frame(picture_buffer(picture), 1);
  add_mark(frame, SKIPPED_META);
  push(harness, frame);
  expect_gap(harness, 1);
  if (test_backend() == ON_SIMULATOR) {
    expect_steady_since(before, 0);
    assert_equals_uint64(counters().host_to_device.bytes, before.host_to_device.bytes);
  }
  check_next(harness, &model, picture);
}
GST_END_TEST

static void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, windows_suit_the_model, 0, G_N_ELEMENTS(cases));
  tcase_add_test(tests, a_frame_says_whether_all_of_it_was_seen);
  tcase_add_test(tests, a_frame_that_is_marked_for_it_is_seen_whole_despite_motion);
  tcase_add_loop_test(tests, a_skipped_frame_leaves_a_gap_and_costs_the_device_nothing, 0, 2);
}

TEST_MAIN("regions-motion", add_tests)
