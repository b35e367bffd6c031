/* Lines that are appended to a file, or go to the standard output. */
#pragma once

#include <glib.h>

typedef struct HvEventFile HvEventFile;

/* @path is NULL for the standard output. */
HvEventFile *hv_event_file_open(const char *path, GError **error);
void hv_event_file_close(HvEventFile *file);

/* Nothing is buffered. A closed pipe is an error, and raises no signal. A file that has gone is
 * made anew. After a failure, @file can only be closed. */
gboolean hv_event_file_write(HvEventFile *file, const GString *lines, GError **error);
