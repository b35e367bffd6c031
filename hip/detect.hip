/* Specialised by TYPE, by ACROSS, which is 1 where the candidates' values of one class lie side by
 * side, and by RUN: how many candidates a thread reads at once, which is 1 or a whole chunk. */
#include "block.h"
#include "chunk.h"
#include "detect.h"

#define SLICES (HV_DETECT_THREADS / HV_DETECT_LANES) /* threads that share a run's classes */
#define TILE (HV_DETECT_LANES * RUN)
#define LOADS (RUN > 1 ? 5 : 10) /* that a thread has under way */
#define HELD 4                   /* candidates in a thread's registers */

HV_FN HvChunk load_run(const u8 *from) {
  HvChunk run = {{0, 0, 0, 0}};
  if (RUN > 1)
    hv_load_once(run.word, (const u32 *)from);
  else
    run.word[0] = (u32)hv_load(from, HV_TYPE_SIZE(TYPE), 0);
  return run;
}

/* The best of every SLICES-th class, for each candidate of a run. Past the end the last class
 * stands in, as a branch would keep the loads from overlapping. */
HV_FN void rank_slice(const HvDetectArgs *args, int row, int anchor, int slice, u64 *ranks) {
  const u8 *from = hv_column_at(args->scores, TYPE, row, anchor, 0);
  const i64 step = (ACROSS ? args->scores.value_step : 1) * HV_TYPE_SIZE(TYPE);
  /* A sum, scaled so that it cannot overflow, shows a NaN, which no comparison does. */
  float best[RUN], sums[RUN];
  int winner[RUN];
  HV_UNROLL
  for (int i = 0; i < RUN; i++) {
    best[i] = hv_bits_float(0xff800000);
    sums[i] = 0.0f;
    winner[i] = 0;
  }
  for (int first = slice; first < args->classes; first += LOADS * SLICES) {
    HvChunk runs[LOADS];
    HV_UNROLL
    for (int load = 0; load < LOADS; load++)
      runs[load] = load_run(from + HV_MIN(first + load * SLICES, args->classes - 1) * step);
    HV_UNROLL
    for (int load = 0; load < LOADS; load++) {
      HV_UNROLL
      for (int i = 0; i < RUN; i++) {
        float value = hv_decode(TYPE, hv_chunk_get(runs[load], HV_TYPE_SIZE(TYPE), i));
        int leads = value > best[i];
        sums[i] = fmaf(value, 0x1p-30f, sums[i]);
        best[i] = leads ? value : best[i];
        winner[i] = leads ? HV_MIN(first + load * SLICES, args->classes - 1) : winner[i];
      }
    }
  }
  HV_UNROLL
  for (int i = 0; i < RUN; i++)
    ranks[i] = hv_rank(sums[i] != sums[i] ? sums[i] : best[i], winner[i]);
}

/* A block for each tile of candidates, in each row. */
HV_KERNEL_AT(HV_DETECT_THREADS, 4) find_candidates(const HvDetectArgs args) {
  __shared__ u64 ranks[SLICES][TILE + 1];
  const int thread = threadIdx.x, row = args.first_row + blockIdx.y, first = blockIdx.x * TILE;
  const int run = RUN * (ACROSS ? thread % HV_DETECT_LANES : thread / SLICES);
  const int slice = ACROSS ? thread / HV_DETECT_LANES : thread % SLICES;
  if (first + run < args.contest.anchors)
    rank_slice(&args, row, first + run, slice, &ranks[slice][run]);
  __syncthreads();

  const int anchor = first + thread, group = row / args.contest.group_rows;
  if (thread >= TILE || anchor >= args.contest.anchors)
    return;
  u64 best = 0, rank = 0;
  HV_UNROLL
  for (int i = 0; i < SLICES; i++)
    best = HV_MAX(best, ranks[i][thread]);
  float score = hv_candidate_score(&args, TYPE, row, anchor, best);
  if (score < args.threshold)
    return;
  HvVerdict verdict =
      hv_candidate_enter(&args, TYPE, row, anchor, hv_rank_index(best), score, &rank);
  HvTally *tally = args.contest.tallies + group;
  if (verdict == HV_PASSED)
    hv_group_ranks(args.contest, group)[atomicAdd(&tally->count, 1u)] = rank;
  else if (verdict == HV_INVALID)
    atomicAdd(&tally->invalid, 1u);
}

/* A thread's share of a group's candidates. The rank of one that is out is 0. */
typedef struct {
  u64 ranks[HELD];
  HvCandidate candidates[HELD];
} Hand;

HV_FN void deal(Hand *hand, const HvSuppressArgs *args, const u64 *ranks, int first, int count) {
  const HvCandidate none = {0.0f, 0.0f, 0.0f, 0.0f, 0.0f, 0, 0};
  HV_UNROLL
  for (int i = 0; i < HELD; i++) {
    int at = first + i * HV_SUPPRESS_THREADS;
    hand->ranks[i] = at < count ? ranks[at] : 0;
  }
  HV_UNROLL
  for (int i = 0; i < HELD; i++) {
    hand->candidates[i] = none;
    if (hand->ranks[i])
      hand->candidates[i] = args->contest.candidates[hv_rank_index(hand->ranks[i])];
  }
}

/* Puts out the @winner and those that it suppresses, and gives the best of the rest and @best. */
HV_FN u64 thin_out(Hand *hand, const HvSuppressArgs *args, u64 winner, const HvCandidate *better,
                   u64 best) {
  HV_UNROLL
  for (int i = 0; i < HELD; i++) {
    if (!hand->ranks[i])
      continue;
    if ((hand->ranks[i] == winner) | hv_suppresses(args, better, &hand->candidates[i]))
      hand->ranks[i] = 0;
    best = HV_MAX(best, hand->ranks[i]);
  }
  return best;
}

/* A block for each group. Each round takes the best candidate that is left, so that nothing needs
 * sorting, and the order in which they came does not matter. Those that do not fit in the
 * registers are read again in each round. */
HV_KERNEL(HV_SUPPRESS_THREADS) suppress(const HvSuppressArgs args) {
  __shared__ int places[HV_MOST_SURVIVORS];
  const int thread = threadIdx.x, group = blockIdx.x, span = HELD * HV_SUPPRESS_THREADS;
  HvTally tally = args.contest.tallies[group];
  const int count = (int)tally.count;
  u64 *ranks = hv_group_ranks(args.contest, group);
  Hand hand;
  deal(&hand, &args, ranks, thread, count);
  u64 best = 0;
  HV_UNROLL
  for (int i = 0; i < HELD; i++)
    best = HV_MAX(best, hand.ranks[i]);
  for (int at = thread + span; at < count; at += HV_SUPPRESS_THREADS)
    best = HV_MAX(best, ranks[at]);

  int kept = 0;
  for (u64 winner; kept < args.most && (winner = hv_block_max(best)); kept++) {
    const HvCandidate better = args.contest.candidates[hv_rank_index(winner)];
    if (thread == 0)
      places[kept] = hv_rank_index(winner);
    best = thin_out(&hand, &args, winner, &better, 0);
    for (int first = thread + span; first < count; first += span) {
      Hand more;
      deal(&more, &args, ranks, first, count);
      best = thin_out(&more, &args, winner, &better, best);
      HV_UNROLL
      for (int i = 0; i < HELD; i++) {
        if (!more.ranks[i] && first + i * HV_SUPPRESS_THREADS < count)
          ranks[first + i * HV_SUPPRESS_THREADS] = 0;
      }
    }
  }
  __syncthreads();

  /* These go to the host's memory, so neighbours write neighbouring chunks. */
  const int chunks = sizeof(HvCandidate) / HV_CHUNK;
  HvChunk *to = (HvChunk *)(args.survivors + (i64)group * args.most);
  for (int i = thread; i < kept * chunks; i += HV_SUPPRESS_THREADS)
    to[i] = ((const HvChunk *)(args.contest.candidates + places[i / chunks]))[i % chunks];
  if (thread == 0) {
    const HvTally zero = {0, 0};
    tally.count = (u32)kept;
    args.totals[group] = tally;
    args.contest.tallies[group] = zero;
  }
}
