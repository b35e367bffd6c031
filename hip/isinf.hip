/* Specialised by TYPE. */
#include "chunk.h"
#include "isinf.h"

#define SIZE HV_TYPE_SIZE(TYPE)
#define ELEMENTS (HV_CHUNK / SIZE)

HV_KERNEL(HV_ISINF_THREADS) flag_infinities(const HvIsinfArgs args) {
  __shared__ u32 total;
  if (threadIdx.x == 0)
    total = 0;
  __syncthreads();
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
    HV_UNROLL
    for (int e = 0; e < ELEMENTS; e++)
      flags |= hv_is_flagged(&args, TYPE, hv_chunk_get(chunks[i], SIZE, e)) ? 1ull << (8 * e) : 0;
    found += __popcll(flags);
    if (at + ELEMENTS <= rest) {
      hv_store(args.to + first + at, ELEMENTS, 0, flags);
    } else {
      HV_NO_UNROLL
      for (; at < rest; at++, flags >>= 8)
        args.to[first + at] = (u8)flags;
    }
  }
  atomicAdd(&total, found);
  __syncthreads();
  if (threadIdx.x == 0 && total > 0)
    atomicAdd(args.found, (u64)total);
}
