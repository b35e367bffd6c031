/* A block draws one of the tiles that figures touch. Specialised by FORMAT, and by CHROMA_ROWS: how
 * many rows share their chroma. */
#include "overlay.h"

/* A thread's samples of each component, for its pixels in reading order. Pixels that share a sample
 * have it at the first of them. */
typedef struct {
  int samples[3][4];
} Cell;

/* Which bits of a pixel's number in the cell make no difference to its sample of @component. */
HV_FN int shared_bits(const HvFormat *format, int component) {
  return hv_grid(format, component) ? 2 * CHROMA_ROWS - 1 : 0;
}

HV_FN void transfer(const HvFormat *format, const HvOverlayArgs *args, Cell *cell, int x, int y,
                    int stores) {
  HV_UNROLL
  for (int c = 0; c < 3; c++) {
    int shared = shared_bits(format, c), plane = format->plane[c];
    HV_UNROLL
    for (int i = 0; i < 4; i++) {
      if (c >= format->components || i & shared || x + i % 2 >= args->width ||
          y + i / 2 >= args->height)
        continue;
      u8 *row = args->planes.plane[plane] + ((y + i / 2) >> shared / 2) * args->strides[plane];
      int index = hv_sample_index(format, c, (x + i % 2) >> shared % 2);
      if (stores)
        hv_store(row, format->sample_size, index, cell->samples[c][i]);
      else
        cell->samples[c][i] = (int)hv_load(row, format->sample_size, index);
    }
  }
}

/* Returns whether any paint fell on the cell. Past an odd edge, the last pixel counts twice. */
HV_FN int draw(const HvFormat *format, const HvOverlayArgs *args, const HvFigure *figure,
               Cell *cell, int x, int y) {
  HvPaint paints[4];
  int any = 0;
  HV_UNROLL
  for (int i = 0; i < 4; i++) {
    int own_x = HV_MIN(x + i % 2, args->width - 1), own_y = HV_MIN(y + i / 2, args->height - 1);
    paints[i].alpha = paints[i].ink = 0;
    if ((u32)(own_x - figure->area.x) < (u32)figure->area.width &&
        (u32)(own_y - figure->area.y) < (u32)figure->area.height)
      paints[i] = hv_figure_paint(figure, own_x, own_y);
    any |= paints[i].alpha;
  }
  HV_UNROLL
  for (int c = 0; c < 3; c++) {
    int shared = shared_bits(format, c);
    HV_UNROLL
    for (int i = 0; i < 4; i++) {
      if (c >= format->components || i & shared || !any)
        continue;
      int alpha = 0, inked = 0;
      HV_UNROLL
      for (int k = 0; k < 4; k++) {
        if ((k & ~shared) == i) {
          alpha += paints[k].alpha;
          inked += paints[k].alpha * args->palette->level[c][paints[k].ink];
        }
      }
      cell->samples[c][i] =
          hv_blend(cell->samples[c][i], alpha, inked, (shared + 1) / 2, args->shift);
    }
  }
  return any;
}

HV_KERNEL(HV_OVERLAY_THREADS) overlay(const HvOverlayArgs args) {
  const HvFormat format = FORMAT;
  const HvTile tile = args.tiles[blockIdx.x];
  int x = tile.x + threadIdx.x % (HV_OVERLAY_TILE / 2) * 2;
  int y = tile.y + threadIdx.x / (HV_OVERLAY_TILE / 2) * 2;
  if (x >= args.width || y >= args.height)
    return;
  Cell cell = {{{0}}};
  int painted = 0;
  transfer(&format, &args, &cell, x, y, 0);
  for (int i = 0; i < tile.count; i++) {
    const HvFigure figure = args.figures[args.tile_figures[tile.first + i]];
    painted |= draw(&format, &args, &figure, &cell, x, y);
  }
  if (painted)
    transfer(&format, &args, &cell, x, y, 1);
}
