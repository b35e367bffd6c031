/* Sixteen bytes in a thread's registers: the widest access to device memory. Device code only. */
#pragma once

#include "values.h"

#define HV_CHUNK 16

typedef struct __attribute__((aligned(HV_CHUNK), may_alias)) {
  u32 word[4];
} HvChunk;

/* The widest piece, of 16, 4 or 1 bytes, that suits an address or several of them or-ed together.
 */
HV_FN int hv_alignment(u64 addresses) {
  return addresses % HV_CHUNK == 0 ? HV_CHUNK : addresses % 4 == 0 ? 4 : 1;
}

/* Reads in pieces of @piece bytes. With single bytes, those from @room on are left 0. */
HV_FN HvChunk hv_chunk_load_by(const u8 *from, int piece, i64 room) {
  if (piece == HV_CHUNK)
    return *(const HvChunk *)from;
  HvChunk chunk = {{0, 0, 0, 0}};
  HV_UNROLL
  for (int i = 0; i < HV_CHUNK; i++) {
    if (piece == 4 && i % 4 == 0)
      chunk.word[i / 4] = (u32)hv_load(from, 4, i / 4);
    else if (piece == 1 && i < room)
      chunk.word[i / 4] |= (u32)from[i] << (8 * (i % 4));
  }
  return chunk;
}

/* These two take any address, and touch no more than @room bytes. */
HV_FN HvChunk hv_chunk_load(const u8 *from, i64 room) {
  int piece = room < HV_CHUNK ? 1 : hv_alignment((u64)from);
  if (piece == HV_CHUNK)
    return hv_chunk_load_by(from, HV_CHUNK, room);
  return piece == 4 ? hv_chunk_load_by(from, 4, room) : hv_chunk_load_by(from, 1, room);
}

HV_FN void hv_chunk_store(u8 *to, i64 room, HvChunk chunk) {
  int piece = room < HV_CHUNK ? 1 : hv_alignment((u64)to);
  if (piece == HV_CHUNK) {
    *(HvChunk *)to = chunk;
  } else if (piece == 4) {
    HV_UNROLL
    for (int i = 0; i < 4; i++)
      hv_store(to, 4, i, chunk.word[i]);
  } else {
    HV_UNROLL
    for (int i = 0; i < HV_CHUNK; i++) {
      if (i < room)
        to[i] = (u8)(chunk.word[i / 4] >> (8 * (i % 4)));
    }
  }
}

/* Loads @count chunks that lie @step bytes apart, out of @room bytes. Where all are whole and
 * aligned there is no branch between the loads, which are then under way together. */
HV_FN void hv_chunks_load(HvChunk *chunks, int count, const u8 *from, int step, i64 room) {
  if (room >= (count - 1) * step + HV_CHUNK && hv_alignment((u64)from) == HV_CHUNK) {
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
