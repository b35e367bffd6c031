#include "inference/model-cache.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/file.h>
#include <utime.h>

#include "device/cache.h"
#include "model/checksum.h"

#define MAX_MODELS 256
#define MAX_MODEL_BYTES (G_GUINT64_CONSTANT(16) << 30)

struct HvModelCache {
  char *folder, *path, *seal;
  int lock; /* on the path: exclusive while filling, and else shared. It ends with its process */
  gboolean filling;
};

static char *take_checksum(const HvModelCache *cache) {
  g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
  g_autoptr(GPtrArray) paths = hv_cache_list(cache->path);
  for (guint i = 0; i < paths->len; i++) {
    const char *path = paths->pdata[i];
    g_autoptr(GMappedFile) file =
        g_str_equal(path, cache->seal) ? NULL : g_mapped_file_new(path, FALSE, NULL);
    if (!file)
      continue;
    g_autoptr(GBytes) bytes = g_mapped_file_get_bytes(file);
    g_checksum_update(sum, (const guchar *)path + strlen(cache->path), -1);
    hv_checksum_add(sum, bytes);
  }
  return g_strdup(g_checksum_get_string(sum));
}

static gboolean is_intact(const HvModelCache *cache) {
  g_autofree char *sealed = NULL;
  if (!g_file_get_contents(cache->seal, &sealed, NULL, NULL))
    return FALSE;
  g_autofree char *sum = take_checksum(cache);
  return g_str_equal(sum, sealed);
}

static gboolean write_seal(const HvModelCache *cache, const char *text) {
  return g_file_set_contents_full(cache->seal, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
}

HvModelCache *hv_model_cache_open(const char *name) {
  g_autoptr(HvModelCache) cache = g_new0(HvModelCache, 1);
  cache->lock = -1;
  if (!(cache->folder = hv_cache_folder("models")))
    return NULL;
  cache->path = g_build_filename(cache->folder, name, NULL);
  cache->seal = g_build_filename(cache->path, "seal", NULL);
  g_mkdir(cache->path, 0700);
  cache->lock = g_open(cache->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC, 0);
  if (flock(cache->lock, LOCK_SH | LOCK_NB) != 0)
    return NULL;
  if (is_intact(cache)) {
    g_utime(cache->path, NULL);
    return g_steal_pointer(&cache);
  }
  if (!(cache->filling = flock(cache->lock, LOCK_EX | LOCK_NB) == 0))
    return NULL;
  hv_cache_empty(cache->path);
  hv_cache_prune(cache->folder, MAX_MODELS, MAX_MODEL_BYTES);
  /* A full or read-only disk shows now, and not after minutes of compiling. */
  return write_seal(cache, "none yet") ? g_steal_pointer(&cache) : NULL;
}

void hv_model_cache_close(HvModelCache *cache) {
  if (cache->filling) {
    hv_cache_empty(cache->path);
    g_rmdir(cache->path);
  }
  g_clear_fd(&cache->lock, NULL);
  g_free(cache->folder);
  g_free(cache->path);
  g_free(cache->seal);
  g_free(cache);
}

const char *hv_model_cache_path(const HvModelCache *cache) {
  return cache->path;
}

gboolean hv_model_cache_has_files(const HvModelCache *cache) {
  g_autoptr(GPtrArray) paths = hv_cache_list(cache->path);
  return paths->len > 1;
}

void hv_model_cache_seal(HvModelCache *cache) {
  g_autofree char *sum = cache->filling ? take_checksum(cache) : NULL;
  if (!sum || !write_seal(cache, sum))
    return;
  cache->filling = FALSE;
  flock(cache->lock, LOCK_SH | LOCK_NB);
  hv_cache_prune(cache->folder, MAX_MODELS, MAX_MODEL_BYTES);
}

void hv_model_cache_discard(HvModelCache *cache) {
  g_unlink(cache->seal);
}
