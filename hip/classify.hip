/* A block for each row, or for each part of one. Specialised by TYPE. */
#include "block.h"
#include "classify.h"

#define THREADS HV_ROW_THREADS
#define LOADS 4                       /* that a thread has under way */
#define ROOM (4 * HV_CLASSIFY_PLACES) /* for candidates */

/* Either classes of a row, or the ranks that its parts found. */
typedef struct {
  const u8 *row;
  const volatile u64 *ranks;
  int has_ranks; /* a constant */
  HvStretch stretch;
  u64 ceiling; /* ranks above it have their places already */
} Field;

/* A thread's next few classes. Past the end the last one is read, as a branch would keep the loads
 * from overlapping. */
HV_FN void load_classes(const Field *field, int at, HvScore *classes) {
  HV_UNROLL
  for (int i = 0; i < LOADS; i++) {
    int index = HV_MIN(at + i * THREADS, field->stretch.end - 1);
    u64 rank = field->has_ranks ? field->ranks[index] : 0;
    classes[i].index = field->has_ranks ? hv_rank_index(rank) : index;
    classes[i].score =
        field->has_ranks ? hv_rank_value(rank) : hv_load_float(field->row, TYPE, index);
  }
}

HV_FN int counts(const Field *field, int at, HvScore own) {
  return at < field->stretch.end &&
         (field->ceiling == ~0ull || hv_rank(own.score, own.index) <= field->ceiling);
}

#define FOR_EACH_ROUND(at, field)                                                                  \
  for (int at = (field)->stretch.first + threadIdx.x; at < (field)->stretch.end;                   \
       at += LOADS * THREADS)

/* Puts the greatest @k of @count ranks into @best, in order. */
HV_FN void place_ranks(const u64 *ranks, int count, u64 *best, int k) {
  __syncthreads();
  for (int own = threadIdx.x; own < count; own += THREADS) {
    u64 rank = ranks[own];
    float place = 0.0f; /* as the integer units are busy comparing */
    for (const u64 *other = ranks; other != ranks + count; other++) {
      if (*other > rank)
        place += 1.0f;
    }
    if (place < (float)k && rank != 0)
      best[(int)place] = rank;
  }
  __syncthreads();
}

/* Fills @best with a class from each of @k groups of threads. So its last is a floor for the best
 * @k of all, which few others reach. Its first has the top value, unless the row has a NaN. */
HV_FN void find_floor(const Field *field, u64 *list, u64 *best, int k) {
  HvScore lead = {-1, hv_bits_float(0x7fc00000)}, classes[LOADS];
  FOR_EACH_ROUND(at, field) {
    load_classes(field, at, classes);
    HV_UNROLL
    for (int i = 0; i < LOADS; i++) {
      if (!(classes[i].score <= lead.score) && counts(field, at + i * THREADS, classes[i]))
        lead = classes[i];
    }
  }
  u64 own = lead.index < 0 ? 0 : hv_rank(lead.score, lead.index);
  int shift = k <= THREADS / 32 ? 5 : 0;
  own = shift ? hv_wide_max_of_32(own) : own;
  if (threadIdx.x >> shift << shift == threadIdx.x)
    list[threadIdx.x >> shift] = own;
  if (threadIdx.x == 0)
    best[k - 1] = hv_rank(-HV_INFINITY, 0x7fffffff);
  place_ranks(list, THREADS >> shift, best, k);
}

/* Keeps the terms of a part finite where it has nothing but -Inf. */
HV_FN float finite_top(u64 rank) {
  return fmaxf(hv_rank_value(rank), -0x1.fffffep127f);
}

/* Fills @best with the field's best @k ranks. If it @sums, returns the softmax's total. */
HV_FN float select_best(const Field *field, u64 *best, int k, int sums) {
  __shared__ u64 list[ROOM];
  __shared__ u32 count;
  if (threadIdx.x == 0)
    count = 0;
  find_floor(field, list, best, k);
  /* Where the list runs over, what it holds raises the floor. */
  for (;;) {
    u64 floor = best[k - 1];
    float top = finite_top(best[0]), least = hv_rank_value(floor), total = 0.0f;
    FOR_EACH_ROUND(at, field) {
      HvScore classes[LOADS];
      load_classes(field, at, classes);
      HV_UNROLL
      for (int i = 0; i < LOADS; i++) {
        HvScore own = classes[i];
        total += sums && at + i * THREADS < field->stretch.end ? hv_exp(own.score - top) : 0.0f;
        if (own.score < least || !counts(field, at + i * THREADS, own))
          continue;
        u64 rank = hv_rank(own.score, own.index);
        u32 slot = rank >= floor ? atomicAdd(&count, 1u) : ROOM;
        if (slot < ROOM)
          list[slot] = rank;
      }
    }
    total = hv_block_sum(total);
    u32 found = count;
    place_ranks(list, HV_MIN(found, ROOM), best, k);
    if (found <= ROOM)
      return total;
    if (threadIdx.x == 0)
      count = 0;
    __syncthreads();
  }
}

/* The parts' findings are [k + 1, parts]: their ranks, and then their totals. Returns whether this
 * block has the whole row's in @best and @total. */
HV_FN int merge_parts(const HvClassifyArgs *args, u64 *best, float *total) {
  const int parts = args->parts.count, k = args->k, thread = threadIdx.x;
  volatile u64 *findings = args->parts.scratch + (i64)blockIdx.x * parts * (k + 1);
  if (thread <= k)
    findings[thread * parts + blockIdx.y] = thread < k ? best[thread] : hv_float_bits(*total);
  if (!hv_is_last_part(&args->parts, blockIdx.x))
    return 0;
  int part = HV_MIN(thread, parts - 1);
  u64 first = findings[part], bits = findings[k * parts + part];
  Field field = {0, findings, 1, {0, k * parts}, ~0ull};
  select_best(&field, best, k, 0);
  float share = hv_bits_float((u32)bits) * hv_exp(finite_top(first) - finite_top(best[0]));
  *total = hv_block_sum(thread < parts ? share : 0.0f);
  return 1;
}

HV_KERNEL(THREADS) classify(const HvClassifyArgs args) {
  __shared__ u64 best[HV_CLASSIFY_PLACES];
  Field field = {args.from + (i64)blockIdx.x * args.classes * HV_TYPE_SIZE(TYPE), 0, 0,
                 hv_part_of(args.classes, args.parts.count, blockIdx.y), ~0ull};
  float top = 0.0f, total = 0.0f;
  for (int done = 0; done < args.k; done += HV_CLASSIFY_PLACES) {
    int k = HV_MIN(args.k - done, HV_CLASSIFY_PLACES);
    total += select_best(&field, best, k, done == 0 && args.activation == HV_ACTIVATION_SOFTMAX);
    if (args.parts.count > 1 && !merge_parts(&args, best, &total))
      return;
    top = done == 0 ? hv_rank_value(best[0]) : top;
    /* The results go to the host's memory, and so leave side by side, in few writes. */
    if ((int)threadIdx.x < k)
      args.to[(i64)blockIdx.x * args.k + done + threadIdx.x] =
          hv_score(args.activation, best[threadIdx.x], top, total);
    field.ceiling = best[k - 1] - 1;
    __syncthreads();
  }
}
