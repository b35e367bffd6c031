#include <gst/hipvision/hipvision.h>

#define PACKAGE "gst-hipvision"

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, hipvision,
                  "Frames to tensors, through a model, to results, on AMD and NVIDIA GPUs",
                  gst_hip_vision_register, HV_VERSION, "MIT/X11", PACKAGE, PACKAGE)
