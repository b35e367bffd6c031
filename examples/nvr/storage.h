/* A camera's folder of recordings and snapshots. */
#pragma once

#include "config.h"

/* Makes the folder if need be, and returns its path. */
char *storage_open(const Config *config, GError **error);

/* The path of a new, empty file that is named after the present time. If it cannot be made, that is
 * left for its writer to find. */
char *storage_new_segment(const char *folder);

gboolean storage_save_snapshot(const char *folder, const char *id, GstBuffer *jpeg, GError **error);
