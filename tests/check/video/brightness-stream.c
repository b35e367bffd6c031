/* hipbrightness on video: where it writes, and what changes while it plays. */
#include "brighten.h"

#define IN_HIP_MEMORY "video/x-raw(memory:HIPMemory)"

static const Levels brighter = {.alpha = 1.75, .beta = -20};

GST_START_TEST(identity_passes_the_very_buffer)
{
  g_autoptr(Picture) picture = picture_new("NV12", 32, 20);
  g_autoptr(GstHarness) harness = harness_new("hipbrightness name=it");
  g_autoptr(GstBuffer) frame = picture_buffer(picture);
  announce(harness, picture);
  for (int i = 0; i < 3; i++) {
    set_property(harness, "beta", i == 1 ? "1" : "0");
    g_autoptr(GstBuffer) result = exchange(harness, gst_buffer_ref(frame));
    fail_unless((result == frame) == (i != 1));
  }
}
GST_END_TEST

/* A frame in the memory that the back end works in, whose caps @harness is given. */
static GstBuffer *native_frame(GstHarness *harness, GstHarness *uploader, const Picture *picture) {
  announce(uploader, picture);
  GstBuffer *frame = exchange(uploader, picture_buffer(picture));
  GstCaps *caps = gst_pad_get_current_caps(uploader->sinkpad);
  gst_harness_set_sink_caps(harness, gst_caps_ref(caps));
  gst_harness_set_src_caps(harness, caps);
  return frame;
}

static GstHarness *uploader_new(void) {
  if (test_backend() == ON_CPU)
    return harness_new("identity");
  return has_hip_memory() ? harness_new("hipupload ! capsfilter caps=" IN_HIP_MEMORY) : NULL;
}

GST_START_TEST(a_frame_is_edited_in_place_unless_it_is_shared)
{
  const gboolean is_shared = __i__ % 2;
  const Levels levels = {1.75, -20, __i__ / 2 % 2 ? (Rect){3, 5, 40, 9} : EVERYWHERE};
  g_autoptr(GstHarness) uploader = uploader_new();
  if (!uploader)
    return;
  g_autoptr(Picture) picture = picture_new(__i__ / 4 ? "BGRA" : "NV12", 70, 20);
  g_autoptr(GstHarness) harness = brightness_harness(levels, "");
  GstBuffer *frame = at_frame(native_frame(harness, uploader, picture), 3);
  const GstMemory *memory = gst_buffer_peek_memory(frame, 0);
  g_autoptr(GstBuffer) other = is_shared ? gst_buffer_ref(frame) : NULL;
  g_autoptr(GstBuffer) edited = exchange(harness, frame);
  fail_unless((gst_buffer_peek_memory(edited, 0) == memory) == !is_shared);
  fail_unless_equals_uint64(GST_BUFFER_PTS(edited), 3 * FRAME_TIME);
  g_autoptr(Picture) result = picture_read(edited, picture->caps);
  expect_brightened(result, picture, levels);
  if (is_shared) {
    g_autoptr(Picture) kept = picture_read(other, picture->caps);
    expect_brightened(kept, picture, (Levels){.alpha = 1});
  }
}
GST_END_TEST

GST_START_TEST(hip_frames_reach_a_sink_that_takes_anything_in_system_memory)
{
  if (!has_hip_memory())
    return;
  g_autoptr(Picture) picture = picture_new("NV12", 70, 20);
  g_autoptr(GstHarness) harness =
      harness_new("hipupload ! " IN_HIP_MEMORY " ! hipbrightness alpha=%d", __i__);
  announce(harness, picture);
  g_autoptr(GstBuffer) frame = exchange(harness, picture_buffer(picture));
  expect_caps(harness, "video/x-raw");
  fail_unless_equals_uint64(gst_buffer_get_size(frame), picture->info.size);
  g_autoptr(Picture) result = picture_read(frame, picture->caps);
  expect_brightened(result, picture, (Levels){.alpha = __i__});
}
GST_END_TEST

GST_START_TEST(a_copy_keeps_the_frames_metas)
{
  g_autoptr(Picture) picture = picture_new("NV12", 32, 20);
  g_autoptr(GstHarness) harness = brightness_harness(brighter, "");
  g_autoptr(GstBuffer) frame = picture_buffer(picture);
  gst_buffer_add_video_region_of_interest_meta(frame, "door", 1, 2, 3, 4);
  announce(harness, picture);
  g_autoptr(GstBuffer) edited = exchange(harness, gst_buffer_ref(frame));
  fail_unless(edited != frame && gst_buffer_get_video_region_of_interest_meta(edited));
}
GST_END_TEST

GST_START_TEST(the_caps_may_change_mid_stream)
{
  const char *const formats[] = {"NV12", "NV12", "RGB", "P010_10LE", "NV12"};
  g_autoptr(GstHarness) harness = brightness_harness(brighter, "");
  for (int i = 0; i < (int)G_N_ELEMENTS(formats); i++) {
    g_autoptr(Picture) picture = picture_new(formats[i], 30 + 41 * (i % 3), 20);
    if (i == 4)
      restart(harness);
    g_autoptr(Picture) result = exchange_picture(harness, picture, i);
    expect_brightened(result, picture, brighter);
  }
}
GST_END_TEST

/* The fade goes through identity, at frame 4. */
GST_START_TEST(a_controller_animates_the_levels_with_no_compilation)
{
  g_autoptr(Picture) picture = picture_new("NV12", 32, 20);
  g_autoptr(GstHarness) harness = harness_new("hipbrightness name=it");
  animate(harness, "alpha", 0, 2, 8);
  animate(harness, "beta", 40, -40, 8);
  announce(harness, picture);
  guint64 compilations = counters().compilations;
  for (int i = 0; i <= 8; i++)
    push(harness, at_frame(picture_buffer(picture), i));
  for (int i = 0; i <= 8; i++) {
    g_autoptr(Picture) result = pull_picture(harness);
    expect_brightened(result, picture, (Levels){.alpha = i / 4.0, .beta = 40 - 10 * i});
  }
  fail_unless_equals_uint64(counters().compilations, compilations);
}
GST_END_TEST

GST_START_TEST(a_steady_frame_stays_on_the_device)
{
  g_autoptr(Picture) picture = picture_new("NV12", 32, 20);
  g_autoptr(GstHarness) harness =
      harness_new("hipbrightness name=it auto=%d ! hiptensorconvert", __i__);
  animate(harness, "alpha", 1.5, 2, 20);
  announce(harness, picture);
  HipsimCounters before = {0};
  for (int i = 0; i < 20; i++) {
    if (i == 10)
      before = counters();
    gst_buffer_unref(exchange(harness, at_frame(picture_buffer(picture), i)));
  }
  expect_steady_since(before, 10 * (2 + __i__));
}
GST_END_TEST

static void add_tests(TCase *tests) {
  tcase_add_test(tests, identity_passes_the_very_buffer);
  tcase_add_loop_test(tests, a_frame_is_edited_in_place_unless_it_is_shared, 0, 8);
  tcase_add_test(tests, a_copy_keeps_the_frames_metas);
  tcase_add_test(tests, the_caps_may_change_mid_stream);
  tcase_add_test(tests, a_controller_animates_the_levels_with_no_compilation);
  if (test_backend() != ON_CPU)
    tcase_add_loop_test(tests, hip_frames_reach_a_sink_that_takes_anything_in_system_memory, 1, 3);
  if (test_backend() == ON_SIMULATOR)
    tcase_add_loop_test(tests, a_steady_frame_stays_on_the_device, 0, 2);
}

TEST_MAIN("brightness_stream", add_tests)
