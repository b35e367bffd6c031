/* ArgMax and ArgMin over the middle of [outer, length, inner]. */
#pragma once

#include "order.h"

#define HV_ARGMAX_THREADS 256
#define HV_ARGMAX_TILE_THREADS 128
#define HV_ARGMAX_TILE_BYTES 16384

/* The longest part of a strided axis: a narrow type's key and its place share a word. */
#define HV_ARGMAX_STRIDED_PART 0x10000

typedef struct {
  i64 key, index;
} HvLeader;

typedef struct {
  const u8 *from;
  u8 *to;
  HvLeader *leaders; /* [outer, inner, parts], where the axis is cut into more than one part */
  u32 *arrivals;     /* for each row that is cut: 0, to which the count of its parts returns */
  i64 outer, length, inner;
  i64 part_length; /* of a strided axis */
  int parts;
  int group; /* threads that share a contiguous part; or, with tiles, the rows of one */
} HvArgmaxArgs;
