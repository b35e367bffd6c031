/* hiptensorconvert regions=objects: a row for each object, all in one launch. */
#include <gst/analytics/analytics.h>

#include "rows.h"
#include "traffic.h"

#define OBJECTS "regions=objects"

static const Conversion small = {.width = 12, .height = 10};

static GstBuffer *with_objects(GstBuffer *frame, const Rect *boxes, guint count) {
  for (guint i = 0; i < count; i++)
    add_object(frame, "thing", boxes[i]);
  return frame;
}

static void check_objects(GstHarness *harness, Conversion conversion, const Picture *picture,
                          const Rect *boxes, guint count) {
  expect_regions(exchange(harness, with_objects(picture_buffer(picture), boxes, count)), conversion,
                 picture, boxes, count);
}

GST_START_TEST(an_empty_region_is_skipped_and_the_others_are_clipped)
{
  const Rect boxes[] = {
      {0, 0, 1, 1},      {5, 5, 0, 10}, {-10, -10, 50, 50},        {1900, 1060, 100, 100},
      {1920, 0, 10, 10}, {9, 9, -5, 5}, {G_MAXINT, 0, G_MAXINT, 9}};
  const Rect clipped[] = {{0, 0, 1, 1}, {0, 0, 40, 40}, {1900, 1060, 20, 20}};
  g_autoptr(Picture) picture = picture_new("NV12", 1920, 1080);
  g_autoptr(GstHarness) harness = regions_harness(&small, picture, OBJECTS);
  GstBuffer *frame = with_objects(picture_buffer(picture), boxes, G_N_ELEMENTS(boxes));
  expect_regions(exchange(harness, frame), small, picture, clipped, 3);
  expect_caps(harness, "tensor/strided,dims=<0,3,10,12>");

  push(harness, at_frame(with_objects(picture_buffer(picture), &boxes[1], 1), 1));
  expect_gap(harness, 1);
  check_objects(harness, small, picture, clipped, 1);
}
GST_END_TEST

/* Each row is also what the property roi gives: bit for bit, unless a GPU's compiler has fused the
 * two kernels' arithmetic differently. */
static void check_drawn_case(GRand *random, const char *format, Conversion conversion,
                             gboolean against_roi) {
  static const char *const turns[] = {NULL, "rotate-90", "flip-rotate-0", "flip-rotate-270"};
  g_autoptr(Picture) picture = picture_new(format, 150, 40);
  conversion.width = g_rand_int_range(random, 1, 40);
  conversion.height = g_rand_int_range(random, 1, 14);
  conversion.packed = g_rand_boolean(random);
  conversion.orientation = turns[g_rand_int_range(random, 0, G_N_ELEMENTS(turns))];
  conversion.crop = g_rand_boolean(random) ? draw_rect(random, 150, 40) : picture_bounds(picture);
  conversion.alpha = g_rand_double_range(random, 0.5, 1.5);
  Rect visible = conversion.crop, within[3], boxes[3];
  for (int i = 0; i < 3; i++) {
    within[i] = draw_rect(random, visible.width, visible.height);
    boxes[i] = rect_within(within[i], visible);
  }

  g_autoptr(GstHarness) harness = regions_harness(&conversion, picture, OBJECTS);
  GstBuffer *frame = picture_store(picture, some_storage(g_rand_int_range(random, 0, 60)));
  add_crop(frame, visible);
  GstBuffer *tensor = exchange(harness, with_objects(frame, boxes, 3));
  gsize bytes = gst_buffer_get_size(tensor) / 3;
  for (int i = 0; i < 3 && against_roi; i++) {
    conversion.roi = within[i];
    g_autoptr(GstBuffer) alone = convert(&conversion, picture, TIGHT);
    g_autoptr(GstBuffer) row =
        gst_buffer_copy_region(tensor, GST_BUFFER_COPY_MEMORY, i * bytes, bytes);
    expect_same_bytes(row, alone);
  }
  expect_regions(tensor, conversion, picture, boxes, 3);
}

/* Each specialisation is a compilation, so a device takes every fourth format, each with its own
 * resizer. They share all code that reads a format with the kernels for whole frames. */
GST_START_TEST(every_format_filter_and_fit)
{
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  gboolean on_cpu = test_backend() == ON_CPU;
  for (guint f = 0; f < G_N_ELEMENTS(all_formats); f += on_cpu ? 1 : 4) {
    for (guint i = 0; i < (on_cpu ? 2 * N_FILTERS : 1) * N_FITS; i++) {
      guint resizer = (f / 4 + i / N_FITS) % (2 * N_FILTERS);
      Conversion conversion = {.type = f % N_TYPES,
                               .channels = f % N_CHANNELS,
                               .fit = i % N_FITS,
                               .filter = resizer / 2,
                               .like_opencv = resizer % 2};
      check_drawn_case(random, all_formats[f], conversion,
                       on_cpu || (test_backend() == ON_SIMULATOR && f < 8));
    }
  }
}
GST_END_TEST

/* On a device their tiles differ in width, and the last is too wide for any tile. */
GST_START_TEST(regions_of_very_different_scales_share_a_tensor)
{
  const Rect boxes[] = {{7, 1, 3, 2}, {1, 0, 4400, 6}, {901, 2, 1200, 3}};
  g_autoptr(Picture) picture = picture_new("NV12", 4500, 6);
  const Conversion conversion = {.width = __i__ ? 3 : 150, .height = 5};
  g_autoptr(GstHarness) harness = regions_harness(&conversion, picture, OBJECTS);
  check_objects(harness, conversion, picture, boxes, 3);
}
GST_END_TEST

GST_START_TEST(labels_choose_the_objects)
{
  const char *const labels[] = {"car", "teddy bear", NULL, "7", "person"};
  const Rect boxes[] = {{0, 0, 9, 9}, {3, 2, 20, 9}, {1, 1, 5, 5}, {8, 8, 9, 4}, {9, 1, 7, 7}};
  g_autoptr(Picture) picture = picture_new("NV12", 32, 24);
  g_autoptr(GstHarness) harness =
      regions_harness(&small, picture, OBJECTS " object-labels=<person>");
  g_autoptr(GstBuffer) frame = picture_buffer(picture);
  for (guint i = 0; i < G_N_ELEMENTS(boxes); i++)
    add_object(frame, labels[i], boxes[i]);
  expect_regions(exchange(harness, gst_buffer_ref(frame)), small, picture, &boxes[4], 1);
  set_property(harness, "object-labels", "<7,\"teddy bear\",dog>");
  expect_regions(exchange(harness, gst_buffer_ref(frame)), small, picture,
                 (Rect[]){boxes[1], boxes[3]}, 2);
  set_property(harness, "object-labels", "<>");
  expect_regions(exchange(harness, gst_buffer_ref(frame)), small, picture, boxes, 5);
}
GST_END_TEST

GST_START_TEST(objects_are_clipped_to_the_roi_within_the_crop)
{
  const Rect boxes[] = {{0, 0, 14, 12}, {0, 0, 10, 24}, {15, 9, 30, 30}};
  Conversion conversion = small;
  conversion.roi = (Rect){6, 4, 12, 100};
  g_autoptr(Picture) picture = picture_new("NV12", 32, 24);
  g_autoptr(GstHarness) harness = regions_harness(&conversion, picture, OBJECTS);
  GstBuffer *frame = with_objects(picture_store(picture, TIGHT), boxes, 3);
  add_crop(frame, (Rect){4, 2, 24, 18});
  expect_regions(exchange(harness, frame), small, picture, (Rect[]){{10, 6, 4, 6}, {15, 9, 7, 11}},
                 2);
}
GST_END_TEST

GST_START_TEST(on_the_frame_no_object_means_no_tensor_and_no_mark)
{
  const Rect boxes[] = {{1, 2, 9, 9}, {3, 2, 20, 9}};
  g_autoptr(Picture) picture = picture_new("NV12", 32, 24);
  g_autoptr(GstHarness) harness = harness_new("hiptensorconvert " OBJECTS);
  gst_harness_set_sink_caps_str(harness, "video/x-raw");
  announce(harness, picture);
  g_autoptr(GstBuffer) bare = exchange(harness, picture_buffer(picture));
  fail_if(gst_buffer_get_tensor_meta(bare) || has_mark(bare, SKIPPED_META));

  g_autoptr(GstBuffer) laden = exchange(harness, with_objects(picture_buffer(picture), boxes, 2));
  assert_equals_int(gst_buffer_get_tensor_meta(laden)->tensors[0]->dims[0], 2);
  expect_regions(gst_buffer_ref(tensor_on(laden)), (Conversion){.width = 32, .height = 24}, picture,
                 boxes, 2);

  GstBuffer *still = with_objects(picture_buffer(picture), boxes, 2);
  add_mark(still, SKIPPED_META);
  g_autoptr(GstBuffer) skipped = exchange(harness, still);
  fail_unless(!gst_buffer_get_tensor_meta(skipped) && has_mark(skipped, SKIPPED_META));
}
GST_END_TEST

GST_START_TEST(regions_change_while_playing_and_last_over_a_restart)
{
  const Rect box = {3, 2, 20, 9};
  g_autoptr(Picture) picture = picture_new("NV12", 32, 24);
  g_autoptr(GstHarness) harness = regions_harness(&small, picture, "");
  check_next(harness, &small, picture);
  set_property(harness, "regions", "objects");
  check_objects(harness, small, picture, &box, 1);
  flush(harness);
  check_objects(harness, small, picture, &box, 1);
  restart(harness);
  announce(harness, picture);
  check_objects(harness, small, picture, &box, 1);
  set_property(harness, "regions", "frame");
  check_next(harness, &small, picture);
}
GST_END_TEST

GST_START_TEST(what_cannot_hold_the_regions_is_refused)
{
  g_autoptr(Picture) picture = picture_new("NV12", 32, 24);
  g_autoptr(GstHarness) harness = regions_harness(&small, picture, OBJECTS);
  GstBuffer *frame = picture_buffer(picture);
  if (__i__ < 2)
    gst_harness_set_sink_caps_str(harness, __i__ ? "tensor/strided,dims=<3,10,12>"
                                                 : "tensor/strided,dims=<1,3,10,12>");
  if (__i__ == 2)
    set_property(harness, "frames-per-tensor", "2");
  for (int i = 0; i < (__i__ == 3 ? 1025 : 1); i++)
    add_object(frame, "thing", (Rect){0, 0, 4, 4});
  expect_refusal(harness, frame,
                 __i__ < 2    ? "the first is 0"
                 : __i__ == 2 ? "needs regions=frame"
                              : "1025 objects, which is past the limit of 1024");
}
GST_END_TEST

static void send_objects(GstHarness *harness, const Picture *picture, GRand *random, int count) {
  GstBuffer *frame = picture_buffer(picture);
  for (int i = 0; i < count; i++)
    add_object(frame, "thing", draw_rect(random, 64, 48));
  gst_buffer_unref(exchange(harness, frame));
}

GST_START_TEST(any_number_of_objects_takes_one_launch_and_no_allocation)
{
  enum { MOST = 70, FRAMES = 10 };
  if (!traffic_watch())
    return;
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  g_autoptr(Picture) picture = picture_new("NV12", 64, 48);
  g_autoptr(GstHarness) harness = regions_harness(&small, picture, OBJECTS);
  for (int i = 0; i < 4; i++)
    send_objects(harness, picture, random, MOST);
  Traffic before = traffic_read();
  HipsimCounters simulated = counters();
  for (int i = 0; i < FRAMES; i++)
    send_objects(harness, picture, random, i % 2 ? MOST - i : 1 + i);
  Traffic after = traffic_read();
  assert_equals_uint64(after.allocations, before.allocations);
  assert_equals_uint64(after.bytes_to_host, before.bytes_to_host);
  assert_equals_int64(after.held, before.held);
  if (test_backend() == ON_SIMULATOR)
    expect_steady_since(simulated, FRAMES);
}
GST_END_TEST

static void add_tests(TCase *tests) {
  tcase_add_test(tests, an_empty_region_is_skipped_and_the_others_are_clipped);
  tcase_add_test(tests, every_format_filter_and_fit);
  tcase_add_loop_test(tests, regions_of_very_different_scales_share_a_tensor, 0, 2);
  tcase_add_test(tests, labels_choose_the_objects);
  tcase_add_test(tests, objects_are_clipped_to_the_roi_within_the_crop);
  tcase_add_test(tests, on_the_frame_no_object_means_no_tensor_and_no_mark);
  tcase_add_test(tests, regions_change_while_playing_and_last_over_a_restart);
  tcase_add_loop_test(tests, what_cannot_hold_the_regions_is_refused, 0, 4);
  tcase_add_test(tests, any_number_of_objects_takes_one_launch_and_no_allocation);
}

TEST_MAIN("regions-objects", add_tests)
