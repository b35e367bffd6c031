/* hipbrightness auto=true. */
#include <math.h>

#include "brighten.h"

#define AUTOMATIC "hipbrightness name=it auto=true"

/* Gray noise from @low to @high, on the scale of 0..255. */
static Picture *scene_new(const char *format, double low, double high) {
  Picture *picture = picture_new(format, 160, 120);
  g_autoptr(GRand) random = g_rand_new_with_seed(picture->samples[0][0]);
  Range range = picture_range(picture, 0);
  for (int i = 0; i < 160 * 120; i++) {
    int level = (int)lrint(range.zero + g_rand_double_range(random, low, high) / 255 * range.span);
    int other = GST_VIDEO_INFO_IS_YUV(&picture->info) ? (int)picture_range(picture, 1).zero : level;
    picture_paint(picture, (Rect){i % 160, i / 160, 1, 1}, level, other, other);
  }
  return picture;
}

static double mean_of(const Picture *picture, Rect area) {
  Range range = picture_range(picture, 0);
  double sum = 0;
  area = rect_within(area, picture_bounds(picture));
  for (int y = area.y; y < area.y + area.height; y++) {
    for (int x = area.x; x < area.x + area.width; x++)
      sum += *picture_at(picture, 0, x, y);
  }
  return (sum / (area.width * area.height) - range.zero) / range.span * 255;
}

/* The mean that a new scene comes out with. */
static double show(GstHarness *harness, const char *format, double low, double high, int number) {
  g_autoptr(Picture) scene = scene_new(format, low, high);
  g_autoptr(Picture) result = exchange_picture(harness, scene, number);
  return mean_of(result, EVERYWHERE);
}

static void expect_near(double found, double expected, double tolerance) {
  fail_unless(fabs(found - expected) <= tolerance, "%g is not within %g of %g", found, tolerance,
              expected);
}

static const char *const formats[] = {"NV12", "UYVY", "P010_10LE", "xBGR", "RGBP", "GRAY8"};

GST_START_TEST(a_dark_clip_is_lifted_to_mid_gray_from_its_first_frame_on)
{
  g_autoptr(GstHarness) harness = harness_new(AUTOMATIC);
  for (int i = 0; i < 5; i++)
    expect_near(show(harness, formats[__i__], 5, 55, i), 118, 3);
}
GST_END_TEST

GST_START_TEST(a_bright_clip_stays_as_it_is_whatever_alpha_says)
{
  g_autoptr(GstHarness) harness = harness_new(AUTOMATIC " alpha=3");
  g_autoptr(Picture) scene = scene_new("NV12", 20, 250);
  g_autoptr(Picture) result = exchange_picture(harness, scene, 0);
  expect_brightened(result, scene, (Levels){.alpha = 1});
}
GST_END_TEST

GST_START_TEST(the_gain_is_bounded)
{
  g_autoptr(GstHarness) harness = harness_new(AUTOMATIC);
  expect_near(show(harness, "GRAY8", 0, 0.1, 0), 0, 0);
  expect_near(show(harness, "GRAY8", 0, 6, 1), 8 * 3, 0.5);
}
GST_END_TEST

GST_START_TEST(highlights_are_not_burnt_out)
{
  g_autoptr(GstHarness) harness = harness_new(AUTOMATIC);
  g_autoptr(Picture) scene = scene_new("GRAY8", 0, 20);
  const Rect window = {0, 0, 160, 12};
  picture_paint(scene, window, 125, 0, 0);
  g_autoptr(Picture) result = exchange_picture(harness, scene, 0);
  expect_near(mean_of(result, window), 250, 1);
}
GST_END_TEST

/* A lamp blinks in one half. Levels set by each frame alone would swing the other half by 50. */
GST_START_TEST(a_blinking_light_does_not_make_the_rest_flicker)
{
  const Rect lamp = {0, 0, 80, 120}, rest = {80, 0, 80, 120};
  g_autoptr(GstHarness) harness = harness_new(AUTOMATIC);
  g_autoptr(Picture) scene = scene_new("GRAY8", 5, 55);
  double last = 0;
  for (int i = 0; i < 30; i++) {
    picture_paint(scene, lamp, i % 2 ? 90 : 30, 0, 0);
    g_autoptr(Picture) result = exchange_picture(harness, scene, i);
    double mean = mean_of(result, rest);
    if (i > 0)
      expect_near(mean, last, 3);
    last = mean;
  }
}
GST_END_TEST

/* At 25 and at 5 frames a second. The dark scene's mean of 30 is on its way to 118. */
GST_START_TEST(dusk_is_followed_with_a_time_constant_of_one_second)
{
  const int step = __i__ ? 5 : 1;
  g_autoptr(GstHarness) harness = harness_new(AUTOMATIC);
  show(harness, "GRAY8", 20, 250, 0);
  for (int i = step; i <= 50; i += step)
    expect_near(show(harness, "GRAY8", 5, 55, i), 118 - 88 * exp(-i / 25.0), 2);
}
GST_END_TEST

GST_START_TEST(new_caps_keep_the_levels_and_a_restart_forgets_them)
{
  g_autoptr(GstHarness) harness = harness_new(AUTOMATIC);
  show(harness, "GRAY8", 20, 250, 0);
  expect_near(show(harness, "NV12", 5, 55, 1), 33, 2);
  restart(harness);
  expect_near(show(harness, "NV12", 5, 55, 2), 118, 3);
}
GST_END_TEST

GST_START_TEST(a_seek_forgets_the_levels)
{
  g_autoptr(GstHarness) harness = harness_new(AUTOMATIC);
  GstSegment segment;
  show(harness, "GRAY8", 20, 250, 0);
  gst_segment_init(&segment, GST_FORMAT_TIME);
  segment.base = GST_SECOND;
  fail_unless(gst_harness_push_event(harness, gst_event_new_segment(&segment)));
  expect_near(show(harness, "GRAY8", 5, 55, 1), 118, 3);
}
GST_END_TEST

GST_START_TEST(only_the_roi_is_measured_and_lifted)
{
  const Rect roi = {80, 0, 80, 120}, rest = {0, 0, 80, 120};
  g_autoptr(GstHarness) harness = brightness_harness((Levels){1, 0, roi}, "auto=true");
  g_autoptr(Picture) scene = scene_new("GRAY8", 5, 55);
  picture_paint(scene, rest, 200, 0, 0);
  g_autoptr(Picture) result = exchange_picture(harness, scene, 0);
  expect_near(mean_of(result, roi), 118, 3);
  expect_near(mean_of(result, rest), 200, 0);
}
GST_END_TEST

static void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, a_dark_clip_is_lifted_to_mid_gray_from_its_first_frame_on, 0,
                      G_N_ELEMENTS(formats));
  tcase_add_test(tests, a_bright_clip_stays_as_it_is_whatever_alpha_says);
  tcase_add_test(tests, the_gain_is_bounded);
  tcase_add_test(tests, highlights_are_not_burnt_out);
  tcase_add_test(tests, a_blinking_light_does_not_make_the_rest_flicker);
  tcase_add_loop_test(tests, dusk_is_followed_with_a_time_constant_of_one_second, 0, 2);
  tcase_add_test(tests, new_caps_keep_the_levels_and_a_restart_forgets_them);
  tcase_add_test(tests, a_seek_forgets_the_levels);
  tcase_add_test(tests, only_the_roi_is_measured_and_lifted);
}

TEST_MAIN("brightness_auto", add_tests)
