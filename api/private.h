#pragma once

#include <dlpack/dlpack.h>
#include <gst/hipvision/hipvision.h>

#include "device/memory.h"
#include "error.h"
#include "tensor/tensor.h"

struct _GstHipVisionTensor {
  HvTensor tensor; /* with a reference to its data, which keeps pools and writers away from that */
  HvDevice *device;
  GstClockTime pts, duration;
  GMutex lock;
  GHashTable *exports; /* of get_data(), by stream */
};

DLDataType hv_type_to_dlpack(HvType type);
gboolean hv_type_from_dlpack(DLDataType dtype, HvType *type, GError **error);

DLDevice hv_device_to_dlpack(const HvDevice *device);
gboolean hv_device_from_dlpack(DLDevice place, HvDevice **device, GError **error);

/* An application's stream; NULL on the CPU. */
HvStream *hv_stream_from_dlpack(HvDevice *device, gpointer handle);

/* Calls the deleter of a DLManagedTensorVersioned. */
void hv_dlpack_delete(gpointer managed);
