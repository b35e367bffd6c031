#include "inference/batch.h"

gboolean hv_batcher_init(HvBatcher *batcher, const HvPlanSpec *spec, GError **error) {
  *batcher = (HvBatcher){.copies = g_array_new(FALSE, FALSE, sizeof(HvCopy)),
                         .classifiers = g_new0(HvClassify, spec->model->n_outputs),
                         .scores = hv_pool_new(spec->device, 1)};
  return hv_job_init(&batcher->job, spec->device, error) &&
         hv_copier_init(&batcher->copier, spec->device, error);
}

void hv_batcher_clear(HvBatcher *batcher) {
  hv_job_clear(&batcher->job);
  g_array_unref(batcher->copies);
  g_free(batcher->classifiers);
  gst_object_unref(batcher->scores);
}

static void clear_row(gpointer data) {
  HvBatchRow *row = data;
  hv_request_unref(row->request);
  g_atomic_rc_box_release(row->client);
  g_clear_error(&row->error);
  gst_clear_buffer(&row->scores);
}

void hv_batch_init(HvBatch *batch) {
  *batch = (HvBatch){.rows = g_array_new(FALSE, FALSE, sizeof(HvBatchRow))};
  g_array_set_clear_func(batch->rows, clear_row);
}

void hv_batch_clear(HvBatch *batch) {
  g_array_unref(batch->rows);
}

static HvBatchRow *row_at(const HvBatch *batch, guint place) {
  return &g_array_index(batch->rows, HvBatchRow, place);
}

/* Notes the copy between place @place of @binding and @row's part of @buffer, if there is one. */
static void add_copy(HvBatcher *batcher, const HvBinding *binding, guint place, HvBatchRow *row,
                     GstBuffer *buffer, HvAccess access) {
  if (!buffer || row->error)
    return;
  gsize bytes = hv_shape_bytes(&binding->row);
  guint8 *bound = binding->data + place * bytes;
  guint8 *own =
      hv_job_access_range(&batcher->job, buffer, row->index * bytes, bytes, access, &row->error);
  HvCopy copy = {access == HV_READ ? own : bound, access == HV_READ ? bound : own, (i64)bytes};
  if (own)
    g_array_append_val(batcher->copies, copy);
}

static gboolean run_copies(HvBatcher *batcher, GError **error) {
  gboolean ok = hv_copier_run(&batcher->copier, &batcher->job,
                              (const HvCopy *)batcher->copies->data, batcher->copies->len, error);
  g_array_set_size(batcher->copies, 0);
  return ok;
}

/* Ranks the whole batch as the row at @first wants it, for it and the later rows that agree. */
static gboolean rank(HvBatch *batch, HvBatcher *batcher, guint first, GError **error) {
  const HvRanking *ranking = &row_at(batch, first)->request->ranking;
  const HvBinding *output = &batch->plan->outputs[ranking->output];
  HvClassify *classify = &batcher->classifiers[ranking->output];
  HvJob *job = &batcher->job;
  HvClassifyArgs args = ranking->args;
  g_autoptr(GstBuffer) scores =
      gst_buffer_new_allocate(batcher->scores, batch->plan->size * args.k * sizeof(HvScore), NULL);
  for (guint r = first; r < batch->rows->len; r++) {
    const HvRanking *other = &row_at(batch, r)->request->ranking;
    if (other->output == ranking->output && hv_classify_args_agree(&other->args, &args))
      row_at(batch, r)->scores = gst_buffer_ref(scores);
  }
  args.from = output->data;
  return (classify->kernel || hv_classify_init(classify, job->device, output->row.type, error)) &&
         (args.to = (HvScore *)hv_job_access(job, scores, HV_WRITE_TO_HOST, error)) &&
         hv_classify_run(classify, job, &args, batch->rows->len, error);
}

gboolean hv_batch_queue(HvBatch *batch, HvBatcher *batcher, GError **error) {
  HvPlan *plan = batch->plan;
  HvJob *job = &batcher->job;
  guint count = batch->rows->len;
  gboolean ok = hv_job_begin_alone(job, error);
  for (guint r = 0; ok && r < count; r++) {
    HvBatchRow *row = row_at(batch, r);
    if (row->index > 0 || hv_job_bring_near(job, &row->request->input, &row->error))
      add_copy(batcher, &plan->input, r, row, row->request->input, HV_READ);
  }
  ok = ok && run_copies(batcher, error) && hv_plan_run(plan, job, error);
  for (guint r = 0; ok && r < count; r++) {
    HvBatchRow *row = row_at(batch, r);
    for (guint i = 0; i < row->request->n_outputs; i++)
      add_copy(batcher, &plan->outputs[i], r, row, row->request->outputs[i], HV_WRITE);
    if (row->request->ranking.args.k > 0 && !row->scores)
      ok = rank(batch, batcher, r, error);
  }
  return hv_job_end(job, ok && run_copies(batcher, error), error) &&
         (!job->device || hv_fence_set(&batch->fence, job->own, error));
}

/* A request's rows come in order, so its last one completes the scores. */
static void collect_scores(const HvBatch *batch, guint place) {
  HvBatchRow *row = row_at(batch, place);
  HvRequest *request = row->request;
  const HvRanking *ranking = &request->ranking;
  gsize k = ranking->args.k, bytes = k * sizeof(HvScore);
  request->scores = request->scores ?: g_new0(HvScore, request->rows * k);
  if (hv_buffer_read(row->scores, place * bytes, request->scores + row->index * k, bytes,
                     &row->error) &&
      row->index + 1 == request->rows)
    hv_classify_remember(request->outputs[ranking->output],
                         batch->plan->outputs[ranking->output].row.type, &ranking->args,
                         request->rows, request->scores);
}

gboolean hv_batch_wait(HvBatch *batch, gint64 spin_us, GError **error) {
  gboolean was_queued = batch->fence.event != NULL;
  if (!hv_fence_wait(&batch->fence, spin_us, error))
    return FALSE;
  for (guint r = 0; was_queued && r < batch->rows->len; r++) {
    if (row_at(batch, r)->scores && !row_at(batch, r)->error)
      collect_scores(batch, r);
  }
  return TRUE;
}
