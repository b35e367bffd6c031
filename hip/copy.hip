/* blockIdx.y is the copy. */
#include "chunk.h"
#include "copy.h"

HV_KERNEL(HV_COPY_THREADS) copy(const HvCopyArgs args) {
  const HvCopy own = args.copies[blockIdx.y];
  i64 first = ((i64)blockIdx.x * HV_COPY_CHUNKS * HV_COPY_THREADS + threadIdx.x) * HV_CHUNK;
  HvChunk chunks[HV_COPY_CHUNKS];
  hv_chunks_load(chunks, HV_COPY_CHUNKS, own.from + first, HV_COPY_THREADS * HV_CHUNK,
                 own.bytes - first);
  HV_UNROLL
  for (int i = 0; i < HV_COPY_CHUNKS; i++) {
    i64 at = first + i * HV_COPY_THREADS * HV_CHUNK;
    if (at < own.bytes)
      hv_chunk_store(own.to + at, own.bytes - at, chunks[i]);
  }
}
