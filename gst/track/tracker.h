/* Follows objects from frame to frame, in the manner of ByteTrack. */
#pragma once

#include "results/marks.h"
#include "results/objects.h"

#define HV_MAX_TRACKED_OBJECTS (2 * HV_MAX_OBJECTS) /* on a frame */
#define HV_MAX_TRACKS (2 * HV_MAX_TRACKED_OBJECTS)  /* past it, those missed longest end */

/* A Kalman filter of constant speed for one coordinate of a box's centre, in pixels and frames. */
typedef struct {
  float place, speed;
  float place_variance, covariance, speed_variance;
  float seen; /* the place after the last detection */
} HvKalman;

typedef struct {
  guint64 id; /* 0 until it is reported */
  GstClockTime first_seen, last_seen;
  HvRect box;    /* of the last detection */
  HvClass class; /* that leads among its detections */
  guint hits, misses;
  int object; /* the index of its detection on this frame, or -1 */
  gboolean ended;
  /* private */
  float lead;
  gboolean is_outside; /* of the parts of this frame that a model saw, for the most part */
  HvKalman axes[2];
} HvTrack;

typedef struct {
  guint max_age, min_hits;
  float threshold; /* a detection below it starts no track */
  GArray *tracks;  /* of HvTrack, with those that ended on this frame */
  /* private */
  guint64 last_id;
  gboolean is_cut;
} HvTracker;

/* What is known of a frame. */
typedef struct {
  GstClockTime time;
  GArray *objects; /* of HvObject; at most HV_MAX_TRACKED_OBJECTS */
  GArray *motion;  /* of HvRect */
  HvMotionMarks marks;
  gboolean skipped;
} HvSighting;

void hv_tracker_init(HvTracker *tracker);
void hv_tracker_clear(HvTracker *tracker);

void hv_tracker_step(HvTracker *tracker, const HvSighting *frame);

/* Makes all tracks end on the next frame. */
void hv_tracker_cut(HvTracker *tracker);

/* The last detection, moved to where the object should be by now. */
HvRect hv_track_predict(const HvTrack *track);
