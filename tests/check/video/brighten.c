#include "brighten.h"

#include <math.h>

/* For float arithmetic, in steps of a sample. */
#define SLACK 1e-3

GstHarness *brightness_harness(Levels levels, const char *more) {
  g_autoptr(GString) roi = g_string_new(NULL);
  append_rect(roi, "roi", levels.roi);
  return harness_new("hipbrightness name=it alpha=%.17g beta=%.17g%s %s", levels.alpha, levels.beta,
                     roi->str, more);
}

Picture *pull_picture(GstHarness *harness) {
  g_autoptr(GstBuffer) frame = pull(harness);
  g_autoptr(GstCaps) caps = gst_pad_get_current_caps(harness->sinkpad);
  return picture_read(frame, caps);
}

Picture *exchange_picture(GstHarness *harness, const Picture *picture, int number) {
  announce(harness, picture);
  push(harness, at_frame(picture_buffer(picture), number));
  return pull_picture(harness);
}

/* Whether all the pixels that share a sample are in @region. */
static gboolean covers(Rect region, const GstVideoInfo *info, int component, int x, int y) {
  guint across = info->finfo->w_sub[component], down = info->finfo->h_sub[component];
  return rect_holds(region, x << across, y << down) &&
         rect_holds(region, MIN((x + 1) << across, info->width) - 1,
                    MIN((y + 1) << down, info->height) - 1);
}

static double brighten(const Picture *picture, int component, Levels levels, double sample) {
  Range range = picture_range(picture, component);
  gboolean is_chroma = component > 0 && GST_VIDEO_INFO_IS_YUV(&picture->info);
  double level = levels.alpha * (sample - range.zero) / range.span;
  level += is_chroma ? 0 : levels.beta / 255;
  return CLAMP(range.zero + level * range.span, 0, (1 << picture->info.finfo->depth[0]) - 1);
}

void expect_brightened(const Picture *found, const Picture *original, Levels levels) {
  const GstVideoInfo *info = &original->info;
  Rect region = rect_within(levels.roi, picture_bounds(original));
  fail_unless(found->info.width == info->width && found->info.height == info->height);
  for (int c = 0; c < original->components; c++) {
    Rect grid = picture_grid(original, c);
    for (int i = 0; i < grid.width * grid.height; i++) {
      int x = i % grid.width, y = i / grid.width;
      double expected = original->samples[c][i];
      if (c < 3 && covers(region, info, c, x, y))
        expected = brighten(original, c, levels, expected);
      if (fabs(found->samples[c][i] - expected) > 0.5 + SLACK)
        fail("Component %d at (%d,%d) is %d, not %g, in %s of %dx%d with alpha=%g beta=%g "
             "roi=<%d,%d,%d,%d>",
             c, x, y, found->samples[c][i], expected, GST_VIDEO_INFO_NAME(info), info->width,
             info->height, levels.alpha, levels.beta, region.x, region.y, region.width,
             region.height);
    }
  }
}
