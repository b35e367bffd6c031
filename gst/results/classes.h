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

/* For rows that were cut from objects: @objects has the id of each row's GstAnalyticsODMtd, which
 * is then related to the row's GstAnalyticsClsMtd. */
void hv_classes_attach_to_objects(const HvClasses *classes, const guint *objects, GstBuffer *frame);

/* Gives the next results that hv_classes_attach() put into @meta. @state starts as NULL. */
gboolean hv_classes_iterate(GstAnalyticsRelationMeta *meta, gpointer *state, HvClasses *classes);

/* Appends the HvClasses of each of the @objects, by their ids, to its array among @classes. With
 * NULL and a @count of 1, those of the whole buffer. */
void hv_classes_gather(GstAnalyticsRelationMeta *meta, const guint *objects, guint count,
                       GArray **classes);

/* What stands for @class where a name is needed: its label, or else its index. */
GQuark hv_class_name(const HvClass *class);

/* The meta of the writable @buffer. A new one has room for @mtds, with @bytes beyond their own. */
GstAnalyticsRelationMeta *hv_results_meta(GstBuffer *buffer, guint mtds, gsize bytes);

gboolean hv_is_object(GstAnalyticsRelationMeta *meta, guint id);
