/* A lane is an output. The samples that it reads, tap by tap and component by component, are packed
 * into words, and the vectors of words are picked out of as few windows of the row as hold them. */
#include "ops/pick-cpu.h"

#include "ops/cpu-vector.h"

#define PARTS (HV_VECTOR / HV_PART)
#define MOST_WORDS (2 * 3 * HV_PICKER_MOST_TAPS / 4)
#define PAIRS_ROWS (HV_VECTOR > 16) /* narrower picks are bound by their shuffles */
#define DONE G_MAXINT

struct HvPicker {
  int sample_size, components, taps;
  int groups;        /* of HV_LANES outputs */
  int picks;         /* for each group */
  int row_bytes;     /* that may be read */
  HvBytes *places;   /* for each pick and word */
  int *starts;       /* for each pick and part */
  HvFloats *weights; /* for each group and tap */
};

HV_FN int count_words(int sample_size, int components, int taps) {
  return HV_DIV_UP(sample_size * components * taps, 4);
}

/* Where in the row each byte comes from: [group][part][word][byte]. */
static int *find_sources(HvPicker *picker, const HvFormat *format, int first,
                         const HvWeights *across) {
  const int size = picker->sample_size, words = count_words(size, picker->components, picker->taps);
  int *sources = g_malloc_n(picker->groups, sizeof(int) * words * HV_VECTOR);
  for (int i = 0; i < picker->groups * words * HV_VECTOR; i++)
    sources[i] = DONE;
  for (int output = 0; output < across->outputs; output++) {
    int group = output / HV_LANES, lane = output % HV_LANES, byte = 0;
    int *own = sources + 4 * output / HV_PART * words * HV_PART + 4 * output % HV_PART;
    for (int tap = 0; tap < across->counts[output]; tap++) {
      picker->weights[group * picker->taps + tap][lane] = hv_weights_of(across, output)[tap];
      for (int c = first; c < first + picker->components; c++) {
        int source = hv_sample_index(format, c, across->starts[output] + tap) * size;
        picker->row_bytes = MAX(picker->row_bytes, source + size);
        for (int k = 0; k < size; k++, byte++)
          own[byte / 4 * HV_PART + byte % 4] = source + k;
      }
    }
  }
  return sources;
}

/* Strikes out the leftmost of a part's @sources that fit a window. Returns whether there were any.
 */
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

/* Adds what the next window holds to the @words of each of @count @rows. */
HV_FN void pick(HvPicker *picker, const HvPickedRow *rows, int count, int n_words,
                HvBytes words[][MOST_WORDS]) {
  HV_UNROLL
  for (int r = 0; r < count; r++) {
    HV_UNROLL
    for (int line = 0; line < HV_WINDOW; line += 64)
      __builtin_prefetch(rows[r].next + *picker->starts + line, 0, 2); /* into the second level */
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

/* One row, or two that share the reading of the tables. */
HV_FN void run_with(int size, int components, int taps, int count, HvPicker picker,
                    const HvPickedRow *given, gssize to_stride) {
  const HvPickedRow rows[] = {given[0], given[count - 1]};
  const int n_words = count_words(size, components, taps);
  for (gssize x = 0; x < picker.groups * HV_LANES; x += HV_LANES, picker.weights += taps) {
    HvBytes words[2][MOST_WORDS] = {{{0}}};
    HvFloats sums[2][3] = {{{0}}};
    pick(&picker, rows, count, n_words, words);
    for (int left = picker.picks - 1; left > 0; left--)
      pick(&picker, rows, count, n_words, words);
    HV_UNROLL
    for (int r = 0; r < count; r++)
      weigh(size, components, taps, words[r], picker.weights, sums[r]);
    HV_UNROLL
    for (int i = 0; i < count * components; i++)
      *(HvStoredFloats *)(rows[i / components].to + i % components * to_stride + x) =
          sums[i / components][i % components];
  }
}

HV_FN void run_rows(int count, const HvPicker *picker, const HvPickedRow *rows, gssize to_stride) {
#define RUN(size, components, taps)                                                                \
  run_with(size, components, taps, count, *picker, rows, to_stride)
#define WITH_TAPS(size, components)                                                                \
  (picker->taps == 1   ? RUN(size, components, 1)                                                  \
   : picker->taps == 2 ? RUN(size, components, 2)                                                  \
   : picker->taps == 3 ? RUN(size, components, 3)                                                  \
                       : RUN(size, components, 4))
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
