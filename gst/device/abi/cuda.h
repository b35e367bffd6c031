/* The types that libgstcuda's headers name, so that the build needs no CUDA toolkit. A type that is
 * only pointed to stays incomplete. */
#pragma once

#define CUDAAPI

typedef enum { CUDA_SUCCESS = 0 } CUresult;

typedef int CUdevice, CUdevice_attribute, CUfilter_mode, CUlimit, CUmemPool_attribute,
    CUmemAllocationGranularity_flags, CUmemAllocationHandleType, CUgraphicsMapResourceFlags,
    CUgraphicsRegisterFlags;

typedef unsigned long long CUdeviceptr, CUtexObject, CUmemGenericAllocationHandle;

typedef void *CUarray, *CUcontext, *CUevent, *CUexternalMemory, *CUexternalSemaphore, *CUfunction,
    *CUgraphicsResource, *CUmemoryPool, *CUmipmappedArray, *CUmodule, *CUstream;

typedef struct CUincomplete CUDA_EXTERNAL_MEMORY_BUFFER_DESC, CUDA_EXTERNAL_MEMORY_HANDLE_DESC,
    CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC, CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC,
    CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS, CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS, CUDA_MEMCPY2D,
    CUDA_RESOURCE_DESC, CUDA_RESOURCE_VIEW_DESC, CUDA_TEXTURE_DESC, CUipcEventHandle,
    CUipcMemHandle, CUmemAccessDesc, CUmemAllocationProp, CUmemLocation, CUmemPoolProps, CUuuid;
