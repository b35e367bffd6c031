/* The tracker's search for boxes that touch, against a comparison of all pairs. */
#include "track/sieve.h"

#include "support.h"

#define COUNT 1000

static gboolean touch(HvSpan a, HvSpan b) {
  return a.low[0] <= b.high[0] && b.low[0] <= a.high[0] && a.low[1] <= b.high[1] &&
         b.low[1] <= a.high[1];
}

/* Returns how many the searches for all @spans gave. */
static guint search_all(const HvSpan *spans, guint count) {
  g_autoptr(HvSieve) sieve = hv_sieve_new(spans, count);
  guint found[COUNT], total = 0;
  for (guint i = 0; i < COUNT; i++) {
    guint n = hv_sieve_find(sieve, spans[i], found), next = 0, missed = 0;
    for (guint other = 0; other < count; other++) {
      gboolean is_found = next < n && found[next] == other;
      next += is_found;
      missed += !is_found && touch(spans[i], spans[other]);
    }
    fail_unless(missed == 0 && next == n);
    total += n;
  }
  return total;
}

GST_START_TEST(no_span_that_touches_is_missed)
{
  static const guint counts[] = {0, 1, 64, 65, COUNT};
  g_autoptr(GRand) random = g_rand_new_with_seed(__i__);
  HvSpan spans[COUNT];
  for (guint i = 0; i < 2 * COUNT; i++) {
    float low = spans[i / 2].low[i % 2] = (float)g_rand_int_range(random, -500, 1500);
    spans[i / 2].high[i % 2] = low + (float)g_rand_int_range(random, 0, 200);
  }
  if (__i__ % 2)
    spans[0] = (HvSpan){{-0x1p31f, 5}, {0x1p32f, 5}};
  search_all(spans, counts[__i__ / 2]);
}
GST_END_TEST

GST_START_TEST(a_span_in_a_crowd_meets_only_its_neighbours)
{
  HvSpan spans[COUNT];
  for (guint i = 0; i < COUNT; i++) {
    float x = (float)(i % 40 * 48), y = (float)(i - i % 40);
    spans[i] = (HvSpan){{x, y}, {x + 32, y + 32}};
  }
  fail_unless(search_all(spans, COUNT) <= 9 * COUNT);
}
GST_END_TEST

static void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, no_span_that_touches_is_missed, 0, 10);
  tcase_add_test(tests, a_span_in_a_crowd_meets_only_its_neighbours);
}

TEST_MAIN("sieve", add_tests)
