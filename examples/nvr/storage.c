#include "storage.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* Other users of the machine may not watch. */
#define FOLDER_MODE 0750

char *storage_open(const Config *config, GError **error) {
  g_autofree char *folder = g_build_filename(config_text(config, "folder"), config->level, NULL);
  if (g_mkdir_with_parents(folder, FOLDER_MODE) == 0 && access(folder, W_OK) == 0)
    return g_steal_pointer(&folder);
  g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, "Cannot write in %s: %s", folder,
              g_strerror(errno));
  return NULL;
}

char *storage_new_segment(const char *folder) {
  g_autoptr(GDateTime) now = g_date_time_new_now_utc();
  g_autofree char *time = g_date_time_format(now, "%Y%m%dT%H%M%SZ");
  g_mkdir_with_parents(folder, FOLDER_MODE); /* a clean-up may have taken it */
  for (int number = 0;; number++) {
    g_autofree char *path = g_strdup_printf("%s/%s-%d.mkv", folder, time, number);
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file >= 0)
      close(file);
    if (file >= 0 || errno != EEXIST)
      return g_steal_pointer(&path);
  }
}

gboolean storage_save_snapshot(const char *folder, const char *id, GstBuffer *jpeg,
                               GError **error) {
  g_autofree char *path = g_strdup_printf("%s/%s.jpg", folder, id);
  g_autofree gpointer data = NULL;
  gsize size;
  gst_buffer_extract_dup(jpeg, 0, gst_buffer_get_size(jpeg), &data, &size);
  return g_file_set_contents(path, data, (gssize)size, error);
}
