/* How a detector's output is to be read. This is settled by shapes and labels, not by values. */
#pragma once

#include "detect.h"
#include "tensor/tensor.h"

#define HV_MAX_CANDIDATES (1 << 26) /* in a tensor */

typedef struct {
  HvDetectFormat format;
  HvActivation activation;
  HvCells cells;
  int width, height; /* of the image, where the tensor does not remember it; or 0 */
} HvDetectHints;

typedef struct {
  HvType type;
  int rows;
  int first_score;   /* among a candidate's values */
  HvDetectArgs args; /* without addresses, thresholds and ways */
} HvReading;

GType hv_detect_format_get_type(void);

/* Refuses what no format has, as soon as the caps are known. @boxes is NULL but for two outputs. */
gboolean hv_reading_check(const HvShape *scores, const HvShape *boxes, GError **error);

/* @frame is that which the tensors are on, or NULL. @labels may be NULL. */
gboolean hv_reading_init(HvReading *reading, const HvDetectHints *hints, const HvTensor *scores,
                         const HvShape *boxes, const GstVideoInfo *frame, const HvLabels *labels,
                         GError **error);

HvWayBack hv_reading_way_back(const HvReading *reading, const HvTensor *scores, int row,
                              const GstVideoInfo *frame);
