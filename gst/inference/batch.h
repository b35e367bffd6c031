/* The device's work on one batch: its rows are gathered into a plan's input, run, and scattered
 * from the outputs, all on one stream. For one thread. */
#pragma once

#include "inference/session.h"
#include "ops/copy-op.h"

typedef struct {
  HvClient *client;
  HvRequest *request;
  guint index;
  GError *error;     /* a fault of this row's own buffers, which spares the other rows */
  GstBuffer *scores; /* of the whole batch, as this row's request wants it ranked; or NULL */
} HvBatchRow;

typedef struct {
  HvPlan *plan;
  GArray *rows; /* of HvBatchRow, which own their client and request */
  HvFence fence;
} HvBatch;

/* What the batches of a session share. */
typedef struct {
  HvJob job;
  HvCopier copier;
  GArray *copies;
  HvClassify *classifiers; /* for each output, once it is ranked */
  GstAllocator *scores;
} HvBatcher;

gboolean hv_batcher_init(HvBatcher *batcher, const HvPlanSpec *spec, GError **error);
void hv_batcher_clear(HvBatcher *batcher);

void hv_batch_init(HvBatch *batch);
void hv_batch_clear(HvBatch *batch);

/* An error of either is one of the model or the device, and so of every row. */
gboolean hv_batch_queue(HvBatch *batch, HvBatcher *batcher, GError **error);
gboolean hv_batch_wait(HvBatch *batch, gint64 spin_us, GError **error);
