/* Indexing past 2^31 and 2^32 elements. The tensors are zeros with a few marks. */
#include "array.h"

#define TWO_TO(n) (G_GINT64_CONSTANT(1) << (n))
#define N_MARKS 3

typedef struct {
  const char *element, *tensor;
  gint64 bytes;
  int result_size;
  /* The byte at @at is set, and then the result's element @output is @value. The rest are 0. */
  struct {
    gint64 at, output, value;
  } marks[N_MARKS];
  guint8 byte;
} Case;

#define ROW (TWO_TO(32) + 37)
#define PLANE (TWO_TO(28) + 16)
#define ODD_PLANE (TWO_TO(28) + 3)
#define ROWS (TWO_TO(31) + 5)

static const Case cases[] = {
    {"hipargmax", "uint8 <(gint64)4294967333>", ROW, 8, {{ROW - 2, 0, ROW - 2}}, 1},
    {"hipargmax axis=1 index-type=uint32",
     "int8 <2,(gint64)2147483653>",
     2 * ROWS,
     4,
     {{ROWS - 1, 0, ROWS - 1}, {2 * ROWS - 3, 1, ROWS - 3}},
     1},
    {"hipargmax index-type=uint8",
     "uint8 <17,268435472>",
     17 * PLANE,
     1,
     {{8 * PLANE + 1, 1, 8}, {17 * PLANE - 1, PLANE - 1, 16}},
     1},
    {"hipargmax index-type=uint8",
     "uint8 <17,268435459>",
     17 * ODD_PLANE,
     1,
     {{9 * ODD_PLANE + 2, 2, 9}, {17 * ODD_PLANE - 1, ODD_PLANE - 1, 16}},
     1},
    {"hipargmax",
     "uint8 <(gint64)2147483653,2>",
     2 * ROWS,
     8,
     {{2 * ROWS - 4, 0, ROWS - 2}, {2 * ROWS - 1, 1, ROWS - 1}},
     1},
    {"hipargmax axis=1 index-type=uint8",
     "uint8 <(gint64)2147483653,2>",
     2 * ROWS,
     1,
     {{ROWS, ROWS / 2, 1}, {2 * ROWS - 1, ROWS - 1, 1}},
     1},
    {"hipargmax axis=1 index-type=int32",
     "uint8 <4300000,1000>",
     4300000000,
     4,
     {{2200000007, 2200000, 7}, {4299999999, 4299999, 999}},
     1},
    /* 0x7c is the upper byte of +Inf. */
    {"hipisinf",
     "float16 <(gint64)2147483653>",
     2 * ROWS,
     1,
     {{1, 0, 1}, {TWO_TO(32) + 1, TWO_TO(31), 1}, {2 * ROWS - 1, ROWS - 1, 1}},
     0x7c},
};

static gint64 count_set_bytes(const guint8 *data, gsize size) {
  gint64 count = 0;
  for (gsize i = 0; i < size; i++)
    count += data[i] != 0;
  return count;
}

GST_START_TEST(indexes_past_32_bits)
{
  const Case *test = &cases[__i__];
  if (test_backend() != ON_GPU) {
    skip_test("%s on %s needs a GPU", test->element, test->tensor);
    return;
  }
  guint8 *data = g_malloc0(test->bytes);
  for (int i = 0; i < N_MARKS && test->marks[i].at; i++)
    data[test->marks[i].at] = test->byte;
  GstHarness *harness = harness_new("%s", test->element);
  send_caps(harness, tensor_caps(test->tensor));
  GstBuffer *result = pass_buffer(harness, gst_buffer_new_wrapped(data, test->bytes));

  GstMapInfo map;
  gint64 set_bytes = 0;
  fail_unless(gst_buffer_map(result, &map, GST_MAP_READ));
  for (int i = 0; i < N_MARKS && test->marks[i].at; i++) {
    gint64 value = 0;
    fail_unless((gsize)test->marks[i].output < map.size / test->result_size);
    memcpy(&value, map.data + test->marks[i].output * test->result_size, test->result_size);
    fail_unless_equals_int64(value, test->marks[i].value);
    set_bytes += count_set_bytes((const guint8 *)&value, sizeof value);
  }
  gint64 all_set_bytes = count_set_bytes(map.data, map.size);
  fail_unless_equals_int64(all_set_bytes, set_bytes);
  gst_buffer_unmap(result, &map);
  gst_buffer_unref(result);
  harness_free(harness);
}
GST_END_TEST

static void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, indexes_past_32_bits, 0, G_N_ELEMENTS(cases));
}

TEST_MAIN("huge", add_tests)
