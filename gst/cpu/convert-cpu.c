/* Row by row of the output: the resized components go through the colours into a row of each
 * channel, which is the tensor's own where that is planar and upright. */

/* Lets GCC clamp with one instruction for each bound. Pixels are finite. */
#ifndef __clang__
#pragma GCC optimize("finite-math-only", "no-signed-zeros")
#endif

#include "cpu/convert-cpu.h"

#include "cpu/layout.h"
#include "cpu/resize-cpu.h"
#include "cpu/vector.h"

struct HvConvertCpu {
  HvConvertKind kind;
  HvResizer *resizer;
  u8 *channels[3];
  gboolean is_unchanged; /* whether, in the present frame, each channel is a component */
  int origins[3];        /* which one */
};

HvConvertCpu *HV_AT_LEVEL(hv_convert_cpu_new)(const HvConvertKind *kind, const HvMapping *mapping) {
  HvConvertCpu *cpu = g_new(HvConvertCpu, 1);
  cpu->kind = *kind;
  cpu->resizer = hv_resizer_new(kind, mapping);
  for (int c = 0; c < 3; c++)
    cpu->channels[c] =
        hv_new_vectors(u8, (mapping->x[0].outputs + HV_BLOCK) * HV_TYPE_SIZE(kind->type));
  return cpu;
}

void HV_AT_LEVEL(hv_convert_cpu_free)(HvConvertCpu *cpu) {
  for (int c = 0; c < 3; c++)
    g_aligned_free(cpu->channels[c]);
  hv_resizer_free(cpu->resizer);
  g_free(cpu);
}

static gboolean keeps_levels(const HvSource *source) {
  return source->alpha == 1 && source->beta == 0;
}

/* How much of hv_channel() a frame needs. */
typedef enum { UNCHANGED, COLOURS, LEVELLED_COLOURS, GRAY } Work;

HV_FN void write_block(HvType type, Work work, const HvColours *colours, const HvSource *source,
                       const HvBlend *components, gssize x, u8 *const *to, gssize to_x) {
  const int mixed = work == UNCHANGED ? 0 : 3, channels = work == UNCHANGED || work == GRAY ? 1 : 3;
  float c[3][HV_BLOCK], values[HV_BLOCK];
  HV_UNROLL
  for (int k = mixed - 1; k >= 0; k--) /* in the order of their use, which spills least */
    hv_blend_block(&components[k], x, c[k]);
  HV_UNROLL
  for (int channel = 0; channel < channels; channel++) {
    if (work == UNCHANGED)
      hv_blend_block(components, x, values);
    for (int i = 0; i < HV_BLOCK && work != UNCHANGED; i++) {
      values[i] = work == COLOURS
                      ? hv_colour(colours, channel, c[0][i], c[1][i], c[2][i])
                      : hv_channel(colours, source, channels, channel, c[0][i], c[1][i], c[2][i]);
      if (HV_TYPE_IS_FLOAT(type))
        values[i] = hv_bits_float(hv_normalise(colours, HV_FLOAT32, channel, values[i]));
    }
    hv_encode_block(type, 0, values, to[channel] + to_x * HV_TYPE_SIZE(type));
  }
}

/* Writes a block at least. UNCHANGED takes one component to one channel. */
HV_FN void write_pixels(HvType type, Work work, HvColours colours, HvSource source,
                        const HvBlend *components, u8 *const *rows, gssize begin, int count) {
  u8 *const to[] = {rows[0], work == UNCHANGED ? NULL : rows[1],
                    work == UNCHANGED ? NULL : rows[2]};
  const gssize last = MAX(count - HV_BLOCK, 0);
  for (gssize next = 0; next < count; next += HV_BLOCK) {
    gssize x = MIN(next, last);
    write_block(type, work, &colours, &source, components, x, to, begin + x);
  }
}

HV_FN void fill(int size, u8 *to, u32 bits, int first, int end) {
  for (int x = first; x < end; x++)
    hv_store(to, size, x, bits);
}

/* A row that is all padding has no @components. */
HV_FN void write_channels(HvType type, const HvConvertCpu *cpu, const HvConvertArgs *args,
                          guint frame, const HvBlend *components, u8 *const *to) {
  const HvAxis *across = &args->mapping.x[0];
  const HvSource *source = &args->sources[frame];
  const int size = HV_TYPE_SIZE(type), channels = cpu->kind.channels;
  const int begin = across->begin, end = components ? across->end : begin;
#define WRITE_AS(work, from, rows)                                                                 \
  write_pixels(type, work, args->colours, *source, from, rows, begin, end - begin)
  if (components && size == 1 && cpu->is_unchanged) {
    for (int c = 0; c < channels; c++)
      WRITE_AS(UNCHANGED, &components[cpu->origins[c]], to + c);
  } else if (channels == 1) {
    WRITE_AS(GRAY, components, to);
  } else if (keeps_levels(source)) {
    WRITE_AS(COLOURS, components, to);
  } else {
    WRITE_AS(LEVELLED_COLOURS, components, to);
  }
  for (int c = 0; c < channels && end - begin < across->outputs; c++) {
    u32 pad = hv_normalise(&args->colours, type, c, args->colours.pad);
    fill(size, to[c], pad, 0, begin);
    fill(size, to[c], pad, end, across->outputs);
  }
}

HV_FN void scatter(int size, u8 *restrict to, gssize stride, const u8 *restrict from, int count) {
  for (int x = 0; x < count; x++)
    hv_store(to, size, x * stride, hv_load(from, size, x));
}

static void write_row(const HvConvertCpu *cpu, const HvConvertArgs *args, guint frame, int y,
                      const HvBlend *components) {
  const HvMapping *mapping = &args->mapping;
  const int channels = cpu->kind.channels, size = HV_TYPE_SIZE(cpu->kind.type);
  const int width = mapping->x[0].outputs;
  const gboolean direct =
      mapping->x_stride == 1 && mapping->x[0].end - mapping->x[0].begin >= HV_BLOCK;
  const gboolean packed = channels == 3 && mapping->x_stride == 3 && mapping->channel_stride == 1;
  u8 *image = args->tensor + frame * args->image_bytes, *rows[3] = {NULL};
  for (int c = 0; c < channels; c++)
    rows[c] = image + (gssize)hv_element_index(mapping, c, 0, y) * size;
#define WRITE(type)                                                                                \
  write_channels(type, cpu, args, frame, components, direct ? rows : cpu->channels)
  HV_WITH_PIXEL_TYPE(cpu->kind.type, WRITE)
  if (packed)
    hv_interleave(size, rows[0], cpu->channels, width);
  for (int c = 0; c < channels && !direct && !packed; c++)
    HV_WITH_SIZE(size, scatter, rows[c], mapping->x_stride, cpu->channels[c], width);
}

/* The component that @channel is a copy of, or -1. */
static int find_origin(const HvConvertKind *kind, const HvConvertArgs *args, int channel) {
  const float *row = args->colours.matrix[channel];
  if (row[3] != 0 || kind->channels < kind->format.components)
    return -1;
  for (int c = 0; c < 3; c++) {
    if (row[c] == 1 && row[(c + 1) % 3] == 0 && row[(c + 2) % 3] == 0)
      return c;
  }
  return -1;
}

/* Whether each output is one sample of the picture, and the next output the next. */
static gboolean keeps_samples(const HvConvertKind *kind, const HvAxis *axis) {
  return axis->step == G_GINT64_CONSTANT(1) << 32 && axis->begin == 0 &&
         axis->end == axis->outputs && (kind->filter == HV_FILTER_NEAREST || (u32)axis->start == 0);
}

/* Copies the rows of a frame whose bytes are already those of the tensor. */
static gboolean copy_if_alike(const HvConvertCpu *cpu, const HvConvertArgs *args, guint frame) {
  const HvFormat *format = &cpu->kind.format;
  const HvMapping *mapping = &args->mapping;
  const int channels = cpu->kind.channels, step = mapping->x_stride;
  gboolean alike = cpu->is_unchanged && cpu->kind.type == HV_UINT8 &&
                   keeps_samples(&cpu->kind, &mapping->x[0]) &&
                   keeps_samples(&cpu->kind, &mapping->y[0]) &&
                   (step == 1 || (step == channels && mapping->channel_stride == 1));
  for (int c = 0; alike && c < channels; c++)
    alike = format->step[cpu->origins[c]] == step && format->offset[cpu->origins[c]] == c % step;
  gssize left = (mapping->x[0].start + (1u << 31)) >> 32;
  gssize top = (mapping->y[0].start + (1u << 31)) >> 32;
  for (int c = 0; alike && c < channels; c += step) {
    int p = format->plane[cpu->origins[c]];
    gssize bytes = (gssize)mapping->x[0].outputs * step;
    int rows = args->stride[p] == bytes && mapping->y_stride == bytes ? mapping->y[0].outputs : 1;
    for (int y = 0; y < mapping->y[0].outputs; y += rows)
      memcpy(args->tensor + frame * args->image_bytes + hv_element_index(mapping, c, 0, y),
             args->sources[frame].planes.plane[p] + (top + y) * args->stride[p] + left * step,
             bytes * rows);
  }
  return alike;
}

void HV_AT_LEVEL(hv_convert_cpu_run)(HvConvertCpu *cpu, const HvConvertArgs *args, guint frame) {
  const HvAxis *down = &args->mapping.y[0];
  cpu->is_unchanged = keeps_levels(&args->sources[frame]);
  for (int c = 0; c < cpu->kind.channels; c++) {
    cpu->origins[c] = find_origin(&cpu->kind, args, c);
    cpu->is_unchanged &= cpu->origins[c] >= 0;
  }
  if (copy_if_alike(cpu, args, frame))
    return;
  for (int y = 0; y < down->outputs; y++) {
    HvBlend components[3];
    gboolean shows = hv_axis_shows(down, y);
    if (shows)
      hv_resizer_row(cpu->resizer, &args->sources[frame].planes, args->stride, y - down->begin,
                     components);
    /* Gray's matrix gives the others no weight. */
    if (shows && cpu->kind.format.components == 1)
      components[1] = components[2] = components[0];
    write_row(cpu, args, frame, y, shows ? components : NULL);
  }
}
