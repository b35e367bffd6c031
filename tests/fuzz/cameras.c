/* libFuzzer's target for the NVR's file of cameras, whose reader needs the plugin. It works in the
 * current folder, and first writes its seed into corpus/. */
#include <glib/gstdio.h>

#include "config.h"

#define FILE_NAME "cameras.ini"

int LLVMFuzzerInitialize(G_GNUC_UNUSED int *argc, G_GNUC_UNUSED char ***argv) {
  const char *seed =
      "\xef\xbb\xbf[nvr]\r\n# all\nfolder = out\nevents = mqtt://broker/a\nmodel = \"m\"\n"
      "segment-seconds = 10\n[camera door]\nurl = rtsp://user:p%40ss@host:554/a\n"
      "threshold = 0.5\nobjects = person, car\nzone path = 0,0.5 1,0.5 1,1\n";
  g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
  gst_init(NULL, NULL);
  g_assert_true(g_file_set_contents("corpus/seed", seed, -1, NULL) &&
                g_file_set_contents("m", "", 0, NULL));
  g_assert_true(g_file_set_contents(FILE_NAME, seed, -1, NULL));
  g_ptr_array_unref(config_load(FILE_NAME, NULL));
  return 0;
}

int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  g_unlink(FILE_NAME);
  g_assert_true(g_file_set_contents_full(FILE_NAME, data, (gssize)size, G_FILE_SET_CONTENTS_NONE,
                                         0600, NULL));
  g_autoptr(GError) error = NULL;
  g_autoptr(GPtrArray) cameras = config_load(FILE_NAME, &error);
  g_assert_true(cameras ? !error : error && g_utf8_validate(error->message, -1, NULL));
  return 0;
}
