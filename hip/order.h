/* One total order on every type, as integer keys, so that no back end or launch shape can disagree
 * on a winner. -0 equals +0. Every NaN is the greatest, in the reversed order too. */
#pragma once

#include "values.h"

/* Gives each lane of @bits, of @lane bytes with an element at its top, an unsigned key. No sum
 * carries from one lane into the next. */
#define HV_DEFINE_KEYS(name, Bits, spread_signs)                                                   \
  HV_FN Bits name(HvType type, int reversed, int lane, Bits bits) {                                \
    const Bits ones = ~(Bits)0 / (~(Bits)0 >> (8 * ((int)sizeof(Bits) - lane)));                   \
    const Bits signs = ones << (8 * lane - 1);                                                     \
    if (!HV_TYPE_IS_FLOAT(type))                                                                   \
      return bits ^ (HV_TYPE_IS_SIGNED(type) ? signs : 0) ^ (reversed ? ~(Bits)0 : 0);             \
    const int spare = 8 * HV_MAX(lane - HV_TYPE_SIZE(type), 0);                                    \
    const Bits nan_room = ~signs - ones * (Bits)(HV_TYPE_INFINITY(type) << spare);                 \
    Bits falls = spread_signs(bits, lane) ^ (reversed ? ~(Bits)0 : 0);                             \
    Bits up = bits & ~signs & ~falls, down = bits & ~signs & falls;                                \
    return (signs + up - down) | spread_signs(up + down + nan_room, lane);                         \
  }

#define HV_SPREAD_SIGN(bits, lane) ((u64)((i64)(bits) >> 63))

HV_DEFINE_KEYS(hv_keys32, u32, hv_spread_signs)
HV_DEFINE_KEYS(hv_keys64, u64, HV_SPREAD_SIGN)

/* The signed key of one element, of up to four bytes or of eight. */
HV_FN i32 hv_key32(HvType type, int reversed, u32 bits) {
  int spare = 8 * HV_MAX(4 - HV_TYPE_SIZE(type), 0);
  return (i32)(hv_keys32(type, reversed, 4, bits << spare) ^ 0x80000000u);
}

/* The float of up to four bytes that has @key, in the order that is not reversed. */
HV_FN float hv_key_value(HvType type, i32 key) {
  u32 bits = key < 0 ? (0u - (u32)key) | 0x80000000u : (u32)key;
  return hv_decode(type, bits >> 8 * HV_MAX(4 - HV_TYPE_SIZE(type), 0));
}

HV_FN i64 hv_key64(HvType type, int reversed, u64 bits) {
  return (i64)(hv_keys64(type, reversed, 8, bits << (64 - 8 * HV_TYPE_SIZE(type))) ^ 1ull << 63);
}

/* Whether a key that comes later takes the lead. */
#define HV_OVERTAKES(key, best, last_wins) ((last_wins) ? (key) >= (best) : (key) > (best))
