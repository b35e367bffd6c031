/* A long row is cut into parts, with a block for each along blockIdx.y. The blocks leave their
 * findings in scratch memory, and the one that finishes last settles the row. */
#pragma once

#include "prelude.h"

#define HV_ROW_THREADS 256 /* of a block that takes a row of classes, or a part of one */

typedef struct {
  u64 *scratch;
  u32 *arrivals; /* for each row: 0, to which the count of its parts returns */
  int count;     /* with 1, there is neither of the above */
} HvParts;

/* The elements from @first up to, but without, @end. */
typedef struct {
  int first, end;
} HvStretch;

HV_FN HvStretch hv_part_of(int length, int parts, int part) {
  int each = HV_DIV_UP(length, parts);
  HvStretch stretch = {part * each, HV_MIN((part + 1) * each, length)};
  return stretch;
}

#ifdef HV_ON_DEVICE

/* Every thread calls this once the block has written its findings. Those of the other blocks must
 * then be read as volatile. */
HV_FN int hv_is_last_part(const HvParts *parts, i64 row) {
  __shared__ int is_last;
  __syncthreads();
  if (threadIdx.x == 0) {
    __threadfence();
    is_last = atomicInc(&parts->arrivals[row], parts->count - 1) == (u32)parts->count - 1;
    __threadfence();
  }
  __syncthreads();
  return is_last;
}

#endif
