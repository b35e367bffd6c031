/* Activation and top-k. */
#pragma once

#include "classify.h"
#include "device/job.h"

#define HV_MAX_TOP_K 4096
#define HV_MAX_SCORES (1 << 22) /* of one tensor, which are its rows times top-k */

typedef struct {
  HvType type;
  hipFunction_t kernel;
} HvClassify;

gboolean hv_classify_init(HvClassify *classify, HvDevice *device, HvType type, GError **error);

/* @args has 1 <= k <= classes. */
gboolean hv_classify_run(const HvClassify *classify, HvJob *job, const HvClassifyArgs *args,
                         gint64 rows, GError **error);

/* Whether the two give the same scores for the same values. */
gboolean hv_classify_args_agree(const HvClassifyArgs *a, const HvClassifyArgs *b);

/* Keeps the @scores that @args gave for @tensor with its memory, until that is written. */
void hv_classify_remember(GstBuffer *tensor, HvType type, const HvClassifyArgs *args, gint64 rows,
                          const HvScore *scores);

/* The scores of @tensor, as HvScore [rows, k] on the host: those kept, or else new ones. */
GstBuffer *hv_classify_tensor(const HvClassify *classify, HvJob *job, GstAllocator *pool,
                              GstBuffer *tensor, HvClassifyArgs args, gint64 rows, GError **error);
