/* Keys are as wide as the elements. Along a strided axis the lanes of a vector are neighbouring
 * outputs; along a contiguous one the greatest key is found first, and then its place. */
#include "cpu/argmax-cpu.h"

#include "cpu/vector.h"

#define NEIGHBOURS 1024 /* that go down a strided axis together, within the first-level cache */
#define BLOCK 4096      /* bytes of a long row that are judged by their extremes */
#define LONG_ROW (8 * HV_VECTOR) /* bytes */
#define STRETCH (4 * HV_VECTOR)  /* bytes */
#define DEPTH 4                  /* steps along a strided axis that are taken in registers */
#define AHEAD 4096               /* bytes, for prefetching */

/* A lane counts its steps from its least value up, so an axis is cut into parts it can count. */
#define LEAST(size) (G_MININT64 >> (64 - 8 * (size)))
#define MOST_STEPS(size) ((size) == 1 ? 256 : 65536)

typedef struct {
  HvType type;
  gboolean last_wins, reversed;
  const u8 *end; /* of the tensor */
} Search;

/* Signed ones. */
HV_FN HvBytes to_keys(Search search, HvBytes bits) {
  const int size = HV_TYPE_SIZE(search.type), word = MAX(size, 4), words = HV_VECTOR / word;
  u8 keys[HV_VECTOR];
  *(HvStoredBytes *)keys = bits;
  HV_KEEP_LOOP
  for (int i = 0; i < words; i++)
    hv_store(keys, word, i,
             size == 8
                 ? hv_keys64(search.type, search.reversed, size, hv_load(keys, word, i))
                 : hv_keys32(search.type, search.reversed, size, (u32)hv_load(keys, word, i)));
  return *(const HvStoredBytes *)keys ^ hv_repeat(size, LEAST(size));
}

static G_GNUC_NO_INLINE void copy_rest(u8 *to, const u8 *from, const u8 *end) {
  memcpy(to, from, end - from);
}

/* Lanes past the tensor's end have any value. */
HV_FN HvBytes load_keys(Search search, const u8 *from) {
  if (G_LIKELY(search.end - from >= HV_VECTOR))
    return to_keys(search, *(const HvStoredBytes *)from);
  u8 rest[HV_VECTOR] = {0};
  copy_rest(rest, from, search.end);
  return to_keys(search, *(const HvStoredBytes *)rest);
}

HV_FN HvBytes first_bytes(i64 count) {
  static const i64 edge[16] = {-1, -1, -1, -1, -1, -1, -1, -1};
  return *(const HvStoredBytes *)((const u8 *)(edge + 8) - count);
}

/* The bytes of the vector at @step that hold a winning key. */
typedef struct {
  u64 bits, step;
} Tied;

/* Without branches, which could not be predicted. */
HV_FN Tied add_earlier(Search search, Tied tied, Tied earlier) {
  u64 wins = -(u64)(search.last_wins ? tied.bits == 0 : earlier.bits != 0);
  return (Tied){tied.bits ^ ((tied.bits ^ earlier.bits) & wins),
                tied.step ^ ((tied.step ^ earlier.step) & wins)};
}

HV_FN u64 winning_byte(Search search, Tied tied) {
  return tied.step * HV_VECTOR + (search.last_wins ? 63 - __builtin_clzll(tied.bits | 1)
                                                   : __builtin_ctzll(tied.bits | 1ull << 63));
}

/* The index of the winner among @bytes of contiguous elements, a block at most. */
HV_FN i64 scan_part(Search search, const u8 *from, i64 bytes) {
  const int size = HV_TYPE_SIZE(search.type);
  const i64 last = (bytes - 1) / HV_VECTOR;
  HvBytes keys[BLOCK / HV_VECTOR], valid = first_bytes(bytes - last * HV_VECTOR);
  __builtin_prefetch(from + last * HV_VECTOR + AHEAD);
  HvBytes top = keys[last] = hv_select(size, valid, load_keys(search, from + last * HV_VECTOR),
                                       hv_repeat(size, LEAST(size)));
  for (i64 step = 0; step < last; step++) {
    __builtin_prefetch(from + step * HV_VECTOR + AHEAD);
    keys[step] = to_keys(search, *(const HvStoredBytes *)(from + step * HV_VECTOR));
    top = hv_greater(size, top, keys[step]);
  }
  top = hv_repeat(size, hv_greatest(size, top));

  Tied tied = {hv_mask_bits(HV_BY_LANES(size, keys[last], ==, top) & valid), last};
  for (i64 step = last - 1; step >= 0; step--)
    tied = add_earlier(search, tied,
                       (Tied){hv_mask_bits(HV_BY_LANES(size, keys[step], ==, top)), step});
  return (i64)(winning_byte(search, tied) / size);
}

/* Floats as they are, whose keys are costly, and the keys of others. */
HV_FN HvBytes load_cheaply(Search search, const u8 *from) {
  HvBytes bits = *(const HvStoredBytes *)from;
  return HV_TYPE_IS_FLOAT(search.type) ? bits : to_keys(search, bits);
}

typedef struct {
  i64 key, lane; /* the latter as load_cheaply() gives it */
  const u8 *block;
} Extreme;

/* In either order, the winner among floats is the greatest or least of their bits as signed
 * numbers, or the greatest as unsigned ones. */
HV_FN Extreme find_extreme(Search search, const u8 *block, i64 bytes) {
  const int size = HV_TYPE_SIZE(search.type);
  const i64 last = bytes - 2 * HV_VECTOR;
  HvBytes high = load_cheaply(search, block), low = high, far = high;
  for (i64 next = 0; next < bytes; next += 2 * HV_VECTOR) {
    const u8 *pair = block + MIN(next, last);
    HV_UNROLL
    for (int line = 0; line < 2 * HV_VECTOR; line += 64)
      __builtin_prefetch(pair + line + AHEAD);
    HvBytes a = load_cheaply(search, pair), b = load_cheaply(search, pair + HV_VECTOR);
    high = hv_greater(size, high, hv_greater(size, a, b));
    low = hv_lesser(size, low, hv_lesser(size, a, b));
    far = hv_greater_unsigned(size, far, hv_greater_unsigned(size, a, b));
  }
  i64 lane = hv_greatest(size, high);
  if (!HV_TYPE_IS_FLOAT(search.type))
    return (Extreme){lane, lane, block};
  const i64 lanes[] = {lane, ~hv_greatest(size, ~low),
                       hv_greatest(size, far ^ hv_repeat(size, LEAST(size))) ^ LEAST(size)};
  Extreme best = {G_MININT64, 0, block};
  HV_UNROLL
  for (int i = 0; i < 3; i++) {
    i64 key = hv_key64(search.type, search.reversed, lanes[i]);
    best = key > best.key ? (Extreme){key, lanes[i], block} : best;
  }
  return best;
}

/* The index of the winner in the stretch that begins @at bytes, whose lanes are @equal to it. */
HV_FN i64 winner_of_stretch(Search search, i64 at, const HvBytes *equal) {
  Tied tied = {hv_mask_bits(equal[3]), 3};
  HV_UNROLL
  for (int step = 2; step >= 0; step--)
    tied = add_earlier(search, tied, (Tied){hv_mask_bits(equal[step]), step});
  return (i64)((at + winning_byte(search, tied)) / HV_TYPE_SIZE(search.type));
}

/* The index of the winner among the @bytes of its block, where all that tie have its bits. */
HV_FN i64 locate(Search search, Extreme extreme, i64 bytes) {
  const int size = HV_TYPE_SIZE(search.type);
  const HvBytes wanted = hv_repeat(size, extreme.lane);
  const i64 last = bytes - STRETCH;
  const u8 *ahead = extreme.block + bytes + AHEAD;
  HvBytes equal[4];
  i64 at;
  for (i64 passed = 0;; passed += STRETCH) {
    at = search.last_wins ? MAX(last - passed, 0) : MIN(passed, last);
    HV_UNROLL
    for (int i = 0; i < 4; i++) {
      HvBytes own = load_cheaply(search, extreme.block + at + i * HV_VECTOR);
      equal[i] = HV_BY_LANES(size, own, ==, wanted);
    }
    if (hv_mask_bits(equal[0] | equal[1] | equal[2] | equal[3]) != 0 || passed >= last)
      break;
    /* Or the memory would idle meanwhile. */
    HV_UNROLL
    for (int line = 0; line < STRETCH; line += 64)
      __builtin_prefetch(ahead + passed + line);
  }
  return winner_of_stretch(search, at, equal);
}

/* One pass over a stretch or more of floats that the processor can compare, in which each lane
 * notes the stretch of its best. The last stretch overlaps. Gives -1 if there is a NaN. */
HV_FN i64 scan_floats(Search search, const u8 *row, i64 bytes) {
  const int size = HV_TYPE_SIZE(search.type), pace = search.last_wins ? 1 : -1;
  const i64 last = bytes - STRETCH;
  const HvBytes flip = hv_repeat(size, search.reversed ? LEAST(size) : 0);
  HvBytes best = hv_repeat(size, LEAST(size) | (i64)HV_TYPE_INFINITY(search.type));
  HvBytes own[4], nans = {0}, best_step = {0};
  HvInts step = {0}; /* the greatest wins a tie */
  for (i64 next = 0; next < bytes; next += STRETCH, step += pace) {
    const u8 *from = row + MIN(next, last);
    HV_UNROLL
    for (int line = 0; line < STRETCH; line += 64)
      __builtin_prefetch(from + line + AHEAD);
    HV_UNROLL
    for (int i = 0; i < 4; i++)
      own[i] = ((const HvStoredBytes *)from)[i] ^ flip;
    nans |= hv_either_is_nan(size, own[0], own[1]) | hv_either_is_nan(size, own[2], own[3]);
    HvBytes top = hv_greater_float(size, hv_greater_float(size, own[0], own[1]),
                                   hv_greater_float(size, own[2], own[3]));
    HvBytes wins =
        search.last_wins ? HV_BY_FLOATS(size, top, >=, best) : HV_BY_FLOATS(size, top, >, best);
    best_step = hv_select(size, wins, (HvBytes)step, best_step);
    best = hv_greater_float(size, best, top);
  }
  if (hv_mask_bits(nans) != 0)
    return -1;
  const HvBytes top = hv_repeat(size, hv_greatest_of(TRUE, size, best));
  best_step = hv_select(size, HV_BY_FLOATS(size, best, ==, top), best_step, hv_repeat(4, LEAST(4)));
  const i64 at = MIN(hv_greatest(4, best_step) * pace * STRETCH, last);
  HV_UNROLL
  for (int i = 0; i < 4; i++)
    own[i] = HV_BY_FLOATS(size, ((const HvStoredBytes *)(row + at))[i], ==, top ^ flip);
  return winner_of_stretch(search, at, own);
}

/* A long row is narrowed down to a block, the last of which overlaps the one before it. */
HV_FN i64 scan_row(Search search, const u8 *row, i64 bytes) {
  const int size = HV_TYPE_SIZE(search.type);
  const i64 block = MIN(bytes, BLOCK);
  Extreme best = {G_MININT64, G_MININT64, row};
  for (i64 at = 0; at < bytes && bytes >= LONG_ROW; at += block) {
    Extreme own = find_extreme(search, row + MIN(at, bytes - block), block);
    if (HV_OVERTAKES(own.key, best.key, search.last_wins))
      best = own;
  }
  /* Zeros and NaNs tie with other bits than their own. */
  gboolean ambiguous = HV_TYPE_IS_FLOAT(search.type) &&
                       (u64)(best.lane & ~LEAST(size)) - 1 >= HV_TYPE_INFINITY(search.type);
  return (best.block - row) / size + (bytes < LONG_ROW || ambiguous
                                          ? scan_part(search, best.block, block)
                                          : locate(search, best, block));
}

HV_FN void scan_rows(Search search, HvArgmaxArgs args, int index_size) {
  const i64 bytes = args.length * HV_TYPE_SIZE(search.type);
  const volatile float denormal = 0x1p-149f; /* a thread may be set to take it for zero */
  const gboolean as_floats =
      (search.type == HV_FLOAT32 || search.type == HV_FLOAT64) && bytes >= LONG_ROW && denormal > 0;
  i64 row = 0;
  for (; as_floats && row < args.outer; row++) {
    i64 index = scan_floats(search, args.from + row * bytes, bytes);
    if (index < 0)
      break;
    hv_store(args.to, index_size, row, index);
  }
  for (; row < args.outer; row++)
    hv_store(args.to, index_size, row, scan_row(search, args.from + row * bytes, bytes));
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

/* Takes @depth steps from @step on with each of the @vectors at @row, all inside the tensor. */
HV_FN void descend(int depth, Search search, const u8 *row, i64 stride, i64 step, int vectors,
                   HvBytes *restrict keys, HvBytes *restrict steps) {
  const int size = HV_TYPE_SIZE(search.type);
  for (int v = 0; v < vectors; v++, row += HV_VECTOR) {
    HvBytes best = keys[v], best_step = steps[v];
    HV_UNROLL
    for (int i = 0; i < depth; i++) {
      const u8 *from = row + i * stride;
      __builtin_prefetch(from + DEPTH * stride);
      HvBytes own =
          depth > 1 ? to_keys(search, *(const HvStoredBytes *)from) : load_keys(search, from);
      best_step = search.last_wins ? hv_select(size, HV_BY_LANES(size, best, >, own), best_step,
                                               hv_repeat(size, LEAST(size) + step + i))
                                   : hv_select(size, HV_BY_LANES(size, own, >, best),
                                               hv_repeat(size, LEAST(size) + step + i), best_step);
      best = hv_greater(size, best, own);
    }
    keys[v] = best;
    steps[v] = best_step;
  }
}

/* @count neighbours, down an axis of @length elements that are @stride bytes apart. */
HV_FN void scan_neighbours(Search search, const u8 *from, i64 length, i64 stride, int count,
                           i64 *restrict indices) {
  const int size = HV_TYPE_SIZE(search.type), vectors = HV_DIV_UP(count * size, HV_VECTOR);
  const i64 reach = (DEPTH - 1) * stride + (i64)vectors * HV_VECTOR;
  HvBytes keys[NEIGHBOURS * 8 / HV_VECTOR], steps[NEIGHBOURS * 8 / HV_VECTOR];
  i64 best[NEIGHBOURS];
  for (i64 at = 0; at < length; at += MOST_STEPS(size)) {
    i64 step = 0, end = MIN(MOST_STEPS(size), length - at);
    const u8 *row = from + at * stride;
    int v = 0;
    do
      keys[v] = steps[v] = hv_repeat(size, LEAST(size));
    while (++v < vectors);
    for (; step + DEPTH <= end && search.end - row >= reach; step += DEPTH, row += DEPTH * stride)
      descend(DEPTH, search, row, stride, step, vectors, keys, steps);
    for (; step < end; step++)
      descend(1, search, from + (at + step) * stride, stride, step, vectors, keys, steps);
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
  g_assert(args.length > 0);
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

/* A function for each, as one for all takes long to compile. Booleans are searched as bytes. */
#define EACH_TYPE(call)                                                                            \
  call(HV_UINT8) call(HV_INT8) call(HV_UINT16) call(HV_INT16) call(HV_UINT32) call(HV_INT32)       \
      call(HV_UINT64) call(HV_INT64) call(HV_FLOAT16) call(HV_BFLOAT16) call(HV_FLOAT32)           \
          call(HV_FLOAT64)

typedef void Scan(const HvArgmaxSettings *settings, const HvArgmaxArgs *args);

#define DEFINE_SCANS(type)                                                                         \
  static void first_##type(const HvArgmaxSettings *settings, const HvArgmaxArgs *args) {           \
    scan(type, FALSE, settings, args);                                                             \
  }                                                                                                \
  static void last_##type(const HvArgmaxSettings *settings, const HvArgmaxArgs *args) {            \
    scan(type, TRUE, settings, args);                                                              \
  }
EACH_TYPE(DEFINE_SCANS)

void HV_AT_LEVEL(hv_argmax_cpu)(const HvArgmaxSettings *settings, HvType type,
                                const HvArgmaxArgs *args) {
#define LIST_SCANS(type) [type] = {first_##type, last_##type},
  static Scan *const scans[][2] = {EACH_TYPE(LIST_SCANS)};
  scans[type == HV_BOOL ? HV_UINT8 : type][settings->last_index != 0](settings, args);
}
