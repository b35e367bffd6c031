/* The session ranks a whole batch for hipclassify, which must not show in the results. */
#include "camera.h"

static GstHarness *classifier_new(guint top_k) {
  GstHarness *harness =
      harness_new("hipinference model=negate.onnx max-batch=4 ! identity name=between"
                  " ! hipclassify name=last activation=none top-k=%u",
                  top_k);
  gst_harness_set_caps_str(harness, "tensor/strided,type=float32,dims=<0,4>", "tensor/strided");
  return harness;
}

/* Negated, a row falls from its first class to its last. */
static void expect_ranked(GstHarness *harness, guint start, guint count, guint top_k) {
  expect_rows(harness, start, count);
  for (guint row = start; row < start + count; row++) {
    g_autoptr(GstMessage) message = await_message(harness_bus(harness), GST_MESSAGE_ELEMENT);
    const GValue *classes = gst_structure_get_value(gst_message_get_structure(message), "classes");
    assert_equals_int(gst_value_array_get_size(classes), top_k);
    for (guint place = 0; place < top_k; place++) {
      int index;
      double score;
      fail_unless(
          gst_structure_get(gst_value_get_structure(gst_value_array_get_value(classes, place)),
                            "index", G_TYPE_INT, &index, "score", G_TYPE_DOUBLE, &score, NULL));
      assert_equals_int(index, place);
      assert_equals_float(score, -(row + 0.25 * place));
    }
  }
}

GST_START_TEST(cameras_of_one_batch_keep_their_own_top_k)
{
  GstHarness *loader = rows_harness_new("max-batch=4");
  GstHarness *cameras[] = {classifier_new(1), classifier_new(3), classifier_new(1)};
  load_batch_sizes(loader, 4);
  for (guint round = 0; round < 10; round++) {
    for (guint i = 0; i < G_N_ELEMENTS(cameras); i++)
      push_rows(cameras[i], 100 * i + round, round);
    for (guint i = 0; i < G_N_ELEMENTS(cameras); i++)
      expect_ranked(cameras[i], 100 * i + round, round, i == 1 ? 3 : 1);
  }
  for (guint i = 0; i < G_N_ELEMENTS(cameras); i++)
    harness_free(cameras[i]);
  harness_free(loader);
}
GST_END_TEST

GST_START_TEST(top_k_changes_while_playing)
{
  GstHarness *harness = classifier_new(2);
  g_autoptr(GstElement) last = gst_bin_get_by_name(GST_BIN(harness->element), "last");
  for (guint top_k = 1; top_k <= 4; top_k++) {
    g_object_set(last, "top-k", top_k, NULL);
    push_rows(harness, top_k, 2);
    expect_ranked(harness, top_k, 2, top_k);
  }
  harness_free(harness);
}
GST_END_TEST

static GstPadProbeReturn replace_values(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info,
                                        G_GNUC_UNUSED gpointer data) {
  g_autoptr(GstBuffer) other = rows_new(7, 1, -1);
  float values[4];
  gst_buffer_extract(other, 0, values, sizeof values);
  info->data = gst_buffer_make_writable(info->data);
  gst_buffer_fill(info->data, 0, values, sizeof values);
  GST_BUFFER_PTS(info->data) = GST_BUFFER_PTS(other);
  return GST_PAD_PROBE_OK;
}

GST_START_TEST(values_that_are_edited_on_the_way_are_ranked_anew)
{
  GstHarness *harness = classifier_new(2);
  g_autoptr(GstElement) between = gst_bin_get_by_name(GST_BIN(harness->element), "between");
  gst_pad_add_probe(between->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER, replace_values, NULL, NULL);
  push_rows(harness, 1, 1);
  expect_ranked(harness, 7, 1, 2);
  harness_free(harness);
}
GST_END_TEST

static GstPadProbeReturn count_launches(G_GNUC_UNUSED GstPad *pad,
                                        G_GNUC_UNUSED GstPadProbeInfo *info, gpointer launches) {
  *(guint64 *)launches = counters().launches;
  return GST_PAD_PROBE_OK;
}

GST_START_TEST(hipclassify_launches_nothing_after_a_model)
{
  if (test_backend() != ON_SIMULATOR) {
    skip_test("needs the simulator's counters");
    return;
  }
  GstHarness *harness = classifier_new(2);
  g_autoptr(GstElement) last = gst_bin_get_by_name(GST_BIN(harness->element), "last");
  guint64 before = 0, after = 0;
  gst_pad_add_probe(last->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER, count_launches, &before, NULL);
  gst_pad_add_probe(last->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER, count_launches, &after, NULL);
  push_rows(harness, 1, 3);
  expect_ranked(harness, 1, 3, 2);
  fail_unless(before > 0 && after == before);
  harness_free(harness);
}
GST_END_TEST

static void add_tests(TCase *tests) {
  use_models(tests);
  tcase_add_test(tests, cameras_of_one_batch_keep_their_own_top_k);
  tcase_add_test(tests, top_k_changes_while_playing);
  tcase_add_test(tests, values_that_are_edited_on_the_way_are_ranked_anew);
  tcase_add_test(tests, hipclassify_launches_nothing_after_a_model);
}

TEST_MAIN("ranking", add_tests)
