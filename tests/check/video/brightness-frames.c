/* The pixels that hipbrightness gives for video. */
#include <math.h>

#include "brighten.h"
#include "reference.h"

static void check_frame(const Picture *picture, Storage storage, Levels levels, const char *more) {
  g_autoptr(GstHarness) harness = brightness_harness(levels, more);
  announce(harness, picture);
  push(harness, picture_store(picture, storage));
  g_autoptr(Picture) result = pull_picture(harness);
  expect_brightened(result, picture, levels);
}

static void check_drawn_frames(int seed, const char *format, const char *more) {
  const int widths[] = {1, 2, 7, 16, 33, 64, 223, 1280, 2051, 4096};
  g_autoptr(GRand) random = g_rand_new_with_seed(seed);
  for (guint i = 0; i < 3 * G_N_ELEMENTS(widths); i++) {
    int width = widths[i / 3], height = g_rand_int_range(random, 1, 12);
    g_autoptr(Picture) picture = picture_new(format, width, height);
    Levels levels = {g_rand_double_range(random, -1, 3), g_rand_double_range(random, -80, 120),
                     i % 3 == 2 ? draw_rect(random, width, height) : EVERYWHERE};
    check_frame(picture, i % 3 ? some_storage(g_rand_int_range(random, 0, 60)) : TIGHT, levels,
                more);
  }
}

GST_START_TEST(every_format)
{
  check_drawn_frames(__i__, all_formats[__i__], "");
}
GST_END_TEST

/* Downstream takes any strides, so the frame is edited where it lies. */
GST_START_TEST(padded_frames_and_their_regions_in_place)
{
  g_autoptr(GRand) random = g_rand_new_with_seed(__i__);
  g_autoptr(Picture) picture = picture_new(all_formats[__i__], 211, 9);
  for (int i = 0; i < 6; i++) {
    const Levels levels = {1.3, -20, i > 0 ? draw_rect(random, 211, 9) : EVERYWHERE};
    g_autoptr(GstHarness) harness = brightness_harness(levels, "");
    gst_harness_add_propose_allocation_meta(harness, GST_VIDEO_META_API_TYPE, NULL);
    announce(harness, picture);
    push(harness, picture_store(picture, (Storage){.padding = 6, .gap_rows = 1}));
    g_autoptr(Picture) result = pull_picture(harness);
    expect_brightened(result, picture, levels);
  }
}
GST_END_TEST

static const char *const other_ranges[] = {"NV12,colorimetry=1:4:0:0", "RGB,colorimetry=2:1:0:0",
                                           "P010_10LE,colorimetry=1:6:0:0"};

GST_START_TEST(the_range_comes_from_the_caps)
{
  check_drawn_frames(__i__, other_ranges[__i__], "");
}
GST_END_TEST

static const char *const three_bytes[] = {"RGB", "BGR", "RGBP", "BGRP"};

GST_START_TEST(packed_becomes_planar_and_back)
{
  const char *from = three_bytes[__i__ / 2], *to = three_bytes[(__i__ < 4 ? 2 : 0) + __i__ % 2];
  g_autofree char *filter = g_strdup_printf("! capsfilter caps=video/x-raw,format=%s", to);
  g_autoptr(Picture) picture = picture_new(from, 21, 5);
  check_frame(picture, TIGHT, (Levels){.alpha = 1}, filter);
  check_drawn_frames(__i__, from, filter);
}
GST_END_TEST

/* It would rather convert nothing, so it must not be offered a format that cannot go on. */
GST_START_TEST(videoconvert_is_told_what_to_give)
{
  g_autoptr(Picture) picture = picture_new(three_bytes[__i__ / 4], 21, 5);
  g_autoptr(GstHarness) harness =
      harness_new("videoconvert ! hipbrightness alpha=2 ! capsfilter caps=video/x-raw,format=%s",
                  three_bytes[__i__ % 4]);
  g_autoptr(Picture) result = exchange_picture(harness, picture, 0);
  expect_brightened(result, picture, (Levels){.alpha = 2});
}
GST_END_TEST

GST_START_TEST(a_1080p_frame_as_a_decoder_stores_it)
{
  g_autoptr(Picture) picture = picture_new("NV12", 1920, 1080);
  Levels levels = {1.2, 10, __i__ ? (Rect){301, 203, 1400, 555} : EVERYWHERE};
  check_frame(picture, (Storage){.padding = 128, .gap_rows = 8}, levels, "");
}
GST_END_TEST

GST_START_TEST(halves_round_to_even)
{
  g_autoptr(Picture) picture = picture_new("GRAY8,colorimetry=1:0:0:0", 256, 1);
  g_autoptr(GstHarness) harness = brightness_harness((Levels){.alpha = 0.5}, "");
  for (int x = 0; x < 256; x++)
    picture->samples[0][x] = x;
  g_autoptr(Picture) result = exchange_picture(harness, picture, 0);
  for (int x = 0; x < 256; x++)
    fail_unless_equals_int(result->samples[0][x], (int)nearbyint(x / 2.0));
}
GST_END_TEST

static const char *const yuv_formats[] = {"NV12", "YUY2,colorimetry=1:3:0:0", "P010_10LE"};

/* Rounding luma and chroma moves blue, the most sensitive, by up to 1.6. */
GST_START_TEST(yuv_gives_what_rgb_would)
{
  const Conversion plain = {.width = 8, .height = 8, .scale = 1};
  const Conversion lifted = {.width = 8, .height = 8, .scale = 1, .alpha = 1.4, .beta = 12};
  g_autoptr(Picture) picture = picture_new(yuv_formats[__i__], 8, 8);
  int unit = 1 << (picture->info.finfo->depth[0] - 8);
  picture_paint(picture, EVERYWHERE, 90 * unit, 110 * unit, 150 * unit);
  g_autoptr(GstHarness) harness = brightness_harness((Levels){.alpha = 1.4, .beta = 12}, "");
  g_autoptr(Picture) result = exchange_picture(harness, picture, 0);
  g_autofree double *found = reference_convert(&plain, result);
  g_autofree double *expected = reference_convert(&lifted, picture);
  for (int i = 0; i < 3 * 8 * 8; i++)
    fail_unless(fabs(found[i] - expected[i]) <= 1.6, "%g is not %g", found[i], expected[i]);
}
GST_END_TEST

GST_START_TEST(a_roi_is_clipped_may_be_empty_and_may_be_given_by_its_corners)
{
  const Rect rois[] = {{-10, -10, 15, 15}, {25, 15, 100, 100}, {5, 5, 0, 10}, {99, 0, 5, 5}};
  g_autoptr(Picture) picture = picture_new("NV12", 31, 21);
  for (guint i = 0; i < G_N_ELEMENTS(rois); i++)
    check_frame(picture, TIGHT, (Levels){2, 5, rois[i]}, "");
  check_frame(picture, TIGHT, (Levels){2, 5, {3, 4, 8, 1}}, "roi=<3,4,10,4> roi-format=ltrb");
}
GST_END_TEST

GST_START_TEST(a_roi_counts_from_the_corner_of_a_crop_meta)
{
  const Rect crop = {6, 4, 20, 10};
  g_autoptr(Picture) picture = picture_new("NV12", 32, 20);
  g_autoptr(GstHarness) harness = brightness_harness((Levels){2, 5, {2, 2, 99, 4}}, "");
  GstBuffer *frame = picture_store(picture, TIGHT);
  add_crop(frame, crop);
  announce(harness, picture);
  g_autoptr(GstBuffer) edited = exchange(harness, frame);
  g_autoptr(Picture) result = picture_read(edited, picture->caps);
  expect_brightened(result, picture, (Levels){2, 5, {8, 6, 18, 4}});
  const GstVideoCropMeta *meta = gst_buffer_get_video_crop_meta(edited);
  fail_unless(meta && meta->x == 6 && meta->y == 4 && meta->width == 20 && meta->height == 10);
}
GST_END_TEST

/* The sink knows neither strides nor crop metas, and so even identity needs a copy. */
GST_START_TEST(caps_that_give_the_size_after_the_crop_get_a_plain_frame)
{
  const Rect crop = {6, 4, 21, 11};
  g_autoptr(Picture) picture = picture_new(all_formats[__i__], 32, 20);
  g_autoptr(Picture) visible = picture_cut(picture, crop);
  for (int alpha = 1; alpha <= 2; alpha++) {
    g_autoptr(GstHarness) harness = brightness_harness((Levels){.alpha = alpha}, "");
    GstBuffer *frame = picture_store(picture, some_storage(__i__));
    add_crop(frame, crop);
    announce_cropped(harness, picture, crop);
    g_autoptr(GstBuffer) plain = exchange(harness, frame);
    fail_if(gst_buffer_get_video_crop_meta(plain) || gst_buffer_get_video_meta(plain));
    g_autoptr(Picture) result = picture_read(plain, visible->caps);
    expect_brightened(result, visible, (Levels){.alpha = alpha});
  }
}
GST_END_TEST

static const struct {
  const char *more, *cause;
} refusals[] = {{"alphas=<1,2>", "are for tensors"},
                {"roi=<1,2,3>", "roi has 3 numbers"},
                {"roi=<1,2,-3,4>", "negative size"},
                {"! capsfilter caps=video/x-raw,format=RGB", "downstream takes only"}};

GST_START_TEST(bad_settings_are_refused_by_name)
{
  g_autoptr(Picture) picture = picture_new("NV12", 32, 20);
  g_autoptr(GstHarness) harness = brightness_harness((Levels){.alpha = 2}, refusals[__i__].more);
  announce(harness, picture);
  expect_refusal(harness, picture_buffer(picture), refusals[__i__].cause);
}
GST_END_TEST

static void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, every_format, 0, G_N_ELEMENTS(all_formats));
  if (test_backend() == ON_CPU)
    tcase_add_loop_test(tests, padded_frames_and_their_regions_in_place, 0,
                        G_N_ELEMENTS(all_formats));
  tcase_add_loop_test(tests, the_range_comes_from_the_caps, 0, G_N_ELEMENTS(other_ranges));
  tcase_add_loop_test(tests, packed_becomes_planar_and_back, 0, 8);
  tcase_add_loop_test(tests, videoconvert_is_told_what_to_give, 0, 16);
  tcase_add_loop_test(tests, a_1080p_frame_as_a_decoder_stores_it, 0, 2);
  tcase_add_test(tests, halves_round_to_even);
  tcase_add_loop_test(tests, yuv_gives_what_rgb_would, 0, G_N_ELEMENTS(yuv_formats));
  tcase_add_test(tests, a_roi_is_clipped_may_be_empty_and_may_be_given_by_its_corners);
  tcase_add_test(tests, a_roi_counts_from_the_corner_of_a_crop_meta);
  tcase_add_loop_test(tests, caps_that_give_the_size_after_the_crop_get_a_plain_frame, 0,
                      G_N_ELEMENTS(all_formats));
  tcase_add_loop_test(tests, bad_settings_are_refused_by_name, 0, G_N_ELEMENTS(refusals));
}

TEST_MAIN("brightness_frames", add_tests)
