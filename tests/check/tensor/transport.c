/* The ways in which tensors travel through the operators, and hipshape, which only looks at that.
 */
#include "frame.h"

static const struct {
  const char *element, *id, *result, *values;
} operators[] = {
    {"hipargmax axis=1", "hipvision-argmax", "int64 <2,1>", "1 2"},
    {"hipmultinomial samples=2", "hipvision-samples", "int32 <2,2>", "1 1 2 2"},
    {"hipisinf", "hipvision-isinf", "bool <2,3>", "1 0 1 1 1 0"},
    {"hipshape", "hipvision-shape", "int64 <2>", "2 3"},
};

static Array *two_rows(void) {
  return array_of("float32 <2,3>", "-inf 1 -inf -inf -inf 2");
}

GST_START_TEST(a_payload_keeps_its_times)
{
  GstHarness *harness = harness_new("%s", operators[__i__].element);
  g_autoptr(Array) from = two_rows();
  GstBuffer *buffer = array_to_buffer(from);
  GST_BUFFER_PTS(buffer) = 5 * GST_SECOND;
  GST_BUFFER_DURATION(buffer) = GST_MSECOND;
  send_caps(harness, tensor_caps("float32 <2,3>"));
  g_autoptr(GstBuffer) result = pass_buffer(harness, buffer);
  fail_unless_equals_uint64(GST_BUFFER_PTS(result), 5 * GST_SECOND);
  fail_unless_equals_uint64(GST_BUFFER_DURATION(result), GST_MSECOND);
  harness_free(harness);
}
GST_END_TEST

GST_START_TEST(on_the_frame_the_result_replaces_the_chosen_tensor)
{
  GstHarness *harness = harness_new("%s tensor=chosen", operators[__i__].element);
  g_autoptr(Array) chosen = two_rows(), other = array_of("uint8 <2>", "7 9");
  send_frame_caps(harness, "chosen", "float32 <2,3>", "other", "uint8 <2>", NULL);
  g_autoptr(GstBuffer) original = frame_new("chosen", chosen, "other", other, NULL);
  g_autoptr(GstBuffer) frame = pass_buffer(harness, gst_buffer_ref(original));
  g_autoptr(Array) result = frame_get_tensor(harness, frame, operators[__i__].id);
  g_autoptr(Array) kept = frame_get_tensor(harness, frame, "other");
  assert_array(result, operators[__i__].result, operators[__i__].values);
  assert_same(kept, other, "the other tensor");
  fail_if(frame_get_tensor(harness, frame, "chosen"));
  fail_unless(gst_buffer_peek_memory(frame, 0) == gst_buffer_peek_memory(original, 0));

  /* Another branch of a tee still has the frame as it was. */
  GstTensorMeta *meta = gst_buffer_get_tensor_meta(original);
  fail_unless_equals_int(meta->num_tensors, 2);
  fail_unless(gst_tensor_meta_get_by_id(meta, g_quark_from_string("chosen")));
  harness_free(harness);
}
GST_END_TEST

GST_START_TEST(a_frame_without_its_tensor_flows_on)
{
  GstHarness *harness = harness_new("%s", operators[__i__].element);
  send_frame_caps(harness, "logits", "float32 <2,3>", NULL);
  g_autoptr(GstBuffer) frame = pass_buffer(harness, frame_new(NULL));
  fail_if(gst_buffer_get_tensor_meta(frame));
  harness_free(harness);
}
GST_END_TEST

GST_START_TEST(a_varying_first_dimension_follows_each_buffer)
{
  static const int rows[] = {4, 1, 0, 300, 2};
  GstHarness *varying = harness_new("%s", operators[__i__].element);
  GstHarness *fixed = harness_new("%s", operators[__i__].element);
  send_caps(varying, tensor_caps("float32 <0,3>"));
  for (guint i = 0; i < G_N_ELEMENTS(rows); i++) {
    g_autoptr(Array) from = array_new("float32 <%d,3>", rows[i]);
    for (int k = 0; k < from->count; k++)
      array_set(from, k, k % 7);
    g_autoptr(Array) got = pass_payload(varying, array_to_buffer(from));
    g_autoptr(Array) expected = pass_array(fixed, from);
    assert_same(got, expected, operators[__i__].element);
  }
  harness_free(varying);
  harness_free(fixed);
}
GST_END_TEST

GST_START_TEST(a_buffer_may_be_in_pieces_at_odd_addresses)
{
  GstHarness *harness = harness_new("%s", operators[__i__].element);
  g_autoptr(Array) from = two_rows();
  send_caps(harness, tensor_caps("float32 <2,3>"));
  for (gsize cut = 24; cut > 0; cut /= 5) {
    GstBuffer *buffer = gst_buffer_new_allocate(NULL, cut, &(GstAllocationParams){.prefix = 1});
    if (cut < 24)
      gst_buffer_append_memory(buffer, gst_allocator_alloc(NULL, 24 - cut, NULL));
    gst_buffer_fill(buffer, 0, from->data, 24);
    g_autoptr(Array) got = pass_payload(harness, buffer);
    assert_array(got, operators[__i__].result, operators[__i__].values);
  }
  harness_free(harness);
}
GST_END_TEST

GST_START_TEST(shape_gives_the_true_rows)
{
  GstHarness *harness = harness_new("hipshape end=-1");
  send_caps(harness, tensor_caps("float16 <0,3,2>"));
  g_autoptr(Array) five = pass_payload(harness, gst_buffer_new_and_alloc(60));
  g_autoptr(Array) none = pass_payload(harness, gst_buffer_new());
  assert_array(five, "int64 <2>", "5 3");
  assert_array(none, "int64 <2>", "0 3");

  g_autoptr(Array) tensor = array_new("float16 <7,3,2>");
  send_frame_caps(harness, "crops", "float16 <0,3,2>", NULL);
  g_autoptr(GstBuffer) frame = pass_buffer(harness, frame_new("crops", tensor, NULL));
  g_autoptr(Array) seven = frame_get_tensor(harness, frame, "hipvision-shape");
  assert_array(seven, "int64 <2>", "7 3");
  harness_free(harness);
}
GST_END_TEST

GST_START_TEST(shape_sees_a_short_last_tensor)
{
  GstHarness *harness = harness_new("hiptensorconvert frames-per-tensor=2 ! "
                                    "tensor/strided,type=float32,dims=<2,3,4,5> ! hipisinf ! "
                                    "hipshape");
  gst_harness_set_src_caps_str(harness, "video/x-raw,format=GRAY8,width=64,height=48");
  push(harness, frame_new(NULL));
  g_autoptr(Array) whole = pass_payload(harness, frame_new(NULL));
  assert_array(whole, "int64 <4>", "2 3 4 5");
  push(harness, frame_new(NULL));
  fail_unless(gst_harness_push_event(harness, gst_event_new_eos()));
  g_autoptr(GstBuffer) buffer = gst_harness_pull(harness);
  g_autoptr(GstCaps) caps = gst_pad_get_current_caps(harness->sinkpad);
  g_autoptr(Array) last = array_from_buffer(caps, buffer);
  assert_array(last, "int64 <4>", "1 3 4 5");
  harness_free(harness);
}
GST_END_TEST

GST_START_TEST(a_result_on_the_frame_feeds_the_next_operator)
{
  GstHarness *harness = harness_new("hipisinf ! hipargmax axis=1 mode=min keepdims=false");
  g_autoptr(Array) from = two_rows();
  send_frame_caps(harness, "logits", "float32 <2,3>", NULL);
  g_autoptr(GstBuffer) frame = pass_buffer(harness, frame_new("logits", from, NULL));
  g_autoptr(Array) result = frame_get_tensor(harness, frame, "hipvision-argmax");
  assert_array(result, "int64 <2>", "1 2");
  fail_if(frame_get_tensor(harness, frame, "hipvision-isinf"));
  harness_free(harness);
}
GST_END_TEST

GST_START_TEST(dims_may_have_64_bits)
{
  static const char *const cases[][3] = {
      {"hipisinf", "float16 (gint64)<3,4294967296>", "bool (gint64)<3,4294967296>"},
      {"hipargmax", "int8 <3,(gint64)4294967296>", "int64 (gint64)<1,4294967296>"},
      {"hipargmax axis=1", "int8 (gint64)<3,4294967296>", "int64 <3,1>"},
      {"hipclassify", "float32 (gint64)<1,10>", "float32 (gint64)<1,10>"}};
  GstHarness *harness = harness_new("%s", cases[__i__][0]);
  send_caps(harness, tensor_caps(cases[__i__][1]));
  g_autoptr(GstCaps) got = gst_pad_get_current_caps(harness->sinkpad);
  g_autoptr(GstCaps) expected = tensor_caps(cases[__i__][2]);
  fail_unless(got && gst_caps_is_subset(got, expected));
  harness_free(harness);
}
GST_END_TEST

/* Counts and results are a few bytes; the tensors between the elements are 4 KiB or more. */
GST_START_TEST(tensors_stay_on_the_device_between_elements)
{
  static const char *const chains[] = {
      "hipisinf ! hipargmax axis=1", "hipmultinomial samples=1024 ! hipargmax axis=1",
      "hipargmax axis=2 keepdims=false ! hipclassify activation=none", "hipisinf ! hipshape"};
  if (test_backend() != ON_SIMULATOR) {
    skip_test("only the simulator counts copies");
    return;
  }
  gboolean on_frame = __i__ % 2;
  GstHarness *harness = harness_new("%s", chains[__i__ / 2]);
  g_autoptr(Array) from = array_new("float32 <1,4096,1>");
  if (on_frame)
    send_frame_caps(harness, "logits", "float32 <1,4096,1>", NULL);
  else
    send_caps(harness, tensor_caps("float32 <1,4096,1>"));

  const guint64 rounds = 16;
  HipsimCounters before = {0};
  for (guint64 i = 0; i < 2 * rounds; i++) {
    if (i == rounds)
      before = counters();
    gst_buffer_unref(
        pass_buffer(harness, on_frame ? frame_new("logits", from, NULL) : array_to_buffer(from)));
  }
  HipsimCounters after = counters();
  fail_unless(after.launches - before.launches >= rounds);
  fail_unless(after.device_to_host.bytes - before.device_to_host.bytes <= rounds * 64);
  fail_unless(after.host_to_device.bytes - before.host_to_device.bytes <=
              rounds * from->count * sizeof(float));
  fail_unless_equals_uint64(after.device.made, before.device.made);
  fail_unless_equals_uint64(after.compilations, before.compilations);
  harness_free(harness);
}
GST_END_TEST

static void add_tests(TCase *tests) {
  int count = G_N_ELEMENTS(operators);
  tcase_add_loop_test(tests, a_payload_keeps_its_times, 0, count);
  tcase_add_loop_test(tests, on_the_frame_the_result_replaces_the_chosen_tensor, 0, count);
  tcase_add_loop_test(tests, a_frame_without_its_tensor_flows_on, 0, count);
  tcase_add_loop_test(tests, a_varying_first_dimension_follows_each_buffer, 0, count);
  tcase_add_loop_test(tests, a_buffer_may_be_in_pieces_at_odd_addresses, 0, count);
  tcase_add_test(tests, shape_gives_the_true_rows);
  tcase_add_test(tests, shape_sees_a_short_last_tensor);
  tcase_add_test(tests, a_result_on_the_frame_feeds_the_next_operator);
  tcase_add_loop_test(tests, dims_may_have_64_bits, 0, 4);
  tcase_add_loop_test(tests, tensors_stay_on_the_device_between_elements, 0, 8);
}

TEST_MAIN("transport", add_tests)
