/* The lock, the live handles, and the hooks for tests. */
#include "bridge.h"
#include "runtime.h"

HipsimCounters sim_counters;

/* Not a GMutex, which ThreadSanitizer cannot see. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static unsigned calls_until_failure[HIPSIM_N_OPERATIONS];
static bool keeps_failing[HIPSIM_N_OPERATIONS];
static GHashTable *handles;

pthread_mutex_t *sim_lock(void) {
  pthread_mutex_lock(&mutex);
  return &mutex;
}

void sim_unlock(pthread_mutex_t **lock) {
  sim_memory_close();
  pthread_mutex_unlock(*lock);
}

bool sim_must_fail(HipsimOperation operation) {
  if (calls_until_failure[operation] == 0)
    return keeps_failing[operation];
  return --calls_until_failure[operation] == 0;
}

/* Handles are kept complemented, so that LeakSanitizer still reports one that a caller loses. */
static void *disguise(const void *handle) {
  return GSIZE_TO_POINTER(~GPOINTER_TO_SIZE(handle));
}

void sim_handle_add(void *handle, SimHandleType type) {
  if (!handles)
    handles = g_hash_table_new(NULL, NULL);
  g_hash_table_insert(handles, disguise(handle), GINT_TO_POINTER(type));
}

void sim_handle_remove(void *handle) {
  g_hash_table_remove(handles, disguise(handle));
}

bool sim_handle_is(const void *handle, SimHandleType type) {
  return handles && g_hash_table_lookup(handles, disguise(handle)) == GINT_TO_POINTER(type);
}

bool hipsim_compilation_must_fail(void) {
  SIM_LOCKED;
  return sim_must_fail(HIPSIM_COMPILATION);
}

void hipsim_count_compilation(void) {
  SIM_LOCKED;
  sim_counters.compilations++;
}

static HipsimCounters counters(void) {
  SIM_LOCKED;
  return sim_counters;
}

static bool arm(HipsimOperation operation, unsigned n, bool lasting) {
  SIM_LOCKED;
  bool was_armed = calls_until_failure[operation] > 0;
  calls_until_failure[operation] = n;
  keeps_failing[operation] = lasting && n > 0;
  return was_armed;
}

static bool fail_nth(HipsimOperation operation, unsigned n) {
  return arm(operation, n, false);
}

static bool fail_from(HipsimOperation operation, unsigned n) {
  return arm(operation, n, true);
}

static int device_of(const void *address, size_t size) {
  SIM_LOCKED;
  return sim_memory_device(address, size);
}

static bool copy_unordered(void *to, const void *from, size_t size) {
  SIM_LOCKED;
  return sim_copy_unordered(to, from, size);
}

HIPSIM_EXPORT const HipsimHooks hipsim_hooks = {counters,         fail_nth,  fail_from,
                                                sim_device_count, device_of, copy_unordered};
