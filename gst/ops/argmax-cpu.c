/* Keys are as wide as the elements, and each lane of a vector keeps its own leader: along a strided
 * axis the lanes are neighbouring outputs, and along a contiguous one they are compared at the end.
 */
#include "ops/argmax-cpu.h"

#include "ops/cpu-vector.h"

#define NEIGHBOURS 1024 /* that go down a strided axis together, within the first-level cache */
#define AHEAD 2048      /* bytes, for prefetching */

/* A lane counts its steps from its least value up, so an axis is cut into parts that it can count.
 */
#define LEAST(size) (G_MININT64 >> (64 - 8 * (size)))
#define MOST_STEPS(size) ((size) == 1 ? 256 : 65536)

typedef struct {
  HvType type;
  gboolean last_wins, reversed;
  const u8 *end; /* of the tensor */
} Search;

typedef struct {
  HvBytes keys, steps;
} Leaders;

/* Signed keys. Lanes past the tensor's end have any value. */
HV_FN HvBytes load_keys(Search search, const u8 *from) {
  const int size = HV_TYPE_SIZE(search.type), word = MAX(size, 4);
  HvBytes bits;
  if (G_LIKELY(search.end - from >= HV_VECTOR)) {
    bits = *(const HvStoredBytes *)from;
  } else {
    u8 rest[HV_VECTOR] = {0};
    memcpy(rest, from, search.end - from);
    bits = *(const HvStoredBytes *)rest;
  }
  u8 keys[HV_VECTOR];
  *(HvStoredBytes *)keys = bits;
  _Pragma("GCC unroll 1") for (int i = 0; i < HV_VECTOR / word; i++) hv_store(
      keys, word, i,
      size == 8 ? hv_keys64(search.type, search.reversed, size, hv_load(keys, word, i))
                : hv_keys32(search.type, search.reversed, size, (u32)hv_load(keys, word, i)));
  return *(const HvStoredBytes *)keys ^ hv_repeat(size, LEAST(size));
}

/* Only the lanes of @valid can take the lead; the others must have the least key. */
HV_FN Leaders contest(Search search, Leaders leaders, HvBytes keys, i64 step, HvBytes valid) {
  const int size = HV_TYPE_SIZE(search.type);
  HvBytes wins = search.last_wins ? HV_BY_LANES(size, keys, >=, leaders.keys) & valid
                                  : HV_BY_LANES(size, keys, >, leaders.keys);
  return (Leaders){hv_greater(size, keys, leaders.keys),
                   hv_select(wins, hv_repeat(size, LEAST(size) + step), leaders.steps)};
}

HV_FN Leaders no_leaders(int size) {
  return (Leaders){hv_repeat(size, LEAST(size)), hv_repeat(size, LEAST(size))};
}

HV_FN HvBytes first_bytes(i64 count) {
  static const i64 edge[16] = {-1, -1, -1, -1, -1, -1, -1, -1};
  return *(const HvStoredBytes *)((const u8 *)(edge + 8) - count);
}

/* The leader of @bytes of contiguous elements. */
HV_FN HvLeader scan_part(Search search, const u8 *from, i64 bytes) {
  const int size = HV_TYPE_SIZE(search.type);
  const HvBytes least = hv_repeat(size, LEAST(size)), all = first_bytes(HV_VECTOR);
  const i64 last_step = (bytes - 1) / HV_VECTOR;
  Leaders leaders = no_leaders(size);
  for (i64 step = 0; step < last_step; step++) {
    __builtin_prefetch(from + step * HV_VECTOR + AHEAD);
    leaders = contest(search, leaders, load_keys(search, from + step * HV_VECTOR), step, all);
  }
  __builtin_prefetch(from + bytes + AHEAD);
  HvBytes valid = first_bytes(bytes - last_step * HV_VECTOR);
  HvBytes keys = hv_select(valid, load_keys(search, from + last_step * HV_VECTOR), least);
  leaders = contest(search, leaders, keys, last_step, valid);

  /* Of the lanes with the greatest key, those with the best step; and of those, the best lane. */
  i64 key = hv_greatest(size, leaders.keys), step = 0;
  HvBytes tied = HV_BY_LANES(size, leaders.keys, ==, hv_repeat(size, key));
  if (last_step > 0) {
    HvBytes ranks = hv_select(tied, search.last_wins ? leaders.steps : ~leaders.steps, least);
    i64 rank = hv_greatest(size, ranks);
    tied &= HV_BY_LANES(size, ranks, ==, hv_repeat(size, rank));
    step = (search.last_wins ? rank : ~rank) - LEAST(size);
  }
  u64 bits = hv_mask_bits(last_step > 0 ? tied : tied & valid);
  int byte = search.last_wins ? 63 - __builtin_clzll(bits) : __builtin_ctzll(bits);
  return (HvLeader){key, (i64)((u64)(step * HV_VECTOR + byte) / size)};
}

HV_FN void scan_rows(Search search, HvArgmaxArgs args, int index_size) {
  const int size = HV_TYPE_SIZE(search.type);
  const i64 part = (i64)MOST_STEPS(size) * HV_VECTOR / size;
  for (i64 row = 0; row < args.outer; row++) {
    HvLeader leader = {G_MININT64, 0};
    for (i64 at = 0; at < args.length; at += part) {
      HvLeader own = scan_part(search, args.from + (row * args.length + at) * size,
                               MIN(part, args.length - at) * size);
      if (HV_OVERTAKES(own.key, leader.key, search.last_wins))
        leader = (HvLeader){own.key, at + own.index};
    }
    hv_store(args.to, index_size, row, leader.index);
  }
}

HV_FN i64 signed_lane(const HvBytes *lanes, int size, int index) {
  return (i64)(hv_load(lanes, size, index) << (64 - 8 * size)) >> (64 - 8 * size);
}

static void store_indices(u8 *restrict to, int size, const i64 *restrict indices, int count) {
  for (int i = 0; i < count; i++) {
    if (size == 1)
      hv_store(to, 1, i, indices[i]);
    else if (size == 4)
      hv_store(to, 4, i, indices[i]);
    else
      hv_store(to, 8, i, indices[i]);
  }
}

/* @count neighbours, down an axis of @length elements that are @stride bytes apart. */
HV_FN void scan_neighbours(Search search, const u8 *from, i64 length, i64 stride, int count,
                           i64 *restrict indices) {
  const int size = HV_TYPE_SIZE(search.type), vectors = HV_DIV_UP(count * size, HV_VECTOR);
  const i64 ahead = HV_DIV_UP(AHEAD, vectors * HV_VECTOR) * stride;
  HvBytes keys[NEIGHBOURS * 8 / HV_VECTOR], steps[NEIGHBOURS * 8 / HV_VECTOR];
  i64 best[NEIGHBOURS];
  for (i64 at = 0; at < length; at += MOST_STEPS(size)) {
    for (int v = 0; v < vectors; v++) {
      keys[v] = load_keys(search, from + at * stride + v * HV_VECTOR);
      steps[v] = no_leaders(size).steps;
    }
    for (i64 step = 1; step < MIN(MOST_STEPS(size), length - at); step++) {
      const u8 *row = from + (at + step) * stride;
      for (int v = 0; v < vectors; v++, row += HV_VECTOR) {
        __builtin_prefetch(row + ahead);
        Leaders leaders = contest(search, (Leaders){keys[v], steps[v]}, load_keys(search, row),
                                  step, first_bytes(HV_VECTOR));
        keys[v] = leaders.keys;
        steps[v] = leaders.steps;
      }
    }
    for (int i = 0; i < count; i++) {
      i64 key = signed_lane(keys, size, i),
          index = at + (signed_lane(steps, size, i) - LEAST(size));
      gboolean wins = at == 0 || HV_OVERTAKES(key, best[i], search.last_wins);
      best[i] = wins ? key : best[i];
      indices[i] = wins ? index : indices[i];
    }
  }
}

HV_FN void scan_strided(Search search, HvArgmaxArgs args, int index_size) {
  const int size = HV_TYPE_SIZE(search.type);
  i64 indices[NEIGHBOURS];
  for (i64 outer = 0; outer < args.outer; outer++) {
    for (i64 inner = 0; inner < args.inner; inner += NEIGHBOURS) {
      int count = (int)MIN(NEIGHBOURS, args.inner - inner);
      scan_neighbours(search, args.from + (outer * args.length * args.inner + inner) * size,
                      args.length, args.inner * size, count, indices);
      store_indices(args.to + (outer * args.inner + inner) * index_size, index_size, indices,
                    count);
    }
  }
}

HV_FN void scan(HvType type, gboolean last_wins, const HvArgmaxSettings *settings,
                const HvArgmaxArgs *args) {
  Search search = {type, last_wins, settings->minimum != 0,
                   args->from + args->outer * args->length * args->inner * HV_TYPE_SIZE(type)};
  if (args->inner == 1)
    scan_rows(search, *args, HV_TYPE_SIZE(settings->index_type));
  else
    scan_strided(search, *args, HV_TYPE_SIZE(settings->index_type));
}

void HV_AT_LEVEL(hv_argmax_cpu)(const HvArgmaxSettings *settings, HvType type,
                                const HvArgmaxArgs *args) {
#define SCAN(type)                                                                                 \
  settings->last_index ? scan(type, TRUE, settings, args) : scan(type, FALSE, settings, args)
  HV_WITH_TYPE(type, SCAN)
}
