/* Activation and top-k over each row of [rows, classes]. */
#pragma once

#include "order.h"
#include "parts.h"

/* That a block settles at a time. A row is cut into parts only if it needs no more. */
#define HV_CLASSIFY_PLACES 128

/* Only a long row gains by being cut. A part then has about @each classes for each thread, and the
 * block that settles the row has a thread for each part. */
#define HV_MOST_PARTS(classes, each)                                                               \
  ((classes) <= 16 * HV_ROW_THREADS                                                                \
       ? 1                                                                                         \
       : HV_MIN(HV_DIV_UP(classes, (each) * HV_ROW_THREADS), HV_ROW_THREADS))

/* What turns a model's output into scores. */
typedef enum {
  HV_ACTIVATION_AUTO, /* only as a property's value */
  HV_ACTIVATION_SOFTMAX,
  HV_ACTIVATION_SIGMOID,
  HV_ACTIVATION_NONE,
} HvActivation;

typedef struct {
  int index; /* -1 throughout a row that has no scores */
  float score;
} HvScore;

typedef struct {
  const u8 *from;
  HvScore *to; /* [rows, k], the best first */
  int classes, k;
  HvActivation activation;
  HvParts parts;
} HvClassifyArgs;

/* Greater for a greater value, and then for a lower index. Never 0. */
HV_FN u64 hv_rank(float value, int index) {
  return (u64)((u32)hv_key32(HV_FLOAT32, 0, hv_float_bits(value)) ^ 0x80000000u) << 32 |
         ~(u32)index;
}

HV_FN int hv_rank_index(u64 rank) {
  return (int)~(u32)rank;
}

HV_FN float hv_rank_value(u64 rank) {
  return hv_key_value(HV_FLOAT32, (i32)((u32)(rank >> 32) ^ 0x80000000u));
}

/* @top is the row's greatest value, and @total the sum of hv_exp(value - top) for a softmax. A row
 * with a NaN or +Inf, or with nothing but -Inf, has no scores. */
HV_FN HvScore hv_score(HvActivation activation, u64 rank, float top, float total) {
  float value = hv_rank_value(rank);
  HvScore score = {hv_rank_index(rank), value};
  if (!(fabsf(top) <= 0x1.fffffep127f)) {
    score.index = -1;
  } else if (activation == HV_ACTIVATION_SOFTMAX) {
    score.score = hv_exp(value - top) / total;
  } else if (activation == HV_ACTIVATION_SIGMOID) {
    float small = hv_exp(-fabsf(value));
    score.score = (value < 0.0f ? small : 1.0f) / (1.0f + small);
  }
  return score;
}
