/* The stand-in's entry point: the real runtime's table of functions, with a few replaced. */
#include "control.h"
#include "hipsim.h"
#include "tensors.h"

#include <glib.h>
#include <pthread.h>
#include <string.h>

#define REAL_LIBRARY "libonnxruntime.so.1"

static const OrtApi *real;
static OrtApi api;
static OrtApiBase base;

/* What the real runtime is not told about a set of session options, or a session. */
typedef struct {
  StandinOrtSession described;
  size_t id;
} Note;

static pthread_mutex_t notes_mutex = PTHREAD_MUTEX_INITIALIZER;
static GHashTable *notes;

static Note get_note(const void *object) {
  pthread_mutex_lock(&notes_mutex);
  const Note *found = g_hash_table_lookup(notes, object);
  Note note = found ? *found : (Note){.described.device = -1};
  pthread_mutex_unlock(&notes_mutex);
  return note;
}

/* NULL removes the note. */
static void set_note(const void *object, const Note *note) {
  pthread_mutex_lock(&notes_mutex);
  if (note)
    g_hash_table_insert(notes, (void *)object, g_memdup2(note, sizeof *note));
  else
    g_hash_table_remove(notes, object);
  pthread_mutex_unlock(&notes_mutex);
}

static OrtStatus *get_providers(char ***names, int *count) {
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  if (hipsim_hooks_find() && !g_getenv("STANDIN_ORT_CPU_ONLY"))
    g_strv_builder_add(builder, "MIGraphXExecutionProvider");
  g_strv_builder_add(builder, "CPUExecutionProvider");
  *names = g_strv_builder_end(builder);
  *count = (int)g_strv_length(*names);
  return NULL;
}

static OrtStatus *release_providers(char **names, G_GNUC_UNUSED int count) {
  g_strfreev(names);
  return NULL;
}

static bool read_provider_option(StandinOrtSession *session, int n_devices, const char *key,
                                 const char *value) {
  if (strcmp(key, "migraphx_model_cache_dir") == 0)
    return g_strlcpy(session->cache_dir, value, STANDIN_ORT_MAX_PATH) < STANDIN_ORT_MAX_PATH;
  gint64 device;
  if (strcmp(key, "device_id") != 0 ||
      !g_ascii_string_to_signed(value, 10, 0, n_devices - 1, &device, NULL))
    return false;
  session->device = (int)device;
  return true;
}

static OrtStatus *append_provider(OrtSessionOptions *options, const char *name,
                                  const char *const *keys, const char *const *values,
                                  size_t count) {
  const HipsimHooks *simulator = hipsim_hooks_find();
  if (!simulator ||
      (strcmp(name, "MIGraphX") != 0 && strcmp(name, "MIGraphXExecutionProvider") != 0))
    return real->SessionOptionsAppendExecutionProvider(options, name, keys, values, count);
  if (simulator->n_devices() == 0)
    return real->CreateStatus(ORT_FAIL, "MIGraphX found no device");

  Note note = {.described.device = 0};
  for (size_t i = 0; i < count; i++) {
    if (!read_provider_option(&note.described, simulator->n_devices(), keys[i], values[i])) {
      g_autofree char *message = g_strdup_printf("bad MIGraphX option %s=%s", keys[i], values[i]);
      return real->CreateStatus(ORT_INVALID_ARGUMENT, message);
    }
  }
  set_note(options, &note);
  return NULL;
}

static OrtStatus *set_load_cancellation(OrtSessionOptions *options, bool cancel) {
  OrtStatus *status = real->SessionOptionsSetLoadCancellationFlag(options, cancel);
  control_set_cancelled(options, cancel);
  return status;
}

static void release_session_options(OrtSessionOptions *options) {
  set_note(options, NULL);
  control_set_cancelled(options, false);
  real->ReleaseSessionOptions(options);
}

/* Writes a file in place, or trusts the one that is there, as the real providers do. */
static bool use_cache(const char *folder) {
  const char *release = g_getenv("STANDIN_ORT_COMPILER");
  if (!release || !*folder)
    return true;
  g_autofree char *path = g_build_filename(folder, "model.mxr", NULL);
  g_autofree char *compiled = g_strdup_printf("%-1000000s", release), *found = NULL;
  return g_file_get_contents(path, &found, NULL, NULL)
             ? g_str_equal(found, compiled)
             : g_file_set_contents_full(path, compiled, -1, G_FILE_SET_CONTENTS_NONE, 0644, NULL);
}

/* Loads from `path`, or from `model` if that is NULL. */
static OrtStatus *load(const OrtEnv *env, const char *path, const void *model, size_t size,
                       const OrtSessionOptions *options, OrtSession **session) {
  Note note = get_note(options);
  note.id = control_begin_load(&note.described, options);
  if (note.id == 0)
    return real->CreateStatus(ORT_MODEL_LOAD_CANCELED, "the load was cancelled");

  OrtStatus *status = !use_cache(note.described.cache_dir)
                          ? real->CreateStatus(ORT_FAIL, "the compiled model is of no use")
                      : path ? real->CreateSession(env, path, options, session)
                             : real->CreateSessionFromArray(env, model, size, options, session);
  control_set_session_state(note.id, status ? STANDIN_ORT_FAILED : STANDIN_ORT_ALIVE);
  if (!status)
    set_note(*session, &note);
  return status;
}

static OrtStatus *load_file(const OrtEnv *env, const char *path, const OrtSessionOptions *options,
                            OrtSession **session) {
  return load(env, path, NULL, 0, options, session);
}

static OrtStatus *load_array(const OrtEnv *env, const void *model, size_t size,
                             const OrtSessionOptions *options, OrtSession **session) {
  return load(env, NULL, model, size, options, session);
}

static void release_session(OrtSession *session) {
  control_set_session_state(get_note(session).id, STANDIN_ORT_RELEASED);
  set_note(session, NULL);
  real->ReleaseSession(session);
}

static OrtStatus *set_terminate(OrtRunOptions *options) {
  OrtStatus *status = real->RunOptionsSetTerminate(options);
  control_set_cancelled(options, true);
  return status;
}

static void release_run_options(OrtRunOptions *options) {
  control_set_cancelled(options, false);
  real->ReleaseRunOptions(options);
}

static OrtStatus *run(OrtSession *session, const OrtRunOptions *options,
                      const char *const *input_names, const OrtValue *const *inputs,
                      size_t n_inputs, const char *const *output_names, size_t n_outputs,
                      OrtValue **outputs) {
  Note note = get_note(session);
  StandinOrtRun described = tensors_describe(real, n_inputs > 0 ? inputs[0] : NULL);
  const char *failure = control_begin_run(note.id, described, options);
  if (failure)
    return real->CreateStatus(ORT_FAIL, failure);
  return tensors_run(real, session, note.described.device, options,
                     (Tensors){input_names, (OrtValue **)inputs, n_inputs},
                     (Tensors){output_names, outputs, n_outputs});
}

static const OrtApi *get_api(uint32_t version) {
  return version >= 1 && version <= ORT_API_VERSION ? &api : NULL;
}

static const OrtApiBase *open_real(void) {
  /* Sanitizers intercept dlopen(), which then ignores this library's run path. */
  void *library = dlopen(REAL_LIBRARY, RTLD_LAZY);
  if (!library)
    library = dlopen(STANDIN_LIBRARY_DIR "/" REAL_LIBRARY, RTLD_LAZY);
  const OrtApiBase *(*get_base)(void) = library ? dlsym(library, "OrtGetApiBase") : NULL;
  if (!get_base)
    g_error("the stand-in needs the real ONNX Runtime: %s", dlerror());
  return get_base();
}

static void wrap_real(void) {
  base = *open_real();
  real = base.GetApi(ORT_API_VERSION);
  if (!real)
    g_error("ONNX Runtime %s is older than its header", base.GetVersionString());
  base.GetApi = get_api;
  notes = g_hash_table_new_full(NULL, NULL, NULL, g_free);

  api = *real;
  api.GetAvailableProviders = get_providers;
  api.ReleaseAvailableProviders = release_providers;
  api.SessionOptionsAppendExecutionProvider = append_provider;
  api.SessionOptionsSetLoadCancellationFlag = set_load_cancellation;
  api.ReleaseSessionOptions = release_session_options;
  api.CreateSession = load_file;
  api.CreateSessionFromArray = load_array;
  api.ReleaseSession = release_session;
  api.RunOptionsSetTerminate = set_terminate;
  api.ReleaseRunOptions = release_run_options;
  api.Run = run;
}

__attribute__((visibility("default"))) const OrtApiBase *OrtGetApiBase(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, wrap_real);
  return &base;
}
