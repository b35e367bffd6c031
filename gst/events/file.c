#include "events/file.h"

#include <errno.h>
#include <gst/gst.h>
#include <signal.h>
#include <stdio.h>

struct HvEventFile {
  FILE *stream;
  char *name;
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

HvEventFile *hv_event_file_open(const char *path, GError **error) {
  FILE *stream = path ? fopen(path, "ae") : stdout;
  if (!stream) {
    g_set_error(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_OPEN_WRITE,
                "%s could not be opened: %s", path, g_strerror(errno));
    return NULL;
  }
  if (path) {
    /* One write for each frame keeps lines whole where several cameras append to one file. */
    setvbuf(stream, NULL, _IONBF, 0);
    if (ends_within_a_line(path))
      fputc('\n', stream);
  }
  HvEventFile *file = g_new(HvEventFile, 1);
  *file = (HvEventFile){stream, g_strdup(path ?: "the standard output")};
  return file;
}

void hv_event_file_close(HvEventFile *file) {
  if (file->stream != stdout)
    fclose(file->stream);
  g_free(file->name);
  g_free(file);
}

gboolean hv_event_file_write(HvEventFile *file, const GString *lines, GError **error) {
  sigset_t broken_pipe, before;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
  gboolean written =
      fwrite(lines->str, 1, lines->len, file->stream) == lines->len && fflush(file->stream) == 0;
  if (!written) {
    g_set_error(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_WRITE,
                "Events could not be written to %s: %s", file->name, g_strerror(errno));
    sigtimedwait(&broken_pipe, NULL, &(struct timespec){0});
  }
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return written;
}
