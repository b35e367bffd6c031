#include "detect/detect-cpu.h"

#include <stdlib.h>

#include "cpu/loops.h"

#define TILE 1024 /* candidates */

HV_FN i32 key_at(HvType type, const u8 *values, i64 index) {
  return hv_key32(type, 0, (u32)hv_load(values, HV_TYPE_SIZE(type), index));
}

/* The greatest key of each candidate. Which class has it is found later, for the few that pass. */
HV_FN void find_keys(HvType type, const HvDetectArgs *args, int row, int first, int count,
                     i32 *restrict keys) {
  const int classes = args->classes;
  if (args->scores.value_step == 1) {
    for (int i = 0; i < count; i++) {
      const u8 *values = hv_column_at(args->scores, type, row, first + i, 0);
      i32 key = G_MININT32;
      for (int index = 0; index < classes; index++)
        key = MAX(key, key_at(type, values, index));
      keys[i] = key;
    }
    return;
  }
  for (int i = 0; i < count; i++)
    keys[i] = G_MININT32;
  for (int index = 0; index < classes; index++) {
    const u8 *values = hv_column_at(args->scores, type, row, first, index);
    for (int i = 0; i < count; i++)
      keys[i] = MAX(keys[i], key_at(type, values, i));
  }
}

HV_FN void find_candidates(HvType type, const HvDetectArgs *args, int row) {
  const int group = row / args->contest.group_rows, anchors = args->contest.anchors;
  HvTally *tally = args->contest.tallies + group;
  i32 keys[TILE];
  for (int anchor = 0; anchor < anchors; anchor++) {
    if (anchor % TILE == 0)
      find_keys(type, args, row, anchor, MIN(TILE, anchors - anchor), keys);
    i32 key = keys[anchor % TILE];
    u64 rank = hv_rank(hv_key_value(type, key), 0);
    float score = hv_candidate_score(args, type, row, anchor, rank);
    if (score < args->threshold)
      continue;
    int index = 0;
    while (key_at(type, hv_column_at(args->scores, type, row, anchor, index), 0) != key)
      index++;
    HvVerdict verdict = hv_candidate_enter(args, type, row, anchor, index, score, &rank);
    if (verdict == HV_PASSED)
      hv_group_ranks(args->contest, group)[tally->count++] = rank;
    tally->invalid += verdict == HV_INVALID;
  }
}

HV_VECTORISED static void find_in_row(HvType type, const HvDetectArgs *args, int row) {
  if (type == HV_FLOAT16)
    find_candidates(HV_FLOAT16, args, row);
  else
    find_candidates(HV_FLOAT32, args, row);
}

void hv_find_candidates_cpu(HvType type, const HvDetectArgs *args, int row) {
  find_in_row(type, args, row);
}

static int best_first(const void *a, const void *b) {
  return (*(const u64 *)a < *(const u64 *)b) - (*(const u64 *)a > *(const u64 *)b);
}

HV_VECTORISED static gboolean is_suppressed(const HvSuppressArgs *args, const HvCandidate *better,
                                            int count, const HvCandidate *candidate) {
  for (int i = 0; i < count; i++) {
    if ((args->any_class || better[i].index == candidate->index) &&
        hv_suppresses(args, &better[i], candidate))
      return TRUE;
  }
  return FALSE;
}

void hv_suppress_cpu(const HvSuppressArgs *args, int group) {
  HvTally *tally = args->contest.tallies + group;
  HvCandidate *survivors = args->survivors + (i64)group * args->most;
  u64 *ranks = hv_group_ranks(args->contest, group);
  qsort(ranks, tally->count, sizeof *ranks, best_first);
  int kept = 0;
  for (u32 i = 0; i < tally->count && kept < args->most; i++) {
    const HvCandidate *candidate = args->contest.candidates + hv_rank_index(ranks[i]);
    if (!is_suppressed(args, survivors, kept, candidate))
      survivors[kept++] = *candidate;
  }
  args->totals[group] = (HvTally){kept, tally->invalid};
  *tally = (HvTally){0};
}
