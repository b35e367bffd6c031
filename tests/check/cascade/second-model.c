/* The rows of objects on their way through a model. */
#include <gst/analytics/analytics.h>

#include "boxes.h"
#include "camera.h"
#include "traffic.h"

#define CROPS CONVERT " regions=objects"

/* A frame has this many stripes, whose colours are the frame's number, their own, and the camera's.
 */
enum { STRIPES = 40, STRIPE = 2, HEIGHT = 4 };

static Camera *striped_camera(guint id, gboolean live, const char *description) {
  Camera *camera = camera_new(id, live, description);
  camera_set_size(camera, STRIPES * STRIPE, HEIGHT);
  return camera;
}

/* The next frame, with an object on each of the last @count stripes, from right to left. */
static GstBuffer *next_frame(Camera *camera, guint count) {
  guint32 pixels[HEIGHT * STRIPES * STRIPE];
  for (guint i = 0; i < G_N_ELEMENTS(pixels); i++)
    pixels[i] = GUINT32_TO_LE(camera->pushed % 256 | i / STRIPE % STRIPES << 8 | camera->id << 16);
  GstBuffer *frame = gst_buffer_new_memdup(pixels, sizeof pixels);
  GST_BUFFER_PTS(frame) = camera->pushed++ * FRAME_TIME;
  for (int i = 1; i <= (int)count; i++)
    add_object(frame, "stripe", (Rect){(STRIPES - i) * STRIPE, 0, STRIPE, HEIGHT});
  return frame;
}

static void send_frame(Camera *camera, GstBuffer *frame) {
  push(camera->harness, frame);
  expect_no_error(harness_bus(camera->harness));
}

static void push_objects(Camera *camera, guint count) {
  send_frame(camera, next_frame(camera, count));
}

static GstBuffer *pull_frame(Camera *camera) {
  GstBuffer *frame = gst_harness_pull(camera->harness);
  expect_no_error(harness_bus(camera->harness));
  fail_unless(frame && GST_BUFFER_PTS(frame) == camera->pulled++ * FRAME_TIME);
  return frame;
}

/* Whether the next frame has results, which must be those of @count objects. It is not skipped. */
static gboolean pull_objects(Camera *camera, guint count) {
  g_autoptr(GstBuffer) frame = pull_frame(camera);
  const GstTensorMeta *meta = gst_buffer_get_tensor_meta(frame);
  fail_if(has_mark(frame, SKIPPED_META));
  if (!meta)
    return FALSE;
  float colours[STRIPES][3];
  for (guint i = 0; i < count; i++)
    memcpy(colours[i], (float[]){(camera->pulled - 1) % 256, STRIPES - 1 - i, camera->id},
           sizeof *colours);
  assert_equals_int(meta->tensors[0]->dims[0], count);
  expect_floats(meta->tensors[0]->data, *colours, 3 * count);
  return TRUE;
}

GST_START_TEST(any_number_of_objects_suits_any_batch)
{
  const char *const inputs[] = {"n,3,8,8", "1,3,8,8", "3,3,8,8"};
  const guint counts[] = {1, 0, 9, 4, 0, 0, STRIPES, 2};
  g_autofree char *model =
      g_strdup_printf("input x 1 %s\noutput y 1 %c,3\nnode GlobalAveragePool x m\nnode Flatten m y",
                      inputs[__i__], *inputs[__i__]);
  write_onnx("colour.onnx", model);
  Camera *camera = striped_camera(7, FALSE, CROPS " ! queue ! " INFER " max-batch=4");
  for (guint i = 0; i < G_N_ELEMENTS(counts); i++)
    push_objects(camera, counts[i]);
  for (guint i = 0; i < G_N_ELEMENTS(counts); i++)
    assert_equals_int(pull_objects(camera, counts[i]), counts[i] > 0);
  assert_equals_int(camera_stat(camera, "rows"), 16 + STRIPES);
  assert_equals_int(camera_stat(camera, "skipped"), 0);
  camera_free(camera);
}
GST_END_TEST

GST_START_TEST(a_payload_holds_a_result_for_each_object)
{
  Camera *camera = striped_camera(7, FALSE, CROPS " ! " INFER);
  gst_harness_set_sink_caps_str(camera->harness, "tensor/strided");
  push_objects(camera, 0);
  push_objects(camera, 2);
  g_autoptr(GstBuffer) payload = gst_harness_pull(camera->harness);
  expect_floats(payload, (float[]){1, STRIPES - 1, 7, 1, STRIPES - 2, 7}, 6);
  camera_free(camera);
}
GST_END_TEST

GST_START_TEST(a_payload_of_no_rows_gives_no_rows)
{
  GstHarness *harness = harness_new(INFER " ! hipclassify");
  gst_harness_set_caps_str(harness, "tensor/strided,type=float32,dims=<0,3,8,8>", "tensor/strided");
  gst_harness_push(harness, gst_buffer_new());
  gst_harness_push_event(harness, gst_event_new_eos());
  expect_no_error(harness_bus(harness));
  g_autoptr(GstBuffer) result = gst_harness_pull(harness);
  assert_equals_int(gst_buffer_get_size(result), 0);
  harness_free(harness);
}
GST_END_TEST

GST_START_TEST(the_crops_of_several_cameras_share_a_batch)
{
  const StandinOrtHooks *standin = need_standin();
  if (!standin)
    return;
  write_onnx("colour.onnx", "input x 1 8,3,8,8\noutput y 1 8,3\n"
                            "node GlobalAveragePool x m\nnode Flatten m y");
  Camera *door = striped_camera(1, FALSE, CROPS " ! " INFER);
  Camera *yard = striped_camera(2, FALSE, CROPS " ! " INFER);
  standin->close_gate();
  push_objects(door, 1);
  fail_unless(standin->await_held_runs(1, PATIENCE_MS));
  push_objects(door, 3);
  push_objects(yard, 5);
  standin->open_gate();
  fail_unless(pull_objects(door, 1) && pull_objects(door, 3) && pull_objects(yard, 5));
  assert_equals_int(camera_stat(door, "session-batches"), 2);
  camera_free(door);
  camera_free(yard);
}
GST_END_TEST

/* Behind a tee it is hipinference that skips, and else hiptensorconvert. */
GST_START_TEST(interval_counts_frames_with_objects_and_marks_none)
{
  Camera *camera = striped_camera(
      1, FALSE,
      __i__ ? CROPS " ! tee name=t ! queue ! fakesink async=false t. ! " INFER " interval=2"
            : CROPS " ! " INFER " interval=2");
  const guint counts[] = {2, 0, 3, 0, 0, 1, 4},
              run[] = {TRUE, FALSE, FALSE, FALSE, FALSE, TRUE, FALSE};
  for (guint i = 0; i < G_N_ELEMENTS(counts); i++) {
    push_objects(camera, counts[i]);
    assert_equals_int(pull_objects(camera, counts[i]), run[i]);
  }
  assert_equals_int(camera_stat(camera, "skipped"), 2);
  camera_free(camera);
}
GST_END_TEST

GST_START_TEST(an_overloaded_model_leaves_objects_without_results)
{
  const StandinOrtHooks *standin = need_standin();
  if (!standin)
    return;
  Camera *camera = striped_camera(1, TRUE, CROPS " ! " INFER " max-batch=1");
  standin->close_gate();
  for (guint i = 0; i < 30; i++)
    push_objects(camera, 5);
  standin->open_gate();
  guint ran = 0;
  for (guint i = 0; i < 30; i++)
    ran += pull_objects(camera, 5);
  fail_unless(ran >= 2 && ran <= 4, "%u frames waited for the model", ran);
  assert_equals_int(camera_stat(camera, "overloaded"), 30 - ran);
  camera_free(camera);
}
GST_END_TEST

GST_START_TEST(a_frame_that_comes_skipped_does_not_count_towards_the_interval)
{
  Camera *camera = striped_camera(1, FALSE, CONVERT " ! " INFER " interval=2");
  for (guint i = 0; i < 5; i++) {
    GstBuffer *frame = next_frame(camera, 0);
    if (i == 1 || i == 3)
      add_mark(frame, SKIPPED_META);
    send_frame(camera, frame);
    g_autoptr(GstBuffer) out = pull_frame(camera);
    assert_equals_int(has_mark(out, SKIPPED_META), i != 0 && i != 4);
  }
  assert_equals_int(camera_stat(camera, "rows"), 2);
  camera_free(camera);
}
GST_END_TEST

GST_START_TEST(a_whole_look_that_the_interval_drops_is_made_up_for)
{
  Camera *camera = striped_camera(1, FALSE, CONVERT " regions=motion ! " INFER " interval=2");
  for (guint i = 0; i < 5; i++) {
    GstBuffer *frame = next_frame(camera, 0);
    if (i != 1)
      gst_buffer_add_video_region_of_interest_meta(frame, "motion", 0, 0, 2, 2);
    send_frame(camera, frame);
    g_autoptr(GstBuffer) out = pull_frame(camera);
    assert_equals_int(has_mark(out, SKIPPED_META), i % 2);
    /* The mean number of the stripes in the frame, or in a window of 8 pixels. */
    if (i % 2 == 0)
      expect_floats(gst_buffer_get_tensor_meta(out)->tensors[0]->data,
                    (float[]){i, i == 2 ? (STRIPES - 1) / 2.0f : 1.5f, 1}, 3);
  }
  camera_free(camera);
}
GST_END_TEST

GST_START_TEST(each_converter_serves_its_own_model)
{
  write_onnx("first.onnx", COLOUR_MODEL("n,3,4,4"));
  write_text("first.onnx.modelinfo",
             "[modelinfo]\nversion=1.0\n[x]\nscale=2\nchannels=bgr\n[y]\nid=first\n");
  write_text("colour.onnx.modelinfo", "[modelinfo]\nversion=1.0\n[x]\nscale=1\n");
  Camera *camera = striped_camera(5, FALSE,
                                  "hiptensorconvert ! hipinference model=first.onnx ! "
                                  "hiptensorconvert regions=objects ! " INFER " interval=2");
  for (guint i = 0; i < 4; i++) {
    push_objects(camera, 1);
    g_autoptr(GstBuffer) frame = pull_frame(camera);
    const GstTensorMeta *meta = gst_buffer_get_tensor_meta(frame);
    fail_if(has_mark(frame, SKIPPED_META));
    assert_equals_int(meta->num_tensors, i % 2 ? 1 : 2);
    expect_floats(meta->tensors[0]->data, (float[]){10, STRIPES - 1, 2 * i}, 3);
    if (i % 2 == 0)
      expect_floats(meta->tensors[1]->data, (float[]){i, STRIPES - 1, 5}, 3);
  }
  camera_free(camera);
}
GST_END_TEST

/* A file fills the lane with small tensors, which must not each grow to hold the crowd. */
GST_START_TEST(a_crowd_leaves_memory_bounded)
{
  enum { QUEUED = 40, ROW_BYTES = 3 * 8 * 8 * sizeof(float) };
  const StandinOrtHooks *standin = need_standin();
  if (!standin || !traffic_watch())
    return;
  write_onnx("colour.onnx", "input x 1 32,3,8,8\noutput y 1 32,3\n"
                            "node GlobalAveragePool x m\nnode Flatten m y");
  Camera *camera = striped_camera(1, FALSE, CROPS " ! " INFER);
  standin->close_gate();
  for (guint i = 0; i < QUEUED; i++)
    push_objects(camera, 1);
  standin->open_gate();
  for (guint i = 0; i < QUEUED; i++)
    fail_unless(pull_objects(camera, 1));
  Traffic before = traffic_read();
  for (guint i = 0; i < QUEUED; i++) {
    push_objects(camera, i % 8 ? 1 + i % 3 : STRIPES);
    fail_unless(pull_objects(camera, i % 8 ? 1 + i % 3 : STRIPES));
  }
  gint64 grown = traffic_read().held - before.held;
  fail_unless(grown < 6 * STRIPES * ROW_BYTES, "%" G_GINT64_FORMAT " bytes more are held", grown);
  camera_free(camera);
}
GST_END_TEST

static void add_tests(TCase *tests) {
  use_models(tests);
  tcase_add_loop_test(tests, any_number_of_objects_suits_any_batch, 0, 3);
  tcase_add_test(tests, a_payload_of_no_rows_gives_no_rows);
  tcase_add_test(tests, a_payload_holds_a_result_for_each_object);
  tcase_add_test(tests, the_crops_of_several_cameras_share_a_batch);
  tcase_add_loop_test(tests, interval_counts_frames_with_objects_and_marks_none, 0, 2);
  tcase_add_test(tests, an_overloaded_model_leaves_objects_without_results);
  tcase_add_test(tests, a_frame_that_comes_skipped_does_not_count_towards_the_interval);
  tcase_add_test(tests, a_whole_look_that_the_interval_drops_is_made_up_for);
  tcase_add_test(tests, each_converter_serves_its_own_model);
  tcase_add_test(tests, a_crowd_leaves_memory_bounded);
}

TEST_MAIN("second-model", add_tests)
