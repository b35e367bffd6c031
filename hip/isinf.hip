/* Specialised by TYPE. */
#include "block.h"
#include "chunk.h"
#include "isinf.h"

#define SIZE HV_TYPE_SIZE(TYPE)
#define ELEMENTS (HV_CHUNK / SIZE)

HV_KERNEL(HV_ISINF_THREADS) flag_infinities(const HvIsinfArgs args) {
  i64 first = ((i64)blockIdx.x * HV_ISINF_CHUNKS * HV_ISINF_THREADS + threadIdx.x) * ELEMENTS;
  HvChunk chunks[HV_ISINF_CHUNKS];
  hv_chunks_load(chunks, HV_ISINF_CHUNKS, args.from + first * SIZE, HV_ISINF_THREADS * HV_CHUNK,
                 (args.count - first) * SIZE);

  u32 found = 0;
  HV_UNROLL
  for (int i = 0; i < HV_ISINF_CHUNKS; i++) {
    i64 at = first + i * HV_ISINF_THREADS * ELEMENTS;
    u64 flags = 0;
    HV_UNROLL
    for (int e = 0; e < ELEMENTS; e++) {
      u32 flag = hv_is_flagged(&args, TYPE, hv_chunk_get(chunks[i], SIZE, e));
      flags |= (u64)flag << (8 * e);
      found += flag;
    }
    if (at + ELEMENTS <= args.count) {
      hv_store(args.to + at, ELEMENTS, 0, flags);
    } else {
      HV_NO_UNROLL
      for (; at < args.count; at++, flags >>= 8)
        args.to[at] = (u8)flags;
    }
  }

  float in_block = hv_block_sum((float)found, HV_ISINF_THREADS);
  if (threadIdx.x == 0 && in_block > 0.0f)
    atomicAdd(args.found, (u64)in_block);
}
