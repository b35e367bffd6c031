/* ArgMax and ArgMin over the middle of [outer, length, inner]. */
#pragma once

#include "order.h"
#include "parts.h"

#define HV_ARGMAX_THREADS 256
#define HV_ARGMAX_TILE_THREADS 128
#define HV_ARGMAX_TILE_BYTES 16384

/* The longest slice of a strided axis: a narrow type's key and its place share a word. */
#define HV_ARGMAX_SLICE 0x10000

typedef struct {
  i64 key, index;
} HvLeader;

typedef struct {
  const u8 *from;
  u8 *to;
  HvParts parts; /* their scratch memory is HvLeader [outer, inner, parts] */
  i64 outer, length, inner;
  int slices; /* of a strided part, each for other threads of its block */
  i64 slice_length;
  int group; /* threads that share a contiguous part; or, with tiles, the rows of one */
} HvArgmaxArgs;
