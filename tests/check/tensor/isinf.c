/* hipisinf against the C library's classification. */
#include <math.h>

#include "array.h"

/* @wanted has a bit each for +Inf, -Inf and NaN. */
static void check(GstHarness *harness, const Array *from, int wanted) {
  g_object_set(harness_child(harness, "isinf"), "detect-positive", wanted & 1, "detect-negative",
               wanted >> 1 & 1, "detect-nan", wanted >> 2, NULL);
  g_autofree char *description = array_describe(from);
  g_autoptr(Array) expected = array_new("bool%s", strchr(description, ' '));
  guint64 count = 0, reported = 0;
  for (gint64 i = 0; i < from->count; i++) {
    long double value = array_get(from, i);
    int kind = isnan(value) ? 4 : !isinf(value) ? 0 : value > 0 ? 1 : 2;
    count += expected->data[i] = (kind & wanted) != 0;
  }
  g_autoptr(Array) got = pass_array(harness, from);
  assert_same(got, expected, description);

  g_autoptr(GstStructure) report = pop_report(harness_bus(harness));
  fail_unless_equals_int(report != NULL, count > 0);
  fail_unless(!report || gst_structure_get_uint64(report, "count", &reported));
  fail_unless_equals_uint64(reported, count);
}

GST_START_TEST(any_size_and_choice)
{
  static const char *const shapes[] = {"",     "1",      "3",       "7",    "8",     "15",
                                       "17",   "2,3,11", "255",     "1025", "4096",  "8191",
                                       "8193", "16387",  "3,33333", "1,1",  "262147"};
  GstHarness *harness = harness_new("hipisinf name=isinf");
  g_autoptr(GRand) random = g_rand_new_with_seed(__i__);
  for (guint s = 0; s < G_N_ELEMENTS(shapes); s++) {
    g_autoptr(Array) from = array_new("%s <%s>", types[__i__].name, shapes[s]);
    for (gint64 i = 0; i < from->count; i++)
      array_set_bits(from, i, (g_rand_boolean(random) ? edge_bits : any_bits)(from->type, random));
    for (int wanted = from->count < 5000 ? 0 : 7; wanted < 8; wanted++)
      check(harness, from, wanted);
  }
  harness_free(harness);
}
GST_END_TEST

GST_START_TEST(counts_each_buffer_alone)
{
  GstHarness *harness = harness_new("hipisinf name=isinf");
  g_autoptr(Array) from = array_new("%s <%d>", types[__i__].name,
                                    test_backend() == ON_GPU ? (1 << 23) + 5 : (1 << 15) + 5);
  check(harness, from, 3);
  array_set(from, from->count - 1, -INFINITY);
  check(harness, from, 3);
  for (gint64 i = 0; i < from->count; i++)
    array_set(from, i, INFINITY);
  check(harness, from, 3);
  check(harness, from, 2);
  harness_free(harness);
}
GST_END_TEST

GST_START_TEST(every_16_bit_value)
{
  GstHarness *harness = harness_new("hipisinf name=isinf");
  g_autoptr(Array) from = array_new("%s <65536>", types[__i__].name);
  for (int i = 0; i < from->count; i++)
    array_set_bits(from, i, i);
  for (int wanted = 1; wanted < 8; wanted *= 2)
    check(harness, from, wanted);
  harness_free(harness);
}
GST_END_TEST

GST_START_TEST(finds_infinities_by_default_and_says_when)
{
  GstHarness *harness = harness_new("hipisinf");
  g_autoptr(Array) from = array_of("float16 <4>", "inf nan 65504 -inf");
  send_caps(harness, tensor_caps("float16 <4>"));
  for (guint64 second = 1; second < 3; second++) {
    GstBuffer *buffer = array_to_buffer(from);
    GST_BUFFER_PTS(buffer) = second * GST_SECOND;
    g_autoptr(Array) got = pass_payload(harness, buffer);
    assert_array(got, "bool <4>", "1 0 0 1");
    g_autoptr(GstStructure) report = pop_report(harness_bus(harness));
    g_autoptr(GstStructure) expected =
        gst_structure_new("hipisinf", "count", G_TYPE_UINT64, (guint64)2, "pts", G_TYPE_UINT64,
                          second * GST_SECOND, NULL);
    fail_unless(gst_structure_is_equal(report, expected));
  }
  harness_free(harness);
}
GST_END_TEST

static void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, any_size_and_choice, FIRST_FLOAT_TYPE, N_TYPES);
  tcase_add_loop_test(tests, counts_each_buffer_alone, FIRST_FLOAT_TYPE, N_TYPES);
  tcase_add_loop_test(tests, every_16_bit_value, FIRST_FLOAT_TYPE, FIRST_FLOAT_TYPE + 2);
  tcase_add_test(tests, finds_infinities_by_default_and_says_when);
}

TEST_MAIN("isinf", add_tests)
