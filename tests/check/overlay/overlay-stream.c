/* hipoverlay in a stream: whose buffers it writes, which memory it gives, and what a frame costs.
 */
#include "results.h"
#include "traffic.h"

#define HIP "video/x-raw(memory:HIPMemory)"
#define CUDA "video/x-raw(memory:CUDAMemory)"

static const Rect box = {10, 30, 40, 20};

static GstPadProbeReturn detect(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info,
                                G_GNUC_UNUSED gpointer data) {
  GstBuffer *frame = info->data = gst_buffer_make_writable(info->data);
  guint number = GST_BUFFER_PTS(frame) / FRAME_TIME;
  add_object(frame, box, "person", (float)(number % 100) / 100, 1 + number);
  gst_buffer_add_video_region_of_interest_meta(frame, "motion", 1, 2, 3, 4);
  return GST_PAD_PROBE_OK;
}

static void probe(GstElement *bin, const char *name, GstPadProbeCallback callback, gpointer data) {
  g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(bin), name);
  gst_pad_add_probe(element->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER, callback, data, NULL);
}

/* The frames get an object as they reach the overlay, since hipupload would drop it. */
static GstHarness *detecting_harness_new(const char *before, const char *sink_caps,
                                         const Picture *picture) {
  GstHarness *harness = harness_new("%s ! hipoverlay name=it", before);
  probe(harness->element, "it", detect, NULL);
  gst_harness_set_sink_caps_str(harness, sink_caps);
  announce(harness, picture);
  return harness;
}

static Rect box_on(GstBuffer *frame) {
  GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta(frame);
  GstAnalyticsMtd object;
  Rect found;
  fail_unless(meta && gst_analytics_relation_meta_get_od_mtd(meta, 0, &object));
  gst_analytics_od_mtd_get_location(&object, &found.x, &found.y, &found.width, &found.height, NULL);
  return found;
}

GST_START_TEST(a_frame_with_nothing_to_draw_passes_untouched)
{
  g_autoptr(GstHarness) harness = harness_new("hipoverlay draw=masks+classes");
  g_autoptr(Picture) picture = picture_new("NV12", 64, 64);
  g_autoptr(GstBuffer) frame = picture_buffer(picture), same = picture_buffer(picture);
  if (__i__)
    add_object(frame, box, "person", 1, 0);
  announce(harness, picture);
  g_autoptr(GstBuffer) result = exchange(harness, gst_buffer_ref(frame));
  fail_unless(result == frame);
  expect_same_bytes(result, same);
}
GST_END_TEST

GST_START_TEST(what_someone_else_holds_is_not_written)
{
  g_autoptr(GstHarness) harness = harness_new("hipoverlay draw=boxes");
  g_autoptr(Picture) picture = plain_picture("NV12", 64, 64, 1);
  g_autoptr(GstBuffer) held = gst_buffer_new(), same = picture_buffer(picture);
  GstBuffer *frame = picture_buffer(picture);
  add_object(frame, box, "person", 1, 0);
  /* As a tee holds the buffer, and a decoder its memory. */
  if (__i__)
    gst_buffer_replace(&held, frame);
  else
    gst_buffer_append_memory(held, gst_buffer_get_memory(frame, 0));
  announce(harness, picture);
  g_autoptr(GstBuffer) result = exchange(harness, frame);
  g_autoptr(Picture) drawn = picture_read(result, picture->caps);
  expect_rect(changed_area(drawn, picture), box);
  expect_same_bytes(held, same);
}
GST_END_TEST

static GstPadProbeReturn keep(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info, gpointer frames) {
  g_ptr_array_add(frames, gst_buffer_ref(info->data));
  return GST_PAD_PROBE_OK;
}

/* Without queues the overlay draws first, and the other branch sees the frame after that. */
GST_START_TEST(the_other_branch_of_a_tee_gets_clean_frames)
{
  if (__i__ && !has_hip_memory())
    return;
  GstElement *pipeline = pipeline_new(
      "videotestsrc num-buffers=3 pattern=black ! video/x-raw,format=NV12,width=64,height=64 ! "
      "%s ! tee name=t t. ! hipoverlay draw=boxes ! videoconvert ! fakesink name=drawn async=false "
      "t. ! hipeventsink name=clean location=/dev/null",
      __i__ ? "hipupload" : "identity");
  g_autoptr(GPtrArray) frames = g_ptr_array_new_with_free_func((GDestroyNotify)gst_buffer_unref);
  probe(pipeline, "t", detect, NULL);
  probe(pipeline, "drawn", keep, frames);
  probe(pipeline, "clean", keep, frames);
  play_to_end(pipeline);
  g_autoptr(Picture) black = plain_picture("NV12", 64, 64, 16);
  assert_equals_int(frames->len, 6);
  for (guint i = 0; i < frames->len; i++) {
    g_autoptr(Picture) picture = picture_read(frames->pdata[i], black->caps);
    expect_rect(changed_area(picture, black), i % 2 ? (Rect){0} : box);
    assert_equals_int(gst_memory_is_type(gst_buffer_peek_memory(frames->pdata[i], 0), "HIPMemory"),
                      __i__ && i % 2);
  }
  pipeline_free(pipeline);
}
GST_END_TEST

GST_START_TEST(frames_leave_in_the_memory_asked_for_with_their_metadata)
{
  const struct {
    const char *before, *asked, *given;
  } ways[] = {{"identity", "video/x-raw", "video/x-raw"},
              {"identity", HIP, HIP},
              {"hipupload ! " HIP, "ANY", "video/x-raw"},
              {"hipupload ! " HIP, "video/x-raw;" HIP, HIP},
              {"identity", CUDA, CUDA},
              {"hipupload ! " HIP, "video/x-raw;" CUDA, CUDA},
              {"cudaupload ! " CUDA, "video/x-raw;" CUDA, CUDA},
              {"cudaupload ! " CUDA, "video/x-raw", "video/x-raw"}};
  if (__i__ >= 4 && !nvidia_primary_context()) {
    skip_test("CUDA memory needs a GPU of NVIDIA");
    return;
  }
  if (__i__ > 0 && !has_hip_memory())
    return;
  g_autoptr(Picture) picture = picture_new("NV12", 66, 60);
  g_autoptr(GstHarness) harness =
      detecting_harness_new(ways[__i__].before, ways[__i__].asked, picture);
  g_autoptr(GstHarness) cpu = harness_new("hipoverlay backend=cpu");
  announce(cpu, picture);
  for (int number = 0; number < 3; number++) {
    GstBuffer *frame = picture_buffer(picture);
    add_object(frame, box, "person", (float)number / 100, 1 + number);
    g_autoptr(Picture) wanted = draw_on_copy(cpu, frame);
    g_autoptr(GstBuffer) result = exchange(harness, at_frame(picture_buffer(picture), number));
    g_autoptr(Picture) found = picture_read(result, picture->caps);
    expect_caps(harness, ways[__i__].given);
    expect_same_picture(found, wanted);
    expect_rect(box_on(result), box);
    fail_unless(gst_buffer_get_video_region_of_interest_meta_id(result, 0));
    assert_equals_uint64(GST_BUFFER_PTS(result), number * FRAME_TIME);
  }
}
GST_END_TEST

GST_START_TEST(boxes_move_with_a_crop_that_is_applied)
{
  g_autoptr(GstHarness) harness = harness_new("hipoverlay draw=boxes");
  g_autoptr(Picture) picture = plain_picture(__i__ ? "YUY2" : "NV12", 80, 64, 1);
  const Rect crop = {5, 8, 60, 50};
  GstBuffer *frame = picture_store(picture, TIGHT);
  add_crop(frame, crop);
  add_object(frame, box, "person", 1, 0);
  announce_cropped(harness, picture, crop);
  g_autoptr(GstBuffer) result = exchange(harness, frame);
  g_autoptr(Picture) cut = picture_cut(picture, (Rect){0, 0, crop.width, crop.height});
  g_autoptr(Picture) drawn = picture_read(result, cut->caps);
  /* Packed YUV is cut between its pairs of pixels. */
  const Rect moved = {box.x - crop.x + __i__, box.y - crop.y, box.width, box.height};
  expect_rect(changed_area(drawn, cut), moved);
  expect_rect(box_on(result), moved);
}
GST_END_TEST

GST_START_TEST(a_restart_and_new_caps_draw_as_a_fresh_element_does)
{
  g_autoptr(Picture) first = picture_new("RGB", 90, 70), second = picture_new("NV12", 64, 56);
  g_autoptr(GstHarness) used = detecting_harness_new("identity", "video/x-raw", first);
  g_autoptr(GstHarness) fresh = detecting_harness_new("identity", "video/x-raw", second);
  g_autoptr(Picture) wanted = draw_on_copy(fresh, at_frame(picture_buffer(second), 0));
  picture_free(draw_on_copy(used, at_frame(picture_buffer(first), 7)));
  (__i__ ? restart : flush)(used);
  announce(used, second);
  g_autoptr(Picture) found = draw_on_copy(used, at_frame(picture_buffer(second), 0));
  expect_same_picture(found, wanted);
}
GST_END_TEST

GST_START_TEST(a_mask_that_is_too_short_is_refused)
{
  g_autoptr(GstHarness) harness = harness_new("hipoverlay");
  g_autoptr(Picture) picture = picture_new("NV12", 64, 64);
  GstBuffer *frame = picture_buffer(picture);
  GstAnalyticsMtd mtd = {add_mask(frame, box, GST_VIDEO_FORMAT_GRAY8, 1, 1, (guint16[]){1}),
                         gst_buffer_get_analytics_relation_meta(frame)};
  g_autoptr(GstBuffer) mask = gst_analytics_segmentation_mtd_get_mask(&mtd, NULL, NULL, NULL, NULL);
  gst_buffer_get_video_meta(mask)->height = 2;
  announce(harness, picture);
  expect_refusal(harness, frame, "A mask of 1x2");
}
GST_END_TEST

static gboolean is_simulated(void) {
  if (test_backend() != ON_SIMULATOR)
    skip_test("it needs the simulator's hooks");
  return test_backend() == ON_SIMULATOR;
}

GST_START_TEST(new_scores_and_tracks_cost_one_launch_and_no_text)
{
  if (!is_simulated())
    return;
  g_autoptr(Picture) picture = picture_new("NV12", 128, 64);
  /* Not hipupload, which downloads a frame that was drawn on before it refills it. */
  g_autoptr(GstHarness) harness = detecting_harness_new("hipbrightness ! " HIP, HIP, picture);
  HipsimCounters before = {0};
  for (int number = 0; number < 30; number++) {
    before = number == 10 ? counters() : before;
    gst_buffer_unref(exchange(harness, at_frame(picture_buffer(picture), number)));
  }
  expect_steady_since(before, 20);
  HipsimCounters now = counters();
  assert_equals_uint64(now.pinned.made, before.pinned.made);
  guint64 beside_frame =
      (now.host_to_device.bytes - before.host_to_device.bytes) / 20 - picture->info.size;
  fail_unless(beside_frame < 2000, "%" G_GUINT64_FORMAT " bytes a frame went up", beside_frame);
}
GST_END_TEST

GST_START_TEST(the_mask_of_hipargmax_stays_on_the_device)
{
  if (!traffic_watch())
    return;
  /* The greatest of the three colours is the class, so a blue frame is all of class 2. */
  g_autoptr(GstHarness) harness = harness_new("hiptensorconvert ! hipargmax axis=1 ! hipoverlay");
  g_autoptr(GstHarness) cpu = harness_new("hipoverlay backend=cpu");
  g_autoptr(Picture) picture = picture_new("RGB", 64, 48);
  picture_paint(picture, EVERYWHERE, 10, 20, 200);
  gst_harness_set_sink_caps_str(harness, "video/x-raw");
  announce(harness, picture);
  announce(cpu, picture);
  Traffic before = traffic_read();
  g_autoptr(GstBuffer) result = exchange(harness, picture_buffer(picture));
  assert_equals_uint64(traffic_read().bytes_to_host, before.bytes_to_host);
  GstBuffer *frame = picture_buffer(picture);
  add_mask(frame, picture_bounds(picture), GST_VIDEO_FORMAT_GRAY8, 1, 1, (guint16[]){2});
  g_autoptr(Picture) wanted = draw_on_copy(cpu, frame), found = picture_read(result, picture->caps);
  expect_same_picture(found, wanted);
}
GST_END_TEST

/* Each name takes about 250 kB at this size. */
GST_START_TEST(names_that_never_repeat_take_bounded_memory)
{
  if (!is_simulated())
    return;
  g_autoptr(GstHarness) harness = harness_new("hipoverlay font=\"Sans 120px\"");
  g_autoptr(Picture) picture = picture_new("GRAY8", 64, 64);
  g_autoptr(Picture) first = NULL;
  announce(harness, picture);
  Traffic before = traffic_read();
  for (int number = 0; number <= 100; number++) {
    g_autofree char *name = g_strdup_printf("%d is the number of this name", number % 100);
    GstBuffer *frame = picture_buffer(picture);
    add_class(frame, name, 0.5f);
    g_autoptr(Picture) drawn = draw_on_copy(harness, frame);
    if (number == 100)
      expect_same_picture(drawn, first);
    first = first ?: g_steal_pointer(&drawn);
  }
  fail_unless(traffic_read().held - before.held < 16 << 20);
}
GST_END_TEST

GST_START_TEST(a_failure_of_the_device_is_one_error)
{
  if (!is_simulated())
    return;
  const HipsimOperation operations[] = {HIPSIM_LAUNCH, HIPSIM_ALLOCATION, HIPSIM_COPY};
  for (guint nth = 1; nth <= (__i__ ? 5 : 1); nth++) {
    g_autoptr(GstHarness) harness = harness_new("hipoverlay");
    g_autoptr(Picture) picture = picture_new("NV12", 64, 64);
    g_autoptr(GstBuffer) frame = picture_buffer(picture);
    add_object(frame, box, "person", 1, 0);
    announce(harness, picture);
    hipsim_hooks_find()->fail_nth(operations[__i__], nth);
    expect_refusal(harness, gst_buffer_ref(frame), "could not");
  }
}
GST_END_TEST

static void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, a_frame_with_nothing_to_draw_passes_untouched, 0, 2);
  tcase_add_loop_test(tests, what_someone_else_holds_is_not_written, 0, 2);
  tcase_add_loop_test(tests, the_other_branch_of_a_tee_gets_clean_frames, 0, 2);
  tcase_add_loop_test(tests, frames_leave_in_the_memory_asked_for_with_their_metadata, 0, 8);
  tcase_add_loop_test(tests, boxes_move_with_a_crop_that_is_applied, 0, 2);
  tcase_add_loop_test(tests, a_restart_and_new_caps_draw_as_a_fresh_element_does, 0, 2);
  tcase_add_test(tests, a_mask_that_is_too_short_is_refused);
  tcase_add_test(tests, new_scores_and_tracks_cost_one_launch_and_no_text);
  tcase_add_test(tests, the_mask_of_hipargmax_stays_on_the_device);
  tcase_add_test(tests, names_that_never_repeat_take_bounded_memory);
  tcase_add_loop_test(tests, a_failure_of_the_device_is_one_error, 0, 3);
}

TEST_MAIN("overlay-stream", add_tests)
