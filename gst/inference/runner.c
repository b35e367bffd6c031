/* A session's thread: forms batches, keeps up to two under way, and reports them done. */
#include "inference/batch.h"
#include "inference/session-private.h"

typedef struct {
  HvSession *session;
  HvBatcher batcher;
  HvBatch batches[2];
  guint oldest, flying;
  gint64 poll_until; /* for a request that answers the last result at once */
} Runner;

gboolean hv_poll_for_news(GMutex *lock, const atomic_uint *news, gint64 deadline) {
  guint seen = *news;
  if (g_get_monotonic_time() >= deadline)
    return FALSE;
  g_mutex_unlock(lock);
  while (*news == seen && g_get_monotonic_time() < deadline)
    g_thread_yield();
  g_mutex_lock(lock);
  return TRUE;
}

/* The smallest plan that holds @rows, or else the largest. Asks for a better one if it can. */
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

static void take_rows(HvSession *session, HvBatch *batch, guint count) {
  session->batches++;
  session->rows += count;
  session->waiting -= count;
  while (batch->rows->len < count) {
    HvClient *client = g_queue_pop_head(&session->turns);
    HvRequest *request = g_queue_peek_head(&client->requests);
    HvBatchRow row = {.client = g_atomic_rc_box_acquire(client),
                      .request = hv_request_ref(request),
                      .index = request->taken++};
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

/* Starts a batch if the device is idle, or behind the running one if it is full. */
static gboolean start_batch(Runner *runner) {
  HvSession *session = runner->session;
  if (session->waiting == 0 || session->closing || session->error || runner->flying == 2)
    return FALSE;
  guint most = MIN(session->max_batch, session->workable), rows = MIN(session->waiting, most);
  HvPlan *plan = choose_plan(session, rows, most);
  if (runner->flying > 0 && (rows < most || !plan->queues))
    return FALSE;

  HvBatch *batch = &runner->batches[(runner->oldest + runner->flying++) % 2];
  batch->plan = plan;
  take_rows(session, batch, MIN(rows, plan->size));
  GError *error = NULL;
  g_mutex_unlock(&session->lock);
  hv_batch_queue(batch, &runner->batcher, &error);
  g_mutex_lock(&session->lock);
  if (error)
    hv_session_fail(session, error);
  return TRUE;
}

static void finish_batch(Runner *runner) {
  HvSession *session = runner->session;
  HvBatch *batch = &runner->batches[runner->oldest];
  GError *error = NULL;
  gboolean is_brief = batch->fence.event && runner->flying == 1 &&
                      batch->plan->run_time < HV_BRIEF_RUN_US * GST_USECOND;
  gboolean is_alone = is_brief && batch->rows->len == 1;
  HvClient *client = g_array_index(batch->rows, HvBatchRow, 0).client;
  if (is_alone && client->callback)
    client->callback(client->data, NULL, NULL);
  g_mutex_unlock(&session->lock);
  hv_batch_wait(batch, is_brief ? HV_BRIEF_RUN_US : 0, &error);
  runner->poll_until = is_alone ? g_get_monotonic_time() + HV_BRIEF_SPIN_US : 0;
  g_mutex_lock(&session->lock);
  if (error)
    hv_session_fail(session, error);
  for (guint r = 0; r < batch->rows->len && !session->error; r++) {
    const HvBatchRow *row = &g_array_index(batch->rows, HvBatchRow, r);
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
  Runner runner = {.session = session};
  hv_batch_init(&runner.batches[0]);
  hv_batch_init(&runner.batches[1]);
  GError *error = NULL;
  g_mutex_unlock(&session->lock);
  gboolean ok = hv_batcher_init(&runner.batcher, &session->spec, &error);
  g_mutex_lock(&session->lock);
  if (!ok)
    hv_session_fail(session, error);

  while (runner.flying > 0 || (!session->closing && !session->error)) {
    if (start_batch(&runner))
      continue;
    if (runner.flying > 0)
      finish_batch(&runner);
    else if (!hv_poll_for_news(&session->lock, &session->news, runner.poll_until))
      g_cond_wait(&session->work, &session->lock);
  }

  g_mutex_unlock(&session->lock);
  hv_batcher_clear(&runner.batcher);
  hv_batch_clear(&runner.batches[0]);
  hv_batch_clear(&runner.batches[1]);
  g_mutex_lock(&session->lock);
}
