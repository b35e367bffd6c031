#include "cpu/brightness-cpu.h"

#include "cpu/layout.h"
#include "cpu/vector.h"

#define PIECE 1024   /* pixels that change their layout in one go, within the first-level cache */
#define ROWS_AHEAD 3 /* of a region, for prefetching */
#define AHEAD 2048   /* bytes, for prefetching */

/* What happens to each element of a vector, which may begin at any of the first four. */
typedef struct {
  float alpha[HV_LANES + 4], offset[HV_LANES + 4];
} Pattern;

/* What is done to some lines. */
typedef struct {
  const HvBrightnessKind *kind;
  const HvBrightnessArgs *args;
  const HvLines *lines;
  Pattern patterns[3];       /* for the levels alone, the chroma alone, and both */
  HvRect regions[2];         /* of each role, in elements and rows */
  int first_pass, last_pass; /* the patterns that a region needs */
  gboolean saturates;        /* whether the results are bytes that encoding can bound */
} Edit;

#define BOTH 2

static void plan_edit(Edit *edit, const HvLines *lines, u32 line) {
  const HvBrightnessArgs *args = edit->args;
  HvLevels levels = hv_line_levels(args, line);
  float offsets[3] = {0};
  edit->lines = lines;
  edit->saturates = HV_TYPE_SIZE(edit->kind->type) == 1;
  for (HvRole role = HV_ROLE_LEVEL; role < HV_ROLE_KEPT; role++) {
    HvRect *region = &edit->regions[role];
    *region = hv_scaled_region(args, &args->scale[role], levels.region);
    region->x *= lines->step[role];
    region->width *= lines->step[role];
    offsets[role] = hv_brightness_offset(&args->scale[role], &levels);
    edit->saturates &= 255 * fabsf(levels.alpha) + fabsf(offsets[role]) < 0x1p30f;
  }
  if (memcmp(&edit->regions[0], &edit->regions[1], sizeof(HvRect)) == 0) {
    edit->first_pass = edit->last_pass = BOTH;
  } else {
    edit->first_pass = edit->regions[HV_ROLE_LEVEL].width > 0 ? HV_ROLE_LEVEL : HV_ROLE_CHROMA;
    edit->last_pass = edit->regions[HV_ROLE_CHROMA].width > 0 ? HV_ROLE_CHROMA : HV_ROLE_LEVEL;
  }
  for (int which = 0; which <= BOTH; which++) {
    for (int i = 0; i < HV_LANES + 4; i++) {
      int role = lines->role[i % 4];
      gboolean changes = role != HV_ROLE_KEPT && (which == role || which == BOTH);
      edit->patterns[which].alpha[i] = changes ? levels.alpha : 1.0f;
      edit->patterns[which].offset[i] = changes ? offsets[role] : 0.0f;
    }
  }
}

/* One vector's share of a pattern. A bound that is a NaN is none. */
typedef struct {
  float alpha[HV_LANES], offset[HV_LANES];
  float low, high;
  int shift;
} Lanes;

HV_FN Lanes lanes_from(const Edit *edit, int which, gint64 first) {
  Lanes lanes = {.low = edit->args->low, .high = edit->args->high, .shift = edit->kind->shift};
  memcpy(lanes.alpha, edit->patterns[which].alpha + (first & 3), sizeof lanes.alpha);
  memcpy(lanes.offset, edit->patterns[which].offset + (first & 3), sizeof lanes.offset);
  return lanes;
}

/* Integers are bounded afterwards, which takes fewer instructions. */
HV_FN void brighten_block(HvType type, gboolean saturates, const Lanes *lanes, const u8 *from,
                          u8 *to) {
  const int shift = type == HV_UINT16 ? lanes->shift : 0;
  const float low = HV_TYPE_IS_FLOAT(type) ? lanes->low : NAN;
  const float high = HV_TYPE_IS_FLOAT(type) ? lanes->high : NAN;
  float values[HV_BLOCK];
  hv_decode_block(type, shift, from, values);
  HV_UNROLL
  for (int v = 0; v < HV_BLOCK; v += HV_LANES) {
    HV_KEEP_LOOP
    for (int i = 0; i < HV_LANES; i++)
      values[v + i] = hv_bits_float(hv_brighten(HV_FLOAT32, 0, hv_float_bits(values[v + i]),
                                                lanes->alpha[i], lanes->offset[i], low, high));
  }
  for (int i = 0; i < HV_BLOCK && !HV_TYPE_IS_FLOAT(type) && !saturates; i++)
    values[i] = hv_clamp(values[i], lanes->low, lanes->high);
  hv_encode_block(type, shift, values, to);
}

/* Some elements of a line, and the same ones of @more lines after it. */
typedef struct {
  const u8 *from;
  u8 *to;
  gint64 first, count;
  u32 more;
} Piece;

/* The last block overlaps the one before, so it is read first, in case the edit is in place. */
HV_FN void brighten_line(HvType type, gboolean saturates, const Lanes *lanes,
                         const Lanes *last_lanes, Piece piece, gint64 ahead) {
  const gint64 size = HV_TYPE_SIZE(type), block = HV_BLOCK * size, bytes = piece.count * size;
  const gint64 last = MAX(piece.count - HV_BLOCK, 0);
  _Alignas(HV_VECTOR) u8 rest[HV_BLOCK * sizeof(float)];
  if (bytes < block)
    memcpy(memset(rest, 0, block), piece.from, bytes);
  __builtin_prefetch(piece.from + bytes + ahead);
  brighten_block(type, saturates, last_lanes, bytes < block ? rest : piece.from + last * size,
                 rest);
  for (gint64 done = 0; done < last * size; done += block) {
    HV_UNROLL
    for (int line = 0; line < block; line += 64)
      __builtin_prefetch(piece.from + done + line + ahead);
    brighten_block(type, saturates, lanes, piece.from + done, piece.to + done);
  }
  if (bytes < block)
    memcpy(piece.to, rest, bytes);
  else
    memcpy(piece.to + last * size, rest, block);
}

HV_FN void brighten_typed(HvType type, gboolean saturates, const Edit *edit, int which, Piece piece,
                          gint64 ahead) {
  const Lanes lanes = lanes_from(edit, which, piece.first);
  const Lanes last_lanes = lanes_from(edit, which, piece.first + MAX(piece.count - HV_BLOCK, 0));
  const gint64 from_stride = edit->lines->from_stride, to_stride = edit->lines->to_stride;
  for (u32 line = 0; line <= piece.more; line++) {
    Piece own = {piece.from + line * from_stride, piece.to + line * to_stride,
                 .count = piece.count};
    brighten_line(type, saturates, &lanes, &last_lanes, own, ahead);
  }
}

static void brighten(const Edit *edit, int which, Piece piece, gint64 ahead) {
#define BRIGHTEN(type)                                                                             \
  HV_TYPE_SIZE(type) == 1 && edit->saturates                                                       \
      ? brighten_typed(type, TRUE, edit, which, piece, ahead)                                      \
      : brighten_typed(type, FALSE, edit, which, piece, ahead)
  HV_WITH_PIXEL_TYPE(edit->kind->type, BRIGHTEN);
}

/* Edits in place what lies in @which's region, in the row @y that begins at element @start. */
HV_FN void edit_row(const Edit *edit, int which, gint64 y, gint64 start, Piece piece,
                    gint64 stride) {
  const HvRect region = edit->regions[which % BOTH];
  gint64 left = MAX(start + region.x, piece.first);
  gint64 right = MIN(start + region.x + region.width, piece.first + piece.count);
  if (y < region.y || y >= region.y + region.height || left >= right)
    return;
  u8 *data = piece.to + (left - piece.first) * HV_TYPE_SIZE(edit->kind->type);
  brighten(edit, which, (Piece){data, data, left, right - left, piece.more}, ROWS_AHEAD * stride);
}

/* Of a piece that has been copied. */
HV_FN void edit_region(const Edit *edit, int which, u32 line, Piece piece) {
  const gint64 length = edit->lines->row_length;
  if (!edit->args->lines_are_images) {
    edit_row(edit, which, line, 0, piece, edit->lines->to_stride);
    return;
  }
  for (gint64 row = piece.first / length; row * length < piece.first + piece.count; row++)
    edit_row(edit, which, row % edit->args->height, row * length, piece,
             length * HV_TYPE_SIZE(edit->kind->type));
}

HV_FN void run_piece(const Edit *edit, u32 line, Piece piece) {
  if (!edit->args->partial) {
    brighten(edit, BOTH, piece, AHEAD);
    return;
  }
  if (piece.to != piece.from)
    memcpy(piece.to, piece.from, piece.count * HV_TYPE_SIZE(edit->kind->type));
  for (int which = edit->first_pass; which <= edit->last_pass; which++)
    edit_region(edit, which, line, piece);
}

static void change_layout(const Edit *edit, u32 line) {
  const HvLines *lines = edit->lines;
  const gboolean to_planar = edit->kind->change == HV_TO_PLANAR;
  const int size = HV_TYPE_SIZE(edit->kind->type);
  _Alignas(HV_VECTOR) u8 room[3][PIECE * sizeof(float)];
  u8 *const pieces[] = {room[0], room[1], room[2]};
  for (gint64 first = 0; first < lines->length; first += PIECE) {
    int count = (int)MIN(PIECE, lines->length - first);
    if (to_planar)
      hv_separate(size, lines->from + line * lines->from_stride + 3 * first * size, pieces, count);
    for (int c = 0; c < 3; c++) {
      Piece piece = {pieces[c], pieces[c], first, count, 0};
      if (to_planar)
        piece.to = lines[c].to + line * lines[c].to_stride + first * size;
      else
        piece.from = lines[c].from + line * lines[c].from_stride + first * size;
      run_piece(edit, line, piece);
    }
    if (!to_planar)
      hv_interleave(size, lines->to + line * lines->to_stride + 3 * first * size, pieces, count);
  }
}

/* Whether the rows of a plane can be taken for one. */
static gboolean is_one_line(const HvBrightnessKind *kind, const HvLines *lines) {
  gint64 bytes = lines->length * HV_TYPE_SIZE(kind->type);
  return lines->from_stride == bytes && lines->to_stride == bytes && lines->length % 4 == 0;
}

static Piece whole_lines(const HvLines *lines, u32 line, u32 count) {
  return (Piece){lines->from + line * lines->from_stride, lines->to + line * lines->to_stride, 0,
                 lines->length, count - 1};
}

static void run_lines(Edit *edit, const HvLines *lines) {
  const HvBrightnessArgs *args = edit->args;
  const gboolean is_plane = edit->kind->change == HV_SAME_LAYOUT && !args->lines_are_images;
  plan_edit(edit, lines, 0);
  if (is_plane && !args->partial) {
    Piece all = whole_lines(lines, 0, lines->count);
    if (is_one_line(edit->kind, lines))
      all = (Piece){all.from, all.to, .count = all.count * lines->count};
    brighten(edit, BOTH, all, AHEAD);
    return;
  }
  /* In place, nothing needs copying. */
  if (is_plane && lines->from == lines->to) {
    for (int which = edit->first_pass; which <= edit->last_pass; which++) {
      HvRect region = edit->regions[which % BOTH];
      if (region.height > 0)
        edit_row(edit, which, region.y, 0, whole_lines(lines, region.y, region.height),
                 lines->to_stride);
    }
    return;
  }
  for (u32 line = 0; line < lines->count; line++) {
    if (line > 0 && args->lines_are_images && args->table)
      plan_edit(edit, lines, line);
    if (edit->kind->change != HV_SAME_LAYOUT)
      change_layout(edit, line);
    else
      run_piece(edit, line, whole_lines(lines, line, 1));
  }
}

void HV_AT_LEVEL(hv_brightness_cpu)(const HvBrightnessKind *kind, const HvBrightnessArgs *args) {
  Edit edit = {.kind = kind, .args = args};
  for (int p = 0; p < (kind->change == HV_SAME_LAYOUT ? kind->planes : 1); p++) {
    if (args->lines[p].count > 0)
      run_lines(&edit, &args->lines[p]);
  }
}
