/* A wrong axis, type, size or tensor is one bus error that gives the values. */
#include "frame.h"

#define TENSOR "tensor/strided,type="

static const struct {
  const char *caps;
  int bytes;
  const char *element, *texts[3];
} payloads[] = {
    {TENSOR "float32,dims=<2,3>", 24, "hipargmax axis=2", {"axis 2", "float32 [2,3]"}},
    {TENSOR "float32,dims=<2,3>", 24, "hipargmax axis=-3", {"axis -3", "rank 2"}},
    {TENSOR "float32,dims=<2,3>", 24, "hipargmax axis=-2147483648", {"axis -2147483648"}},
    {TENSOR "float32,dims=<>", 4, "hipargmax", {"axis 0", "rank 0"}},
    {TENSOR "float32,dims=<257>", 1028, "hipargmax index-type=uint8", {"uint8", "255", "257"}},
    {TENSOR "float32,dims=<0>", 1200, "hipargmax index-type=uint8", {"uint8", "255", "300"}},
    {TENSOR "int8,dims=<(gint64)2147483649>", 1, "hipargmax index-type=int32", {"2147483649"}},
    {TENSOR "float32,dims=<0,3>", 0, "hipargmax", {"empty", "[0,3]"}},
    {TENSOR "float32,dims=<0>", 0, "hipclassify", {"[0]", "classes"}},
    {TENSOR "float32,dims=<0>", 0, "hipmultinomial", {"[0]", "classes"}},
    {TENSOR "float32,dims=<2,3>", 23, "hipargmax", {"23 bytes", "24 bytes"}},
    {TENSOR "float32,dims=<2,3>", 12, "hipisinf", {"12 bytes", "24 bytes"}},
    {TENSOR "float32,dims=<2,3>", 48, "hipshape", {"48 bytes", "24 bytes"}},
    {TENSOR "float32,dims=<2,3>", 0, "hipclassify", {" 0 bytes", "24 bytes"}},
    {TENSOR "float32,dims=<0,3>", 25, "hipmultinomial", {"25 bytes", "multiple of 12"}},
    {TENSOR "int32,dims=<6>", 24, "hipisinf", {"int32 [6]", "float32"}},
    {TENSOR "float32,dims=<1,2,3>", 24, "hipmultinomial", {"[1,2,3]", "[rows,classes]"}},
    {TENSOR "float32,dims=<1,2,3>", 24, "hipclassify", {"[1,2,3]", "[rows,classes]"}},
    {TENSOR "float32,dims=<1,16777217>", 4, "hipclassify", {"16777217", "16777216 classes"}},
    {TENSOR "int8,dims=<1,4>", 4, "hipclassify", {"int8 [1,4]", "activation=none"}},
    {TENSOR "float128,dims=<2>", 32, "hipshape", {"float128", "float32"}},
    {TENSOR "float32", 4, "hipshape", {"need dims"}},
    {TENSOR "float32,dims=<2,0>", 4, "hipshape", {"above 0", "2, 0"}},
    {TENSOR "float32,dims=<-1,2>", 8, "hipshape", {"above 0", "-1, 2"}},
    {TENSOR "float32,dims=<1.5>", 4, "hipshape", {"whole numbers", "1.5"}},
    {TENSOR "float32,dims=<true>", 4, "hipshape", {"whole numbers", "true"}},
    {TENSOR "uint8,dims=<1,1,1,1,1,1,1,1,1>", 1, "hipshape", {"limit of 8"}},
    {TENSOR "uint8,dims=<65536,65536,65536,65536>", 0, "hipargmax", {"65536,65536", "64 GiB"}},
    {TENSOR "uint8,dims=<2,2>,dims-order=col-major", 4, "hipargmax", {"col-major", "row-major"}},
    {TENSOR "uint8,dims=<2,2>,layout=nchw", 4, "hipshape", {"nchw", "planar"}},
    {TENSOR "float32,dims=<6>", 24, "hipargmax ! " TENSOR "int32", {"int64", "int32"}},
    {"video/x-raw,format=GRAY8,width=4,height=4", 16, "hipclassify", {"no tensor"}},
};

GST_START_TEST(a_wrong_stream_is_one_error)
{
  GstElement *pipeline = pipeline_new("appsrc name=source caps=\"%s\" ! %s ! fakesink async=false",
                                      payloads[__i__].caps, payloads[__i__].element);
  g_autoptr(GstElement) source = gst_bin_get_by_name(GST_BIN(pipeline), "source");
  gst_element_set_state(pipeline, GST_STATE_PLAYING);
  GstFlowReturn flow;
  for (int i = 0; i < 2; i++) {
    g_autoptr(GstBuffer) buffer = gst_buffer_new_allocate(NULL, payloads[__i__].bytes, NULL);
    g_signal_emit_by_name(source, "push-buffer", buffer, &flow);
  }
  g_signal_emit_by_name(source, "end-of-stream", &flow);

  /* The end follows every error. */
  GstBus *bus = pipeline_bus(pipeline);
  g_autoptr(GstBus) errors = gst_bus_new();
  GstMessage *message;
  while (
      (message = gst_bus_timed_pop_filtered(bus, PATIENCE, GST_MESSAGE_ERROR | GST_MESSAGE_EOS)) &&
      GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR)
    gst_bus_post(errors, message);
  fail_unless(message && gst_bus_have_pending(errors), "The stream was not refused");
  gst_message_unref(message);
  const char *const *texts = payloads[__i__].texts;
  expect_error(errors, texts[0], texts[1], texts[2], NULL);
  pipeline_free(pipeline);
}
GST_END_TEST

GST_START_TEST(several_tensors_need_a_choice)
{
  GstHarness *harness = harness_new("hipargmax %s", __i__ ? "tensor=masks" : "");
  send_frame_caps(harness, "boxes", "float32 <1,4>", "scores", "float32 <1,2>", NULL);
  fail_unless_equals_int(gst_harness_push(harness, frame_new(NULL)), GST_FLOW_ERROR);
  expect_error(harness_bus(harness), "property tensor", "boxes, scores", __i__ ? "masks" : NULL,
               NULL);
  harness_free(harness);
}
GST_END_TEST

GST_START_TEST(a_tensor_unlike_its_caps_is_refused)
{
  static const char *const cases[][2] = {{"float32 <1,5>", "float32 [1,5]"},
                                         {"int32 <1,4>", "int32 [1,4]"},
                                         {"float32 <4>", "float32 [4]"},
                                         {"float32 <1,4>", "15 bytes"}};
  GstHarness *harness = harness_new("hipclassify");
  g_autoptr(Array) tensor = array_new("%s", cases[__i__][0]);
  send_frame_caps(harness, ID_LOGITS, "float32 <1,4>", NULL);
  GstBuffer *frame = frame_new(ID_LOGITS, tensor, NULL);
  gst_buffer_set_size(gst_buffer_get_tensor_meta(frame)->tensors[0]->data, 15);
  end_with_refusal(harness, frame, cases[__i__][1], "float32 [1,4]");
}
GST_END_TEST

GST_START_TEST(no_rows_are_no_fault)
{
  static const char *const cases[][2] = {
      {"hipclassify", "float32 <0,5>"},    {"hipargmax axis=1", "float32 <0,5>"},
      {"hipmultinomial", "float32 <0,5>"}, {"hipisinf", "float32 <0,5>"},
      {"hipshape", "float32 <0,5>"},       {"hipdetect", "float32 <0,84,84>"},
      {"hipbrightness", "uint8 <0,3,4,4>"}};
  GstHarness *harness = harness_new("%s", cases[__i__ / 2][0]);
  send_caps(harness, tensor_caps(cases[__i__ / 2][1]));
  GstBuffer *empty = gst_buffer_new();
  if (__i__ % 2)
    gst_buffer_append_memory(empty, gst_allocator_alloc(NULL, 0, NULL));
  g_autoptr(GstBuffer) result = pass_buffer(harness, empty);
  if (!g_str_equal(cases[__i__ / 2][0], "hipshape"))
    fail_unless_equals_int(gst_buffer_get_size(result), 0);
  fail_if(pop_report(harness_bus(harness)));
  harness_free(harness);
}
GST_END_TEST

static void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, a_wrong_stream_is_one_error, 0, G_N_ELEMENTS(payloads));
  tcase_add_loop_test(tests, no_rows_are_no_fault, 0, 14);
  tcase_add_loop_test(tests, several_tensors_need_a_choice, 0, 2);
  tcase_add_loop_test(tests, a_tensor_unlike_its_caps_is_refused, 0, 4);
}

TEST_MAIN("refusals", add_tests)
