#include "inference/session-private.h"

#include "error.h"

/* A compiling provider cannot be interrupted. After this long it is left to end by itself. */
#define CLOSE_TIMEOUT_US (3 * G_TIME_SPAN_SECOND)

static GMutex sessions_lock; /* taken before a session's */
static GList *sessions;

HvRequest *hv_request_new(GstBuffer *input, guint rows, guint n_outputs) {
  HvRequest *request = g_atomic_rc_box_new0(HvRequest);
  request->input = gst_buffer_ref(input);
  request->rows = rows;
  request->n_outputs = n_outputs;
  request->outputs = g_new0(GstBuffer *, n_outputs);
  return request;
}

HvRequest *hv_request_ref(HvRequest *request) {
  return g_atomic_rc_box_acquire(request);
}

static void clear_request(gpointer data) {
  HvRequest *request = data;
  gst_clear_buffer(&request->input);
  for (guint i = 0; i < request->n_outputs; i++)
    gst_clear_buffer(&request->outputs[i]);
  g_free((gpointer)request->outputs);
  g_free(request->scores);
}

void hv_request_unref(HvRequest *request) {
  g_atomic_rc_box_release_full(request, clear_request);
}

static void clear_session(gpointer data) {
  HvSession *session = data;
  g_ptr_array_unref(session->plans);
  hv_model_unref(session->spec.model);
  g_clear_error(&session->error);
  g_cond_clear(&session->work);
  g_cond_clear(&session->changed);
  g_mutex_clear(&session->lock);
}

static void wake_all(HvSession *session) {
  g_cond_signal(&session->work);
  g_cond_broadcast(&session->changed);
}

void hv_session_fail(HvSession *session, GError *error) {
  if (session->error) {
    g_error_free(error);
    return;
  }
  if (session->spec.device && error->domain == GST_LIBRARY_ERROR)
    hv_device_note_shortage(session->spec.device, error);
  session->error = error;
  /* Until the model is loaded, clients learn of it from hv_client_wait(). */
  for (GList *item = session->clients; item && session->plans->len > 0; item = item->next) {
    HvClient *client = item->data;
    client->callback(client->data, NULL, error);
  }
  wake_all(session);
}

static gboolean has_same_rows(const HvSession *session, const HvPlan *plan, GError **error) {
  const HvPlan *first = session->plans->len ? session->plans->pdata[0] : plan;
  for (guint i = 0; i < session->spec.model->n_outputs; i++) {
    if (!hv_shape_matches(&plan->outputs[i].row, &first->outputs[i].row))
      return hv_fail(error, HV_ERROR_FORMAT, "Its outputs do not grow with the batch");
  }
  return TRUE;
}

/* The runtime reads the file anew for each batch size, perhaps days after the first. */
static gboolean is_unchanged(const HvModel *model, GError **error) {
  g_autoptr(HvModel) now = hv_model_load(model->path, error);
  return now && (g_str_equal(now->checksum, model->checksum) ||
                 hv_fail(error, HV_ERROR_FILE, "%s has changed since it was read", model->path));
}

static guint largest_size(const HvSession *session) {
  guint largest = 0;
  for (guint i = 0; i < session->plans->len; i++)
    largest = MAX(largest, ((HvPlan *)session->plans->pdata[i])->size);
  return largest;
}

/* With the lock held, which it lets go of meanwhile. */
static void load_plan(HvSession *session, guint size) {
  GError *error = NULL;
  g_mutex_unlock(&session->lock);
  HvPlan *plan = hv_plan_new(&session->spec, size, &error);
  g_mutex_lock(&session->lock);
  session->loading = plan;
  gboolean ok = plan && !session->closing;
  g_mutex_unlock(&session->lock);
  const HvModel *model = session->spec.model;
  ok = ok && is_unchanged(model, &error) && hv_plan_load(plan, &error) &&
       is_unchanged(model, &error) && has_same_rows(session, plan, &error);
  g_mutex_lock(&session->lock);
  session->loading = NULL;
  session->wanted = 0;

  if (ok) {
    g_ptr_array_add(session->plans, g_steal_pointer(&plan));
  } else if (error && session->plans->len == 0) {
    hv_session_fail(session, error);
  } else if (error) {
    /* Many a model names its batch but cannot vary it, and a large one may not fit. */
    GST_WARNING("%s runs without batches of %u: %s", model->path, size, error->message);
    session->workable = MAX(size / 2, largest_size(session));
    session->complete = size < session->workable;
    g_error_free(error);
  }
  wake_all(session);
  g_mutex_unlock(&session->lock);
  g_clear_pointer(&plan, hv_plan_free);
  g_mutex_lock(&session->lock);
}

static void load_plans(HvSession *session) {
  while (!session->closing && !session->error) {
    if (session->wanted && !session->complete)
      load_plan(session, session->wanted);
    else
      g_cond_wait(&session->changed, &session->lock);
  }
}

static gpointer work(HvSession *session, void (*loop)(HvSession *session)) {
  g_mutex_lock(&session->lock);
  loop(session);
  session->running_threads--;
  wake_all(session);
  g_mutex_unlock(&session->lock);
  g_atomic_rc_box_release_full(session, clear_session);
  return NULL;
}

static gpointer loader_thread(gpointer session) {
  return work(session, load_plans);
}

static gpointer runner_thread(gpointer session) {
  return work(session, hv_session_run);
}

static HvSession *start_session(const HvPlanSpec *spec) {
  HvSession *session = g_atomic_rc_box_new0(HvSession);
  g_mutex_init(&session->lock);
  g_cond_init(&session->work);
  g_cond_init(&session->changed);
  session->spec = *spec;
  hv_model_ref(spec->model);
  session->plans = g_ptr_array_new_with_free_func((GDestroyNotify)hv_plan_free);
  session->wanted = MAX(spec->fixed_size, 1);
  session->workable = spec->fixed_size ?: HV_MAX_BATCH;
  session->running_threads = G_N_ELEMENTS(session->threads);
  session->threads[0] =
      g_thread_new("hipvision-load", loader_thread, g_atomic_rc_box_acquire(session));
  session->threads[1] =
      g_thread_new("hipvision-run", runner_thread, g_atomic_rc_box_acquire(session));
  return session;
}

static void close_session(HvSession *session) {
  g_mutex_lock(&session->lock);
  session->closing = TRUE;
  if (session->loading)
    hv_plan_cancel(session->loading);
  for (guint i = 0; i < session->plans->len; i++)
    hv_plan_cancel(session->plans->pdata[i]);
  wake_all(session);
  gint64 deadline = g_get_monotonic_time() + CLOSE_TIMEOUT_US;
  while (session->running_threads > 0 &&
         g_cond_wait_until(&session->changed, &session->lock, deadline))
    continue;
  gboolean ended = session->running_threads == 0;
  g_mutex_unlock(&session->lock);
  for (guint i = 0; i < G_N_ELEMENTS(session->threads); i++) {
    if (ended)
      g_thread_join(session->threads[i]);
    else
      g_thread_unref(session->threads[i]);
  }
  g_atomic_rc_box_release_full(session, clear_session);
}

static gboolean same_spec(const HvPlanSpec *a, const HvPlanSpec *b) {
  return g_str_equal(a->model->checksum, b->model->checksum) && a->provider == b->provider &&
         a->device == b->device && hv_shape_matches(&a->row, &b->row);
}

gboolean hv_client_has_spec(const HvClient *client, const HvPlanSpec *spec) {
  return same_spec(&client->session->spec, spec);
}

static void count_clients(HvSession *session) {
  session->max_batch = HV_MAX_BATCH;
  session->n_clients = 0;
  for (GList *item = session->clients; item; item = item->next, session->n_clients++)
    session->max_batch = MIN(session->max_batch, ((HvClient *)item->data)->max_batch);
}

/* One that has failed stays with its clients, and a newcomer starts afresh. */
static HvSession *find_session(const HvPlanSpec *spec) {
  for (GList *item = sessions; item; item = item->next) {
    HvSession *session = item->data;
    G_MUTEX_AUTO_LOCK(&session->lock, locker);
    if (!session->error && same_spec(&session->spec, spec))
      return session;
  }
  sessions = g_list_prepend(sessions, start_session(spec));
  return sessions->data;
}

HvClient *hv_client_new(const HvPlanSpec *spec, guint max_batch, HvClientCallback callback,
                        gpointer data) {
  G_MUTEX_AUTO_LOCK(&sessions_lock, sessions_locker);
  HvSession *session = find_session(spec);
  HvClient *client = g_atomic_rc_box_new0(HvClient);
  *client =
      (HvClient){.session = session, .max_batch = max_batch, .callback = callback, .data = data};
  G_MUTEX_AUTO_LOCK(&session->lock, locker);
  session->clients = g_list_prepend(session->clients, client);
  count_clients(session);
  return client;
}

void hv_client_flush(HvClient *client) {
  HvSession *session = client->session;
  g_mutex_lock(&session->lock);
  GQueue dropped = client->requests;
  g_queue_init(&client->requests);
  g_queue_remove(&session->turns, client);
  for (GList *item = dropped.head; item; item = item->next)
    session->waiting -= ((HvRequest *)item->data)->rows - ((HvRequest *)item->data)->taken;
  g_mutex_unlock(&session->lock);
  g_queue_clear_full(&dropped, (GDestroyNotify)hv_request_unref);
}

void hv_client_free(HvClient *client) {
  HvSession *session = client->session;
  hv_client_flush(client);
  g_mutex_lock(&sessions_lock);
  g_mutex_lock(&session->lock);
  client->callback = NULL;
  session->clients = g_list_remove(session->clients, client);
  count_clients(session);
  gboolean was_last = !session->clients;
  g_mutex_unlock(&session->lock);
  if (was_last)
    sessions = g_list_remove(sessions, session);
  g_mutex_unlock(&sessions_lock);
  g_atomic_rc_box_release(client);
  if (was_last)
    close_session(session);
}

const HvPlan *hv_client_wait(HvClient *client, gint64 timeout_us, GError **error) {
  HvSession *session = client->session;
  gint64 deadline = g_get_monotonic_time() + timeout_us;
  G_MUTEX_AUTO_LOCK(&session->lock, locker);
  while (session->plans->len == 0 && !session->error &&
         g_cond_wait_until(&session->changed, &session->lock, deadline))
    continue;
  if (session->plans->len > 0)
    return session->plans->pdata[0];
  if (session->error)
    g_propagate_error(error, g_error_copy(session->error));
  return NULL;
}

void hv_client_submit(HvClient *client, HvRequest *request) {
  HvSession *session = client->session;
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&session->lock);
  if (session->error || request->rows == 0) {
    client->callback(client->data, session->error ? NULL : request, session->error);
    return;
  }
  if (g_queue_is_empty(&client->requests))
    g_queue_push_tail(&session->turns, client);
  g_queue_push_tail(&client->requests, hv_request_ref(request));
  session->waiting += request->rows;
  g_cond_signal(&session->work);
  g_clear_pointer(&locker, g_mutex_locker_free);
  session->news++;
}

guint hv_client_share(HvClient *client) {
  HvSession *session = client->session;
  G_MUTEX_AUTO_LOCK(&session->lock, locker);
  /* Two batches under way, and a third on its way out. */
  return HV_DIV_UP(3 * MIN(session->max_batch, session->workable), session->n_clients);
}

HvClientStats hv_client_stats(HvClient *client) {
  HvSession *session = client->session;
  G_MUTEX_AUTO_LOCK(&session->lock, locker);
  return (HvClientStats){client->rows,     client->batches,    session->rows,
                         session->batches, session->n_clients, largest_size(session)};
}
