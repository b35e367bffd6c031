/* A block for each row, and along blockIdx.y for each share of its samples. Specialised by TYPE. */
#include "block.h"
#include "multinomial.h"

#define THREADS HV_MULTINOMIAL_THREADS

/* Each thread sums a stretch of classes, and only those sums are kept: a draw finds its stretch
 * among them, and then walks it. */
HV_KERNEL(THREADS) multinomial(const HvMultinomialArgs args) {
  __shared__ u64 sums[2][THREADS];
  const u8 *row = args.from + (i64)blockIdx.x * args.classes * HV_TYPE_SIZE(TYPE);
  int thread = threadIdx.x, stretch = HV_DIV_UP(args.classes, THREADS);

  u64 rank = 0;
  for (int i = thread; i < args.classes; i += THREADS) {
    u64 own = hv_weight_rank(row, TYPE, args.weights, i);
    rank = HV_MAX(rank, own);
  }
  float top = hv_rank_value(hv_block_max(rank, THREADS));
  int can_draw = hv_can_draw(args.weights, top);
  if (!can_draw && thread == 0 && blockIdx.y == 0)
    atomicAdd(args.bad_rows, 1ull);

  u64 sum = 0;
  for (int i = thread * stretch; can_draw && i < HV_MIN((thread + 1) * stretch, args.classes); i++)
    sum += hv_weight(row, TYPE, args.weights, i, top);
  int side = 0;
  for (int back = 1; back < THREADS; back *= 2, side ^= 1) {
    sums[side][thread] = sum;
    __syncthreads();
    sum += thread >= back ? sums[side][thread - back] : 0;
  }
  sums[side][thread] = sum;
  __syncthreads();

  for (int sample = blockIdx.y * THREADS + thread; sample < args.samples;
       sample += gridDim.y * THREADS) {
    int drawn = -1;
    if (can_draw) {
      u64 target = hv_draw(&args, blockIdx.x, sample, sums[side][THREADS - 1]);
      int found = hv_upper_bound(sums[side], THREADS, target);
      u64 reached = found > 0 ? sums[side][found - 1] : 0;
      for (drawn = found * stretch - 1; reached <= target;)
        reached += hv_weight(row, TYPE, args.weights, ++drawn, top);
    }
    args.to[(i64)blockIdx.x * args.samples + sample] = drawn;
  }
}
