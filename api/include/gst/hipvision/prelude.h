#pragma once

#include <gst/gst.h>

#define GST_HIP_VISION_API __attribute__((visibility("default")))
