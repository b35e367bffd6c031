/* Specialised by TYPE and SHIFT. */
#include "brightness.h"
#include "chunk.h"

#define SIZE HV_TYPE_SIZE(TYPE)
#define ELEMENTS (HV_CHUNK / SIZE)

/* The chunk that a thread's index stands for. The lines have fewer than 2^32 chunks in all. */
typedef struct {
  u32 line, chunk;
  int skew; /* elements by which it starts late */
} Place;

/* Each line has @spare chunks after its last. */
HV_FN Place find_place(const HvLines *lines, u32 index, int spare) {
  u32 chunks = (u32)HV_DIV_UP((u64)lines->length, ELEMENTS) + spare;
  u32 line = lines->count == 1 ? index >= chunks : index / chunks;
  Place place = {line, index - line * chunks, 0};
  return place;
}

/* The bytes that the line has from @place on. */
HV_FN i64 room_at(const HvLines *lines, Place place) {
  return place.line < lines->count
             ? (lines->length - place.skew) * SIZE - (i64)place.chunk * HV_CHUNK
             : 0;
}

HV_FN int is_aligned(const HvLines *lines) {
  return hv_is_aligned((u64)lines->from | (u64)lines->to | lines->from_stride | lines->to_stride);
}

HV_FN u32 bits_below(int element) {
  return (1u << HV_MIN(HV_MAX(element, 0), ELEMENTS)) - 1;
}

/* A bit for each element of the chunk that lies in the region. */
HV_FN u32 inside_region(const HvBrightnessArgs *args, const HvLines *lines, Place place) {
  HvRect region = hv_line_levels(args, place.line).region;
  u32 element = place.chunk * ELEMENTS + place.skew, inside = 0, chroma = 0;
  int y = args->lines_are_images ? element / lines->row_length % args->height : place.line;
  HV_UNROLL
  for (int i = 0; i < 4; i++)
    chroma |= lines->role[i] == HV_ROLE_CHROMA ? 0x1111 << i : 0;
  /* From the start of the chunk's first row, through each that it touches. */
  HV_NO_UNROLL
  for (int row = -(int)(element % lines->row_length); row < ELEMENTS; row += lines->row_length) {
    HV_UNROLL
    for (int role = HV_ROLE_LEVEL; role <= HV_ROLE_CHROMA; role++) {
      HvRect r = hv_scaled_region(args, &args->scale[role], region);
      if (y >= r.y && y < r.y + r.height)
        inside |= bits_below(row + (r.x + r.width) * lines->step[role]) &
                  ~bits_below(row + r.x * lines->step[role]) &
                  (role == HV_ROLE_CHROMA ? chroma : ~chroma);
    }
    y = y + 1 == args->height ? 0 : y + 1;
  }
  return inside;
}

/* What is done to the elements of a line, by their place modulo 4. */
typedef struct {
  float alpha[4], offset[4];
} Pattern;

HV_FN Pattern pattern_of(const HvBrightnessArgs *args, const HvLines *lines, u32 line) {
  HvLevels levels = hv_line_levels(args, line);
  float level = hv_brightness_offset(&args->scale[0], &levels);
  float chroma = hv_brightness_offset(&args->scale[1], &levels);
  Pattern pattern;
  HV_UNROLL
  for (int i = 0; i < 4; i++) {
    int role = lines->role[i];
    pattern.alpha[i] = role == HV_ROLE_KEPT ? 1.0f : levels.alpha;
    pattern.offset[i] = role == HV_ROLE_KEPT ? 0.0f : role == HV_ROLE_CHROMA ? chroma : level;
  }
  return pattern;
}

HV_FN u32 brighten(const HvBrightnessArgs *args, const Pattern *pattern, u32 inside, int index,
                   u64 bits) {
  u32 result = hv_brighten(TYPE, SHIFT, (u32)bits, pattern->alpha[index % 4],
                           pattern->offset[index % 4], args->low, args->high);
  return (inside >> index) & 1 ? result : (u32)bits;
}

HV_FN HvChunk brighten_chunk(const HvBrightnessArgs *args, const Pattern *pattern, u32 inside,
                             HvChunk chunk) {
  HvChunk result = {{0, 0, 0, 0}};
  HV_UNROLL
  for (int i = 0; i < ELEMENTS; i++)
    hv_chunk_set(&result, SIZE, i,
                 brighten(args, pattern, inside, i, hv_chunk_get(chunk, SIZE, i)));
  return result;
}

#define AT(side, lines, place, chunks)                                                             \
  ((lines)->side + (place).line * (lines)->side##_stride +                                         \
   ((u64)(place).chunk * HV_CHUNK + (place).skew * SIZE) * (chunks))

/* Keeps the layout, and so may work in place. blockIdx.y is the plane. */
HV_FN void keep_layout(const HvBrightnessArgs *args) {
  const HvLines lines = args->lines[blockIdx.y];
  u32 first = blockIdx.x * HV_BRIGHTNESS_CHUNKS * HV_BRIGHTNESS_THREADS + threadIdx.x;
  Place places[HV_BRIGHTNESS_CHUNKS];
  int plain = !args->partial && is_aligned(&lines);
  HV_UNROLL
  for (int i = 0; i < HV_BRIGHTNESS_CHUNKS; i++) {
    places[i] = find_place(&lines, first + i * HV_BRIGHTNESS_THREADS, 0);
    plain &= places[i].line < lines.count && places[i].chunk < (u32)(lines.length / ELEMENTS);
  }
  /* Whole chunks that are all treated alike are loaded together. */
  if (plain && (!args->table || !args->lines_are_images ||
                places[0].line == places[HV_BRIGHTNESS_CHUNKS - 1].line)) {
    HvChunk chunks[HV_BRIGHTNESS_CHUNKS];
    HV_UNROLL
    for (int i = 0; i < HV_BRIGHTNESS_CHUNKS; i++)
      chunks[i] = *(const HvChunk *)AT(from, &lines, places[i], 1);
    Pattern pattern = pattern_of(args, &lines, places[0].line);
    HV_UNROLL
    for (int i = 0; i < HV_BRIGHTNESS_CHUNKS; i++)
      *(HvChunk *)AT(to, &lines, places[i], 1) = brighten_chunk(args, &pattern, ~0u, chunks[i]);
    return;
  }
  HV_NO_UNROLL
  for (int i = 0; i < HV_BRIGHTNESS_CHUNKS; i++) {
    Place place = find_place(&lines, first + i * HV_BRIGHTNESS_THREADS, 0);
    i64 room = room_at(&lines, place);
    if (room <= 0)
      return;
    HvChunk chunk = hv_chunk_load(AT(from, &lines, place, 1), room);
    Pattern pattern = pattern_of(args, &lines, place.line);
    u32 inside = args->partial ? inside_region(args, &lines, place) : ~0u;
    hv_chunk_store(AT(to, &lines, place, 1), room, brighten_chunk(args, &pattern, inside, chunk));
  }
}

/* A thread takes a chunk of each channel, which is three chunks in a row on the packed side.
 * @plain promises that all six are whole and aligned, and inside the region. */
HV_FN void change_chunks(const HvBrightnessArgs *args, int to_planar, int plain, Place place,
                         i64 room) {
  HvChunk from[3], to[3] = {{{0, 0, 0, 0}}, {{0, 0, 0, 0}}, {{0, 0, 0, 0}}};
  HV_UNROLL
  for (int c = 0; c < 3; c++) {
    const u8 *at = to_planar ? AT(from, &args->lines[0], place, 3) + c * HV_CHUNK
                             : AT(from, &args->lines[c], place, 1);
    from[c] = plain ? *(const HvChunk *)at
                    : hv_chunk_load(at, to_planar ? 3 * room - c * HV_CHUNK : room);
  }
  Pattern pattern = pattern_of(args, &args->lines[0], place.line);
  u32 inside = !plain && args->partial ? inside_region(args, &args->lines[0], place) : ~0u;
  HV_UNROLL
  for (int i = 0; i < 3 * ELEMENTS; i++) {
    int c = i % 3, pixel = i / 3;
    u64 bits = to_planar ? hv_chunk_get(from[i / ELEMENTS], SIZE, i % ELEMENTS)
                         : hv_chunk_get(from[c], SIZE, pixel);
    hv_chunk_set(&to[to_planar ? c : i / ELEMENTS], SIZE, to_planar ? pixel : i % ELEMENTS,
                 brighten(args, &pattern, inside, pixel, bits));
  }
  HV_UNROLL
  for (int c = 0; c < 3; c++) {
    u8 *at = to_planar ? AT(to, &args->lines[c], place, 1)
                       : AT(to, &args->lines[0], place, 3) + c * HV_CHUNK;
    if (plain)
      *(HvChunk *)at = to[c];
    else
      hv_chunk_store(at, to_planar ? room : 3 * room - c * HV_CHUNK, to[c]);
  }
}

HV_FN void change_layout(const HvBrightnessArgs *args, int to_planar) {
  const HvLines *lines = args->lines;
  Place place = find_place(lines, blockIdx.x * HV_BRIGHTNESS_THREADS + threadIdx.x, !to_planar);
  i64 room = room_at(lines, place);
  /* Stores of 48 bytes are slow unless aligned, so the spare chunk takes the pixels before the
   * first such address. 11 is the inverse of 3, modulo 16. */
  if (!to_planar && place.line < lines->count) {
    int head = (int)((0 - (u64)(lines->to + place.line * lines->to_stride)) / SIZE * 11 % ELEMENTS);
    int is_spare = room <= 0;
    place.chunk = is_spare ? 0 : place.chunk;
    place.skew = is_spare ? 0 : head;
    room = is_spare ? HV_MIN(head, lines->length) * SIZE : room_at(lines, place);
  }
  if (!args->partial && room >= HV_CHUNK && is_aligned(lines) && is_aligned(lines + 1) &&
      is_aligned(lines + 2))
    change_chunks(args, to_planar, 1, place, room);
  else if (room > 0)
    change_chunks(args, to_planar, 0, place, room);
}

HV_KERNEL(HV_BRIGHTNESS_THREADS) brightness(const HvBrightnessArgs args) {
  keep_layout(&args);
}

HV_KERNEL(HV_BRIGHTNESS_THREADS) brightness_to_planar(const HvBrightnessArgs args) {
  change_layout(&args, 1);
}

HV_KERNEL(HV_BRIGHTNESS_THREADS) brightness_to_packed(const HvBrightnessArgs args) {
  change_layout(&args, 0);
}
