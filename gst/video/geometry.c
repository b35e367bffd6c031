#include "video/geometry.h"

#include <math.h>

/* What turns the frame upright: reverse its axes, then swap them. */
typedef struct {
  gboolean reverse_x, reverse_y, swap;
} Turn;

static Turn turn_of(GstVideoOrientationMethod orientation) {
  static const Turn turns[] = {
      [GST_VIDEO_ORIENTATION_90R] = {FALSE, TRUE, TRUE},
      [GST_VIDEO_ORIENTATION_180] = {TRUE, TRUE, FALSE},
      [GST_VIDEO_ORIENTATION_90L] = {TRUE, FALSE, TRUE},
      [GST_VIDEO_ORIENTATION_HORIZ] = {TRUE, FALSE, FALSE},
      [GST_VIDEO_ORIENTATION_VERT] = {FALSE, TRUE, FALSE},
      [GST_VIDEO_ORIENTATION_UL_LR] = {FALSE, FALSE, TRUE},
      [GST_VIDEO_ORIENTATION_UR_LL] = {TRUE, TRUE, TRUE},
  };
  return turns[orientation < G_N_ELEMENTS(turns) ? orientation : 0];
}

gboolean hv_orientation_swaps_axes(GstVideoOrientationMethod orientation) {
  return turn_of(orientation).swap;
}

static int to_length(double length) {
  return (int)CLAMP(length, 1, 1 << 30);
}

/* The steps, and their rounding, are those of the training code that each fit is named for. */
void hv_placement_fit(HvPlacement *placement, const HvPreprocess *preprocess, double pixel_aspect) {
  gboolean swap = turn_of(placement->orientation).swap;
  double across = placement->region.width * pixel_aspect, down = placement->region.height;
  double width = swap ? down : across, height = swap ? across : down;
  double scale = MIN(placement->width / width, placement->height / height);
  HvRect *picture = &placement->picture;
  *picture = (HvRect){0, 0, placement->width, placement->height};

  if (preprocess->fit == HV_FIT_LETTERBOX) {
    picture->width = to_length(nearbyint(width * scale));
    picture->height = to_length(nearbyint(height * scale));
    picture->x = (placement->width - picture->width) / 2;
    picture->y = (placement->height - picture->height) / 2;
  } else if (preprocess->fit == HV_FIT_LETTERBOX_TOP_LEFT) {
    picture->width = to_length(width * scale);
    picture->height = to_length(height * scale);
  } else if (preprocess->fit == HV_FIT_CROP) {
    /* The margin keeps a fraction such as 224/232 from giving 231. */
    double cover_width = floor(placement->width / preprocess->crop_fraction + 1e-6);
    double cover_height = floor(placement->height / preprocess->crop_fraction + 1e-6);
    picture->width = to_length(MAX(cover_width, cover_height * width / height));
    picture->height = to_length(MAX(cover_height, cover_width * height / width));
    double (*whole)(double) = preprocess->crop_rounds_down ? floor : nearbyint;
    picture->x = -(int)whole((picture->width - placement->width) / 2.0);
    picture->y = -(int)whole((picture->height - placement->height) / 2.0);
  }
}

static void reverse_axis(int outputs, int *start, int length, int *step, int *origin) {
  *start = outputs - *start - length;
  *origin += (outputs - 1) * *step;
  *step = -*step;
}

HvView hv_placement_view(const HvPlacement *placement) {
  Turn turn = turn_of(placement->orientation);
  HvRect p = placement->picture;
  HvView view = {placement->width, placement->height, p, 0, 1, placement->width};
  if (turn.swap)
    view = (HvView){view.height, view.width, {p.y, p.x, p.height, p.width}, 0, view.y_step, 1};
  if (turn.reverse_x)
    reverse_axis(view.width, &view.picture.x, view.picture.width, &view.x_step, &view.origin);
  if (turn.reverse_y)
    reverse_axis(view.height, &view.picture.y, view.picture.height, &view.y_step, &view.origin);
  return view;
}

HvRect hv_rect_clip(HvRect rect, HvRect bounds) {
  int x = MAX(rect.x, bounds.x), y = MAX(rect.y, bounds.y);
  gint64 right = MIN((gint64)rect.x + rect.width, (gint64)bounds.x + bounds.width);
  gint64 bottom = MIN((gint64)rect.y + rect.height, (gint64)bounds.y + bounds.height);
  if (right <= x || bottom <= y)
    return (HvRect){0};
  return (HvRect){x, y, (int)(right - x), (int)(bottom - y)};
}

HvRect hv_rect_join(HvRect a, HvRect b) {
  int x = MIN(a.x, b.x), y = MIN(a.y, b.y);
  return (HvRect){x, y, MAX(a.x + a.width, b.x + b.width) - x,
                  MAX(a.y + a.height, b.y + b.height) - y};
}

HvRect hv_rect_within(HvRect roi, HvRect visible) {
  return hv_rect_clip((HvRect){visible.x + roi.x, visible.y + roi.y, roi.width, roi.height},
                      visible);
}
