#include "elements.h"

#include <gst/hipvision/hipvision.h>

#include "status.h"

/* Every element registers with no GPU too: what there is, is only looked at when one starts. */
gboolean gst_hip_vision_register(GstPlugin *plugin) {
  hv_report_status(plugin);
  return GST_ELEMENT_REGISTER(hipargmax, plugin) && GST_ELEMENT_REGISTER(hipbrightness, plugin) &&
         GST_ELEMENT_REGISTER(hipclassify, plugin) && GST_ELEMENT_REGISTER(hipdetect, plugin) &&
         GST_ELEMENT_REGISTER(hipeventsink, plugin) && GST_ELEMENT_REGISTER(hipinference, plugin) &&
         GST_ELEMENT_REGISTER(hipisinf, plugin) && GST_ELEMENT_REGISTER(hipmotion, plugin) &&
         GST_ELEMENT_REGISTER(hipmultinomial, plugin) && GST_ELEMENT_REGISTER(hipoverlay, plugin) &&
         GST_ELEMENT_REGISTER(hipshape, plugin) && GST_ELEMENT_REGISTER(hiptensorconvert, plugin) &&
         GST_ELEMENT_REGISTER(hiptrack, plugin);
}
