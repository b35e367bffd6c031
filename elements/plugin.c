#include "elements.h"

#define PACKAGE "gst-hipvision"

/* Every element registers with no GPU too: what there is, is only looked at when one starts. */
static gboolean plugin_init(GstPlugin *plugin) {
  return GST_ELEMENT_REGISTER(hipargmax, plugin) && GST_ELEMENT_REGISTER(hipbrightness, plugin) &&
         GST_ELEMENT_REGISTER(hipclassify, plugin) && GST_ELEMENT_REGISTER(hipdetect, plugin) &&
         GST_ELEMENT_REGISTER(hipeventsink, plugin) && GST_ELEMENT_REGISTER(hipinference, plugin) &&
         GST_ELEMENT_REGISTER(hipisinf, plugin) && GST_ELEMENT_REGISTER(hipmotion, plugin) &&
         GST_ELEMENT_REGISTER(hipmultinomial, plugin) && GST_ELEMENT_REGISTER(hipoverlay, plugin) &&
         GST_ELEMENT_REGISTER(hipshape, plugin) && GST_ELEMENT_REGISTER(hiptensorconvert, plugin) &&
         GST_ELEMENT_REGISTER(hiptrack, plugin);
}

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, hipvision,
                  "Frames to tensors, through a model, to results, on AMD and NVIDIA GPUs",
                  plugin_init, HV_VERSION, "MIT/X11", PACKAGE, PACKAGE)
