/* Specialised by TYPE. */
#include "block.h"
#include "chunk.h"
#include "isinf.h"

#define SIZE HV_TYPE_SIZE(TYPE)
#define ELEMENTS (HV_CHUNK / SIZE)

/* A word at a time: only an exponent of all ones carries into the sign when 1 is added to it. */
HV_FN int is_finite(HvChunk chunk) {
  const u32 lanes = SIZE == 2 ? 0x10001 : 1, signs = SIZE == 2 ? 0x80008000 : 0x80000000;
  const u32 exponents = lanes * (u32)(HV_TYPE_INFINITY(TYPE) >> (SIZE == 8 ? 32 : 0));
  u32 carries = 0;
  HV_UNROLL
  for (int i = SIZE == 8; i < 4; i += 1 + (SIZE == 8))
    carries |= (chunk.word[i] & exponents) + (signs - exponents);
  return !(carries & signs);
}

HV_KERNEL(HV_ISINF_THREADS) flag_infinities(const HvIsinfArgs args) {
  i64 first = ((i64)blockIdx.x * HV_ISINF_CHUNKS * HV_ISINF_THREADS + threadIdx.x) * ELEMENTS;
  int rest = (int)HV_MIN(args.count - first, HV_ISINF_CHUNKS * HV_ISINF_THREADS * ELEMENTS);
  HvChunk chunks[HV_ISINF_CHUNKS];
  hv_chunks_load(chunks, HV_ISINF_CHUNKS, args.from + first * SIZE, HV_ISINF_THREADS * HV_CHUNK,
                 rest * SIZE);

  u32 found = 0;
  HV_UNROLL
  for (int i = 0; i < HV_ISINF_CHUNKS; i++) {
    int at = i * HV_ISINF_THREADS * ELEMENTS;
    u64 flags = 0;
    if (!is_finite(chunks[i])) {
      HV_UNROLL
      for (int e = 0; e < ELEMENTS; e++) {
        u32 flag = hv_is_flagged(&args, TYPE, hv_chunk_get(chunks[i], SIZE, e));
        flags |= (u64)flag << (8 * e);
        found += flag;
      }
    }
    if (at + ELEMENTS <= rest) {
      hv_store(args.to + first + at, ELEMENTS, 0, flags);
    } else {
      HV_NO_UNROLL
      for (; at < rest; at++, flags >>= 8)
        args.to[first + at] = (u8)flags;
    }
  }
  found = (u32)hv_block_sum((float)found);
  if (threadIdx.x == 0 && found > 0)
    atomicAdd(args.found, (u64)found);
}
