/* A buffer's results as lines of JSON. */
#pragma once

#include <gst/gst.h>

/* Appends a line for a frame, or one for each classified row of a payload. @source, which may be
 * NULL, is valid UTF-8. */
void hv_events_append(GString *lines, GstBuffer *buffer, gboolean is_payload, const char *source);
