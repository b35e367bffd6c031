/* Where hipoverlay draws, and in which colours, against a reference in double precision. */
#include <math.h>

#include "results.h"

#define HUES 16
#define MASK_OPACITY 0.4375
#define LINE 3
#define SHAPES "hipoverlay draw=boxes+masks line-width=" G_STRINGIFY(LINE)

typedef struct {
  double rgb[3];
} Colour;

/* Which colours they are is the element's choice. They are read off an RGB frame. */
static Colour hues[HUES];

static void learn_hues(void) {
  g_autoptr(GstHarness) harness = harness_new(SHAPES " backend=cpu");
  g_autoptr(Picture) picture = picture_new("RGB", HUES, 1);
  GstBuffer *frame = picture_buffer(picture);
  for (int i = 0; i < HUES; i++)
    add_object(frame, (Rect){i, 0, 1, 1}, "thing", 1, HUES + i);
  announce(harness, picture);
  g_autoptr(Picture) drawn = draw_on_copy(harness, frame);
  for (int i = 0; i < HUES; i++) {
    for (int c = 0; c < 3; c++)
      hues[i].rgb[c] = drawn->samples[c][i] / 255.0;
  }
}

static double level_of(const Picture *picture, Colour colour, int component) {
  GstVideoColorMatrix matrix = picture->info.colorimetry.matrix;
  double kr = 0.299, kb = 0.114, *rgb = colour.rgb;
  if (matrix == GST_VIDEO_COLOR_MATRIX_BT709)
    kr = 0.2126, kb = 0.0722;
  else if (matrix == GST_VIDEO_COLOR_MATRIX_BT2020)
    kr = 0.2627, kb = 0.0593;
  double y = kr * rgb[0] + (1 - kr - kb) * rgb[1] + kb * rgb[2];
  double yuv[] = {y, 0.5 * (rgb[2] - y) / (1 - kb), 0.5 * (rgb[0] - y) / (1 - kr)};
  Range range = picture_range(picture, component);
  return range.zero + range.span * (GST_VIDEO_INFO_IS_RGB(&picture->info) ? rgb : yuv)[component];
}

/* A grid of hues, stretched over an area. Where its entry is 0, nothing is painted. */
typedef struct {
  Rect area;
  double opacity;
  int width, height;
  const guint16 *ids;
} Layer;

static int id_at(const Layer *layer, int x, int y) {
  Rect area = layer->area;
  if (!rect_holds(area, x, y))
    return 0;
  return layer->ids[(int)((y - area.y + 0.5) * layer->height / area.height) * layer->width +
                    (int)((x - area.x + 0.5) * layer->width / area.width)];
}

/* Each sample becomes the mean of what it would be for each of its pixels. */
static void paint(Picture *picture, Rect visible, Layer layer) {
  const GstVideoInfo *info = &picture->info;
  for (int c = 0; c < MIN(picture->components, 3); c++) {
    Rect grid = picture_grid(picture, c);
    int across = 1 << info->finfo->w_sub[c], down = 1 << info->finfo->h_sub[c];
    for (int i = 0; i < grid.width * grid.height; i++) {
      int left = i % grid.width * across, top = i / grid.width * down, count = 0;
      double old = picture->samples[c][i], change = 0;
      for (int y = top; y < MIN(top + down, info->height); y++) {
        for (int x = left; x < MIN(left + across, info->width); x++, count++) {
          int id = rect_holds(visible, x, y) ? id_at(&layer, x, y) : 0;
          change += id ? layer.opacity * (level_of(picture, hues[id % HUES], c) - old) : 0;
        }
      }
      picture->samples[c][i] = (guint16)lround(old + change / MAX(count, 1));
    }
  }
}

static void paint_box(Picture *picture, Rect visible, Rect box, guint16 track) {
  box = rect_within((Rect){box.x - visible.x, box.y - visible.y, box.width, box.height}, visible);
  int inner = box.height - 2 * LINE;
  const Rect sides[] = {{box.x, box.y, box.width, LINE},
                        {box.x, box.y + box.height - LINE, box.width, LINE},
                        {box.x, box.y + LINE, LINE, inner},
                        {box.x + box.width - LINE, box.y + LINE, LINE, inner}};
  gboolean hollow = MIN(box.width, box.height) > 2 * LINE;
  for (int i = 0; i < (hollow ? 4 : 1); i++)
    paint(picture, visible, (Layer){hollow ? sides[i] : box, 1, 1, 1, &track});
}

/* Puts overlapping masks and boxes on @frame, some off each edge, and paints them on @picture. */
static void add_shapes(GstBuffer *frame, Picture *picture, Rect visible) {
  static const guint16 ids[] = {0, 1, 2, 3, 4, 0, 17, 255, 0, 0, 7, 8};
  static const guint16 wide[] = {256, 0, 4097, 2, 0, 65535}, shape[] = {5, 0, 5, 5, 0, 5};
  int width = picture->info.width, height = picture->info.height;
  const Layer layers[] = {{{-3, -2, 4 * 9, 3 * 13}, MASK_OPACITY, 4, 3, ids},
                          {{width - 11, height - 9, 3 * 5, 2 * 7}, MASK_OPACITY, 3, 2, wide},
                          {{21, 3, 3, 2}, MASK_OPACITY, 3, 2, shape}};
  const Rect boxes[] = {{5, 4, 30, 30},     {20, 11, 21, 16}, {-10, -10, 21, 23},
                        {33, 1, 4, 5},      {5, 5, 0, 10},    {width - 9, height - 8, 100, 100},
                        {width, 0, 10, 10}, {0, 0, 1, 1},     {-50, 3, 50, 5}};
  guint objects[G_N_ELEMENTS(boxes)];
  for (guint i = 0; i < G_N_ELEMENTS(boxes); i++)
    objects[i] = add_object(frame, boxes[i], "thing", 0.5f, i + 1);
  add_mask(frame, layers[0].area, GST_VIDEO_FORMAT_GRAY8, 4, 3, ids);
  add_mask(frame, layers[1].area, GST_VIDEO_FORMAT_GRAY16_LE, 3, 2, wide);
  relate(frame, objects[4],
         add_mask(frame, layers[2].area, GST_VIDEO_FORMAT_GRAY16_BE, 3, 2, wide));
  for (guint i = 0; i < G_N_ELEMENTS(layers); i++)
    paint(picture, visible, layers[i]);
  for (guint i = G_N_ELEMENTS(boxes); i-- > 0;)
    paint_box(picture, visible, boxes[i], i + 1);
}

/* The element rounds its colours before it blends them. */
static void expect_near(const Picture *found, const Picture *wanted) {
  for (int c = 0; c < wanted->components; c++) {
    Rect grid = picture_grid(wanted, c);
    for (int i = 0; i < grid.width * grid.height; i++)
      fail_if(ABS(found->samples[c][i] - wanted->samples[c][i]) > (c < 3),
              "%s %dx%d, component %d at (%d,%d): %d, not %d", GST_VIDEO_INFO_NAME(&wanted->info),
              wanted->info.width, wanted->info.height, c, i % grid.width, i / grid.width,
              found->samples[c][i], wanted->samples[c][i]);
  }
}

static void check_shapes(GstHarness *harness, const char *format, int width, int height, Rect crop,
                         Storage storage) {
  g_autoptr(Picture) picture = picture_new(format, width, height);
  GstBuffer *frame = picture_store(picture, storage);
  if (crop.width)
    add_crop(frame, crop);
  add_shapes(frame, picture, rect_within(crop, picture_bounds(picture)));
  announce(harness, picture);
  g_autoptr(Picture) drawn = draw_on_copy(harness, frame);
  expect_near(drawn, picture);
}

GST_START_TEST(shapes_match_the_reference_in_every_format)
{
  g_autoptr(GstHarness) harness = harness_new(SHAPES);
  const int sizes[][2] = {{67, 37}, {64, 34}, {1, 1}, {3, 2}, {9, 7}};
  for (int i = 0; i < (int)G_N_ELEMENTS(sizes); i++)
    check_shapes(harness, all_formats[__i__], sizes[i][0], sizes[i][1], EVERYWHERE,
                 some_storage(__i__ + i));
  check_shapes(harness, all_formats[__i__], 50, 40, (Rect){7, 5, 36, 30}, TIGHT);
}
GST_END_TEST

GST_START_TEST(colours_follow_the_matrix_and_the_range)
{
  const char *formats[] = {"NV12,colorimetry=bt709", "NV12,colorimetry=bt601",
                           "NV12,colorimetry=(string)1:4:0:0", "P010_10LE,colorimetry=bt2020",
                           "RGB,colorimetry=(string)2:1:0:0"};
  g_autoptr(GstHarness) harness = harness_new(SHAPES);
  for (guint i = 0; i < G_N_ELEMENTS(formats); i++)
    check_shapes(harness, formats[i], 48, 40, EVERYWHERE, TIGHT);
}
GST_END_TEST

GST_START_TEST(a_wide_mask_is_stretched_over_the_frame)
{
  g_autoptr(GstHarness) harness = harness_new(SHAPES);
  g_autoptr(Picture) picture = picture_new("NV12", 2101, 5);
  const Layer layer = {{1, 0, 2100, 5}, MASK_OPACITY, 7, 1, (guint16[]){1, 0, 2, 3, 4, 0, 5}};
  GstBuffer *frame = picture_buffer(picture);
  add_mask(frame, layer.area, GST_VIDEO_FORMAT_GRAY8, 7, 1, layer.ids);
  paint(picture, picture_bounds(picture), layer);
  announce(harness, picture);
  g_autoptr(Picture) drawn = draw_on_copy(harness, frame);
  expect_near(drawn, picture);
}
GST_END_TEST

GST_START_TEST(the_cpu_draws_in_place_and_leaves_the_padding)
{
  g_autoptr(GstHarness) harness = harness_new(SHAPES " backend=cpu");
  gst_harness_add_propose_allocation_meta(harness, GST_VIDEO_META_API_TYPE, NULL);
  g_autoptr(Picture) picture = picture_new(all_formats[__i__], 45, 37);
  Storage storage = {.padding = __i__ % 2 * 5, .gap_rows = 1, .bottom_up = __i__ % 3 == 0};
  GstBuffer *frame = picture_store(picture, storage);
  add_shapes(frame, picture, picture_bounds(picture));
  announce(harness, picture);
  g_autoptr(GstBuffer) result = exchange(harness, frame);
  fail_unless(result == frame);
  g_autoptr(Picture) drawn = picture_read(result, picture->caps);
  g_autoptr(GstBuffer) guarded = picture_store(drawn, storage);
  expect_near(drawn, picture);
  expect_same_bytes(result, guarded);
}
GST_END_TEST

GST_START_TEST(a_device_draws_in_place_and_leaves_the_padding)
{
  if (!has_hip_memory())
    return;
  g_autoptr(GstHarness) upload = harness_new("hipupload"), harness = harness_new(SHAPES);
  g_autoptr(Picture) picture = picture_new(__i__ ? "RGB" : "NV12", 45, 37);
  gst_harness_set_sink_caps_str(upload, "video/x-raw(memory:HIPMemory)");
  announce(upload, picture);
  GstBuffer *frame = exchange(upload, picture_buffer(picture));
  gst_buffer_memset(frame, 0, 0xEE, gst_buffer_get_size(frame));
  picture_paint(picture, EVERYWHERE, 0xEE, 0xEE, 0xEE);
  add_shapes(frame, picture, picture_bounds(picture));
  gst_harness_set_sink_caps_str(harness, "video/x-raw(memory:HIPMemory)");
  gst_harness_set_src_caps(harness, gst_pad_get_current_caps(upload->sinkpad));
  g_autoptr(GstBuffer) result = exchange(harness, frame);
  fail_unless(result == frame);
  g_autoptr(Picture) drawn = picture_read(result, picture->caps);
  expect_near(drawn, picture);

  g_auto(GstBufferMapInfo) map = GST_MAP_INFO_INIT;
  fail_unless(gst_buffer_map(result, &map, GST_MAP_READ));
  int changed = 0;
  for (gsize i = 0; i < map.size; i++)
    changed += map.data[i] != 0xEE;
  for (int c = 0; c < 3; c++) {
    for (int i = 0; i < picture_grid(drawn, c).width * picture_grid(drawn, c).height; i++)
      changed -= drawn->samples[c][i] != 0xEE;
  }
  assert_equals_int(changed, 0);
}
GST_END_TEST

GST_START_TEST(every_back_end_gives_the_same_pixels)
{
  g_autoptr(GstHarness) own = harness_new("hipoverlay"),
                        cpu = harness_new("hipoverlay backend=cpu");
  g_autoptr(Picture) picture = picture_new(all_formats[__i__], 101, 67);
  g_autoptr(GstBuffer) frame = picture_buffer(picture);
  add_shapes(frame, picture, picture_bounds(picture));
  relate(frame, add_object(frame, (Rect){9, 41, 50, 20}, "dog", 0.9f, 0),
         add_class(frame, "beagle", 0.4f));
  add_class(frame, "street", 0.7f);
  announce(own, picture);
  announce(cpu, picture);
  g_autoptr(Picture) found = draw_on_copy(own, gst_buffer_ref(frame));
  g_autoptr(Picture) wanted = draw_on_copy(cpu, gst_buffer_ref(frame));
  expect_same_picture(found, wanted);
}
GST_END_TEST

GST_START_TEST(hues_differ_and_an_untracked_class_keeps_its_own)
{
  for (int i = 0; i < HUES * HUES; i++) {
    const double *a = hues[i / HUES].rgb, *b = hues[i % HUES].rgb;
    fail_unless(a == b || fabs(a[0] - b[0]) + fabs(a[1] - b[1]) + fabs(a[2] - b[2]) > 0.3);
  }
  g_autoptr(GstHarness) harness = harness_new(SHAPES);
  g_autoptr(Picture) picture = picture_new("RGB", 3, 1);
  GstBuffer *frame = picture_buffer(picture);
  for (int x = 0; x < 3; x++)
    add_object(frame, (Rect){x, 0, 1, 1}, x == 1 ? "car" : "person", 0.3f * (float)x, 0);
  announce(harness, picture);
  g_autoptr(Picture) drawn = draw_on_copy(harness, frame);
  int to_car = 0;
  for (int c = 0; c < 3; c++) {
    assert_equals_int(drawn->samples[c][0], drawn->samples[c][2]);
    to_car += ABS(drawn->samples[c][0] - drawn->samples[c][1]);
  }
  fail_unless(to_car > 0);
}
GST_END_TEST

GST_START_TEST(boxes_of_any_size_are_clipped)
{
  g_autoptr(GstHarness) harness = harness_new("hipoverlay");
  g_autoptr(Picture) picture = plain_picture("GRAY8", 40, 30, 1);
  GstBuffer *frame = picture_buffer(picture);
  const Rect absurd[] = {{G_MAXINT, G_MAXINT, G_MAXINT, G_MAXINT},
                         {G_MININT, G_MININT, G_MAXINT, G_MAXINT},
                         {9, 9, -5, -5}};
  for (guint i = 0; i < G_N_ELEMENTS(absurd); i++) {
    add_object(frame, absurd[i], "thing", 1, 0);
    add_mask(frame, absurd[i], GST_VIDEO_FORMAT_GRAY8, 1, 1, (guint16[]){1});
  }
  add_object(frame, (Rect){20, 10, G_MAXINT, G_MAXINT}, NULL, NAN, 0);
  announce(harness, picture);
  g_autoptr(Picture) drawn = draw_on_copy(harness, frame);
  expect_rect(changed_area(drawn, picture), (Rect){20, 10, 20, 20});
}
GST_END_TEST

static void add_tests(TCase *tests) {
  tcase_add_checked_fixture(tests, learn_hues, NULL);
  tcase_add_loop_test(tests, shapes_match_the_reference_in_every_format, 0,
                      G_N_ELEMENTS(all_formats));
  tcase_add_test(tests, colours_follow_the_matrix_and_the_range);
  tcase_add_test(tests, a_wide_mask_is_stretched_over_the_frame);
  tcase_add_loop_test(tests, the_cpu_draws_in_place_and_leaves_the_padding, 0,
                      G_N_ELEMENTS(all_formats));
  tcase_add_loop_test(tests, a_device_draws_in_place_and_leaves_the_padding, 0, 2);
  tcase_add_loop_test(tests, every_back_end_gives_the_same_pixels, 0, G_N_ELEMENTS(all_formats));
  tcase_add_test(tests, hues_differ_and_an_untracked_class_keeps_its_own);
  tcase_add_test(tests, boxes_of_any_size_are_clipped);
}

TEST_MAIN("overlay-pixels", add_tests)
