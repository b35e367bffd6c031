/* Where results land: in the frame's pixels, and on their objects. The tests play the model: they
 * give their own values the metas of a tensor from hiptensorconvert. */
#include "fixture.h"
#include "found.h"

#define SIDE 64
#define GRAY "video/x-raw,format=GRAY8,width=64,height=48,framerate=30/1"

static GstHarness *converter_new(const char *properties, const char *caps, int rows, int width,
                                 int height) {
  GstHarness *harness = harness_new("hiptensorconvert channels=gray %s", properties);
  g_autofree char *wanted = g_strdup_printf(
      "tensor/strided,type=uint8,layout=planar,dims=<%d,1,%d,%d>", rows, height, width);
  gst_harness_set_caps_str(harness, caps, wanted);
  return harness;
}

static GstBuffer *inherit(GstBuffer *output, GstBuffer *input) {
  for (gpointer state = NULL, meta; (meta = gst_buffer_iterate_meta(input, &state));) {
    const GstMetaInfo *info = ((GstMeta *)meta)->info;
    if (g_str_has_prefix(g_type_name(info->api), "GstHipVisionTensor"))
      info->transform_func(output, meta, input, _gst_meta_transform_copy,
                           &(GstMetaTransformCopy){FALSE, 0, -1});
  }
  return output;
}

static GstHarness *detect_after(GstBuffer *input, const Array *boxes) {
  g_autofree char *description = array_describe(boxes);
  GstHarness *harness = harness_new("hipdetect format=boxes");
  send_caps(harness, tensor_caps(description));
  gst_buffer_unref(pass_buffer(harness, inherit(array_to_buffer(boxes), input)));
  return harness;
}

GST_START_TEST(a_box_just_inside_the_padding_is_kept)
{
  GstHarness *converter =
      converter_new("fit=letterbox filter=nearest",
                    "video/x-raw,format=GRAY8,width=1920,height=1080", 1, 640, 640);
  gsize size = (gsize)1920 * 1080;
  g_autoptr(GstBuffer) input =
      pass_buffer(converter, gst_buffer_new_wrapped(g_malloc0(size), size));
  g_autoptr(Array) boxes =
      table_of("float32 <1,2,6>", "308.4 376.3 463.9 500.4 0.9 0 | 10 10 90 130 0.9 0");
  GstHarness *harness = detect_after(input, boxes);
  assert_reported(harness, 0, "0=0.90@925,709-1392,1080");
  harness_free(harness);
  harness_free(converter);
}
GST_END_TEST

/* A white block is found in the tensor, and its box must come back to where it was painted. */
GST_START_TEST(boxes_return_through_any_placement)
{
  static const char *const fits[] = {"fit=stretch", "fit=letterbox roi=<6,2,40,30>",
                                     "fit=letterbox-top-left", "fit=crop crop-fraction=0.9"};
  static const char *const turns[] = {"rotate-0",        "rotate-90",      "rotate-180",
                                      "rotate-270",      "flip-rotate-0",  "flip-rotate-90",
                                      "flip-rotate-180", "flip-rotate-270"};
  const int width = 128, height = 96, turn = __i__ / 4;
  g_autofree char *properties = g_strdup_printf("pad=0 %s", fits[__i__ % 4]);
  GstHarness *converter =
      converter_new(properties, turn % 3 ? GRAY : GRAY ",pixel-aspect-ratio=4/3", 1, width, height);
  gst_harness_push_event(
      converter, gst_event_new_tag(gst_tag_list_new(GST_TAG_IMAGE_ORIENTATION, turns[turn], NULL)));
  GstBuffer *frame = frame_new(NULL);
  for (int y = 14; y < 22; y++)
    gst_buffer_memset(frame, y * FRAME_WIDTH + 24, 255, 13);
  GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta(frame);
  crop->x = 8, crop->y = 3, crop->width = 52, crop->height = 40;
  g_autoptr(GstBuffer) input = pass_buffer(converter, frame);

  g_autoptr(Array) boxes = table_of("float32 <1,1,6>", "999 999 0 0 1 0");
  g_autoptr(GstCaps) caps = tensor_caps("uint8 <96,128>");
  g_autoptr(Array) image = array_from_buffer(caps, input);
  for (int i = 0; i < width * height; i++) {
    const int at[] = {i % width, i / width};
    for (int axis = 0; axis < 2 && image->data[i] > 127; axis++) {
      array_set(boxes, axis, MIN((int)array_get(boxes, axis), at[axis]));
      array_set(boxes, 2 + axis, MAX((int)array_get(boxes, 2 + axis), at[axis] + 1));
    }
  }
  GstHarness *harness = detect_after(input, boxes);
  assert_reported(harness, 0, "0=1.00@24,14-37,22");
  harness_free(harness);
  harness_free(converter);
}
GST_END_TEST

/* Takes @frame, and passes it through @harness with the @output of a model that saw its objects. */
static GstBuffer *pass_cascade(GstHarness *harness, GstBuffer *frame, const Array *output) {
  GstHarness *converter = converter_new("regions=objects", GRAY, 0, SIDE, SIDE);
  g_autoptr(GstBuffer) input = pass_buffer(converter, gst_buffer_ref(frame));
  harness_free(converter);
  GstBuffer *next = frame_new("out", output, NULL);
  inherit(gst_buffer_get_tensor_meta(next)->tensors[0]->data, input);
  gst_buffer_copy_into(next, frame, GST_BUFFER_COPY_META, 0, -1);
  gst_buffer_unref(frame);
  return pass_buffer(harness, next);
}

static GstBuffer *detect_on_frame(const char *description, const char *values) {
  g_autoptr(Array) boxes = table_of(description, values);
  GstHarness *harness = harness_new("hipdetect format=boxes");
  send_frame_caps(harness, "out", description, NULL);
  GstBuffer *frame = pass_buffer(harness, frame_new("out", boxes, NULL));
  harness_free(harness);
  return frame;
}

static GstAnalyticsRelTypes relation_of(GstBuffer *frame, int first, int second) {
  GstAnalyticsODMtd a, b;
  fail_unless(find_result(frame, gst_analytics_od_mtd_get_mtd_type(), first, &a) &&
              find_result(frame, gst_analytics_od_mtd_get_mtd_type(), second, &b));
  return gst_analytics_relation_meta_get_relation(a.meta, a.id, b.id);
}

GST_START_TEST(rows_of_a_frame_compete_and_know_their_parents)
{
  GstBuffer *parents = detect_on_frame("float32 <1,2,6>", "0 0 32 32 0.9 0 | 16 0 48 32 0.8 0");
  /* Both rows see (20,4)-(28,12). The first row's other box sticks out of its region. */
  g_autoptr(Array) boxes = table_of("float32 <2,2,6>", "40 8 56 24 0.6 5 | 48 48 80 80 0.5 5 | "
                                                       "8 8 24 24 0.7 5 | 0 0 0 0 0 0");
  GstHarness *harness = harness_new("hipdetect format=boxes");
  send_frame_caps(harness, "out", "float32 <0,2,6>", NULL);
  g_autoptr(GstBuffer) frame = pass_cascade(harness, parents, boxes);
  assert_reported(harness, 0, "5=0.70@20,4-28,12 5=0.50@24,24-32,32");
  fail_unless_equals_int(relation_of(frame, 1, 2), GST_ANALYTICS_REL_TYPE_CONTAIN);
  fail_unless_equals_int(relation_of(frame, 2, 1), GST_ANALYTICS_REL_TYPE_IS_PART_OF);
  fail_unless_equals_int(relation_of(frame, 0, 3), GST_ANALYTICS_REL_TYPE_CONTAIN);
  fail_unless_equals_int(relation_of(frame, 0, 2), GST_ANALYTICS_REL_TYPE_NONE);
  harness_free(harness);
}
GST_END_TEST

/* The lines that hipeventsink writes for @buffer, which it takes, from "objects" or "classes" on.
 */
static void assert_written(const char *before, GstCaps *caps, GstBuffer *buffer,
                           const char *expected) {
  GstElement *pipeline = pipeline_new("appsrc name=in ! %s hipeventsink location=out", before);
  g_autoptr(GstElement) source = gst_bin_get_by_name(GST_BIN(pipeline), "in");
  GstFlowReturn flow;
  g_object_set(source, "caps", caps, "format", GST_FORMAT_TIME, NULL);
  gst_element_set_state(pipeline, GST_STATE_PAUSED);
  g_signal_emit_by_name(source, "push-buffer", buffer, &flow);
  g_signal_emit_by_name(source, "end-of-stream", &flow);
  gst_buffer_unref(buffer);
  gst_caps_unref(caps);
  play_to_end(pipeline);
  pipeline_free(pipeline);
  g_autofree char *lines = NULL;
  fail_unless(g_file_get_contents("out", &lines, NULL, NULL));
  g_autoptr(GRegex) rest =
      g_regex_new("^.*?(?=\"objects|\"classes|$)|\"", G_REGEX_MULTILINE, 0, NULL);
  g_autofree char *results = g_regex_replace_literal(rest, lines, -1, 0, "", 0, NULL);
  g_auto(GStrv) parts = g_strsplit(results, "\"", -1);
  g_autofree char *plain = g_strjoinv("", parts);
  fail_unless_equals_string(plain, expected);
}

#define THREE "0 0 8 8 1 7 | 16 16 32 32 0.75 3 | 40 8 60 40 0.5 9"
#define FIRST(box) "{index:7,score:1,box:[" box "],classes:[{index:0,label:a,score:0.5}]}"
#define SECOND(box) "{index:3,score:0.75,box:[" box "]}"
#define THIRD(box) "{index:9,score:0.5,box:[" box "],classes:[{index:1,label:b,score:1}]}"
#define ALL "objects:[" FIRST("0,0,8,8") "," SECOND("16,16,16,16") "," THIRD("40,8,20,32") "]}\n"

GST_START_TEST(classes_land_on_their_objects_and_stay_there)
{
  static const char *const ways[][3] = {
      {"identity", "", ALL},
      {"videoconvert", "videoconvert ! video/x-raw,format=RGB !", ALL},
      {"videoscale", "videoscale ! video/x-raw,width=64,height=96 !",
       "objects:[" FIRST("0,0,8,16") "," SECOND("16,32,16,32") "," THIRD("40,16,20,64") "]}\n"}};
  g_autoptr(GstElementFactory) needed = gst_element_factory_find(ways[__i__][0]);
  if (!needed) {
    skip_test("%s is not installed", ways[__i__][0]);
    return;
  }
  write_text("labels.txt", "a\nb\n");
  GstHarness *harness = harness_new("hipclassify activation=none threshold=0.4 labels=labels.txt");
  send_frame_caps(harness, "out", "float32 <0,2>", NULL);
  /* The number of rows varies. */
  g_autoptr(Array) one = table_of("float32 <1,2>", "0 1");
  g_autoptr(GstBuffer) lone =
      pass_cascade(harness, detect_on_frame("float32 <1,1,6>", "0 0 8 8 1 7"), one);
  GstAnalyticsMtd object, classes;
  guint told;
  g_autoptr(GstStructure) report = pop_report(harness_bus(harness));
  fail_unless(find_result(lone, gst_analytics_od_mtd_get_mtd_type(), 0, &object) &&
              gst_analytics_relation_meta_get_direct_related(
                  object.meta, object.id, GST_ANALYTICS_REL_TYPE_RELATE_TO,
                  gst_analytics_cls_mtd_get_mtd_type(), NULL, &classes));
  fail_unless(gst_structure_get_uint(report, "object", &told) && told == object.id);
  assert_classes(lone, 0, "b=1.000");

  g_autoptr(Array) three = table_of("float32 <3,2>", "0.5 0 | 0.25 0 | 0 1");
  g_autoptr(GstBuffer) frame =
      pass_cascade(harness, detect_on_frame("float32 <1,3,6>", THREE), three);
  harness_free(harness);
  /* In this copy every id is another. */
  GstBuffer *copy = frame_new(NULL);
  gst_analytics_relation_meta_add_tracking_mtd(gst_buffer_add_analytics_relation_meta(copy), 1, 0,
                                               &object);
  gst_buffer_copy_into(copy, frame, GST_BUFFER_COPY_META, 0, -1);
  assert_written(ways[__i__][1], gst_caps_from_string(GRAY), copy, ways[__i__][2]);
}
GST_END_TEST

GST_START_TEST(rows_of_a_payload_are_separate_images)
{
  g_autoptr(Array) boxes = table_of("float32 <3,1,6>", "0 0 8 8 0.5 1 | 0 0 0 0 0 0 | 0 0 8 8 1 1");
  GstHarness *harness = harness_new("hipdetect format=boxes");
  send_caps(harness, tensor_caps("float32 <3,1,6>"));
  g_autoptr(GstBuffer) result = pass_buffer(harness, array_to_buffer(boxes));
  assert_reported(harness, 0, "1=0.50@0,0-8,8");
  assert_reported(harness, 1, "");
  assert_reported(harness, 2, "1=1.00@0,0-8,8");
  assert_attached(result, "1=0.50@0,0-8,8 1=1.00@0,0-8,8");
  harness_free(harness);
  assert_written("hipdetect format=boxes !", tensor_caps("float32 <3,1,6>"), array_to_buffer(boxes),
                 "objects:[{index:1,score:0.5,box:[0,0,8,8]}]}\n\n"
                 "objects:[{index:1,score:1,box:[0,0,8,8]}]}\n");
}
GST_END_TEST

GST_START_TEST(object_labels_are_those_of_the_detector)
{
  static const struct {
    const char *detector, *labels;
    int rows;
    const char *error;
  } cases[] = {{"labels=pets.txt", "<0>", 1, NULL},
               {"labels=pets.txt", "<dog,hamster>", 2, NULL},
               {"labels=digits.txt", "<1>", 1, NULL},
               {"", "<0,1>", 3, NULL},
               {"labels=pets.txt", "<cat,dgo>", 0, "\"dgo\", which no class has"},
               {"", "<ferret>", 0, "Set labels on hipdetect"}};
  write_text("pets.txt", "cat\ndog\nhamster\n");
  write_text("digits.txt", "1\n2\n");
  g_autoptr(Array) boxes =
      table_of("float32 <1,3,6>", "0 0 9 9 0.9 0 | 10 0 19 9 0.8 1 | 20 0 29 9 0.7 1");
  GstHarness *harness = harness_new(
      "hipdetect format=boxes %s ! hiptrack ! hiptensorconvert regions=objects object-labels=%s",
      cases[__i__].detector, cases[__i__].labels);
  send_frame_caps(harness, "out", "float32 <1,3,6>", NULL);
  gst_buffer_unref(pass_buffer(harness, frame_new(NULL)));
  if (cases[__i__].error) {
    end_with_refusal(harness, frame_new("out", boxes, NULL), "object-labels", cases[__i__].error);
    return;
  }
  g_autoptr(GstBuffer) frame = pass_buffer(harness, frame_new("out", boxes, NULL));
  assert_equals_int(gst_buffer_get_tensor_meta(frame)->tensors[0]->dims[0], cases[__i__].rows);
  harness_free(harness);
}
GST_END_TEST

static void add_tests(TCase *tests) {
  use_scratch_folder(tests);
  tcase_add_test(tests, a_box_just_inside_the_padding_is_kept);
  tcase_add_loop_test(tests, boxes_return_through_any_placement, 0, 32);
  tcase_add_test(tests, rows_of_a_frame_compete_and_know_their_parents);
  tcase_add_loop_test(tests, classes_land_on_their_objects_and_stay_there, 0, 3);
  tcase_add_test(tests, rows_of_a_payload_are_separate_images);
  tcase_add_loop_test(tests, object_labels_are_those_of_the_detector, 0, 6);
}

TEST_MAIN("detect-places", add_tests)
