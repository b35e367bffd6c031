/* DLPack's names for types, devices and streams. */
#include "private.h"

DLDataType hv_type_to_dlpack(HvType type) {
  DLDataTypeCode code = type == HV_BOOL           ? kDLBool
                        : type == HV_BFLOAT16     ? kDLBfloat
                        : HV_TYPE_IS_FLOAT(type)  ? kDLFloat
                        : HV_TYPE_IS_SIGNED(type) ? kDLInt
                                                  : kDLUInt;
  return (DLDataType){code, 8 * HV_TYPE_SIZE(type), 1};
}

gboolean hv_type_from_dlpack(DLDataType dtype, HvType *type, GError **error) {
  for (*type = 0; *type < HV_TYPE_COUNT; ++*type) {
    DLDataType known = hv_type_to_dlpack(*type);
    if (known.code == dtype.code && known.bits == dtype.bits && known.lanes == dtype.lanes)
      return TRUE;
  }
  return hv_fail(error, HV_ERROR_FORMAT,
                 "The tensor's type (DLPack's code %d, %d bits, %d lanes) is none of float16, "
                 "bfloat16, float32, float64, bool, and int8 to uint64",
                 dtype.code, dtype.bits, dtype.lanes);
}

DLDevice hv_device_to_dlpack(const HvDevice *device) {
  if (!device)
    return (DLDevice){kDLCPU, 0};
  return (DLDevice){device->vendor == GST_HIP_VENDOR_NVIDIA ? kDLCUDA : kDLROCM, device->id};
}

gboolean hv_device_from_dlpack(DLDevice place, HvDevice **device, GError **error) {
  DLDeviceType type = place.device_type;
  *device = NULL;
  if (type == kDLCPU || type == kDLCUDAHost || type == kDLROCMHost)
    return TRUE;
  if (type != kDLCUDA && type != kDLROCM)
    return hv_fail(error, HV_ERROR_FORMAT,
                   "The tensor is on a device of DLPack's type %d: move it to the CPU, or into a "
                   "CUDA or ROCm GPU's own memory",
                   type);
  GstHipVendor vendor = type == kDLCUDA ? GST_HIP_VENDOR_NVIDIA : GST_HIP_VENDOR_AMD;
  int count = hv_device_count(vendor);
  if (place.device_id < 0 || place.device_id >= count)
    return hv_fail(error, HV_ERROR_MISSING, "The tensor is on GPU %d of %s, but %s",
                   place.device_id, hv_vendor_name(vendor),
                   count ? "there is no such GPU" : hv_device_absence(vendor));
  return (*device = hv_device_get(vendor, place.device_id, error)) != NULL;
}

HvStream *hv_stream_from_dlpack(HvDevice *device, gpointer handle) {
  /* 1 is the default stream too. 2 is the calling thread's, which another thread cannot name, but
   * which waits for the default stream and is waited for by it. */
  return device ? hv_stream_wrap(device, (guintptr)handle > 2 ? handle : NULL, NULL) : NULL;
}

void hv_dlpack_delete(gpointer managed) {
  DLManagedTensorVersioned *tensor = managed;
  if (tensor->deleter)
    tensor->deleter(tensor);
}
