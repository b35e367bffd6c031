/* Compiled code on disk, under the user's cache folder and private to the user. Nothing depends on
 * it: an entry that is damaged or cannot be written is compiled again. Processes may share it. */
#pragma once

#include <glib.h>

/* Makes the folder @kind/@name, where @name may be NULL. Returns NULL if it cannot. */
char *hv_cache_folder(const char *kind, const char *name);

GBytes *hv_cache_load_kernel(const char *key);
void hv_cache_store_kernel(const char *key, GBytes *code);
