/* hipmotion. */
#include <math.h>

#include "scenes.h"

#define MOTION "hipmotion name=it"

/* A copy of the gray @picture in another light, with noise of up to @noise levels. */
static Picture *relit(const Picture *picture, double gain, double offset, int noise) {
  Picture *copy = picture_cut(picture, picture_bounds(picture));
  static guint32 seed;
  g_autoptr(GRand) random = g_rand_new_with_seed(seed++);
  for (int i = 0; i < picture->info.width * picture->info.height; i++) {
    long level = lrint(copy->samples[0][i] * gain + offset);
    level += noise ? g_rand_int_range(random, -noise, noise + 1) : 0;
    copy->samples[0][i] = CLAMP(level, 0, 255);
  }
  return copy;
}

GST_START_TEST(the_first_frame_runs_and_so_does_one_in_every_max_skip)
{
  const int periods[] = {10, 3, 1};
  g_autoptr(GstHarness) harness =
      harness_new(__i__ ? MOTION " max-skip=%d" : MOTION, periods[__i__]);
  g_autoptr(Picture) room = room_new("NV12", 64, 48);
  for (int i = 0; i < 25; i++) {
    Verdict verdict = show(harness, room);
    fail_unless_equals_int(verdict.skipped, i % periods[__i__] != 0);
    fail_unless_equals_int(verdict.count, 0);
  }
  fail_unless_equals_int(scene_changes(harness), 0);
}
GST_END_TEST

GST_START_TEST(a_moving_block_is_marked_without_a_trail_and_is_forgotten_once_it_rests)
{
  g_autoptr(GstHarness) harness = harness_new(MOTION " max-skip=100");
  g_autoptr(Picture) room = room_new("NV12", 320, 180);
  Rect block = {3, 50, 40, 80};
  show(harness, room);
  for (int i = 0; i < 15; i++) {
    block.x += 15;
    expect_region(show_block(harness, room, block), block, 7);
  }
  for (int i = 1; i < 15; i++)
    fail_unless(show_block(harness, room, block).skipped || i < 8);
  expect_region(show(harness, room), block, 7);
  fail_unless_equals_int(scene_changes(harness), 0);
}
GST_END_TEST

GST_START_TEST(a_creeping_block_is_noticed)
{
  g_autoptr(GstHarness) harness = harness_new(MOTION);
  g_autoptr(Picture) room = room_new("GRAY8", 96, 64);
  for (int i = 0; i < 30; i++)
    fail_unless(show_block(harness, room, (Rect){8 + i / 3, 8, 20, 40}).count > 0 || i < 6);
}
GST_END_TEST

/* Storage changes from frame to frame, and all that the crop hides is white in the last. */
GST_START_TEST(every_format_gives_the_region_with_any_strides_and_a_crop)
{
  const Rect crop = {__i__ % 2 ? 16 : 5, 3, 75, 53}, block = {crop.x + 16, crop.y + 8, 24, 32};
  g_autoptr(GstHarness) harness = harness_new(MOTION);
  g_autoptr(Picture) room = room_new(all_formats[__i__], 96, 60);
  gst_harness_add_propose_allocation_meta(harness, GST_VIDEO_META_API_TYPE, NULL);
  gst_harness_add_propose_allocation_meta(harness, GST_VIDEO_CROP_META_API_TYPE, NULL);
  announce(harness, room);
  for (int i = 0; i < 4; i++) {
    if (i == 3) {
      paint_gray(room, (Rect){0, 0, crop.x, 60}, 255);
      paint_gray(room, (Rect){crop.x + crop.width, 0, 96 - crop.x - crop.width, 60}, 255);
      paint_gray(room, (Rect){0, 0, 96, crop.y}, 255);
      paint_gray(room, (Rect){0, crop.y + crop.height, 96, 4}, 255);
      paint_gray(room, block, 200);
    }
    g_autoptr(GstBuffer) in = picture_store(room, i == 1 ? TIGHT : some_storage(__i__ + i));
    add_crop(in, crop);
    g_autoptr(GstBuffer) out = exchange(harness, gst_buffer_ref(in));
    fail_unless(gst_buffer_peek_memory(out, 0) == gst_buffer_peek_memory(in, 0));
    if (i == 3)
      expect_region(verdict_of(out), block, 0);
    else
      fail_unless_equals_int(verdict_of(out).skipped, i > 0);
  }
}
GST_END_TEST

/* Wide frames have cells of 16 pixels and more, which are read in wider pieces. */
GST_START_TEST(the_threshold_is_in_levels_of_255_in_every_format_and_size_of_cell)
{
  const int side = 8 << __i__ % 3, width = 84 * side + (__i__ % 4 ? 0 : 4);
  const Rect block = {2 * side, 0, 3 * side, side};
  g_autoptr(GstHarness) harness = harness_new(MOTION " threshold=30");
  g_autoptr(Picture) wall = picture_new(all_formats[__i__], width, side);
  paint_gray(wall, picture_bounds(wall), 100);
  show(harness, wall);
  paint_gray(wall, block, 128);
  fail_unless(show(harness, wall).skipped);
  paint_gray(wall, block, 68);
  expect_region(show(harness, wall), block, 0);
}
GST_END_TEST

GST_START_TEST(any_size_works_to_its_last_corner_also_after_a_change_of_caps)
{
  const Rect sizes[] = {{0, 0, 1920, 1080}, {0, 0, 223, 225}, {0, 0, 7, 100}, {0, 0, 8200, 1}};
  g_autoptr(GstHarness) harness = harness_new(MOTION);
  for (guint i = 0; i < G_N_ELEMENTS(sizes); i++) {
    g_autoptr(Picture) room = room_new("GRAY8", sizes[i].width, sizes[i].height);
    int width = MIN(sizes[i].width, 40), height = MIN(sizes[i].height, i == 2 ? 20 : 80);
    Rect block = {sizes[i].width - width, sizes[i].height - height, width, height};
    Verdict first = show(harness, room);
    fail_if(first.skipped || first.count > 0);
    expect_region(show_block(harness, room, block), block, i == 3 ? 63 : 15);
  }
  fail_unless_equals_int(scene_changes(harness), 0);
}
GST_END_TEST

/* Lights, a dimmer, a gain that clips, and infrared, to which bright things may be dark. */
GST_START_TEST(a_jump_of_the_light_is_one_scene_change_and_then_quiet)
{
  const double lights[][2] = {{1, 60}, {1, -35}, {0.5, 0}, {2, 0}, {-1, 220}};
  g_autoptr(GstHarness) harness = harness_new(MOTION " max-skip=100");
  g_autoptr(Picture) room = room_new("GRAY8", 160, 120);
  g_autoptr(Picture) other = relit(room, lights[__i__][0], lights[__i__][1], 0);
  for (int i = 0; i < 15; i++) {
    Verdict verdict = show(harness, i < 3 ? room : other);
    fail_unless_equals_int(verdict.skipped, i != 0 && i != 3);
    fail_unless_equals_int(verdict.count, 0);
    fail_unless_equals_int(scene_changes(harness), i == 3);
  }
  if (__i__ != 3)
    expect_region(show_block(harness, other, (Rect){40, 16, 40, 80}), (Rect){40, 16, 40, 80}, 0);
}
GST_END_TEST

GST_START_TEST(a_flickering_start_of_a_lamp_is_one_scene_change)
{
  g_autoptr(GstHarness) harness = harness_new(MOTION);
  g_autoptr(Picture) room = room_new("GRAY8", 64, 48);
  g_autoptr(Picture) lit = relit(room, 1, 60, 0);
  for (const char *on = "0010011011111111111"; *on; on++)
    show(harness, *on == '1' ? lit : room);
  fail_unless_equals_int(scene_changes(harness), 1);
  show(harness, room);
  fail_unless_equals_int(scene_changes(harness), 1);
}
GST_END_TEST

GST_START_TEST(noise_and_a_fading_light_are_no_motion_and_hide_none)
{
  g_autoptr(GstHarness) harness = harness_new(MOTION);
  g_autoptr(Picture) room = room_new("GRAY8", 160, 120);
  for (int i = 0; i < 30; i++) {
    g_autoptr(Picture) now = relit(room, __i__ ? 1 - i * 0.02 : 1, __i__ ? 0 : 2 * i, 20);
    Rect block = {8 * (i - 20), 16, 40, 80};
    if (i < 20)
      fail_unless(show(harness, now).count == 0, "Motion in frame %d", i);
    else
      expect_region(show_block(harness, now, block), block, 7);
  }
  fail_unless_equals_int(scene_changes(harness), 0);
}
GST_END_TEST

GST_START_TEST(min_area_applies_to_each_place_and_may_change_while_playing)
{
  const Rect small = {8, 8, 16, 16}, large = {96, 48, 32, 32};
  g_autoptr(GstHarness) harness = harness_new(MOTION);
  g_autoptr(Picture) room = room_new("GRAY8", 160, 120);
  show(harness, room);
  paint_gray(room, small, 255);
  fail_unless_equals_int(show_block(harness, room, large).count, 2);
  set_property(harness, "min-area", "0.05");
  expect_region(show_block(harness, room, large), large, 0);
  set_property(harness, "min-area", "0.06");
  fail_unless(show_block(harness, room, large).skipped);
}
GST_END_TEST

GST_START_TEST(many_spots_are_covered_by_few_regions_that_lie_apart)
{
  g_autoptr(GstHarness) harness = harness_new(MOTION);
  g_autoptr(Picture) room = room_new("GRAY8", 320, 200);
  show(harness, room);
  for (int i = 0; i < 40; i++)
    paint_gray(room, (Rect){i % 8 * 40, i / 8 * 40, 8, 8}, 255);
  Verdict verdict = show(harness, room);
  for (int i = 0; i < 40; i++) {
    int holders = 0;
    for (int r = 0; r < verdict.count; r++)
      holders += rect_holds(verdict.regions[r], i % 8 * 40 + 4, i / 8 * 40 + 4);
    fail_unless_equals_int(holders, 1);
  }
}
GST_END_TEST

GST_START_TEST(after_a_flush_or_a_restart_the_next_frame_is_the_first)
{
  g_autoptr(GstHarness) harness = harness_new(MOTION);
  g_autoptr(Picture) room = room_new("NV12", 64, 48);
  show(harness, room);
  fail_unless(show(harness, room).skipped);
  (__i__ ? restart : flush)(harness);
  paint_gray(room, (Rect){0, 0, 24, 24}, 255);
  Verdict first = show(harness, room);
  fail_if(first.skipped || first.count > 0);
  fail_unless(show(harness, room).skipped);
}
GST_END_TEST

GST_START_TEST(a_frame_on_the_device_costs_one_launch_and_stays_there)
{
  if (!has_hip_memory())
    return;
  const Rect block = {16, 8, 24, 24};
  g_autoptr(GstHarness) harness =
      harness_new("hipupload ! video/x-raw(memory:HIPMemory) ! " MOTION " ! hiptrack");
  gst_harness_set_sink_caps_str(harness, "video/x-raw(memory:HIPMemory)");
  g_autoptr(Picture) room = room_new("NV12", 64, 48);
  for (int i = 0; i < 3; i++)
    show(harness, room);
  HipsimCounters before = counters();
  for (int i = 0; i < 3; i++)
    expect_region(show_block(harness, room, block), block, 0);
  if (test_backend() == ON_SIMULATOR)
    expect_steady_since(before, 3);
}
GST_END_TEST

GST_START_TEST(a_plain_sink_gets_the_frame_with_its_marks)
{
  if (!has_hip_memory())
    return;
  const Rect block = {16, 8, 24, 24};
  g_autoptr(GstHarness) harness =
      harness_new("hipupload ! video/x-raw(memory:HIPMemory) ! " MOTION " ! hiptrack");
  g_autoptr(Picture) room = room_new("NV12", 64, 48);
  show(harness, room);
  fail_unless(show(harness, room).skipped);
  expect_region(show_block(harness, room, block), block, 0);
  expect_caps(harness, "video/x-raw");
}
GST_END_TEST

GST_START_TEST(a_short_buffer_is_refused)
{
  g_autoptr(GstHarness) harness = harness_new(MOTION);
  gst_harness_set_src_caps_str(harness, "video/x-raw,format=NV12,width=64,height=48");
  expect_refusal(harness, gst_buffer_new_allocate(NULL, 100, NULL), "100");
}
GST_END_TEST

static void add_tests(TCase *tests) {
  const int formats = G_N_ELEMENTS(all_formats);
  tcase_add_loop_test(tests, the_first_frame_runs_and_so_does_one_in_every_max_skip, 0, 3);
  tcase_add_test(tests, a_moving_block_is_marked_without_a_trail_and_is_forgotten_once_it_rests);
  tcase_add_test(tests, a_creeping_block_is_noticed);
  tcase_add_loop_test(tests, every_format_gives_the_region_with_any_strides_and_a_crop, 0, formats);
  tcase_add_loop_test(tests, the_threshold_is_in_levels_of_255_in_every_format_and_size_of_cell, 0,
                      formats);
  tcase_add_test(tests, any_size_works_to_its_last_corner_also_after_a_change_of_caps);
  tcase_add_loop_test(tests, a_jump_of_the_light_is_one_scene_change_and_then_quiet, 0, 5);
  tcase_add_test(tests, a_flickering_start_of_a_lamp_is_one_scene_change);
  tcase_add_loop_test(tests, noise_and_a_fading_light_are_no_motion_and_hide_none, 0, 2);
  tcase_add_test(tests, min_area_applies_to_each_place_and_may_change_while_playing);
  tcase_add_test(tests, many_spots_are_covered_by_few_regions_that_lie_apart);
  tcase_add_loop_test(tests, after_a_flush_or_a_restart_the_next_frame_is_the_first, 0, 2);
  tcase_add_test(tests, a_frame_on_the_device_costs_one_launch_and_stays_there);
  tcase_add_test(tests, a_plain_sink_gets_the_frame_with_its_marks);
  tcase_add_test(tests, a_short_buffer_is_refused);
}

TEST_MAIN("motion", add_tests)
