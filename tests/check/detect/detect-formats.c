/* Each format and property of hipdetect, on values that can be checked by hand. */
#include "fixture.h"
#include "found.h"

#define LABELS "person\ncar\ntruck\ntraffic light\n"
#define SIZED "image-width=200 image-height=100"
#define CAR_AND_TRUCK "10 10 50 50 0.8 2 | 10 10 50 50 0.9 1"

static const struct {
  const char *properties, *tensor, *values, *expected;
} cases[] = {
    {"", "<1,2,6>", "200 200 230 280 0.9 0 | 240 200 270 280 0.8 0",
     "0=0.90@200,200-230,280 0=0.80@240,200-270,280"},
    {"labels=labels.txt", "<1,2,6>", CAR_AND_TRUCK, "car=0.90@10,10-50,50 truck=0.80@10,10-50,50"},
    {"labels=labels.txt class-agnostic=true", "<2,6>", CAR_AND_TRUCK, "car=0.90@10,10-50,50"},
    {"class-agnostic=true iou=1", "<1,2,6>", CAR_AND_TRUCK,
     "1=0.90@10,10-50,50 2=0.80@10,10-50,50"},
    {"max-objects=1", "<1,2,6>", CAR_AND_TRUCK, "1=0.90@10,10-50,50"},
    {"threshold=1", "<1,2,6>", CAR_AND_TRUCK, ""},
    /* A score at the threshold passes, and an overlap of just iou does not suppress. */
    {"threshold=0.5 iou=0.5", "<1,2,6>", "0 0 10 10 0.5 0 | 0 0 10 5 0.5 0",
     "0=0.50@0,0-10,10 0=0.50@0,0-10,5"},
    /* A suppressed box suppresses nothing. */
    {"", "<1,3,6>", "0 0 10 10 0.9 0 | 3 0 13 10 0.8 0 | 6 0 16 10 0.7 0",
     "0=0.90@0,0-10,10 0=0.70@6,0-16,10"},
    /* Padding, an inverted box and one outside take no place among max-objects. */
    {SIZED " max-objects=1", "<1,4,6>",
     "0 0 9 9 0.9 -1 | 9 9 0 0 0.9 0 | 300 0 400 9 0.9 0 | -20 -20 250 50 0.5 3",
     "3=0.50@0,0-200,50"},
    /* A class that is not kept suppresses nothing either. */
    {"labels=labels.txt keep=<truck> class-agnostic=true", "<1,2,6>", CAR_AND_TRUCK,
     "truck=0.80@10,10-50,50"},
    {"keep=<2>", "<1,2,6>", CAR_AND_TRUCK, "2=0.80@10,10-50,50"},
    {"labels=labels.txt keep=\"<\\\"traffic light\\\",car>\" thresholds=<0.1,0.85>", "<1,4,6>",
     "0 0 9 9 0.2 3 | 20 0 29 9 0.8 1 | 40 0 49 9 0.9 1 | 60 0 69 9 0.9 0",
     "car=0.90@40,0-49,9 traffic light=0.20@0,0-9,9"},
    {"format=yolov8 labels=labels.txt", "<1,8,1>", "30 20 20 10 | 0.1 0.7 0.7 0.2",
     "car=0.70@20,15-40,25"},
    {"format=yolov8 labels=labels.txt keep=<person>", "<1,1,8>", "30 20 20 10 | 0.6 0.7 0 0", ""},
    {"format=yolov8 activation=sigmoid", "<1,1,6>", "30 20 20 10 | -1 0", "1=0.50@20,15-40,25"},
    {"format=yolox cells=decoded", "<1,1,7>", "30 20 20 10 | 0.5 | 0.1 0.8", "1=0.40@20,15-40,25"},
    {"format=detr " SIZED, "<1,1,6>", "0.5 0.25 0.25 0.5 | 0.1 0.8", "1=0.80@75,0-125,50"},
    /* DETR's objects suppress each other only on request. */
    {"format=detr " SIZED, "<1,2,5>", "0.5 0.25 0.25 0.5 0.8 | 0.5 0.25 0.2 0.5 0.7",
     "0=0.80@75,0-125,50 0=0.70@80,0-120,50"},
    {"format=detr iou=0.45 " SIZED, "<1,2,5>", "0.5 0.25 0.25 0.5 0.8 | 0.5 0.25 0.2 0.5 0.7",
     "0=0.80@75,0-125,50"},
};

GST_START_TEST(small_tensors_give_their_objects)
{
  write_text("labels.txt", LABELS);
  GstHarness *harness = harness_new("hipdetect %s", cases[__i__].properties);
  for (int bits = 32; bits >= 16; bits -= 16) {
    g_autofree char *description = g_strdup_printf("float%d %s", bits, cases[__i__].tensor);
    g_autoptr(Array) array = table_of(description, cases[__i__].values);
    assert_detects(harness, array, cases[__i__].expected);
  }
  harness_free(harness);
}
GST_END_TEST

/* One candidate in zeros: its first six values, and a score of 0.75 as its last. */
static const struct {
  const char *properties, *tensor;
  int anchor;
  double values[6];
  const char *expected;
} shapes[] = {
    {"", "float32 <1,84,8400>", 8399, {100, 50, 40, 20}, "79=0.75@80,40-120,60"},
    {"", "float16 <1,8400,84>", 8399, {100, 50, 40, 20}, "79=0.75@80,40-120,60"},
    {"", "float32 <1,300,6>", 299, {10, 20, 30, 40, 0.5, 7}, "7=0.50@10,20-30,40"},
    {SIZED, "float32 <1,300,84>", 5, {0.5, 0.5, 0.5, 0.5}, "79=0.75@50,25-150,75"},
    /* The second cell in the second row of the grid of 16, in a square of 96. */
    {"", "float32 <1,189,85>", 151, {0.5, 0.5, 0, 0, 1}, "79=0.75@16,16-32,32"},
    {"labels=labels.txt format=yolov8",
     "float32 <1,189,8>",
     9,
     {9, 9, 4, 4},
     "traffic light=0.75@7,7-11,11"},
    /* The last cell of the grid of 32, and of 64, in images that are not square. */
    {"labels=labels.txt image-width=96 image-height=64",
     "float32 <1,126,9>",
     125,
     {0.5, 0.5, 0, 0, 1},
     "traffic light=0.75@64,32-96,64"},
    {"format=yolox image-width=128 image-height=64",
     "float32 <1,170,7>",
     169,
     {0.5, 0.5, 0, 0, 1},
     "1=0.75@64,0-128,64"},
    /* Decoded, as the last centre tells, or three candidates for each cell. */
    {"format=yolox", "float32 <1,84,7>", 83, {48, 48, 8, 8, 1}, "1=0.75@44,44-52,52"},
    {"format=yolox cells=raw", "float32 <1,84,7>", 83, {48, 48, 0, 0, 1}, ""},
    {"format=yolox image-width=64 image-height=64",
     "float32 <1,252,7>",
     3,
     {8, 8, 4, 4, 1},
     "1=0.75@6,6-10,10"},
    /* A size that overflows. */
    {"format=yolox", "float32 <1,84,7>", 0, {0.5, 0.5, 3e38, 200, 1}, "1=0.75@0,0-64,64"},
    {"format=yolov8 " SIZED,
     "float32 <1,20,7>",
     0,
     {-1e38, 9, 3.4e38, 3.4e38},
     "2=0.75@0,0-200,100"},
    {"format=yolov8 " SIZED, "float32 <1,20,7>", 0, {3.4e38, 9, 3.4e38, 9}, ""},
};

GST_START_TEST(usual_shapes_are_told_apart)
{
  write_text("labels.txt", LABELS);
  g_autoptr(Array) array = array_new("%s", shapes[__i__].tensor);
  gboolean across = array->dims[2] == 8400;
  gint64 values = array->dims[across ? 1 : 2], step = across ? array->dims[2] : 1;
  gint64 first = shapes[__i__].anchor * (across ? 1 : values);
  array_set(array, first + (values - 1) * step, 0.75);
  for (int i = 0; i < 6; i++)
    array_set(array, first + i * step, shapes[__i__].values[i]);
  GstHarness *harness = harness_new("hipdetect %s", shapes[__i__].properties);
  assert_detects(harness, array, shapes[__i__].expected);
  harness_free(harness);
}
GST_END_TEST

static const struct {
  const char *properties, *tensor, *values;
} bad[] = {
    {"format=boxes", "<1,5,6>",
     "0 0 9 9 nan 0 | 0 0 inf 9 0.9 0 | 0 0 9 9 0.9 nan | 0 0 9 9 0.9 0.5 | 2 2 8 8 0.5 0"},
    {"format=yolov8", "<1,6,6>",
     "5 5 6 6 0.9 nan | 5 5 6 6 inf 0 | 5 5 6 6 -inf -inf | nan 5 6 6 0.9 0 | 5 5 6 6 0.5 -inf | "
     "5 5 6 6 0 0"},
    {"format=yolox cells=decoded", "<1,5,6>",
     "5 5 6 6 nan 0 | 5 5 6 6 inf 0 | 5 5 6 6 0 inf | 5 5 -inf 6 1 1 | 5 5 6 6 1 0.5"},
    {"format=detr activation=softmax image-width=8 image-height=8", "<1,5,6>",
     "1 1 1 1 0 nan | 1 1 1 1 0 inf | 1 1 1 1 inf 0 | 1 1 1 1 -inf -inf | "
     "0.625 0.625 0.75 0.75 60000 60000"},
};

GST_START_TEST(bad_values_give_no_object_and_are_counted)
{
  int row = __i__ / 2;
  g_autofree char *description =
      g_strdup_printf("float%d %s", __i__ % 2 ? 16 : 32, bad[row].tensor);
  g_autoptr(Array) array = table_of(description, bad[row].values);
  /* A square tensor is read with its candidates last. */
  for (int i = 0; array->dims[1] == 6 && i < 36; i++) {
    guint64 bits = array_get_bits(array, i);
    if (i / 6 < i % 6) {
      array_set_bits(array, i, array_get_bits(array, i % 6 * 6 + i / 6));
      array_set_bits(array, i % 6 * 6 + i / 6, bits);
    }
  }
  GstHarness *harness = harness_new("hipdetect name=counter %s", bad[row].properties);
  send_caps(harness, tensor_caps(description));
  for (guint64 count = 4; count <= 8; count += 4) {
    g_autoptr(GstBuffer) result = pass_buffer(harness, array_to_buffer(array));
    assert_attached(result, "0=0.50@2,2-8,8");
    assert_invalid_rows(harness, count);
  }
  harness_free(harness);
}
GST_END_TEST

GST_START_TEST(two_outputs_are_read_together)
{
  static const char *const names[][3] = {{"", "logits", "pred_boxes"},
                                         {"tensor=a boxes-tensor=b", "a", "b"}};
  g_autoptr(Array) logits = table_of("float32 <1,2,3>", "0 2 1 | 1 0 5");
  g_autoptr(Array) boxes = table_of("float32 <1,2,4>", "0.5 0.5 0.5 0.5 | 0.125 0.125 0.25 0.25");
  write_text("labels.txt", "cat\ndog\n");
  GstHarness *harness = harness_new("hipdetect name=it labels=labels.txt %s", names[__i__][0]);
  const char *first = names[__i__][1], *second = names[__i__][2];
  send_frame_caps(harness, first, "float32 <1,2,3>", second, "float32 <1,2,4>", NULL);
  g_autoptr(GstBuffer) frame = pass_buffer(harness, frame_new(first, logits, second, boxes, NULL));
  assert_reported(harness, 0, "dog=0.67@16,12-48,36");
  fail_if(frame_get_tensor(harness, frame, first) || frame_get_tensor(harness, frame, second));

  g_autoptr(GstBuffer) skipped = pass_buffer(harness, frame_new(NULL));
  assert_attached(skipped, "");
  fail_if(pop_report(harness_bus(harness)));

  g_object_set(harness_child(harness, "it"), "labels", NULL, NULL);
  gst_util_set_object_arg(harness_child(harness, "it"), "activation", "sigmoid");
  gst_buffer_unref(pass_buffer(harness, frame_new(first, logits, second, boxes, NULL)));
  assert_reported(harness, 0, "2=0.99@0,0-16,12 1=0.88@16,12-48,36");
  end_with_refusal(harness, frame_new(first, logits, NULL), "not the tensor", second);
}
GST_END_TEST

GST_START_TEST(a_list_of_boxes_may_vary_and_be_empty)
{
  g_autoptr(Array) array = table_of("float32 <2,6>", CAR_AND_TRUCK);
  static const char *const expected[] = {"", "2=0.80@10,10-50,50",
                                         "1=0.90@10,10-50,50 2=0.80@10,10-50,50"};
  GstHarness *harness = harness_new("hipdetect format=boxes");
  send_caps(harness, tensor_caps("float32 <0,6>"));
  for (gsize i = 0; i < 4; i++) {
    GstBuffer *buffer = array_to_buffer(array);
    gst_buffer_set_size(buffer, (gssize)(i % 3 * 24));
    gst_buffer_unref(pass_buffer(harness, buffer));
    assert_reported(harness, 0, expected[i % 3]);
  }
  harness_free(harness);
}
GST_END_TEST

static const char *const refusals[][4] = {
    {"", "float32 <1,8400,6>", "[1,8400,6] could be", "Set format"},
    {"", "float32 <1,2100,15>", "yolov8 or yolox", "Set format"},
    {"labels=two.txt", "float32 <1,300,6>", "detr or boxes", "Set format"},
    {"labels=labels.txt", "float32 <1,84,2100>", "4 labels", "80 classes"},
    {"format=boxes", "float32 <1,300,7>", "[1,300,7]", "format=boxes"},
    {"", "float32 <1,4,4>", "[1,4,4]", "no detector's output"},
    {"", "int32 <1,300,6>", "int32 [1,300,6]", "float32 or float16"},
    {"", "float32 <1,1,300,6>", "[1,1,300,6]", "2 or 3 dimensions"},
    {"format=detr", "float32 <1,300,6>", "fractions", "image-width"},
    {"format=yolox", "float32 <1,100,7>", "a square image", "cells=decoded"},
    {"format=yolox " SIZED, "float32 <1,84,7>", "200x100", "cells=decoded"},
    {"image-width=5", "float32 <1,3,6>", "image-width", "image-height"},
    {"boxes-tensor=b", "float32 <1,3,6>", "boxes-tensor", "on the frame"},
    {"labels=labels.txt keep=<car,bus>", "float32 <1,3,6>", "\"bus\"", "no class"},
    {"keep=<car>", "float32 <1,3,6>", "\"car\"", "Set labels"},
    {"keep=<2>", "float32 <1,6,21>", "\"2\"", "no class"},
    {"labels=labels.txt keep=<car,car>", "float32 <1,3,6>", "\"car\"", "twice"},
    {"keep=<1,2> thresholds=<0.5>", "float32 <1,3,6>", "1 numbers", "2 labels"},
    {"keep=<1> thresholds=<50>", "float32 <1,3,6>", "from 0 to 1", "50"},
};

GST_START_TEST(what_cannot_be_read_is_one_error)
{
  const char *const *refusal = refusals[__i__];
  write_text("labels.txt", LABELS);
  write_text("two.txt", "a\nb\n");
  g_autoptr(Array) array = array_new("%s", refusal[1]);
  GstHarness *harness = harness_new("hipdetect %s", refusal[0]);
  send_caps(harness, tensor_caps(refusal[1]));
  end_with_refusal(harness, array_to_buffer(array), refusal[2], refusal[3]);
}
GST_END_TEST

static const struct {
  int count;
  const char *first, *tensor, *texts[2];
} miscounts[] = {
    {81, "a", "<1,3549,85>", {"as format=yolox", "81 labels, but the model has 80"}},
    {79, "a", "<1,3549,85>", {"as format=yolox", "79 labels, but the model has 80"}},
    {1000, "a", "<1,3549,85>", {"as format=yolox", "1000 labels, but the model has 80"}},
    {79, "a", "<1,2100,84>", {"as format=yolov8", "79 labels, but the model has 80"}},
    {79, "a", "<1,300,84>", {"as format=detr", "79 labels, but the model has 80"}},
    {3, "a", "<1,189,15>", {"as format=yolox it has 10 classes", "the model has 11"}},
    {11, "a", "<1,189,15>", {"yolox with one label too many", "format=yolov8"}},
    {2, "background", "<1,189,6>", {"yolov8 or boxes", "Set format"}},
};

GST_START_TEST(miscounted_labels_choose_no_other_format)
{
  g_autoptr(GString) labels = g_string_new(miscounts[__i__].first);
  for (int i = 1; i < miscounts[__i__].count; i++)
    g_string_append_printf(labels, "\nthing%d", i);
  write_text("labels.txt", labels->str);
  g_autofree char *description = g_strconcat("float32 ", miscounts[__i__].tensor, NULL);
  g_autoptr(Array) array = array_new("%s", description);
  GstHarness *harness = harness_new("hipdetect labels=labels.txt");
  send_caps(harness, tensor_caps(description));
  const char *const *texts = miscounts[__i__].texts;
  end_with_refusal(harness, array_to_buffer(array), texts[0], texts[1]);
}
GST_END_TEST

/* The model puts out its white input, so that every candidate is the same box. */
GST_START_TEST(a_model_that_says_what_it_is_needs_no_format)
{
  write_onnx("m.onnx", "input x 1 1,21,8\noutput y 1 1,21,8\nnode Identity x y\nmeta task detect\n"
                       "meta names {0: 'a', 1: 'b', 2: 'c', 3: 'd'}");
  write_text("short.txt", "a\nb\nc\n");
  GstElement *pipeline = pipeline_new(
      "videotestsrc num-buffers=1 pattern=white ! video/x-raw,format=RGB,width=8,height=21 ! "
      "hiptensorconvert ! hipinference model=m.onnx ! hipdetect %s ! fakesink",
      __i__ ? "labels=short.txt" : "");
  if (__i__) {
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    expect_error(pipeline_bus(pipeline), "3 labels", "4 classes", NULL);
  } else {
    play_to_end(pipeline);
    g_autoptr(GArray) found = pop_found(pipeline_bus(pipeline), 0);
    assert_equals_int(found->len, 1);
    assert_equals_string(g_array_index(found, Found, 0).label, "a");
  }
  pipeline_free(pipeline);
}
GST_END_TEST

GST_START_TEST(boxes_must_fit_their_scores)
{
  GstHarness *harness = harness_new("hipdetect");
  send_frame_caps(harness, "logits", "float32 <1,2,3>", "pred_boxes",
                  __i__ ? "float16 <1,2,4>" : "float32 <1,3,4>", NULL);
  end_with_refusal(harness, frame_new(NULL), "must be float32 [1,2,4]", NULL);
}
GST_END_TEST

static void add_tests(TCase *tests) {
  use_scratch_folder(tests);
  tcase_add_loop_test(tests, small_tensors_give_their_objects, 0, G_N_ELEMENTS(cases));
  tcase_add_loop_test(tests, usual_shapes_are_told_apart, 0, G_N_ELEMENTS(shapes));
  tcase_add_loop_test(tests, bad_values_give_no_object_and_are_counted, 0, 2 * G_N_ELEMENTS(bad));
  tcase_add_loop_test(tests, two_outputs_are_read_together, 0, 2);
  tcase_add_test(tests, a_list_of_boxes_may_vary_and_be_empty);
  tcase_add_loop_test(tests, what_cannot_be_read_is_one_error, 0, G_N_ELEMENTS(refusals));
  tcase_add_loop_test(tests, miscounted_labels_choose_no_other_format, 0, G_N_ELEMENTS(miscounts));
  tcase_add_loop_test(tests, a_model_that_says_what_it_is_needs_no_format, 0, 2);
  tcase_add_loop_test(tests, boxes_must_fit_their_scores, 0, 2);
}

TEST_MAIN("detect-formats", add_tests)
