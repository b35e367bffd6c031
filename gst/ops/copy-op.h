/* Many copies within one device's memory. */
#pragma once

#include "copy.h"
#include "device/job.h"

typedef struct {
  hipFunction_t kernel;
} HvCopier;

gboolean hv_copier_init(HvCopier *copier, HvDevice *device, GError **error);
gboolean hv_copier_run(const HvCopier *copier, HvJob *job, const HvCopy *copies, guint count,
                       GError **error);
