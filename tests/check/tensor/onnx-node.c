/* ONNX's own cases for ArgMax, ArgMin, IsInf, IsNaN and Shape. */
#include <json-glib/json-glib.h>

#include "array.h"

static Array *read_array(const char *folder, JsonObject *test, const char *key) {
  JsonObject *port = json_array_get_object_element(json_object_get_array_member(test, key), 0);
  g_autofree char *dims = json_to_string(json_object_get_member(port, "dims"), FALSE);
  Array *array = array_new("%s <%.*s>", json_object_get_string_member(port, "type"),
                           (int)strlen(dims) - 2, dims + 1);
  g_autofree char *path =
      g_build_filename(folder, json_object_get_string_member(port, "file"), NULL);
  gsize size;
  g_free(array->data);
  fail_unless(g_file_get_contents(path, (char **)&array->data, &size, NULL));
  fail_unless_equals_uint64(size, array->count * array->type->size);
  return array;
}

/* The attributes are properties of the same names and defaults. */
static GstHarness *harness_for(JsonObject *test) {
  static const char *const elements[][2] = {
      {"ArgMax", "hipargmax"},
      {"ArgMin", "hipargmax mode=min"},
      {"IsInf", "hipisinf"},
      {"IsNaN", "hipisinf detect-positive=false detect-negative=false detect-nan=true"},
      {"Shape", "hipshape"}};
  g_autoptr(GString) element = g_string_new(NULL);
  for (guint i = 0; i < G_N_ELEMENTS(elements); i++) {
    if (g_str_equal(json_object_get_string_member(test, "op"), elements[i][0]))
      g_string_append(element, elements[i][1]);
  }
  JsonObject *attributes = json_object_get_object_member(test, "attributes");
  g_autoptr(GList) names = json_object_get_members(attributes);
  for (const GList *name = names; name; name = name->next)
    g_string_append_printf(element, " %s=%d", (const char *)name->data,
                           (int)json_object_get_int_member(attributes, name->data));
  return harness_new("%s", g_strdelimit(element->str, "_", '-'));
}

GST_START_TEST(all_cases_pass)
{
  g_autofree char *root = shared_file("onnx-node");
  if (!root)
    return;
  g_autoptr(GDir) listing = g_dir_open(root, 0, NULL);
  int count = 0;
  for (const char *name; (name = g_dir_read_name(listing));) {
    if (!g_str_has_prefix(name, "test_"))
      continue;
    g_autofree char *folder = g_build_filename(root, name, NULL);
    g_autofree char *path = g_build_filename(folder, "case.json", NULL);
    g_autoptr(JsonParser) parser = json_parser_new();
    fail_unless(json_parser_load_from_file(parser, path, NULL), "%s", path);
    JsonObject *test = json_node_get_object(json_parser_get_root(parser));
    g_autoptr(Array) input = read_array(folder, test, "inputs");
    g_autoptr(Array) expected = read_array(folder, test, "outputs");
    GstHarness *harness = harness_for(test);
    g_autoptr(Array) got = pass_array(harness, input);
    assert_same(got, expected, name);
    harness_free(harness);
    count++;
  }
  fail_unless_equals_int(count, 49);
}
GST_END_TEST

static void add_tests(TCase *tests) {
  tcase_add_test(tests, all_cases_pass);
}

TEST_MAIN("onnx-node", add_tests)
