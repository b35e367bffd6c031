/* Activation and top-k. */
#pragma once

#include "classify.h"
#include "device/job.h"

#define HV_MAX_TOP_K 4096

typedef struct {
  HvType type;
  hipFunction_t kernel;
} HvClassify;

gboolean hv_classify_init(HvClassify *classify, HvDevice *device, HvType type, GError **error);

/* @args has 1 <= k <= classes. */
gboolean hv_classify_run(const HvClassify *classify, HvJob *job, const HvClassifyArgs *args,
                         gint64 rows, GError **error);
