/* One total order on every type, as signed integer keys, so that no back end or launch shape can
 * disagree on a winner. -0 equals +0. Every NaN is the greatest, in the reversed order too. */
#pragma once

#include "values.h"

#define HV_DEFINE_KEY(name, Key, Bits)                                                             \
  HV_FN Key name(HvType type, int reversed, Bits bits) {                                           \
    const int spare = 8 * ((int)sizeof(Key) - HV_TYPE_SIZE(type)) & (8 * (int)sizeof(Key) - 1);    \
    const Bits sign = (Bits)1 << (8 * sizeof(Key) - 1);                                            \
    bits <<= spare;                                                                                \
    if (!HV_TYPE_IS_FLOAT(type))                                                                   \
      return (Key)((HV_TYPE_IS_SIGNED(type) ? bits : bits ^ sign) ^ (reversed ? ~(Bits)0 : 0));    \
    Key magnitude = (Key)(bits & ~sign);                                                           \
    if (magnitude > (Key)(HV_TYPE_INFINITY(type) << spare))                                        \
      return (Key)~sign;                                                                           \
    return ((Key)bits < 0) != reversed ? -magnitude : magnitude;                                   \
  }

HV_DEFINE_KEY(hv_key32, i32, u32) /* for types of up to four bytes */
HV_DEFINE_KEY(hv_key64, i64, u64)

/* Whether a key that comes later takes the lead. */
#define HV_OVERTAKES(key, best, last_wins) ((last_wins) ? (key) >= (best) : (key) > (best))
