/* Row by row of the output: the resized components go through the colours into a row of each
 * channel, which is the tensor's own where that is planar and upright. */

/* Lets GCC clamp with one instruction for each bound. Pixels are finite. */
#ifndef __clang__
#pragma GCC optimize("finite-math-only", "no-signed-zeros")
#endif

#include "ops/convert-cpu.h"

#include "ops/cpu-layout.h"
#include "ops/cpu-vector.h"
#include "ops/resize-cpu.h"

struct HvConvertCpu {
  HvConvertKind kind;
  HvResizer *resizer;
  u8 *channels[3];
  int unchanged[3]; /* the component that each channel is, in the present frame; or -1 */
};

HvConvertCpu *HV_AT_LEVEL(hv_convert_cpu_new)(const HvConvertKind *kind, const HvMapping *mapping) {
  HvConvertCpu *cpu = g_new(HvConvertCpu, 1);
  cpu->kind = *kind;
  cpu->resizer = hv_resizer_new(kind, mapping);
  for (int c = 0; c < 3; c++)
    cpu->channels[c] = hv_new_vectors(u8, mapping->x[0].outputs * HV_TYPE_SIZE(kind->type));
  return cpu;
}

void HV_AT_LEVEL(hv_convert_cpu_free)(HvConvertCpu *cpu) {
  for (int c = 0; c < 3; c++)
    g_aligned_free(cpu->channels[c]);
  hv_resizer_free(cpu->resizer);
  g_free(cpu);
}

/* With @channels 0, the values are those of @c0. */
HV_FN void write_block(HvType type, int channels, int channel, const HvColours *colours,
                       const HvSource *source, const float *c0, const float *c1, const float *c2,
                       u8 *to) {
  float values[HV_BLOCK];
  for (int i = 0; i < HV_BLOCK && channels > 0; i++) {
    values[i] = hv_channel(colours, source, channels, channel, c0[i], c1[i], c2[i]);
    if (HV_TYPE_IS_FLOAT(type))
      values[i] = hv_bits_float(hv_normalise(colours, HV_FLOAT32, channel, values[i]));
  }
  hv_encode_block(type, 0, channels > 0 ? values : c0, to);
}

HV_FN void write_pixels(HvType type, int channels, int channel, HvColours colours, HvSource source,
                        const float *c0, const float *c1, const float *c2, u8 *to, int count) {
  const int size = HV_TYPE_SIZE(type);
  u8 whole_block[HV_BLOCK * sizeof(float)];
  for (int next = 0; next < count; next += HV_BLOCK) {
    int x = MAX(MIN(next, count - HV_BLOCK), 0);
    write_block(type, channels, channel, &colours, &source, c0 + x, c1 + x, c2 + x,
                count < HV_BLOCK ? whole_block : to + x * size);
  }
  if (count < HV_BLOCK)
    memcpy(to, whole_block, count * size);
}

HV_FN void fill(int size, u8 *to, u32 bits, int first, int end) {
  for (int x = first; x < end; x++)
    hv_store(to, size, x, bits);
}

/* A row that is all padding has no @components. */
HV_FN void write_channel(HvType type, const HvConvertCpu *cpu, int channel,
                         const HvConvertArgs *args, guint frame, const float *const *components,
                         u8 *to) {
  const HvAxis *across = &args->mapping.x[0];
  const int size = HV_TYPE_SIZE(type), begin = across->begin,
            end = components ? across->end : begin;
  if (end - begin < across->outputs) {
    u32 pad = hv_normalise(&args->colours, type, channel, args->colours.pad);
    fill(size, to, pad, 0, begin);
    fill(size, to, pad, end, across->outputs);
  }
  if (!components)
    return;
#define WRITE_AS(channels, first)                                                                  \
  write_pixels(type, channels, channel, args->colours, args->sources[frame], components[first],    \
               components[1], components[2], to + begin * size, end - begin)
  if (size == 1 && cpu->unchanged[channel] >= 0)
    WRITE_AS(0, cpu->unchanged[channel]);
  else if (cpu->kind.channels == 1)
    WRITE_AS(1, 0);
  else
    WRITE_AS(3, 0);
}

HV_FN void scatter(int size, u8 *restrict to, gssize stride, const u8 *restrict from, int count) {
  for (int x = 0; x < count; x++)
    hv_store(to, size, x * stride, hv_load(from, size, x));
}

static void write_row(const HvConvertCpu *cpu, const HvConvertArgs *args, guint frame, int y,
                      const float *const *components) {
  const HvMapping *mapping = &args->mapping;
  const int channels = cpu->kind.channels, size = HV_TYPE_SIZE(cpu->kind.type);
  const int width = mapping->x[0].outputs;
  const gboolean direct = mapping->x_stride == 1;
  const gboolean packed = channels == 3 && mapping->x_stride == 3 && mapping->channel_stride == 1;
  u8 *image = args->tensor + frame * args->image_bytes;
  for (int c = 0; c < channels; c++) {
    u8 *to = image + (gssize)hv_element_index(mapping, c, 0, y) * size;
#define WRITE(type)                                                                                \
  write_channel(type, cpu, c, args, frame, components, direct ? to : cpu->channels[c])
    HV_WITH_PIXEL_TYPE(cpu->kind.type, WRITE)
    if (!direct && !packed)
      HV_WITH_SIZE(size, scatter, to, mapping->x_stride, cpu->channels[c], width);
  }
  if (packed)
    hv_interleave(size, image + (gssize)hv_element_index(mapping, 0, 0, y) * size, cpu->channels,
                  width);
}

static int find_unchanged(const HvConvertKind *kind, const HvConvertArgs *args, guint frame,
                          int channel) {
  const float *row = args->colours.matrix[channel];
  if (args->sources[frame].alpha != 1 || args->sources[frame].beta != 0 || row[3] != 0 ||
      kind->channels < kind->format.components)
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
  gboolean alike = cpu->kind.type == HV_UINT8 && keeps_samples(&cpu->kind, &mapping->x[0]) &&
                   keeps_samples(&cpu->kind, &mapping->y[0]) &&
                   (step == 1 || (step == channels && mapping->channel_stride == 1));
  for (int c = 0; alike && c < channels; c++)
    alike = cpu->unchanged[c] >= 0 && format->step[cpu->unchanged[c]] == step &&
            format->offset[cpu->unchanged[c]] == c % step;
  gssize left = (mapping->x[0].start + (1u << 31)) >> 32;
  gssize top = (mapping->y[0].start + (1u << 31)) >> 32;
  for (int c = 0; alike && c < channels; c += step) {
    int p = format->plane[cpu->unchanged[c]];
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
  for (int c = 0; c < 3; c++)
    cpu->unchanged[c] = find_unchanged(&cpu->kind, args, frame, c);
  if (copy_if_alike(cpu, args, frame))
    return;
  for (int y = 0; y < down->outputs; y++) {
    const float *components[3];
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
