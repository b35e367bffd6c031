/* hiptensorconvert over time: batches, frames that go on, and what changes while it plays. */
#include <gst/analytics/analytics.h>

#include "conversion.h"

static const Conversion small = {.width = 13, .height = 9};

static GstHarness *batching_harness(int frames, int rows) {
  GstHarness *harness = harness_new("hiptensorconvert name=it frames-per-tensor=%d", frames);
  ask_for_payload(harness, &small, rows);
  return harness;
}

static GPtrArray *pictures_new(void) {
  return g_ptr_array_new_with_free_func((GDestroyNotify)picture_free);
}

/* Pushes a new picture as the next frame of @pictures. */
static void push_next(GstHarness *harness, GPtrArray *pictures, int width, Storage storage) {
  Picture *picture = picture_new("NV12", width, 20);
  announce(harness, picture);
  push(harness, at_frame(picture_store(picture, storage), (int)pictures->len));
  g_ptr_array_add(pictures, picture);
}

static void expect_row(GstBuffer *tensor, int row, const Conversion *conversion,
                       const Picture *picture) {
  gsize size = image_size(conversion_image(conversion)) * type_size(conversion->type);
  expect_converted(gst_buffer_copy_region(tensor, GST_BUFFER_COPY_MEMORY | GST_BUFFER_COPY_DEEP,
                                          row * size, size),
                   conversion, picture);
}

/* The next tensor must hold @rows of @pictures, from @start on. */
static void expect_batch(GstHarness *harness, const GPtrArray *pictures, int start, int rows) {
  g_autoptr(GstBuffer) tensor = pull(harness);
  fail_unless_equals_uint64(gst_buffer_get_size(tensor),
                            rows * image_size(conversion_image(&small)) * sizeof(float));
  fail_unless_equals_uint64(GST_BUFFER_PTS(tensor), start * FRAME_TIME);
  fail_unless_equals_uint64(GST_BUFFER_DURATION(tensor), rows * FRAME_TIME);
  for (int row = 0; row < rows; row++)
    expect_row(tensor, row, &small, pictures->pdata[start + row]);
}

/* Downstream asks for three rows, or for any number. */
GST_START_TEST(frames_are_batched_and_the_last_tensor_is_short)
{
  g_autoptr(GstHarness) harness = batching_harness(3, __i__ ? 0 : 3);
  g_autoptr(GPtrArray) pictures = pictures_new();
  for (int i = 1; i <= 8; i++) {
    push_next(harness, pictures, 30, TIGHT);
    fail_unless_equals_int(gst_harness_buffers_in_queue(harness), i / 3);
  }
  fail_unless(gst_harness_push_event(harness, gst_event_new_eos()));
  expect_batch(harness, pictures, 0, 3);
  expect_batch(harness, pictures, 3, 3);
  expect_batch(harness, pictures, 6, 2);
}
GST_END_TEST

GST_START_TEST(a_batch_may_be_long_and_its_frames_stored_differently)
{
  const int rows = 150;
  g_autoptr(GstHarness) harness = batching_harness(rows, rows);
  g_autoptr(GPtrArray) pictures = pictures_new();
  for (int i = 0; i < rows; i++)
    push_next(harness, pictures, __i__ ? 200 : 30, i < 140 ? TIGHT : some_storage(i));
  expect_batch(harness, pictures, 0, rows);
}
GST_END_TEST

GST_START_TEST(new_caps_end_a_batch)
{
  g_autoptr(GstHarness) harness = batching_harness(3, 0);
  g_autoptr(GPtrArray) pictures = pictures_new();
  for (int i = 0; i < 5; i++)
    push_next(harness, pictures, i < 2 ? 30 : 44, TIGHT);
  expect_batch(harness, pictures, 0, 2);
  expect_batch(harness, pictures, 2, 3);
}
GST_END_TEST

GST_START_TEST(a_flush_or_a_restart_drops_an_unfinished_batch)
{
  g_autoptr(GstHarness) harness = batching_harness(2, 2);
  g_autoptr(GPtrArray) pictures = pictures_new();
  push_next(harness, pictures, 30, TIGHT);
  (__i__ ? restart : flush)(harness);
  push_next(harness, pictures, 30, TIGHT);
  push_next(harness, pictures, 30, TIGHT);
  expect_batch(harness, pictures, 1, 2);
}
GST_END_TEST

GST_START_TEST(a_batch_adds_its_wait_to_the_latency)
{
  g_autoptr(GstHarness) harness = batching_harness(5, 5);
  g_autoptr(GPtrArray) pictures = pictures_new();
  push_next(harness, pictures, 30, TIGHT);
  gst_harness_set_live(harness, TRUE);
  fail_unless_equals_uint64(gst_harness_query_latency(harness), 4 * FRAME_TIME);
}
GST_END_TEST

GST_START_TEST(each_frame_of_a_batch_has_its_own_levels_and_crop)
{
  g_autoptr(GstHarness) harness = batching_harness(4, 4);
  g_autoptr(Picture) picture = picture_new("NV12", 30, 20);
  Conversion rows[4];
  announce(harness, picture);
  animate(harness, "alpha", 0.5, 2, 3);
  animate(harness, "beta", 30, -30, 3);
  for (int i = 0; i < 4; i++) {
    rows[i] = small;
    rows[i].alpha = 0.5 + 0.5 * i;
    rows[i].beta = 30 - 20 * i;
    rows[i].crop = (Rect){i / 2, 3, 20, 10};
    GstBuffer *frame = picture_store(picture, TIGHT);
    add_crop(frame, rows[i].crop);
    push(harness, at_frame(frame, i));
  }
  g_autoptr(GstBuffer) tensor = pull(harness);
  for (int i = 0; i < 4; i++)
    expect_row(tensor, i, &rows[i], picture);
}
GST_END_TEST

GST_START_TEST(the_tensor_rides_on_a_frame_that_stays_as_it_was)
{
  const Conversion conversion = {.width = 13, .height = 9, .type = __i__, .packed = __i__ % 2};
  g_autoptr(Picture) picture = picture_new("NV12", 30, 20);
  g_autoptr(GstHarness) harness = harness_new("hiptensorconvert");
  ask_for_rider(harness, conversion_image(&conversion), conversion.type);
  announce(harness, picture);
  g_autoptr(GstBuffer) original = at_frame(picture_buffer(picture), 7);
  g_autoptr(GstBuffer) frame = exchange(harness, gst_buffer_ref(original));
  fail_if(gst_buffer_get_tensor_meta(original));
  fail_unless(gst_buffer_peek_memory(frame, 0) == gst_buffer_peek_memory(original, 0));
  fail_unless_equals_uint64(GST_BUFFER_PTS(frame), 7 * FRAME_TIME);
  expect_converted(gst_buffer_ref(tensor_on(frame)), &conversion, picture);

  const GstTensor *tensor = gst_buffer_get_tensor_meta(frame)->tensors[0];
  const gsize dims[][4] = {{1, 3, 9, 13}, {1, 9, 13, 3}};
  fail_unless(tensor->num_dims == 4 &&
              memcmp(tensor->dims, dims[conversion.packed], sizeof dims[0]) == 0);
}
GST_END_TEST

/* The frame comes in HIP memory, or with strides that the sink does not read. */
GST_START_TEST(the_tensor_rides_on_the_copy_that_a_plain_sink_needs)
{
  if (__i__ && !has_hip_memory())
    return;
  g_autoptr(Picture) picture = picture_new("NV12", 30, 20);
  g_autoptr(GstHarness) harness = harness_new(
      "%s hiptensorconvert", __i__ ? "hipupload ! video/x-raw(memory:HIPMemory) !" : "");
  ask_for_rider(harness, conversion_image(&small), FLOAT32);
  announce(harness, picture);
  g_autoptr(GstBuffer) frame = exchange(harness, picture_store(picture, (Storage){.padding = 34}));
  g_autoptr(Picture) copy = picture_read(frame, picture->caps);
  fail_if(gst_buffer_get_video_meta(frame));
  expect_converted(gst_buffer_ref(tensor_on(frame)), &small, picture);
  expect_converted(gst_buffer_ref(tensor_on(frame)), &small, copy);
}
GST_END_TEST

/* The last pixels of a frame whose size is no multiple of a cache line. */
static const Conversion corner = {.width = 13, .height = 9, .roi = {998, 1005, 30, 20}};

/* Each comes on another stream than the last. A tensor that is dropped unread leaves its memory to
 * the next. */
GST_START_TEST(large_frames_keep_their_order_on_the_device)
{
  g_autoptr(GstHarness) harness = conversion_harness(&corner);
  g_autoptr(GPtrArray) pictures = pictures_new();
  GstBuffer *kept[4];
  for (int i = 0; i < 8; i++) {
    Picture *picture = picture_new("GRAY8", 1028, 1025);
    g_ptr_array_add(pictures, picture);
    announce(harness, picture);
    kept[i / 2] = exchange(harness, picture_buffer(picture));
    if (i % 2 == 0)
      gst_buffer_unref(kept[i / 2]);
  }
  for (int i = 3; i >= 0; i--)
    expect_converted(kept[i], &corner, pictures->pdata[2 * i + 1]);
}
GST_END_TEST

GST_START_TEST(a_large_frame_that_gets_no_stream_is_an_error)
{
  if (test_backend() != ON_SIMULATOR) {
    skip_test("streams are made to fail on the simulator");
    return;
  }
  g_autoptr(GstHarness) harness = conversion_harness(&corner);
  g_autoptr(Picture) picture = picture_new("GRAY8", 1028, 1025);
  check_next(harness, &corner, picture);
  hipsim_hooks_find()->fail_nth(HIPSIM_STREAM, 1);
  expect_refusal(harness, picture_buffer(picture), "could not create a stream");
}
GST_END_TEST

GST_START_TEST(properties_may_change_while_playing)
{
  Conversion conversion = small;
  g_autoptr(Picture) picture = picture_new("NV12", 30, 30);
  g_autoptr(GstHarness) harness = conversion_harness(&conversion);
  check_next(harness, &conversion, picture);
  set_property(harness, "fit", "letterbox");
  set_property(harness, "pad", "7");
  conversion.fit = LETTERBOX;
  conversion.pad = 7;
  check_next(harness, &conversion, picture);
  set_property(harness, "channels", "bgr");
  set_property(harness, "mean", "<0.5>");
  conversion.channels = BGR;
  conversion.mean[0] = conversion.mean[1] = conversion.mean[2] = 0.5;
  check_next(harness, &conversion, picture);
}
GST_END_TEST

GST_START_TEST(the_format_and_the_colours_may_change_mid_stream)
{
  const char *const formats[] = {"NV12,colorimetry=bt601", "NV12,colorimetry=bt709", "RGB",
                                 "NV12,chroma-site=mpeg2"};
  g_autoptr(GstHarness) harness = conversion_harness(&small);
  for (guint i = 0; i < G_N_ELEMENTS(formats); i++) {
    g_autoptr(Picture) picture = picture_new(formats[i], 30, 20);
    check_next(harness, &small, picture);
  }
}
GST_END_TEST

GST_START_TEST(downstream_may_ask_for_another_tensor_or_the_other_way)
{
  const Conversion other = {.width = 5, .height = 21, .type = UINT8, .packed = TRUE};
  g_autoptr(Picture) picture = picture_new("NV12", 30, 20);
  g_autoptr(GstHarness) harness = conversion_harness(&small);
  check_next(harness, &small, picture);
  ask_for_payload(harness, &other, 1);
  check_next(harness, &other, picture);
  ask_for_rider(harness, conversion_image(&small), FLOAT32);
  g_autoptr(GstBuffer) frame = exchange(harness, picture_buffer(picture));
  expect_converted(gst_buffer_ref(tensor_on(frame)), &small, picture);
  ask_for_payload(harness, &small, 1);
  check_next(harness, &small, picture);
}
GST_END_TEST

GST_START_TEST(an_orientation_lasts_until_the_next_or_a_new_stream)
{
  Conversion conversion = small;
  g_autoptr(Picture) picture = picture_new("NV12", 30, 20);
  g_autoptr(GstHarness) harness = conversion_harness(&small);
  check_next(harness, &conversion, picture);
  send_orientation(harness, conversion.orientation = "rotate-90");
  check_next(harness, &conversion, picture);
  fail_unless(gst_harness_push_event(
      harness, gst_event_new_tag(gst_tag_list_new(GST_TAG_TITLE, "door", NULL))));
  check_next(harness, &conversion, picture);
  send_orientation(harness, conversion.orientation = "rotate-180");
  check_next(harness, &conversion, picture);
  fail_unless(gst_harness_push_event(harness, gst_event_new_stream_start("next")));
  check_next(harness, &small, picture);
}
GST_END_TEST

/* On a device, all of them are queued before the first is read. */
GST_START_TEST(tensors_that_are_held_keep_their_values)
{
  g_autoptr(GstHarness) harness = batching_harness(1, 1);
  g_autoptr(GPtrArray) pictures = pictures_new();
  for (int i = 0; i < 40; i++)
    push_next(harness, pictures, 30, TIGHT);
  for (int i = 0; i < 40; i++)
    expect_batch(harness, pictures, i, 1);
}
GST_END_TEST

GST_START_TEST(a_steady_batch_costs_one_launch)
{
  g_autoptr(GstHarness) harness = batching_harness(__i__, __i__);
  g_autoptr(GPtrArray) pictures = pictures_new();
  animate(harness, "alpha", 1, 2, 100);
  HipsimCounters before = {0};
  for (int i = 0; i < 20; i++) {
    if (i == 10)
      before = counters();
    for (int k = 0; k < __i__; k++)
      push_next(harness, pictures, 30, TIGHT);
    gst_buffer_unref(pull(harness));
  }
  expect_steady_since(before, 10);
}
GST_END_TEST

static void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, frames_are_batched_and_the_last_tensor_is_short, 0, 2);
  tcase_add_loop_test(tests, a_batch_may_be_long_and_its_frames_stored_differently, 0, 2);
  tcase_add_test(tests, new_caps_end_a_batch);
  tcase_add_loop_test(tests, a_flush_or_a_restart_drops_an_unfinished_batch, 0, 2);
  tcase_add_test(tests, a_batch_adds_its_wait_to_the_latency);
  tcase_add_test(tests, each_frame_of_a_batch_has_its_own_levels_and_crop);
  tcase_add_loop_test(tests, the_tensor_rides_on_a_frame_that_stays_as_it_was, 0, N_TYPES);
  tcase_add_loop_test(tests, the_tensor_rides_on_the_copy_that_a_plain_sink_needs, 0,
                      test_backend() == ON_CPU ? 1 : 2);
  tcase_add_test(tests, large_frames_keep_their_order_on_the_device);
  tcase_add_test(tests, a_large_frame_that_gets_no_stream_is_an_error);
  tcase_add_test(tests, properties_may_change_while_playing);
  tcase_add_test(tests, the_format_and_the_colours_may_change_mid_stream);
  tcase_add_test(tests, downstream_may_ask_for_another_tensor_or_the_other_way);
  tcase_add_test(tests, an_orientation_lasts_until_the_next_or_a_new_stream);
  tcase_add_test(tests, tensors_that_are_held_keep_their_values);
  if (test_backend() == ON_SIMULATOR)
    tcase_add_loop_test(tests, a_steady_batch_costs_one_launch, 1, 4);
}

TEST_MAIN("convert_stream", add_tests)
