#include "ops/brightness-cpu.h"

#include <glib.h>

#include "ops/cpu.h"

#define BLOCK 32   /* elements in the vectorised loop, a multiple of every pattern of roles */
#define PIECE 2048 /* pixels that change their layout in one go, within the first-level cache */

/* What happens to each element of a block. */
typedef struct {
  float alpha[BLOCK], offset[BLOCK];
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
    HvRole role = lines->role[(first + i) % 4];
    gboolean changes = role != HV_ROLE_KEPT && roles & 1 << role;
    float offset = changes ? hv_brightness_offset(&args->scale[role], levels) : 0.0f;
    for (int k = i; k < BLOCK; k += 4) {
      pattern->alpha[k] = changes ? levels->alpha : 1.0f;
      pattern->offset[k] = offset;
    }
  }
}

HV_FN void brighten_block(HvType type, const Pattern *pattern, const u8 *from, u8 *to, int count) {
  int size = HV_TYPE_SIZE(type), shift = type == HV_UINT16 ? pattern->shift : 0;
  u8 result[BLOCK * sizeof(float)];
  for (int i = 0; i < count; i++)
    hv_store(result, size, i,
             hv_brighten(type, shift, (u32)hv_load(from, size, i), pattern->alpha[i],
                         pattern->offset[i], pattern->low, pattern->high));
  memcpy(to, result, (gsize)count * size);
}

HV_FN void brighten_typed(HvType type, Pattern pattern, const u8 *from, u8 *to, gint64 count) {
  gint64 done = 0, size = HV_TYPE_SIZE(type);
  for (; done + BLOCK <= count; done += BLOCK)
    brighten_block(type, &pattern, from + done * size, to + done * size, BLOCK);
  brighten_block(type, &pattern, from + done * size, to + done * size, (int)(count - done));
}

HV_VECTORISED static void brighten(HvType type, const Pattern *pattern, const u8 *from, u8 *to,
                                   gint64 count) {
#define BRIGHTEN(type) brighten_typed(type, *pattern, from, to, count)
  HV_WITH_PIXEL_TYPE(type, BRIGHTEN)
}

/* Edits in place what lies in the region, of @count elements from element @first of a line. */
static void edit_region(const HvBrightnessKind *kind, const HvBrightnessArgs *args,
                        const HvLines *lines, u32 line, gint64 first, gint64 count, u8 *data) {
  HvLevels levels = hv_line_levels(args, line);
  for (HvRole role = HV_ROLE_LEVEL; role < HV_ROLE_KEPT; role++) {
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
    memmove(to, from, count * HV_TYPE_SIZE(kind->type));
    edit_region(kind, args, lines, line, first, count, to);
    return;
  }
  Pattern pattern;
  HvLevels levels = hv_line_levels(args, line);
  make_pattern(&pattern, kind, args, lines, &levels, ~0u, first);
  brighten(kind->type, &pattern, from, to, count);
}

typedef u8 Pieces[3][PIECE * sizeof(float)];

HV_FN void shuffle_sized(int size, gboolean to_planar, u8 *restrict packed, Pieces planar,
                         int count) {
  for (int i = 0; i < count; i++) {
    HV_UNROLL
    for (int c = 0; c < 3; c++) {
      if (to_planar)
        hv_store(planar[c], size, i, hv_load(packed, size, 3 * i + c));
      else
        hv_store(packed, size, 3 * i + c, hv_load(planar[c], size, i));
    }
  }
}

HV_VECTORISED static void shuffle(HvType type, gboolean to_planar, u8 *packed, Pieces planar,
                                  int count) {
#define SHUFFLE(type)                                                                              \
  to_planar ? shuffle_sized(HV_TYPE_SIZE(type), TRUE, packed, planar, count)                       \
            : shuffle_sized(HV_TYPE_SIZE(type), FALSE, packed, planar, count)
  HV_WITH_PIXEL_TYPE(type, SHUFFLE)
}

static void change_layout(const HvBrightnessKind *kind, const HvBrightnessArgs *args, u32 line) {
  const HvLines *lines = args->lines;
  gboolean to_planar = kind->change == HV_TO_PLANAR;
  gint64 size = HV_TYPE_SIZE(kind->type);
  Pieces pieces;
  for (gint64 first = 0; first < lines->length; first += PIECE) {
    int count = (int)MIN(PIECE, lines->length - first);
    if (to_planar)
      shuffle(kind->type, TRUE, (u8 *)lines->from + line * lines->from_stride + 3 * first * size,
              pieces, count);
    for (int c = 0; c < 3; c++)
      run_piece(kind, args, lines, line, first, count,
                to_planar ? pieces[c] : lines[c].from + line * lines[c].from_stride + first * size,
                to_planar ? lines[c].to + line * lines[c].to_stride + first * size : pieces[c]);
    if (!to_planar)
      shuffle(kind->type, FALSE, lines->to + line * lines->to_stride + 3 * first * size, pieces,
              count);
  }
}

void hv_brightness_cpu(const HvBrightnessKind *kind, const HvBrightnessArgs *args) {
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
