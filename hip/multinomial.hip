/* Specialised by TYPE.
 *
 * Each thread sums a stretch of classes, and only those sums are kept: a draw finds its stretch
 * among them, and then walks it. The parts of a row leave [THREADS + 1, parts] of scratch memory:
 * the sums of each, and then their tops. */
#include "block.h"
#include "multinomial.h"

#define THREADS HV_ROW_THREADS
#define LOADS 4 /* that a thread has under way */
#define FAN 16  /* THREADS is its square */

__shared__ u64 sums[THREADS]; /* rising, over the stretches of a part or the parts of a row */

HV_FN const u8 *own_row(const HvMultinomialArgs *args) {
  return args->from + (i64)blockIdx.x * args->classes * HV_TYPE_SIZE(TYPE);
}

HV_FN volatile u64 *scratch_of(const HvMultinomialArgs *args, int part) {
  return args->parts.scratch + (i64)blockIdx.x * args->parts.count * (THREADS + 1) + part * THREADS;
}

HV_FN HvStretch stretch_of(const HvMultinomialArgs *args, int part, int thread) {
  HvStretch whole = hv_part_of(args->classes, args->parts.count, part);
  int each = HV_DIV_UP(whole.end - whole.first, THREADS), first = whole.first + thread * each;
  HvStretch stretch = {first, HV_MIN(first + each, whole.end)};
  return stretch;
}

HV_FN float greatest_in_block(float value) {
  return hv_rank_value(hv_block_max(hv_rank(value, 0)));
}

/* Adds up the weights of @stretch until they exceed @target, and counts the classes that do not. */
HV_FN u64 walk(const HvMultinomialArgs *args, HvStretch stretch, float top, u64 target,
               int *passed) {
  u64 sum = 0;
  for (int at = stretch.first; at < stretch.end && sum <= target; at += LOADS) {
    HV_UNROLL
    for (int i = 0; i < LOADS; i++) {
      int index = HV_MIN(at + i, stretch.end - 1);
      u64 weight = hv_weight(own_row(args), TYPE, args->weights, index, top);
      sum += index == at + i ? weight : 0;
      *passed += sum <= target;
    }
  }
  return sum;
}

HV_FN void accumulate(u64 value) {
  __shared__ u64 totals[THREADS / 32];
  value = hv_prefix_of_32(value);
  if (threadIdx.x % 32 == 31)
    totals[threadIdx.x / 32] = value;
  __syncthreads();
  HV_UNROLL
  for (u32 before = 0; before < THREADS / 32 - 1; before++)
    value += before < threadIdx.x / 32 ? totals[before] : 0;
  sums[threadIdx.x] = value;
  __syncthreads();
}

/* Fills in the sums of @part, and returns its top. */
HV_FN float sum_part(const HvMultinomialArgs *args, int part) {
  HvStretch stretch = stretch_of(args, part, threadIdx.x);
  float top = -HV_INFINITY;
  for (int at = stretch.first; at < stretch.end; at += 2 * LOADS) {
    HV_UNROLL
    for (int i = 0; i < 2 * LOADS; i++)
      top = fmaxf(top, hv_checked_value(own_row(args), TYPE, args->weights,
                                        HV_MIN(at + i, stretch.end - 1)));
  }
  top = greatest_in_block(top);
  int passed = 0;
  accumulate(hv_can_draw(args->weights, top) ? walk(args, stretch, top, ~0ull, &passed) : 0);
  return top;
}

/* hv_upper_bound() in far memory, with two rounds of loads. Takes the sum before it off @target. */
HV_FN int search_far(const volatile u64 *rising, u64 *target) {
  int found = 0;
  u64 before = 0;
  HV_UNROLL
  for (int step = FAN; step > 0; step /= FAN) {
    const volatile u64 *from = rising + found;
    HV_UNROLL
    for (int i = 1; i < FAN; i++) {
      u64 sum = from[i * step - 1];
      found += sum <= *target ? step : 0;
      before = sum <= *target ? sum : before;
    }
  }
  *target -= before;
  return found;
}

/* @parts is NULL for a row that is not cut. */
HV_FN int draw(const HvMultinomialArgs *args, const HvPartSum *parts, float top, int sample) {
  u64 target = hv_draw(args, blockIdx.x, sample, sums[THREADS - 1]);
  int thread = hv_upper_bound(sums, THREADS, target), part = parts ? thread : 0;
  if (parts) {
    top = parts[part].top;
    target = hv_target_in_part(sums, part, parts[part], target);
    thread = search_far(scratch_of(args, part), &target);
  } else if (thread > 0) {
    target -= sums[thread - 1];
  }
  HvStretch stretch = stretch_of(args, part, thread);
  int drawn = stretch.first;
  walk(args, stretch, top, target, &drawn);
  return drawn;
}

/* Share @share of @shares of the row's samples. */
HV_FN void draw_share(const HvMultinomialArgs *args, const HvPartSum *parts, float top, int share,
                      int shares) {
  int can_draw = hv_can_draw(args->weights, top);
  if (!can_draw && threadIdx.x == 0 && share == 0)
    atomicAdd(args->bad_rows, 1ull);
  for (int sample = share * THREADS + threadIdx.x; sample < args->samples;
       sample += shares * THREADS)
    args->to[(i64)blockIdx.x * args->samples + sample] =
        can_draw ? draw(args, parts, top, sample) : -1;
}

HV_FN void draw_from_parts(const HvMultinomialArgs *args, int share, int shares) {
  __shared__ HvPartSum parts[THREADS];
  int count = args->parts.count, part = HV_MIN((int)threadIdx.x, count - 1);
  HvPartSum own = {scratch_of(args, part)[THREADS - 1],
                   hv_bits_float((u32)scratch_of(args, count)[part])};
  parts[threadIdx.x] = own;
  float top = greatest_in_block(own.top);
  accumulate((int)threadIdx.x < count && hv_can_draw(args->weights, top)
                 ? hv_part_weight(args->weights, own, top)
                 : 0);
  draw_share(args, parts, top, share, shares);
}

/* A block for each part of a long row. Where arrivals are counted, the last one draws. */
HV_KERNEL(THREADS) multinomial_parts(const HvMultinomialArgs args) {
  float top = sum_part(&args, blockIdx.y);
  scratch_of(&args, blockIdx.y)[threadIdx.x] = sums[threadIdx.x];
  if (threadIdx.x == 0)
    scratch_of(&args, args.parts.count)[blockIdx.y] = hv_float_bits(top);
  if (args.parts.arrivals && hv_is_last_part(&args.parts, blockIdx.x))
    draw_from_parts(&args, 0, 1);
}

/* A block for each row, and along blockIdx.y for each share of its samples. */
HV_KERNEL(THREADS) multinomial(const HvMultinomialArgs args) {
  if (args.parts.count > 1)
    draw_from_parts(&args, blockIdx.y, gridDim.y);
  else
    draw_share(&args, 0, sum_part(&args, 0), blockIdx.y, gridDim.y);
}
