#include "events/file.h"

#include <errno.h>
#include <gst/gst.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>

struct HvEventFile {
  FILE *stream;
  char *name, *path; /* as it was given; and absolute, or NULL */
  struct stat opened;
  gboolean owes_newline;
};

/* As a full disk or a power cut leaves it. */
static gboolean ends_within_a_line(const char *path) {
  FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "re") : NULL;
  if (!file)
    return FALSE;
  gboolean cut = fseek(file, -1, SEEK_END) == 0 && fgetc(file) != '\n';
  fclose(file);
  return cut;
}

static gboolean open_stream(HvEventFile *file, GError **error) {
  g_clear_pointer(&file->stream, fclose);
  if (!(file->stream = fopen(file->path, "ae"))) {
    g_set_error(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_OPEN_WRITE,
                "%s could not be opened: %s", file->name, g_strerror(errno));
    return FALSE;
  }
  fstat(fileno(file->stream), &file->opened);
  /* One write for each frame keeps lines whole where several cameras append to one file. */
  setvbuf(file->stream, NULL, _IONBF, 0);
  file->owes_newline = ends_within_a_line(file->path) && fputc('\n', file->stream) == EOF;
  return TRUE;
}

HvEventFile *hv_event_file_open(const char *path, GError **error) {
  HvEventFile *file = g_new0(HvEventFile, 1);
  file->name = g_strdup(path ?: "the standard output");
  if (!path) {
    file->stream = stdout;
    return file;
  }
  g_autofree char *folder = g_get_current_dir();
  file->path = g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(folder, path, NULL);
  if (!open_stream(file, error))
    g_clear_pointer(&file, hv_event_file_close);
  return file;
}

void hv_event_file_close(HvEventFile *file) {
  if (file->path)
    g_clear_pointer(&file->stream, fclose);
  g_free(file->name);
  g_free(file->path);
  g_free(file);
}

/* Removed or renamed, as by a clean-up or logrotate. */
static gboolean has_moved(const HvEventFile *file) {
  struct stat now;
  if (!S_ISREG(file->opened.st_mode))
    return FALSE;
  if (stat(file->path, &now) != 0)
    return errno == ENOENT;
  return now.st_ino != file->opened.st_ino || now.st_dev != file->opened.st_dev;
}

gboolean hv_event_file_write(HvEventFile *file, const GString *lines, GError **error) {
  if (has_moved(file) && !open_stream(file, error))
    return FALSE;
  sigset_t broken_pipe, before;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
  gboolean written = (!file->owes_newline || fputc('\n', file->stream) != EOF) &&
                     fwrite(lines->str, 1, lines->len, file->stream) == lines->len &&
                     fflush(file->stream) == 0;
  file->owes_newline = FALSE;
  if (!written) {
    g_set_error(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_WRITE,
                "Events could not be written to %s: %s", file->name, g_strerror(errno));
    sigtimedwait(&broken_pipe, NULL, &(struct timespec){0});
  }
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return written;
}
