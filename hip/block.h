/* Work that the threads of a block do together. Every thread must call. Device code only. */
#pragma once

#include "prelude.h"

HV_FN u64 hv_wide_max_of_32(u64 value) {
  u32 high = hv_max_of_32((u32)(value >> 32));
  return (u64)high << 32 | hv_max_of_32(value >> 32 == high ? (u32)value : 0);
}

HV_FN float hv_sum_of_32(float value) {
  HV_UNROLL
  for (int mask = 16; mask > 0; mask /= 2)
    value += hv_exchange(value, mask);
  return value;
}

/* Defines name(value), which gives each thread all the block's values combined. */
#define HV_DEFINE_BLOCK_REDUCTION(name, Type, of_32)                                               \
  HV_FN Type name(Type value) {                                                                    \
    __shared__ Type parts[32];                                                                     \
    value = of_32(value);                                                                          \
    __syncthreads();                                                                               \
    if (threadIdx.x % 32 == 0)                                                                     \
      parts[threadIdx.x / 32] = value;                                                             \
    __syncthreads();                                                                               \
    return of_32(threadIdx.x % 32 < blockDim.x / 32 ? parts[threadIdx.x % 32] : 0);                \
  }

HV_DEFINE_BLOCK_REDUCTION(hv_block_max, u64, hv_wide_max_of_32)
HV_DEFINE_BLOCK_REDUCTION(hv_block_sum, float, hv_sum_of_32)

/* The sum of @value over the threads up to this one, among 32 in a row. */
HV_FN u64 hv_prefix_of_32(u64 value) {
  u64 total = value;
  HV_UNROLL
  for (int mask = 1; mask < 32; mask *= 2) {
    u64 other = hv_exchange(total, mask);
    value += threadIdx.x & mask ? other : 0;
    total += other;
  }
  return value;
}
