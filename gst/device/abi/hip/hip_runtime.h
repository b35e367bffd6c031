/* What libgsthip's headers and this library use of HIP's ABI, which ROCm 6 and 7 share, so that the
 * build needs no ROCm. A type that is only pointed to stays incomplete. */
#pragma once

#include <stddef.h>

typedef enum { hipSuccess = 0, hipErrorNotReady = 600 } hipError_t;

typedef enum {
  hipDeviceAttributeComputeCapabilityMajor = 23,
  hipDeviceAttributeComputeCapabilityMinor = 61,
  hipDeviceAttributeMultiprocessorCount = 63,
} hipDeviceAttribute_t;

enum { hipStreamNonBlocking = 1 };
enum { hipEventBlockingSync = 1, hipEventDisableTiming = 2 };
enum { hipMemcpyDefault = 4 };

/* hipDeviceProp_tR0600 */
typedef struct __attribute__((aligned(8))) {
  char name[256];
  char before_arch[904];
  char gcnArchName[256];
  char after_arch[56];
} hipDeviceProp_t;

typedef void *hipDeviceptr_t;
typedef struct ihipStream_t *hipStream_t;
typedef struct ihipEvent_t *hipEvent_t;
typedef struct ihipModule_t *hipModule_t;
typedef struct ihipModuleSymbol_t *hipFunction_t;
typedef struct hipTextureObject *hipTextureObject_t;
typedef struct hipGraphicsResource hipGraphicsResource, *hipGraphicsResource_t;
typedef struct hip_Memcpy2D hip_Memcpy2D;
typedef struct HIP_RESOURCE_DESC HIP_RESOURCE_DESC;
typedef struct HIP_RESOURCE_VIEW_DESC HIP_RESOURCE_VIEW_DESC;
typedef struct HIP_TEXTURE_DESC HIP_TEXTURE_DESC;
typedef int HIPaddress_mode, HIPfilter_mode;
