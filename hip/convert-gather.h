/* A part of convert.hip: each thread reads its pixels' taps itself. */
#define ROWS HV_GATHER_ROWS(FILTER, ANTIALIAS)
#define TAPS HV_FILTER_TAPS(FILTER)

/* A sample's bits are a denormal float, 2^149 times too small. Scaling the weights makes up for
 * that, exactly, and saves converting it. */
#define ACROSS_SCALE 0x1p100f
#define DOWN_SCALE 0x1p49f

/* For each component on @grid, the top of its plane's column @x. */
HV_FN HvPlanes column_at(const HvPlanes *planes, int grid, int x) {
  const HvFormat format = FORMAT;
  HvPlanes column = {{0, 0, 0}};
  HV_UNROLL
  for (int c = 0; c < 3; c++) {
    if (c < format.components && hv_grid(&format, c) == grid)
      column.plane[c] =
          hv_settled(planes->plane[format.plane[c]] + x * format.step[c] * format.sample_size);
  }
  return column;
}

/* The bytes in which the components on the last grid lie side by side, if one load takes them. */
HV_FN int word_size(void) {
  const HvFormat format = FORMAT;
  int size = format.step[1] * format.sample_size;
  return format.components == 3 && format.planes == 1 + format.subsampled && size != 3 ? size : 0;
}

HV_FN int has_aligned_words(const HvConvertArgs *args, const HvPlanes *planes) {
  const HvFormat format = FORMAT;
  const int plane = format.plane[1];
  return word_size() &&
         (((u64)planes->plane[plane] | args->stride[plane]) & (word_size() - 1)) == 0;
}

HV_FN void add_sample(const HvConvertArgs *args, const HvPlanes *column, int grid, int by_words,
                      int y, float weight, float *sums) {
  const HvFormat format = FORMAT;
  const int size = format.sample_size;
  HV_UNROLL
  for (int c = 0; c < 3; c++) {
    if (c >= format.components || hv_grid(&format, c) != grid)
      continue;
    const u8 *pixel = hv_settled(column->plane[c] + (i64)y * args->stride[format.plane[c]]);
    u32 bits = by_words && grid == format.subsampled
                   ? hv_word_part((u32)hv_load(pixel, word_size(), 0), size, format.offset[c])
                   : (u32)hv_load(pixel, size, format.offset[c]);
    sums[c] = fmaf(weight, hv_bits_float(bits), sums[c]);
  }
}

HV_FN void add_row(int grid, const float *sums, float weight, float *values) {
  const HvFormat format = FORMAT;
  HV_UNROLL
  for (int c = 0; c < 3; c++) {
    if (hv_grid(&format, c) == grid)
      values[c] = fmaf(weight, sums[c], values[c]);
  }
}

#if ANTIALIAS

/* For reductions so great that no tile holds one output's taps. */
typedef HvTaps Down;

typedef struct {
  HvTaps taps;
  const HvPlanes *planes;
} Across;

HV_FN Down plan_down(const HvAxis *axis, int y) {
  return hv_taps(axis, 1, y);
}

HV_FN Across plan_across(const HvAxis *axis, const HvPlanes *planes, int grid, int x) {
  Across across = {hv_taps(&axis[grid], 1, x), planes};
  return across;
}

HV_FN void gather(const HvConvertArgs *args, int grid, int by_words, const Across *across,
                  Down down, float *values) {
  float whole[3] = {0.0f, 0.0f, 0.0f}, total = 0.0f;
  for (int j = 0; j < down.count; j++) {
    float sums[3] = {0.0f, 0.0f, 0.0f}, row_total = 0.0f;
    for (int i = 0; i < across->taps.count; i++) {
      float weight = hv_tap_weight(&MAPPING(*args).x[grid], &across->taps, FILTER, 1, (float)i);
      HvPlanes column = column_at(across->planes, grid, across->taps.first + i);
      add_sample(args, &column, grid, by_words, down.first + j, weight * ACROSS_SCALE, sums);
      row_total += weight;
    }
    float weight = hv_tap_weight(&MAPPING(*args).y[grid], &down, FILTER, 1, (float)j);
    add_row(grid, sums, weight, whole);
    total = fmaf(weight, row_total, total);
  }
  add_row(grid, whole, DOWN_SCALE / total, values);
}

#else

typedef struct __attribute__((aligned(8 * HV_MIN(TAPS, 2)))) {
  int sample[TAPS];
  float weight[TAPS];
} Down;

typedef struct {
  HvPlanes column[TAPS];
  float weight[TAPS];
} Across;

HV_FN Down plan_down(const HvAxis *axis, int y) {
  HvTaps taps = hv_taps(axis, 0, y);
  Down down;
  HV_UNROLL
  for (int i = 0; i < TAPS; i++) {
    down.sample[i] = hv_tap_sample(axis, &taps, i);
    down.weight[i] = DOWN_SCALE * hv_tap_weight(axis, &taps, FILTER, 0, (float)i);
  }
  return down;
}

HV_FN Across plan_across(const HvAxis *axis, const HvPlanes *planes, int grid, int x) {
  Down taps = plan_down(&axis[grid], x);
  Across across;
  HV_UNROLL
  for (int i = 0; i < TAPS; i++) {
    across.column[i] = column_at(planes, grid, taps.sample[i]);
    across.weight[i] = taps.weight[i] * (ACROSS_SCALE / DOWN_SCALE);
  }
  return across;
}

HV_FN void gather(const HvConvertArgs *args, int grid, int by_words, const Across *across,
                  Down down, float *values) {
  HV_UNROLL
  for (int j = 0; j < TAPS; j++) {
    float sums[3] = {0.0f, 0.0f, 0.0f};
    HV_UNROLL
    for (int i = 0; i < TAPS; i++)
      add_sample(args, &across->column[i], grid, by_words, down.sample[j], across->weight[i], sums);
    add_row(grid, sums, down.weight[j], values);
  }
}

#endif

HV_FN void gather_rows(const HvConvertArgs *args, int by_words, const Across *across,
                       Down (*down)[2], float (*values)[3]) {
  const HvFormat format = FORMAT;
  HV_UNROLL
  for (int i = 0; i < ROWS; i++) {
    HV_UNROLL
    for (int grid = 0; grid <= format.subsampled; grid++)
      gather(args, grid, by_words, &across[grid], down[i * HV_GATHER_HEIGHT][grid], values[i]);
  }
}

/* A block works out the taps of its rows once, and a thread those of its column. */
HV_FN void gather_block(const HvConvertArgs *args) {
  __shared__ Down down_taps[HV_GATHER_MOST_ROWS][2];
  const HvFormat format = FORMAT;
  load_mapping(args);
  const HvMapping *mapping = &MAPPING(*args);
  const HvAxis *across = &mapping->x[0], *down = &mapping->y[0];
  const HvSource *source = &args->sources[FRAMES > 1 ? blockIdx.z : 0];
  const u32 thread = threadIdx.x;
  const int turned = is_turned(mapping), top = blockIdx.y * args->block_rows;
  HV_UNROLL
  for (int grid = 0; grid <= format.subsampled; grid++) {
    int row = thread % HV_GATHER_MOST_ROWS;
    if (thread / HV_GATHER_MOST_ROWS == (u32)grid)
      down_taps[row][grid] = plan_down(&mapping->y[grid], hv_nearest_shown(down, top + row));
  }
  int x = blockIdx.x * HV_GATHER_WIDTH +
          (turned ? thread / HV_GATHER_HEIGHT : thread % HV_GATHER_WIDTH);
  int row = turned ? thread % HV_GATHER_HEIGHT : thread / HV_GATHER_WIDTH;
  int rows = x < across->outputs ? HV_MIN(args->block_rows, down->outputs - top) : 0;
  const Outlet outlet = outlet_of(args, x);
  int shown = outlet.shown && top < down->end && top + rows > down->begin;
  const Across across_taps[2] = {plan_across(mapping->x, &source->planes, 0, x),
                                 plan_across(mapping->x, &source->planes, 1, x)};
  const int by_words = has_aligned_words(args, &source->planes);
  __syncthreads();

  HV_NO_UNROLL
  for (; row < rows; row += ROWS * HV_GATHER_HEIGHT) {
    float values[ROWS][3] = {{0.0f}};
    if (shown && by_words)
      gather_rows(args, 1, across_taps, down_taps + row, values);
    else if (shown)
      gather_rows(args, 0, across_taps, down_taps + row, values);
    HV_UNROLL
    for (int i = 0; i < ROWS; i++)
      write_pixel(args, *source, &outlet, top + row + i * HV_GATHER_HEIGHT, values[i][0],
                  values[i][1], values[i][2]);
  }
}

/* Has the registers to get all of a round's loads under way at once. */
HV_KERNEL_AT(HV_GATHER_THREADS, TAPS > 2 ? 4 : 6) convert_gather(const HvConvertArgs args) {
  gather_block(&args);
}

#if !ANTIALIAS
/* For blocks of many rounds, which gain more from running side by side. */
HV_KERNEL_AT(HV_GATHER_THREADS, TAPS > 2 ? 4 : BLOCKS(8))
convert_gather_tall(const HvConvertArgs args) {
  gather_block(&args);
}
#endif
