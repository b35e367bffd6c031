/* The devices that the environment asks for, and the calls that only describe the runtime. */
#include "bridge.h"
#include "grid.h"
#include "runtime.h"

enum { VERSION = 70000000, MULTIPROCESSORS = 8, SHARED_BYTES = 64 * 1024 };

static int device_count;
static int lanes;
static int mebibytes;
static _Thread_local int current_device;

static int setting(const char *name, int fallback, int max) {
  const char *text = g_getenv(name);
  gint64 value = fallback;
  if (text && *text && !g_ascii_string_to_signed(text, 10, 0, max, &value, NULL))
    g_error("%s must be a number from 0 to %d, not \"%s\"", name, max, text);
  return (int)value;
}

__attribute__((constructor)) static void read_settings(void) {
  device_count = setting("HIPSIM_DEVICES", 1, SIM_MAX_DEVICES);
  mebibytes = setting("HIPSIM_MEBIBYTES", 16 << 10, G_MAXINT);
  lanes = setting("HIPSIM_LANES", 32, SIM_MAX_LANES);
  if (lanes != 32 && lanes != 64)
    g_error("HIPSIM_LANES must be 32 or 64, not %d", lanes);
}

int sim_device_count(void) {
  return device_count;
}

int sim_current_device(void) {
  return current_device;
}

int sim_lanes(void) {
  return lanes;
}

size_t sim_device_bytes(void) {
  return (size_t)mebibytes << 20;
}

static hipError_t check_device(int device) {
  if (device_count == 0)
    return hipErrorNoDevice;
  return device >= 0 && device < device_count ? hipSuccess : hipErrorInvalidDevice;
}

static hipError_t answer(int *out, int value) {
  if (!out)
    return hipErrorInvalidValue;
  *out = value;
  return hipSuccess;
}

hipError_t hipInit(unsigned flags) {
  return flags ? hipErrorInvalidValue : check_device(0);
}

hipError_t hipDriverGetVersion(int *version) {
  return answer(version, VERSION);
}

hipError_t hipRuntimeGetVersion(int *version) {
  return answer(version, VERSION);
}

hipError_t hipGetDeviceCount(int *count) {
  hipError_t error = answer(count, device_count);
  return error ? error : check_device(0);
}

hipError_t hipSetDevice(int device) {
  hipError_t error = check_device(device);
  if (!error)
    current_device = device;
  return error;
}

hipError_t hipGetDevice(int *device) {
  return answer(device, current_device);
}

hipError_t hipDeviceGetAttribute(int *value, hipDeviceAttribute_t attribute, int device) {
  hipError_t error = check_device(device);
  if (error)
    return error;

  switch (attribute) {
  /* With no textures, upstream does not register the elements that need them. */
  case hipDeviceAttributeMaxTexture2DWidth:
  case hipDeviceAttributeMaxTexture2DHeight:
  case hipDeviceAttributeIntegrated:
    return answer(value, 0);
  case hipDeviceAttributeComputeCapabilityMajor:
    return answer(value, lanes == 64 ? 9 : 11);
  case hipDeviceAttributeComputeCapabilityMinor:
    return answer(value, lanes == 64 ? 4 : 0);
  case hipDeviceAttributeMaxThreadsPerBlock:
    return answer(value, SIM_MAX_THREADS);
  case hipDeviceAttributeMultiprocessorCount:
    return answer(value, MULTIPROCESSORS);
  case hipDeviceAttributeMaxSharedMemoryPerBlock:
    return answer(value, SHARED_BYTES);
  case hipDeviceAttributeTextureAlignment:
  case hipDeviceAttributeTexturePitchAlignment:
    return answer(value, SIM_ALIGNMENT);
  case hipDeviceAttributeWarpSize:
    return answer(value, lanes);
  }
  return hipErrorInvalidValue;
}

hipError_t hipGetDevicePropertiesR0600(hipDeviceProp_t *properties, int device) {
  hipError_t error = properties ? check_device(device) : hipErrorInvalidValue;
  if (error)
    return error;

  *properties = (hipDeviceProp_t){
      .name = "HIP simulator",
      .totalGlobalMem = sim_device_bytes(),
      .warpSize = lanes,
      .multiProcessorCount = MULTIPROCESSORS,
  };
  g_strlcpy(properties->gcnArchName, lanes == 64 ? "gfx942:sramecc+:xnack-" : "gfx1100",
            sizeof properties->gcnArchName);
  return hipSuccess;
}

typedef struct {
  hipError_t error;
  const char *name, *text;
} ErrorWords;

static const ErrorWords *error_words(hipError_t error) {
#define ROW(name, value, text) {name, #name, text},
  static const ErrorWords rows[] = {HIPSIM_ERRORS(ROW)};
  const ErrorWords *row = rows;
  while (row->error != error && row->error != hipErrorUnknown)
    row++;
  return row;
}

const char *hipGetErrorName(hipError_t error) {
  return error_words(error)->name;
}

const char *hipGetErrorString(hipError_t error) {
  return error_words(error)->text;
}

/* libgsthip refuses a runtime that lacks any of these. They ignore their arguments. */
#define UNSUPPORTED(name)                                                                          \
  HIPSIM_EXPORT hipError_t name(void) {                                                            \
    return hipErrorNotSupported;                                                                   \
  }

UNSUPPORTED(hipTexObjectCreate)
UNSUPPORTED(hipTexObjectDestroy)
UNSUPPORTED(hipGraphicsMapResources)
UNSUPPORTED(hipGraphicsResourceGetMappedPointer)
UNSUPPORTED(hipGraphicsUnmapResources)
UNSUPPORTED(hipGraphicsUnregisterResource)
UNSUPPORTED(hipGLGetDevices)
UNSUPPORTED(hipGraphicsGLRegisterBuffer)
