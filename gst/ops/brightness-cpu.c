#include "ops/brightness-cpu.h"

#include "ops/cpu-layout.h"
#include "ops/cpu-vector.h"

#define PIECE 1024 /* pixels that change their layout in one go, within the first-level cache */
#define AHEAD 2048 /* bytes, for prefetching */

/* What happens to each element of a vector. */
typedef struct {
  float alpha[HV_LANES], offset[HV_LANES];
  float low, high;
  int shift;
} Pattern;

/* @roles has a bit for each that is to change. */
static void make_pattern(Pattern *pattern, const HvBrightnessKind *kind,
                         const HvBrightnessArgs *args, const HvLines *lines, const HvLevels *levels,
                         guint roles, gint64 first) {
  pattern->low = args->low;
  pattern->high = args->high;
  pattern->shift = kind->shift;
  for (int i = 0; i < 4; i++) {
    HvRole role = lines->role[(first + i) & 3];
    gboolean changes = role != HV_ROLE_KEPT && roles & 1 << role;
    float offset = changes ? hv_brightness_offset(&args->scale[role], levels) : 0.0f;
    for (int k = i; k < HV_LANES; k += 4) {
      pattern->alpha[k] = changes ? levels->alpha : 1.0f;
      pattern->offset[k] = offset;
    }
  }
}

/* An integer's lower bound is left to the encoding. */
HV_FN void brighten_block(HvType type, const Pattern *pattern, const u8 *from, u8 *to) {
  const int shift = type == HV_UINT16 ? pattern->shift : 0;
  const float low = HV_TYPE_IS_FLOAT(type) ? pattern->low : -INFINITY;
  float values[HV_BLOCK];
  hv_decode_block(type, shift, from, values);
  HV_UNROLL
  for (int v = 0; v < HV_BLOCK; v += HV_LANES) {
    _Pragma("GCC unroll 1") for (int i = 0; i < HV_LANES; i++) values[v + i] =
        hv_bits_float(hv_brighten(HV_FLOAT32, 0, hv_float_bits(values[v + i]), pattern->alpha[i],
                                  pattern->offset[i], low, pattern->high));
  }
  hv_encode_block(type, shift, values, to);
}

HV_FN void brighten_typed(HvType type, Pattern pattern, const u8 *from, u8 *to, gint64 count) {
  const gint64 block = HV_BLOCK * HV_TYPE_SIZE(type), bytes = count * HV_TYPE_SIZE(type);
  gint64 done = 0;
  for (; done + block <= bytes; done += block) {
    HV_UNROLL
    for (int line = 0; line < block; line += 64)
      __builtin_prefetch(from + done + line + AHEAD);
    brighten_block(type, &pattern, from + done, to + done);
  }
  if (done < bytes) {
    u8 rest[HV_BLOCK * sizeof(float)] = {0};
    memcpy(rest, from + done, bytes - done);
    brighten_block(type, &pattern, rest, rest);
    memcpy(to + done, rest, bytes - done);
  }
}

static void brighten(HvType type, const Pattern *pattern, const u8 *from, u8 *to, gint64 count) {
#define BRIGHTEN(type) brighten_typed(type, *pattern, from, to, count)
  HV_WITH_PIXEL_TYPE(type, BRIGHTEN)
}

/* Edits in place what lies in the region, of @count elements from element @first of a line. */
static void edit_region(const HvBrightnessKind *kind, const HvBrightnessArgs *args,
                        const HvLines *lines, u32 line, gint64 first, gint64 count, u8 *data) {
  HvLevels levels = hv_line_levels(args, line);
  for (HvRole role = HV_ROLE_LEVEL; role < HV_ROLE_KEPT; role++) {
    if (lines->step[role] == 0)
      continue;
    HvRect region = hv_scaled_region(args, &args->scale[role], levels.region);
    for (gint64 row = first / lines->row_length; row * lines->row_length < first + count; row++) {
      gint64 y = args->lines_are_images ? row % args->height : line;
      gint64 left = row * lines->row_length + (gint64)region.x * lines->step[role];
      gint64 right = MIN(left + (gint64)region.width * lines->step[role], first + count);
      left = MAX(left, first);
      if (y < region.y || y >= region.y + region.height || left >= right)
        continue;
      Pattern pattern;
      u8 *start = data + (left - first) * HV_TYPE_SIZE(kind->type);
      make_pattern(&pattern, kind, args, lines, &levels, 1 << role, left);
      brighten(kind->type, &pattern, start, start, right - left);
    }
  }
}

static void run_piece(const HvBrightnessKind *kind, const HvBrightnessArgs *args,
                      const HvLines *lines, u32 line, gint64 first, gint64 count, const u8 *from,
                      u8 *to) {
  if (args->partial) {
    if (to != from)
      memcpy(to, from, count * HV_TYPE_SIZE(kind->type));
    edit_region(kind, args, lines, line, first, count, to);
    return;
  }
  Pattern pattern;
  HvLevels levels = hv_line_levels(args, line);
  make_pattern(&pattern, kind, args, lines, &levels, ~0u, first);
  brighten(kind->type, &pattern, from, to, count);
}

static void change_layout(const HvBrightnessKind *kind, const HvBrightnessArgs *args, u32 line) {
  const HvLines *lines = args->lines;
  gboolean to_planar = kind->change == HV_TO_PLANAR;
  const int size = HV_TYPE_SIZE(kind->type);
  _Alignas(HV_VECTOR) u8 room[3][PIECE * sizeof(float)];
  u8 *const pieces[] = {room[0], room[1], room[2]};
  for (gint64 first = 0; first < lines->length; first += PIECE) {
    int count = (int)MIN(PIECE, lines->length - first);
    if (to_planar)
      hv_separate(size, lines->from + line * lines->from_stride + 3 * first * size, pieces, count);
    for (int c = 0; c < 3; c++)
      run_piece(kind, args, lines, line, first, count,
                to_planar ? pieces[c] : lines[c].from + line * lines[c].from_stride + first * size,
                to_planar ? lines[c].to + line * lines[c].to_stride + first * size : pieces[c]);
    if (!to_planar)
      hv_interleave(size, lines->to + line * lines->to_stride + 3 * first * size, pieces, count);
  }
}

void HV_AT_LEVEL(hv_brightness_cpu)(const HvBrightnessKind *kind, const HvBrightnessArgs *args) {
  if (kind->change != HV_SAME_LAYOUT) {
    for (u32 line = 0; line < args->lines[0].count; line++)
      change_layout(kind, args, line);
    return;
  }
  for (const HvLines *lines = args->lines; lines < args->lines + kind->planes; lines++) {
    for (u32 line = 0; line < lines->count; line++)
      run_piece(kind, args, lines, line, 0, lines->length, lines->from + line * lines->from_stride,
                lines->to + line * lines->to_stride);
  }
}
