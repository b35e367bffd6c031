#include "elements.h"

gboolean gst_element_register_hipdetect(G_GNUC_UNUSED GstPlugin *plugin) {
  return TRUE;
}
