/* A block for each row. Specialised by TYPE. */
#include "block.h"
#include "classify.h"

/* The best rank under @ceiling among this thread's classes, or 0. */
HV_FN u64 best_under(const u8 *row, int classes, u64 ceiling) {
  u64 best = 0;
  for (int i = threadIdx.x; i < classes; i += HV_CLASSIFY_THREADS) {
    u64 rank = hv_rank(hv_load_float(row, TYPE, i), i);
    best = rank < ceiling && rank > best ? rank : best;
  }
  return best;
}

HV_KERNEL(HV_CLASSIFY_THREADS) classify(const HvClassifyArgs args) {
  const u8 *row = args.from + (i64)blockIdx.x * args.classes * HV_TYPE_SIZE(TYPE);
  u64 own = 0;
  for (int i = threadIdx.x; i < args.classes; i += HV_CLASSIFY_THREADS) {
    u64 rank = hv_rank(hv_load_float(row, TYPE, i), i);
    own = HV_MAX(own, rank);
  }
  u64 winner = hv_block_max(own, HV_CLASSIFY_THREADS);
  float top = hv_rank_value(winner), total = 0.0f;
  if (args.activation == HV_ACTIVATION_SOFTMAX) {
    for (int i = threadIdx.x; i < args.classes; i += HV_CLASSIFY_THREADS)
      total += hv_exp(hv_load_float(row, TYPE, i) - top);
    total = hv_block_sum(total, HV_CLASSIFY_THREADS);
  }

  /* Only the thread that won a round looks at its classes again. Thread i keeps place i, so that
   * the results, which go to the host's memory, leave in few writes. */
  u64 kept = 0;
  for (int place = 0; place < args.k; place++) {
    if (place > 0) {
      if (own == winner)
        own = best_under(row, args.classes, winner);
      winner = hv_block_max(own, HV_CLASSIFY_THREADS);
    }
    int keeper = place % HV_CLASSIFY_THREADS;
    kept = (int)threadIdx.x == keeper ? winner : kept;
    if ((keeper == HV_CLASSIFY_THREADS - 1 || place == args.k - 1) && (int)threadIdx.x <= keeper)
      args.to[(i64)blockIdx.x * args.k + place - keeper + threadIdx.x] =
          hv_score(args.activation, kept, top, total);
  }
}
