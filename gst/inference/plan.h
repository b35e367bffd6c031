/* A model made ready for one batch size: compiled, warmed, and bound to buffers that never move. */
#pragma once

#include "device/job.h"
#include "inference/runtime.h"
#include "model/model.h"

/* All that the users of one session have in common. */
typedef struct {
  const HvOrt *ort;
  HvModel *model;
  HvProvider provider;
  HvDevice *device; /* NULL with the CPU provider */
  HvShape row;      /* of the input. A batch is several, along the first dimension */
  guint fixed_size; /* the one batch size that the model takes, or 0 */
} HvPlanSpec;

typedef struct {
  HvShape row;
  guint8 *data; /* on the spec's device */
} HvBinding;

typedef struct {
  guint size;
  HvBinding input, *outputs;
  GstClockTime run_time; /* as measured while warming up */
  gboolean queues;       /* whether hv_plan_run() returns before the work is done */
} HvPlan;

/* @spec must outlive the plan. */
HvPlan *hv_plan_new(const HvPlanSpec *spec, guint size, GError **error);
void hv_plan_free(HvPlan *plan);

/* May take minutes. */
gboolean hv_plan_load(HvPlan *plan, GError **error);

/* From any thread: makes a load or a run end as early as the provider can. */
void hv_plan_cancel(HvPlan *plan);

/* Runs in the order of @job's stream. */
gboolean hv_plan_run(HvPlan *plan, HvJob *job, GError **error);
