/* Specialised by TYPE and SHIFT. */
#include "brightness.h"
#include "chunk.h"

#define SIZE HV_TYPE_SIZE(TYPE)
#define ELEMENTS (HV_CHUNK / SIZE)

/* The chunk that a thread's @index stands for. */
typedef struct {
  u32 line;
  i64 element, room; /* its first element in the line, and the bytes that the line has from there */
} Place;

HV_FN Place find_place(const HvLines *lines, u64 index) {
  u64 chunks = HV_DIV_UP((u64)lines->length, ELEMENTS);
  /* Several lines have fewer than 2^32 chunks between them, by the limit on a tensor's size. */
  u32 line = lines->count == 1 ? 0 : (u32)index / (u32)chunks;
  i64 element = (i64)(index - line * chunks) * ELEMENTS;
  Place place = {line, element,
                 index < chunks * lines->count ? (lines->length - element) * SIZE : 0};
  return place;
}

/* A bit for each element of the chunk that lies in the region. */
HV_FN u32 inside_region(const HvBrightnessArgs *args, const HvLines *lines, Place place,
                        HvRect region) {
  HvRect level = hv_scaled_region(args, &args->scale[0], region);
  HvRect chroma = hv_scaled_region(args, &args->scale[1], region);
  int at = (u32)place.element % lines->row_length, y = place.line;
  if (args->lines_are_images)
    y = (u32)place.element / lines->row_length % args->height;
  u32 inside = 0;
  HV_UNROLL
  for (int i = 0; i < ELEMENTS; i++) {
    int is_chroma = lines->role[i % 4] == HV_ROLE_CHROMA;
    HvRect r = is_chroma ? chroma : level;
    int step = is_chroma ? lines->step[1] : lines->step[0];
    inside |=
        (u32)(at >= r.x * step && at < (r.x + r.width) * step && y >= r.y && y < r.y + r.height)
        << i;
    if (++at == lines->row_length) {
      at = 0;
      y = y + 1 == args->height ? 0 : y + 1;
    }
  }
  return inside;
}

HV_FN HvChunk brighten_chunk(const HvBrightnessArgs *args, const HvLines *lines, Place place,
                             HvChunk chunk) {
  HvLevels levels = hv_line_levels(args, place.line);
  float level = hv_brightness_offset(&args->scale[0], &levels);
  float chroma = hv_brightness_offset(&args->scale[1], &levels);
  HvChunk result = {{0, 0, 0, 0}};
  HV_UNROLL
  for (int i = 0; i < ELEMENTS; i++) {
    int role = lines->role[i % 4];
    float offset = role == HV_ROLE_KEPT ? 0.0f : role == HV_ROLE_CHROMA ? chroma : level;
    hv_chunk_set(&result, SIZE, i,
                 hv_brighten(TYPE, SHIFT, (u32)hv_chunk_get(chunk, SIZE, i),
                             role == HV_ROLE_KEPT ? 1.0f : levels.alpha, offset, args->low,
                             args->high));
  }
  if (!args->partial)
    return result;

  u32 inside = inside_region(args, lines, place, levels.region);
  HvChunk mixed = {{0, 0, 0, 0}};
  HV_UNROLL
  for (int i = 0; i < ELEMENTS; i++)
    hv_chunk_set(&mixed, SIZE, i,
                 (inside >> i) & 1 ? hv_chunk_get(result, SIZE, i) : hv_chunk_get(chunk, SIZE, i));
  return mixed;
}

/* Keeps the layout, and so may work in place. blockIdx.y is the plane. */
HV_KERNEL(HV_BRIGHTNESS_THREADS) brightness(const HvBrightnessArgs args) {
  const HvLines lines = args.lines[blockIdx.y];
  Place places[HV_BRIGHTNESS_CHUNKS];
  HvChunk chunks[HV_BRIGHTNESS_CHUNKS];
  HV_UNROLL
  for (int i = 0; i < HV_BRIGHTNESS_CHUNKS; i++) {
    u64 index = ((u64)blockIdx.x * HV_BRIGHTNESS_CHUNKS + i) * HV_BRIGHTNESS_THREADS + threadIdx.x;
    Place place = places[i] = find_place(&lines, index);
    chunks[i] = hv_chunk_load(lines.from + place.line * lines.from_stride + place.element * SIZE,
                              place.room);
  }
  HV_UNROLL
  for (int i = 0; i < HV_BRIGHTNESS_CHUNKS; i++) {
    Place place = places[i];
    if (place.room > 0)
      hv_chunk_store(lines.to + place.line * lines.to_stride + place.element * SIZE, place.room,
                     brighten_chunk(&args, &lines, place, chunks[i]));
  }
}

/* A thread takes a chunk of each channel, which is three chunks in a row on the packed side. */
HV_FN void change_layout(const HvBrightnessArgs *args, int to_planar) {
  Place place = find_place(&args->lines[0], (u64)blockIdx.x * HV_BRIGHTNESS_THREADS + threadIdx.x);
  if (place.room <= 0)
    return;
  i64 planar = place.element * SIZE;
  HvChunk from[3], to[3] = {{{0, 0, 0, 0}}, {{0, 0, 0, 0}}, {{0, 0, 0, 0}}};
  HV_UNROLL
  for (int c = 0; c < 3; c++) {
    const u8 *line = args->lines[c].from + place.line * args->lines[c].from_stride;
    from[c] = to_planar
                  ? hv_chunk_load(line + 3 * planar + c * HV_CHUNK, 3 * place.room - c * HV_CHUNK)
                  : brighten_chunk(args, &args->lines[0], place,
                                   hv_chunk_load(line + planar, place.room));
  }
  HV_UNROLL
  for (int c = 0; c < 3; c++) {
    HV_UNROLL
    for (int i = 0; i < ELEMENTS; i++) {
      int chunk = (3 * i + c) / ELEMENTS, element = (3 * i + c) % ELEMENTS;
      if (to_planar)
        hv_chunk_set(&to[c], SIZE, i, hv_chunk_get(from[chunk], SIZE, element));
      else
        hv_chunk_set(&to[chunk], SIZE, element, hv_chunk_get(from[c], SIZE, i));
    }
  }
  HV_UNROLL
  for (int c = 0; c < 3; c++) {
    u8 *line = args->lines[c].to + place.line * args->lines[c].to_stride;
    if (to_planar)
      hv_chunk_store(line + planar, place.room,
                     brighten_chunk(args, &args->lines[0], place, to[c]));
    else
      hv_chunk_store(line + 3 * planar + c * HV_CHUNK, 3 * place.room - c * HV_CHUNK, to[c]);
  }
}

HV_KERNEL(HV_BRIGHTNESS_THREADS) brightness_to_planar(const HvBrightnessArgs args) {
  change_layout(&args, 1);
}

HV_KERNEL(HV_BRIGHTNESS_THREADS) brightness_to_packed(const HvBrightnessArgs args) {
  change_layout(&args, 0);
}
