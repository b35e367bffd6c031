/* A lane is an output. The samples that it reads, tap by tap and component by component, are packed
 * into words, and a vector of words is picked out of as few windows of the row as hold them. */
#include "ops/pick-cpu.h"

#include "ops/cpu-vector.h"

#define PARTS (HV_VECTOR / HV_WINDOW)
#define DONE G_MAXINT

struct HvPicker {
  int sample_size, components, taps;
  int groups;    /* of HV_LANES outputs */
  int picks;     /* for each vector of words */
  int row_bytes; /* that may be read */
  HvBytes *places;
  int *starts;
  HvFloats *weights; /* for each group and tap */
};

HV_FN int count_words(int sample_size, int components, int taps) {
  return HV_DIV_UP(sample_size * components * taps, 4);
}

/* Where in the row each byte of each vector of words comes from. */
static int *find_sources(HvPicker *picker, const HvFormat *format, int first,
                         const HvWeights *across) {
  const int size = picker->sample_size, words = count_words(size, picker->components, picker->taps);
  int *sources = g_malloc_n(picker->groups, sizeof(int) * words * HV_VECTOR);
  for (int i = 0; i < picker->groups * words * HV_VECTOR; i++)
    sources[i] = DONE;
  for (int output = 0; output < across->outputs; output++) {
    int group = output / HV_LANES, lane = output % HV_LANES, byte = 0;
    int *own = sources + group * words * HV_VECTOR + 4 * lane;
    for (int tap = 0; tap < across->counts[output]; tap++) {
      picker->weights[group * picker->taps + tap][lane] = hv_weights_of(across, output)[tap];
      for (int c = first; c < first + picker->components; c++) {
        int source = hv_sample_index(format, c, across->starts[output] + tap) * size;
        picker->row_bytes = MAX(picker->row_bytes, source + size);
        for (int k = 0; k < size; k++, byte++)
          own[byte / 4 * HV_VECTOR + byte % 4] = source + k;
      }
    }
  }
  return sources;
}

/* Strikes out the leftmost of @sources that fit a window. Returns whether there were any. */
static gboolean take_window(int *restrict sources, int row_bytes, int *start,
                            signed char *restrict places) {
  int least = DONE;
  for (int i = 0; i < HV_WINDOW; i++)
    least = MIN(least, sources[i]);
  int first = *start = MIN(least == DONE ? *start : least, MAX(row_bytes - HV_WINDOW, 0));
  for (int i = 0; i < HV_WINDOW; i++) {
    gboolean fits = sources[i] - first < HV_WINDOW;
    places[i] = (signed char)(fits ? sources[i] - first : -1);
    sources[i] = fits ? DONE : sources[i];
  }
  return least != DONE;
}

static int count_windows(const int *sources, int row_bytes) {
  int left[HV_WINDOW], start = 0, count = 0;
  signed char places[HV_WINDOW];
  memcpy(left, sources, sizeof left);
  while (take_window(left, row_bytes, &start, places))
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

  int vectors = picker->groups * count_words(picker->sample_size, count, picker->taps);
  for (int i = 0; i < vectors * PARTS; i++) {
    int windows = count_windows(sources + i * HV_WINDOW, picker->row_bytes);
    picker->picks = MAX(picker->picks, windows);
  }
  picker->places = hv_new_vectors(HvBytes, vectors * picker->picks);
  picker->starts = g_malloc_n(vectors * picker->picks, PARTS * sizeof(int));
  for (int i = 0, start = 0; i < vectors * PARTS; i++) {
    for (int pick = 0; pick < picker->picks; pick++) {
      int at = (i / PARTS * picker->picks + pick) * PARTS + i % PARTS;
      take_window(sources + i * HV_WINDOW, picker->row_bytes, &start,
                  (signed char *)picker->places + at * HV_WINDOW);
      picker->starts[at] = start;
    }
  }
  return picker;
}

void hv_picker_free(HvPicker *picker) {
  g_aligned_free(picker->places);
  g_aligned_free(picker->weights);
  g_free(picker->starts);
  g_free(picker);
}

HV_FN void run_with(int size, int components, int taps, HvPicker picker, const u8 *row,
                    const u8 *next, float *to, gssize to_stride) {
  typedef HV_VECTOR_OF(u32) Words;
  for (int group = 0; group < picker.groups; group++, picker.weights += taps, to += HV_LANES) {
    HvFloats sums[3] = {{0}};
    HvBytes words = {0};
    HV_UNROLL
    for (int i = 0; i < taps * components; i++) {
      int byte = i * size % 4, tap = i / components, c = i % components;
      for (int pick = 0; byte == 0 && (pick == 0 || pick < picker.picks); pick++) {
        if (i == 0)
          __builtin_prefetch(next + *picker.starts);
        HvBytes picked = hv_pick(row, picker.starts, *picker.places++);
        words = pick == 0 ? picked : words | picked;
        picker.starts += PARTS;
      }
      Words sample = (Words)words >> 8 * byte;
      if (i + 1 < taps * components)
        sample &= size == 1 ? 0xff : 0xffff;
      HvFloats value = hv_to_floats((HvInts)sample);
      value = taps == 1 ? value : value * picker.weights[tap];
      sums[c] = tap == 0 ? value : sums[c] + value;
    }
    HV_UNROLL
    for (int c = 0; c < components; c++)
      *(HvStoredFloats *)(to + c * to_stride) = sums[c];
  }
}

void hv_picker_run(const HvPicker *picker, const u8 *row, const u8 *next, float *to,
                   gssize to_stride) {
  u8 whole_window[HV_WINDOW];
  if (picker->row_bytes < HV_WINDOW)
    row = memcpy(whole_window, row, picker->row_bytes);
#define RUN(size, components, taps)                                                                \
  run_with(size, components, taps, *picker, row, next, to, to_stride)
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
