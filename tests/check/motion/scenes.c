#include "scenes.h"

#include <math.h>

void paint_gray(Picture *picture, Rect area, double level) {
  Range range = picture_range(picture, 0);
  int value = (int)lrint(range.zero + level / 255 * range.span);
  int other = GST_VIDEO_INFO_IS_YUV(&picture->info) ? (int)picture_range(picture, 1).zero : value;
  picture_paint(picture, area, value, other, other);
}

Picture *room_new(const char *format, int width, int height) {
  Picture *room = picture_new(format, width, height);
  g_autoptr(GRand) random = g_rand_new_with_seed(7);
  for (int y = 0; y < height; y += 20) {
    for (int x = 0; x < width; x += 20)
      paint_gray(room, (Rect){x, y, MIN(20, width - x), MIN(20, height - y)},
                 g_rand_int_range(random, 40, 160));
  }
  return room;
}

Verdict verdict_of(GstBuffer *frame) {
  Verdict verdict = {.skipped = gst_meta_get_info("GstHipVisionSkippedMeta") &&
                                gst_buffer_get_custom_meta(frame, "GstHipVisionSkippedMeta")};
  GstVideoRegionOfInterestMeta *roi;
  for (gpointer state = NULL; (roi = (gpointer)gst_buffer_iterate_meta_filtered(
                                   frame, &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE));) {
    fail_unless_equals_string(g_quark_to_string(roi->roi_type), "motion");
    fail_unless(verdict.count < (int)G_N_ELEMENTS(verdict.regions));
    verdict.regions[verdict.count++] = (Rect){(int)roi->x, (int)roi->y, (int)roi->w, (int)roi->h};
  }
  fail_if(verdict.skipped && verdict.count > 0);
  return verdict;
}

Verdict show(GstHarness *harness, const Picture *picture) {
  announce(harness, picture);
  g_autoptr(GstBuffer) frame = exchange(harness, picture_buffer(picture));
  return verdict_of(frame);
}

Verdict show_block(GstHarness *harness, const Picture *picture, Rect block) {
  g_autoptr(Picture) copy = picture_cut(picture, picture_bounds(picture));
  paint_gray(copy, block, 255);
  return show(harness, copy);
}

void expect_region(Verdict verdict, Rect block, int slack) {
  fail_unless_equals_int(verdict.count, 1);
  Rect found = verdict.regions[0];
  fail_unless(ABS(found.x - block.x) <= slack && ABS(found.y - block.y) <= slack &&
                  ABS(found.x + found.width - block.x - block.width) <= slack &&
                  ABS(found.y + found.height - block.y - block.height) <= slack,
              "(%d,%d,%d,%d) is not (%d,%d,%d,%d)", found.x, found.y, found.width, found.height,
              block.x, block.y, block.width, block.height);
}

int scene_changes(GstHarness *harness) {
  int count = 0;
  for (GstMessage *message;
       (message = gst_bus_pop_filtered(harness_bus(harness), GST_MESSAGE_ELEMENT));
       gst_message_unref(message))
    count += gst_message_has_name(message, "hipmotion-scene-change");
  return count;
}
