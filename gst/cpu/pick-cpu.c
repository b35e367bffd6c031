/* A lane is an output. The samples that it reads, tap by tap and component by component, are packed
 * into words, and the vectors of words are picked out of as few windows of the row as hold them. */
#include "cpu/pick-cpu.h"

#include "cpu/vector.h"

#define PARTS (HV_VECTOR / HV_PART)
#define MOST_WORDS (2 * 3 * HV_PICKER_MOST_TAPS / 4)
#define PAIRS_ROWS (HV_VECTOR > 16) /* narrower picks are bound by their shuffles */
#define PAIRS_TAPS (HV_VECTOR > 16) /* with one instruction */
#define UNIT 16384.0f               /* of weights that are shorts */
#define DONE G_MAXINT
#define AHEAD(rows) ((rows) == 1 ? 6144 : 2048) /* bytes, for prefetching near */

struct HvPicker {
  int sample_size, components, taps;
  gboolean paired;   /* whether taps are weighed two at a time, by shorts */
  int groups;        /* of HV_LANES outputs */
  int picks;         /* for each group */
  int row_bytes;     /* that may be read */
  HvBytes *places;   /* for each pick and word */
  int *starts;       /* for each pick and part */
  HvFloats *weights; /* for each group: of each tap, or of each pair and then their scale */
};

/* What a loop is built for. */
typedef struct {
  int rows, size, components, taps;
  gboolean paired;
  /* Many wide windows, which straddle cache lines, are slow to load from the second level. The
   * first has no room for long rows, so prefetching into it turns to the next row only near the
   * end. */
  gboolean prefetches_near;
} Shape;

HV_FN int count_words(int sample_size, int components, int taps) {
  return HV_DIV_UP(sample_size * components * taps, 4);
}

HV_FN int count_weights(int taps, gboolean paired) {
  return paired ? taps / 2 + 1 : taps;
}

static float in_units(const HvWeights *across, int output, int tap) {
  return hv_weights_of(across, output)[tap] * across->totals[output] * UNIT;
}

/* Whether shorts hold the weights as well as floats do, as where the size is halved or doubled. */
static gboolean fit_shorts(const HvWeights *across) {
  for (int output = 0; output < across->outputs; output++) {
    for (int tap = 0; tap < across->counts[output]; tap++) {
      float weight = in_units(across, output, tap);
      if (fabsf(weight) > G_MAXINT16 || fabsf(weight - rintf(weight)) > fabsf(weight) * 0x1p-22f)
        return FALSE;
    }
  }
  return TRUE;
}

/* Where in the row each byte comes from: [group][part][word][byte]. */
static int *find_sources(HvPicker *picker, const HvFormat *format, int first,
                         const HvWeights *across) {
  const int size = picker->sample_size, words = count_words(size, picker->components, picker->taps);
  int *sources = g_malloc_n(picker->groups, sizeof(int) * words * HV_VECTOR);
  for (int i = 0; i < picker->groups * words * HV_VECTOR; i++)
    sources[i] = DONE;
  for (int output = 0; output < across->outputs; output++) {
    int group = output / HV_LANES, lane = output % HV_LANES;
    HvFloats *weights = picker->weights + group * count_weights(picker->taps, picker->paired);
    if (picker->paired)
      weights[picker->taps / 2][lane] = 1 / (across->totals[output] * UNIT);
    int *own = sources + 4 * output / HV_PART * words * HV_PART + 4 * output % HV_PART;
    for (int tap = 0; tap < across->counts[output]; tap++) {
      if (picker->paired)
        hv_store(weights + tap / 2, 2, 2 * lane + tap % 2, lrintf(in_units(across, output, tap)));
      else
        weights[tap][lane] = hv_weights_of(across, output)[tap];
      for (int c = 0; c < picker->components; c++) {
        int source = hv_sample_index(format, first + c, across->starts[output] + tap) * size;
        int pair = tap / 2 * picker->components + c;
        int byte = picker->paired ? pair / 2 * 4 + pair % 2 + tap % 2 * 2
                                  : (tap * picker->components + c) * size;
        picker->row_bytes = MAX(picker->row_bytes, source + size);
        for (int k = 0; k < size; k++, byte++)
          own[byte / 4 * HV_PART + byte % 4] = source + k;
      }
    }
  }
  return sources;
}

/* Strikes out the leftmost of a part's @sources that fit a window. FALSE if there were none. */
static gboolean take_window(int *restrict sources, int words, int row_bytes, int *start,
                            signed char *restrict places) {
  int least = DONE;
  for (int i = 0; i < words * HV_PART; i++)
    least = MIN(least, sources[i]);
  int first = *start = MIN(least == DONE ? *start : least, MAX(row_bytes - HV_WINDOW, 0));
  for (int word = 0; word < words; word++, sources += HV_PART, places += HV_VECTOR) {
    for (int i = 0; i < HV_PART; i++) {
      gboolean fits = sources[i] - first < HV_WINDOW;
      places[i] = (signed char)(fits ? sources[i] - first : -1);
      sources[i] = fits ? DONE : sources[i];
    }
  }
  return least != DONE;
}

static int count_windows(const int *sources, int words, int row_bytes) {
  int left[MOST_WORDS * HV_PART], start = 0, count = 0;
  signed char places[MOST_WORDS * HV_VECTOR];
  memcpy(left, sources, sizeof(int) * words * HV_PART);
  while (take_window(left, words, row_bytes, &start, places))
    count++;
  return count;
}

HvPicker *hv_picker_new(const HvFormat *format, int first, int count, const HvWeights *across) {
  HvPicker *picker = g_new(HvPicker, 1);
  *picker = (HvPicker){.sample_size = format->sample_size,
                       .components = count,
                       .taps = across->most,
                       .groups = HV_DIV_UP(across->outputs, HV_LANES)};
  picker->paired = PAIRS_TAPS && format->sample_size == 1 && across->most > 1 && fit_shorts(across);
  picker->taps += picker->paired ? picker->taps % 2 : 0;
  picker->weights = hv_new_vectors(HvFloats, picker->groups * picker->taps);
  g_autofree int *sources = find_sources(picker, format, first, across);

  const int words = count_words(picker->sample_size, count, picker->taps);
  for (int i = 0; i < picker->groups * PARTS; i++) {
    int windows = count_windows(sources + i * words * HV_PART, words, picker->row_bytes);
    picker->picks = MAX(picker->picks, windows);
  }
  picker->places = hv_new_vectors(HvBytes, picker->groups * picker->picks * words);
  picker->starts = hv_new_vectors(int, picker->groups * picker->picks * PARTS);
  for (int i = 0, start = 0; i < picker->groups * PARTS; i++) {
    for (int pick = 0; pick < picker->picks; pick++) {
      int at = i / PARTS * picker->picks + pick, part = i % PARTS;
      take_window(sources + i * words * HV_PART, words, picker->row_bytes, &start,
                  (signed char *)(picker->places + at * words) + part * HV_PART);
      picker->starts[at * PARTS + part] = start;
    }
  }
  return picker;
}

void hv_picker_free(HvPicker *picker) {
  g_aligned_free(picker->places);
  g_aligned_free(picker->weights);
  g_aligned_free(picker->starts);
  g_free(picker);
}

/* Adds what the next window holds to the @words of each of the @rows. */
HV_FN void pick(Shape shape, HvPicker *picker, const HvPickedRow *rows, int n_words,
                HvBytes words[][MOST_WORDS]) {
  HV_UNROLL
  for (int r = 0; r < shape.rows; r++) {
    HV_UNROLL
    for (int line = 0; line < HV_WINDOW; line += 64) {
      const u8 *next = rows[r].next + *picker->starts + line;
      shape.prefetches_near ? __builtin_prefetch(next) : __builtin_prefetch(next, 0, 2);
    }
    HV_UNROLL
    for (int word = 0; word < n_words; word++)
      words[r][word] |= hv_pick(rows[r].from, picker->starts, picker->places[word]);
  }
  picker->places += n_words;
  picker->starts += PARTS;
}

HV_FN void weigh(int size, int components, int taps, const HvBytes *words, const HvFloats *weights,
                 HvFloats *sums) {
  HV_UNROLL
  for (int i = 0; i < taps * components; i++) {
    int tap = i / components, c = i % components;
    HvFloats value = hv_to_floats(hv_word_samples(words[i * size / 4], i * size % 4, size));
    value = taps == 1 ? value : value * weights[tap];
    sums[c] = tap == 0 ? value : sums[c] + value;
  }
}

HV_FN void weigh_pairs(int components, int taps, const HvBytes *words, const HvFloats *weights,
                       HvFloats *sums) {
  HV_UNROLL
  for (int c = 0; c < components; c++) {
    HvInts sum = {0};
    HV_UNROLL
    for (int i = c; i < taps / 2 * components; i += components)
      sum += hv_weigh_pairs(words[i / 2], i % 2, (HvShorts)weights[i / components]);
    sums[c] = hv_to_floats(sum) * weights[taps / 2];
  }
}

/* A vector of outputs from @x on, of one row, or of two that share the reading of the tables. */
HV_FN void run_group(Shape shape, int picks, HvPicker *picker, const HvPickedRow *given, gssize x,
                     gssize to_stride) {
  const int components = shape.components;
  const int n_words = count_words(shape.size, components, shape.taps);
  const int turn = MAX(picker->row_bytes - AHEAD(shape.rows), 0);
  HvPickedRow rows[] = {given[0], given[1]};
  for (int r = 0; r < 2 && shape.prefetches_near; r++)
    rows[r].next = *picker->starts < turn ? rows[r].from + AHEAD(shape.rows) : rows[r].next - turn;
  HvBytes words[2][MOST_WORDS] = {{{0}}};
  HvFloats sums[2][3] = {{{0}}};
  pick(shape, picker, rows, n_words, words);
  for (int left = picks - 1; left > 0; left--)
    pick(shape, picker, rows, n_words, words);
  HV_UNROLL
  for (int r = 0; r < shape.rows; r++) {
    if (shape.paired)
      weigh_pairs(components, shape.taps, words[r], picker->weights, sums[r]);
    else
      weigh(shape.size, components, shape.taps, words[r], picker->weights, sums[r]);
  }
  HV_UNROLL
  for (int i = 0; i < shape.rows * components; i++)
    *(HvStoredFloats *)(rows[i / components].to + i % components * to_stride + x) =
        sums[i / components][i % components];
  picker->weights += count_weights(shape.taps, shape.paired);
}

HV_FN void run_with(Shape shape, HvPicker picker, const HvPickedRow *given, gssize to_stride) {
  const HvPickedRow rows[] = {given[0], given[shape.rows - 1]};
  const gssize end = picker.groups * HV_LANES;
  gssize x = 0;
  /* The commonest numbers of picks, as constants. */
  for (; shape.size == 1 && picker.picks == 1 && x < end; x += HV_LANES)
    run_group(shape, 1, &picker, rows, x, to_stride);
  for (; shape.size == 1 && picker.picks == 2 && x < end; x += HV_LANES)
    run_group(shape, 2, &picker, rows, x, to_stride);
  shape.prefetches_near = HV_WINDOW > 64;
  for (; x < end; x += HV_LANES)
    run_group(shape, picker.picks, &picker, rows, x, to_stride);
}

HV_FN void run_rows(int count, const HvPicker *picker, const HvPickedRow *rows, gssize to_stride) {
#define RUN(...) run_with((Shape){count, __VA_ARGS__, FALSE}, *picker, rows, to_stride)
#define WITH_TAPS(size, components)                                                                \
  (PAIRS_TAPS && (size) == 1 && picker->paired                                                     \
       ? (picker->taps == 2 ? RUN(1, components, 2, TRUE) : RUN(1, components, 4, TRUE))           \
   : picker->taps == 1 ? RUN(size, components, 1, FALSE)                                           \
   : picker->taps == 2 ? RUN(size, components, 2, FALSE)                                           \
   : picker->taps == 3 ? RUN(size, components, 3, FALSE)                                           \
                       : RUN(size, components, 4, FALSE))
#define WITH_COMPONENTS(size)                                                                      \
  (picker->components == 1   ? WITH_TAPS(size, 1)                                                  \
   : picker->components == 2 ? WITH_TAPS(size, 2)                                                  \
                             : WITH_TAPS(size, 3))
  picker->sample_size == 1 ? WITH_COMPONENTS(1) : WITH_COMPONENTS(2);
}

void hv_picker_run(const HvPicker *picker, const HvPickedRow *rows, int count, gssize to_stride) {
  const gboolean is_short = picker->row_bytes < HV_WINDOW;
  for (; PAIRS_ROWS && count >= 2 && !is_short; count -= 2, rows += 2)
    run_rows(2, picker, rows, to_stride);
  for (int r = 0; r < count; r++) {
    u8 whole_window[HV_WINDOW];
    HvPickedRow row = rows[r];
    if (is_short)
      row.from = memcpy(whole_window, row.from, picker->row_bytes);
    run_rows(1, picker, &row, to_stride);
  }
}
