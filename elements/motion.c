#include "elements.h"

gboolean gst_element_register_hipmotion(G_GNUC_UNUSED GstPlugin *plugin) {
  return TRUE;
}
