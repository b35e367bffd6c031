/* hipargmax against a plain search, on seeded tensors of every type and regime. */
#include <math.h>

#include "array.h"

typedef struct {
  gboolean minimum, last, keepdims;
  const char *index_type;
  int axis;
} Settings;

static gboolean overtakes(const Settings *settings, long double value, long double best) {
  if (isnan(value) || isnan(best))
    return isnan(value) && (!isnan(best) || settings->last);
  if (value == best)
    return settings->last;
  return settings->minimum ? value < best : value > best;
}

static Array *reference(const Settings *settings, const Array *from) {
  int axis = (settings->axis + from->rank) % from->rank;
  gint64 length = from->dims[axis], inner = 1;
  g_autoptr(GString) dims = g_string_new(NULL);
  for (int i = 0; i < from->rank; i++) {
    inner *= i > axis ? from->dims[i] : 1;
    if (i != axis || settings->keepdims)
      g_string_append_printf(dims, "%s%d", dims->len ? "," : "",
                             i == axis ? 1 : (int)from->dims[i]);
  }
  Array *to = array_new("%s <%s>", settings->index_type, dims->str);
  for (gint64 output = 0; output < to->count; output++) {
    gint64 first = output / inner * length * inner + output % inner;
    long double best = array_get(from, first);
    for (gint64 i = 1; i < length; i++) {
      long double value = array_get(from, first + i * inner);
      if (overtakes(settings, value, best)) {
        best = value;
        array_set_bits(to, output, i);
      }
    }
  }
  return to;
}

typedef enum { NUMBERS, TIES, EDGES, RARE_EDGES, ZEROS, CONSTANT, N_FILLS } Fill;

static void fill(Array *array, Fill kind, gint64 length, GRand *random) {
  const Type *type = array->type;
  guint64 constant = edge_bits(type, random), sign = sign_bit(type);
  /* Neighbours, which a comparison in a narrower type would take for equal. */
  guint64 near = any_bits(type, random) & ~(guint64)3;
  for (gint64 i = 0; i < array->count; i++) {
    guint64 bits = any_bits(type, random);
    if (kind == EDGES || (kind == RARE_EDGES && g_rand_double(random) * (double)length < 4))
      bits = edge_bits(type, random);
    else if (kind == TIES)
      bits = near | (bits & 3);
    else if (kind == ZEROS)
      bits &= sign;
    else if (kind == CONSTANT)
      bits = constant;
    else if (type->fraction_bits) /* without the exponent's lowest bit, it is finite */
      bits &= ~(G_GUINT64_CONSTANT(1) << type->fraction_bits);
    array_set_bits(array, i, bits);
  }
}

static void check(GstHarness *harness, Settings settings, Array *from, Fill kind, GRand *random) {
  gint64 length = from->dims[(settings.axis + from->rank) % from->rank];
  if (length > 256 && g_str_equal(settings.index_type, "uint8"))
    settings.index_type = "int64";
  fill(from, kind, length, random);

  /* The caps go first, with an axis and an index type that suit any. */
  GObject *element = harness_child(harness, "argmax");
  g_autofree char *description = array_describe(from);
  g_object_set(element, "axis", 0, NULL);
  if (g_str_equal(settings.index_type, "int64") || from->dims[0] > 256)
    gst_util_set_object_arg(element, "index-type", "int64");
  send_caps(harness, tensor_caps(description));
  g_object_set(element, "axis", settings.axis, "keepdims", settings.keepdims, NULL);
  gst_util_set_object_arg(element, "index-type", settings.index_type);

  g_autofree char *context =
      g_strdup_printf("%s, axis %d, %s, %s index, fill %d", description, settings.axis,
                      settings.minimum ? "min" : "max", settings.last ? "last" : "first", kind);
  g_autoptr(Array) got = pass_array(harness, from), expected = reference(&settings, from);
  assert_same(got, expected, context);
}

/* Each type, mode, tie rule and index size is a kernel to compile. A device's compiler is
 * slow, so there a type takes two of the four variants, and float32 all. */
#define N_VARIANTS 4

static GstHarness *harness_for(int number, Settings *settings, const Type **type) {
  static const char *const index_types[] = {"int64", "int32", "uint8", "uint32"};
  int variant = number % N_VARIANTS, t = number / N_VARIANTS;
  *type = &types[t];
  *settings = (Settings){.minimum = variant / 2, .last = variant % 2, .index_type = "int64"};
  if (test_backend() == ON_CPU || g_str_equal(types[t].name, "float32"))
    settings->index_type = index_types[(t + variant) % 4];
  return harness_new("hipargmax name=argmax mode=%s select-last-index=%d",
                     settings->minimum ? "min" : "max", settings->last);
}

static int n_combinations(void) {
  return test_backend() != ON_CPU ? 2 * N_TYPES + 2 : N_VARIANTS * N_TYPES;
}

static int combination(int i) {
  if (test_backend() == ON_CPU)
    return i;
  int t = i < 2 * N_TYPES ? i / 2 : FIRST_FLOAT_TYPE + 2;
  int first = (t + (i >= 2 * N_TYPES)) % 2;
  return t * N_VARIANTS + (i % 2 ? 3 - first : first);
}

GST_START_TEST(any_rank_and_axis)
{
  Settings settings;
  const Type *type;
  GstHarness *harness = harness_for(combination(__i__), &settings, &type);
  g_autoptr(GRand) random = g_rand_new_with_seed(__i__);
  for (int round = 0; round < 2 * MAX_RANK; round++) {
    int rank = 1 + round % MAX_RANK, longest = 1 + (int)pow(600, 1.0 / rank);
    g_autoptr(GString) dims = g_string_new(NULL);
    for (int i = 0; i < rank; i++)
      g_string_append_printf(dims, "%s%d", i ? "," : "", g_rand_int_range(random, 1, longest + 1));
    g_autoptr(Array) from = array_new("%s <%s>", type->name, dims->str);
    settings.axis = g_rand_int_range(random, -rank, rank);
    settings.keepdims = g_rand_boolean(random);
    check(harness, settings, from, round % N_FILLS, random);
  }
  harness_free(harness);
}
GST_END_TEST

/* Outer size, axis and inner size. */
static const char *const regimes[] = {
    /* A strided axis, with inner sizes that are whole 16-byte chunks, and that are not. */
    "1,21,1024", "2,2,4112", "3,19,48", "1,21,1089", "2,7,1023", "3,150,17", "37,3,2", "5,33,3",
    /* A long strided axis with few outputs. */
    "1,3001,16", "2,1500,5",
    /* A short contiguous axis. */
    "300,1,1", "1000,2,1", "777,3,1", "513,4,1", "300,16,1", "259,21,1", "130,80,1", "67,91,1",
    "9,256,1",
    /* A long one. */
    "5,257,1", "7,1000,1", "3,1025,1", "2,4096,1", "3,8191,1", "2,32003,1"};

/* Large enough that a GPU's threads loop, and its rows are cut into parts. */
static const char *const large_regimes[] = {"1,21,66049",  "2,19,32768", "40000,21,1", "8400,80,1",
                                            "1024,1000,1", "8,128256,1", "1,100003,7"};

GST_START_TEST(every_regime)
{
  Settings settings;
  const Type *type;
  GstHarness *harness = harness_for(combination(__i__), &settings, &type);
  g_autoptr(GRand) random = g_rand_new_with_seed(__i__);
  settings.axis = 1;
  for (guint i = 0; i < G_N_ELEMENTS(regimes); i++) {
    g_autoptr(Array) from = array_new("%s <%s>", type->name, regimes[i]);
    for (int k = 0; k < (test_backend() == ON_GPU ? N_FILLS : 2); k++)
      check(harness, settings, from, (__i__ + i + k) % N_FILLS, random);
  }
  for (guint i = 0; i < G_N_ELEMENTS(large_regimes) && test_backend() == ON_GPU; i++) {
    g_autoptr(Array) from = array_new("%s <%s>", type->name, large_regimes[i]);
    check(harness, settings, from, (__i__ + i) % N_FILLS, random);
  }
  harness_free(harness);
}
GST_END_TEST

GST_START_TEST(one_huge_row)
{
  Settings settings;
  const Type *type;
  GstHarness *harness = harness_for(combination(__i__), &settings, &type);
  g_autoptr(GRand) random = g_rand_new_with_seed(__i__);
  g_autoptr(Array) from =
      array_new("%s <%d>", type->name, (test_backend() == ON_GPU ? 1 << 21 : 1 << 17) + __i__);
  check(harness, settings, from, __i__ % 2 ? NUMBERS : RARE_EDGES, random);
  check(harness, settings, from, __i__ % 2 ? CONSTANT : TIES, random);
  harness_free(harness);
}
GST_END_TEST

/* A winner in a head or a tail that is not a whole chunk, or beside a cut, is rare by chance. */
GST_START_TEST(winner_at_every_border)
{
  static const int lengths[] = {5, 37, 1001, 70001};
  int length = lengths[__i__], rows = 3;
  GstHarness *harness = harness_new("hipargmax axis=1 keepdims=false");
  for (int step = 1; step < length; step = step < 4 ? step + 1 : 2 * step) {
    g_autoptr(Array) from = array_new("float32 <%d,%d>", rows, length);
    g_autoptr(Array) expected = array_new("int64 <%d>", rows);
    const int winners[] = {step, length - step, step - 1};
    for (int row = 0; row < rows; row++) {
      array_set(from, row * length + winners[row], 1);
      array_set(expected, row, winners[row]);
    }
    g_autoptr(Array) got = pass_array(harness, from);
    assert_same(got, expected, "one winner");
  }
  harness_free(harness);
}
GST_END_TEST

/* The two are in one vector, in neighbouring ones, or far apart. */
GST_START_TEST(two_winners_at_every_place_of_a_long_row)
{
  const int length = 301, last_wins = __i__;
  GstHarness *harness =
      harness_new("hipargmax axis=1 keepdims=false select-last-index=%d", last_wins);
  g_autoptr(Array) from = array_new("float32 <%d,%d>", length, length);
  g_autoptr(Array) expected = array_new("int64 <%d>", length);
  for (int row = 0; row < length; row++) {
    int other = (row + row % 97) % length;
    array_set(from, row * length + row, 1);
    array_set(from, row * length + other, 1);
    array_set(expected, row, last_wins ? MAX(row, other) : MIN(row, other));
  }
  g_autoptr(Array) got = pass_array(harness, from);
  assert_same(got, expected, "two winners");
  harness_free(harness);
}
GST_END_TEST

GST_START_TEST(follows_numpy_on_nan_and_zeros)
{
  static const char *const cases[][2] = {{"mode=max", "1 0 2 0"},
                                         {"mode=min", "1 0 1 0"},
                                         {"mode=max select-last-index=true", "3 3 3 3"},
                                         {"mode=min select-last-index=true", "3 3 1 3"}};
  GstHarness *harness = harness_new("hipargmax axis=-1 keepdims=false %s", cases[__i__][0]);
  g_autoptr(Array) from =
      array_of("float32 <4,4>", "inf -nan -inf nan -0 0 -0 0 1 -inf inf inf -inf -inf -inf -inf");
  g_autoptr(Array) got = pass_array(harness, from);
  assert_array(got, "int64 <4>", cases[__i__][1]);
  harness_free(harness);
}
GST_END_TEST

static void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, follows_numpy_on_nan_and_zeros, 0, 4);
  tcase_add_loop_test(tests, winner_at_every_border, 0, 4);
  tcase_add_loop_test(tests, two_winners_at_every_place_of_a_long_row, 0, 2);
  tcase_add_loop_test(tests, any_rank_and_axis, 0, n_combinations());
  tcase_add_loop_test(tests, every_regime, 0, n_combinations());
  tcase_add_loop_test(tests, one_huge_row, 0, n_combinations());
}

TEST_MAIN("argmax", add_tests)
