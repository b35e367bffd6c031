/* hipoverlay on a machine with no fonts. A process reads fontconfig's settings only once. */
#include <glib/gstdio.h>

#include "support.h"

GST_START_TEST(without_fonts_only_text_is_refused)
{
  g_autofree char *settings = NULL;
  g_close(g_file_open_tmp(NULL, &settings, NULL), NULL);
  fail_unless(g_file_set_contents(settings, "<fontconfig/>", -1, NULL));
  g_setenv("FONTCONFIG_FILE", settings, TRUE);

  GstElement *pipeline = pipeline_new("videotestsrc ! hipoverlay ! fakesink");
  GstStateChangeReturn result = gst_element_set_state(pipeline, GST_STATE_PAUSED);
  g_unlink(settings);
  assert_equals_int(result, GST_STATE_CHANGE_FAILURE);
  expect_error(pipeline_bus(pipeline), "no font", "draw=boxes+masks", NULL);
  pipeline_free(pipeline);

  pipeline = pipeline_new("videotestsrc num-buffers=1 ! hipoverlay draw=boxes+masks ! fakesink");
  play_to_end(pipeline);
  pipeline_free(pipeline);
}
GST_END_TEST

static void add_tests(TCase *tests) {
  tcase_add_test(tests, without_fonts_only_text_is_refused);
}

TEST_MAIN("overlay-fontless", add_tests)
