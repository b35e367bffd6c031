#include "files.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "error.h"

/* All zero for a file that is not there. */
typedef struct {
  gint64 device, inode, size, modified_ns, changed_ns;
} Stamp;

struct HvFiles {
  GHashTable *stamps; /* by path; each was taken before its file was read */
  gboolean too_fresh; /* a file could be written again and keep its stamp */
};

HvFiles *hv_files_new(void) {
  HvFiles *files = g_new0(HvFiles, 1);
  files->stamps = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  return files;
}

void hv_files_free(HvFiles *files) {
  g_hash_table_unref(files->stamps);
  g_free(files);
}

/* Returns 0 or an errno. */
static int take_stamp(const char *path, Stamp *stamp, mode_t *mode) {
  struct stat status;
  *stamp = (Stamp){0};
  if (stat(path, &status) != 0)
    return errno;
  *stamp = (Stamp){status.st_dev, status.st_ino, status.st_size,
                   (guint64)status.st_mtim.tv_sec * GST_SECOND + status.st_mtim.tv_nsec,
                   (guint64)status.st_ctim.tv_sec * GST_SECOND + status.st_ctim.tv_nsec};
  *mode = status.st_mode;
  return 0;
}

/* File times advance in ticks: of up to 10 ms, or of up to 2 s where they are whole seconds. */
static gboolean within_a_tick(const Stamp *stamp) {
  gint64 tick_us = stamp->changed_ns % GST_SECOND ? 20 * 1000 : 2 * G_USEC_PER_SEC;
  return stamp->changed_ns && ABS(g_get_real_time() - stamp->changed_ns / 1000) <= tick_us;
}

static int look_at(HvFiles *files, const char *path, Stamp *stamp, mode_t *mode) {
  int code = take_stamp(path, stamp, mode);
  if (files && !g_hash_table_contains(files->stamps, path)) {
    g_hash_table_insert(files->stamps, g_strdup(path), g_memdup2(stamp, sizeof *stamp));
    files->too_fresh |= within_a_tick(stamp);
  }
  return code;
}

gboolean hv_files_unchanged(const HvFiles *files) {
  GHashTableIter iter;
  gpointer path, before;
  g_hash_table_iter_init(&iter, files->stamps);
  while (g_hash_table_iter_next(&iter, &path, &before)) {
    Stamp now;
    take_stamp(path, &now, &(mode_t){0});
    if (memcmp(&now, before, sizeof now) != 0)
      return FALSE;
  }
  return !files->too_fresh;
}

gboolean hv_files_exists(HvFiles *files, const char *path) {
  return look_at(files, path, &(Stamp){0}, &(mode_t){0}) == 0 ||
         g_file_test(path, G_FILE_TEST_IS_SYMLINK);
}

static gboolean starts_with(GBytes *bytes, const char *prefix) {
  const char *start = g_bytes_get_region(bytes, 1, 0, strlen(prefix));
  return start && memcmp(start, prefix, strlen(prefix)) == 0;
}

static GBytes *refuse(const char *path, const char *cause, GError **error) {
  hv_fail(error, HV_ERROR_FILE, "Cannot read %s: %s", path, cause);
  return NULL;
}

GBytes *hv_files_map(HvFiles *files, const char *path, GError **error) {
  Stamp stamp;
  mode_t mode = 0;
  int code = look_at(files, path, &stamp, &mode);
  if (code != 0)
    return refuse(path, g_strerror(code), error);
  if (!S_ISREG(mode))
    return refuse(path, S_ISDIR(mode) ? "it is a directory" : "it is not a regular file", error);
  if (stamp.size == 0)
    return refuse(path, "it is empty", error);

  g_autoptr(GError) cause = NULL;
  g_autoptr(GMappedFile) mapped = g_mapped_file_new(path, FALSE, &cause);
  if (!mapped)
    return refuse(path, cause->message, error);
  g_autoptr(GBytes) bytes = g_mapped_file_get_bytes(mapped);
  if (starts_with(bytes, "version https://git-lfs"))
    return refuse(path, "it is a Git LFS pointer. Fetch the real file with `git lfs pull`", error);
  return g_steal_pointer(&bytes);
}

char *hv_files_read_text(HvFiles *files, const char *path, GError **error) {
  g_autoptr(GBytes) bytes = hv_files_map(files, path, error);
  if (!bytes)
    return NULL;
  gsize size;
  const char *data = g_bytes_get_data(bytes, &size);
  if (size > HV_MAX_TEXT_BYTES) {
    hv_fail(error, HV_ERROR_FILE, "%s has %zu bytes, past the limit of %d MiB for a text file",
            path, size, HV_MAX_TEXT_BYTES >> 20);
    return NULL;
  }

  g_autofree char *converted = NULL;
  if (starts_with(bytes, "\xff\xfe") || starts_with(bytes, "\xfe\xff")) {
    data = converted = g_convert(data, size, "UTF-8", "UTF-16", NULL, &size, NULL);
    if (!converted) {
      refuse(path, "it is not valid UTF-16. Save it as UTF-8", error);
      return NULL;
    }
  }
  const char *fault;
  if (!g_utf8_validate_len(data, size, &fault)) {
    guint line = 1;
    for (const char *c = data; c < fault; c++)
      line += *c == '\n';
    hv_fail(error, HV_ERROR_FILE, "%s:%u: this is not UTF-8 text. Save the file as UTF-8", path,
            line);
    return NULL;
  }
  gsize mark = starts_with(bytes, "\xef\xbb\xbf") ? 3 : 0;
  char *text = g_malloc(size + 1), *end = text;
  for (gsize i = mark; i < size; i++) {
    if (data[i] != '\n' || i == 0 || data[i - 1] != '\r')
      *end++ = data[i] == '\r' ? '\n' : data[i];
  }
  *end = '\0';
  return text;
}
