/* Compiled code on disk, under the user's cache folder and private to the user. Nothing depends on
 * it: an entry that is damaged or cannot be written is compiled again. Processes may share it. */
#pragma once

#include <glib.h>

/* Makes the folder for a @kind of entry. Returns NULL if it cannot, or if it is another user's. */
char *hv_cache_folder(const char *kind);

/* Keeps as many of the entries that were used last as both limits allow, and those that someone has
 * locked with flock(). An entry is a file, or a folder of files. */
void hv_cache_prune(const char *folder, guint max_entries, guint64 max_bytes);

/* The paths in @folder, sorted; none if it is no folder. */
GPtrArray *hv_cache_list(const char *folder);

/* Removes all that is in @folder. */
void hv_cache_empty(const char *folder);

GBytes *hv_cache_load_kernel(const char *key);
void hv_cache_store_kernel(const char *key, GBytes *code);
