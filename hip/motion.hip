/* A thread for each line that is read of a cell, with neighbours on the same line. Specialised by
 * FORMAT, IS_RGB and SHIFT. */
#include "motion.h"

#include "chunk.h"

/* Sums @component over @count pixels from @from, which is aligned to @piece bytes: 8 or 16. So many
 * pixels are a whole number of pieces in every format. */
HV_FN u32 sum_pieces(const HvFormat *format, int component, const u8 *from, int count, int piece) {
  const int size = format->sample_size, step = format->step[component];
  u32 sum = 0;
  HV_NO_UNROLL
  for (; count > 0; count -= piece, from += piece * step * size) {
    HV_UNROLL
    for (int p = 0; p < step * size; p++) {
      u64 half = piece == HV_CHUNK ? 0 : hv_load(from, 8, p);
      HvChunk chunk = {{(u32)half, (u32)(half >> 32), 0, 0}};
      if (piece == HV_CHUNK)
        chunk = ((const HvChunk *)from)[p];
      HV_UNROLL
      for (int i = 0; i < piece / size; i++) {
        if ((p * piece / size + i) % step == format->offset[component])
          sum += hv_motion_byte((u32)hv_chunk_get(chunk, size, i), SHIFT);
      }
    }
  }
  return sum;
}

HV_FN u32 sum_line(const HvMotionArgs *args, int component, int x, int y, int count) {
  const HvFormat format = FORMAT;
  const int plane = format.plane[component], size = format.sample_size;
  const u8 *from =
      args->planes.plane[plane] + (y * args->stride[plane] + x * format.step[component] * size);
  if (hv_is_aligned((u64)from | count))
    return sum_pieces(&format, component, from, count, HV_CHUNK);
  if (((u64)from | count) % 8 == 0)
    return sum_pieces(&format, component, from, count, 8);
  u32 sum = 0;
  for (int i = 0; i < count; i++)
    sum += hv_motion_byte((u32)hv_load(from, size, hv_sample_index(&format, component, i)), SHIFT);
  return sum;
}

HV_KERNEL(HV_MOTION_THREADS) motion(const HvMotionArgs args) {
  __shared__ u32 sums[HV_MOTION_THREADS];
  const u32 columns = args.grid.columns, line = threadIdx.x / HV_MOTION_BLOCK_CELLS;
  const u32 index = blockIdx.x * HV_MOTION_BLOCK_CELLS + threadIdx.x % HV_MOTION_BLOCK_CELLS;
  const int is_inside = index < columns * args.grid.rows;
  HvCell cell = {0, 0, 0};
  u32 sum = 0;
  if (is_inside) {
    /* Early, so that it is under way together with the pixels. */
    if (line == 0)
      cell = args.cells[index];
    HvRect rect = hv_cell_rect(&args.grid, index % columns, index / columns);
    HV_UNROLL
    for (int c = 0; c < (IS_RGB ? 3 : 1); c++)
      sum += hv_motion_weight(IS_RGB, c) *
             sum_line(&args, c, rect.x, hv_cell_line(rect, line), rect.width);
  }
  sums[threadIdx.x] = sum;
  __syncthreads();
  if (line > 0 || !is_inside)
    return;
  HV_UNROLL
  for (int i = 1; i < HV_MOTION_ROWS; i++)
    sum += sums[i * HV_MOTION_BLOCK_CELLS + threadIdx.x];
  hv_cell_update(&args, index, cell, sum);
}
