/* What the machine offers, as `gst-inspect-1.0 hipvision` shows it. */
#pragma once

#include <gst/gst.h>

/* For the plugin's init function. It looks only when the registry scans the plugin, and opens no
 * GPU even then. The registry keeps the answer until a library, a driver or a setting changes. */
void hv_report_status(GstPlugin *plugin);
