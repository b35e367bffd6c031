#include "detect/vocabulary.h"

#define QUERY "hipvision-vocabularies"

void hv_vocabulary_set(HvVocabulary *vocabulary, HvLabels *labels, int classes) {
  g_autoptr(HvLabels) former = vocabulary->labels;
  *vocabulary = (HvVocabulary){labels ? hv_labels_ref(labels) : NULL, classes};
}

static void clear(gpointer vocabulary) {
  hv_vocabulary_set(vocabulary, NULL, 0);
}

GArray *hv_vocabularies_collect(GstPad *sinkpad) {
  GArray *all = g_array_new(FALSE, FALSE, sizeof(HvVocabulary));
  g_array_set_clear_func(all, clear);
  g_autoptr(GstQuery) query = gst_query_new_custom(
      GST_QUERY_CUSTOM, gst_structure_new(QUERY, "all", G_TYPE_POINTER, all, NULL));
  gst_pad_peer_query(sinkpad, query);
  return all;
}

void hv_vocabularies_add(GstQuery *query, const HvVocabulary *vocabulary) {
  const GstStructure *fields = gst_query_get_structure(query);
  if (!fields || !gst_structure_has_name(fields, QUERY))
    return;
  HvVocabulary copy = {0};
  hv_vocabulary_set(&copy, vocabulary->labels, vocabulary->classes);
  g_array_append_val(g_value_get_pointer(gst_structure_get_value(fields, "all")), copy);
}
