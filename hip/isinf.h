/* IsInf and IsNaN. */
#pragma once

#include "values.h"

#define HV_ISINF_THREADS 256
#define HV_ISINF_CHUNKS 4 /* of 16 bytes, for each thread */

typedef struct {
  const u8 *from;
  u8 *to;
  u64 *found; /* counts on */
  i64 count;
  int positive, negative, nan; /* 1 for each kind that is looked for */
} HvIsinfArgs;

HV_FN int hv_is_flagged(const HvIsinfArgs *args, HvType type, u64 bits) {
  u64 sign = 1ull << (8 * HV_TYPE_SIZE(type) - 1), infinity = HV_TYPE_INFINITY(type);
  return ((args->positive != 0) & (bits == infinity)) |
         ((args->negative != 0) & (bits == (sign | infinity))) |
         ((args->nan != 0) & ((bits & ~sign) > infinity));
}
