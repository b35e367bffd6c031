/* A session's thread: forms batches, queues them, and reports them done. A batch is gathered into
 * its plan's input and scattered from its outputs on one stream, so two can be under way. */
#include "inference/session-private.h"
#include "ops/copy-op.h"

/* A batch that takes less than this is polled for, since a sleep would add a good part to it. */
#define SPIN_US 500

typedef struct {
  HvClient *client;
  HvRequest *request;
  guint index;
  GError *error;
} Row;

typedef struct {
  HvPlan *plan;
  GArray *rows;
  HvFence fence;
} Batch;

typedef struct {
  HvSession *session;
  HvJob job;
  HvCopier copier;
  GArray *copies;
  Batch batches[2];
  guint oldest, flying;
} Runner;

/* The smallest plan that holds @rows, or else the largest. Asks for a better one if there can be.
 */
static HvPlan *choose_plan(HvSession *session, guint rows, guint most) {
  HvPlan *chosen = session->plans->pdata[0];
  guint ideal = MIN(rows > 1 ? 1u << g_bit_storage(rows - 1) : 1, most);
  gboolean has_ideal = session->spec.fixed_size > 0;
  for (guint i = 0; i < session->plans->len; i++) {
    HvPlan *plan = session->plans->pdata[i];
    has_ideal |= plan->size == ideal;
    if (chosen->size < rows ? plan->size > chosen->size
                            : plan->size >= rows && plan->size < chosen->size)
      chosen = plan;
  }
  if (!has_ideal && !session->wanted) {
    session->wanted = ideal;
    g_cond_broadcast(&session->changed);
  }
  return chosen;
}

static void take_rows(HvSession *session, Batch *batch, guint count) {
  session->batches++;
  session->rows += count;
  session->waiting -= count;
  while (batch->rows->len < count) {
    HvClient *client = g_queue_pop_head(&session->turns);
    HvRequest *request = g_queue_peek_head(&client->requests);
    Row row = {g_atomic_rc_box_acquire(client), hv_request_ref(request), request->taken++, NULL};
    g_array_append_val(batch->rows, row);
    client->rows++;
    client->batches += client->last_batch != session->batches;
    client->last_batch = session->batches;
    if (request->taken == request->rows)
      hv_request_unref(g_queue_pop_head(&client->requests));
    if (!g_queue_is_empty(&client->requests))
      g_queue_push_tail(&session->turns, client);
  }
}

static void clear_row(gpointer data) {
  Row *row = data;
  hv_request_unref(row->request);
  g_atomic_rc_box_release(row->client);
  g_clear_error(&row->error);
}

/* Notes the copy between place @place of @binding and row @index of @buffer. */
static void add_copy(Runner *runner, const HvBinding *binding, guint place, Row *row,
                     GstBuffer *buffer, HvAccess access) {
  if (!buffer || row->error)
    return;
  gsize bytes = hv_shape_bytes(&binding->row);
  guint8 *bound = binding->data + place * bytes;
  guint8 *own =
      hv_job_access_range(&runner->job, buffer, row->index * bytes, bytes, access, &row->error);
  HvCopy copy = {access == HV_READ ? own : bound, access == HV_READ ? bound : own, (i64)bytes};
  if (own)
    g_array_append_val(runner->copies, copy);
}

static gboolean run_copies(Runner *runner, GError **error) {
  gboolean ok = hv_copier_run(&runner->copier, &runner->job, (const HvCopy *)runner->copies->data,
                              runner->copies->len, error);
  g_array_set_size(runner->copies, 0);
  return ok;
}

static gboolean queue_batch(Runner *runner, Batch *batch, GError **error) {
  HvPlan *plan = batch->plan;
  HvJob *job = &runner->job;
  Row *rows = (Row *)batch->rows->data;
  gboolean ok = hv_job_begin_alone(job, error);
  for (guint r = 0; ok && r < batch->rows->len; r++)
    add_copy(runner, &plan->input, r, &rows[r], rows[r].request->input, HV_READ);
  ok = ok && run_copies(runner, error) && hv_plan_run(plan, job, error);
  for (guint i = 0; i < runner->session->spec.model->n_outputs; i++) {
    for (guint r = 0; ok && r < batch->rows->len; r++)
      add_copy(runner, &plan->outputs[i], r, &rows[r], rows[r].request->outputs[i], HV_WRITE);
  }
  return hv_job_end(job, ok && run_copies(runner, error), error) &&
         (!job->device || hv_fence_set(&batch->fence, job->own, error));
}

/* Starts a batch if the device is idle, or behind the running one if it is full. */
static gboolean start_batch(Runner *runner) {
  HvSession *session = runner->session;
  if (session->waiting == 0 || session->closing || session->error || runner->flying == 2)
    return FALSE;
  guint most = MIN(session->max_batch, session->workable), rows = MIN(session->waiting, most);
  HvPlan *plan = choose_plan(session, rows, most);
  if (runner->flying > 0 && (rows < most || !plan->queues))
    return FALSE;

  Batch *batch = &runner->batches[(runner->oldest + runner->flying++) % 2];
  batch->plan = plan;
  take_rows(session, batch, MIN(rows, plan->size));
  GError *error = NULL;
  g_mutex_unlock(&session->lock);
  queue_batch(runner, batch, &error);
  g_mutex_lock(&session->lock);
  if (error)
    hv_session_fail(session, error);
  return TRUE;
}

static void finish_batch(Runner *runner) {
  HvSession *session = runner->session;
  Batch *batch = &runner->batches[runner->oldest];
  GError *error = NULL;
  g_mutex_unlock(&session->lock);
  gboolean is_brief = runner->flying == 1 && batch->plan->run_time < SPIN_US * GST_USECOND;
  hv_fence_wait(&batch->fence, is_brief ? SPIN_US : 0, &error);
  g_mutex_lock(&session->lock);
  if (error)
    hv_session_fail(session, error);
  for (guint r = 0; r < batch->rows->len && !session->error; r++) {
    const Row *row = &g_array_index(batch->rows, Row, r);
    if (row->client->callback && (row->error || ++row->request->finished == row->request->rows))
      row->client->callback(row->client->data, row->error ? NULL : row->request, row->error);
  }
  g_mutex_unlock(&session->lock);
  g_array_set_size(batch->rows, 0);
  g_mutex_lock(&session->lock);
  runner->oldest ^= 1;
  runner->flying--;
}

void hv_session_run(HvSession *session) {
  Runner runner = {.session = session, .copies = g_array_new(FALSE, FALSE, sizeof(HvCopy))};
  for (guint i = 0; i < 2; i++) {
    runner.batches[i].rows = g_array_new(FALSE, FALSE, sizeof(Row));
    g_array_set_clear_func(runner.batches[i].rows, clear_row);
  }
  GError *error = NULL;
  g_mutex_unlock(&session->lock);
  gboolean ok = hv_job_init(&runner.job, session->spec.device, &error) &&
                hv_copier_init(&runner.copier, session->spec.device, &error);
  g_mutex_lock(&session->lock);
  if (!ok)
    hv_session_fail(session, error);

  while (runner.flying > 0 || (!session->closing && !session->error)) {
    if (start_batch(&runner))
      continue;
    if (runner.flying > 0)
      finish_batch(&runner);
    else
      g_cond_wait(&session->work, &session->lock);
  }

  g_mutex_unlock(&session->lock);
  hv_job_clear(&runner.job);
  g_array_unref(runner.copies);
  g_array_unref(runner.batches[0].rows);
  g_array_unref(runner.batches[1].rows);
  g_mutex_lock(&session->lock);
}
