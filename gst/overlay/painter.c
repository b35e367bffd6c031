#include "overlay/painter.h"

#include "device/kernel.h"
#include "overlay/painter-rows.h"
#include "overlay/palette.h"
#include "video/format.h"

/* Room that the pools start with, so that a usual stream never makes them grow. */
#define LEAST_TABLE (256 << 10)
#define LEAST_ATLAS (1 << 20)

struct HvPainter {
  HvFormat format;
  int chroma_rows;
  HvPalette palette;

  hipFunction_t kernel;
  GstAllocator *tables, *atlases;
  GstBuffer *atlas;
  GArray *tiles; /* the HvTiles that a scene touches */
  GArray *grid;  /* for each tile of the frame, its place among those, from 1; else 0 */
};

HvPainter *hv_painter_new(HvDevice *device, const GstVideoInfo *info, GError **error) {
  HvPainter self = {.format = hv_format_describe(info->finfo),
                    .chroma_rows = 1 << info->finfo->h_sub[1]};
  hv_palette_init(&self.palette, info);
  g_autofree char *format = hv_format_define(&self.format);
  g_autofree char *defines = g_strdup_printf("%s CHROMA_ROWS=%d", format, self.chroma_rows);
  if (device && !(self.kernel = hv_kernel_get(device, "overlay.hip", "overlay", defines, error)))
    return NULL;
  self.tables = hv_pool_new(device, HV_UPLOAD_DEPTH);
  self.atlases = hv_pool_new(device, 1);
  self.tiles = g_array_new(FALSE, FALSE, sizeof(HvTile));
  self.grid = g_array_new(FALSE, TRUE, sizeof(guint));
  return g_memdup2(&self, sizeof self);
}

void hv_painter_free(HvPainter *self) {
  gst_clear_buffer(&self->atlas);
  gst_object_unref(self->tables);
  gst_object_unref(self->atlases);
  g_array_unref(self->tiles);
  g_array_unref(self->grid);
  g_free(self);
}

/* A buffer from @pool with a copy of @data. */
static GstBuffer *stage(GstAllocator *pool, const void *data, gsize size, gsize least,
                        GError **error) {
  g_autoptr(GstBuffer) buffer = gst_buffer_new_allocate(pool, MAX(size, least), NULL);
  gst_buffer_set_size(buffer, (gssize)size);
  return hv_buffer_write(buffer, data, error) ? g_steal_pointer(&buffer) : NULL;
}

static const guint8 *access_atlas(HvPainter *self, HvJob *job, HvLettering *lettering,
                                  GError **error) {
  const GByteArray *atlas = lettering->atlas;
  if (!job->device)
    return atlas->data;
  if (lettering->changed || !self->atlas) {
    gst_clear_buffer(&self->atlas);
    if (!(self->atlas = stage(self->atlases, atlas->data, atlas->len, LEAST_ATLAS, error)))
      return NULL;
    lettering->changed = FALSE;
  }
  return hv_job_access(job, self->atlas, HV_READ, error);
}

static gboolean find_sources(HvPainter *self, HvJob *job, const GArray *items,
                             HvLettering *lettering, HvFigure *figures, GError **error) {
  const guint8 *atlas = NULL;
  for (guint i = 0; i < items->len; i++) {
    const HvSceneItem *item = &g_array_index(items, HvSceneItem, i);
    figures[i] = item->figure;
    if (item->figure.kind == HV_FIGURE_FILL)
      continue;
    const guint8 *source = item->mask
                               ? hv_job_access(job, item->mask, HV_READ, error)
                               : (atlas = atlas ?: access_atlas(self, job, lettering, error));
    if (!source)
      return FALSE;
    figures[i].source = source + item->offset;
  }
  return TRUE;
}

/* Counts the figures of each tile; and with @lists, notes them there from the tile's first. */
static void visit_tiles(HvPainter *self, int columns, const HvFigure *figures, guint count,
                        int *lists) {
  const int side = HV_OVERLAY_TILE;
  for (guint i = 0; i < count; i++) {
    HvRect area = figures[i].area;
    for (int y = area.y / side; y * side < area.y + area.height; y++) {
      for (int x = area.x / side; x * side < area.x + area.width; x++) {
        guint *place = &g_array_index(self->grid, guint, y * columns + x);
        if (!*place)
          *place = g_array_append_vals(self->tiles, &(HvTile){x * side, y * side, 0, 0}, 1)->len;
        HvTile *tile = &g_array_index(self->tiles, HvTile, *place - 1);
        if (lists)
          lists[tile->first + tile->count] = (int)i;
        tile->count++;
      }
    }
  }
}

/* Fills in the painter's tiles, and returns the lists of their figures, one after another. */
static GArray *sort_into_tiles(HvPainter *self, const HvOverlayArgs *args, guint count) {
  int columns = HV_DIV_UP(args->width, HV_OVERLAY_TILE), total = 0;
  g_array_set_size(self->grid, columns * HV_DIV_UP(args->height, HV_OVERLAY_TILE));
  g_array_set_size(self->tiles, 0);
  visit_tiles(self, columns, args->figures, count, NULL);
  HvTile *tiles = (HvTile *)self->tiles->data, *end = tiles + self->tiles->len;
  for (HvTile *tile = tiles; tile < end; tile++) {
    tile->first = total;
    total += tile->count;
    tile->count = 0;
  }
  GArray *lists = g_array_set_size(g_array_new(FALSE, FALSE, sizeof(int)), total);
  visit_tiles(self, columns, args->figures, count, (int *)lists->data);
  for (const HvTile *tile = tiles; tile < end; tile++)
    g_array_index(self->grid, guint, (tile->y * columns + tile->x) / HV_OVERLAY_TILE) = 0;
  return lists;
}

/* Returns where in the @table it went. */
static guint append(GByteArray *table, const void *data, gsize size) {
  return g_byte_array_append(table, data, size)->len - size;
}

/* All that @args point to on the host goes up in one copy. */
static gboolean launch(HvPainter *self, HvJob *job, HvOverlayArgs args, guint count,
                       GError **error) {
  g_autoptr(GArray) lists = sort_into_tiles(self, &args, count);
  g_autoptr(GByteArray) table = g_byte_array_new();
  guint figures_at = append(table, args.figures, count * sizeof(HvFigure));
  guint tiles_at = append(table, self->tiles->data, self->tiles->len * sizeof(HvTile));
  guint lists_at = append(table, lists->data, lists->len * sizeof(int));
  guint palette_at = append(table, args.palette, sizeof(HvPalette));
  g_autoptr(GstBuffer) staged = stage(self->tables, table->data, table->len, LEAST_TABLE, error);
  const guint8 *start = staged ? hv_job_access(job, staged, HV_READ, error) : NULL;
  if (!start)
    return FALSE;
  args.figures = (const HvFigure *)(start + figures_at);
  args.tiles = (const HvTile *)(start + tiles_at);
  args.tile_figures = (const int *)(start + lists_at);
  args.palette = (const HvPalette *)(start + palette_at);
  return hv_job_launch(job, self->kernel, (HvGrid){self->tiles->len, 1, 1}, HV_OVERLAY_THREADS,
                       &args, error);
}

gboolean hv_painter_run(HvPainter *self, HvJob *job, const HvFrame *frame, const GArray *items,
                        HvLettering *lettering, GError **error) {
  const GstVideoInfo *info = &frame->layout.info;
  g_autofree HvFigure *figures = g_new(HvFigure, items->len);
  HvOverlayArgs args = {.planes = frame->planes,
                        .strides = {info->stride[0], info->stride[1], info->stride[2]},
                        .width = info->width,
                        .height = info->height,
                        .shift = (int)info->finfo->shift[0],
                        .palette = &self->palette,
                        .figures = figures};
  if (!find_sources(self, job, items, lettering, figures, error))
    return FALSE;
  if (job->device)
    return launch(self, job, args, items->len, error);
  for (guint i = 0; i < items->len; i++)
    hv_draw_rows(&self->format, self->chroma_rows, &args, &figures[i]);
  return TRUE;
}
