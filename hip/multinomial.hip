/* A block for each row, and along blockIdx.y for each share of its samples. Specialised by TYPE. */
#include "block.h"
#include "multinomial.h"

#define LOADS 4 /* that a thread has under way */

/* Each thread sums a stretch of classes, and only those sums are kept: a draw finds its stretch
 * among them, and then walks it. */
HV_KERNEL(HV_ROW_MOST_THREADS) multinomial(const HvMultinomialArgs args) {
  __shared__ u64 sums[HV_ROW_MOST_THREADS], totals[32];
  const u8 *row = args.from + (i64)blockIdx.x * args.classes * HV_TYPE_SIZE(TYPE);
  const int thread = threadIdx.x, threads = blockDim.x, stretch = HV_DIV_UP(args.classes, threads);

  u64 rank = 0;
  for (int at = thread; at < args.classes; at += LOADS * threads) {
    HV_UNROLL
    for (int i = 0; i < LOADS; i++) {
      u64 own = hv_weight_rank(row, TYPE, args.weights, HV_MIN(at + i * threads, args.classes - 1));
      rank = HV_MAX(rank, own);
    }
  }
  float top = hv_rank_value(hv_block_max(rank));
  int can_draw = hv_can_draw(args.weights, top);
  if (!can_draw && thread == 0 && blockIdx.y == 0)
    atomicAdd(args.bad_rows, 1ull);

  u64 sum = 0;
  for (int i = thread * stretch; can_draw && i < HV_MIN((thread + 1) * stretch, args.classes); i++)
    sum += hv_weight(row, TYPE, args.weights, i, top);
  sum = hv_prefix_of_32(sum);
  if (thread % 32 == 31)
    totals[thread / 32] = sum;
  __syncthreads();
  for (int before = 0; before < thread / 32; before++)
    sum += totals[before];
  sums[thread] = sum;
  __syncthreads();

  for (int sample = blockIdx.y * threads + thread; sample < args.samples;
       sample += gridDim.y * threads) {
    int drawn = -1;
    if (can_draw) {
      u64 target = hv_draw(&args, blockIdx.x, sample, sums[threads - 1]);
      int found = hv_upper_bound(sums, threads, target);
      u64 reached = found > 0 ? sums[found - 1] : 0;
      for (drawn = found * stretch - 1; reached <= target;)
        reached += hv_weight(row, TYPE, args.weights, ++drawn, top);
    }
    args.to[(i64)blockIdx.x * args.samples + sample] = drawn;
  }
}
