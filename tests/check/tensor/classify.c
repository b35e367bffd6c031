/* hipclassify: scores, their order, labels, and where the results go. */
#include <math.h>

#include "fixture.h"
#include "frame.h"

static GstBuffer *classify(GstHarness *harness, const char *description, const char *values) {
  g_autoptr(Array) from = array_of(description, values);
  send_caps(harness, tensor_caps(description));
  return pass_buffer(harness, array_to_buffer(from));
}

GST_START_TEST(known_rows)
{
  static const char *const cases[][4] = {
      {"", "float32 <1,3>", "1 3 2", "1=0.665"},
      {"top-k=9", "float32 <3>", "1 3 2", "1=0.665 2=0.245 0=0.090"},
      {"top-k=2", "float32 <1,3,1,1>", "1 3 2", "1=0.665 2=0.245"},
      {"top-k=2", "float16 <1,2>", "60000 59968", "0=1.000 1=0.000"},
      {"top-k=2", "float32 <1,2>", "-3e38 3e38", "1=1.000 0=0.000"},
      {"top-k=2", "float32 <1,2>", "-1000 -1001", "0=0.731 1=0.269"},
      {"top-k=3", "float32 <1,3>", "-inf 5 5", "1=0.500 2=0.500 0=0.000"},
      {"top-k=3", "float32 <1,4>", "-0 0 -0 0", "0=0.250 1=0.250 2=0.250"},
      {"top-k=3 threshold=0.2", "float32 <1,3>", "1 3 2", "1=0.665 2=0.245"},
      {"top-k=3 threshold=0.7", "float32 <1,3>", "1 3 2", NULL},
      {"top-k=3 threshold=0.25 activation=none", "float32 <1,3>", "0.25 0.125 0.5",
       "2=0.500 0=0.250"},
      {"top-k=2 activation=none", "float32 <1,2>", "-7 -2", "1=-2.000 0=-7.000"},
      {"top-k=2 activation=none threshold=-3", "float32 <1,2>", "-7 -2", "1=-2.000"},
      {"activation=none", "int8 <1,3>", "-128 100 7", "1=100.000"},
      {"top-k=4 activation=sigmoid", "float32 <1,4>", "0 200 -200 1",
       "1=1.000 3=0.731 0=0.500 2=0.000"},
  };
  GstHarness *harness = harness_new("hipclassify name=counter %s", cases[__i__][0]);
  g_autoptr(GstBuffer) result = classify(harness, cases[__i__][1], cases[__i__][2]);
  assert_classes(result, 0, cases[__i__][3]);
  assert_invalid_rows(harness, 0);
  harness_free(harness);
}
GST_END_TEST

static const GstStructure *nth_class(const GstStructure *report, guint n) {
  const GValue *classes = gst_structure_get_value(report, "classes");
  return n < gst_value_array_get_size(classes)
             ? gst_value_get_structure(gst_value_array_get_value(classes, n))
             : NULL;
}

static void assert_row(const GstStructure *report, const Array *from, int row, int k,
                       const char *activation) {
  gint64 classes = from->dims[1];
  g_autofree double *values = g_new(double, classes);
  double total = 0;
  for (int i = 0; i < classes; i++)
    total += exp(values[i] = (double)array_get(from, row * classes + i));
  for (int place = 0; place < MIN(k, classes); place++) {
    int best = 0, index;
    for (int i = 1; i < classes; i++)
      best = values[i] > values[best] ? i : best;
    double score, expected = g_str_equal(activation, "softmax")   ? exp(values[best]) / total
                             : g_str_equal(activation, "sigmoid") ? 1 / (1 + exp(-values[best]))
                                                                  : values[best];
    fail_unless(gst_structure_get(nth_class(report, place), "index", G_TYPE_INT, &index, "score",
                                  G_TYPE_DOUBLE, &score, NULL));
    fail_unless(index == best && fabs(score - expected) <= 1e-5 * fabs(expected),
                "Place %d of %d classes is %d=%g, not %d=%g", place, (int)classes, index, score,
                best, expected);
    values[best] = -INFINITY;
  }
  fail_if(nth_class(report, MIN(k, classes)));
}

GST_START_TEST(seeded_rows_with_ties)
{
  static const char *const activations[] = {"softmax", "sigmoid", "none"};
  static const int sizes[][3] = {{2, 1, 3},    {70, 2, 1},     {9, 33, 33},   {3, 255, 5},
                                 {5, 1000, 5}, {2, 1001, 70},  {2, 300, 300}, {2, 21843, 10},
                                 {1, 9001, 3}, {1, 5000, 128}, {1, 5000, 129}};
  const char *activation = activations[__i__ % 3];
  GstHarness *harness = harness_new("hipclassify name=classify activation=%s", activation);
  g_autoptr(GRand) random = g_rand_new_with_seed(__i__);
  for (guint s = 0; s < G_N_ELEMENTS(sizes); s++) {
    g_autoptr(Array) from =
        array_new("%s <%d,%d>", types[FIRST_FLOAT_TYPE + __i__ / 3].name, sizes[s][0], sizes[s][1]);
    /* In the first row, the best classes crowd into the shares of a few of a GPU's threads. */
    for (int i = 0; i < from->count; i++)
      array_set(from, i,
                g_rand_int_range(random, -200, 200) / 16.0 +
                    (i < sizes[s][1] && i % 256 < 100 ? 30 : 0));
    g_object_set(harness_child(harness, "classify"), "top-k", sizes[s][2], NULL);
    g_autoptr(Array) passed = pass_array(harness, from);
    assert_same(passed, from, "the payload");
    for (guint row = 0, reported; row < from->dims[0]; row++) {
      g_autoptr(GstStructure) report = pop_report(harness_bus(harness));
      fail_unless(report && gst_structure_get_uint(report, "row", &reported) && reported == row);
      assert_row(report, from, (int)row, sizes[s][2], activation);
    }
  }
  harness_free(harness);
}
GST_END_TEST

GST_START_TEST(rows_that_are_not_finite_get_no_class)
{
  static const char *const activations[] = {"softmax", "sigmoid", "none"};
  GstHarness *harness = harness_new("hipclassify name=counter activation=%s", activations[__i__]);
  g_autoptr(GstBuffer) result =
      classify(harness, "float16 <5,2>", "1 nan -nan 1 inf 0 -60000 0 -inf -inf");
  static const char *const only[] = {"1=1.000", "1=0.500", "1=0.000"};
  assert_classes(result, 0, only[__i__]);
  assert_classes(result, 1, NULL);
  assert_invalid_rows(harness, 4);

  g_autoptr(GstBuffer) next = classify(harness, "float16 <1,2>", "1 nan");
  g_autoptr(GstStructure) report = pop_report(harness_bus(harness));
  fail_if(nth_class(report, 0) || gst_structure_has_field(report, "index"));
  harness_free(harness);
}
GST_END_TEST

GST_START_TEST(the_message_and_the_meta)
{
  write_text("labels.txt", "cat\ndog\nfox\n");
  GstHarness *harness =
      harness_new("hipclassify name=classify labels=labels.txt top-k=2 activation=none");
  g_autoptr(Array) scores = array_of("float32 <1,3>", "0.25 0.125 0.625");
  send_frame_caps(harness, ID_LOGITS, "float32 <1,3>", NULL);
  GstBuffer *frame = frame_new(ID_LOGITS, scores, NULL);
  GST_BUFFER_PTS(frame) = 1234;
  g_autoptr(GstBuffer) result = pass_buffer(harness, frame);
  assert_classes(result, 0, "fox=0.625 cat=0.250");
  fail_if(frame_get_tensor(harness, result, ID_LOGITS));
  g_autoptr(GstStructure) report = pop_report(harness_bus(harness));
  g_autoptr(GstStructure) expected = gst_structure_from_string(
      "hipclassify,pts=(guint64)1234,row=(uint)0,index=2,label=fox,score=0.625,classes=(structure)<"
      "[class,index=2,label=fox,score=0.625],[class,index=0,label=cat,score=0.25]>",
      NULL);
  g_autofree char *text = gst_structure_to_string(report);
  fail_unless(gst_structure_is_equal(report, expected), "%s", text);

  g_object_set(harness_child(harness, "classify"), "post-messages", FALSE, NULL);
  g_autoptr(GstBuffer) quiet = pass_buffer(harness, frame_new(ID_LOGITS, scores, NULL));
  g_autoptr(GstBuffer) copy = gst_buffer_copy_deep(quiet);
  assert_classes(copy, 0, "fox=0.625 cat=0.250");
  g_autoptr(GstBuffer) bare = pass_buffer(harness, frame_new(NULL));
  assert_classes(bare, 0, NULL);
  fail_if(pop_report(harness_bus(harness)));
  harness_free(harness);
}
GST_END_TEST

GST_START_TEST(decodes_tensors_attached_in_upstreams_manner)
{
  static const char *const cases[][5] = {
      /* The id, the tensor in the caps and in the meta, its values, and the result. */
      {ID_LOGITS, "float32 <1,2>", "float32 <1,2>", "0.25 0.75", "1=0.622"},
      {ID_LOGITS, "float32 <0,2>", "float32 <1,2>", "0.25 0.75", "1=0.622"},
      {ID_LOGITS, "float32 <2>", "float32 <2>", "0.25 0.75", "1=0.622"},
      {ID_SCORES, "float32 <1,2>", "float32 <1,2>", "0.25 0.75", "1=0.750"},
      {ID_SCORES, "uint8 <1,2>", "uint8 <1,2>", "51 204", "1=0.800"},
  };
  const char *const *test = cases[__i__];
  GstHarness *harness = harness_new("hipclassify");
  g_autoptr(Array) tensor = array_of(test[2], test[3]), other = array_new("float32 <1,8>");
  send_frame_caps(harness, test[0], test[1], "features", "float32 <1,8>", NULL);
  g_autoptr(GstBuffer) result =
      pass_buffer(harness, frame_new(test[0], tensor, "features", other, NULL));
  assert_classes(result, 0, test[4]);
  g_autoptr(Array) kept = frame_get_tensor(harness, result, "features");
  assert_same(kept, other, "the other output");
  harness_free(harness);
}
GST_END_TEST

GST_START_TEST(label_files_give_the_exact_names)
{
  static const char *const files[][2] = {
      {"\xef\xbb\xbf"
       "cat\r\ngreat dane\r\nfox",
       "cat=3.000 great dane=2.000 fox=1.000"},
      {"2 fox\n0 cat\n", "cat=3.000 1=2.000 fox=1.000"},
      {"0,cat\n1,dog\n2,fox\n", "cat=3.000 dog=2.000 fox=1.000"},
      {"[\"chat\",\"\\u72ac\",null]", "chat=3.000 犬=2.000 2=1.000"},
      {"a \"b\" \\c\n<b>d</b>\ne#%s\n", "a \"b\" \\c=3.000 <b>d</b>=2.000 e#%s=1.000"},
  };
  GstHarness *harness = harness_new("hipclassify name=classify top-k=3 activation=none");
  for (guint i = 0; i < G_N_ELEMENTS(files); i++) {
    g_autofree char *path = g_strdup_printf("labels-%u", i);
    write_text(path, files[i][0]);
    g_object_set(harness_child(harness, "classify"), "labels", path, NULL);
    g_autoptr(GstBuffer) result = classify(harness, "float32 <1,3>", "3 2 1");
    assert_classes(result, 0, files[i][1]);
  }
  harness_free(harness);
}
GST_END_TEST

GST_START_TEST(real_label_files)
{
  static const struct {
    const char *path, *expected;
    int classes, index;
  } files[] = {
      {"labels/imagenet/synset.txt", "beagle=1.000", 1000, 162},
      {"labels/imagenet/imagenet_classes.txt", "beagle=1.000", 1000, 162},
      {"labels/imagenet/imagenet_class_index.json", "beagle=1.000", 1000, 162},
      {"labels/imagenet/hf-resnet-50.config.json", "beagle=1.000", 1000, 162},
      {"labels/imagenet/coral-imagenet_labels.txt", "beagle=1.000", 1001, 163},
      {"labels/coco/coco.names", "traffic light=1.000", 80, 9},
      {"labels/coco/frigate-coco-80.txt", "traffic light=1.000", 80, 9},
  };
  g_autofree char *path = shared_file(files[__i__].path);
  if (!path)
    return;
  GstHarness *harness = harness_new("hipclassify activation=none labels=\"%s\"", path);
  g_autoptr(Array) from = array_new("float32 <1,%d>", files[__i__].classes);
  g_autofree char *description = array_describe(from);
  array_set(from, files[__i__].index, 1);
  send_caps(harness, tensor_caps(description));
  g_autoptr(GstBuffer) result = pass_buffer(harness, array_to_buffer(from));
  assert_classes(result, 0, files[__i__].expected);
  harness_free(harness);
}
GST_END_TEST

GST_START_TEST(a_label_count_that_does_not_fit_is_an_error)
{
  int classes = __i__ ? 17 : 2;
  write_text("labels.txt", "cat\ndog\nfox\n");
  GstHarness *harness = harness_new("hipclassify labels=labels.txt");
  g_autoptr(Array) from = array_new("float32 <1,%d>", classes);
  g_autofree char *description = array_describe(from);
  send_caps(harness, tensor_caps(description));
  fail_unless_equals_int(gst_harness_push(harness, array_to_buffer(from)), GST_FLOW_ERROR);
  expect_error(harness_bus(harness), "labels.txt", " 3 ", __i__ ? " 17 " : " 2 ", NULL);
  harness_free(harness);
}
GST_END_TEST

GST_START_TEST(a_missing_or_empty_label_file_stops_the_start)
{
  if (__i__)
    write_text("labels.txt", "");
  GstElement *pipeline = pipeline_new("appsrc ! hipclassify labels=labels.txt ! fakesink");
  fail_unless_equals_int(gst_element_set_state(pipeline, GST_STATE_PAUSED),
                         GST_STATE_CHANGE_FAILURE);
  expect_error(pipeline_bus(pipeline), "labels.txt", NULL);
  pipeline_free(pipeline);
}
GST_END_TEST

static void classify_rows(GstHarness *harness, guint rows) {
  gsize size = rows * 2 * sizeof(float);
  gst_buffer_unref(pass_buffer(harness, gst_buffer_new_wrapped(g_malloc0(size), size)));
}

/* The rows come in two parts with a pause between, after which the bus is read. */
GST_START_TEST(only_a_bus_that_nobody_reads_gets_no_more_messages)
{
  static const struct {
    guint before, seconds, after, posted;
    gboolean takes_one;
  } cases[] = {{10050, 59, 50, 10100, FALSE},
               {50, 3600, 50, 100, FALSE},
               {10050, 60, 50, 10050, FALSE},
               {50, 60, 10050, 10000, FALSE},
               {10050, 60, 50, 10100, TRUE}};
  g_autoptr(GstClock) clock = gst_test_clock_new();
  gst_system_clock_set_default(clock);
  GstHarness *harness = harness_new("hipclassify backend=cpu");
  GstBus *bus = harness_bus(harness);
  send_caps(harness, tensor_caps("float32 <0,2>"));
  classify_rows(harness, cases[__i__].before);
  gst_test_clock_advance_time(GST_TEST_CLOCK(clock), cases[__i__].seconds * GST_SECOND);
  if (cases[__i__].takes_one)
    gst_message_unref(gst_bus_pop_filtered(bus, GST_MESSAGE_STATE_CHANGED));
  classify_rows(harness, cases[__i__].after);

  guint posted = 0, warnings = 0;
  for (GstMessage *message; (message = gst_bus_pop(bus)); gst_message_unref(message)) {
    posted += gst_message_has_name(message, "hipclassify");
    warnings += GST_MESSAGE_TYPE(message) == GST_MESSAGE_WARNING;
  }
  assert_equals_int(posted, cases[__i__].posted);
  assert_equals_int(warnings, posted < cases[__i__].before + cases[__i__].after);
  classify_rows(harness, 1);
  g_autoptr(GstMessage) resumed = gst_bus_pop_filtered(bus, GST_MESSAGE_ELEMENT);
  fail_unless(resumed);
  harness_free(harness);
  gst_system_clock_set_default(NULL);
}
GST_END_TEST

static GstBusSyncReply take_results(G_GNUC_UNUSED GstBus *bus, GstMessage *message,
                                    gpointer count) {
  if (!gst_message_has_name(message, "hipclassify"))
    return GST_BUS_PASS;
  ++*(guint *)count;
  gst_message_unref(message);
  return GST_BUS_DROP;
}

GST_START_TEST(a_handler_that_takes_only_the_results_gets_them_all)
{
  guint count = 0;
  g_autoptr(GstClock) clock = gst_test_clock_new();
  gst_system_clock_set_default(clock);
  GstHarness *harness = harness_new("hipclassify backend=cpu");
  gst_bus_set_sync_handler(harness_bus(harness), take_results, &count, NULL);
  send_caps(harness, tensor_caps("float32 <0,2>"));
  for (int part = 0; part < 3; part++) {
    classify_rows(harness, 10050);
    gst_test_clock_advance_time(GST_TEST_CLOCK(clock), 60 * GST_SECOND);
  }
  fail_unless(gst_bus_have_pending(harness_bus(harness)));
  assert_equals_int(count, 3 * 10050);
  harness_free(harness);
  gst_system_clock_set_default(NULL);
}
GST_END_TEST

static void add_tests(TCase *tests) {
  use_scratch_folder(tests);
  tcase_add_loop_test(tests, known_rows, 0, 15);
  tcase_add_loop_test(tests, seeded_rows_with_ties, 0, 12);
  tcase_add_loop_test(tests, rows_that_are_not_finite_get_no_class, 0, 3);
  tcase_add_test(tests, the_message_and_the_meta);
  tcase_add_loop_test(tests, decodes_tensors_attached_in_upstreams_manner, 0, 5);
  tcase_add_test(tests, label_files_give_the_exact_names);
  tcase_add_loop_test(tests, real_label_files, 0, 7);
  tcase_add_loop_test(tests, a_label_count_that_does_not_fit_is_an_error, 0, 2);
  tcase_add_loop_test(tests, a_missing_or_empty_label_file_stops_the_start, 0, 2);
  tcase_add_loop_test(tests, only_a_bus_that_nobody_reads_gets_no_more_messages, 0, 5);
  tcase_add_test(tests, a_handler_that_takes_only_the_results_gets_them_all);
}

TEST_MAIN("classify", add_tests)
