#include "control.h"

#include <glib.h>
#include <pthread.h>

/* Not GLib's, which ThreadSanitizer cannot see. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

static GArray *sessions, *runs;
static GHashTable *cancelled_options;
static size_t first_session_id = 1;
static unsigned load_delay, run_delay;
static bool gate_closed;
static unsigned admissions, held_runs, delayed_loads;
static unsigned runs_until_failure;

__attribute__((constructor)) static void create_logs(void) {
  sessions = g_array_new(FALSE, FALSE, sizeof(StandinOrtSession));
  runs = g_array_new(FALSE, FALSE, sizeof(StandinOrtRun));
  cancelled_options = g_hash_table_new(NULL, NULL);
}

static void wake_and_unlock(G_GNUC_UNUSED const int *scope) {
  pthread_cond_broadcast(&changed);
  pthread_mutex_unlock(&mutex);
}

/* Takes the lock until the end of the scope, and then lets every waiter look again. */
#define LOCKED                                                                                     \
  __attribute__((cleanup(wake_and_unlock), unused)) int scope = pthread_mutex_lock(&mutex)

/* Waits for one change. False if that long has already passed since `start`. */
static bool wait_within(gint64 start, unsigned milliseconds) {
  gint64 end = start + milliseconds * G_TIME_SPAN_MILLISECOND;
  if (g_get_real_time() >= end)
    return false;
  struct timespec deadline = {end / G_USEC_PER_SEC, end % G_USEC_PER_SEC * 1000};
  pthread_cond_timedwait(&changed, &mutex, &deadline);
  return true;
}

static bool is_cancelled(const void *options) {
  return g_hash_table_contains(cancelled_options, options);
}

/* False if cancelled. */
static bool sit_out(const unsigned *delay, const void *options) {
  gint64 start = g_get_real_time();
  while (!is_cancelled(options)) {
    if (!wait_within(start, *delay))
      return true;
  }
  return false;
}

static void pass_gate(const void *options) {
  held_runs++;
  pthread_cond_broadcast(&changed);
  while (gate_closed && admissions == 0 && !is_cancelled(options))
    pthread_cond_wait(&changed, &mutex);
  held_runs--;
  if (admissions > 0)
    admissions--;
}

static size_t session_index(size_t id) {
  return id >= first_session_id ? id - first_session_id : SIZE_MAX;
}

static void set_state(size_t id, StandinOrtState state) {
  if (session_index(id) < sessions->len)
    g_array_index(sessions, StandinOrtSession, session_index(id)).state = state;
}

void control_set_cancelled(const void *options, bool cancelled) {
  LOCKED;
  if (cancelled)
    g_hash_table_add(cancelled_options, (void *)options);
  else
    g_hash_table_remove(cancelled_options, options);
}

size_t control_begin_load(const StandinOrtSession *session, const void *options) {
  LOCKED;
  size_t id = first_session_id + sessions->len;
  g_array_append_vals(sessions, session, 1);
  delayed_loads++;
  pthread_cond_broadcast(&changed);
  bool wanted = sit_out(&load_delay, options);
  delayed_loads--;
  if (!wanted)
    set_state(id, STANDIN_ORT_CANCELLED);
  return wanted ? id : 0;
}

void control_set_session_state(size_t id, StandinOrtState state) {
  LOCKED;
  set_state(id, state);
}

const char *control_begin_run(size_t session_id, StandinOrtRun run, const void *options) {
  LOCKED;
  run.session = session_index(session_id);
  g_array_append_val(runs, run);
  bool must_fail = runs_until_failure == 1;
  if (runs_until_failure > 0)
    runs_until_failure--;
  pass_gate(options);
  if (!sit_out(&run_delay, options))
    return "the run was terminated";
  return must_fail ? "a test made this run fail" : NULL;
}

static void reset(void) {
  LOCKED;
  first_session_id += sessions->len;
  g_array_set_size(sessions, 0);
  g_array_set_size(runs, 0);
  load_delay = run_delay = admissions = runs_until_failure = 0;
  gate_closed = false;
}

static size_t n_sessions(void) {
  LOCKED;
  return sessions->len;
}

static StandinOrtSession session_at(size_t index) {
  LOCKED;
  g_assert_cmpuint(index, <, sessions->len);
  return g_array_index(sessions, StandinOrtSession, index);
}

static size_t n_runs(void) {
  LOCKED;
  return runs->len;
}

static StandinOrtRun run_at(size_t index) {
  LOCKED;
  g_assert_cmpuint(index, <, runs->len);
  return g_array_index(runs, StandinOrtRun, index);
}

static void set_load_delay(unsigned milliseconds) {
  LOCKED;
  load_delay = milliseconds;
}

static void set_run_delay(unsigned milliseconds) {
  LOCKED;
  run_delay = milliseconds;
}

static void close_gate(void) {
  LOCKED;
  gate_closed = true;
  admissions = 0;
}

static void open_gate(void) {
  LOCKED;
  gate_closed = false;
}

static void admit_runs(unsigned count) {
  LOCKED;
  admissions += count;
}

static bool await_held_runs(unsigned count, unsigned timeout) {
  LOCKED;
  gint64 start = g_get_real_time();
  while (!gate_closed || held_runs < admissions + count) {
    if (!wait_within(start, timeout))
      return false;
  }
  return true;
}

static bool await_delayed_loads(unsigned count, unsigned timeout) {
  LOCKED;
  gint64 start = g_get_real_time();
  while (delayed_loads < count) {
    if (!wait_within(start, timeout))
      return false;
  }
  return true;
}

static void fail_nth_run(unsigned n) {
  LOCKED;
  runs_until_failure = n;
}

__attribute__((visibility("default"))) const StandinOrtHooks standin_ort_hooks = {
    .reset = reset,
    .n_sessions = n_sessions,
    .session = session_at,
    .n_runs = n_runs,
    .run = run_at,
    .set_load_delay = set_load_delay,
    .set_run_delay = set_run_delay,
    .close_gate = close_gate,
    .open_gate = open_gate,
    .admit_runs = admit_runs,
    .await_held_runs = await_held_runs,
    .await_delayed_loads = await_delayed_loads,
    .fail_nth_run = fail_nth_run,
};
