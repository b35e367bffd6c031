/* The values that hiptensorconvert gives, for every kind of frame and every option. */
#include "conversion.h"

#define N_RESIZERS (2 * N_FILTERS)

static const char *const orientations[] = {"rotate-0",        "rotate-90",      "rotate-180",
                                           "rotate-270",      "flip-rotate-0",  "flip-rotate-90",
                                           "flip-rotate-180", "flip-rotate-270"};

static Conversion with_resizer(Conversion conversion, int resizer) {
  conversion.filter = resizer / 2;
  conversion.like_opencv = resizer % 2;
  return conversion;
}

/* Draws all that a kernel is not specialised to. */
static void check_drawn_case(GRand *random, const char *format, Conversion conversion) {
  int width = g_rand_int_range(random, 1, 150), height = g_rand_int_range(random, 1, 40);
  g_autoptr(Picture) picture = picture_new(format, width, height);
  conversion.width = g_rand_int_range(random, 1, 70);
  conversion.height = g_rand_int_range(random, 1, 20);
  conversion.packed = g_rand_boolean(random);
  conversion.fit = g_rand_int_range(random, 0, N_FITS);
  conversion.crop_fraction = g_rand_boolean(random) ? 0 : 0.875;
  conversion.pad = g_rand_int_range(random, 0, 256);
  if (g_rand_boolean(random))
    conversion.orientation = orientations[g_rand_int_range(random, 0, G_N_ELEMENTS(orientations))];
  if (g_rand_int_range(random, 0, 3) == 0)
    conversion.crop = draw_rect(random, width, height);
  if (g_rand_int_range(random, 0, 3) == 0)
    conversion.roi =
        draw_rect(random, conversion.crop.width ?: width, conversion.crop.height ?: height);
  if (g_rand_boolean(random)) {
    conversion.alpha = g_rand_double_range(random, -0.5, 2);
    conversion.beta = g_rand_double_range(random, -30, 90);
  }
  for (int c = 0; c < 3 && is_float(conversion.type); c++) {
    conversion.mean[c] = g_rand_double_range(random, 0.1, 0.9);
    conversion.std[c] = g_rand_double_range(random, 0.1, 2);
  }
  check_conversion(&conversion, picture, some_storage(g_rand_int_range(random, 0, 60)));
}

/* Each specialisation is a compilation. So on a device each format gets one, such that all pairs of
 * type and channels and of filter and antialias come up; the CPU takes every resizer with each. */
GST_START_TEST(every_format)
{
  g_autoptr(GRand) random = g_rand_new_with_seed(__i__);
  for (int round = 0; round < (test_backend() == ON_CPU ? N_RESIZERS : 1); round++) {
    int number = __i__ + round;
    Conversion kind = {.type = number % N_TYPES, .channels = number / N_TYPES % N_CHANNELS};
    for (int i = 0; i < 12; i++)
      check_drawn_case(random, all_formats[__i__], with_resizer(kind, number % N_RESIZERS));
  }
}
GST_END_TEST

GST_START_TEST(every_resizer_with_every_fit)
{
  const int sizes[][2] = {{30, 22}, {15, 11}, {61, 17}, {7, 50}, {90, 66}, {1, 1}};
  g_autoptr(Picture) picture = picture_new("RGB", 30, 22);
  for (guint i = 0; i < N_FITS * G_N_ELEMENTS(sizes); i++) {
    const int *size = sizes[i / N_FITS];
    Conversion conversion =
        with_resizer((Conversion){.width = size[0], .height = size[1], .fit = i % N_FITS}, __i__);
    check_conversion(&conversion, picture, TIGHT);
  }
}
GST_END_TEST

/* Bytes may skip the colours, and whole rows be copied. */
GST_START_TEST(pixels_that_keep_their_size)
{
  const Rect regions[] = {{0, 0, 132, 5}, {3, 1, 71, 3}};
  g_autoptr(Picture) picture = picture_new(all_formats[__i__], 132, 5);
  for (int i = 0; i < 4 * N_CHANNELS * N_RESIZERS; i++) {
    Conversion conversion = {.width = regions[i % 2].width,
                             .height = regions[i % 2].height,
                             .roi = regions[i % 2],
                             .type = UINT8,
                             .packed = i / 2 % 2,
                             .channels = i / 4 % N_CHANNELS};
    conversion = with_resizer(conversion, i / 4 / N_CHANNELS);
    check_conversion(&conversion, picture, TIGHT);
  }
}
GST_END_TEST

/* From outputs that share their samples to outputs whose samples lie a cache line apart. */
GST_START_TEST(wide_rows_at_any_scale)
{
  const int widths[] = {40, 131, 262, 500, 1111, 4500};
  for (guint i = 0; i < N_RESIZERS * G_N_ELEMENTS(widths); i++) {
    g_autoptr(Picture) picture = picture_new(all_formats[__i__], widths[i / N_RESIZERS], 6);
    Conversion conversion = with_resizer(
        (Conversion){.width = 131, .height = 4, .type = (__i__ + i) % N_TYPES, .packed = __i__ % 2},
        i % N_RESIZERS);
    check_conversion(&conversion, picture, TIGHT);
  }
}
GST_END_TEST

/* The CPU writes blocks of up to 64 outputs, which must not spill into the padding. */
GST_START_TEST(a_picture_of_any_width_between_its_padding)
{
  for (int width = 1; width <= 70; width++) {
    g_autoptr(Picture) picture = picture_new(width % 2 ? "RGB" : "NV12", 2 * width, 10);
    Conversion conversion = {.width = 70,
                             .height = 5,
                             .fit = LETTERBOX,
                             .type = __i__ % N_TYPES,
                             .packed = __i__ / N_TYPES};
    check_conversion(&conversion, picture, TIGHT);
  }
}
GST_END_TEST

/* With a halving, nearest is always on the border between two pixels. */
GST_START_TEST(a_turned_frame_is_resized_as_the_upright_one)
{
  g_autoptr(Picture) picture = picture_new("RGB", 24, 36);
  for (int i = 0; i < N_FITS * N_RESIZERS; i++) {
    Conversion conversion = with_resizer(
        (Conversion){
            .width = 12, .height = 9, .fit = i % N_FITS, .orientation = orientations[__i__]},
        i / N_FITS);
    check_conversion(&conversion, picture, TIGHT);
  }
}
GST_END_TEST

GST_START_TEST(orientation_agrees_with_videoflip)
{
  g_autoptr(GstElementFactory) videoflip = gst_element_factory_find("videoflip");
  if (!videoflip) {
    skip_test("GStreamer's videoflip is missing");
    return;
  }
  const Conversion conversion = {.width = 9, .height = 7, .orientation = orientations[__i__]};
  g_autoptr(Picture) picture = picture_new("RGB", 12, 8);
  g_autoptr(GstHarness) harness = harness_new("videoflip video-direction=auto");
  announce(harness, picture);
  send_orientation(harness, conversion.orientation);
  g_autoptr(GstBuffer) frame = exchange(harness, picture_buffer(picture));
  g_autoptr(GstCaps) caps = gst_pad_get_current_caps(harness->sinkpad);
  g_autoptr(Picture) upright = picture_read(frame, caps);
  expect_converted(convert(&conversion, picture, TIGHT), &(Conversion){.width = 9, .height = 7},
                   upright);
}
GST_END_TEST

/* The frame is written by GStreamer, so this holds even if the tests misread a format. */
GST_START_TEST(each_component_is_where_videoconvert_puts_it)
{
  const Conversion conversion = {.width = 1, .height = 1, .scale = 1};
  const int colour[] = {204, 94, 44};
  g_autoptr(Picture) picture = picture_new("RGB", 4, 4);
  picture_paint(picture, EVERYWHERE, colour[0], colour[1], colour[2]);
  g_autoptr(GstHarness) harness = harness_new(
      "videoconvert ! video/x-raw,format=%s ! hiptensorconvert scale=1", all_formats[__i__]);
  ask_for_payload(harness, &conversion, 1);
  announce(harness, picture);
  g_autoptr(GstBuffer) tensor = exchange(harness, picture_buffer(picture));
  g_autofree double *values = values_read(tensor, FLOAT32, 3);
  for (int c = 0; c < 3; c++)
    fail_unless(ABS(values[c] - colour[c]) < 3, "Channel %d is %g", c, values[c]);
}
GST_END_TEST

static const char *const descriptions[] = {
    "NV12,colorimetry=bt709",        "NV12,colorimetry=bt2020",
    "NV12,colorimetry=smpte240m",    "NV12,colorimetry=2:2:0:0",
    "NV12,colorimetry=1:3:0:0",      "NV12,colorimetry=1:4:0:0",
    "NV12,chroma-site=jpeg",         "NV12,chroma-site=mpeg2",
    "NV12,chroma-site=cosited",      "NV12,chroma-site=v-cosited",
    "NV12,pixel-aspect-ratio=16/11", "NV12,pixel-aspect-ratio=1/2",
    "RGB,colorimetry=2:1:0:0",       "P010_10LE,colorimetry=bt2100-pq",
    "P010_10LE,colorimetry=1:6:0:0",
};

GST_START_TEST(what_the_caps_say_is_honoured)
{
  g_autoptr(GRand) random = g_rand_new_with_seed(__i__);
  for (int i = 0; i < 12; i++)
    check_drawn_case(random, descriptions[__i__], (Conversion){.like_opencv = i % 2});
}
GST_END_TEST

GST_START_TEST(wide_pixels_are_fitted_as_they_are_shown)
{
  const Conversion conversion = {.width = 8, .height = 8, .fit = LETTERBOX, .scale = 1};
  g_autoptr(Picture) picture = picture_new("RGB,pixel-aspect-ratio=2/1", 16, 16);
  picture_paint(picture, EVERYWHERE, 0, 0, 0);
  g_autoptr(GstBuffer) tensor = convert(&conversion, picture, TIGHT);
  g_autofree double *values = values_read(tensor, FLOAT32, 3 * 8 * 8);
  for (int y = 0; y < 8; y++)
    fail_unless_equals_float(values[8 * y], (y < 2 || y >= 6 ? 114 : 0));
}
GST_END_TEST

static const struct {
  int from[2], to[2];
} extremes[] = {{{4096, 3}, {1, 1}},   {{3, 4096}, {1, 1}},    {{1, 1}, {300, 9}},
                {{5000, 2}, {600, 5}}, {{2000, 9}, {1999, 2}}, {{16384, 2}, {31, 31}}};

GST_START_TEST(extreme_scales_and_shapes)
{
  for (int i = 0; i < 2 * N_FITS; i++) {
    g_autoptr(Picture) picture =
        picture_new(i % 2 ? "RGB" : "NV12", extremes[__i__].from[0], extremes[__i__].from[1]);
    check_conversion(&(Conversion){.width = extremes[__i__].to[0],
                                   .height = extremes[__i__].to[1],
                                   .fit = i / 2},
                     picture, some_storage(i));
  }
}
GST_END_TEST

GST_START_TEST(caps_may_give_the_size_after_the_crop)
{
  const Conversion conversion = {.width = 16,
                                 .height = 16,
                                 .crop = {5, 3, 40, 26},
                                 .roi = {__i__, __i__, 30 * __i__, 99 * __i__}};
  g_autoptr(Picture) picture = picture_new("NV12", 64, 48);
  g_autoptr(GstHarness) harness = conversion_harness(&conversion);
  GstBuffer *frame = picture_store(picture, TIGHT);
  add_crop(frame, conversion.crop);
  announce_cropped(harness, picture, conversion.crop);
  expect_converted(exchange(harness, frame), &conversion, picture);
}
GST_END_TEST

GST_START_TEST(a_roi_is_clipped_and_may_be_given_by_its_corners)
{
  Conversion conversion = {.width = 10, .height = 10, .roi = {-4, 20, 15, 100}};
  g_autoptr(Picture) picture = picture_new("NV12", 40, 30);
  g_autoptr(GstHarness) harness = conversion_harness(&conversion);
  check_next(harness, &conversion, picture);
  set_property(harness, "roi-format", "ltrb");
  set_property(harness, "roi", "<3,5,12,5>");
  conversion.roi = (Rect){3, 5, 10, 1};
  check_next(harness, &conversion, picture);
}
GST_END_TEST

GST_START_TEST(hip_memory_is_read_where_it_lies)
{
  if (!has_hip_memory())
    return;
  const Conversion conversion = {.width = 33, .height = 17};
  g_autoptr(GstHarness) harness =
      harness_new("hipupload ! video/x-raw(memory:HIPMemory) ! hiptensorconvert");
  ask_for_payload(harness, &conversion, 1);
  for (int i = 0; i < 4; i++) {
    g_autoptr(Picture) picture = picture_new(__i__ ? "RGB" : "NV12", 100 + i / 2 * 30, 50);
    check_next(harness, &conversion, picture);
  }
}
GST_END_TEST

static const struct {
  const char *format;
  int width, height;
  Conversion conversion;
} cameras[] = {
    {"NV12", 1920, 1080, {.width = 224, .height = 224}},
    {"NV12", 1920, 1080, {.width = 224, .height = 224, .fit = CROP, .crop_fraction = 0.875}},
    {"NV12", 1920, 1080, {.width = 640, .height = 640, .fit = LETTERBOX, .like_opencv = TRUE}},
    {"NV12", 1280, 720, {.width = 1290, .height = 801, .fit = LETTERBOX, .like_opencv = TRUE}},
    {"NV12", 1920, 1080, {.width = 96, .height = 160, .orientation = "rotate-90"}},
    {"NV12", 1921, 1081, {.width = 97, .height = 61, .roi = {333, 101, 1501, 903}}},
    {"NV12", 3840, 2160, {.width = 224, .height = 224, .type = FLOAT16, .filter = BICUBIC}},
    {"I420", 1920, 1080, {.width = 128, .height = 128, .type = UINT8, .packed = TRUE}},
    {"YUY2", 1920, 1080, {.width = 160, .height = 160, .fit = LETTERBOX_TOP_LEFT}},
    {"RGB", 1920, 1080, {.width = 100, .height = 100, .channels = BGR}},
    {"BGRx", 1920, 1080, {.width = 28, .height = 28, .channels = GRAY}},
    {"P010_10LE", 3840, 2160, {.width = 120, .height = 68, .type = BFLOAT16}},
};

/* Rows that are aligned as a decoder's are, and rows that are not. */
GST_START_TEST(frames_of_cameras_are_resized_at_full_size)
{
  g_autoptr(Picture) picture =
      picture_new(cameras[__i__ / 2].format, cameras[__i__ / 2].width, cameras[__i__ / 2].height);
  check_conversion(&cameras[__i__ / 2].conversion, picture,
                   __i__ % 2 ? (Storage){.padding = 3} : (Storage){.padding = 128, .gap_rows = 8});
}
GST_END_TEST

static void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, every_format, 0, G_N_ELEMENTS(all_formats));
  tcase_add_loop_test(tests, every_resizer_with_every_fit, 0, N_RESIZERS);
  tcase_add_loop_test(tests, a_turned_frame_is_resized_as_the_upright_one, 0,
                      G_N_ELEMENTS(orientations));
  tcase_add_loop_test(tests, orientation_agrees_with_videoflip, 0, G_N_ELEMENTS(orientations));
  tcase_add_loop_test(tests, each_component_is_where_videoconvert_puts_it, 0,
                      G_N_ELEMENTS(all_formats) - 1); /* the last is gray */
  tcase_add_loop_test(tests, what_the_caps_say_is_honoured, 0, G_N_ELEMENTS(descriptions));
  tcase_add_test(tests, wide_pixels_are_fitted_as_they_are_shown);
  tcase_add_loop_test(tests, extreme_scales_and_shapes, 0, G_N_ELEMENTS(extremes));
  tcase_add_loop_test(tests, frames_of_cameras_are_resized_at_full_size, 0,
                      2 * G_N_ELEMENTS(cameras));
  tcase_add_loop_test(tests, caps_may_give_the_size_after_the_crop, 0, 2);
  tcase_add_test(tests, a_roi_is_clipped_and_may_be_given_by_its_corners);
  if (test_backend() == ON_CPU) {
    tcase_add_loop_test(tests, pixels_that_keep_their_size, 0, G_N_ELEMENTS(all_formats));
    tcase_add_loop_test(tests, a_picture_of_any_width_between_its_padding, 0, 2 * N_TYPES);
    tcase_add_loop_test(tests, wide_rows_at_any_scale, 0, G_N_ELEMENTS(all_formats));
  }
  if (test_backend() != ON_CPU)
    tcase_add_loop_test(tests, hip_memory_is_read_where_it_lies, 0, 2);
}

TEST_MAIN("convert_pixels", add_tests)
