/* A block for each row. Specialised by TYPE. */
#include "block.h"
#include "classify.h"

#define LOADS 4 /* that a thread has under way */

/* The best rank up to @ceiling of every @step-th class from @first on, or 0. Past the end the first
 * of a round stands in, as a branch would keep the loads from overlapping. */
HV_FN u64 best_up_to(const u8 *row, int classes, int first, int step, u64 ceiling) {
  u64 best = 0;
  for (int at = first; at < classes; at += LOADS * step) {
    HV_UNROLL
    for (int i = 0; i < LOADS; i++) {
      int index = at + i * step < classes ? at + i * step : at;
      u64 rank = hv_rank(hv_load_float(row, TYPE, index), index);
      best = rank <= ceiling && rank > best ? rank : best;
    }
  }
  return best;
}

HV_FN float sum_exponentials(const u8 *row, int classes, float top) {
  float total = 0.0f;
  for (int at = threadIdx.x; at < classes; at += LOADS * blockDim.x) {
    HV_UNROLL
    for (int i = 0; i < LOADS; i++) {
      int index = at + i * blockDim.x;
      float term = hv_exp(hv_load_float(row, TYPE, HV_MIN(index, classes - 1)) - top);
      total += index < classes ? term : 0.0f;
    }
  }
  return hv_block_sum(total);
}

HV_KERNEL(HV_ROW_MOST_THREADS) classify(const HvClassifyArgs args) {
  const u8 *row = args.from + (i64)blockIdx.x * args.classes * HV_TYPE_SIZE(TYPE);
  const int thread = threadIdx.x, threads = blockDim.x;
  u64 own = best_up_to(row, args.classes, thread, threads, ~0ull), winner = hv_block_max(own);
  float top = hv_rank_value(winner);
  float total =
      args.activation == HV_ACTIVATION_SOFTMAX ? sum_exponentials(row, args.classes, top) : 0.0f;

  /* Only the classes of the thread that won a round are looked at again, by it and its neighbours.
   * Thread i keeps place i, so that the results, which go to the host's memory, leave in few
   * writes. */
  u64 kept = 0;
  for (int place = 0; place < args.k; place++) {
    if (place > 0) {
      int owner = hv_rank_index(winner) & (threads - 1);
      int first = thread / 32 == owner / 32 ? owner + thread % 32 * threads : args.classes;
      u64 next = hv_wide_max_of_32(best_up_to(row, args.classes, first, 32 * threads, winner - 1));
      own = thread == owner ? next : own;
      winner = hv_block_max(own);
    }
    int keeper = place & (threads - 1);
    kept = thread == keeper ? winner : kept;
    if ((keeper == threads - 1 || place == args.k - 1) && thread <= keeper)
      args.to[(i64)blockIdx.x * args.k + place - keeper + thread] =
          hv_score(args.activation, kept, top, total);
  }
}
