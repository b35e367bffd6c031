#include "motion/regions.h"

#include "video/geometry.h"

#define REACH 2 /* cells this far apart are in one group */

static int area(HvRect rect) {
  return rect.width * rect.height;
}

/* Joins @rect with those that it overlaps and, if there is no room, with the nearest. */
static void add(HvMotionRegions *regions, HvRect rect) {
  for (;;) {
    HvRect *partner = NULL;
    int least = regions->count < HV_MAX_MOTION_REGIONS ? 0 : G_MAXINT;
    for (HvRect *other = regions->rects; other < regions->rects + regions->count; other++) {
      int waste = hv_rect_clip(rect, *other).width > 0
                      ? -1
                      : area(hv_rect_join(rect, *other)) - area(rect) - area(*other);
      if (waste < least) {
        least = waste;
        partner = other;
      }
    }
    if (!partner)
      break;
    rect = hv_rect_join(rect, *partner);
    *partner = regions->rects[--regions->count];
  }
  regions->rects[regions->count++] = rect;
}

/* Clears the group of the cell @first, and returns its size. */
static int take_group(const HvCellGrid *grid, u8 *changed, int first, u16 *group, HvRect *box) {
  int size = 0;
  changed[first] = 0;
  group[size++] = (u16)first;
  for (int i = 0; i < size; i++) {
    int column = group[i] % grid->columns, row = group[i] / grid->columns;
    HvRect cell = hv_cell_rect(grid, column, row);
    *box = i == 0 ? cell : hv_rect_join(*box, cell);
    for (int y = MAX(row - REACH, 0); y <= MIN(row + REACH, grid->rows - 1); y++) {
      for (int x = MAX(column - REACH, 0); x <= MIN(column + REACH, grid->columns - 1); x++) {
        int index = y * grid->columns + x;
        if (changed[index]) {
          changed[index] = 0;
          group[size++] = (u16)index;
        }
      }
    }
  }
  return size;
}

HvMotionRegions hv_motion_regions_find(const HvCellGrid *grid, u8 *changed, int least) {
  HvMotionRegions regions = {0};
  int cells = grid->columns * grid->rows;
  g_autofree u16 *group = g_new(u16, cells);
  for (u8 *at = changed; (at = memchr(at, 1, changed + cells - at));) {
    HvRect box = {0};
    if (take_group(grid, changed, (int)(at - changed), group, &box) >= least)
      add(&regions, box);
  }
  return regions;
}
