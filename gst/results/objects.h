/* Objects on a frame. Each is a GstAnalyticsODMtd, whichever element found it. */
#pragma once

#include "picture.h"
#include "results/classes.h"

#define HV_MAX_OBJECTS 1000 /* on a frame, from one element */

/* The type of the GstVideoRegionOfInterestMetas that mark what moves. */
#define HV_MOTION_REGION "motion"

typedef struct {
  guint id;   /* of its GstAnalyticsODMtd */
  HvRect box; /* in the pixels of the buffer, before any crop meta */
  HvClass class;
  gboolean is_tracked;
  guint64 track;
} HvObject;

/* Puts the boxes and classes of @objects on the writable @frame, and fills in their ids. */
void hv_objects_attach(HvObject *objects, guint count, GstBuffer *frame);

/* All that are on @frame, as HvObjects, in the order in which they were put there. */
GArray *hv_objects_collect(GstBuffer *frame);

/* What classifiers said of @object, or with NULL of the whole @frame, as HvClasses. */
GArray *hv_classes_collect(GstBuffer *frame, const HvObject *object);
