/* Hooks of libonnxruntime-standin.so. Any thread may call them.
 *
 * The stand-in is the CPU build of ONNX Runtime with a log, delays, a gate and failures added. When
 * the HIP simulator is loaded it also acts as a MIGraphX build: sessions with that provider take
 * tensors in simulated device memory, through Run() alone. Like the real provider it does not wait
 * for the caller's streams, and has finished when Run() returns. With STANDIN_ORT_CPU_ONLY in the
 * environment it does not list that provider. With STANDIN_ORT_COMPILER=RELEASE it keeps a file in
 * the provider's cache folder, and fails where it cannot write that, or finds another release's. */
#pragma once

#include <dlfcn.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { STANDIN_ORT_MAX_RANK = 8, STANDIN_ORT_MAX_PATH = 1024 };

/* A session is logged when its load begins. */
typedef enum {
  STANDIN_ORT_LOADING,
  STANDIN_ORT_ALIVE,
  STANDIN_ORT_RELEASED,
  STANDIN_ORT_CANCELLED,
  STANDIN_ORT_FAILED,
} StandinOrtState;

typedef struct {
  StandinOrtState state;
  int device;                           /* -1 for the CPU */
  char cache_dir[STANDIN_ORT_MAX_PATH]; /* migraphx_model_cache_dir */
} StandinOrtSession;

/* A run is logged when it begins, before the gate. The fields describe its first input. */
typedef struct {
  size_t session; /* an index into the log of sessions, or SIZE_MAX if loaded before a reset */
  const void *address;
  bool on_device;
  size_t rank;
  int64_t dims[STANDIN_ORT_MAX_RANK];
} StandinOrtRun;

typedef struct {
  /* Empties the logs, opens the gate, and clears delays and failures. */
  void (*reset)(void);

  size_t (*n_sessions)(void);
  StandinOrtSession (*session)(size_t index);
  size_t (*n_runs)(void);
  StandinOrtRun (*run)(size_t index);

  /* A change applies to those already waiting, so a long delay and then 0 holds and releases them.
   * A load ends early on its cancellation flag, and a run on RunOptionsSetTerminate(). */
  void (*set_load_delay)(unsigned milliseconds);
  void (*set_run_delay)(unsigned milliseconds);

  /* A closed gate holds runs before they read their inputs. */
  void (*close_gate)(void);
  void (*open_gate)(void);
  /* Lets this many runs through a gate that stays closed, be they held now or still to come. */
  void (*admit_runs)(unsigned count);

  /* Wait until that many runs are held and not admitted, or that many loads are in their delay.
   * False if the time runs out. */
  bool (*await_held_runs)(unsigned count, unsigned timeout_milliseconds);
  bool (*await_delayed_loads)(unsigned count, unsigned timeout_milliseconds);

  /* Makes the nth run to begin from now fail, once: 1 is the next, and 0 disarms. */
  void (*fail_nth_run)(unsigned n);
} StandinOrtHooks;

/* Loads the stand-in, for good, from the path that the plugin is given too. NULL if `path` is NULL
 * or names anything else. */
static inline const StandinOrtHooks *standin_ort_hooks_load(const char *path) {
  void *library = path ? dlopen(path, RTLD_LAZY) : NULL;
  return library ? dlsym(library, "standin_ort_hooks") : NULL;
}
