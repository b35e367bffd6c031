/* hipmultinomial against its documented generator and counters, and against statistics. */
#include <math.h>

#include "array.h"

/* Philox4x32-10, from Salmon et al., "Parallel random numbers: as easy as 1, 2, 3". */
static void philox(guint32 words[4], guint32 key0, guint32 key1) {
  for (guint32 round = 0; round < 10; round++) {
    guint64 first = words[0] * G_GUINT64_CONSTANT(0xd2511f53);
    guint64 second = words[2] * G_GUINT64_CONSTANT(0xcd9e8d57);
    words[0] = (guint32)(second >> 32) ^ words[1] ^ (key0 + round * 0x9e3779b9);
    words[1] = (guint32)second;
    words[2] = (guint32)(first >> 32) ^ words[3] ^ (key1 + round * 0xbb67ae85);
    words[3] = (guint32)first;
  }
}

GST_START_TEST(the_reference_gives_random123s_known_answers)
{
  /* The counter, the key and the result. */
  guint32 answers[][10] = {
      {0, 0, 0, 0, 0, 0, 0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8},
      {~0U, ~0U, ~0U, ~0U, ~0U, ~0U, 0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd},
      {0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344, 0xa4093822, 0x299f31d0, 0xd16cfe09,
       0x94fdcceb, 0x5001e420, 0x24126ea1}};
  for (guint i = 0; i < G_N_ELEMENTS(answers); i++) {
    philox(answers[i], answers[i][4], answers[i][5]);
    fail_unless(memcmp(answers[i], answers[i] + 6, 4 * sizeof(guint32)) == 0);
  }
}
GST_END_TEST

typedef enum { LOGITS, PROBABILITIES, CDF, N_INPUTS } Input;
static const char *const input_names[N_INPUTS] = {"logits", "probabilities", "cdf"};

/* Sets a row to stand for these weights. */
static void set_weights(Array *array, int row, Input input, const double *weights) {
  double sum = 0;
  for (int i = 0; i < array->dims[1]; i++) {
    sum += weights[i];
    array_set(array, row * array->dims[1] + i,
              input == LOGITS ? log(weights[i]) - 3
              : input == CDF  ? sum
                              : weights[i]);
  }
}

/* Sums of whole weights are exact. An exponential is not, so with logits u may miss the drawn
 * class's interval by a rounding error. */
static void assert_draws(const Array *got, const Array *from, Input input, guint64 seed,
                         guint32 buffer) {
  gint64 classes = from->dims[1], samples = got->dims[1];
  g_autofree long double *sums = g_new0(long double, classes + 1);
  fail_unless_equals_string(got->type->name, "int32");
  fail_unless_equals_int64(got->dims[0], from->dims[0]);
  for (guint32 row = 0; row < from->dims[0]; row++) {
    for (int i = 0; i < classes; i++) {
      long double value = array_get(from, row * classes + i);
      sums[i + 1] = input == CDF ? value : sums[i] + (input == LOGITS ? expl(value) : value);
    }
    long double slack = input == LOGITS ? 1e-6L * sums[classes] : 0;
    for (guint32 sample = 0; sample < samples; sample++) {
      guint32 words[4] = {sample, row, buffer, 0};
      philox(words, (guint32)seed, (guint32)(seed >> 32));
      long double target = (words[0] * 0x1p-32L + words[1] * 0x1p-64L) * sums[classes];
      gint64 drawn = (gint64)array_get(got, row * samples + sample);
      if (drawn < 0 || drawn >= classes || sums[drawn] == sums[drawn + 1] ||
          target < sums[drawn] - slack || target >= sums[drawn + 1] + slack)
        fail("%s of %d classes, buffer %u, row %u, sample %u: %d is wrong", input_names[input],
             (int)classes, buffer, row, sample, (int)drawn);
    }
  }
}

GST_START_TEST(draws_follow_the_documented_counters)
{
  static const int sizes[][3] = {{3, 1, 2},     {70, 2, 1},    {9, 31, 33},
                                 {5, 256, 7},   {4, 257, 300}, {3, 1000, 4099},
                                 {2, 4097, 64}, {2, 50257, 5}, {2, 5001, 700}};
  static const char *const type_names[] = {"float32", "float16", "bfloat16", "float64"};
  Input input = __i__ % N_INPUTS;
  guint64 seed = G_GUINT64_CONSTANT(0x9e3779b97f4a7c15) * __i__;
  GstHarness *harness = harness_new("hipmultinomial name=counter input=%s seed=%" G_GUINT64_FORMAT,
                                    input_names[input], seed);
  g_autoptr(GRand) random = g_rand_new_with_seed(__i__);
  for (guint s = 0; s < G_N_ELEMENTS(sizes); s++) {
    int rows = sizes[s][0], classes = sizes[s][1];
    g_autoptr(Array) from = array_new("%s <%d,%d>", type_names[__i__ / N_INPUTS], rows, classes);
    g_autofree double *weights = g_new(double, classes);
    for (int row = 0; row < rows; row++) {
      for (int i = 0; i < classes; i++)
        weights[i] = g_rand_int_range(random, 0, 3) ? 0 : g_rand_int_range(random, 1, 100) / 64.0;
      weights[g_rand_int_range(random, 0, classes)] = 5;
      set_weights(from, row, input, weights);
    }
    g_object_set(harness_child(harness, "counter"), "samples", sizes[s][2], NULL);
    g_autoptr(Array) got = pass_array(harness, from);
    fail_unless_equals_int64(got->dims[1], sizes[s][2]);
    assert_draws(got, from, input, seed, s);
  }
  assert_invalid_rows(harness, 0);
  harness_free(harness);
}
GST_END_TEST

GST_START_TEST(weights_may_have_any_scale)
{
  static const double scales[] = {0x1p-149, 0x1p-128, 0x1p-60, 1, 0x1p60, 0x1p126};
  GstHarness *harness = harness_new("hipmultinomial input=probabilities samples=100");
  g_autoptr(Array) from = array_new("float32 <%d,5>", (int)G_N_ELEMENTS(scales));
  for (int row = 0; row < from->dims[0]; row++) {
    double s = scales[row];
    set_weights(from, row, PROBABILITIES, (double[]){3 * s, 0, s, 3 * s, -0.0});
  }
  g_autoptr(Array) got = pass_array(harness, from);
  assert_draws(got, from, PROBABILITIES, 0, 0);

  g_autoptr(Array) whole = array_of("uint8 <1,4>", "255 0 1 200");
  g_autoptr(Array) got_whole = pass_array(harness, whole);
  assert_draws(got_whole, whole, PROBABILITIES, 0, 1);
  harness_free(harness);
}
GST_END_TEST

/* Whole stretches have no weight or next to none, and then one of those has a NaN. */
GST_START_TEST(long_rows_with_uneven_weights)
{
  enum { CLASSES = 9000 };
  static const double scales[] = {0, 1e-20, 1, 0, 1e-3, 0.3};
  GstHarness *harness =
      harness_new("hipmultinomial name=counter input=%s samples=300", input_names[__i__]);
  g_autoptr(Array) from = array_new("float32 <1,%d>", CLASSES);
  g_autofree double *weights = g_new(double, CLASSES);
  for (int i = 0; i < CLASSES; i++)
    weights[i] = scales[i * G_N_ELEMENTS(scales) / CLASSES] * (i % 7);
  set_weights(from, 0, __i__, weights);
  g_autoptr(Array) got = pass_array(harness, from);
  assert_draws(got, from, __i__, 0, 0);

  array_set(from, 10, NAN);
  g_autoptr(Array) refused = pass_array(harness, from);
  fail_unless(array_get(refused, 0) == -1 && array_get(refused, 299) == -1);
  assert_invalid_rows(harness, 1);
  harness_free(harness);
}
GST_END_TEST

GST_START_TEST(large_logits_do_not_overflow)
{
  GstHarness *harness = harness_new("hipmultinomial samples=3");
  g_autoptr(Array) from = array_of("float32 <3,3>", "1e30 3e38 -3e38 -9000 -9500 -inf 0 500 1000");
  g_autoptr(Array) got = pass_array(harness, from);
  assert_array(got, "int32 <3,3>", "1 1 1 0 0 0 2 2 2");
  harness_free(harness);
}
GST_END_TEST

GST_START_TEST(passes_chi_square)
{
  static const double weights[] = {0, 1, 2, 0, 0, 3, 50, 8, 13, 0.5, 21, 1.5, 0};
  enum { CLASSES = G_N_ELEMENTS(weights), ROWS = 50, SAMPLES = 400, BUFFERS = 5 };
  GstHarness *harness =
      harness_new("hipmultinomial input=%s samples=%d seed=7", input_names[__i__], SAMPLES);
  g_autoptr(Array) from = array_new("float32 <%d,%d>", ROWS, CLASSES);
  for (int row = 0; row < ROWS; row++)
    set_weights(from, row, __i__, weights);
  int counts[CLASSES] = {0};
  for (int buffer = 0; buffer < BUFFERS; buffer++) {
    g_autoptr(Array) got = pass_array(harness, from);
    for (int i = 0; i < got->count; i++)
      counts[MIN(array_get_bits(got, i), CLASSES - 1)]++;
  }
  double chi_square = 0;
  for (int i = 0; i < CLASSES; i++) {
    double expected = weights[i] / 100 * ROWS * SAMPLES * BUFFERS;
    fail_unless(expected > 0 || counts[i] == 0, "Class %d has no weight, and was drawn", i);
    chi_square += expected > 0 ? pow(counts[i] - expected, 2) / expected : 0;
  }
  /* The 0.1% and 99.9% points for 8 degrees of freedom. */
  fail_unless(chi_square > 0.857 && chi_square < 26.12, "Chi-square is %g", chi_square);
  harness_free(harness);
}
GST_END_TEST

GST_START_TEST(bad_rows_give_minus_one_and_are_counted)
{
  static const char *const rows[N_INPUTS] = {
      "-inf -inf -inf -inf 1 -inf 1 nan 2 0 inf 0 -nan 1 1",
      "0 0 -0 0 1 0 1 nan 2 0 inf 0 5 -1e-30 1",
      "0 0 0 0 1 1 1 nan 2 0 1 inf 1 3 2",
  };
  GstHarness *harness =
      harness_new("hipmultinomial name=counter samples=2 input=%s", input_names[__i__]);
  g_autoptr(Array) from = array_of("float32 <5,3>", rows[__i__]);
  for (guint64 buffer = 1; buffer <= 2; buffer++) {
    g_autoptr(Array) got = pass_array(harness, from);
    assert_array(got, "int32 <5,2>", "-1 -1 1 1 -1 -1 -1 -1 -1 -1");
    assert_invalid_rows(harness, 4 * buffer);
  }
  harness_free(harness);
}
GST_END_TEST

GST_START_TEST(a_long_bad_row_with_many_samples_counts_once)
{
  GstHarness *harness = harness_new("hipmultinomial name=counter samples=10000");
  g_autoptr(Array) from = array_new("float32 <40001>"), expected = array_new("int32 <1,10000>");
  array_set(from, 40000, NAN);
  memset(expected->data, 0xff, expected->count * sizeof(gint32));
  g_autoptr(Array) got = pass_array(harness, from);
  assert_same(got, expected, "a NaN at the end");
  assert_invalid_rows(harness, 1);
  harness_free(harness);
}
GST_END_TEST

static gboolean draws_again(GstHarness *harness, const Array *from, const Array *before) {
  g_autoptr(Array) got = pass_array(harness, from);
  return memcmp(got->data, before->data, got->count * sizeof(gint32)) == 0;
}

GST_START_TEST(a_seed_repeats_and_buffers_differ)
{
  GstHarness *harness = harness_new("hipmultinomial name=draw samples=16 seed=5");
  GstHarness *twin = harness_new("hipmultinomial samples=16 seed=5");
  g_autoptr(Array) from = array_new("float32 <1,100>");
  g_autoptr(Array) first = pass_array(harness, from);
  fail_unless(draws_again(twin, from, first));
  fail_if(draws_again(harness, from, first));

  g_object_set(harness_child(harness, "draw"), "seed", G_GUINT64_CONSTANT(0x100000005), NULL);
  fail_if(draws_again(harness, from, first));
  g_object_set(harness_child(harness, "draw"), "seed", G_GUINT64_CONSTANT(5), NULL);
  fail_unless(draws_again(harness, from, first));

  gst_element_set_state(twin->element, GST_STATE_READY);
  gst_harness_play(twin);
  fail_unless(draws_again(twin, from, first));
  harness_free(harness);
  harness_free(twin);
}
GST_END_TEST

static void add_tests(TCase *tests) {
  tcase_add_test(tests, the_reference_gives_random123s_known_answers);
  tcase_add_loop_test(tests, draws_follow_the_documented_counters, 0, 4 * N_INPUTS);
  tcase_add_test(tests, weights_may_have_any_scale);
  tcase_add_loop_test(tests, long_rows_with_uneven_weights, 0, N_INPUTS);
  tcase_add_test(tests, large_logits_do_not_overflow);
  tcase_add_loop_test(tests, passes_chi_square, 0, N_INPUTS);
  tcase_add_loop_test(tests, bad_rows_give_minus_one_and_are_counted, 0, N_INPUTS);
  tcase_add_test(tests, a_long_bad_row_with_many_samples_counts_once);
  tcase_add_test(tests, a_seed_repeats_and_buffers_differ);
}

TEST_MAIN("multinomial", add_tests)
