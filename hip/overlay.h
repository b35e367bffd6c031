/* Figures drawn on a frame, one over another. A sample is rounded after each figure, in integers,
 * so drawing figure by figure and drawing pixel by pixel give the same. */
#pragma once

#include "picture.h"

#define HV_OVERLAY_TILE 32 /* pixels a side. A thread has two by two of them */
#define HV_OVERLAY_THREADS (HV_OVERLAY_TILE * HV_OVERLAY_TILE / 4)

#define HV_OPAQUE 256

/* Inks: the hues, for objects and classes, and then these. */
enum { HV_HUES = 16, HV_INK_BLACK = HV_HUES, HV_INK_WHITE, HV_INKS };

/* Each ink's samples, for each component. */
typedef struct {
  int level[3][HV_INKS];
} HvPalette;

typedef enum {
  HV_FIGURE_FILL,
  HV_FIGURE_TEXT,    /* its source says how much of each pixel is covered */
  HV_FIGURE_REGIONS, /* its source holds ids. Each has its hue, and 0 is clear */
  HV_FIGURE_SHAPE,   /* the same, but all in the figure's ink */
} HvFigureKind;

/* The way from the frame's pixels to a source's along one axis. */
typedef struct {
  u64 start, rate; /* times 2^32, at the area's first pixel and from one to the next */
  int step;        /* in bytes */
} HvScan;

typedef struct {
  HvRect area; /* inside the frame */
  HvFigureKind kind;
  int ink, alpha;
  int high_byte; /* where an id of 16 bits has it, from its low one; else 0 */
  HvScan x, y;
  const u8 *source;
} HvFigure;

typedef struct {
  int x, y;         /* of its corner */
  int first, count; /* among the tiles' figures */
} HvTile;

typedef struct {
  HvPlanes planes;
  int strides[3];
  int width, height;
  int shift; /* of a sample's bits */
  const HvPalette *palette;
  const HvFigure *figures;
  const HvTile *tiles;
  const int *tile_figures; /* in the order of drawing */
} HvOverlayArgs;

typedef struct {
  int alpha, ink;
} HvPaint;

HV_FN int hv_scan(HvScan scan, int pixels) {
  return (int)((scan.start + (u32)pixels * scan.rate) >> 32) * scan.step;
}

/* What @figure puts on a pixel inside its area. */
HV_FN HvPaint hv_figure_paint(const HvFigure *figure, int x, int y) {
  HvFigureKind kind = figure->kind;
  HvPaint paint = {figure->alpha, figure->ink};
  if (kind == HV_FIGURE_FILL)
    return paint;
  const u8 *source = figure->source + hv_scan(figure->y, y - figure->area.y) +
                     hv_scan(figure->x, x - figure->area.x);
  int value = *source;
  if (kind == HV_FIGURE_TEXT)
    paint.alpha = value + (value >> 7);
  else if (!(value | source[figure->high_byte]))
    paint.alpha = 0;
  if (kind == HV_FIGURE_REGIONS)
    paint.ink = value % HV_HUES;
  return paint;
}

/* A sample that 1 << @spread pixels share takes the mean of their paints. @alpha is the sum of
 * their alphas, and @inked that of each alpha times its ink's level. */
HV_FN int hv_blend(int sample, int alpha, int inked, int spread, int shift) {
  int whole = HV_OPAQUE << spread;
  int level = ((sample >> shift) * (whole - alpha) + inked + whole / 2) >> (8 + spread);
  return alpha ? level << shift : sample;
}
