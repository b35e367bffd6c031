/* The classes that a detector can give, and the query by which elements downstream learn them. */
#pragma once

#include <gst/gst.h>

#include "model/labels.h"

typedef struct {
  HvLabels *labels; /* or NULL */
  int classes;      /* 0 before its first tensor, with which a model's labels come */
} HvVocabulary;

void hv_vocabulary_set(HvVocabulary *vocabulary, HvLabels *labels, int classes);

/* The HvVocabulary of each detector upstream of @sinkpad. */
GArray *hv_vocabularies_collect(GstPad *sinkpad);

/* Adds @vocabulary if @query is that one. The query must then still go on upstream. */
void hv_vocabularies_add(GstQuery *query, const HvVocabulary *vocabulary);
