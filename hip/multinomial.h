/* Draws from the weights in each row of [rows, classes].
 *
 * Weights become integers, scaled by a power of two so that a row's greatest has 40 bits. Sums of
 * up to 2^24 are then exact in any order, and every back end draws the same class. */
#pragma once

#include "classify.h"

typedef enum { HV_WEIGHTS_LOGITS, HV_WEIGHTS_PROBABILITIES, HV_WEIGHTS_CDF } HvWeights;

typedef struct {
  const u8 *from;
  i32 *to;       /* [rows, samples] */
  u64 *bad_rows; /* counts on */
  u64 seed, buffer;
  int classes, samples;
  HvWeights weights;
} HvMultinomialArgs;

/* The first two words of Philox4x32-10 as a fraction of 2^64, the first word being the upper. */
HV_FN u64 hv_philox(u64 key, u32 c0, u32 c1, u32 c2, u32 c3) {
  u32 k0 = (u32)key, k1 = (u32)(key >> 32);
  for (int round = 0; round < 10; round++) {
    u64 p0 = (u64)0xd2511f53u * c0, p1 = (u64)0xcd9e8d57u * c2;
    c0 = (u32)(p1 >> 32) ^ c1 ^ k0;
    c1 = (u32)p1;
    c2 = (u32)(p0 >> 32) ^ c3 ^ k1;
    c3 = (u32)p0;
    k0 += 0x9e3779b9u;
    k1 += 0xbb67ae85u;
  }
  return (u64)c0 << 32 | c1;
}

/* floor(u * total). The class drawn is the first whose cumulative weight exceeds it. */
HV_FN u64 hv_draw(const HvMultinomialArgs *args, u32 row, u32 sample, u64 total) {
  u64 u = hv_philox(args->seed, sample, row, (u32)args->buffer, (u32)(args->buffer >> 32));
  u64 u_low = (u32)u, u_high = u >> 32, total_low = (u32)total, total_high = total >> 32;
  u64 middle = u_high * total_low + (u_low * total_low >> 32);
  return u_high * total_high + (middle >> 32) + ((u_low * total_high + (u32)middle) >> 32);
}

/* The greatest of these in a row gives its top value, which is a NaN if any weight is negative. */
HV_FN u64 hv_weight_rank(const u8 *row, HvType type, HvWeights weights, int index) {
  float value = hv_load_float(row, type, index);
  float floor = weights == HV_WEIGHTS_CDF && index > 0 ? hv_load_float(row, type, index - 1) : 0.0f;
  return weights != HV_WEIGHTS_LOGITS && value < floor ? ~0ull : hv_rank(value, 0);
}

HV_FN int hv_can_draw(HvWeights weights, float top) {
  return fabsf(top) <= 0x1.fffffep127f && (weights == HV_WEIGHTS_LOGITS || top > 0.0f);
}

/* floor(@value * 2^n), for 0 <= @value <= @top, where n brings @top just below 2^40. */
HV_FN u64 hv_quantise(float value, float top) {
  u32 bits = hv_float_bits(value) & 0x7fffffff, top_exponent = hv_float_bits(top) >> 23;
  u32 exponent = bits >> 23, drop = HV_MAX(top_exponent, 1) - HV_MAX(exponent, 1);
  u64 mantissa = (bits & 0x7fffff) | (exponent ? 0x800000 : 0);
  return mantissa << 16 >> HV_MIN(drop, 63);
}

HV_FN u64 hv_weight(const u8 *row, HvType type, HvWeights weights, int index, float top) {
  float value = hv_load_float(row, type, index);
  if (weights == HV_WEIGHTS_LOGITS)
    return hv_quantise(hv_exp(value - top), 1.0f);
  if (weights == HV_WEIGHTS_CDF && index > 0)
    return hv_quantise(value, top) - hv_quantise(hv_load_float(row, type, index - 1), top);
  return hv_quantise(value, top);
}

/* The first of @count rising sums that exceeds @target. The last one does. */
HV_FN int hv_upper_bound(const u64 *sums, int count, u64 target) {
  int low = 0, high = count - 1;
  while (low < high) {
    int middle = (low + high) / 2;
    if (sums[middle] > target)
      high = middle;
    else
      low = middle + 1;
  }
  return low;
}
