/* ONNX's IsInf and IsNaN. */
#pragma once

#include "device/job.h"
#include "isinf.h"

typedef struct {
  HvType type;
  hipFunction_t kernel;
} HvIsinf;

/* @type is a float's. */
gboolean hv_isinf_init(HvIsinf *op, HvDevice *device, HvType type, GError **error);
gboolean hv_isinf_run(const HvIsinf *op, HvJob *job, const HvIsinfArgs *args, GError **error);
