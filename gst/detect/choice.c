#include "detect/choice.h"

#include <math.h>

#include "error.h"
#include "results/objects.h"

static gboolean parse_index(const char *name, int classes, guint64 *index) {
  return g_ascii_string_to_unsigned(name, 10, 0, classes - 1, index, NULL);
}

static gboolean refuse(const char *property, const char *name, gboolean has_labels,
                       GError **error) {
  return hv_fail(
      error, HV_ERROR_SETTINGS, "%s has the label \"%s\", which no class has%s", property, name,
      has_labels ? "" : ". Set labels on hipdetect, or name the classes by their indices");
}

static void set_threshold(GArray *table, guint index, double threshold) {
  for (float never = INFINITY; table->len <= index;)
    g_array_append_val(table, never);
  g_array_index(table, float, index) = (float)threshold;
}

GArray *hv_choose_classes(GStrv names, const double *thresholds, const HvVocabulary *vocabulary,
                          GError **error) {
  g_autoptr(GHashTable) wanted = g_hash_table_new(g_str_hash, g_str_equal);
  g_autoptr(GHashTable) found = g_hash_table_new(NULL, NULL);
  for (guint i = 0; names[i]; i++) {
    if (!g_hash_table_insert(wanted, names[i], (gpointer)&thresholds[i])) {
      hv_fail(error, HV_ERROR_SETTINGS, "keep has the label \"%s\" twice", names[i]);
      return NULL;
    }
  }
  g_autoptr(GArray) table = g_array_new(FALSE, FALSE, sizeof(float));
  for (int index = 0; vocabulary->labels && index < vocabulary->classes; index++) {
    const char *label = hv_labels_get(vocabulary->labels, index);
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
    if (!parse_index(names[i], vocabulary->classes, &index)) {
      refuse("keep", names[i], vocabulary->labels != NULL, error);
      return NULL;
    }
    set_threshold(table, index, thresholds[i]);
  }
  return g_steal_pointer(&table);
}

static void forget(HvChoice *choice) {
  g_clear_pointer(&choice->labels, g_hash_table_unref);
  g_clear_pointer(&choice->indices, g_hash_table_unref);
  choice->is_settled = FALSE;
}

void hv_choice_clear(HvChoice *choice) {
  forget(choice);
  g_clear_pointer(&choice->names, g_strfreev);
}

gboolean hv_choice_update(HvChoice *choice, GstPad *sinkpad, GError **error) {
  if (!choice->names || choice->is_settled)
    return TRUE;
  g_autoptr(GArray) detectors = hv_vocabularies_collect(sinkpad);
  g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
  gboolean all_know = TRUE;
  int classes = 0;
  for (guint i = 0; i < detectors->len; i++) {
    const HvVocabulary *one = &g_array_index(detectors, HvVocabulary, i);
    all_know &= one->classes > 0;
    classes = MAX(classes, one->classes);
    for (int index = 0; one->labels && index < one->classes; index++) {
      const char *label = hv_labels_get(one->labels, index);
      if (label)
        g_hash_table_add(known, (gpointer)label);
    }
  }

  gboolean judges = all_know && detectors->len > 0;
  forget(choice);
  choice->labels = g_hash_table_new(g_str_hash, g_str_equal);
  choice->indices = g_hash_table_new(NULL, NULL);
  for (char **name = choice->names; *name; name++) {
    guint64 index;
    g_hash_table_add(choice->labels, *name);
    if (g_hash_table_contains(known, *name))
      continue;
    if (parse_index(*name, judges ? classes : G_MAXINT, &index))
      g_hash_table_add(choice->indices, GINT_TO_POINTER(index));
    /* Another plugin's detector answers no query, but its labels are quarks. */
    else if (judges && !g_quark_try_string(*name))
      return refuse("object-labels", *name, g_hash_table_size(known) > 0, error);
  }
  choice->is_settled = all_know;
  return TRUE;
}

void hv_choice_filter(const HvChoice *choice, GArray *objects) {
  HvObject *all = (HvObject *)objects->data;
  guint kept = 0;
  for (guint i = 0; i < objects->len; i++) {
    const char *label = g_quark_to_string(all[i].class.label);
    if (!choice->names || (label && g_hash_table_contains(choice->labels, label)) ||
        g_hash_table_contains(choice->indices, GINT_TO_POINTER(all[i].class.index)))
      all[kept++] = all[i];
  }
  g_array_set_size(objects, kept);
}
