/* The stand-in ONNX Runtime, first as a CPU build, and then with the simulator loaded.
 * Takes the paths of the stand-in and of the simulator's runtime. */
#include "api.h"
#include "hipsim.h"
#include "standin-ort.h"

#include <glib.h>
#include <onnxruntime_c_api.h>
#include <pthread.h>

enum { TIMEOUT = 30000, FOREVER = 3600000 };

/* y = Neg(x), on floats of any shape. */
static const char model[] = "\x08\x08"                                  /* IR version 8 */
                            "\x42\x02\x10\x0d"                          /* opset 13 */
                            "\x3a\x26\x12\x01g"                         /* the graph and its name */
                            "\x0a\x0b\x0a\x01x\x12\x01y\x22\x03Neg"     /* its node */
                            "\x5a\x09\x0a\x01x\x12\x04\x0a\x02\x08\x01" /* its input */
                            "\x62\x09\x0a\x01y\x12\x04\x0a\x02\x08\x01"; /* its output */

static const char *simulator_path;
static const StandinOrtHooks *hooks;
static const OrtApi *ort;
static OrtEnv *env;

/* ONNX Runtime loses a few bytes while it examines the CPU. */
const char *__lsan_default_suppressions(void) {
  return "leak:cpuinfo_";
}

static OrtErrorCode code_of(OrtStatus *status) {
  if (!status)
    return ORT_OK;
  OrtErrorCode code = ort->GetErrorCode(status);
  g_test_message("%s", ort->GetErrorMessage(status));
  ort->ReleaseStatus(status);
  return code;
}

#define assert_ort(call) g_assert_cmpint(code_of(call), ==, ORT_OK)

typedef struct {
  OrtSessionOptions *options;
  OrtRunOptions *run_options;
  OrtSession *session;
  const char *memory;
  float *x, *y; /* two floats each */
  float host_x[2], host_y[2];
  pthread_t thread;
  OrtErrorCode result;
} Fixture;

static void set_up(Fixture *f, G_GNUC_UNUSED const void *data) {
  hooks->reset();
  *f = (Fixture){.memory = "Cpu", .x = f->host_x, .y = f->host_y, .host_x = {1, 2}};
  assert_ort(ort->CreateSessionOptions(&f->options));
  assert_ort(ort->SetIntraOpNumThreads(f->options, 1));
  assert_ort(ort->CreateRunOptions(&f->run_options));
}

static void tear_down(Fixture *f, G_GNUC_UNUSED const void *data) {
  ort->ReleaseSession(f->session);
  ort->ReleaseRunOptions(f->run_options);
  ort->ReleaseSessionOptions(f->options);
}

static OrtErrorCode load(Fixture *f) {
  return code_of(
      ort->CreateSessionFromArray(env, model, sizeof model - 1, f->options, &f->session));
}

static OrtValue *wrap(float *data, const char *memory_name) {
  const int64_t dims[] = {1, 2};
  OrtMemoryInfo *memory;
  OrtValue *value;
  assert_ort(ort->CreateMemoryInfo(memory_name, OrtDeviceAllocator, 0, OrtMemTypeDefault, &memory));
  assert_ort(ort->CreateTensorWithDataAsOrtValue(memory, data, 2 * sizeof(float), dims, 2,
                                                 ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT, &value));
  ort->ReleaseMemoryInfo(memory);
  return value;
}

static OrtErrorCode run(Fixture *f) {
  OrtValue *x = wrap(f->x, f->memory);
  OrtValue *y = wrap(f->y, f->memory);
  OrtErrorCode code = code_of(ort->Run(f->session, f->run_options, (const char *[]){"x"},
                                       (const OrtValue *[]){x}, 1, (const char *[]){"y"}, 1, &y));
  ort->ReleaseValue(x);
  ort->ReleaseValue(y);
  return code;
}

static void *load_in_thread(void *data) {
  Fixture *f = data;
  f->result = load(f);
  return NULL;
}

static void *run_twice_in_thread(void *data) {
  Fixture *f = data;
  run(f);
  f->result = run(f);
  return NULL;
}

static OrtErrorCode join(Fixture *f) {
  pthread_join(f->thread, NULL);
  return f->result;
}

static bool offers_migraphx(void) {
  char **names;
  int count;
  assert_ort(ort->GetAvailableProviders(&names, &count));
  bool offered = g_str_equal(names[0], "MIGraphXExecutionProvider");
  assert_ort(ort->ReleaseAvailableProviders(names, count));
  return offered;
}

static OrtErrorCode append_migraphx(Fixture *f, const char *device) {
  const char *keys[] = {"device_id", "migraphx_model_cache_dir"};
  const char *values[] = {device, "cache"};
  return code_of(
      ort->SessionOptionsAppendExecutionProvider(f->options, "MIGraphX", keys, values, 2));
}

#define TEST(name) static void test_##name(Fixture *f, G_GNUC_UNUSED const void *data)

TEST(sessions_and_runs_are_logged) {
  g_assert_cmpint(load(f), ==, ORT_OK);
  g_assert_cmpint(run(f), ==, ORT_OK);
  g_assert_cmpfloat(f->y[1], ==, -2);

  g_assert_cmpuint(hooks->n_runs(), ==, 1);
  StandinOrtRun logged = hooks->run(0);
  g_assert_true(logged.session == 0 && logged.address == f->x && !logged.on_device);
  g_assert_true(logged.rank == 2 && logged.dims[0] == 1 && logged.dims[1] == 2);
  g_assert_cmpuint(hooks->n_sessions(), ==, 1);
  g_assert_cmpint(hooks->session(0).device, ==, -1);
  g_assert_cmpint(hooks->session(0).state, ==, STANDIN_ORT_ALIVE);
  g_clear_pointer(&f->session, ort->ReleaseSession);
  g_assert_cmpint(hooks->session(0).state, ==, STANDIN_ORT_RELEASED);
}

TEST(slow_load_can_be_cancelled) {
  hooks->set_load_delay(FOREVER);
  pthread_create(&f->thread, NULL, load_in_thread, f);
  g_assert_true(hooks->await_delayed_loads(1, TIMEOUT));
  assert_ort(ort->SessionOptionsSetLoadCancellationFlag(f->options, true));
  g_assert_cmpint(join(f), ==, ORT_MODEL_LOAD_CANCELED);
  g_assert_cmpint(hooks->session(0).state, ==, STANDIN_ORT_CANCELLED);
}

TEST(gate_holds_runs) {
  g_assert_cmpint(load(f), ==, ORT_OK);
  hooks->close_gate();
  g_assert_false(hooks->await_held_runs(1, 0));
  pthread_create(&f->thread, NULL, run_twice_in_thread, f);
  g_assert_true(hooks->await_held_runs(1, TIMEOUT));
  g_assert_cmpfloat(f->y[0], ==, 0);

  hooks->admit_runs(1);
  g_assert_true(hooks->await_held_runs(1, TIMEOUT));
  g_assert_cmpuint(hooks->n_runs(), ==, 2);
  f->x[0] = 5;
  hooks->open_gate();
  g_assert_cmpint(join(f), ==, ORT_OK);
  g_assert_cmpfloat(f->y[0], ==, -5);
}

TEST(held_run_can_be_terminated) {
  g_assert_cmpint(load(f), ==, ORT_OK);
  hooks->close_gate();
  pthread_create(&f->thread, NULL, run_twice_in_thread, f);
  g_assert_true(hooks->await_held_runs(1, TIMEOUT));
  assert_ort(ort->RunOptionsSetTerminate(f->run_options));
  g_assert_cmpint(join(f), ==, ORT_FAIL);
}

TEST(runs_can_be_slow_or_fail) {
  g_assert_cmpint(load(f), ==, ORT_OK);
  hooks->set_run_delay(10);
  hooks->fail_nth_run(2);
  g_test_timer_start();
  g_assert_cmpint(run(f), ==, ORT_OK);
  g_assert_cmpint(run(f), ==, ORT_FAIL);
  g_assert_cmpint(run(f), ==, ORT_OK);
  g_assert_cmpfloat(g_test_timer_elapsed(), >=, 0.029);
}

#define HIP(name) ((__typeof__(&(name)))dlsym(simulator, #name))

/* Comes last, since the simulator stays loaded. */
TEST(migraphx_on_the_simulator) {
  g_assert_false(offers_migraphx());
  g_assert_cmpint(append_migraphx(f, "0"), !=, ORT_OK);
  void *simulator = dlopen(simulator_path, RTLD_NOW);
  g_assert_true(offers_migraphx());
  const HipsimHooks *device = hipsim_hooks_find();
  HIP(hipMalloc)((void **)&f->x, sizeof f->host_x);
  HIP(hipMalloc)((void **)&f->y, sizeof f->host_y);

  g_assert_cmpint(load(f), ==, ORT_OK);
  g_assert_cmpint(run(f), ==, ORT_INVALID_ARGUMENT);
  f->memory = "Hip";
  g_assert_cmpint(run(f), ==, ORT_INVALID_ARGUMENT);
  g_clear_pointer(&f->session, ort->ReleaseSession);

  g_assert_cmpint(append_migraphx(f, "1"), ==, ORT_INVALID_ARGUMENT);
  g_assert_cmpint(append_migraphx(f, "0"), ==, ORT_OK);
  g_assert_cmpint(load(f), ==, ORT_OK);
  g_assert_cmpint(hooks->session(1).device, ==, 0);
  StandinOrtSession logged = hooks->session(1);
  g_assert_cmpstr(logged.cache_dir, ==, "cache");

  /* The upload is only queued, so the first run negates poison. */
  HIP(hipMemcpyAsync)(f->x, f->host_x, sizeof f->host_x, hipMemcpyDefault, NULL);
  g_assert_cmpint(run(f), ==, ORT_OK);
  device->copy_unordered(f->host_y, f->y, sizeof f->host_y);
  g_assert_cmpfloat(f->host_y[1], <, -1e30);
  HIP(hipStreamSynchronize)(NULL);
  g_assert_cmpint(run(f), ==, ORT_OK);
  device->copy_unordered(f->host_y, f->y, sizeof f->host_y);
  g_assert_cmpfloat(f->host_y[1], ==, -2);
  g_assert_true(hooks->run(3).on_device);
  g_assert_cmpuint(device->counters().device_to_host.copies, ==, 0);

  HIP(hipFree)(f->x);
  g_assert_cmpint(run(f), ==, ORT_INVALID_ARGUMENT);
  HIP(hipFree)(f->y);
}

#define ADD(name) g_test_add("/standin/" #name, Fixture, NULL, set_up, test_##name, tear_down)

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_assert_cmpint(argc, ==, 3);
  hooks = standin_ort_hooks_load(argv[1]);
  g_assert_nonnull(hooks);
  simulator_path = argv[2];
  const OrtApiBase *(*get_base)(void) = dlsym(dlopen(argv[1], RTLD_NOW), "OrtGetApiBase");
  ort = get_base()->GetApi(22);
  assert_ort(ort->CreateEnv(ORT_LOGGING_LEVEL_ERROR, "test", &env));

  ADD(sessions_and_runs_are_logged);
  ADD(slow_load_can_be_cancelled);
  ADD(gate_holds_runs);
  ADD(held_run_can_be_terminated);
  ADD(runs_can_be_slow_or_fail);
  ADD(migraphx_on_the_simulator);
  int status = g_test_run();
  ort->ReleaseEnv(env);
  return status;
}
