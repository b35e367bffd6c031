/* Single elements of tensors and pictures: their bits, and the numbers that those stand for. Types
 * and sizes are meant to be constants where these are called, so that the branches fold away. */
#pragma once

#include "prelude.h"
#include "types.h"

#define HV_INFINITY hv_bits_float(0x7f800000)

typedef u16 HV_IN_BYTES HvStored16;
typedef u32 HV_IN_BYTES HvStored32;
typedef u64 HV_IN_BYTES HvStored64;

HV_FN u64 hv_load(const void *data, int size, i64 index) {
  return size == 1   ? ((const u8 *)data)[index]
         : size == 2 ? ((const HvStored16 *)data)[index]
         : size == 4 ? ((const HvStored32 *)data)[index]
                     : ((const HvStored64 *)data)[index];
}

HV_FN void hv_store(void *data, int size, i64 index, u64 bits) {
  if (size == 1)
    ((u8 *)data)[index] = (u8)bits;
  else if (size == 2)
    ((HvStored16 *)data)[index] = (u16)bits;
  else if (size == 4)
    ((HvStored32 *)data)[index] = (u32)bits;
  else
    ((HvStored64 *)data)[index] = bits;
}

/* Whole numbers below 2^23 to and from floats, by addition, which is quicker than conversion on
 * NVIDIA. Rounds half to even. */
HV_FN float hv_whole_float(u32 whole) {
  return hv_bits_float(0x4b000000 + whole) - 0x1p23f;
}

HV_FN u32 hv_round(float value) {
  return hv_float_bits(value + 0x1p23f) - 0x4b000000;
}

/* For magnitudes below 2^22. */
HV_FN i32 hv_round_signed(float value) {
  return (i32)hv_float_bits(value + 0x1.8p23f) - 0x4b400000;
}

HV_FN float hv_decode(HvType type, u64 bits) {
  union {
    u64 bits;
    double value;
  } wide = {bits};
  switch (type) {
  case HV_FLOAT16:
    return hv_half_float((u16)bits);
  case HV_BFLOAT16:
    return hv_bits_float((u32)bits << 16);
  case HV_FLOAT32:
    return hv_bits_float((u32)bits);
  case HV_FLOAT64:
    return (float)wide.value;
  default: {
    int spare = 64 - 8 * HV_TYPE_SIZE(type);
    return HV_TYPE_IS_SIGNED(type) ? (float)((i64)(bits << spare) >> spare) : (float)bits;
  }
  }
}

HV_FN float hv_load_float(const void *data, HvType type, i64 index) {
  return hv_decode(type, hv_load(data, HV_TYPE_SIZE(type), index));
}

/* A picture's value as an element of @type. An integer type takes a @value that fits it, where int8
 * holds pixels less 128. */
HV_FN u32 hv_encode_pixel(HvType type, float value) {
  u32 bits = hv_float_bits(value);
  switch (type) {
  case HV_FLOAT16:
    return hv_float_half(value);
  case HV_BFLOAT16:
    return value != value ? 0x7fc0 : (bits + 0x7fff + ((bits >> 16) & 1)) >> 16;
  case HV_FLOAT32:
    return bits;
  default:
    return hv_round(value) ^ (type == HV_INT8 ? 0x80 : 0);
  }
}

HV_FN float hv_decode_pixel(HvType type, u32 bits) {
  if (HV_TYPE_IS_FLOAT(type))
    return hv_decode(type, bits);
  return hv_whole_float(bits ^ (type == HV_INT8 ? 0x80 : 0));
}

/* e^x for x <= 0, within 2 ulp, and the same to the bit on every back end. 0 below e^-87. */
HV_FN float hv_exp(float x) {
  float bounded = HV_MAX(x, -87.0f);
  float shifted = fmaf(bounded, 1.44269504f, 0x1.8p23f), twos = shifted - 0x1.8p23f;
  float rest = fmaf(twos, 2.12194440e-4f, fmaf(twos, -0.693359375f, bounded));
  float sum = 1.0f / 5040;
  sum = fmaf(sum, rest, 1.0f / 720);
  sum = fmaf(sum, rest, 1.0f / 120);
  sum = fmaf(sum, rest, 1.0f / 24);
  sum = fmaf(sum, rest, 1.0f / 6);
  sum = fmaf(sum, rest, 0.5f);
  sum = fmaf(sum, rest, 1.0f);
  sum = fmaf(sum, rest, 1.0f);
  return x < -87.0f ? 0.0f : hv_bits_float(hv_float_bits(sum) + (hv_float_bits(shifted) << 23));
}
