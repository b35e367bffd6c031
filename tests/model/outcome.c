#include "outcome.h"

HvModel *load_model(const char *path) {
  g_autoptr(GError) error = NULL;
  HvModel *model = hv_model_load(path, &error);
  fail_unless(model && !error, "%s", error ? error->message : "no model and no error");
  return model;
}

void assert_error(GError *error, const char *parts) {
  fail_unless(error != NULL, "no error, but expected one with %s", parts);
  g_auto(GStrv) list = g_strsplit(parts, "|", -1);
  for (char **part = list; *part; part++)
    fail_unless(strstr(error->message, *part) != NULL, "'%s' lacks '%s'", error->message, *part);
  g_error_free(error);
}

void assert_model_refused(const char *path, const char *parts) {
  GError *error = NULL;
  fail_if(hv_model_load(path, &error), "loaded, but expected an error with %s", parts);
  assert_error(error, parts);
}

char *shared_file(const char *name) {
  const char *folder = g_getenv("HV_SHARED_DATA");
  g_autofree char *path = folder ? g_build_filename(folder, name, NULL) : NULL;
  if (path && g_file_test(path, G_FILE_TEST_EXISTS))
    return g_steal_pointer(&path);
  g_print("SKIP: %s is not under HV_SHARED_DATA\n", name);
  return NULL;
}
