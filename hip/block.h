/* Work that the threads of a block do together. Every thread must make the call. Device code only.
 */
#pragma once

#include "prelude.h"

/* Defines name(value, threads), which gives each thread all the block's values combined. */
#define HV_DEFINE_BLOCK_REDUCTION(name, Type, combine)                                             \
  HV_FN Type name(Type value, int threads) {                                                       \
    __shared__ Type parts[32];                                                                     \
    HV_UNROLL                                                                                      \
    for (int mask = 16; mask > 0; mask /= 2) {                                                     \
      Type other = hv_exchange(value, mask);                                                       \
      value = combine(value, other);                                                               \
    }                                                                                              \
    __syncthreads();                                                                               \
    if (threadIdx.x % 32 == 0)                                                                     \
      parts[threadIdx.x / 32] = value;                                                             \
    __syncthreads();                                                                               \
    value = parts[0];                                                                              \
    for (int part = 1; part < threads / 32; part++)                                                \
      value = combine(value, parts[part]);                                                         \
    return value;                                                                                  \
  }

#define HV_ADD(a, b) ((a) + (b))

HV_DEFINE_BLOCK_REDUCTION(hv_block_max, u64, HV_MAX)
HV_DEFINE_BLOCK_REDUCTION(hv_block_sum, float, HV_ADD)
