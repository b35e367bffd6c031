/* Draws from the weights in each row of [rows, classes].
 *
 * Weights become integers, scaled so that the greatest has 40 bits. Sums of up to 2^24 are then
 * exact in any order, and every back end draws the same class. A long row is always cut into
 * the same parts, each scaled by its own top, so that none waits for the others. */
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
  HvParts parts;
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

/* The greatest of these in a row is its top. A NaN or a negative weight makes that infinite. */
HV_FN float hv_checked_value(const u8 *row, HvType type, HvWeights weights, int index) {
  float value = hv_load_float(row, type, index),
        floor = weights == HV_WEIGHTS_LOGITS ? -HV_INFINITY : 0.0f;
  if (weights == HV_WEIGHTS_CDF && index > 0)
    floor = hv_load_float(row, type, index - 1);
  return value >= floor ? value : HV_INFINITY;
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

HV_FN u64 hv_scaled(HvWeights weights, float value, float top) {
  return weights == HV_WEIGHTS_LOGITS ? (u64)(hv_exp(value - top) * 0x1p39f)
                                      : hv_quantise(value, top);
}

HV_FN u64 hv_weight(const u8 *row, HvType type, HvWeights weights, int index, float top) {
  u64 weight = hv_scaled(weights, hv_load_float(row, type, index), top);
  if (weights == HV_WEIGHTS_CDF && index > 0)
    weight -= hv_quantise(hv_load_float(row, type, index - 1), top);
  return weight;
}

/* A part's top, and its weights' sum on that scale: 0 unless hv_can_draw() from it. */
typedef struct {
  u64 sum;
  float top;
} HvPartSum;

/* The sum on the scale of the row's @top. */
HV_FN u64 hv_part_weight(HvWeights weights, HvPartSum part, float top) {
  if (part.sum == 0)
    return 0;
  return (u64)((double)part.sum * ((double)hv_scaled(weights, part.top, top) /
                                   (double)hv_scaled(weights, part.top, part.top)));
}

/* From a @target that fell into part @found of the rising @sums of hv_part_weight(), to one on the
 * scale of that @part. */
HV_FN u64 hv_target_in_part(const u64 *sums, int found, HvPartSum part, u64 target) {
  u64 before = found > 0 ? sums[found - 1] : 0;
  u64 scaled =
      (u64)((double)(target - before) * ((double)part.sum / (double)(sums[found] - before)));
  return HV_MIN(scaled, part.sum - 1);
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
