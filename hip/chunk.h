/* Sixteen bytes in a thread's registers: the widest access to device memory. Device code only. */
#pragma once

#include "values.h"

#define HV_CHUNK 16

typedef struct __attribute__((aligned(HV_CHUNK), may_alias)) {
  u32 word[4];
} HvChunk;

HV_FN int hv_is_aligned(u64 addresses) {
  return addresses % HV_CHUNK == 0;
}

/* The widest pieces, of 16, 4 or 1 bytes, in which a chunk can be read out of @room bytes, at an
 * address or at several of them or-ed together. */
HV_FN int hv_piece(u64 addresses, i64 room) {
  return room >= HV_CHUNK && hv_is_aligned(addresses) ? HV_CHUNK : room >= HV_CHUNK + 4 ? 4 : 1;
}

HV_FN u32 hv_word_between(u32 low, u32 high, u32 bytes) {
  return (u32)(((u64)high << 32 | low) >> 8 * (bytes % 4));
}

/* Pieces of 4 are the five aligned words that hold the chunk: memory starts on a word, so the first
 * is inside it. With single bytes, those from @room on are left 0. */
HV_FN HvChunk hv_chunk_load_by(const u8 *from, int piece, i64 room) {
  if (piece == HV_CHUNK)
    return *(const HvChunk *)from;
  HvChunk chunk = {{0, 0, 0, 0}};
  u32 skew = (u64)from % 4, rest = (u32)HV_MIN(HV_MAX(room, 0), HV_CHUNK);
  HV_UNROLL
  for (u32 i = 0; i < HV_CHUNK; i++) {
    if (piece == 4 && i < 4)
      chunk.word[i] = hv_word_between((u32)hv_load(from - skew, 4, i),
                                      (u32)hv_load(from - skew, 4, i + 1), skew);
    else if (piece == 1 && i < rest)
      chunk.word[i / 4] |= (u32)from[i] << (8 * (i % 4));
  }
  return chunk;
}

/* These two take any address, and touch nothing from @room bytes on. */
HV_FN HvChunk hv_chunk_load(const u8 *from, i64 room) {
  int piece = hv_piece((u64)from, room);
  if (piece == HV_CHUNK)
    return hv_chunk_load_by(from, HV_CHUNK, room);
  return piece == 4 ? hv_chunk_load_by(from, 4, room) : hv_chunk_load_by(from, 1, room);
}

HV_FN void hv_chunk_store(u8 *to, i64 room, HvChunk chunk) {
  if (room >= HV_CHUNK && hv_is_aligned((u64)to)) {
    *(HvChunk *)to = chunk;
    return;
  }
  /* The aligned words that a whole chunk covers, and then the other bytes. */
  int head = (int)((0 - (u64)to) % 4), words = room < HV_CHUNK ? 0 : head ? 3 : 4;
  int rest = (int)HV_MIN(HV_MAX(room, 0), HV_CHUNK);
  HV_UNROLL
  for (int i = 0; i < 4; i++) {
    if (i < words)
      hv_store(to + head, 4, i, hv_word_between(chunk.word[i], chunk.word[(i + 1) % 4], head));
  }
  if (words == 4)
    return;
  HV_UNROLL
  for (int i = 0; i < HV_CHUNK; i++) {
    if (i < rest && (i < head || i >= head + 4 * words))
      to[i] = (u8)(chunk.word[i / 4] >> (8 * (i % 4)));
  }
}

/* Loads @count chunks that lie @step bytes apart, out of @room bytes. Where all are whole and
 * aligned there is no branch between the loads, which are then under way together. */
HV_FN void hv_chunks_load(HvChunk *chunks, int count, const u8 *from, int step, i64 room) {
  if (room >= (count - 1) * step + HV_CHUNK && hv_is_aligned((u64)from)) {
    HV_UNROLL
    for (int i = 0; i < count; i++)
      chunks[i] = *(const HvChunk *)(from + i * step);
  } else {
    HV_UNROLL
    for (int i = 0; i < count; i++)
      chunks[i] = hv_chunk_load(from + i * step, room - i * step);
  }
}

/* Element @index, of @size bytes. Both must be constants, or the chunk leaves the registers. */
HV_FN u64 hv_chunk_get(HvChunk chunk, int size, int index) {
  u32 word = chunk.word[index * size / 4];
  if (size == 8)
    return word | (u64)chunk.word[(2 * index + 1) % 4] << 32;
  return size == 1   ? hv_word_byte(word, index % 4)
         : size == 2 ? (word >> (16 * (index % 2))) & 0xffff
                     : word;
}

/* Fills in an element that is still 0. As a sum, it merges with hv_round()'s subtraction. */
HV_FN void hv_chunk_set(HvChunk *chunk, int size, int index, u64 bits) {
  chunk->word[index * size / 4] += (u32)bits << (8 * (index * size % 4));
  if (size == 8)
    chunk->word[(2 * index + 1) % 4] = (u32)(bits >> 32);
}
