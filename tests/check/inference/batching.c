/* The shared session: who shares one, and what its batches hold. */
#include <glib/gstdio.h>

#include "camera.h"

static guint64 session_stat(GstHarness *harness, const char *field) {
  g_autofree char *name = g_strconcat("session-", field, NULL);
  return stat_of(harness->element, name);
}

GST_START_TEST(the_same_content_shares_a_session)
{
  write_onnx("copy.onnx", ROWS_MODEL("Neg", "n"));
  write_onnx("other.onnx", ROWS_MODEL("Abs", "n"));
  GstHarness *one = rows_harness_new(""), *two = rows_harness_new("model=copy.onnx"),
             *other = rows_harness_new("model=other.onnx");
  push_rows(one, 0, 3);
  push_rows(two, 10, 2);
  expect_rows(one, 0, 3);
  expect_rows(two, 10, 2);
  assert_equals_int(stat_of(one->element, "rows"), 3);
  assert_equals_int(stat_of(two->element, "rows"), 2);
  assert_equals_int(session_stat(one, "rows"), 5);
  assert_equals_int(session_stat(one, "users"), 2);
  assert_equals_int(session_stat(other, "rows"), 0);
  assert_equals_int(session_stat(other, "users"), 1);
  fail_unless(stat_of(one->element, "max-latency") >= stat_of(one->element, "latency"));
  fail_unless(stat_of(one->element, "latency") > 0);

  harness_free(one);
  push_rows(two, 20, 1);
  expect_rows(two, 20, 1);
  assert_equals_int(session_stat(two, "users"), 1);
  harness_free(two);
  harness_free(other);
}
GST_END_TEST

GST_START_TEST(the_last_user_releases_the_model)
{
  const StandinOrtHooks *standin = need_standin();
  if (!standin)
    return;
  GstHarness *one = rows_harness_new(""), *two = rows_harness_new("");
  assert_equals_int(standin->n_sessions(), 1);
  harness_free(one);
  assert_equals_int(standin->session(0).state, STANDIN_ORT_ALIVE);
  harness_free(two);
  assert_equals_int(standin->session(0).state, STANDIN_ORT_RELEASED);
}
GST_END_TEST

GST_START_TEST(batches_of_any_size_give_the_results_of_one)
{
  const guint sizes[] = {4, 1, 3, 2, 0, 9};
  GstHarness *harness = rows_harness_new("max-batch=4");
  load_batch_sizes(harness, 4);
  for (guint i = 0; i < G_N_ELEMENTS(sizes); i++) {
    guint64 rows = session_stat(harness, "rows"), batches = session_stat(harness, "batches");
    push_rows(harness, 10 * i, sizes[i]);
    expect_rows(harness, 10 * i, sizes[i]);
    assert_equals_int(session_stat(harness, "rows") - rows, sizes[i]);
    assert_equals_int(session_stat(harness, "batches") - batches, (sizes[i] + 3) / 4);
  }
  assert_equals_int(session_stat(harness, "largest-batch"), 4);
  assert_equals_int(gst_harness_buffers_in_queue(harness), 0);
  harness_free(harness);
}
GST_END_TEST

GST_START_TEST(the_runtime_sees_only_warmed_shapes_at_fixed_addresses)
{
  const StandinOrtHooks *standin = need_standin();
  if (!standin)
    return;
  const guint sizes[] = {4, 1, 3, 2}, padded[] = {4, 1, 4, 2};
  GstHarness *harness = rows_harness_new("max-batch=4");
  load_batch_sizes(harness, 4);
  size_t warming = standin->n_runs();
  for (guint i = 0; i < G_N_ELEMENTS(sizes); i++) {
    push_rows(harness, 10 * i, sizes[i]);
    expect_rows(harness, 10 * i, sizes[i]);
    assert_equals_int(standin->n_runs(), warming + i + 1);
    StandinOrtRun run = standin->run(warming + i);
    size_t earliest = 0;
    while (standin->run(earliest).session != run.session)
      earliest++;
    fail_unless(earliest < warming && standin->run(earliest).address == run.address);
    assert_equals_int(standin->run(earliest).dims[0], padded[i]);
    assert_equals_int(run.dims[0], padded[i]);
    assert_equals_int(run.on_device, test_backend() == ON_SIMULATOR);
  }
  assert_equals_int(standin->n_sessions(), 3);
  harness_free(harness);
}
GST_END_TEST

/* From four cameras, and from one file. */
GST_START_TEST(waiting_rows_run_as_one_batch)
{
  const StandinOrtHooks *standin = need_standin();
  if (!standin)
    return;
  GstHarness *users[4];
  guint count = __i__ == 0 ? 4 : 1;
  for (guint i = 0; i < count; i++)
    users[i] = rows_harness_new("max-batch=8");
  load_batch_sizes(users[0], 8);
  hold_model(standin, users[0], 100);
  guint64 batches = session_stat(users[0], "batches");
  for (guint i = 0; i < 8; i++)
    push_rows(users[i % count], i, 1);
  standin->open_gate();
  expect_rows(users[0], 100, 1);
  for (guint i = 0; i < 8; i++)
    expect_rows(users[i % count], i, 1);
  assert_equals_int(session_stat(users[0], "batches"), batches + 1);
  assert_equals_int(standin->run(standin->n_runs() - 1).dims[0], 8);
  for (guint i = 0; i < count; i++)
    harness_free(users[i]);
}
GST_END_TEST

GST_START_TEST(a_flood_of_rows_does_not_starve_another_camera)
{
  const StandinOrtHooks *standin = need_standin();
  if (!standin)
    return;
  GstHarness *greedy = rows_harness_new("max-batch=2"), *modest = rows_harness_new("max-batch=2");
  load_batch_sizes(greedy, 2);
  hold_model(standin, greedy, 0);
  push_rows(greedy, 100, 50);
  push_rows(modest, 7, 1);
  standin->admit_runs(2);
  expect_rows(modest, 7, 1);
  standin->open_gate();
  expect_rows(greedy, 0, 1);
  expect_rows(greedy, 100, 50);
  harness_free(greedy);
  harness_free(modest);
}
GST_END_TEST

GST_START_TEST(batches_keep_within_every_users_limit)
{
  GstHarness *wide = rows_harness_new("max-batch=4"), *narrow = rows_harness_new("max-batch=2");
  load_batch_sizes(wide, 2);
  guint64 batches = session_stat(wide, "batches");
  push_rows(wide, 0, 8);
  expect_rows(wide, 0, 8);
  assert_equals_int(session_stat(wide, "batches"), batches + 4);
  harness_free(narrow);
  load_batch_sizes(wide, 4);
  harness_free(wide);
}
GST_END_TEST

GST_START_TEST(a_fixed_batch_is_filled_and_padded)
{
  const guint fixed = __i__ == 0 ? 1 : 3;
  write_onnx("negate.onnx", fixed == 1 ? ROWS_MODEL("Neg", "1") : ROWS_MODEL("Neg", "3"));
  GstHarness *harness = rows_harness_new("");
  for (guint count = 1; count <= 7; count++) {
    guint64 batches = session_stat(harness, "batches");
    push_rows(harness, 10 * count, count);
    expect_rows(harness, 10 * count, count);
    assert_equals_int(session_stat(harness, "batches") - batches, (count + fixed - 1) / fixed);
  }
  assert_equals_int(session_stat(harness, "largest-batch"), fixed);
  harness_free(harness);
}
GST_END_TEST

/* Sends batches until the session has had ample chance to load larger sizes. */
static void run_many_batches(GstHarness *harness, guint size) {
  for (guint i = 0; i < 300; i++) {
    push_rows(harness, i, size);
    expect_rows(harness, i, size);
  }
  expect_no_error(harness_bus(harness));
}

GST_START_TEST(a_model_that_cannot_vary_its_batch_runs_row_by_row)
{
  write_onnx("negate.onnx", "input x 1 n,4\noutput y 1 a,b\nnode Transpose x t\nnode Neg t y");
  GstHarness *harness = rows_harness_new("max-batch=4");
  run_many_batches(harness, 4);
  assert_equals_int(session_stat(harness, "largest-batch"), 1);
  harness_free(harness);
}
GST_END_TEST

/* As a deployment does it, by renaming. The new model leaves positive rows as they are. */
static void replace_model(void) {
  write_onnx("new.onnx", ROWS_MODEL("Abs", "n"));
  fail_unless(g_rename("new.onnx", "negate.onnx") == 0);
}

GST_START_TEST(a_changed_model_reaches_newcomers_only)
{
  GstHarness *old = rows_harness_new("max-batch=4");
  replace_model();
  GstHarness *new = rows_harness_new("max-batch=4");
  g_autoptr(GstBuffer) result = gst_harness_push_and_pull(new, rows_new(2, 1, 1));
  expect_floats(result, (float[]){2, 2.25f, 2.5f, 2.75f}, 4);
  run_many_batches(old, 4);
  harness_free(old);
  harness_free(new);
}
GST_END_TEST

GST_START_TEST(a_size_that_fails_to_load_leaves_the_larger_ones_in_use)
{
  GstHarness *harness = rows_harness_new("max-batch=8");
  load_batch_size(harness, 8);
  replace_model();
  run_many_batches(harness, 2);
  run_many_batches(harness, 4);
  guint64 batches = session_stat(harness, "batches");
  push_rows(harness, 0, 8);
  expect_rows(harness, 0, 8);
  assert_equals_int(session_stat(harness, "batches"), batches + 1);
  harness_free(harness);
}
GST_END_TEST

GST_START_TEST(compiled_models_are_cached_by_content)
{
  if (test_backend() != ON_SIMULATOR) {
    skip_test("the cache of compiled models is seen on the simulator");
    return;
  }
  const StandinOrtHooks *standin = need_standin();
  write_onnx("copy.onnx", ROWS_MODEL("Neg", "n"));
  harness_free(rows_harness_new(""));
  harness_free(rows_harness_new("model=copy.onnx"));
  replace_model();
  harness_free(rows_harness_new(""));
  StandinOrtSession one = standin->session(0), copy = standin->session(1),
                    changed = standin->session(2);
  fail_unless(g_file_test(one.cache_dir, G_FILE_TEST_IS_DIR));
  assert_equals_string(copy.cache_dir, one.cache_dir);
  fail_if(g_str_equal(changed.cache_dir, one.cache_dir));
}
GST_END_TEST

static void add_tests(TCase *tests) {
  use_models(tests);
  tcase_add_test(tests, the_same_content_shares_a_session);
  tcase_add_test(tests, the_last_user_releases_the_model);
  tcase_add_test(tests, batches_of_any_size_give_the_results_of_one);
  tcase_add_test(tests, the_runtime_sees_only_warmed_shapes_at_fixed_addresses);
  tcase_add_loop_test(tests, waiting_rows_run_as_one_batch, 0, 2);
  tcase_add_test(tests, a_flood_of_rows_does_not_starve_another_camera);
  tcase_add_test(tests, batches_keep_within_every_users_limit);
  tcase_add_loop_test(tests, a_fixed_batch_is_filled_and_padded, 0, 2);
  tcase_add_test(tests, a_model_that_cannot_vary_its_batch_runs_row_by_row);
  tcase_add_test(tests, compiled_models_are_cached_by_content);
  tcase_add_test(tests, a_changed_model_reaches_newcomers_only);
  tcase_add_test(tests, a_size_that_fails_to_load_leaves_the_larger_ones_in_use);
}

TEST_MAIN("batching", add_tests)
