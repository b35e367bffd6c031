/* Checksums, and the sharing of loaded models while their files are unchanged. */
#include <fcntl.h>
#include <glib/gstdio.h>

#include "outcome.h"

/* A model is read afresh until its files are older than a tick of the file system's clock. */
static HvModel *load_shared(const char *path) {
  for (;;) {
    g_autoptr(HvModel) first = load_model(path);
    g_autoptr(HvModel) second = load_model(path);
    if (first == second)
      return g_steal_pointer(&first);
  }
}

static char *checksum(const char *path) {
  g_autoptr(HvModel) model = load_model(path);
  return g_strdup(model->checksum);
}

GST_START_TEST(checksum_is_of_content_alone)
{
  write_onnx("a.onnx", CLASSIFIER);
  write_onnx("other/b.onnx", CLASSIFIER);
  write_text("other/b.modelinfo", "[x]\nranges=0,1");
  g_autofree char *a = checksum("a.onnx"), *b = checksum("other/b.onnx");
  assert_equals_string(a, b);
}
GST_END_TEST;

GST_START_TEST(rewrites_in_quick_succession)
{
  g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  for (int i = 100; i < 400; i++) {
    g_autofree char *text = g_strdup_printf(CLASSIFIER "weight w%d", i);
    write_onnx("m.onnx", text);
    fail_unless(g_hash_table_add(seen, checksum("m.onnx")));
  }
}
GST_END_TEST;

GST_START_TEST(rewrite_that_keeps_size_and_time)
{
  write_onnx("m.onnx", CLASSIFIER "weight a");
  g_autoptr(HvModel) before = load_shared("m.onnx");
  struct stat status;
  fail_if(stat("m.onnx", &status));
  write_onnx("m.onnx", CLASSIFIER "weight b");
  fail_if(utimensat(AT_FDCWD, "m.onnx", (struct timespec[]){status.st_atim, status.st_mtim}, 0));
  g_autofree char *after = checksum("m.onnx");
  fail_if(g_str_equal(before->checksum, after));
}
GST_END_TEST;

GST_START_TEST(external_weights_count)
{
  static guint8 weights[150001];
  write_onnx("m.onnx", __i__ ? CLASSIFIER "constant c m.data" : CLASSIFIER "weight w m.data");
  write_bytes("m.data", weights, sizeof weights);
  g_autoptr(HvModel) before = load_shared("m.onnx");
  g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_hash_table_add(seen, g_strdup(before->checksum));
  /* Flipped signs, one more each time, up to the last byte. */
  for (gsize at = 0; at < sizeof weights; at += at < 100 ? 1 : 1499) {
    weights[at] ^= 0x80;
    write_bytes("m.data", weights, sizeof weights);
    fail_unless(g_hash_table_add(seen, checksum("m.onnx")));
  }
}
GST_END_TEST;

GST_START_TEST(side_files_come_change_and_go)
{
  write_onnx("m.onnx", CLASSIFIER);
  g_autoptr(HvModel) bare = load_shared("m.onnx");
  write_text("m.modelinfo", "[modelinfo]\nlabels=names.txt");
  write_text("names.txt", "cat");
  g_autoptr(HvModel) cat = load_shared("m.onnx");
  write_text("names.txt", "dog");
  g_autoptr(HvModel) dog = load_shared("m.onnx");
  g_remove("m.modelinfo");
  g_autoptr(HvModel) again = load_model("m.onnx");
  fail_if(bare->labels || again->labels);
  assert_equals_string(hv_labels_get(cat->labels, 0), "cat");
  assert_equals_string(hv_labels_get(dog->labels, 0), "dog");
}
GST_END_TEST;

GST_START_TEST(threads_share_one_model)
{
  write_onnx("m.onnx", CLASSIFIER);
  hv_model_unref(load_shared("m.onnx"));
  GThread *threads[128];
  for (guint i = 0; i < G_N_ELEMENTS(threads); i++)
    threads[i] = g_thread_new(NULL, (GThreadFunc)load_model, "./m.onnx");
  g_autoptr(HvModel) mine = load_model("./m.onnx");
  for (guint i = 0; i < G_N_ELEMENTS(threads); i++) {
    g_autoptr(HvModel) theirs = g_thread_join(threads[i]);
    fail_unless(theirs == mine);
  }
}
GST_END_TEST;

GST_START_TEST(a_model_outlives_being_forgotten)
{
  write_onnx("m.onnx", CLASSIFIER);
  g_autoptr(HvModel) held = load_model("m.onnx");
  for (int i = 0; i < 100; i++) {
    g_autofree char *path = g_strdup_printf("%d.onnx", i);
    write_onnx(path, CLASSIFIER);
    hv_model_unref(load_model(path));
  }
  assert_equals_string(held->input.name, "x");
}
GST_END_TEST;

static Suite *sharing_suite(void) {
  TCase *tests;
  Suite *suite = suite_in_scratch_folder("sharing", &tests);
  tcase_add_test(tests, checksum_is_of_content_alone);
  tcase_add_test(tests, rewrites_in_quick_succession);
  tcase_add_test(tests, rewrite_that_keeps_size_and_time);
  tcase_add_loop_test(tests, external_weights_count, 0, 2);
  tcase_add_test(tests, side_files_come_change_and_go);
  tcase_add_test(tests, threads_share_one_model);
  tcase_add_test(tests, a_model_outlives_being_forgotten);
  return suite;
}

GST_CHECK_MAIN(sharing);
