#include "device/cache.h"

#include <glib/gstdio.h>
#include <utime.h>

#include "error.h"

#define MAX_KERNELS 512

/* An entry is the code, and then its SHA-256 in hexadecimal. */
#define SUM_LENGTH 64

char *hv_cache_folder(const char *kind, const char *name) {
  g_autofree char *path =
      g_build_filename(g_get_user_cache_dir(), "gst-hipvision", kind, name, NULL);
  return g_mkdir_with_parents(path, 0700) == 0 ? g_steal_pointer(&path) : NULL;
}

GBytes *hv_cache_load_kernel(const char *key) {
  g_autofree char *folder = hv_cache_folder("kernels", NULL);
  g_autofree char *path = g_build_filename(folder, key, NULL);
  g_autofree char *entry = NULL;
  gsize size;
  if (!folder || !g_file_get_contents(path, &entry, &size, NULL) || size <= SUM_LENGTH)
    return NULL;
  size -= SUM_LENGTH;
  g_autofree char *sum = g_compute_checksum_for_data(G_CHECKSUM_SHA256, (guchar *)entry, size);
  if (strcmp(sum, entry + size) != 0)
    return NULL;
  g_utime(path, NULL);
  return g_bytes_new_take(g_steal_pointer(&entry), size);
}

/* Removes the entry that was used longest ago, if there are too many. */
static gboolean evict(const char *folder) {
  g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
  g_autofree char *oldest = NULL;
  gint64 oldest_time = G_MAXINT64;
  guint count = 0;
  for (const char *name; entries && (name = g_dir_read_name(entries)); count++) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    GStatBuf status;
    if (g_stat(path, &status) == 0 && status.st_mtime < oldest_time) {
      oldest_time = status.st_mtime;
      g_set_str(&oldest, path);
    }
  }
  return count > MAX_KERNELS && oldest && g_unlink(oldest) == 0;
}

void hv_cache_store_kernel(const char *key, GBytes *code) {
  g_autofree char *folder = hv_cache_folder("kernels", NULL);
  if (!folder)
    return;
  g_autofree char *path = g_build_filename(folder, key, NULL);
  g_autofree char *sum = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, code);
  g_autoptr(GString) entry =
      g_string_new_len(g_bytes_get_data(code, NULL), (gssize)g_bytes_get_size(code));
  g_string_append(entry, sum);
  g_autoptr(GError) error = NULL;
  if (!g_file_set_contents_full(path, entry->str, (gssize)entry->len,
                                G_FILE_SET_CONTENTS_CONSISTENT, 0600, &error))
    GST_WARNING("The kernel was not cached: %s", error->message);
  while (evict(folder))
    continue;
}
