/* What hiptensorconvert agrees on with its neighbours, and what it refuses. */
#include "conversion.h"

#define TENSOR "tensor/strided"
#define USUAL TENSOR ",type=float32,dims=<1,3,8,8>"

/* For a frame of 40x30. */
static const struct {
  const char *properties, *asked, *given;
  gsize bytes;
} offers[] = {
    {"", "ANY", "type=float32,dims=<1,3,30,40>,layout=planar", 14400},
    {"", TENSOR, "type=float32,dims=<1,3,30,40>,layout=planar", 14400},
    {"roi=<30,5,20,4>", TENSOR, "dims=<1,3,4,10>", 480},
    {"channels=gray", TENSOR, "dims=<1,1,30,40>", 4800},
    {"", TENSOR ",layout=packed,type=uint8", "dims=<1,30,40,3>", 3600},
    {"", TENSOR ",type={float16,uint8}", "type=float16", 7200},
    {"", TENSOR ",type={uint8,float32}", "type=float32", 14400},
    {"", TENSOR ",type={float64,uint8}", "type=uint8", 3600},
    {"", TENSOR ",dims=<1,8,6,3>", "layout=packed", 576},
    {"", TENSOR ",dims=<1,1,8,6>", "layout=planar", 192},
    {"", TENSOR ",dims=<3,8,6>", "dims=<3,8,6>,layout=planar", 576},
    {"", TENSOR ",dims=<0,3,8,6>", "dims=<0,3,8,6>", 576},
    {"", TENSOR ",dims=<1,3,[1,16],[1,99]>", "dims=<1,3,16,40>", 7680},
    {"", TENSOR ",dims=<1,[1,99],[1,99],3>", "dims=<1,30,40,3>,layout=packed", 14400},
    {"", TENSOR ",dims={<4,3,8,6>,<1,3,8,6>}", "dims=<1,3,8,6>", 576},
    {"", TENSOR ",type=int64;" TENSOR ",type=int8", "type=int8", 3600},
    {"", USUAL ";video/x-raw", "dims=<1,3,8,8>", 768},
    {"", "video/x-raw,format=NV12;" USUAL, "dims=<1,3,8,8>", 768},
};

GST_START_TEST(what_downstream_leaves_open_comes_from_the_frame)
{
  g_autoptr(Picture) picture = picture_new("RGB", 40, 30);
  g_autoptr(GstHarness) harness = harness_new("hiptensorconvert %s", offers[__i__].properties);
  g_autofree char *given = g_strconcat(TENSOR ",", offers[__i__].given, NULL);
  gst_harness_set_sink_caps_str(harness, offers[__i__].asked);
  announce(harness, picture);
  g_autoptr(GstBuffer) tensor = exchange(harness, picture_buffer(picture));
  expect_caps(harness, given);
  fail_unless_equals_uint64(gst_buffer_get_size(tensor), offers[__i__].bytes);
}
GST_END_TEST

GST_START_TEST(an_open_size_is_that_of_the_upright_frame)
{
  const Conversion conversion = {.width = 30, .height = 40, .orientation = "rotate-270"};
  g_autoptr(Picture) picture = picture_new("RGB", 40, 30);
  g_autoptr(GstHarness) harness = harness_new("hiptensorconvert");
  announce(harness, picture);
  send_orientation(harness, conversion.orientation);
  check_next(harness, &conversion, picture);
  expect_caps(harness, TENSOR ",dims=<1,3,40,30>");
}
GST_END_TEST

GST_START_TEST(a_tensor_of_one_channel_is_gray)
{
  const Conversion conversion = {.width = 8, .height = 6, .channels = GRAY};
  g_autoptr(Picture) picture = picture_new("RGB", 40, 30);
  g_autoptr(GstHarness) harness = harness_new("hiptensorconvert");
  ask_for_payload(harness, &conversion, 1);
  check_next(harness, &conversion, picture);
}
GST_END_TEST

GST_START_TEST(a_sink_of_video_gets_the_tensor_on_the_frame)
{
  g_autoptr(Picture) picture = picture_new("RGB", 40, 30);
  g_autoptr(GstHarness) harness = harness_new("hiptensorconvert");
  gst_harness_set_sink_caps_str(harness, "video/x-raw;" USUAL);
  announce(harness, picture);
  g_autoptr(GstBuffer) frame = exchange(harness, picture_buffer(picture));
  expect_caps(harness, "video/x-raw,format=RGB,width=40,height=30");
  expect_converted(gst_buffer_ref(tensor_on(frame)), &(Conversion){.width = 40, .height = 30},
                   picture);
}
GST_END_TEST

GST_START_TEST(an_integer_tensor_is_not_normalised_and_a_warning_says_so)
{
  const Conversion conversion = {.width = 8, .height = 8, .type = UINT8, .mean = {0.5, 0.5, 0.5}};
  g_autoptr(Picture) picture = picture_new("RGB", 40, 30);
  g_autoptr(GstHarness) harness = conversion_harness(&conversion);
  check_next(harness, &conversion, picture);
  g_autoptr(GstMessage) message = gst_bus_pop_filtered(harness_bus(harness), GST_MESSAGE_WARNING);
  g_autoptr(GError) warning = NULL;
  fail_unless(message);
  gst_message_parse_warning(message, &warning, NULL);
  fail_unless(strstr(warning->message, "scale, mean and std are not used"));
}
GST_END_TEST

static const struct {
  const char *properties, *asked, *cause;
} refusals[] = {
    {"mean=<123.7,116.3,103.5>", USUAL, "A mean of 123.7 is outside"},
    {"mean=<-0.5>", USUAL, "A mean of -0.5 is outside"},
    {"mean=<0.5,0.5>", USUAL, "mean takes 1 or 3 numbers, but has 2"},
    {"mean=<red>", USUAL, "mean must hold finite numbers"},
    {"std=<1,0,1>", USUAL, "std of 0"},
    {"std=<1,1,1,1>", USUAL, "std takes 1 or 3 numbers, but has 4"},
    {"scale=0", USUAL, "scale of 0"},
    {"scale=1e30 std=<1e-30>", USUAL, "past the range of a float"},
    {"std=<1,2,3>", TENSOR ",dims=<1,1,8,8>", "has one channel"},
    {"channels=gray", USUAL, "channels=gray does not suit"},
    {"channels=bgr", TENSOR ",dims=<1,1,8,8>", "does not suit"},
    {"roi=<1,2,3>", USUAL, "roi has 3 numbers"},
    {"roi=<0,0,4,4,1,1,4,4>", USUAL, "roi takes one region"},
    {"roi=<0,0,0.5,0.5>", USUAL, "whole pixels"},
    {"roi=<40,0,5,5>", USUAL, "no pixel of a 40x30 frame"},
    {"roi=<5,5,0,10>", USUAL, "no pixel"},
    {"roi=<9,9,3,3> roi-format=ltrb", USUAL, "negative size"},
    {"frames-per-tensor=2", USUAL, "frames-per-tensor is 2"},
    {"frames-per-tensor=2", TENSOR ",dims=<3,8,8>", "frames-per-tensor is 2"},
    {"frames-per-tensor=2", "video/x-raw", "which frames-per-tensor needs"},
    {"", TENSOR ",dims=<4,3,8,8>", "frames-per-tensor is 1"},
    {"", TENSOR ",type=float64", "not float64"},
    {"", TENSOR ",type=int32", "not int32"},
    {"", TENSOR ",type=float17", "float17"},
    {"", TENSOR ",dims=<1,1000>", "does not hold images"},
    {"", TENSOR ",dims=<1,4,8,8>", "does not hold images"},
    {"", TENSOR ",dims=<1,3,8,3>", "add layout=planar or layout=packed"},
    {"", TENSOR ",dims=<1,3,8,8>,layout=packed", "does not hold images"},
    {"", TENSOR ",dims=<1,3,8,8>,layout=tiled", "tiled"},
    {"", TENSOR ",dims=<1,3,0,8>", "dims"},
    {"", TENSOR ",dims=<1,3,-8,8>", "dims"},
    {"", TENSOR ",dims=224", "dims"},
    {"", USUAL ",dims-order=col-major", "col-major"},
    {"", TENSOR ",dims=<1,3,8,20000>", "limit of 16384"},
    {"", "video/x-raw,format=NV12", "not these frames"},
};

GST_START_TEST(bad_settings_are_refused_by_name)
{
  g_autoptr(Picture) picture = picture_new("RGB", 40, 30);
  g_autoptr(GstHarness) harness = harness_new("hiptensorconvert name=it");
  /* While playing, since a harness cannot hold an element that refuses to start. */
  g_auto(GStrv) words = g_strsplit_set(refusals[__i__].properties, " =", -1);
  for (char **word = words; *word; word += 2)
    set_property(harness, word[0], word[1]);
  gst_harness_set_sink_caps_str(harness, refusals[__i__].asked);
  announce(harness, picture);
  expect_refusal(harness, picture_buffer(picture), refusals[__i__].cause);
}
GST_END_TEST

static const char *const elements[] = {"hiptensorconvert", "hipbrightness alpha=2"};

static const struct {
  const char *format;
  int width;
  const char *cause;
} bad_caps[] = {{"RGB16", 8, "RGB16"}, {"GRAY8", 20000, "limit of 16384"}};

GST_START_TEST(frames_of_other_kinds_are_refused_by_name)
{
  g_autoptr(Picture) picture =
      picture_new(bad_caps[__i__ / 2].format, bad_caps[__i__ / 2].width, 2);
  g_autoptr(GstHarness) harness = harness_new("%s", elements[__i__ % 2]);
  announce(harness, picture);
  expect_refusal(harness, gst_buffer_new_allocate(NULL, picture->info.size, NULL),
                 bad_caps[__i__ / 2].cause);
}
GST_END_TEST

enum { TRUNCATED, EMPTY, SHORT_STRIDE, SMALL_META, FAR_OFFSET, CROP_OUTSIDE, N_FAULTS };

GST_START_TEST(a_frame_that_belies_its_caps_is_refused)
{
  const guint fault = (guint)__i__ % N_FAULTS;
  g_autoptr(Picture) picture = picture_new("NV12", 40, 30);
  g_autoptr(GstHarness) harness = harness_new("%s", elements[__i__ >= N_FAULTS]);
  GstBuffer *frame = fault == EMPTY ? gst_buffer_new() : picture_store(picture, TIGHT);
  GstVideoMeta *meta = gst_buffer_get_video_meta(frame);
  const char *cause = "bytes";
  if (fault == TRUNCATED) {
    gst_buffer_set_size(frame, (gssize)gst_buffer_get_size(frame) - 1);
  } else if (fault == FAR_OFFSET) {
    meta->offset[1] = G_MAXSIZE - 100;
  } else if (fault == SHORT_STRIDE) {
    meta->stride[0]--;
    cause = "stride 39";
  } else if (fault == SMALL_META) {
    meta->height--;
    cause = "40x29";
  } else if (fault == CROP_OUTSIDE) {
    add_crop(frame, (Rect){40, 0, 8, 8});
    cause = "crop meta";
  }
  announce(harness, picture);
  expect_refusal(harness, frame, cause);
}
GST_END_TEST

GST_START_TEST(a_setting_that_no_frame_can_mend_fails_the_start)
{
  GstElement *pipeline = pipeline_new("appsrc ! hiptensorconvert std=<0> ! fakesink");
  assert_equals_int(gst_element_set_state(pipeline, GST_STATE_PLAYING), GST_STATE_CHANGE_FAILURE);
  expect_error(pipeline_bus(pipeline), "std", NULL);
  pipeline_free(pipeline);
}
GST_END_TEST

GST_START_TEST(a_roi_outside_the_crop_is_refused)
{
  g_autoptr(Picture) picture = picture_new("RGB", 40, 30);
  g_autoptr(GstHarness) harness = harness_new("hiptensorconvert roi=<20,0,8,8>");
  GstBuffer *frame = picture_buffer(picture);
  add_crop(frame, (Rect){5, 5, 10, 10});
  announce(harness, picture);
  expect_refusal(harness, frame, "cropped to 10x10");
}
GST_END_TEST

static void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, what_downstream_leaves_open_comes_from_the_frame, 0,
                      G_N_ELEMENTS(offers));
  tcase_add_test(tests, an_open_size_is_that_of_the_upright_frame);
  tcase_add_test(tests, a_tensor_of_one_channel_is_gray);
  tcase_add_test(tests, a_sink_of_video_gets_the_tensor_on_the_frame);
  tcase_add_test(tests, an_integer_tensor_is_not_normalised_and_a_warning_says_so);
  tcase_add_loop_test(tests, bad_settings_are_refused_by_name, 0, G_N_ELEMENTS(refusals));
  tcase_add_loop_test(tests, frames_of_other_kinds_are_refused_by_name, 0,
                      2 * G_N_ELEMENTS(bad_caps));
  tcase_add_loop_test(tests, a_frame_that_belies_its_caps_is_refused, 0, 2 * N_FAULTS);
  tcase_add_test(tests, a_setting_that_no_frame_can_mend_fails_the_start);
  tcase_add_test(tests, a_roi_outside_the_crop_is_refused);
}

TEST_MAIN("convert_caps", add_tests)
