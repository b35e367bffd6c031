#include "motion/background.h"

#include "cpu/loops.h"
#include "device/kernel.h"
#include "ops/counter.h"
#include "video/format.h"

#define STRIP 4096 /* samples whose columns are summed at a time; more than the widest cell has */

gboolean hv_background_prepare(HvBackground *background, HvDevice *device, const GstVideoInfo *info,
                               GError **error) {
  if (!background->cells) {
    g_autoptr(GstAllocator) pool = hv_pool_new(device, 1);
    if (!(background->cells = hv_zeros_new(device, sizeof(HvCell[HV_MAX_CELLS]), error)))
      return FALSE;
    background->views = gst_buffer_new_allocate(pool, sizeof(HvCellView[HV_MAX_CELLS]), NULL);
  }
  float offset[3], range[3];
  hv_format_levels(info, offset, range);
  background->format = hv_format_describe(info->finfo);
  background->is_rgb = GST_VIDEO_INFO_IS_RGB(info) != 0;
  background->shift = (int)(info->finfo->depth[0] + info->finfo->shift[0]) - 8;
  background->gain = 255 * (float)(1 << background->shift) / range[0];
  background->args.bias = -255 * offset[0] / range[0];
  g_autofree char *format = hv_format_define(&background->format);
  g_autofree char *defines =
      g_strdup_printf("%s IS_RGB=%d SHIFT=%d", format, background->is_rgb, background->shift);
  return !device ||
         (background->kernel = hv_kernel_get(device, "motion.hip", "motion", defines, error));
}

void hv_background_clear(HvBackground *background) {
  gst_clear_buffer(&background->cells);
  gst_clear_buffer(&background->views);
}

HV_FN void sum_down(u16 *restrict columns, const u8 *const *lines, int count, int size, int shift) {
  for (int i = 0; i < count; i++) {
    u16 sum = 0;
    HV_UNROLL
    for (int line = 0; line < HV_MOTION_ROWS; line++)
      sum += hv_motion_byte((u32)hv_load(lines[line], size, i), shift);
    columns[i] = sum;
  }
}

/* For @count cells of @width pixels, side by side. */
HV_FN void sum_across(u32 *restrict sums, const u16 *columns, int count, int width, int step,
                      u32 weight) {
  for (int cell = 0; cell < count; cell++) {
    u32 sum = 0;
    for (int x = 0; x < width; x++)
      sum += columns[(gssize)(cell * width + x) * step];
    sums[cell] += weight * sum;
  }
}

/* Adds to the @sums of @count cells that lie side by side, from the cell @first on. */
HV_FN void sum_cells(const HvBackground *background, HvRect first, int count, u32 *sums) {
  const HvFormat *format = &background->format;
  const HvMotionArgs *args = &background->args;
  u16 columns[STRIP];
  for (int c = 0; c < (background->is_rgb ? 3 : 1); c++) {
    int plane = format->plane[c], step = format->step[c], samples = count * first.width * step;
    const u8 *lines[HV_MOTION_ROWS];
    for (int i = 0; i < HV_MOTION_ROWS; i++)
      lines[i] = args->planes.plane[plane] + (hv_cell_line(first, i) * args->stride[plane] +
                                              first.x * step * format->sample_size);
    if (format->sample_size == 2)
      sum_down(columns, lines, samples, 2, background->shift);
    else if (c == 0 || format->planes > 1)
      sum_down(columns, lines, samples, 1, 0);

    /* The usual cases are spelled out, for the compiler to build a loop for each. */
    u32 weight = hv_motion_weight(background->is_rgb, c);
    if (step == 1 && first.width == 8)
      sum_across(sums, columns, count, 8, 1, weight);
    else if (step == 1 && first.width == 16)
      sum_across(sums, columns, count, 16, 1, weight);
    else
      sum_across(sums, columns + format->offset[c], count, first.width, step, weight);
  }
}

HV_VECTORISED static void run_on_cpu(const HvBackground *background) {
  const HvMotionArgs args = background->args;
  const HvCellGrid *grid = &args.grid;
  int whole = grid->picture.width / grid->side;
  int most = STRIP / (grid->side * background->format.step[0]);
  for (int row = 0; row < grid->rows; row++) {
    u32 sums[HV_MOTION_SIDE] = {0};
    for (int column = 0, count; column < grid->columns; column += count) {
      count = CLAMP(whole - column, 1, most);
      sum_cells(background, hv_cell_rect(grid, column, row), count, sums + column);
    }
    for (int column = 0, index = row * grid->columns; column < grid->columns; column++, index++)
      hv_cell_update(&args, index, args.cells[index], sums[column]);
  }
}

gboolean hv_background_run(HvBackground *background, HvJob *job, const HvFrame *frame,
                           GError **error) {
  HvMotionArgs *args = &background->args;
  HvRect picture = frame->layout.visible;
  int side = HV_MOTION_ROWS;
  while (MAX(picture.width, picture.height) > side * HV_MOTION_SIDE)
    side *= 2;
  args->grid =
      (HvCellGrid){picture, side, HV_DIV_UP(picture.width, side), HV_DIV_UP(picture.height, side)};
  args->gain = background->gain / (float)(256 * HV_MOTION_ROWS * MIN(side, picture.width));
  args->planes = frame->planes;
  memcpy(args->stride, frame->layout.info.stride, sizeof args->stride);
  if (!(args->cells = (HvCell *)hv_job_access(job, background->cells, HV_READ_WRITE, error)) ||
      !(args->views = (HvCellView *)hv_job_access(job, background->views, HV_WRITE_TO_HOST, error)))
    return FALSE;
  if (!job->device) {
    run_on_cpu(background);
    return TRUE;
  }
  HvGrid blocks = {HV_DIV_UP(args->grid.columns * args->grid.rows, HV_MOTION_BLOCK_CELLS), 1, 1};
  return hv_job_launch(job, background->kernel, blocks, HV_MOTION_THREADS, args, error);
}
