#include "error.h"

GstDebugCategory *hv_debug_category(void) {
  static GstDebugCategory *category;
  if (g_once_init_enter_pointer(&category)) {
    GstDebugCategory *created = NULL;
    GST_DEBUG_CATEGORY_INIT(created, "hipvision", 0, "hipvision elements");
    g_once_init_leave_pointer(&category, created);
  }
  return category;
}

gboolean hv_fail(GError **error, HvErrorKind kind, const char *format, ...) {
  const struct {
    GQuark domain;
    int code;
  } codes[] = {
      [HV_ERROR_SETTINGS] = {GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS},
      [HV_ERROR_FORMAT] = {GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT},
      [HV_ERROR_FILE] = {GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_READ},
      [HV_ERROR_MISSING] = {GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND},
      [HV_ERROR_FAILED] = {GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_FAILED},
  };
  va_list args;
  va_start(args, format);
  g_propagate_error(error, g_error_new_valist(codes[kind].domain, codes[kind].code, format, args));
  va_end(args);
  return FALSE;
}
