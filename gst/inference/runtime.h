/* ONNX Runtime, opened when first needed, so that users can bring the build for their GPU. */
#pragma once

#include <onnxruntime_c_api.h>

#include "device/stream.h"

typedef enum {
  HV_PROVIDER_AUTO,
  HV_PROVIDER_CPU,
  HV_PROVIDER_CUDA,
  HV_PROVIDER_TENSORRT,
  HV_PROVIDER_MIGRAPHX,
} HvProvider;

GType hv_provider_get_type(void);
const char *hv_provider_name(HvProvider provider);

typedef struct {
  const OrtApi *api;
  OrtEnv *env;
  const char *version;
  char **providers;
} HvOrt;

const HvOrt *hv_ort_open(GError **error);

/* Takes @status. The error is "@context: the runtime's words". */
gboolean hv_ort_check(const HvOrt *ort, OrtStatus *status, const char *context, GError **error);

/* Settles auto, and refuses a provider that the runtime lacks or that does not suit @device. */
gboolean hv_ort_choose_provider(const HvOrt *ort, const HvDevice *device, HvProvider *provider,
                                GError **error);

/* What to install for models to run on @device. */
const char *hv_ort_advice(const HvDevice *device);

typedef struct {
  HvProvider provider;
  HvDevice *device;
  HvStream *stream;  /* for the providers that can work on ours */
  const char *cache; /* the folder for what is compiled, or NULL */
  gboolean channels_last;
} HvProviderSettings;

gboolean hv_ort_add_provider(const HvOrt *ort, OrtSessionOptions *options,
                             const HvProviderSettings *settings, GError **error);

/* Describes the memory that the provider computes in. */
OrtStatus *hv_ort_new_memory_info(const HvOrt *ort, const HvDevice *device, OrtMemoryInfo **info);
