#include "fixture.h"

#include <glib/gstdio.h>

static char *scratch, *home;

static void enter_scratch(void) {
  home = g_get_current_dir();
  scratch = g_dir_make_tmp("hipvision-model-XXXXXX", NULL);
  fail_unless(scratch && g_chdir(scratch) == 0);
}

static void remove_tree(const char *path) {
  g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
  for (const char *name; folder && (name = g_dir_read_name(folder));) {
    g_autofree char *child = g_build_filename(path, name, NULL);
    remove_tree(child);
  }
  g_remove(path);
}

static void leave_scratch(void) {
  fail_unless(g_chdir(home) == 0);
  remove_tree(scratch);
  g_free(scratch);
  g_free(home);
}

void use_scratch_folder(TCase *tests) {
  tcase_add_checked_fixture(tests, enter_scratch, leave_scratch);
}

Suite *suite_in_scratch_folder(const char *name, TCase **tests) {
  Suite *suite = suite_create(name);
  *tests = tcase_create(name);
  use_scratch_folder(*tests);
  suite_add_tcase(suite, *tests);
  return suite;
}

void write_bytes(const char *path, const void *data, gssize size) {
  g_autofree char *folder = g_path_get_dirname(path);
  g_mkdir_with_parents(folder, 0700);
  FILE *file = fopen(path, "wb");
  fail_unless(file != NULL);
  fwrite(data, 1, size < 0 ? strlen(data) : (gsize)size, file);
  fail_unless(fclose(file) == 0);
}

void write_text(const char *path, const char *text) {
  write_bytes(path, text, -1);
}

static GString *put_varint(GString *message, guint64 value) {
  for (; value > 0x7f; value >>= 7)
    g_string_append_c(message, value | 0x80);
  return g_string_append_c(message, value);
}

/* Each of these adds a field to @message, or to a new one if that is NULL, and returns it. */

static GString *put_integer(GString *message, guint number, guint64 value) {
  return put_varint(put_varint(message ? message : g_string_new(NULL), number << 3), value);
}

static GString *put_message(GString *message, guint number, GString *inner) {
  message = put_varint(message ? message : g_string_new(NULL), number << 3 | 2);
  g_string_append_len(put_varint(message, inner->len), inner->str, inner->len);
  g_string_free(inner, TRUE);
  return message;
}

static GString *put_string(GString *message, guint number, const char *text) {
  return put_message(message, number, g_string_new(text));
}

static GString *build_value(const char *name, const char *type, const char *dims) {
  GString *tensor = put_integer(NULL, 1, g_ascii_strtoll(type, NULL, 10));
  if (!g_str_equal(dims, "unranked")) {
    GString *shape = g_string_new(NULL);
    g_auto(GStrv) parts = g_strsplit(dims, ",", -1);
    for (char **dim = parts; *dim; dim++) {
      put_message(shape, 1,
                  **dim == '?'             ? g_string_new(NULL)
                  : g_ascii_isalpha(**dim) ? put_string(NULL, 2, *dim)
                                           : put_integer(NULL, 1, g_ascii_strtoll(*dim, NULL, 10)));
    }
    put_message(tensor, 2, shape);
  }
  return put_message(put_string(NULL, 1, name), 2,
                     put_message(NULL, g_str_equal(type, "sequence") ? 4 : 1, tensor));
}

static GString *build_entry(const char *key, const char *value) {
  return put_string(put_string(NULL, 1, key), 2, value);
}

static GString *build_tensor(const char *name, const char *file) {
  GString *tensor = put_string(NULL, 8, name);
  return file ? put_integer(put_message(tensor, 13, build_entry("location", file)), 14, 1) : tensor;
}

static GString *build_floats(const char *name, const char *dims, const char *values) {
  GString *tensor = put_integer(put_string(NULL, 8, name), 2, 1), *data = g_string_new(NULL);
  for (char *rest = (char *)dims; *rest; rest += *rest == ',')
    put_integer(tensor, 1, g_ascii_strtoll(rest, &rest, 10));
  for (char *rest = (char *)values; *rest; rest += *rest == ',')
    g_string_append_len(data, (char *)&(float){(float)g_ascii_strtod(rest, &rest)}, sizeof(float));
  return put_message(tensor, 9, data);
}

static GString *build_node(const char *op, const char *inputs, const char *output) {
  GString *node = put_string(put_string(NULL, 4, op), 2, output);
  g_auto(GStrv) names = g_strsplit(inputs, ",", -1);
  for (char **name = names; *name; name++)
    put_string(node, 1, *name);
  return node;
}

GBytes *build_onnx(const char *description) {
  GString *model = put_integer(NULL, 1, 8), *graph = g_string_new(NULL);
  g_auto(GStrv) lines = g_strsplit(description, "\n", -1);
  for (char **line = lines; *line; line++) {
    g_auto(GStrv) word = g_strsplit(*line, " ", g_str_has_prefix(*line, "meta") ? 3 : 4);
    if (!word[0])
      continue;
    if (g_str_equal(word[0], "meta"))
      put_message(model, 14, build_entry(word[1], word[2]));
    else if (g_str_equal(word[0], "weight"))
      put_message(graph, 5, build_tensor(word[1], word[2]));
    else if (g_str_equal(word[0], "floats"))
      put_message(graph, 5, build_floats(word[1], word[2], word[3]));
    else if (g_str_equal(word[0], "constant"))
      put_message(graph, 1,
                  put_message(build_node("Constant", "", word[1]), 5,
                              put_message(NULL, 5, build_tensor("", word[2]))));
    else if (g_str_equal(word[0], "node"))
      put_message(graph, 1, build_node(word[1], word[2], word[3]));
    else
      put_message(graph, g_str_equal(word[0], "input") ? 11 : 12,
                  build_value(word[1], word[2], word[3]));
  }
  put_message(put_message(model, 7, graph), 8, put_integer(NULL, 2, 17));
  return g_string_free_to_bytes(model);
}

void write_onnx(const char *path, const char *description) {
  g_autoptr(GBytes) bytes = build_onnx(description);
  write_bytes(path, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}
