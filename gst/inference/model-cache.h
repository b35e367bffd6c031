/* Folders in which TensorRT and MIGraphX keep compiled models. They write their files in place and
 * trust what they find, so a folder has one writer at a time, and counts only once it is sealed
 * with a checksum. */
#pragma once

#include <glib.h>

typedef struct HvModelCache HvModelCache;

/* A folder that is either sealed and intact, or empty and the caller's to fill. It is not evicted
 * while it is open. Never waits: NULL if someone else is filling it, or it cannot be written. */
HvModelCache *hv_model_cache_open(const char *name);
void hv_model_cache_close(HvModelCache *cache);

const char *hv_model_cache_path(const HvModelCache *cache);

/* Whether the provider has files there, which could be why it failed. */
gboolean hv_model_cache_has_files(const HvModelCache *cache);

/* Says that the provider has compiled and run the model. */
void hv_model_cache_seal(HvModelCache *cache);

/* Says that the files are of no use. */
void hv_model_cache_discard(HvModelCache *cache);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(HvModelCache, hv_model_cache_close)
