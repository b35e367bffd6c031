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

HV_FN void write_block(HvType type, int channels, int channel, const HvColours *colours,
                       const HvSource *source, const float *c0, const float *c1, const float *c2,
                       u8 *to) {
  float values[HV_BLOCK];
  for (int i = 0; i < HV_BLOCK; i++) {
    values[i] = hv_channel(colours, source, channels, channel, c0[i], c1[i], c2[i]);
    if (HV_TYPE_IS_FLOAT(type))
      values[i] = hv_bits_float(hv_normalise(colours, HV_FLOAT32, channel, values[i]));
  }
  hv_encode_block(type, 0, values, to);
}

HV_FN void write_pixels(HvType type, int channels, int channel, const HvColours *restrict colours,
                        const HvSource *restrict source, const float *const *components,
                        u8 *restrict to, int count) {
  const float *c0 = components[0], *c1 = components[1], *c2 = components[2];
  const int size = HV_TYPE_SIZE(type);
  u8 whole_block[HV_BLOCK * sizeof(float)];
  for (int next = 0; next < count; next += HV_BLOCK) {
    int x = MAX(MIN(next, count - HV_BLOCK), 0);
    write_block(type, channels, channel, colours, source, c0 + x, c1 + x, c2 + x,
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
HV_FN void write_channel(HvType type, int channels, int channel, const HvConvertArgs *args,
                         guint frame, const float *const *components, u8 *to) {
  const HvAxis *across = &args->mapping.x[0];
  const int size = HV_TYPE_SIZE(type), begin = across->begin,
            end = components ? across->end : begin;
  if (end - begin < across->outputs) {
    u32 pad = hv_normalise(&args->colours, type, channel, args->colours.pad);
    fill(size, to, pad, 0, begin);
    fill(size, to, pad, end, across->outputs);
  }
  if (components && channels == 1)
    write_pixels(type, 1, 0, &args->colours, &args->sources[frame], components, to + begin * size,
                 end - begin);
  else if (components)
    write_pixels(type, 3, channel, &args->colours, &args->sources[frame], components,
                 to + begin * size, end - begin);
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
  write_channel(type, channels, c, args, frame, components, direct ? to : cpu->channels[c])
    HV_WITH_PIXEL_TYPE(cpu->kind.type, WRITE)
    if (!direct && !packed)
      HV_WITH_SIZE(size, scatter, to, mapping->x_stride, cpu->channels[c], width);
  }
  if (packed)
    hv_interleave(size, image + (gssize)hv_element_index(mapping, 0, 0, y) * size, cpu->channels,
                  width);
}

void HV_AT_LEVEL(hv_convert_cpu_run)(HvConvertCpu *cpu, const HvConvertArgs *args, guint frame) {
  const HvAxis *down = &args->mapping.y[0];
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
