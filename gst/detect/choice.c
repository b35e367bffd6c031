#include "detect/choice.h"

#include <math.h>

#include "error.h"

static void set_threshold(GArray *table, guint index, double threshold) {
  for (float never = INFINITY; table->len <= index;)
    g_array_append_val(table, never);
  g_array_index(table, float, index) = (float)threshold;
}

GArray *hv_choose_classes(const char *const *names, const double *thresholds,
                          const HvLabels *labels, int classes, GError **error) {
  g_autoptr(GHashTable) wanted = g_hash_table_new(g_str_hash, g_str_equal);
  g_autoptr(GHashTable) found = g_hash_table_new(NULL, NULL);
  for (guint i = 0; names[i]; i++) {
    if (!g_hash_table_insert(wanted, (gpointer)names[i], (gpointer)&thresholds[i])) {
      hv_fail(error, HV_ERROR_SETTINGS, "keep has the label \"%s\" twice", names[i]);
      return NULL;
    }
  }
  g_autoptr(GArray) table = g_array_new(FALSE, FALSE, sizeof(float));
  for (int index = 0; labels && index < classes; index++) {
    const char *label = hv_labels_get(labels, index);
    double *threshold = label ? g_hash_table_lookup(wanted, label) : NULL;
    if (threshold) {
      set_threshold(table, index, *threshold);
      g_hash_table_add(found, threshold);
    }
  }
  for (guint i = 0; names[i]; i++) {
    guint64 index;
    if (g_hash_table_contains(found, &thresholds[i]))
      continue;
    if (!g_ascii_string_to_unsigned(names[i], 10, 0, classes - 1, &index, NULL)) {
      hv_fail(error, HV_ERROR_SETTINGS, "keep has the label \"%s\", which no class has%s", names[i],
              labels ? "" : ". Set labels, or name the classes by their indices");
      return NULL;
    }
    set_threshold(table, index, thresholds[i]);
  }
  return g_steal_pointer(&table);
}
