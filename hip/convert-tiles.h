/* A part of convert.hip: antialiased resizing in two passes, through shared memory. */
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

/* The second pass, for the components on one grid. @shift leads from a plane to the tile. */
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

/* Hands the threads' @sums round through the @tile, which is no longer needed. */
HV_FN void write_turned(Column *tile, const Column *sums, const HvConvertArgs *args,
                        const HvSource *source, int left, int right) {
  __syncthreads();
  HV_UNROLL
  for (int c = 0; c < 3; c++)
    tile[c * HV_TILE_THREADS + threadIdx.x] = sums[c];
  __syncthreads();
  int row = threadIdx.x % HV_TILE_ROWS;
  HV_NO_UNROLL
  for (int i = threadIdx.x / HV_TILE_ROWS; left + i < right; i += HV_TILE_THREADS / HV_TILE_ROWS) {
    Outlet outlet = outlet_of(args, left + i);
    write_pixel(args, *source, &outlet, blockIdx.y * HV_TILE_ROWS + row, tile[i].row[row],
                tile[HV_TILE_THREADS + i].row[row], tile[2 * HV_TILE_THREADS + i].row[row]);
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
  Column sums[3] = {{{0.0f}}, {{0.0f}}, {{0.0f}}};
  if (shown && x >= from && x <= to) {
    sum_across(tile, shift, &format, 0, &mapping->x[0], x, sums);
    if (format.subsampled)
      sum_across(tile, shift, &format, 1, &mapping->x[1], x, sums);
  }
  if (is_turned(mapping)) {
    write_turned(tile, sums, &args, source, left, right);
  } else if (x < right) {
    Outlet outlet = outlet_of(&args, x);
    HV_UNROLL
    for (int row = 0; row < HV_TILE_ROWS; row++)
      write_pixel(&args, *source, &outlet, top + row, sums[0].row[row], sums[1].row[row],
                  sums[2].row[row]);
  }
}
