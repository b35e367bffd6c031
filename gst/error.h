/* Errors and logging for the whole library. Every GError is in one of GStreamer's own domains, so
 * that an element can post it as it is. Its message names the cause, and any fix. */
#pragma once

#include <gst/gst.h>

GstDebugCategory *hv_debug_category(void);
#define GST_CAT_DEFAULT hv_debug_category()

typedef enum {
  HV_ERROR_SETTINGS, /* a property, or what a model's files ask for */
  HV_ERROR_FORMAT,   /* caps, or a buffer that does not fit them */
  HV_ERROR_FILE,     /* a file that is unreadable or malformed */
  HV_ERROR_MISSING,  /* a GPU, library or provider that is not there */
  HV_ERROR_FAILED,   /* the device or the model's runtime failed */
} HvErrorKind;

/* Sets @error, and returns FALSE for the caller to return. */
gboolean hv_fail(GError **error, HvErrorKind kind, const char *format, ...) G_GNUC_PRINTF(3, 4);
