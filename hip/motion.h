/* The background of a picture, as the mean brightness of square cells. */
#pragma once

#include "picture.h"

#define HV_MOTION_SIDE 160 /* the most cells across a picture, or down it */
#define HV_MOTION_ROWS 8   /* of a cell that are read; also the side of the smallest cell */
#define HV_MOTION_BLOCK_CELLS 32
#define HV_MOTION_THREADS (HV_MOTION_BLOCK_CELLS * HV_MOTION_ROWS)

#define HV_MOTION_SETTLE 8  /* steady frames after which a change becomes background */
#define HV_MOTION_MEMORY 32 /* frames over which the background follows anything else */

typedef struct __attribute__((aligned(4))) {
  u16 background; /* in 256ths of a level */
  u8 last;        /* the level in the frame before */
  u8 steady;      /* for how many frames that has differed from the background, and held still */
} HvCell;

/* All that the host learns of a cell. Levels are 0 for black and 255 for white. */
typedef struct __attribute__((aligned(2))) {
  u8 level, background;
} HvCellView;

/* A change of light, in 256ths. */
typedef struct {
  int gain, offset;
} HvLight;

typedef struct {
  HvRect picture;
  int side; /* of a cell in pixels: a power of two */
  int columns, rows;
} HvCellGrid;

/* The host judges a frame after its launch, so the background learns of it in the next. */
typedef struct {
  HvPlanes planes;
  int stride[3];
  HvCellGrid grid;
  float gain, bias; /* from a cell's weighted sum to its level */
  int threshold;
  HvLight light; /* from the background to the frame before */
  int restart;   /* whether that frame replaces the background */
  HvCell *cells;
  HvCellView *views;
} HvMotionArgs;

/* The last cell of a row or column overlaps its neighbour, so that it is whole. */
HV_FN int hv_cell_start(int index, int side, int length) {
  return HV_MAX(HV_MIN(index * side, length - side), 0);
}

HV_FN HvRect hv_cell_rect(const HvCellGrid *grid, int column, int row) {
  HvRect rect = {grid->picture.x + hv_cell_start(column, grid->side, grid->picture.width),
                 grid->picture.y + hv_cell_start(row, grid->side, grid->picture.height),
                 HV_MIN(grid->side, grid->picture.width), HV_MIN(grid->side, grid->picture.height)};
  return rect;
}

/* The row of pixels that is the @index-th to be read of @cell. */
HV_FN int hv_cell_line(HvRect cell, int index) {
  return cell.y + index * cell.height / HV_MOTION_ROWS;
}

/* Of a component in the brightness, in 256ths. */
HV_FN u32 hv_motion_weight(int is_rgb, int component) {
  return !is_rgb ? 256 : component == 0 ? 77 : component == 1 ? 150 : 29;
}

/* The top 8 bits of a sample that has @shift more. */
HV_FN u32 hv_motion_byte(u32 sample, int shift) {
  return shift ? HV_MIN(sample >> shift, 255) : sample;
}

/* Both are in 256ths of a level. */
HV_FN int hv_relight(HvLight light, int value) {
  value = (value * light.gain >> 8) + light.offset;
  return HV_MIN(HV_MAX(value, 0), 255 << 8);
}

HV_FN int hv_distance(int a, int b) {
  return a > b ? a - b : b - a;
}

/* Moves cell @index on from its state @cell, given the weighted @sum of its samples. What passes by
 * leaves hardly a trace in the background, and what stays soon is part of it. */
HV_FN void hv_cell_update(const HvMotionArgs *args, int index, HvCell cell, u32 sum) {
  int level = (int)hv_round(hv_clamp(fmaf((float)(int)sum, args->gain, args->bias), 0.0f, 255.0f));
  int background = hv_relight(args->light, cell.background), last = cell.last << 8;
  int most = args->threshold << 8, pull = HV_MIN(HV_MAX(last - background, -most), most);
  int steady = pull != last - background ? cell.steady + 1 : 0;
  int settles = args->restart | (steady >= HV_MOTION_SETTLE);
  background = settles ? last : background + pull / HV_MOTION_MEMORY;
  steady = (settles | (2 * hv_distance(level, cell.last) > args->threshold)) ? 0 : steady;

  HvCell next = {(u16)background, (u8)level, (u8)steady};
  HvCellView view = {(u8)level, (u8)((background + 128) >> 8)};
  args->cells[index] = next;
  args->views[index] = view;
}
