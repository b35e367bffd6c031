/* A GPU. There is one HvDevice for each in a process, and it lasts as long as the process does.
 * Throughout the library, a NULL device stands for the CPU. Any thread may call. */
#pragma once

#include <gst/cuda/gstcuda.h>
#include <gst/hip/gsthip.h>

/* The runtime's calls that libgsthip does not wrap. CUDA's have the same signatures. */
typedef struct {
  const char *(*GetErrorString)(hipError_t code);
  hipError_t (*GetLastError)(void);
  hipError_t (*MemGetInfo)(size_t *available, size_t *total);
  hipError_t (*StreamCreateWithFlags)(hipStream_t *stream, unsigned flags);
  hipError_t (*StreamWaitEvent)(hipStream_t stream, hipEvent_t event, unsigned flags);
  hipError_t (*MemcpyAsync)(void *to, const void *from, size_t bytes, int kind, hipStream_t stream);
  hipError_t (*Memcpy2DAsync)(void *to, size_t to_stride, const void *from, size_t from_stride,
                              size_t bytes, size_t rows, int kind, hipStream_t stream);
} HvRuntime;

typedef struct HvStream HvStream;

typedef struct {
  GstHipVendor vendor;
  int id;
  char name[256];
  char arch[256]; /* as the kernel compiler names it */
  int multiprocessors;
  HvRuntime runtime;
  GstCudaContext *cuda; /* on NVIDIA, the primary context */
  HvStream *transfers;  /* downloads what no stream is still writing */
  GAsyncQueue *spare_events;
} HvDevice;

const char *hv_vendor_name(GstHipVendor vendor);
int hv_device_count(GstHipVendor vendor);

/* Says why no GPU of @vendor, which may be unknown, is there, and what to install. */
const char *hv_device_absence(GstHipVendor vendor);

/* Fills in the name and the architecture of a @device of the caller's, without opening the GPU. */
gboolean hv_device_identify(HvDevice *device, GstHipVendor vendor, int id, GError **error);

HvDevice *hv_device_get(GstHipVendor vendor, int id, GError **error);

/* Makes @device the calling thread's, as every call to its runtime needs. */
gboolean hv_device_enter(const HvDevice *device, GError **error);

/* Enters @device, which may be NULL, on an application's thread, and at the end gives that thread
 * back the device that it had. */
typedef struct {
  const HvDevice *device;
  int previous;
} HvVisit;

HvVisit hv_visit_begin(const HvDevice *device);
void hv_visit_end(HvVisit *visit);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HvVisit, hv_visit_end)

/* Turns a runtime's result into an error: "NVIDIA H100 could not @action: reason". */
gboolean hv_device_check(const HvDevice *device, hipError_t code, const char *action,
                         GError **error);

/* Adds to another library's @error that @device has little memory free, if so. cuDNN, for one,
 * calls a lack of it an internal error. */
void hv_device_note_shortage(const HvDevice *device, GError *error);

/* Finds @prefix + @name in @module, or with NULL among the libraries that are loaded. @function
 * points to a function pointer. */
gboolean hv_find_symbol(GModule *module, const char *prefix, const char *name, void *function,
                        GError **error);
