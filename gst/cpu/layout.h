/* Moves pixels of three channels between the packed and the planar layout. */
#pragma once

#include "cpu/vector.h"

HV_FN void hv_interleave_sized(int size, u8 *restrict packed, const u8 *restrict first,
                               const u8 *restrict second, const u8 *restrict third, i64 count) {
  i64 i = 0;
  for (; size == 1 && i + HV_VECTOR <= count; i += HV_VECTOR)
    hv_interleave_bytes(packed + 3 * i, first + i, second + i, third + i);
  for (; i < count; i++) {
    hv_store(packed, size, 3 * i, hv_load(first, size, i));
    hv_store(packed, size, 3 * i + 1, hv_load(second, size, i));
    hv_store(packed, size, 3 * i + 2, hv_load(third, size, i));
  }
}

HV_FN void hv_separate_sized(int size, const u8 *restrict packed, u8 *restrict first,
                             u8 *restrict second, u8 *restrict third, i64 count) {
  for (i64 i = 0; i < count; i++) {
    hv_store(first, size, i, hv_load(packed, size, 3 * i));
    hv_store(second, size, i, hv_load(packed, size, 3 * i + 1));
    hv_store(third, size, i, hv_load(packed, size, 3 * i + 2));
  }
}

#define HV_WITH_SIZE(size, function, ...)                                                          \
  ((size) == 1   ? function(1, __VA_ARGS__)                                                        \
   : (size) == 2 ? function(2, __VA_ARGS__)                                                        \
                 : function(4, __VA_ARGS__))

static inline void hv_interleave(int size, u8 *packed, u8 *const planar[3], int count) {
  HV_WITH_SIZE(size, hv_interleave_sized, packed, planar[0], planar[1], planar[2], count);
}

static inline void hv_separate(int size, const u8 *packed, u8 *const planar[3], int count) {
  HV_WITH_SIZE(size, hv_separate_sized, packed, planar[0], planar[1], planar[2], count);
}
