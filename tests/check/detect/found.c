#include "found.h"

Array *table_of(const char *description, const char *values) {
  g_autoptr(GString) plain = g_string_new(values);
  g_string_replace(plain, " | ", " ", 0);
  return array_of(description, plain->str);
}

GArray *pop_found(GstBus *bus, guint row) {
  g_autoptr(GstStructure) report = pop_report(bus);
  while (report && !gst_structure_has_name(report, "hipdetect")) {
    gst_structure_free(report);
    report = pop_report(bus);
  }
  guint told;
  fail_unless(report && gst_structure_get_uint(report, "row", &told) &&
              gst_structure_has_field_typed(report, "pts", G_TYPE_UINT64));
  fail_unless_equals_int(told, row);
  const GValue *objects = gst_structure_get_value(report, "objects");
  GArray *all = g_array_new(FALSE, FALSE, sizeof(Found));
  for (guint i = 0; i < gst_value_array_get_size(objects); i++) {
    const GstStructure *object = gst_value_get_structure(gst_value_array_get_value(objects, i));
    Found found = {.label = g_intern_string(gst_structure_get_string(object, "label"))};
    fail_unless(gst_structure_get(object, "index", G_TYPE_INT, &found.index, "score", G_TYPE_DOUBLE,
                                  &found.score, "x", G_TYPE_INT, &found.left, "y", G_TYPE_INT,
                                  &found.top, "width", G_TYPE_INT, &found.right, "height",
                                  G_TYPE_INT, &found.bottom, NULL));
    found.right += found.left;
    found.bottom += found.top;
    g_array_append_val(all, found);
  }
  return all;
}

static void append_found(GString *text, const Found *found) {
  char score[G_ASCII_DTOSTR_BUF_SIZE];
  g_autofree char *name =
      found->label ? g_strdup(found->label) : g_strdup_printf("%d", found->index);
  g_string_append_printf(text, "%s%s=%s@%d,%d-%d,%d", text->len ? " " : "", name,
                         g_ascii_formatd(score, sizeof score, "%.2f", found->score), found->left,
                         found->top, found->right, found->bottom);
}

void assert_reported(GstHarness *harness, guint row, const char *expected) {
  g_autoptr(GArray) all = pop_found(harness_bus(harness), row);
  g_autoptr(GString) text = g_string_new(NULL);
  for (guint i = 0; i < all->len; i++)
    append_found(text, &g_array_index(all, Found, i));
  fail_unless_equals_string(text->str, expected);
}

void assert_attached(GstBuffer *buffer, const char *expected) {
  g_autoptr(GString) text = g_string_new(NULL);
  GstAnalyticsODMtd mtd;
  for (int i = 0; find_result(buffer, gst_analytics_od_mtd_get_mtd_type(), i, &mtd); i++) {
    int x, y, width, height;
    float score;
    gst_analytics_od_mtd_get_location(&mtd, &x, &y, &width, &height, &score);
    append_found(text, &(Found){-1, score, x, y, x + width, y + height,
                                g_quark_to_string(gst_analytics_od_mtd_get_obj_type(&mtd))});
  }
  fail_unless_equals_string(text->str, expected);
}

void assert_detects(GstHarness *harness, const Array *array, const char *expected) {
  g_autofree char *description = array_describe(array);
  send_caps(harness, tensor_caps(description));
  g_autoptr(GstBuffer) result = pass_buffer(harness, array_to_buffer(array));
  assert_reported(harness, 0, expected);
  assert_attached(result, expected);
}
