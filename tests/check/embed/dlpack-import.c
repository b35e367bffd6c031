/* An application's tensor in a pipeline. */
#include "app.h"

static const float values[] = {1, 7, 3, 2, 0, 2, 1, 9, 5, 4, 3, 2};

static void assert_winners(GstSample *sample) {
  gint64 winners[3];
  fail_unless_equals_int(gst_buffer_extract(gst_sample_get_buffer(sample), 0, winners, 99),
                         sizeof winners);
  fail_unless(winners[0] == 1 && winners[1] == 3 && winners[2] == 0);
}

/* The values are written late, and spoilt as soon as they are given back. */
static void expect_argmax(const char *properties, gsize offset) {
  GstHarness *harness = harness_new("hipargmax axis=1 %s", properties);
  for (int i = 0; i < 2; i++) {
    g_autoptr(Offer) offer = offer_new(values, 3, 4, offset);
    g_autoptr(GstSample) result = pass_sample(harness, sample_of(offer, NULL));
    app_set_device(0);
    fail_unless_equals_int(offer->deleted, 1);
    assert_winners(result);
  }
  harness_free(harness);
}

GST_START_TEST(test_any_offset)
{
  expect_argmax("", 4 * __i__);
}
GST_END_TEST

GST_START_TEST(test_element_on_the_cpu)
{
  expect_argmax("backend=cpu", 0);
}
GST_END_TEST

GST_START_TEST(test_tensor_on_the_cpu)
{
  GstHarness *harness = harness_new("hipargmax axis=1");
  DLManagedTensorVersioned managed = {
      .version = {1, 0},
      .dl_tensor = {(void *)values, {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, (int64_t[]){3, 4}, NULL, 0}};
  g_autoptr(GstSample) result =
      pass_sample(harness, gst_hip_vision_sample_from_dlpack(&managed, NULL, NULL, 42, NULL));
  assert_winners(result);
  fail_unless_equals_uint64(GST_BUFFER_PTS(gst_sample_get_buffer(result)), 42);
  harness_free(harness);
}
GST_END_TEST

GST_START_TEST(test_element_on_another_gpu)
{
  GstHarness *harness = harness_new("hipargmax axis=1 device-id=1");
  app_set_device(0);
  g_autoptr(Offer) offer = offer_new(values, 3, 4, 0);
  g_autoptr(GstSample) result = pass_sample(harness, sample_of(offer, NULL));
  assert_winners(result);
  harness_free(harness);
}
GST_END_TEST

GST_START_TEST(test_nothing_is_copied)
{
  GstHarness *harness = harness_new("hipargmax axis=1");
  g_autoptr(Offer) offer = offer_new(values, 3, 4, 16);
  HipsimCounters before = app.simulator->counters();
  g_autoptr(GstSample) sample = sample_of(offer, NULL);
  g_autoptr(GstSample) result = pass_sample(harness, gst_sample_ref(sample));
  HipsimCounters after = app.simulator->counters();
  fail_unless(after.launches > before.launches && after.host_waits == before.host_waits);
  fail_unless(after.host_to_device.copies == before.host_to_device.copies &&
              after.device_to_host.copies == before.device_to_host.copies &&
              after.device_to_device.copies == before.device_to_device.copies);
  assert_winners(result);
  harness_free(harness);
}
GST_END_TEST

GST_START_TEST(test_elements_do_not_write_to_it)
{
  const float dim[] = {0.25f, 0.25f, 0.25f, 0.25f};
  GstHarness *harness = harness_new("hipbrightness alpha=2");
  g_autoptr(Offer) offer = offer_new(dim, 1, 4, 0);
  memcpy(offer->dims, (int64_t[]){1, 2, 2}, 3 * sizeof(int64_t));
  offer->managed.dl_tensor.ndim = 3;
  offer->managed.dl_tensor.strides = NULL;
  g_autoptr(GstSample) result = pass_sample(harness, sample_of(offer, NULL));
  float bright;
  fail_unless_equals_int(offer->deleted, 1);
  gst_buffer_extract(gst_sample_get_buffer(result), 0, &bright, sizeof bright);
  fail_unless_equals_float(bright, 0.5);
  harness_free(harness);
}
GST_END_TEST

GST_START_TEST(test_types_both_ways)
{
  const struct {
    const char *name;
    DLDataType type;
  } types[] = {
      {"uint8", {kDLUInt, 8, 1}},     {"int8", {kDLInt, 8, 1}},
      {"uint16", {kDLUInt, 16, 1}},   {"int16", {kDLInt, 16, 1}},
      {"uint32", {kDLUInt, 32, 1}},   {"int32", {kDLInt, 32, 1}},
      {"uint64", {kDLUInt, 64, 1}},   {"int64", {kDLInt, 64, 1}},
      {"float16", {kDLFloat, 16, 1}}, {"bfloat16", {kDLBfloat, 16, 1}},
      {"float32", {kDLFloat, 32, 1}}, {"float64", {kDLFloat, 64, 1}},
      {"bool", {kDLBool, 8, 1}},
  };
  for (guint i = 0; i < G_N_ELEMENTS(types); i++) {
    g_autoptr(Offer) offer = offer_new(values, 1, 12, 8);
    offer->dims[1] = 6;
    offer->managed.dl_tensor.dtype = types[i].type;
    GstSample *sample = sample_of(offer, NULL);
    g_autofree char *text =
        g_strdup_printf("tensor/strided,type=%s,dims=<1,6>,dims-order=row-major", types[i].name);
    g_autoptr(GstCaps) caps = gst_caps_from_string(text);
    fail_unless(gst_caps_is_equal(gst_sample_get_caps(sample), caps));
    GstHipVisionTensor *tensor = tensor_of(sample);
    DLManagedTensorVersioned *managed = export(tensor, 0);
    gst_hip_vision_tensor_unref(tensor);
    gst_sample_unref(sample);
    fail_if(memcmp(&managed->dl_tensor.dtype, &types[i].type, sizeof(DLDataType)));
    fail_unless(managed->dl_tensor.data == (guint8 *)offer->memory + 8);
    fail_unless_equals_int(offer->deleted, 0);
    managed->deleter(managed);
  }
}
GST_END_TEST

/* Breaks @offer in its @way, and returns the words for that. */
static const char *spoil(Offer *offer, int way) {
  DLTensor *tensor = &offer->managed.dl_tensor;
  switch (way) {
  case 0:
    return offer->strides[0] = 1, offer->strides[1] = 3, "contiguous";
  case 1:
    return offer->strides[0] = 0, "contiguous";
  case 2:
    return tensor->byte_offset = 2, "aligned";
  case 3:
    return tensor->data = NULL, "no address";
  case 4:
    return tensor->dtype.code = kDLComplex, "type";
  case 5:
    return tensor->dtype.lanes = 4, "4 lanes";
  case 6:
    return tensor->ndim = 9, "limit is 8";
  case 7:
    return offer->dims[1] = 0, "Dimension 1";
  case 8:
    return offer->dims[0] = offer->dims[1] = G_MAXINT64, "64 GiB";
  case 9:
    return tensor->device.device_type = kDLVulkan, "type 7";
  case 10:
    return tensor->device = (DLDevice){kDLROCM, 99}, "GPU 99";
  default:
    return offer->managed.version.major = 2, "DLPack 2";
  }
}

GST_START_TEST(test_refusals_give_it_back)
{
  g_autoptr(Offer) offer = offer_new(values, 3, 4, 0);
  const char *words = spoil(offer, __i__);
  GError *error = NULL;
  fail_if(gst_hip_vision_sample_from_dlpack(&offer->managed, app.stream, NULL, 0, &error));
  assert_error(&error, words);
}
GST_END_TEST

GST_START_TEST(test_no_rows)
{
  GstHarness *harness = harness_new("hipargmax axis=1");
  g_autoptr(Offer) offer = offer_new(values, 3, 4, 0);
  offer->dims[0] = 0;
  g_autoptr(GstSample) result = pass_sample(harness, sample_of(offer, NULL));
  g_autoptr(GstHipVisionTensor) tensor = tensor_of(result);
  DLManagedTensorVersioned *managed = export(tensor, GST_HIP_VISION_EXPORT_COPY);
  fail_unless(managed->dl_tensor.shape[0] == 0 && !managed->dl_tensor.data);
  managed->deleter(managed);
  harness_free(harness);
}
GST_END_TEST

static void add_tests(TCase *tests) {
  use_app(tests);
  tcase_add_loop_test(tests, test_any_offset, 0, 5);
  tcase_add_test(tests, test_element_on_the_cpu);
  tcase_add_test(tests, test_tensor_on_the_cpu);
  tcase_add_test(tests, test_elements_do_not_write_to_it);
  tcase_add_test(tests, test_types_both_ways);
  tcase_add_loop_test(tests, test_refusals_give_it_back, 0, 12);
  tcase_add_test(tests, test_no_rows);
  if (test_backend() == ON_SIMULATOR) {
    tcase_add_test(tests, test_element_on_another_gpu);
    tcase_add_test(tests, test_nothing_is_copied);
  }
}

TEST_MAIN("dlpack-import", add_tests)
