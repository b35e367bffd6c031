/* ONNX Runtime's CUDA provider on a float16 classifier of 224x224 pictures, with nothing around it.
 *
 *   model-alone MODEL BATCH default|tuned|start
 *
 * Input and output stay on the device. Tuned is with the runtime's own CUDA graph and channels
 * last. Prints the rate of runs queued back to back, and the median time of one that is waited for.
 * With start, prints only the seconds until the default settings give their first result. */
#include <gmodule.h>
#include <onnxruntime_c_api.h>
#include <unistd.h>

#include "measure.h"

#define VENDOR GST_HIP_VENDOR_NVIDIA
#define RUNS 301

static const OrtApi *api;

static void check(OrtStatus *status) {
  if (status)
    give_up("%s", api->GetErrorMessage(status));
}

static void open_runtime(void) {
  const OrtApiBase *(*get_base)(void);
  GModule *library =
      g_module_open(g_getenv("GST_HIPVISION_ONNXRUNTIME") ?: "libonnxruntime.so.1", 0);
  if (!library || !g_module_symbol(library, "OrtGetApiBase", (gpointer *)&get_base))
    give_up("%s", g_module_error());
  api = get_base()->GetApi(22);
}

static OrtSession *load(const char *path, int64_t batch, gboolean tuned, hipStream_t stream) {
  OrtEnv *env;
  OrtSessionOptions *options;
  OrtCUDAProviderOptionsV2 *cuda;
  OrtSession *session;
  check(api->CreateEnv(ORT_LOGGING_LEVEL_ERROR, "model-alone", &env));
  check(api->CreateSessionOptions(&options));
  check(api->AddFreeDimensionOverrideByName(options, "batch", batch));
  check(api->CreateCUDAProviderOptions(&cuda));
  check(api->UpdateCUDAProviderOptions(cuda, (const char *[]){"enable_cuda_graph", "prefer_nhwc"},
                                       (const char *[]){"1", "1"}, tuned ? 2 : 0));
  check(api->UpdateCUDAProviderOptionsWithValue(cuda, "user_compute_stream", stream));
  check(api->SessionOptionsAppendExecutionProvider_CUDA_V2(options, cuda));
  check(api->CreateSession(env, path, options, &session));
  return session;
}

/* Filled with values between -2 and 2, since zeros run faster than real data. */
static OrtValue *new_tensor(const int64_t *dims, size_t rank) {
  size_t count = 1;
  for (size_t i = 0; i < rank; i++)
    count *= dims[i];
  g_autofree guint16 *noise = g_new(guint16, count);
  for (size_t i = 0; i < count; i++)
    noise[i] = (g_random_int() & 0x8fff) | 0x3000;
  void *data;
  hipError_t (*copy)(void *, const void *, size_t, int) = find_in_runtime(VENDOR, "Memcpy");
  OrtMemoryInfo *memory;
  OrtValue *value;
  if (HipMalloc(VENDOR, &data, 2 * count) != hipSuccess ||
      copy(data, noise, 2 * count, hipMemcpyDefault) != hipSuccess)
    give_up("No device memory");
  check(api->CreateMemoryInfo("Cuda", OrtDeviceAllocator, 0, OrtMemTypeDefault, &memory));
  check(api->CreateTensorWithDataAsOrtValue(memory, data, 2 * count, dims, rank,
                                            ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16, &value));
  return value;
}

int main(int argc, char **argv) {
  gst_init(&argc, &argv);
  GstClockTime began = gst_util_get_timestamp();
  hipStream_t stream;
  if (argc != 4)
    give_up("usage: model-alone MODEL BATCH default|tuned|start");
  if (!gst_hip_load_library(VENDOR) || HipStreamCreate(VENDOR, &stream) != hipSuccess)
    give_up("There is no NVIDIA GPU");
  open_runtime();
  int64_t batch = g_ascii_strtoll(argv[2], NULL, 10);
  OrtSession *session = load(argv[1], batch, g_str_equal(argv[3], "tuned"), stream);
  OrtIoBinding *binding;
  OrtRunOptions *options;
  check(api->CreateIoBinding(session, &binding));
  check(api->BindInput(binding, "input", new_tensor((int64_t[]){batch, 3, 224, 224}, 4)));
  check(api->BindOutput(binding, "logits", new_tensor((int64_t[]){batch, 1000}, 2)));
  check(api->CreateRunOptions(&options));
  check(api->AddRunConfigEntry(options, "disable_synchronize_execution_providers", "1"));

  double times[RUNS];
  for (guint run = 0; run < RUNS; run++) {
    GstClockTime start = gst_util_get_timestamp();
    check(api->RunWithBinding(session, options, binding));
    HipStreamSynchronize(VENDOR, stream);
    times[run] = seconds_since(start) * 1e6;
    if (g_str_equal(argv[3], "start")) {
      g_print("{\"s\": %.3f}\n", seconds_since(began));
      _exit(0);
    }
  }
  GstClockTime start = gst_util_get_timestamp();
  for (guint run = 0; run < RUNS; run++)
    check(api->RunWithBinding(session, options, binding));
  HipStreamSynchronize(VENDOR, stream);
  double seconds = seconds_since(start);
  g_print("{\"fps\": %.0f, \"us\": %.1f}\n", RUNS * (double)batch / seconds, median(times, RUNS));
  _exit(0);
}
