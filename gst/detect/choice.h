/* Classes that users choose by name. A name that is no label may be an index. */
#pragma once

#include "detect/vocabulary.h"

/* For keep: the threshold, as a float, of each class up to the last that @names has; infinite for
 * one that it has not. @thresholds has one for each name. */
GArray *hv_choose_classes(GStrv names, const double *thresholds, const HvVocabulary *vocabulary,
                          GError **error);

/* For object-labels. Zeroed, it takes all. */
typedef struct {
  GStrv names; /* or NULL */
  /* private */
  GHashTable *labels, *indices;
  gboolean is_settled;
} HvChoice;

void hv_choice_clear(HvChoice *choice);

/* Looks the names up with the detectors upstream of @sinkpad, until all of those know their
 * classes. Then it refuses a name that none of them has. */
gboolean hv_choice_update(HvChoice *choice, GstPad *sinkpad, GError **error);

/* Removes from @objects, of HvObject, those that are not chosen. It follows an update. */
void hv_choice_filter(const HvChoice *choice, GArray *objects);
