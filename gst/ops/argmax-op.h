/* ONNX's ArgMax and ArgMin. */
#pragma once

#include "device/job.h"
#include "tensor/shape.h"

typedef struct {
  gboolean minimum, keepdims, last_index;
  int axis; /* may be negative */
  HvType index_type;
} HvArgmaxSettings;

/* Checks @settings against @from, whose first dimension may be free. Gives the result's shape. */
gboolean hv_argmax_shape(const HvArgmaxSettings *settings, const HvShape *from, HvShape *to,
                         GError **error);

guint hv_argmax_axis(const HvArgmaxSettings *settings, const HvShape *from);

typedef struct HvArgmax HvArgmax;

HvArgmax *hv_argmax_new(HvDevice *device, const HvArgmaxSettings *settings, HvType type,
                        GError **error);
void hv_argmax_free(HvArgmax *argmax);

gboolean hv_argmax_run(HvArgmax *argmax, HvJob *job, const HvShape *shape, const guint8 *from,
                       guint8 *to, GError **error);
