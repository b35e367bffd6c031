/* hiptensorconvert against the faults that users of similar products have reported. */
#include <math.h>

#include "conversion.h"

/* Every pixel of @area must have @colour. */
static void expect_colour(GstBuffer *tensor, const Conversion *conversion, Rect area,
                          const double colour[3], double tolerance) {
  Image image = conversion_image(conversion);
  g_autofree double *values = values_read(tensor, conversion->type, image_size(image));
  area = rect_within(area, (Rect){0, 0, image.width, image.height});
  for (int i = 0; i < 3 * area.width * area.height; i++) {
    int c = i % 3, x = area.x + i / 3 % area.width, y = area.y + i / 3 / area.width;
    double value = values[image_index(image, c, x, y)];
    if (!(fabs(value - colour[c]) <= tolerance))
      fail("Channel %d at (%d,%d) is %g, not %g", c, x, y, value, colour[c]);
  }
}

GST_START_TEST(no_value_comes_from_row_padding)
{
  const Conversion conversion = {.width = 37, .height = 21};
  g_autoptr(Picture) picture = __i__ ? picture_new("RGB", 3, 2) : picture_new("RGB", 642, 480);
  picture_paint(picture, EVERYWHERE, 0, 0, 0);
  g_autoptr(GstHarness) harness = conversion_harness(&conversion);
  announce(harness, picture);
  g_autoptr(GstBuffer) usual = exchange(harness, picture_buffer(picture));
  g_autoptr(GstBuffer) wide = exchange(harness, picture_store(picture, (Storage){.padding = 61}));
  expect_colour(usual, &conversion, EVERYWHERE, (double[3]){0}, 0);
  expect_colour(wide, &conversion, EVERYWHERE, (double[3]){0}, 0);
}
GST_END_TEST

GST_START_TEST(a_decoders_alignment_changes_nothing)
{
  const Conversion conversion = {.width = 64, .height = 48};
  g_autoptr(Picture) picture = picture_new("NV12", 1920, 1080);
  g_autoptr(GstBuffer) aligned =
      convert(&conversion, picture, (Storage){.padding = 128, .gap_rows = 8});
  GstBuffer *tight = convert(&conversion, picture, TIGHT);
  expect_same_bytes(aligned, tight);
  expect_converted(tight, &conversion, picture);
}
GST_END_TEST

GST_START_TEST(a_crop_meta_hides_all_around_it)
{
  const Conversion conversion = {.width = 20, .height = 50, .crop = {16, 16, 32, 32}};
  g_autoptr(Picture) picture = picture_new("RGB", 64, 64);
  picture_paint(picture, EVERYWHERE, 255, 0, 0);
  picture_paint(picture, conversion.crop, 0, 255, 0);
  g_autoptr(GstBuffer) tensor = convert(&conversion, picture, TIGHT);
  expect_colour(tensor, &conversion, EVERYWHERE, (double[]){0, 1, 0}, 1e-6);
}
GST_END_TEST

GST_START_TEST(an_odd_crop_keeps_luma_and_chroma_aligned)
{
  const Conversion whole = {.width = 64, .height = 64};
  const Conversion part = {.width = 32, .height = 32, .crop = {15, 17, 32, 32}};
  g_autoptr(Picture) picture = picture_new("NV12", 64, 64);
  g_autoptr(GstBuffer) all = convert(&whole, picture, TIGHT);
  g_autoptr(GstBuffer) cropped = convert(&part, picture, TIGHT);
  Image image = conversion_image(&whole);
  g_autofree double *values = values_read(all, FLOAT32, image_size(image));
  for (int i = 1; i < 31; i++) {
    double colour[3];
    for (int c = 0; c < 3; c++)
      colour[c] = values[image_index(image, c, 15 + i, 17 + i)];
    expect_colour(cropped, &part, (Rect){i, i, 1, 1}, colour, 1e-5);
  }
}
GST_END_TEST

static const struct {
  const char *format;
  int height;
  double rgb[3];
} matrices[] = {
    {"NV12,colorimetry=bt601", 720, {204, 94, 44}},
    {"NV12,colorimetry=bt709", 16, {214, 101, 41}},
    {"NV12,colorimetry=1:4:0:0", 16, {193, 96, 53}},
    {"NV12", 576, {204, 94, 44}},
    {"NV12", 720, {214, 101, 41}},
};

GST_START_TEST(flat_yuv_follows_its_matrix_and_range)
{
  const Conversion conversion = {.width = 8, .height = 8, .scale = 1};
  g_autoptr(Picture) picture = picture_new(matrices[__i__].format, 16, matrices[__i__].height);
  picture_paint(picture, EVERYWHERE, 120, 90, 180);
  g_autoptr(GstBuffer) tensor = convert(&conversion, picture, TIGHT);
  expect_colour(tensor, &conversion, EVERYWHERE, matrices[__i__].rgb, 1);
}
GST_END_TEST

GST_START_TEST(thin_lines_survive_only_with_antialias)
{
  const Conversion conversion = {.width = 4, .height = 1, .scale = 1, .like_opencv = __i__};
  const double smooth[] = {45.5, 63.75, 63.75, 72.9};
  g_autoptr(Picture) picture = picture_new("RGB", 16, 1);
  picture_paint(picture, EVERYWHERE, 0, 0, 0);
  for (int x = 3; x < 16; x += 4)
    picture_paint(picture, (Rect){x, 0, 1, 1}, 255, 255, 255);
  g_autoptr(GstBuffer) tensor = convert(&conversion, picture, TIGHT);
  for (int x = 0; x < 4; x++) {
    double value = conversion.like_opencv ? 0 : smooth[x];
    expect_colour(tensor, &conversion, (Rect){x, 0, 1, 1}, (double[]){value, value, value}, 0.05);
  }
}
GST_END_TEST

/* The Python tests put the same to Pillow and OpenCV themselves, with photographs too. */
GST_START_TEST(noise_is_resized_as_in_training)
{
  g_autoptr(Picture) picture = picture_new("RGB", 517, 389);
  check_conversion(&(Conversion){.width = 224, .height = 224, .like_opencv = __i__}, picture,
                   TIGHT);
}
GST_END_TEST

GST_START_TEST(white_is_normalised_as_for_imagenet)
{
  const Conversion conversion = {
      .width = 8, .height = 8, .mean = {0.485, 0.456, 0.406}, .std = {0.229, 0.224, 0.225}};
  g_autoptr(Picture) picture = picture_new("RGB", 20, 20);
  picture_paint(picture, EVERYWHERE, 255, 255, 255);
  g_autoptr(GstBuffer) tensor = convert(&conversion, picture, TIGHT);
  expect_colour(tensor, &conversion, EVERYWHERE, (double[]){2.2489, 2.4286, 2.6400}, 1e-4);
}
GST_END_TEST

GST_START_TEST(a_letterbox_has_its_bars_where_yolo_has)
{
  const Conversion conversion = {.width = 640, .height = 640, .fit = LETTERBOX};
  const double gray[] = {114 / 255.0, 114 / 255.0, 114 / 255.0};
  g_autoptr(Picture) picture = picture_new("NV12", 1920, 1080);
  picture_paint(picture, EVERYWHERE, 235, 128, 128);
  g_autoptr(GstBuffer) tensor = convert(&conversion, picture, TIGHT);
  expect_colour(tensor, &conversion, (Rect){0, 0, 640, 140}, gray, 1e-7);
  expect_colour(tensor, &conversion, (Rect){0, 140, 640, 360}, (double[]){1, 1, 1}, 1e-5);
  expect_colour(tensor, &conversion, (Rect){0, 500, 640, 140}, gray, 1e-7);
}
GST_END_TEST

static const int widths[] = {1, 7, 8, 9, 223, 225};

GST_START_TEST(nothing_is_touched_outside_buffers_of_exact_size)
{
  for (int i = 0; i < 4; i++) {
    g_autoptr(Picture) picture = picture_new(i % 2 ? "RGB" : "NV12", widths[__i__], 5);
    for (guint k = 0; k < G_N_ELEMENTS(widths); k++)
      check_conversion(&(Conversion){.width = widths[k], .height = 3, .like_opencv = i / 2},
                       picture, TIGHT);
  }
}
GST_END_TEST

GST_START_TEST(the_size_may_change_mid_stream_and_across_a_restart)
{
  const Conversion conversion = {.width = 48, .height = 48, .fit = LETTERBOX};
  const int sizes[][2] = {{640, 480}, {1920, 1080}, {320, 240}};
  g_autoptr(GstHarness) harness = conversion_harness(&conversion);
  for (guint i = 0; i < G_N_ELEMENTS(sizes); i++) {
    g_autoptr(Picture) picture = picture_new("NV12", sizes[i][0], sizes[i][1]);
    if (__i__ && i > 0)
      restart(harness);
    announce(harness, picture);
    g_autoptr(GstBuffer) tensor = exchange(harness, picture_buffer(picture));
    g_autoptr(GstBuffer) fresh = convert(&conversion, picture, TIGHT);
    expect_same_bytes(tensor, fresh);
  }
}
GST_END_TEST

GST_START_TEST(a_tiny_frame_fills_a_large_tensor)
{
  g_autoptr(Picture) picture = picture_new("NV12", 8, 8);
  check_conversion(&(Conversion){.width = 416, .height = 416}, picture, TIGHT);
}
GST_END_TEST

GST_START_TEST(a_4k_frame_fills_a_tiny_tensor)
{
  g_autoptr(Picture) picture = picture_new("NV12", 3840, 2160);
  check_conversion(&(Conversion){.width = 64, .height = 64}, picture, TIGHT);
  check_conversion(&(Conversion){.width = 2, .height = 2}, picture, TIGHT);
}
GST_END_TEST

static void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, no_value_comes_from_row_padding, 0, 2);
  tcase_add_test(tests, a_decoders_alignment_changes_nothing);
  tcase_add_test(tests, a_crop_meta_hides_all_around_it);
  tcase_add_test(tests, an_odd_crop_keeps_luma_and_chroma_aligned);
  tcase_add_loop_test(tests, flat_yuv_follows_its_matrix_and_range, 0, G_N_ELEMENTS(matrices));
  tcase_add_loop_test(tests, thin_lines_survive_only_with_antialias, 0, 2);
  tcase_add_loop_test(tests, noise_is_resized_as_in_training, 0, 2);
  tcase_add_test(tests, white_is_normalised_as_for_imagenet);
  tcase_add_test(tests, a_letterbox_has_its_bars_where_yolo_has);
  tcase_add_loop_test(tests, nothing_is_touched_outside_buffers_of_exact_size, 0,
                      G_N_ELEMENTS(widths));
  tcase_add_loop_test(tests, the_size_may_change_mid_stream_and_across_a_restart, 0, 2);
  tcase_add_test(tests, a_tiny_frame_fills_a_large_tensor);
  tcase_add_test(tests, a_4k_frame_fills_a_tiny_tensor);
}

TEST_MAIN("convert_field", add_tests)
