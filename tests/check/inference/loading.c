/* Models of several shapes, bad ones, and slow ones. */
#include <gst/analytics/analytics.h>

#include "camera.h"

#define SOURCE "videotestsrc num-buffers=3 ! video/x-raw,format=RGB,width=16,height=12 ! "
#define TWO_OUTPUTS                                                                                \
  "input x 1 n,4\noutput size 1 n,4\noutput minus 1 n,4\nnode Abs x size\nnode Neg x minus"

#define TWO_COLOURS                                                                                \
  "input x 1 n,3,8,8\noutput colour 1 n,3\noutput minus 1 n,3\n"                                   \
  "node GlobalAveragePool x m\nnode Flatten m colour\nnode Neg colour minus"

GST_START_TEST(output_picks_what_is_read_next_on_the_frame)
{
  write_onnx("two.onnx", TWO_COLOURS);
  g_autofree char *text = g_strdup_printf(
      CONVERT " ! hipinference model=two.onnx output=%s ! hipclassify", __i__ ? "minus" : "colour");
  Camera *camera = camera_new(9, FALSE, text);
  camera_push(camera, 1);
  g_autoptr(GstBuffer) frame = gst_harness_pull(camera->harness);
  GstTensorMeta *meta = gst_buffer_get_tensor_meta(frame);
  assert_equals_int(meta->num_tensors, 1);
  assert_equals_string(g_quark_to_string(meta->tensors[0]->id), __i__ ? "colour" : "minus");
  camera_free(camera);
}
GST_END_TEST

GST_START_TEST(a_missing_sink_is_an_error_even_for_one_frame)
{
  GstElement *pipeline = pipeline_new("videotestsrc num-buffers=1 ! video/x-raw ! " CONVERT
                                      " ! " INFER " ! hipclassify");
  gst_element_set_state(pipeline, GST_STATE_PLAYING);
  g_autoptr(GstMessage) message = await_message(pipeline_bus(pipeline), GST_MESSAGE_ERROR);
  g_autofree char *details = NULL;
  gst_message_parse_error(message, NULL, &details);
  fail_unless(strstr(details, "not-linked") != NULL, "%s", details);
  pipeline_free(pipeline);
}
GST_END_TEST

GST_START_TEST(every_output_travels_on_the_frame)
{
  write_onnx("two.onnx", TWO_COLOURS);
  Camera *camera = camera_new(9, FALSE, CONVERT " ! hipinference model=two.onnx max-batch=4");
  camera_push(camera, 10);
  for (guint i = 0; i < 10; i++) {
    g_autoptr(GstBuffer) frame = gst_harness_pull(camera->harness);
    GstTensorMeta *meta = gst_buffer_get_tensor_meta(frame);
    assert_equals_int(meta->num_tensors, 2);
    assert_equals_string(g_quark_to_string(meta->tensors[0]->id), "colour");
    assert_equals_string(g_quark_to_string(meta->tensors[1]->id), "minus");
    expect_floats(meta->tensors[0]->data, (float[]){i, 0, 9}, 3);
    expect_floats(meta->tensors[1]->data, (float[]){-(float)i, 0, -9}, 3);
  }
  g_autoptr(GstCaps) caps = gst_pad_get_current_caps(camera->harness->sinkpad);
  g_autofree char *text = gst_caps_to_string(caps);
  fail_unless(strstr(text, "colour") && strstr(text, "minus"), "%s", text);
  camera_free(camera);
}
GST_END_TEST

GST_START_TEST(an_output_without_rows_gets_a_dimension_for_them)
{
  write_onnx("squeezed.onnx", "input x 1 1,4\noutput y 1 4\nnode Neg x n\nnode Squeeze n y");
  GstHarness *harness = rows_harness_new("model=squeezed.onnx");
  for (guint rows = 1; rows <= 3; rows++) {
    push_rows(harness, 1, rows);
    expect_rows(harness, 1, rows);
  }
  g_autoptr(GstCaps) caps = gst_pad_get_current_caps(harness->sinkpad);
  g_autoptr(GstCaps) expected = gst_caps_from_string("tensor/strided,dims=<0,4>");
  fail_unless(gst_caps_is_subset(caps, expected));
  harness_free(harness);
}
GST_END_TEST

GST_START_TEST(output_picks_the_payload_for_each_user)
{
  write_onnx("two.onnx", TWO_OUTPUTS);
  GstHarness *minus = rows_harness_new("model=two.onnx output=minus"),
             *size = rows_harness_new("model=two.onnx output=size");
  push_rows(minus, 3, 2);
  g_autoptr(GstBuffer) result = gst_harness_push_and_pull(size, rows_new(1, 1, 1));
  expect_floats(result, (float[]){1, 1.25f, 1.5f, 1.75f}, 4);
  expect_rows(minus, 3, 2);
  assert_equals_int(stat_of(size->element, "session-users"), 2);

  g_object_set(GST_BIN_CHILDREN(size->element)->data, "output", "minus", NULL);
  push_rows(size, 8, 1);
  expect_rows(size, 8, 1);
  harness_free(minus);
  harness_free(size);
}
GST_END_TEST

static void expect_dims(Camera *camera, gsize height, gsize width) {
  camera_push(camera, 1);
  g_autoptr(GstBuffer) frame = gst_harness_pull(camera->harness);
  const GstTensor *tensor = gst_buffer_get_tensor_meta(frame)->tensors[0];
  assert_equals_int(tensor->num_dims, 4);
  assert_equals_int(tensor->dims[2], height);
  assert_equals_int(tensor->dims[3], width);
  g_autofree float *values = g_new0(float, 3 * height * width);
  for (gsize i = 0; i < height * width; i++) {
    values[i] = 1 - (float)camera->pushed;
    values[2 * height * width + i] = -(float)camera->id;
  }
  expect_floats(tensor->data, values, 3 * height * width);
}

GST_START_TEST(free_height_and_width_follow_the_frames_or_the_modelinfo)
{
  write_onnx("free.onnx", "input x 1 n,3,h,w\noutput y 1 n,3,h,w\nnode Neg x y");
  Camera *camera = camera_new(5, FALSE, CONVERT " ! hipinference model=free.onnx");
  expect_dims(camera, 12, 16);
  camera_set_size(camera, 7, 21);
  expect_dims(camera, 21, 7);
  assert_equals_int(camera_stat(camera, "rows"), 2);
  camera_free(camera);

  write_text("free.modelinfo", "[modelinfo]\nversion=1.0\n[x]\nwidth=10\nheight=6\nscale=1\n");
  camera = camera_new(5, FALSE, "hiptensorconvert ! hipinference model=free.onnx");
  expect_dims(camera, 6, 10);
  camera_free(camera);
}
GST_END_TEST

static const struct {
  const char *elements, *texts[2];
} refusals[] = {
    {CONVERT " ! hipinference", {"Set model"}},
    {CONVERT " ! hipinference model=absent.onnx", {"absent.onnx", "No such file"}},
    {CONVERT " ! hipinference model=empty.onnx", {"empty.onnx", "is empty"}},
    {CONVERT " ! hipinference model=text.onnx", {"text.onnx", "ONNX"}},
    {CONVERT " ! hipinference model=odd.onnx", {"odd.onnx", "Frobnicate"}},
    {CONVERT " ! hipinference model=varying.onnx", {"varying.onnx", "depends on"}},
    {"hiptensorconvert ! " INFER, {"colour.onnx", "scale, mean and std"}},
    {CONVERT " ! " INFER " output=z", {"no output called z", "only: y"}},
    {CONVERT " ! " INFER " backend=cpu provider=cuda", {"cuda"}},
    {CONVERT " ! " INFER " backend=cpu provider=tensorrt", {"tensorrt"}},
    {CONVERT " ! " INFER " backend=cpu provider=migraphx", {"migraphx"}},
    {INFER, {"hiptensorconvert"}},
    {CONVERT " ! hipbrightness ! " INFER, {"clamp", "colour.onnx"}},
};

GST_START_TEST(a_bad_model_or_setting_gives_one_error_with_its_cause)
{
  write_text("empty.onnx", "");
  write_text("text.onnx", "<html>404</html>");
  write_onnx("odd.onnx", "input x 1 n,3,8,8\noutput y 1 n,3\nnode Frobnicate x y");
  write_onnx("varying.onnx", "input x 1 n,3,8,8\noutput y 7 4,k\nnode NonZero x y");
  GstElement *pipeline = pipeline_new(SOURCE "%s ! fakesink", refusals[__i__].elements);
  gst_element_set_state(pipeline, GST_STATE_PLAYING);
  expect_error(pipeline_bus(pipeline), refusals[__i__].texts[0], refusals[__i__].texts[1], NULL);
  pipeline_free(pipeline);
}
GST_END_TEST

GST_START_TEST(a_payload_that_does_not_fit_is_refused)
{
  GstHarness *harness = harness_new("hipinference model=negate.onnx");
  gst_harness_set_src_caps_str(harness, "tensor/strided,type=float32,dims=<1,5>");
  end_with_refusal(harness, rows_new(0, 1, 1), "negate.onnx takes", "5");

  write_onnx("two.onnx", TWO_OUTPUTS);
  harness = rows_harness_new("model=two.onnx");
  end_with_refusal(harness, rows_new(0, 1, 1), "set output", "size, minus");
}
GST_END_TEST

GST_START_TEST(a_pipeline_runs_once_its_model_is_put_right)
{
  write_onnx("model.onnx", "input x 1 n,3,8,8\noutput y 1 n,3\nnode Frobnicate x y");
  GstElement *pipeline = pipeline_new(SOURCE CONVERT " ! hipinference model=model.onnx ! fakesink");
  gst_element_set_state(pipeline, GST_STATE_PLAYING);
  expect_error(pipeline_bus(pipeline), "Frobnicate", NULL);
  gst_element_set_state(pipeline, GST_STATE_NULL);
  write_onnx("model.onnx", COLOUR_MODEL("n,3,8,8"));
  play_to_end(pipeline);
  assert_equals_int(stat_of(pipeline, "rows"), 3);
  pipeline_free(pipeline);
}
GST_END_TEST

/* Skips the reports that a load goes on, unless that is what is expected. */
static void expect_progress(GstElement *pipeline, GstProgressType expected) {
  GstProgressType type;
  do {
    g_autoptr(GstMessage) message = await_message(pipeline_bus(pipeline), GST_MESSAGE_PROGRESS);
    g_autofree char *code = NULL, *text = NULL;
    gst_message_parse_progress(message, &type, &code, &text);
    assert_equals_string(code, "load");
    fail_unless(strstr(text, "colour.onnx"), "%s", text);
  } while (type != expected && type == GST_PROGRESS_TYPE_CONTINUE);
  assert_equals_int(type, expected);
}

static GstElement *begin_slow_load(const StandinOrtHooks *standin) {
  standin->set_load_delay(10 * PATIENCE_MS);
  GstElement *pipeline = pipeline_new(SOURCE CONVERT " ! " INFER " ! fakesink");
  gst_element_set_state(pipeline, GST_STATE_PLAYING);
  expect_progress(pipeline, GST_PROGRESS_TYPE_START);
  fail_unless(standin->await_delayed_loads(1, PATIENCE_MS));
  return pipeline;
}

static void finish_slow_load(const StandinOrtHooks *standin, GstElement *pipeline) {
  standin->set_load_delay(0);
  gst_message_unref(await_message(pipeline_bus(pipeline), GST_MESSAGE_EOS));
  fail_unless(stat_of(pipeline, "rows") > 0);
  assert_equals_int(standin->session(0).state, STANDIN_ORT_ALIVE);
  pipeline_free(pipeline);
}

GST_START_TEST(a_slow_load_reports_progress)
{
  const StandinOrtHooks *standin = need_standin();
  if (!standin)
    return;
  GstElement *pipeline = begin_slow_load(standin);
  expect_progress(pipeline, GST_PROGRESS_TYPE_CONTINUE);
  standin->set_load_delay(0);
  expect_progress(pipeline, GST_PROGRESS_TYPE_COMPLETE);
  finish_slow_load(standin, pipeline);
}
GST_END_TEST

GST_START_TEST(a_stop_cancels_a_slow_load)
{
  const StandinOrtHooks *standin = need_standin();
  if (!standin)
    return;
  GstElement *pipeline = begin_slow_load(standin);
  assert_equals_int(gst_element_set_state(pipeline, GST_STATE_READY), GST_STATE_CHANGE_SUCCESS);
  expect_progress(pipeline, GST_PROGRESS_TYPE_CANCELED);
  expect_no_error(pipeline_bus(pipeline));
  assert_equals_int(standin->session(0).state, STANDIN_ORT_CANCELLED);
  pipeline_free(pipeline);
}
GST_END_TEST

GST_START_TEST(a_load_outlasts_a_seek_and_the_camera_that_began_it)
{
  const StandinOrtHooks *standin = need_standin();
  if (!standin)
    return;
  GstElement *leaving = begin_slow_load(standin), *staying = begin_slow_load(standin);
  pipeline_free(leaving);
  fail_unless(gst_element_seek_simple(staying, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, GST_SECOND));
  finish_slow_load(standin, staying);
}
GST_END_TEST

GST_START_TEST(a_larger_batch_that_is_slow_to_load_holds_up_nothing)
{
  const StandinOrtHooks *standin = need_standin();
  if (!standin)
    return;
  GstHarness *harness = rows_harness_new("max-batch=4");
  standin->set_load_delay(10 * PATIENCE_MS);
  push_rows(harness, 0, 4);
  fail_unless(standin->await_delayed_loads(1, PATIENCE_MS));
  push_rows(harness, 10, 4);
  expect_rows(harness, 0, 4);
  expect_rows(harness, 10, 4);
  harness_free(harness);
  assert_equals_int(standin->session(1).state, STANDIN_ORT_CANCELLED);
}
GST_END_TEST

static void add_tests(TCase *tests) {
  use_models(tests);
  tcase_add_test(tests, every_output_travels_on_the_frame);
  tcase_add_loop_test(tests, output_picks_what_is_read_next_on_the_frame, 0, 2);
  tcase_add_test(tests, an_output_without_rows_gets_a_dimension_for_them);
  tcase_add_test(tests, a_missing_sink_is_an_error_even_for_one_frame);
  tcase_add_test(tests, output_picks_the_payload_for_each_user);
  tcase_add_test(tests, free_height_and_width_follow_the_frames_or_the_modelinfo);
  tcase_add_loop_test(tests, a_bad_model_or_setting_gives_one_error_with_its_cause, 0,
                      G_N_ELEMENTS(refusals));
  tcase_add_test(tests, a_payload_that_does_not_fit_is_refused);
  tcase_add_test(tests, a_pipeline_runs_once_its_model_is_put_right);
  tcase_add_test(tests, a_slow_load_reports_progress);
  tcase_add_test(tests, a_stop_cancels_a_slow_load);
  tcase_add_test(tests, a_load_outlasts_a_seek_and_the_camera_that_began_it);
  tcase_add_test(tests, a_larger_batch_that_is_slow_to_load_holds_up_nothing);
}

TEST_MAIN("loading", add_tests)
