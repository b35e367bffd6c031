/* The part of HIP and hiprtc that the simulator implements, in ROCm 6's ABI. It shares nothing
 * with the plugin's own declarations, so that a mistake in those shows. */
#pragma once

#include <stddef.h>

#define HIPSIM_ERRORS(X)                                                                           \
  X(hipSuccess, 0, "no error")                                                                     \
  X(hipErrorInvalidValue, 1, "invalid argument")                                                   \
  X(hipErrorOutOfMemory, 2, "out of memory")                                                       \
  X(hipErrorInvalidConfiguration, 9, "invalid launch configuration")                               \
  X(hipErrorInvalidPitchValue, 12, "invalid pitch")                                                \
  X(hipErrorInvalidMemcpyDirection, 21, "the copy's direction does not match its pointers")        \
  X(hipErrorNoDevice, 100, "no device")                                                            \
  X(hipErrorInvalidDevice, 101, "invalid device")                                                  \
  X(hipErrorInvalidImage, 200, "invalid code object")                                              \
  X(hipErrorInvalidHandle, 400, "invalid handle")                                                  \
  X(hipErrorNotFound, 500, "no such kernel")                                                       \
  X(hipErrorNotReady, 600, "not ready")                                                            \
  X(hipErrorLaunchFailure, 719, "launch failure")                                                  \
  X(hipErrorNotSupported, 801, "not supported by the simulator")                                   \
  X(hipErrorUnknown, 999, "unknown error")

#define HIPSIM_ENUMERATOR(name, value, text) name = (value),
typedef enum { HIPSIM_ERRORS(HIPSIM_ENUMERATOR) } hipError_t;

typedef enum {
  hipDeviceAttributeIntegrated = 16,
  hipDeviceAttributeComputeCapabilityMajor = 23,
  hipDeviceAttributeMaxTexture2DWidth = 43,
  hipDeviceAttributeMaxTexture2DHeight = 44,
  hipDeviceAttributeMaxThreadsPerBlock = 56,
  hipDeviceAttributeComputeCapabilityMinor = 61,
  hipDeviceAttributeMultiprocessorCount = 63,
  hipDeviceAttributeMaxSharedMemoryPerBlock = 74,
  hipDeviceAttributeTextureAlignment = 81,
  hipDeviceAttributeTexturePitchAlignment = 82,
  hipDeviceAttributeWarpSize = 87,
} hipDeviceAttribute_t;

typedef enum {
  hipMemcpyHostToHost,
  hipMemcpyHostToDevice,
  hipMemcpyDeviceToHost,
  hipMemcpyDeviceToDevice,
  hipMemcpyDefault,
} hipMemcpyKind;

typedef enum { hipMemoryTypeHost = 1, hipMemoryTypeDevice = 2 } hipMemoryType;

enum { hipStreamNonBlocking = 1 };
enum { hipEventBlockingSync = 1, hipEventDisableTiming = 2 };

typedef struct {
  char name[256];
  char unused0[32];
  size_t totalGlobalMem;
  char unused1[12];
  int warpSize;
  char unused2[76];
  int multiProcessorCount;
  char unused3[768];
  char gcnArchName[256];
  char unused4[56];
} hipDeviceProp_t;
_Static_assert(sizeof(hipDeviceProp_t) == 1472, "ROCm 6 ABI");
_Static_assert(offsetof(hipDeviceProp_t, gcnArchName) == 1160, "ROCm 6 ABI");

/* hip_Memcpy2D has these fields twice, prefixed with src and with dst. */
typedef struct {
  size_t x, y;
  hipMemoryType type;
  void *host, *device, *array;
  size_t pitch;
} HipsimCopySide;

typedef struct {
  HipsimCopySide from, to;
  size_t width, height;
} hip_Memcpy2D;

typedef struct Stream *hipStream_t;
typedef struct Event *hipEvent_t;
typedef struct Module *hipModule_t;
typedef struct Function *hipFunction_t;
typedef struct Program *hiprtcProgram;

typedef enum {
  HIPRTC_SUCCESS = 0,
  HIPRTC_ERROR_INVALID_INPUT = 3,
  HIPRTC_ERROR_INVALID_PROGRAM = 4,
  HIPRTC_ERROR_INVALID_OPTION = 5,
  HIPRTC_ERROR_COMPILATION = 6,
} hiprtcResult;

#pragma GCC visibility push(default)

hipError_t hipInit(unsigned flags);
hipError_t hipDriverGetVersion(int *version);
hipError_t hipRuntimeGetVersion(int *version);
const char *hipGetErrorName(hipError_t error);
const char *hipGetErrorString(hipError_t error);
hipError_t hipGetLastError(void);
hipError_t hipGetDeviceCount(int *count);
hipError_t hipSetDevice(int device);
hipError_t hipGetDevice(int *device);
hipError_t hipDeviceGetAttribute(int *value, hipDeviceAttribute_t attribute, int device);
hipError_t hipGetDevicePropertiesR0600(hipDeviceProp_t *properties, int device);

hipError_t hipMalloc(void **address, size_t size);
hipError_t hipFree(void *address);
hipError_t hipHostMalloc(void **address, size_t size, unsigned flags);
hipError_t hipHostFree(void *address);
hipError_t hipMemGetInfo(size_t *available, size_t *total);

hipError_t hipMemcpy(void *to, const void *from, size_t size, hipMemcpyKind kind);
hipError_t hipMemcpyAsync(void *to, const void *from, size_t size, hipMemcpyKind kind,
                          hipStream_t stream);
hipError_t hipMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                            size_t width, size_t height, hipMemcpyKind kind, hipStream_t stream);
hipError_t hipMemcpyParam2DAsync(const hip_Memcpy2D *copy, hipStream_t stream);
hipError_t hipMemsetAsync(void *to, int value, size_t size, hipStream_t stream);
hipError_t hipMemsetD8Async(void *to, unsigned char value, size_t count, hipStream_t stream);
hipError_t hipMemsetD16Async(void *to, unsigned short value, size_t count, hipStream_t stream);
hipError_t hipMemsetD32Async(void *to, int value, size_t count, hipStream_t stream);

hipError_t hipStreamCreate(hipStream_t *stream);
hipError_t hipStreamCreateWithFlags(hipStream_t *stream, unsigned flags);
hipError_t hipStreamDestroy(hipStream_t stream);
hipError_t hipStreamSynchronize(hipStream_t stream);
hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned flags);
hipError_t hipDeviceSynchronize(void);

hipError_t hipEventCreateWithFlags(hipEvent_t *event, unsigned flags);
hipError_t hipEventDestroy(hipEvent_t event);
hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream);
hipError_t hipEventSynchronize(hipEvent_t event);
hipError_t hipEventQuery(hipEvent_t event);
hipError_t hipEventElapsedTime(float *milliseconds, hipEvent_t start, hipEvent_t stop);

hipError_t hipModuleLoadData(hipModule_t *module, const void *image);
hipError_t hipModuleUnload(hipModule_t module);
hipError_t hipModuleGetFunction(hipFunction_t *function, hipModule_t module, const char *name);
hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y,
                                 unsigned grid_z, unsigned block_x, unsigned block_y,
                                 unsigned block_z, unsigned shared_bytes, hipStream_t stream,
                                 void **parameters, void **extra);

hiprtcResult hiprtcVersion(int *major, int *minor);
hiprtcResult hiprtcCreateProgram(hiprtcProgram *program, const char *source, const char *name,
                                 int n_headers, const char **headers, const char **header_names);
hiprtcResult hiprtcDestroyProgram(hiprtcProgram *program);
hiprtcResult hiprtcCompileProgram(hiprtcProgram program, int n_options, const char **options);
hiprtcResult hiprtcGetProgramLogSize(hiprtcProgram program, size_t *size);
hiprtcResult hiprtcGetProgramLog(hiprtcProgram program, char *log);
hiprtcResult hiprtcGetCodeSize(hiprtcProgram program, size_t *size);
hiprtcResult hiprtcGetCode(hiprtcProgram program, char *code);

#pragma GCC visibility pop
