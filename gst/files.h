/* Reads users' files. An HvFiles remembers each that was looked for, so as to notice any change. */
#pragma once

#include <glib.h>

#define HV_MAX_TEXT_BYTES (16 << 20)

typedef struct HvFiles HvFiles;

HvFiles *hv_files_new(void);
void hv_files_free(HvFiles *files);

/* Whether none of the files can have changed, come or gone since it was looked at. */
gboolean hv_files_unchanged(const HvFiles *files);

/* In these three, @files may be NULL, and errors name @path. */

/* TRUE for a broken link too, so that reading it reports the fault. */
gboolean hv_files_exists(HvFiles *files, const char *path);

/* Refuses all but a regular file with content of its own. */
GBytes *hv_files_map(HvFiles *files, const char *path, GError **error);

/* Valid UTF-8 without a byte order mark, from UTF-8 or from UTF-16 that has one. Its lines end in
 * a line feed alone. */
char *hv_files_read_text(HvFiles *files, const char *path, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(HvFiles, hv_files_free)
