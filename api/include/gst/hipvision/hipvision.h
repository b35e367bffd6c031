/* The tensors and results of the hipvision elements, for applications. Call gst_init() first. Any
 * thread may call. Errors are in GStreamer's domains. */
#pragma once

#include <gst/hipvision/results.h>
#include <gst/hipvision/tensor.h>

G_BEGIN_DECLS

/**
 * gst_hip_vision_register:
 * @plugin: the plugin that they belong to
 *
 * Registers the elements. The plugin calls this; an application need not.
 *
 * Returns: whether all were registered
 */
GST_HIP_VISION_API gboolean gst_hip_vision_register(GstPlugin *plugin);

G_END_DECLS
