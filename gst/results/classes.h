/* A classifier's results on a buffer. Each row becomes a GstAnalyticsClsMtd. What that has no room
 * for, the indices and the rows' times, goes beside them in the same meta. */
#pragma once

#include <gst/analytics/analytics.h>

/* Beyond this, rows get no GstAnalyticsClsMtd: the meta's size grows with the square of their
 * number. */
#define HV_MAX_ANALYTICS_ROWS 1024

typedef struct {
  int index; /* -1 if unknown */
  float score;
  GQuark label; /* or 0 */
} HvClass;

typedef struct {
  GstClockTime pts;
  guint first, count; /* among the classes of all rows */
} HvClassRow;

typedef struct {
  const HvClassRow *rows;
  const HvClass *classes;
  guint n_rows, n_classes;
} HvClasses;

void hv_classes_attach(const HvClasses *classes, GstBuffer *buffer);

/* Gives the next results that hv_classes_attach() put into @meta. @state starts as NULL. */
gboolean hv_classes_iterate(GstAnalyticsRelationMeta *meta, gpointer *state, HvClasses *classes);

/* Whether @mtd stands for one of their rows, rather than coming from another element. */
gboolean hv_classes_cover(const GstAnalyticsClsMtd *mtd);

/* A frame on which no model was run. */
void hv_mark_skipped(GstBuffer *frame);
gboolean hv_is_skipped(GstBuffer *frame);
