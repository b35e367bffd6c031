#include "inference/runtime.h"

#include "error.h"

/* That of release 1.22, the first in which a load can be cancelled. */
#define API_VERSION 22

G_DEFINE_ENUM_TYPE(HvProvider, hv_provider, G_DEFINE_ENUM_VALUE(HV_PROVIDER_AUTO, "auto"),
                   G_DEFINE_ENUM_VALUE(HV_PROVIDER_CPU, "cpu"),
                   G_DEFINE_ENUM_VALUE(HV_PROVIDER_CUDA, "cuda"),
                   G_DEFINE_ENUM_VALUE(HV_PROVIDER_TENSORRT, "tensorrt"),
                   G_DEFINE_ENUM_VALUE(HV_PROVIDER_MIGRAPHX, "migraphx"))

static const struct {
  const char *name; /* in the runtime */
  GstHipVendor vendor;
} providers[] = {
    [HV_PROVIDER_CUDA] = {"CUDAExecutionProvider", GST_HIP_VENDOR_NVIDIA},
    [HV_PROVIDER_TENSORRT] = {"TensorrtExecutionProvider", GST_HIP_VENDOR_NVIDIA},
    [HV_PROVIDER_MIGRAPHX] = {"MIGraphXExecutionProvider", GST_HIP_VENDOR_AMD},
};

const char *hv_provider_name(HvProvider provider) {
  g_autoptr(GEnumClass) values = g_type_class_ref(hv_provider_get_type());
  return g_enum_get_value(values, provider)->value_nick;
}

gboolean hv_ort_check(const HvOrt *ort, OrtStatus *status, const char *context, GError **error) {
  if (!status)
    return TRUE;
  g_autofree char *text = g_utf8_make_valid(ort->api->GetErrorMessage(status), -1);
  ort->api->ReleaseStatus(status);
  return hv_fail(error, HV_ERROR_FAILED, "%s: %s", context, g_strchomp(text));
}

static void log_message(G_GNUC_UNUSED void *data, G_GNUC_UNUSED OrtLoggingLevel level,
                        G_GNUC_UNUSED const char *category, G_GNUC_UNUSED const char *id,
                        const char *location, const char *message) {
  GST_WARNING("ONNX Runtime, %s: %s", location, message);
}

static gboolean load(HvOrt *ort, GError **error) {
  const char *name = g_getenv("GST_HIPVISION_ONNXRUNTIME") ?: "libonnxruntime.so.1";
  const OrtApiBase *(*get_base)(void);
  GModule *library = g_module_open(name, G_MODULE_BIND_LAZY | G_MODULE_BIND_LOCAL);
  if (!library)
    return hv_fail(error, HV_ERROR_MISSING,
                   "ONNX Runtime could not be opened (%s). Install it (onnxruntime, or for a GPU "
                   "onnxruntime-gpu or onnxruntime-migraphx), and name its library in "
                   "GST_HIPVISION_ONNXRUNTIME",
                   g_module_error());
  if (!hv_find_symbol(library, "Ort", "GetApiBase", &get_base, error))
    return FALSE;
  ort->version = get_base()->GetVersionString();
  if (!(ort->api = get_base()->GetApi(API_VERSION)))
    return hv_fail(error, HV_ERROR_MISSING, "ONNX Runtime is %s, but 1.%d or newer is needed",
                   ort->version, API_VERSION);

  char **names;
  int count;
  const char *context = "ONNX Runtime could not start";
  if (!hv_ort_check(ort, ort->api->GetAvailableProviders(&names, &count), context, error))
    return FALSE;
  g_autoptr(GStrvBuilder) list = g_strv_builder_new();
  for (int i = 0; i < count; i++)
    g_strv_builder_add(list, names[i]);
  if (!hv_ort_check(ort, ort->api->ReleaseAvailableProviders(names, count), context, error) ||
      !hv_ort_check(ort,
                    ort->api->CreateEnvWithCustomLogger(
                        log_message, NULL, ORT_LOGGING_LEVEL_WARNING, "hipvision", &ort->env),
                    context, error))
    return FALSE;
  ort->providers = g_strv_builder_end(list);
  return TRUE;
}

const HvOrt *hv_ort_open(GError **error) {
  static GMutex lock;
  static HvOrt ort;
  G_MUTEX_AUTO_LOCK(&lock, locker);
  return ort.providers || load(&ort, error) ? &ort : NULL;
}

static const char *advice_for(GstHipVendor vendor) {
  return vendor == GST_HIP_VENDOR_NVIDIA
             ? "Install its CUDA build (onnxruntime-gpu), and name that library in "
               "GST_HIPVISION_ONNXRUNTIME"
             : "Install its MIGraphX build (onnxruntime-migraphx), and name that library in "
               "GST_HIPVISION_ONNXRUNTIME";
}

const char *hv_ort_advice(const HvDevice *device) {
  return advice_for(device->vendor);
}

static gboolean has_provider(const HvOrt *ort, HvProvider provider) {
  return g_strv_contains((const char *const *)ort->providers, providers[provider].name);
}

gboolean hv_ort_choose_provider(const HvOrt *ort, const HvDevice *device, HvProvider *provider,
                                GError **error) {
  if (*provider == HV_PROVIDER_AUTO) {
    HvProvider own =
        device && device->vendor == GST_HIP_VENDOR_AMD ? HV_PROVIDER_MIGRAPHX : HV_PROVIDER_CUDA;
    *provider = device && has_provider(ort, own) ? own : HV_PROVIDER_CPU;
  }
  if (*provider == HV_PROVIDER_CPU)
    return TRUE;
  GstHipVendor vendor = providers[*provider].vendor;
  if (!has_provider(ort, *provider)) {
    g_autofree char *list = g_strjoinv(", ", ort->providers);
    return hv_fail(error, HV_ERROR_MISSING, "ONNX Runtime %s has no %s provider, only %s. %s",
                   ort->version, hv_provider_name(*provider), list, advice_for(vendor));
  }
  return (device && device->vendor == vendor) ||
         hv_fail(error, HV_ERROR_SETTINGS,
                 "provider=%s needs a GPU of %s, but the element runs on %s",
                 hv_provider_name(*provider), hv_vendor_name(vendor),
                 device ? device->name : "the CPU");
}

/* use_tf32 stays on: without it the runtime shuns the tensor cores in float16 convolutions too. */
static OrtStatus *add_cuda(const OrtApi *api, OrtSessionOptions *options,
                           const HvProviderSettings *settings, const char *device_id) {
  const char *keys[] = {"device_id", "prefer_nhwc", "arena_extend_strategy"};
  const char *values[] = {device_id, settings->channels_last ? "1" : "0", "kSameAsRequested"};
  OrtCUDAProviderOptionsV2 *cuda = NULL;
  OrtStatus *status = api->CreateCUDAProviderOptions(&cuda)
                          ?: api->UpdateCUDAProviderOptions(cuda, keys, values, G_N_ELEMENTS(keys))
                          ?: api->UpdateCUDAProviderOptionsWithValue(cuda, "user_compute_stream", hv_stream_handle(settings->stream))
                          ?: api->SessionOptionsAppendExecutionProvider_CUDA_V2(options, cuda);
  if (cuda)
    api->ReleaseCUDAProviderOptions(cuda);
  return status;
}

static OrtStatus *add_tensorrt(const OrtApi *api, OrtSessionOptions *options,
                               const HvProviderSettings *settings, const char *device_id,
                               const char *cache) {
  const char *keys[] = {"device_id", "trt_engine_cache_enable", "trt_engine_cache_path"};
  const char *values[] = {device_id, "1", cache};
  OrtTensorRTProviderOptionsV2 *tensorrt = NULL;
  OrtStatus *status = api->CreateTensorRTProviderOptions(&tensorrt)
                          ?: api->UpdateTensorRTProviderOptions(tensorrt, keys, values, cache ? 3 : 1)
                          ?: api->UpdateTensorRTProviderOptionsWithValue(tensorrt, "user_compute_stream", hv_stream_handle(settings->stream))
                          ?: api->SessionOptionsAppendExecutionProvider_TensorRT_V2(options, tensorrt);
  if (tensorrt)
    api->ReleaseTensorRTProviderOptions(tensorrt);
  /* CUDA takes the nodes that TensorRT does not. */
  return status ?: add_cuda(api, options, settings, device_id);
}

gboolean hv_ort_add_provider(const HvOrt *ort, OrtSessionOptions *options,
                             const HvProviderSettings *settings, GError **error) {
  const OrtApi *api = ort->api;
  HvProvider provider = settings->provider;
  g_autofree char *context =
      g_strdup_printf("The %s provider could not start", hv_provider_name(provider));
  /* Between runs its threads would spin on the cores that decoders need. */
  if (!hv_ort_check(ort, api->AddSessionConfigEntry(options, "session.force_spinning_stop", "1"),
                    context, error))
    return FALSE;
  if (provider == HV_PROVIDER_CPU)
    return TRUE;

  g_autofree char *device_id = g_strdup_printf("%d", settings->device->id);
  const char *cache = settings->cache;
  OrtStatus *status = api->SetIntraOpNumThreads(options, 1);
  if (!status && provider == HV_PROVIDER_MIGRAPHX)
    status = api->SessionOptionsAppendExecutionProvider(
        options, "MIGraphX", (const char *[]){"device_id", "migraphx_model_cache_dir"},
        (const char *[]){device_id, cache}, cache ? 2 : 1);
  else if (!status)
    status = provider == HV_PROVIDER_CUDA ? add_cuda(api, options, settings, device_id)
                                          : add_tensorrt(api, options, settings, device_id, cache);
  return hv_ort_check(ort, status, context, error);
}

OrtStatus *hv_ort_new_memory_info(const HvOrt *ort, const HvDevice *device, OrtMemoryInfo **info) {
  const char *name = !device ? "Cpu" : device->vendor == GST_HIP_VENDOR_NVIDIA ? "Cuda" : "Hip";
  return ort->api->CreateMemoryInfo(name, OrtDeviceAllocator, device ? device->id : 0,
                                    OrtMemTypeDefault, info);
}
