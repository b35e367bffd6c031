#include "ops/argmax-cpu.h"

#include "ops/cpu.h"

#define BLOCK 1024 /* keys that are worked on at a time, within the first-level cache */

/* The types of eight bytes, and axes too long for 32 bits, take the plain way. */
HV_FN void scan_plainly(HvType type, const HvArgmaxSettings *settings, const HvArgmaxArgs *args) {
  for (i64 output = 0; output < args->outer * args->inner; output++) {
    i64 at = output / args->inner * args->length * args->inner + output % args->inner;
    HvLeader leader = {G_MININT64, 0};
    for (i64 i = 0; i < args->length; i++, at += args->inner) {
      i64 key = hv_key64(type, settings->minimum != 0, hv_load(args->from, HV_TYPE_SIZE(type), at));
      if (HV_OVERTAKES(key, leader.key, settings->last_index))
        leader = (HvLeader){key, i};
    }
    hv_store(args->to, HV_TYPE_SIZE(settings->index_type), output, leader.index);
  }
}

HV_FN void make_keys_typed(HvType type, int reversed, const u8 *restrict from, i32 *restrict keys,
                           int count) {
  for (int i = 0; i < count; i++)
    keys[i] = hv_key32(type, reversed, (u32)hv_load(from, HV_TYPE_SIZE(type), i));
}

HV_VECTORISED static void make_keys(HvType type, gboolean reversed, const u8 *from, i64 first,
                                    i32 *keys, int count) {
  from += first * HV_TYPE_SIZE(type);
#define MAKE_KEYS(type)                                                                            \
  reversed ? make_keys_typed(type, 1, from, keys, count)                                           \
           : make_keys_typed(type, 0, from, keys, count)
  HV_WITH_TYPE(type, MAKE_KEYS)
}

/* A block of neighbours at a time, down the axis. */
HV_VECTORISED static void scan_strided(HvType type, const HvArgmaxSettings *settings,
                                       const HvArgmaxArgs *args, i64 outer, i64 inner) {
  int count = (int)MIN(BLOCK, args->inner - inner), last_wins = settings->last_index;
  i32 keys[BLOCK], best[BLOCK], index[BLOCK];
  i64 first = outer * args->length * args->inner + inner;
  make_keys(type, settings->minimum, args->from, first, best, count);
  memset(index, 0, count * sizeof *index);
  for (i32 at = 1; at < args->length; at++) {
    make_keys(type, settings->minimum, args->from, first + at * args->inner, keys, count);
    for (int i = 0; i < count; i++) {
      index[i] = HV_OVERTAKES(keys[i], best[i], last_wins) ? at : index[i];
      best[i] = MAX(keys[i], best[i]);
    }
  }
  for (int i = 0; i < count; i++)
    hv_store(args->to, HV_TYPE_SIZE(settings->index_type), outer * args->inner + inner + i,
             index[i]);
}

/* Lets @count keys, the first of which has the index @first, contest @leader. */
HV_FN void contest(HvLeader *leader, const i32 *keys, int count, i64 first, gboolean last_wins) {
  i32 top = G_MININT32;
  for (int i = 0; i < count; i++)
    top = MAX(top, keys[i]);
  if (!HV_OVERTAKES(top, leader->key, last_wins))
    return;
  int low = count, high = 0;
  for (int i = 0; i < count; i++) {
    low = MIN(low, keys[i] == top ? i : count);
    high = MAX(high, keys[i] == top ? i : 0);
  }
  *leader = (HvLeader){top, first + (last_wins ? high : low)};
}

/* A block holds several short rows, or a piece of a long one. */
HV_VECTORISED static void scan_rows(HvType type, const HvArgmaxSettings *settings,
                                    const HvArgmaxArgs *args) {
  i64 length = args->length, rows_in_block = MAX(BLOCK / length, 1);
  i32 keys[BLOCK];
  for (i64 row = 0; row < args->outer; row += rows_in_block) {
    int rows = (int)MIN(rows_in_block, args->outer - row);
    HvLeader leader = {G_MININT64, 0};
    for (i64 at = 0; at < length; at += BLOCK) {
      int count = (int)MIN(BLOCK, length - at);
      make_keys(type, settings->minimum, args->from, row * length + at, keys, rows * count);
      for (int r = 0; r < rows; r++) {
        leader.key = at == 0 ? G_MININT64 : leader.key;
        contest(&leader, keys + (gsize)r * count, count, at, settings->last_index);
        hv_store(args->to, HV_TYPE_SIZE(settings->index_type), row + r, leader.index);
      }
    }
  }
}

void hv_argmax_cpu(const HvArgmaxSettings *settings, HvType type, const HvArgmaxArgs *args) {
  if (HV_TYPE_SIZE(type) == 8 || (args->inner > 1 && args->length > G_MAXINT32)) {
#define SCAN(type) scan_plainly(type, settings, args)
    HV_WITH_TYPE(type, SCAN)
  } else if (args->inner == 1) {
    scan_rows(type, settings, args);
  } else {
    for (i64 outer = 0; outer < args->outer; outer++) {
      for (i64 inner = 0; inner < args->inner; inner += BLOCK)
        scan_strided(type, settings, args, outer, inner);
    }
  }
}
