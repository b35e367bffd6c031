/* A filter of few taps goes across first, and keeps the rows that it made in a ring. A wider one
 * goes down first, for a band of as many rows as a vector has lanes; the band is then transposed,
 * so that going across is the same sum of whole vectors. */
#include "cpu/resize-cpu.h"

#include "cpu/pick-cpu.h"
#include "cpu/vector.h"

#define TILE 64 /* outputs whose samples are transposed at a time */

static const float whole = 1;

/* Components that share a plane and a grid. */
typedef struct {
  int first, count;
  const HvWeights *across, *down;
  HvPicker *picker; /* or NULL, where the outputs are a run of bytes */
  float *ring;      /* [slot][component][output]; or NULL, to go down first */
  int slots, held[HV_BLEND_MOST_TAPS];
  int start, samples; /* the stretch of the plane's rows that is read */
} Group;

struct HvResizer {
  HvFormat format;
  HvWeights across[2], down[2];
  Group groups[3];
  int n_groups;
  gssize pitch;   /* of a row of outputs */
  float *results; /* [component][row of the band][output] */
  float *band;    /* [row of the band][sample] */
  gssize band_pitch;
  HvFloats *columns; /* of a tile of the band */
};

/* An odd number of cache lines, so that the rows of a band fall in different sets. */
static gssize pitch_for(int count) {
  return (HV_DIV_UP(count, HV_BLOCK) * HV_BLOCK + 15) / 16 * 16 | 16;
}

/* The stretch of the plane's rows that holds @group's samples from @first to before @end. */
static HvSpan span_of(const HvFormat *format, const Group *group, int first, int end) {
  int low = G_MAXINT, high = 0;
  for (int c = group->first; c < group->first + group->count; c++) {
    low = MIN(low, hv_sample_index(format, c, first));
    high = MAX(high, hv_sample_index(format, c, end - 1));
  }
  return (HvSpan){low, high - low + 1};
}

static gboolean is_run_of_bytes(const HvFormat *format, const Group *group) {
  const HvWeights *across = group->across;
  gboolean is_run =
      format->sample_size == 1 && format->step[group->first] == 1 && across->most == 1;
  for (int x = 0; is_run && x < across->outputs; x++)
    is_run = across->starts[x] == across->first + x;
  return is_run;
}

HvResizer *hv_resizer_new(const HvConvertKind *kind, const HvMapping *mapping) {
  const HvFormat *format = &kind->format;
  HvResizer *resizer = g_new0(HvResizer, 1);
  resizer->format = *format;
  for (int grid = 0; grid <= format->subsampled; grid++) {
    resizer->across[grid] = hv_weights_tabulate(kind, &mapping->x[grid]);
    resizer->down[grid] = hv_weights_tabulate(kind, &mapping->y[grid]);
  }
  resizer->pitch = pitch_for(resizer->across[0].outputs);

  int widest = 0;
  g_assert(format->components <= 3);
  for (int c = 0; c < format->components;) {
    int grid = hv_grid(format, c), plane = format->plane[c];
    Group *group = &resizer->groups[resizer->n_groups++];
    *group = (Group){.first = c, .across = &resizer->across[grid], .down = &resizer->down[grid]};
    for (; c < format->components && format->plane[c] == plane && hv_grid(format, c) == grid; c++)
      group->count++;
    HvSpan span = span_of(format, group, group->across->first, group->across->end);
    group->start = span.first;
    group->samples = span.count;
    if (group->across->most <= HV_PICKER_MOST_TAPS && group->down->most <= HV_BLEND_MOST_TAPS) {
      if (!is_run_of_bytes(format, group))
        group->picker = hv_picker_new(format, group->first, group->count, group->across);
      group->slots = 1 << g_bit_storage(group->down->most - 1);
      group->ring = hv_new_vectors(float, group->slots * group->count * resizer->pitch);
    } else {
      widest = MAX(widest, span.count);
    }
  }
  if (widest > 0) {
    resizer->band_pitch = pitch_for(widest + 4);
    resizer->results = hv_new_vectors(float, 3 * HV_LANES * resizer->pitch);
    resizer->band = hv_new_vectors(float, HV_LANES * resizer->band_pitch);
    resizer->columns = hv_new_vectors(HvFloats, resizer->band_pitch);
  }
  return resizer;
}

void hv_resizer_free(HvResizer *resizer) {
  for (int i = 0; i < 2; i++) {
    hv_weights_clear(&resizer->across[i]);
    hv_weights_clear(&resizer->down[i]);
  }
  for (int i = 0; i < resizer->n_groups; i++) {
    g_clear_pointer(&resizer->groups[i].picker, hv_picker_free);
    g_aligned_free(resizer->groups[i].ring);
  }
  g_aligned_free(resizer->results);
  g_aligned_free(resizer->band);
  g_aligned_free(resizer->columns);
  g_free(resizer);
}

static float *results_of(const HvResizer *resizer, int component, int row) {
  return resizer->results + (component * HV_LANES + row) * resizer->pitch;
}

/* Prefetches the bytes that lie @ahead of those that it reads. */
HV_FN void sum_down(int size, const u8 *from, gssize stride, gssize ahead, const float *weights,
                    int taps, float *to, int count) {
  if (count < HV_BLOCK) {
    memset(to, 0, count * sizeof *to);
    for (int tap = 0; tap < taps; tap++) {
      for (int x = 0; x < count; x++)
        to[x] += weights[tap] * (float)(int)hv_load(from + tap * stride, size, x);
    }
    return;
  }
  for (int next = 0; next < count; next += HV_BLOCK) {
    int x = MIN(next, count - HV_BLOCK);
    const u8 *samples = from + x * size;
    HvFloats sums[4] = {{0}};
    for (int tap = 0; tap < taps; tap++, samples += stride) {
      HV_UNROLL
      for (int line = 0; line < HV_BLOCK * size; line += 64)
        __builtin_prefetch(samples + ahead + line);
      HV_UNROLL
      for (int i = 0; i < 4; i++)
        sums[i] += hv_to_floats(hv_widen(samples + i * HV_LANES * size, size)) * weights[tap];
    }
    HV_UNROLL
    for (int i = 0; i < 4; i++)
      ((HvStoredFloats *)(to + x))[i] = sums[i];
  }
}

/* Across first */

static void resize_by_ring(const HvResizer *resizer, Group *group, const u8 *plane, gssize stride,
                           int row, HvBlend *components) {
  const HvWeights *down = group->down;
  const int start = down->starts[row], taps = down->counts[row];
  const gssize ahead = MAX(down->starts[MIN(row + 1, down->outputs - 1)] - start, 1) * stride;
  HvPickedRow missing[HV_BLEND_MOST_TAPS];
  int n_missing = 0;
  if (row == 0)
    memset(group->held, -1, sizeof group->held);
  components += group->first;
  for (int tap = 0; tap < taps; tap++) {
    int y = start + tap;
    int slot = y & (group->slots - 1);
    float *made = group->ring + slot * group->count * resizer->pitch;
    if (group->held[slot] != y)
      missing[n_missing++] = (HvPickedRow){plane + y * stride, plane + y * stride + ahead, made};
    group->held[slot] = y;
    for (int c = 0; c < group->count; c++)
      components[c].rows[tap] = made + c * resizer->pitch;
  }
  for (int c = 0; c < group->count; c++) {
    components[c].taps = taps;
    components[c].weights = hv_weights_of(down, row);
  }
  if (group->picker)
    hv_picker_run(group->picker, missing, n_missing, resizer->pitch);
  for (int i = 0; !group->picker && i < n_missing; i++)
    sum_down(1, missing[i].from + group->start, 0, ahead, &whole, 1, missing[i].to, group->samples);
}

/* Down first */

/* The outputs from @first to before @end, of @count components. Sample 0 is in column -@start. */
HV_FN void sum_across(int count, const HvResizer *resizer, const Group *group, int start, int first,
                      int end) {
  const HvFormat format = resizer->format;
  const HvWeights across = *group->across;
  const int step = format.step[group->first];
  HvFloats tile[3][TILE];
  for (int x = first; x < end; x++) {
    const float *weights = hv_weights_of(&across, x);
    const HvFloats *columns = resizer->columns;
    HvFloats sums[3] = {{0}};
    for (gssize tap = 0, at = across.starts[x] * step - start; tap < across.counts[x];
         tap++, at += step) {
      HV_UNROLL
      for (int c = 0; c < count; c++)
        sums[c] += columns[at + format.offset[group->first + c]] * weights[tap];
    }
    HV_UNROLL
    for (int c = 0; c < count; c++)
      tile[c][x - first] = sums[c];
  }
  for (int c = 0; c < count; c++) {
    for (int x = end - first; x % HV_LANES != 0; x++)
      tile[c][x] = (HvFloats){0};
    for (int x = first; x < end; x += HV_LANES) {
      for (int row = 0; row < HV_LANES; row += 4)
        hv_transpose((const float *)&tile[c][x - first] + row, HV_LANES,
                     results_of(resizer, group->first + c, row) + x, resizer->pitch);
    }
  }
}

static void resize_tile(const HvResizer *resizer, const Group *group, int first, int end) {
  const HvWeights *across = group->across;
  int low = G_MAXINT, high = 0;
  for (int x = first; x < end; x++) {
    low = MIN(low, across->starts[x]);
    high = MAX(high, across->starts[x] + across->counts[x]);
  }
  HvSpan span = span_of(&resizer->format, group, low, high);
  int skipped = (span.first - group->start) & -4, start = group->start + skipped;
  const float *band = resizer->band + skipped;
  HvFloats *columns = resizer->columns;
  const gssize pitch = resizer->band_pitch;
  for (int x = 0; x < span.first + span.count - start; x += 4)
    hv_transpose(band + x, pitch, (float *)(columns + x), HV_LANES);
  if (group->count == 1)
    sum_across(1, resizer, group, start, first, end);
  else if (group->count == 2)
    sum_across(2, resizer, group, start, first, end);
  else
    sum_across(3, resizer, group, start, first, end);
}

static G_GNUC_NO_INLINE void resize_band(const HvResizer *resizer, const Group *group,
                                         const u8 *plane, gssize stride, int first_row) {
  const HvWeights *down = group->down;
  const int size = resizer->format.sample_size;
  for (int row = first_row; row < MIN(first_row + HV_LANES, down->outputs); row++) {
    const u8 *from = plane + down->starts[row] * stride + group->start * size;
    gssize ahead = (down->starts[MIN(row + 1, down->outputs - 1)] - down->starts[row]) * stride;
    float *to = resizer->band + (row - first_row) * resizer->band_pitch;
    const float *weights = hv_weights_of(down, row);
    if (size == 1)
      sum_down(1, from, stride, ahead, weights, down->counts[row], to, group->samples);
    else
      sum_down(2, from, stride, ahead, weights, down->counts[row], to, group->samples);
  }
  for (int x = 0; x < group->across->outputs; x += TILE)
    resize_tile(resizer, group, x, MIN(x + TILE, group->across->outputs));
}

void hv_resizer_row(HvResizer *resizer, const HvPlanes *planes, const int *strides, int row,
                    HvBlend *components) {
  for (Group *group = resizer->groups; group < resizer->groups + resizer->n_groups; group++) {
    int p = resizer->format.plane[group->first];
    if (group->ring) {
      resize_by_ring(resizer, group, planes->plane[p], strides[p], row, components);
      continue;
    }
    if (row % HV_LANES == 0)
      resize_band(resizer, group, planes->plane[p], strides[p], row);
    for (int c = group->first; c < group->first + group->count; c++)
      components[c] = (HvBlend){1, &whole, {results_of(resizer, c, row % HV_LANES)}};
  }
}
