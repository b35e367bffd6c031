#include "device/device.h"

#include "device/stream.h"
#include "error.h"

#define NO_GST_CUDA "GStreamer's CUDA library cannot use NVIDIA's driver"
#define LITTLE_MEMORY (512 << 20)

const char *hv_vendor_name(GstHipVendor vendor) {
  return vendor == GST_HIP_VENDOR_NVIDIA ? "nvidia" : "amd";
}

int hv_device_count(GstHipVendor vendor) {
  int count = 0;
  if (!gst_hip_load_library(vendor) || HipGetDeviceCount(vendor, &count) != hipSuccess)
    return 0;
  return count;
}

const char *hv_device_absence(GstHipVendor vendor) {
  if (vendor != GST_HIP_VENDOR_AMD && g_file_test("/dev/nvidiactl", G_FILE_TEST_EXISTS))
    return "no GPU was found, though NVIDIA's driver is running. Its GPUs need libcuda.so and the "
           "CUDA toolkit's libcudart.so and libnvrtc.so on the library path";
  if (vendor != GST_HIP_VENDOR_NVIDIA && g_file_test("/dev/kfd", G_FILE_TEST_EXISTS))
    return "no GPU was found, though AMD's driver is running. Its GPUs need ROCm 6 or 7, and a "
           "user in the render group";
  return "no GPU was found. NVIDIA's need its driver and the CUDA toolkit, and AMD's ROCm 6 or 7";
}

gboolean hv_find_symbol(GModule *module, const char *prefix, const char *name, void *function,
                        GError **error) {
  g_autofree char *symbol = g_strconcat(prefix, name, NULL);
  GModule *process = g_module_open(NULL, 0);
  gboolean found = g_module_symbol(module ? module : process, symbol, function);
  g_module_close(process);
  return found || hv_fail(error, HV_ERROR_MISSING, "The installed library has no %s", symbol);
}

gboolean hv_device_check(const HvDevice *device, hipError_t code, const char *action,
                         GError **error) {
  if (code == hipSuccess)
    return TRUE;
  /* Else ONNX Runtime, or the application, would find it on this thread after its next launch. */
  device->runtime.GetLastError();
  return hv_fail(error, HV_ERROR_FAILED, "%s could not %s: %s", device->name, action,
                 device->runtime.GetErrorString(code));
}

gboolean hv_device_enter(const HvDevice *device, GError **error) {
  return hv_device_check(device, HipSetDevice(device->vendor, device->id), "be selected", error);
}

void hv_device_note_shortage(const HvDevice *device, GError *error) {
  size_t available, total;
  if (!hv_device_enter(device, NULL) ||
      device->runtime.MemGetInfo(&available, &total) != hipSuccess || available >= LITTLE_MEMORY)
    return;
  g_autofree char *message = error->message;
  error->message = g_strdup_printf("%s. %s has only %zu MiB of memory free", g_strchomp(message),
                                   device->name, available >> 20);
}

static gboolean load_runtime(HvDevice *device, GError **error) {
  const char *prefix = device->vendor == GST_HIP_VENDOR_NVIDIA ? "cuda" : "hip";
#define FIND(name) hv_find_symbol(NULL, prefix, #name, &device->runtime.name, error)
  return FIND(GetErrorString) && FIND(GetLastError) && FIND(MemGetInfo) &&
         FIND(StreamCreateWithFlags) && FIND(StreamWaitEvent) && FIND(MemcpyAsync) &&
         FIND(Memcpy2DAsync);
#undef FIND
}

static gboolean get_attribute(const HvDevice *device, hipDeviceAttribute_t attribute, int *value,
                              GError **error) {
  return hv_device_check(device,
                         HipDeviceGetAttribute(device->vendor, value, attribute, device->id),
                         "describe itself", error);
}

static gboolean identify_amd(HvDevice *device, GError **error) {
  /* The symbol without a suffix fills in the struct of ROCm 5. */
  hipError_t (*get_properties)(hipDeviceProp_t *, int);
  hipDeviceProp_t properties;
  if (!hv_find_symbol(NULL, "hip", "GetDevicePropertiesR0600", &get_properties, error) ||
      !hv_device_check(device, get_properties(&properties, device->id), "describe itself", error))
    return FALSE;
  g_strlcpy(device->name, properties.name, sizeof device->name);
  g_strlcpy(device->arch, properties.gcnArchName, sizeof device->arch);
  return TRUE;
}

static gboolean identify_nvidia(HvDevice *device, GError **error) {
  int major, minor;
  if (!get_attribute(device, hipDeviceAttributeComputeCapabilityMajor, &major, error) ||
      !get_attribute(device, hipDeviceAttributeComputeCapabilityMinor, &minor, error))
    return FALSE;
  if (!gst_cuda_load_library())
    return hv_fail(error, HV_ERROR_MISSING, NO_GST_CUDA);
  CuDeviceGetName(device->name, sizeof device->name, device->id);
  g_snprintf(device->arch, sizeof device->arch, "sm_%d%d", major, minor);
  return TRUE;
}

gboolean hv_device_identify(HvDevice *device, GstHipVendor vendor, int id, GError **error) {
  *device = (HvDevice){.vendor = vendor, .id = id, .name = "The GPU"};
  return load_runtime(device, error) &&
         (vendor == GST_HIP_VENDOR_NVIDIA ? identify_nvidia : identify_amd)(device, error);
}

static gboolean wrap_primary_context(HvDevice *device, GError **error) {
  hipError_t (*retain_context)(CUcontext *, CUdevice);
  CUcontext primary;
  if (!hv_find_symbol(NULL, "cu", "DevicePrimaryCtxRetain", &retain_context, error) ||
      !hv_device_check(device, retain_context(&primary, device->id), "open its context", error))
    return FALSE;
  if (!(device->cuda = gst_cuda_context_new_wrapped(primary, device->id)))
    return hv_fail(error, HV_ERROR_MISSING, NO_GST_CUDA);
  GST_OBJECT_FLAG_SET(device->cuda, GST_OBJECT_FLAG_MAY_BE_LEAKED);
  return TRUE;
}

static HvDevice *open_device(GstHipVendor vendor, int id, GError **error) {
  g_autofree HvDevice *device = g_new(HvDevice, 1);
  if (!hv_device_identify(device, vendor, id, error) || !hv_device_enter(device, error) ||
      !get_attribute(device, hipDeviceAttributeMultiprocessorCount, &device->multiprocessors,
                     error) ||
      (vendor == GST_HIP_VENDOR_NVIDIA && !wrap_primary_context(device, error)) ||
      !(device->transfers = hv_stream_new(device, error)))
    return NULL;
  device->spare_events = g_async_queue_new();
  return g_steal_pointer(&device);
}

HvDevice *hv_device_get(GstHipVendor vendor, int id, GError **error) {
  static GMutex lock;
  static GSList *devices;
  G_MUTEX_AUTO_LOCK(&lock, locker);
  for (GSList *item = devices; item; item = item->next) {
    HvDevice *device = item->data;
    if (device->vendor == vendor && device->id == id)
      return device;
  }
  HvDevice *device = open_device(vendor, id, error);
  if (device)
    devices = g_slist_prepend(devices, device);
  return device;
}

HvVisit hv_visit_begin(const HvDevice *device) {
  static hipError_t (*get_device)(int *);
  HvVisit visit = {device, -1};
  if (device && device->cuda) {
    /* Selecting the old device again would open it, in a thread that has never used one. */
    visit.device = gst_cuda_context_push(device->cuda) ? device : NULL;
  } else if (device) {
    if (g_once_init_enter_pointer(&get_device)) {
      gpointer found = NULL;
      hv_find_symbol(NULL, "hip", "GetDevice", &found, NULL);
      g_once_init_leave_pointer(&get_device, found);
    }
    get_device(&visit.previous);
    hv_device_enter(device, NULL);
  }
  return visit;
}

void hv_visit_end(HvVisit *visit) {
  if (visit->device && visit->device->cuda)
    gst_cuda_context_pop(NULL);
  else if (visit->device)
    HipSetDevice(visit->device->vendor, visit->previous);
}
