/* What hipdetect found, as its messages and its meta tell it. */
#pragma once

#include "frame.h"

typedef struct {
  int index;
  double score;
  int left, top, right, bottom;
  const char *label; /* or NULL */
} Found;

/* As array_of(), with " | " between groups of @values. */
Array *table_of(const char *description, const char *values);

/* The objects of the next message, which must be that of @row, as Founds. */
GArray *pop_found(GstBus *bus, guint row);

/* They are @expected, such as "cat=0.75@1,2-11,22 7=0.50@0,0-4,4". */
void assert_reported(GstHarness *harness, guint row, const char *expected);

/* The same for the GstAnalyticsODMtds of @buffer. */
void assert_attached(GstBuffer *buffer, const char *expected);

/* Passes @array as a payload, whose one image must give @expected both ways. */
void assert_detects(GstHarness *harness, const Array *array, const char *expected);
