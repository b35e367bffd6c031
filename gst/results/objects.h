/* Objects on a frame. Each is a GstAnalyticsODMtd, whichever element found it. */
#pragma once

#include "picture.h"
#include "results/classes.h"

#define HV_MAX_OBJECTS 1000 /* on a frame, from one element */

typedef struct {
  guint id;   /* of its GstAnalyticsODMtd */
  HvRect box; /* in the pixels of the buffer, before any crop meta */
  HvClass class;
  gboolean is_tracked;
  guint64 track;
  guint row; /* on a payload of several rows: the one that it was found in */
} HvObject;

/* Puts the boxes and classes of @objects on the writable @frame, and fills in their ids. */
void hv_objects_attach(HvObject *objects, guint count, GstBuffer *frame);

/* The same for a @payload whose @rows, which have no classes, are separate images.
 * hv_classes_iterate() gives those back. Past HV_MAX_OBJECTS in all, only hv_objects_collect() sees
 * the objects. */
void hv_objects_attach_batch(HvObject *objects, guint count, const HvClassRow *rows, guint n_rows,
                             GstBuffer *payload);

/* Relates two objects on the writable @frame, by their ids: @parent contains @child. */
void hv_object_set_parent(GstBuffer *frame, guint child, guint parent);

/* All that are on @frame, as HvObjects, in the order in which they were put there. */
GArray *hv_objects_collect(GstBuffer *frame);

/* What classifiers said of @object, or with NULL of the whole @frame, as HvClasses. */
GArray *hv_classes_collect(GstBuffer *frame, const HvObject *object);

/* The same for each of the frame's @objects, in the time that one takes. */
GPtrArray *hv_classes_collect_each(GstBuffer *frame, const GArray *objects);
