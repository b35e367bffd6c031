/* Frames to a tensor of images, in one pass over memory. blockIdx.z is the image.
 * Specialised by FORMAT, TYPE, CHANNELS, FILTER, ANTIALIAS and FRAMES. With REGIONS defined, all
 * images come from one frame, each by its own mapping. */
#include "chunk.h"
#include "convert.h"

#ifdef REGIONS

/* In shared memory, which the compiler knows that no store to the tensor changes. */
__shared__ HvMapping own_mapping;
#define MAPPING(args) own_mapping
#define BLOCKS(usual) 6 /* what is read from there takes registers, which arguments do not */

HV_FN void load_mapping(const HvConvertArgs *args) {
  if (threadIdx.x < sizeof own_mapping / 4)
    hv_store((u8 *)&own_mapping, 4, threadIdx.x,
             hv_load((const u8 *)&args->mappings[blockIdx.z], 4, threadIdx.x));
  __syncthreads();
}

#else

#define MAPPING(args) (args).mapping
#define BLOCKS(usual) usual
#define load_mapping(args)

#endif

/* Rows past the last repeat it, which saves a branch. */
HV_FN void write_pixel(const HvConvertArgs *args, const HvSource *source, int x, int y, float c0,
                       float c1, float c2) {
  const HvMapping *mapping = &MAPPING(*args);
  y = HV_MIN(y, mapping->y[0].outputs - 1);
  int shown = hv_axis_shows(&mapping->x[0], x) & hv_axis_shows(&mapping->y[0], y);
  HV_UNROLL
  for (int channel = 0; channel < CHANNELS; channel++) {
    float value = hv_channel(&args->colours, source, CHANNELS, channel, c0, c1, c2);
    hv_store(args->tensor + blockIdx.z * args->image_bytes, HV_TYPE_SIZE(TYPE),
             hv_element_index(mapping, channel, x, y),
             hv_normalise(&args->colours, TYPE, channel, shown ? value : args->colours.pad));
  }
}

/* Resizes the components of one grid at one output, into @values. */
HV_FN void gather(const HvConvertArgs *args, const HvPlanes *planes, const HvFormat *format,
                  int grid, int x, int y, float *values) {
  const HvAxis across = MAPPING(*args).x[grid], down = MAPPING(*args).y[grid];
  HvTaps columns = hv_taps(&across, ANTIALIAS, x), rows = hv_taps(&down, ANTIALIAS, y);
  float total = 0.0f;
  for (int j = 0; j < (ANTIALIAS ? rows.count : HV_FILTER_TAPS(FILTER)); j++) {
    float sums[3] = {0.0f, 0.0f, 0.0f}, row_total = 0.0f;
    for (int i = 0; i < (ANTIALIAS ? columns.count : HV_FILTER_TAPS(FILTER)); i++) {
      float weight = hv_tap_weight(&across, &columns, FILTER, ANTIALIAS, (float)i);
      int left = hv_tap_sample(&across, &columns, i), top = hv_tap_sample(&down, &rows, j);
      row_total += weight;
      HV_UNROLL
      for (int c = 0; c < 3; c++) {
        if (c < format->components && hv_grid(format, c) == grid)
          sums[c] = fmaf(weight, hv_sample(format, planes, args->stride, c, left, top), sums[c]);
      }
    }
    float weight = hv_tap_weight(&down, &rows, FILTER, ANTIALIAS, (float)j);
    total = fmaf(weight, row_total, total);
    HV_UNROLL
    for (int c = 0; c < 3; c++) {
      if (hv_grid(format, c) == grid)
        values[c] = fmaf(weight, sums[c], values[c]);
    }
  }
  HV_UNROLL
  for (int c = 0; c < 3; c++) {
    if (ANTIALIAS && hv_grid(format, c) == grid)
      values[c] /= total;
  }
}

#define ROWS HV_GATHER_ROWS(FILTER, ANTIALIAS)

/* A thread for a few pixels of a column, which reads their taps itself. */
HV_KERNEL_AT(HV_GATHER_WIDTH *HV_GATHER_HEIGHT, BLOCKS(8))
convert_gather(const HvConvertArgs args) {
  const HvFormat format = FORMAT;
  load_mapping(&args);
  const HvAxis *across = &MAPPING(args).x[0], *down = &MAPPING(args).y[0];
  const HvSource *source = &args.sources[FRAMES > 1 ? blockIdx.z : 0];
  int x = blockIdx.x * HV_GATHER_WIDTH + threadIdx.x % HV_GATHER_WIDTH;
  int top = (blockIdx.y * HV_GATHER_HEIGHT + threadIdx.x / HV_GATHER_WIDTH) * ROWS;
  if (x >= across->outputs || top >= down->outputs)
    return;

  float values[ROWS][3] = {{0.0f}};
  if (hv_axis_shows(across, x) && top < down->end && top + ROWS > down->begin) {
    HV_UNROLL
    for (int row = 0; row < ROWS; row++) {
      int y = hv_nearest_shown(down, top + row);
      gather(&args, &source->planes, &format, 0, x, y, values[row]);
      if (format.subsampled)
        gather(&args, &source->planes, &format, 1, x, y, values[row]);
    }
  }
  HV_UNROLL
  for (int row = 0; row < ROWS; row++)
    write_pixel(&args, source, x, top + row, values[row][0], values[row][1], values[row][2]);
}

#if ANTIALIAS

#define MOST_LOADS 6 /* that a thread has under way */

/* One column of a tile, so that the second pass reads all its rows at once. */
typedef struct __attribute__((aligned(16))) {
  float row[HV_TILE_ROWS];
} Column;

/* A gap after each chunk's columns spreads the first pass's stores over the banks. */
HV_FN unsigned tile_slot(unsigned sample, int sample_size) {
  return sample + sample / (HV_CHUNK / sample_size);
}

/* One chunk's way down through the rows of an output. */
typedef struct {
  const u8 *from, *end;
  int stride, most;
  const HvAxis *axis;
  HvTaps taps;
  float whole_weight;
} Descent;

/* Weighted sums of each byte, and of ones. A wider sample is put together from its bytes' sums. */
typedef struct {
  i32 byte[HV_CHUNK], total;
} Sums;

/* Adds @count taps, an even number, from tap @first on. Taps past the last get no weight, as a
 * branch would keep the loads from being under way together. */
HV_FN void add_taps(const Descent *way, int piece, int first, int count, Sums *sums) {
  HvChunk chunks[MOST_LOADS];
  u32 weights[MOST_LOADS];
  HV_UNROLL
  for (int i = 0; i < MOST_LOADS; i++) {
    if (i >= count)
      continue;
    const u8 *row = way->from + (i64)HV_MIN(first + i, way->taps.count - 1) * way->stride;
    chunks[i] = hv_chunk_load_by(row, piece, way->end - row);
    float weight = hv_tap_weight(way->axis, &way->taps, FILTER, 1, (float)first + (float)i);
    weights[i] = first + i < way->taps.count ? hv_round_signed(weight * way->whole_weight) : 0;
    sums->total += weights[i];
  }
  HV_UNROLL
  for (int i = 0; i < MOST_LOADS; i += 2) {
    HV_UNROLL
    for (int w = 0; w < 4; w++) {
      if (i < count)
        hv_add_weighted(sums->byte + 4 * w, chunks[i].word[w], chunks[i + 1].word[w],
                        (weights[i] & 0xffff) | weights[i + 1] << 16);
    }
  }
}

/* Adds up all taps, in rounds that are the same for every thread. */
HV_FN void sum_down(const Descent *way, int piece, Sums *sums) {
  HV_NO_UNROLL
  for (int tap = 0; tap < way->most;) {
    int rest = way->most - tap;
#define ADD(count) add_taps(way, piece, tap, count, sums), tap += count
    if (piece < HV_CHUNK)
      ADD(2);
    else if (rest <= 4 || rest == 7 || rest == 8)
      ADD(4);
    else
      ADD(MOST_LOADS);
  }
}

/* The first pass: resizes a span of plane @p downwards, into the tile from column @base on. */
HV_FN void fill_tile(Column *tile, int base, const HvConvertArgs *args, const HvFormat *format,
                     const u8 *plane, int p, HvSpan span) {
  const int size = format->sample_size, samples = HV_CHUNK / size, grid = hv_grid(format, p);
  const HvAxis *axis = &MAPPING(*args).y[grid];
  /* Eight threads in a row share a line of the cache, which serves wide loads eight at a time. */
  int chunk = threadIdx.x % 8 + threadIdx.x / (8 * HV_TILE_ROWS) * 8;
  int row = threadIdx.x / 8 % HV_TILE_ROWS, y = blockIdx.y * HV_TILE_ROWS + row,
      stride = args->stride[p];
  HvTaps taps = hv_taps(axis, 1, hv_nearest_shown(axis, y));
  i64 farthest = (i64)(stride > 0 ? taps.first + taps.count - 1 : taps.first) * stride;

  HV_NO_UNROLL
  for (int at = chunk * samples; at < span.count; at += HV_TILE_THREADS / HV_TILE_ROWS * samples) {
    int offset = (span.first + at) * size;
    Descent way = {plane + (i64)taps.first * stride + offset,
                   plane + args->extent[p],
                   stride,
                   MAPPING(*args).most_rows[grid],
                   axis,
                   taps,
                   MAPPING(*args).whole_weight};
    int piece = hv_piece((u64)plane | (u32)stride, args->extent[p] - farthest - offset);
    Sums sums = {{0}, 0};
    if (piece == HV_CHUNK)
      sum_down(&way, HV_CHUNK, &sums);
    else if (piece == 4)
      sum_down(&way, 4, &sums);
    else
      sum_down(&way, 1, &sums);

    float scale = hv_reciprocal((float)sums.total);
    Column *to = &tile[tile_slot(base + at, size)];
    HV_UNROLL
    for (int b = 0; b < HV_CHUNK; b++) {
      float sum = (float)sums.byte[b];
      if (b % size == 0)
        to[b / size].row[row] =
            scale * (size == 1 ? sum : fmaf((float)sums.byte[b | 1], 256.0f, sum));
    }
  }
}

/* The second pass, for the components on one grid. @shift leads from a plane's samples to the tile.
 */
HV_FN void sum_across(const Column *tile, const int *shift, const HvFormat *format, int grid,
                      const HvAxis *axis, int x, Column *sums) {
  HvTaps taps = hv_taps(axis, 1, x);
  float total = 0.0f, tap = 0.0f;
  for (int at = taps.first; at < taps.first + taps.count; at++, tap += 1.0f) {
    float weight = hv_tap_weight(axis, &taps, FILTER, 1, tap);
    total += weight;
    HV_UNROLL
    for (int c = 0; c < 3; c++) {
      if (c >= format->components || hv_grid(format, c) != grid)
        continue;
      int sample = hv_sample_index(format, c, at) + shift[format->plane[c]];
      Column column = tile[tile_slot(sample, format->sample_size)];
      HV_UNROLL
      for (int row = 0; row < HV_TILE_ROWS; row++)
        sums[c].row[row] = fmaf(weight, column.row[row], sums[c].row[row]);
    }
  }
  float scale = hv_reciprocal(total);
  HV_UNROLL
  for (int i = 0; i < 3 * HV_TILE_ROWS; i++) {
    if (hv_grid(format, i / HV_TILE_ROWS) == grid)
      sums[i / HV_TILE_ROWS].row[i % HV_TILE_ROWS] *= scale;
  }
}

/* A block for each tile of outputs: down into shared memory with wide loads, then across. */
HV_KERNEL_AT(HV_TILE_THREADS, BLOCKS(7)) convert_tiles(const HvConvertArgs args) {
  __shared__ Column tile[HV_TILE_SAMPLES + HV_TILE_SAMPLES / 8];
  const HvFormat format = FORMAT;
  load_mapping(&args);
  const HvMapping *mapping = &MAPPING(args);
  const HvAxis *across = &mapping->x[0], *down = &mapping->y[0];
  const HvSource *source = &args.sources[FRAMES > 1 ? blockIdx.z : 0];
  int left = blockIdx.x * mapping->tile_width, top = blockIdx.y * HV_TILE_ROWS;
  int right = HV_MIN(left + mapping->tile_width, across->outputs);
  int from = HV_MAX(left, across->begin), to = HV_MIN(right, across->end) - 1;
  int shown = from <= to && top < down->end && top + HV_TILE_ROWS > down->begin;

  int shift[3] = {0, 0, 0}, filled = 0;
  HV_UNROLL
  for (int p = 0; p < 3; p++) {
    if (p >= format.planes || !shown)
      break;
    HvSpan span = hv_tile_span(&format, mapping, p, from, to);
    fill_tile(tile, filled, &args, &format, source->planes.plane[p], p, span);
    shift[p] = filled - span.first;
    filled += span.count;
  }
  __syncthreads();

  int x = left + threadIdx.x;
  if (x < right) {
    Column sums[3] = {{{0.0f}}, {{0.0f}}, {{0.0f}}};
    if (shown && x >= from && x <= to) {
      sum_across(tile, shift, &format, 0, &mapping->x[0], x, sums);
      if (format.subsampled)
        sum_across(tile, shift, &format, 1, &mapping->x[1], x, sums);
    }
    HV_UNROLL
    for (int row = 0; row < HV_TILE_ROWS; row++)
      write_pixel(&args, source, x, top + row, sums[0].row[row], sums[1].row[row],
                  sums[2].row[row]);
  }
}

#endif
