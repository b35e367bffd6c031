/* Class argmax, thresholds and non-maximum suppression. */
#pragma once

#include "detect/reading.h"
#include "device/job.h"

typedef struct {
  float threshold, iou;
  gboolean any_class;
  int most;
  /* private */
  HvDevice *device;
  GstAllocator *pool;
  hipFunction_t find[2], suppress; /* by ACROSS */
  GstBuffer *tallies, *thresholds;
  float least;
} HvDetect;

typedef struct {
  HvCandidate candidate;
  HvRect box; /* clipped */
} HvDetection;

/* Prepares for tensors of @shape, whose first dimension may be free. */
gboolean hv_detect_init(HvDetect *detect, HvDevice *device, const HvShape *shape, GError **error);
void hv_detect_clear(HvDetect *detect);

/* Keeps only the classes that @thresholds, from hv_choose_classes(), has. */
gboolean hv_detect_choose(HvDetect *detect, const GArray *thresholds, GError **error);

/* Waits for the survivors, as HvDetections: group by group, the best first. @ways has one for each
 * row, and @boxes is NULL but for two outputs. */
GArray *hv_detect_run(HvDetect *detect, HvJob *job, const HvReading *reading, const HvWayBack *ways,
                      GstBuffer *scores, GstBuffer *boxes, guint64 *invalid, GError **error);
