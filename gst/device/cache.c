#include "device/cache.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/file.h>
#include <unistd.h>
#include <utime.h>

#include "error.h"

#define MAX_KERNELS 512
#define MAX_KERNEL_BYTES (256 << 20)

/* An entry is the code, and then its SHA-256 in hexadecimal. */
#define SUM_LENGTH 64

/* What is read from here runs on the GPU, so nobody else may have a hand in it. */
static gboolean make_private(const char *folder) {
  GStatBuf status;
  return g_mkdir_with_parents(folder, 0700) == 0 && g_stat(folder, &status) == 0 &&
         status.st_uid == geteuid() && (!(status.st_mode & 077) || g_chmod(folder, 0700) == 0);
}

char *hv_cache_folder(const char *kind) {
  g_autofree char *top = g_build_filename(g_get_user_cache_dir(), "gst-hipvision", NULL);
  g_autofree char *folder = g_build_filename(top, kind, NULL);
  if (make_private(top) && make_private(folder))
    return g_steal_pointer(&folder);
  GST_WARNING("Nothing is cached: %s cannot be made, or is another user's", folder);
  return NULL;
}

GPtrArray *hv_cache_list(const char *folder) {
  GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GDir) names =
      g_file_test(folder, G_FILE_TEST_IS_SYMLINK) ? NULL : g_dir_open(folder, 0, NULL);
  for (const char *name; names && (name = g_dir_read_name(names));)
    g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
  g_ptr_array_sort_values(paths, (GCompareFunc)strcmp);
  return paths;
}

void hv_cache_empty(const char *folder) {
  g_autoptr(GPtrArray) paths = hv_cache_list(folder);
  for (guint i = 0; i < paths->len; i++)
    g_remove(paths->pdata[i]);
}

typedef struct {
  const char *path;
  gint64 used, bytes;
} Entry;

static Entry measure(const char *path) {
  GStatBuf status = {0};
  g_lstat(path, &status);
  Entry entry = {path, status.st_mtime, status.st_size};
  g_autoptr(GPtrArray) files = hv_cache_list(path);
  for (guint i = 0; i < files->len; i++)
    entry.bytes += g_lstat(files->pdata[i], &status) == 0 ? status.st_size : 0;
  return entry;
}

static int latest_first(gconstpointer a, gconstpointer b) {
  gint64 first = ((const Entry *)a)->used, second = ((const Entry *)b)->used;
  return (first < second) - (first > second);
}

static void evict(const char *path) {
  g_autofd int lock = g_open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC, 0);
  if (flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    return;
  hv_cache_empty(path);
  g_remove(path);
}

void hv_cache_prune(const char *folder, guint max_entries, guint64 max_bytes) {
  /* The folder itself may be a link, to a larger disk. */
  g_autofree char *inside = g_build_filename(folder, ".", NULL);
  g_autoptr(GPtrArray) paths = hv_cache_list(inside);
  g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(Entry));
  for (guint i = 0; i < paths->len; i++) {
    Entry entry = measure(paths->pdata[i]);
    g_array_append_val(entries, entry);
  }
  g_array_sort(entries, latest_first);
  guint64 bytes = 0;
  for (guint i = 0; i < entries->len; i++) {
    const Entry *entry = &g_array_index(entries, Entry, i);
    bytes += entry->bytes;
    if (i >= max_entries || bytes > max_bytes)
      evict(entry->path);
  }
}

GBytes *hv_cache_load_kernel(const char *key) {
  g_autofree char *folder = hv_cache_folder("kernels");
  g_autofree char *path = g_build_filename(folder, key, NULL);
  g_autofree char *entry = NULL;
  gsize size;
  if (!folder || !g_file_get_contents(path, &entry, &size, NULL) || size <= SUM_LENGTH)
    return NULL;
  size -= SUM_LENGTH;
  g_autofree char *sum = g_compute_checksum_for_data(G_CHECKSUM_SHA256, (guchar *)entry, size);
  if (memcmp(sum, entry + size, SUM_LENGTH) != 0)
    return NULL;
  g_utime(path, NULL);
  return g_bytes_new_take(g_steal_pointer(&entry), size);
}

void hv_cache_store_kernel(const char *key, GBytes *code) {
  g_autofree char *folder = hv_cache_folder("kernels");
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
  hv_cache_prune(folder, MAX_KERNELS, MAX_KERNEL_BYTES);
}
