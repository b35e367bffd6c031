/* Row by row of the output: down each plane into a row of floats, across that for each component,
 * and then through the colours. */
#include "ops/convert-cpu.h"

#include "ops/cpu.h"

#define LANES 8
typedef float Vector __attribute__((vector_size(LANES * sizeof(float)), aligned(4), may_alias));

/* Each output is the product of @length weights with the row from its start on. The weights add up
 * to one, and are 0 for the samples of other components. */
typedef struct {
  int *starts, *counts;
  float *weights;
  int length;
} Table;

struct HvConvertCpu {
  HvConvertKind kind;
  Table across[3], down[2];
  HvSpan spans[3];
  float *rows[3];       /* of each plane, over its span */
  float *components[3]; /* of the outputs that are shown */
};

/* The place of sample k is k * @step + @offset. */
static Table tabulate(const HvConvertKind *kind, const HvAxis *axis, int step, int offset) {
  int outputs = axis->end - axis->begin;
  gint64 taps = MIN((2 * axis->reach + G_MAXUINT32) >> 32, axis->last - axis->first + 1);
  Table table = {g_new(int, outputs), g_new(int, outputs), NULL, (int)(taps - 1) * step + 1};
  if (taps > 2)
    table.length = HV_DIV_UP(table.length, LANES) * LANES;
  table.weights = g_new0(float, (gsize)outputs *table.length);
  for (int i = 0; i < outputs; i++) {
    HvTaps own = hv_taps(axis, kind->antialias, axis->begin + i);
    int first = hv_tap_sample(axis, &own, 0);
    float *weights = table.weights + (gsize)i * table.length;
    double total = 0;
    for (int tap = 0; tap < own.count; tap++) {
      float weight = hv_tap_weight(axis, &own, kind->filter, kind->antialias, (float)tap);
      weights[(gsize)(hv_tap_sample(axis, &own, tap) - first) * step] += weight;
      total += weight;
    }
    for (int k = 0; k < table.length; k++)
      weights[k] = (float)(weights[k] / total);
    table.starts[i] = first * step + offset;
    table.counts[i] = hv_tap_sample(axis, &own, own.count - 1) - first + 1;
  }
  return table;
}

HvConvertCpu *hv_convert_cpu_new(const HvConvertKind *kind, const HvMapping *mapping) {
  const HvFormat *format = &kind->format;
  HvConvertCpu *cpu = g_new0(HvConvertCpu, 1);
  int shown = mapping->x[0].end - mapping->x[0].begin, ends[3] = {0}, slack = 0;
  cpu->kind = *kind;
  for (int i = 0; i < 3; i++) {
    cpu->spans[i].first = G_MAXINT;
    cpu->components[i] = g_new0(float, shown);
  }
  for (int c = 0; c < format->components; c++) {
    int p = format->plane[c], step = format->step[c];
    Table *table = &cpu->across[c];
    *table = tabulate(kind, &mapping->x[hv_grid(format, c)], step, format->offset[c]);
    cpu->spans[p].first = MIN(cpu->spans[p].first, table->starts[0]);
    ends[p] = MAX(ends[p], table->starts[shown - 1] + (table->counts[shown - 1] - 1) * step + 1);
    slack = MAX(slack, table->length);
  }
  for (int p = 0; p < format->planes; p++) {
    cpu->spans[p].count = ends[p] - cpu->spans[p].first;
    cpu->rows[p] = g_new0(float, cpu->spans[p].count + slack);
  }
  for (int grid = 0; grid <= format->subsampled; grid++)
    cpu->down[grid] = tabulate(kind, &mapping->y[grid], 1, 0);
  return cpu;
}

static void clear_table(Table *table) {
  g_free(table->starts);
  g_free(table->counts);
  g_free(table->weights);
}

void hv_convert_cpu_free(HvConvertCpu *cpu) {
  for (int i = 0; i < 3; i++) {
    clear_table(&cpu->across[i]);
    g_free(cpu->rows[i]);
    g_free(cpu->components[i]);
  }
  clear_table(&cpu->down[0]);
  clear_table(&cpu->down[1]);
  g_free(cpu);
}

/* Compilers widen samples well in a loop of this form, with a constant number of @taps. */
HV_FN void add_rows(float *restrict sums, int count, const u8 *restrict from, gssize stride,
                    int sample_size, const float *restrict weights, int taps, gboolean starts) {
  for (int i = 0; i < count; i++) {
    float sum = starts ? 0.0f : sums[i];
    HV_UNROLL
    for (int tap = 0; tap < taps; tap++)
      sum += weights[tap] * (float)(int)hv_load(from + tap * stride, sample_size, i);
    sums[i] = sum;
  }
}

HV_FN void sum_down_sized(float *sums, int count, const u8 *from, gssize stride, int size,
                          const float *weights, int taps) {
  int tap = (taps - 1) % 4 + 1;
  if (tap == 1)
    add_rows(sums, count, from, stride, size, weights, 1, TRUE);
  else if (tap == 2)
    add_rows(sums, count, from, stride, size, weights, 2, TRUE);
  else if (tap == 3)
    add_rows(sums, count, from, stride, size, weights, 3, TRUE);
  else
    add_rows(sums, count, from, stride, size, weights, 4, TRUE);
  for (; tap < taps; tap += 4)
    add_rows(sums, count, from + tap * stride, stride, size, weights + tap, 4, FALSE);
}

HV_VECTORISED static void sum_down(float *sums, int count, const u8 *from, gssize stride,
                                   int sample_size, const float *weights, int taps) {
  if (sample_size == 1)
    sum_down_sized(sums, count, from, stride, 1, weights, taps);
  else
    sum_down_sized(sums, count, from, stride, 2, weights, taps);
}

/* The sums of neighbouring lanes, of @a and then of @b, within each half. */
#define PAIR_SUMS(a, b)                                                                            \
  (__builtin_shufflevector(a, b, 0, 2, 8, 10, 4, 6, 12, 14) +                                      \
   __builtin_shufflevector(a, b, 1, 3, 9, 11, 5, 7, 13, 15))

HV_VECTORISED static void sum_across(float *restrict sums, int count, const float *restrict row,
                                     int row_start, const Table *table) {
  const int length = table->length, *starts = table->starts;
  if (length % LANES != 0) {
    for (int i = 0; i < count; i++) {
      const float *from = row + (starts[i] - row_start),
                  *weights = table->weights + (gsize)i * length;
      sums[i] = from[0] * weights[0] + (length > 1 ? from[length - 1] * weights[length - 1] : 0.0f);
    }
    return;
  }
  /* Four outputs at a time, which share the work of adding up their lanes. */
  for (int i = 0; i < count; i += 4) {
    Vector parts[4] = {{0}};
    for (int k = 0; k < length; k += LANES) {
      HV_UNROLL
      for (int j = 0; j < 4; j++) {
        int output = MIN(i + j, count - 1);
        parts[j] += *(const Vector *)(row + (starts[output] - row_start) + k) *
                    *(const Vector *)(table->weights + (gsize)output * length + k);
      }
    }
    Vector low = PAIR_SUMS(parts[0], parts[1]), high = PAIR_SUMS(parts[2], parts[3]);
    Vector halves = PAIR_SUMS(low, high);
    for (int j = 0; j < 4 && i + j < count; j++)
      sums[i + j] = halves[j] + halves[j + 4];
  }
}

/* Writes @count pixels of one channel, @stride elements apart. Padding has no @components. */
HV_FN void write_pixels(u8 *restrict to, HvType type, gssize stride, int count, HvColours colours,
                        HvSource source, int channels, int channel, float *const *components) {
  if (!components) {
    for (int i = 0; i < count; i++)
      hv_store(to, HV_TYPE_SIZE(type), i * stride,
               hv_normalise(&colours, type, channel, colours.pad));
    return;
  }
  const float *c0 = components[0], *c1 = components[1], *c2 = components[2];
  for (int i = 0; i < count; i++) {
    float value = hv_channel(&colours, &source, channels, channel, c0[i], c1[i], c2[i]);
    hv_store(to, HV_TYPE_SIZE(type), i * stride, hv_normalise(&colours, type, channel, value));
  }
}

HV_VECTORISED static void write_run(const HvConvertKind *kind, const HvConvertArgs *args,
                                    guint frame, int x, int y, int count,
                                    float *const *components) {
  const HvMapping *mapping = &args->mapping;
  for (int channel = 0; channel < kind->channels && count > 0; channel++) {
    u8 *to = args->tensor + frame * args->image_bytes +
             (gssize)hv_element_index(mapping, channel, x, y) * HV_TYPE_SIZE(kind->type);
#define WRITE_AS(type, stride, channels)                                                           \
  write_pixels(to, type, stride, count, args->colours, args->sources[frame], channels, channel,    \
               components)
#define WRITE(type)                                                                                \
  kind->channels == 1      ? WRITE_AS(type, mapping->x_stride, 1)                                  \
  : mapping->x_stride == 1 ? WRITE_AS(type, 1, 3)                                                  \
                           : WRITE_AS(type, mapping->x_stride, 3)
    HV_WITH_PIXEL_TYPE(kind->type, WRITE)
  }
}

static void resize_row(HvConvertCpu *cpu, const HvConvertArgs *args, guint frame, int row,
                       int count) {
  const HvFormat *format = &cpu->kind.format;
  for (int p = 0; p < format->planes; p++) {
    const Table *down = &cpu->down[hv_grid(format, p)];
    const u8 *from = args->sources[frame].planes.plane[p] +
                     (gssize)down->starts[row] * args->stride[p] +
                     (gssize)cpu->spans[p].first * format->sample_size;
    sum_down(cpu->rows[p], cpu->spans[p].count, from, args->stride[p], format->sample_size,
             down->weights + (gsize)row * down->length, down->counts[row]);
  }
  for (int c = 0; c < format->components; c++) {
    int p = format->plane[c];
    sum_across(cpu->components[c], count, cpu->rows[p], cpu->spans[p].first, &cpu->across[c]);
  }
}

void hv_convert_cpu_run(HvConvertCpu *cpu, const HvConvertArgs *args, guint frame) {
  const HvAxis *across = &args->mapping.x[0], *down = &args->mapping.y[0];
  for (int y = 0; y < down->outputs; y++) {
    int begin = across->begin, end = hv_axis_shows(down, y) ? across->end : begin;
    if (end > begin)
      resize_row(cpu, args, frame, y - down->begin, end - begin);
    write_run(&cpu->kind, args, frame, 0, y, begin, NULL);
    write_run(&cpu->kind, args, frame, begin, y, end - begin, cpu->components);
    write_run(&cpu->kind, args, frame, end, y, across->outputs - end, NULL);
  }
}
