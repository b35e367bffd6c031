/* Draws from rows of weights. */
#pragma once

#include "device/job.h"
#include "multinomial.h"

#define HV_MAX_SAMPLES (1 << 24)

typedef struct {
  HvType type;
  hipFunction_t parts, kernel;
} HvMultinomial;

gboolean hv_multinomial_init(HvMultinomial *multinomial, HvDevice *device, HvType type,
                             GError **error);
gboolean hv_multinomial_run(const HvMultinomial *multinomial, HvJob *job,
                            const HvMultinomialArgs *args, gint64 rows, GError **error);
