#include "overlay/painter-rows.h"

#include "cpu/loops.h"

#define STRIP 1024 /* pixels across that are drawn at a time; even */

/* The paint for a row of samples: the sums that hv_blend() takes. */
typedef struct {
  int alpha[STRIP], inked[3][STRIP];
} Coat;

/* Paints @count pixels from @left of row @y. Those beside the figure get none. */
HV_FN void paint_row(Coat *restrict coat, const HvPalette *palette, const HvFigure *figure,
                     int left, u32 count, int y) {
  int first = MAX(left, figure->area.x);
  int last = MIN(left + (int)count, figure->area.x + figure->area.width);
  for (int c = 0; c < 4; c++) {
    int *row = c < 3 ? coat->inked[c] : coat->alpha;
    row[0] = row[count - 1] = 0;
  }
  for (int x = first; x < last; x++) {
    HvPaint paint = hv_figure_paint(figure, x, y);
    coat->alpha[x - left] = paint.alpha;
    for (int c = 0; c < 3; c++)
      coat->inked[c][x - left] = paint.alpha * palette->level[c][paint.ink];
  }
}

/* Adds the pairs of @row's @count pixels, @times over, to @sums, or starts those anew. Past an odd
 * edge, the last pixel counts twice. */
HV_FN void add_pairs(int *restrict sums, const int *restrict row, u32 count, int times, int adds) {
  for (u64 i = 0; i < count / 2; i++)
    sums[i] = (adds ? sums[i] : 0) + (row[2 * i] + row[2 * i + 1]) * times;
  if (count % 2)
    sums[count / 2] = (adds ? sums[count / 2] : 0) + 2 * row[count - 1] * times;
}

HV_FN void blend_samples(u8 *restrict row, int size, int step, const int *alpha, const int *inked,
                         u32 count, int spread, int shift) {
  for (i64 i = 0; i < count; i++)
    hv_store(row, size, i * step,
             hv_blend((int)hv_load(row, size, i * step), alpha[i], inked[i], spread, shift));
}

/* On @count samples of component @c, from sample @x of its row @y. */
HV_FN void blend_row(const HvFormat *format, const HvOverlayArgs *args, const Coat *coat, int c,
                     int x, int y, u32 count, int spread) {
  int plane = format->plane[c], size = format->sample_size, step = format->step[c];
  u8 *row =
      args->planes.plane[plane] + (y * args->strides[plane] + hv_sample_index(format, c, x) * size);
  if (size == 2)
    blend_samples(row, 2, step, coat->alpha, coat->inked[c], count, spread, args->shift);
  else if (step == 1)
    blend_samples(row, 1, 1, coat->alpha, coat->inked[c], count, spread, 0);
  else
    blend_samples(row, 1, step, coat->alpha, coat->inked[c], count, spread, 0);
}

HV_FN void draw_strip(const HvFormat *format, int chroma_rows, const HvOverlayArgs *args,
                      const HvFigure *figure, int left, u32 count) {
  Coat full, shared;
  int top = figure->area.y, bottom = top + figure->area.height;
  for (int y = top; y < bottom; y++) {
    /* A fill, and a mask that is enlarged, have the same paint for many rows. */
    if (y == top || hv_scan(figure->y, y - top) != hv_scan(figure->y, y - top - 1))
      paint_row(&full, args->palette, figure, left, count, y);
    for (int c = 0; c < (format->subsampled ? 1 : format->components); c++)
      blend_row(format, args, &full, c, left, y, count, 0);
    if (!format->subsampled)
      continue;

    int lower = y % chroma_rows, adds = lower && y > top;
    int times = !lower && y == args->height - 1 ? chroma_rows : 1;
    add_pairs(shared.alpha, full.alpha, count, times, adds);
    for (int c = 1; c < 3; c++) {
      add_pairs(shared.inked[c], full.inked[c], count, times, adds);
      if (lower == chroma_rows - 1 || y == bottom - 1)
        blend_row(format, args, &shared, c, left / 2, y / chroma_rows, (count + 1) / 2,
                  chroma_rows);
    }
  }
}

HV_VECTORISED void hv_draw_rows(const HvFormat *format, int chroma_rows, const HvOverlayArgs *args,
                                const HvFigure *figure) {
  /* A copy, which the stores to the frame cannot alias. */
  const HvFigure own = *figure;
  int end = MIN((own.area.x + own.area.width + 1) & ~1, args->width);
  for (int left = own.area.x & ~1; left < end; left += STRIP)
    draw_strip(format, chroma_rows, args, &own, left, CLAMP((u32)(end - left), 1, STRIP));
}
