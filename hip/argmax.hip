/* Specialised by TYPE, INDEX_SIZE, REVERSED, LAST_WINS, and WIDE for the types of 8 bytes. */
#include "argmax.h"
#include "chunk.h"

#define SIZE HV_TYPE_SIZE(TYPE)
#define ELEMENTS (HV_CHUNK / SIZE)

/* That a thread has under way. A round loads what the next one compares, or the compiler would put
 * each load off until its use. */
#define LOADS 4
#define STRIDED_LOADS 7
#define TILE_LOADS (HV_ARGMAX_TILE_BYTES / HV_CHUNK / HV_ARGMAX_TILE_THREADS)

#if WIDE
typedef u64 Key;
#else
typedef u32 Key;
#endif

/* Replaces each element by its key, a word at a time. */
HV_FN HvChunk keys_of(HvChunk chunk) {
  HvChunk keys = {{0, 0, 0, 0}};
  HV_UNROLL
  for (int i = 0; i < (WIDE ? 2 : 4); i++) {
    if (WIDE)
      hv_chunk_set(&keys, 8, i, hv_keys64(TYPE, REVERSED, 8, hv_chunk_get(chunk, 8, i)));
    else
      keys.word[i] = hv_keys32(TYPE, REVERSED, SIZE, chunk.word[i]);
  }
  return keys;
}

#define KEY(keys, element) ((Key)hv_chunk_get(keys, SIZE, element))

/* The best key so far and its place. With a narrow type both are in the key, and one maximum
 * settles a contest. */
typedef struct {
  Key key;
  int at;
} Best;

#define NARROW (SIZE <= 2)
#define TIE_BREAK(at) (LAST_WINS ? (at) : 0xffff - (at))

HV_FN void contest(Best *best, Key key, int at) {
  if (NARROW)
    key = (key << 16) + TIE_BREAK(at);
  else
    best->at = HV_OVERTAKES(key, best->key, LAST_WINS) ? at : best->at;
  best->key = HV_MAX(key, best->key);
}

HV_FN HvLeader leader_of(Best best, i64 first) {
  HvLeader leader = {(i64)(NARROW ? best.key >> 16 : best.key),
                     first + (NARROW ? TIE_BREAK((int)(best.key & 0xffff)) : best.at)};
  return leader;
}

/* An index of -1 stands for no element. */
HV_FN HvLeader better(HvLeader a, HvLeader b) {
  int b_leads = b.key != a.key ? (Key)b.key > (Key)a.key : (b.index > a.index) == LAST_WINS;
  return a.index < 0 || (b.index >= 0 && b_leads) ? b : a;
}

HV_FN void deliver(const HvArgmaxArgs *args, i64 output, int part, HvLeader leader) {
  if (args->parts.count > 1)
    ((HvLeader *)args->parts.scratch)[output * args->parts.count + part] = leader;
  else
    hv_store(args->to, INDEX_SIZE, output, leader.index);
}

HV_FN Key key_of(u64 bits) {
  HvChunk chunk = {{0, 0, 0, 0}};
  hv_chunk_set(&chunk, SIZE, 0, bits);
  return KEY(keys_of(chunk), 0);
}

/* One thread's way along a slice of a strided axis, for @width neighbours. */
typedef struct {
  const u8 *from;
  i64 output, first;
  int part, count; /* 0 for a thread past the end */
} Column;

HV_FN Column find_column(const HvArgmaxArgs *args, int width, int slices) {
  u32 abreast = HV_ARGMAX_THREADS / slices, slice = threadIdx.x / abreast;
  u64 across = (u64)args->inner / width;
  u64 thread = (u64)blockIdx.x * abreast + threadIdx.x % abreast, line = thread / across;
  i64 outer = args->parts.count > 1 ? line / args->parts.count : line,
      inner = (thread - line * across) * width;
  int part = (int)(line - outer * args->parts.count);
  i64 first = ((i64)part * slices + slice) * args->slice_length;
  i64 rest = outer < args->outer ? HV_MAX(args->length - first, 0) : 0;
  Column column = {args->from + ((outer * args->length + first) * args->inner + inner) * SIZE,
                   outer * args->inner + inner, first, part, (int)HV_MIN(args->slice_length, rest)};
  return column;
}

/* A strided axis of any alignment, or with few outputs: a thread for each output and slice. */
HV_KERNEL(HV_ARGMAX_THREADS) argmax_columns(const HvArgmaxArgs args) {
  __shared__ HvLeader leaders[HV_ARGMAX_THREADS];
  Column column = find_column(&args, 1, args.slices);
  Best best = {0, 0};
  Key bits[2 * LOADS] = {0};
  HV_NO_UNROLL
  for (int at = -2 * LOADS; at < column.count; at += 2 * LOADS) {
    HV_UNROLL
    for (int i = 0; i < 2 * LOADS; i++, column.from += args.inner * SIZE) {
      if (at >= 0 && at + i < column.count)
        contest(&best, key_of(bits[i]), at + i);
      if (at + i + 2 * LOADS < column.count)
        bits[i] = (Key)hv_load(column.from, SIZE, 0);
    }
  }
  HvLeader leader = leader_of(best, column.first);
  u32 abreast = HV_ARGMAX_THREADS / args.slices;
  if (args.slices > 1) {
    leader.index = column.count > 0 ? leader.index : -1;
    leaders[threadIdx.x] = leader;
    __syncthreads();
  }
  if (threadIdx.x >= abreast || column.count == 0)
    return;
  for (int slice = 1; slice < args.slices; slice++)
    leader = better(leader, leaders[slice * abreast + threadIdx.x]);
  deliver(&args, column.output, column.part, leader);
}

#define RESULT_CHUNKS (ELEMENTS * INDEX_SIZE / HV_CHUNK) /* of a thread */

/* Passes the block's results through shared memory, so that neighbouring threads write neighbouring
 * chunks. */
HV_FN void write_together(const HvArgmaxArgs *args, const Best *best) {
  __shared__ HvChunk results[HV_ARGMAX_THREADS * HV_MAX(RESULT_CHUNKS, 1)];
  HV_UNROLL
  for (int c = 0; c < RESULT_CHUNKS; c++) {
    HvChunk chunk = {{0, 0, 0, 0}};
    HV_UNROLL
    for (int i = 0; i < HV_CHUNK / INDEX_SIZE; i++)
      hv_chunk_set(&chunk, INDEX_SIZE, i,
                   (u32)leader_of(best[(c * HV_CHUNK / INDEX_SIZE + i) % ELEMENTS], 0).index);
    results[threadIdx.x * RESULT_CHUNKS + c] = chunk;
  }
  __syncthreads();
  HV_UNROLL
  for (int c = 0; c < RESULT_CHUNKS; c++) {
    int own = c * HV_ARGMAX_THREADS + threadIdx.x;
    i64 at = (i64)blockIdx.x * HV_ARGMAX_THREADS * RESULT_CHUNKS + own;
    if (at * HV_CHUNK < args->outer * args->inner * INDEX_SIZE)
      ((HvChunk *)args->to)[at] = results[own];
  }
}

/* A stride of whole chunks, as in segmentation: a thread follows a chunk of neighbours. */
HV_KERNEL(HV_ARGMAX_THREADS) argmax_strided(const HvArgmaxArgs args) {
  Column column = find_column(&args, ELEMENTS, 1);
  Best best[ELEMENTS] = {{0, 0}};
  HvChunk chunks[STRIDED_LOADS] = {{{0, 0, 0, 0}}};
  HV_NO_UNROLL
  for (int at = -STRIDED_LOADS; at < column.count; at += STRIDED_LOADS) {
    HV_UNROLL
    for (int i = 0; i < STRIDED_LOADS; i++, column.from += args.inner * SIZE) {
      if (at >= 0 && at + i < column.count) {
        HvChunk keys = keys_of(chunks[i]);
        HV_UNROLL
        for (int e = 0; e < ELEMENTS; e++)
          contest(&best[e], KEY(keys, e), at + i);
      }
      if (at + i + STRIDED_LOADS < column.count)
        chunks[i] = *(const HvChunk *)column.from;
    }
  }
  if (args.parts.count == 1 && RESULT_CHUNKS > 0) {
    write_together(&args, best);
  } else if (column.count > 0) {
    HV_UNROLL
    for (int e = 0; e < ELEMENTS; e++)
      deliver(&args, column.output + e, column.part, leader_of(best[e], column.first));
  }
}

HV_FN Best scan_tile(const HvChunk *tile, int at, int stride, int length) {
  Best best = {0, 0};
  for (int i = 0; i < length; i++)
    contest(&best, (Key)hv_load(tile, SIZE, at + i * stride), i);
  return best;
}

/* Short rows: a block puts the keys of many in shared memory, and then a thread scans one. */
HV_KERNEL(HV_ARGMAX_TILE_THREADS) argmax_tiles(const HvArgmaxArgs args) {
  __shared__ HvChunk tile[HV_ARGMAX_TILE_BYTES / HV_CHUNK];
  i64 first = (i64)blockIdx.x * args.group;
  int length = (int)args.length, inner = (int)args.inner;
  int rows = (int)HV_MIN(args.group, args.outer - first), bytes = rows * length * inner * SIZE;
  const u8 *from = args.from + first * length * inner * SIZE;

  /* Past the end, the last chunk stands in: a branch would keep the loads from overlapping. */
  int whole = bytes / HV_CHUNK;
  if (whole > 0) {
    HvChunk chunks[TILE_LOADS];
    HV_UNROLL
    for (int i = 0; i < TILE_LOADS; i++)
      chunks[i] =
          ((const HvChunk *)from)[HV_MIN(i * HV_ARGMAX_TILE_THREADS + (int)threadIdx.x, whole - 1)];
    HV_UNROLL
    for (int i = 0; i < TILE_LOADS; i++)
      tile[i * HV_ARGMAX_TILE_THREADS + threadIdx.x] = keys_of(chunks[i]);
  }
  if ((int)threadIdx.x == whole % HV_ARGMAX_TILE_THREADS && bytes % HV_CHUNK)
    tile[whole] = keys_of(hv_chunk_load_by(from + whole * HV_CHUNK, 1, bytes % HV_CHUNK));
  __syncthreads();

  for (int output = threadIdx.x; output < rows * inner; output += HV_ARGMAX_TILE_THREADS) {
    Best best = inner == 1 ? scan_tile(tile, output * length, 1, length)
                           : scan_tile(tile, output / inner * length * inner + output % inner,
                                       inner, length);
    hv_store(args.to, INDEX_SIZE, first * inner + output, (u32)leader_of(best, 0).index);
  }
}

/* The best of each @group threads in a row, in the first of them. */
HV_FN HvLeader lead_group(HvLeader leader, int group) {
  __shared__ HvLeader parts[HV_ARGMAX_THREADS / 32];
  for (int mask = 1; mask < HV_MIN(group, 32); mask *= 2) {
    HvLeader other = {(i64)hv_exchange((u64)leader.key, mask),
                      (i64)hv_exchange((u64)leader.index, mask)};
    leader = better(leader, other);
  }
  if (group <= 32)
    return leader;
  if (threadIdx.x % 32 == 0)
    parts[threadIdx.x / 32] = leader;
  __syncthreads();
  for (int part = 1; part < group / 32 && threadIdx.x % group == 0; part++)
    leader = better(leader, parts[threadIdx.x / 32 + part]);
  return leader;
}

/* What thread @lane of @lanes finds in @count aligned chunks. It keeps only the best chunk's
 * number, and looks into that one at the end. */
HV_FN HvLeader scan_chunks(const HvChunk *from, i64 count, int lane, int lanes) {
  HvLeader leader = {0, -1};
  if (lane >= count)
    return leader;
  Key best = 0;
  int winner = 0, last = (int)((u32)(count - 1 - lane) / lanes); /* stands in for those past it */
#define OWN(number) from[lane + (i64)HV_MIN(number, last) * lanes]
  HvChunk chunks[LOADS];
  HV_UNROLL
  for (int i = 0; i < LOADS; i++)
    hv_load_once(chunks[i].word, OWN(i).word);
  HV_NO_UNROLL
  for (int at = 0; at <= last; at += LOADS) {
    HV_UNROLL
    for (int i = 0; i < LOADS; i++) {
      HvChunk keys = keys_of(chunks[i]);
      if (at + LOADS <= last)
        hv_load_once(chunks[i].word, OWN(at + LOADS + i).word);
      Key top = 0;
      HV_UNROLL
      for (int e = 0; e < ELEMENTS; e++)
        top = HV_MAX(KEY(keys, e), top);
      winner = HV_OVERTAKES(top, best, LAST_WINS) ? at + i : winner;
      best = HV_MAX(top, best);
    }
  }
  HvChunk keys = keys_of(OWN(winner));
  int element = 0;
  HV_UNROLL
  for (int i = 0; i < ELEMENTS; i++) {
    int e = LAST_WINS ? i : ELEMENTS - 1 - i;
    element = KEY(keys, e) == best ? e : element;
  }
  leader.key = (i64)best;
  leader.index = (&OWN(winner) - from) * ELEMENTS + element;
  return leader;
}

/* The second stage, by a group of threads: from the leaders of the parts to the result. */
HV_FN void settle(const HvArgmaxArgs *args, i64 output, int lane) {
  int present = output < args->outer * args->inner;
  const volatile HvLeader *leaders = (HvLeader *)args->parts.scratch + output * args->parts.count;
  HvLeader leader = {0, -1};
  for (int part = lane; present && part < args->parts.count; part += args->group) {
    HvLeader other = {leaders[part].key, leaders[part].index};
    leader = better(leader, other);
  }
  leader = lead_group(leader, args->group);
  if (present && lane == 0)
    hv_store(args->to, INDEX_SIZE, output, leader.index);
}

/* A contiguous axis: a group of threads for each row. Or else several whole blocks, along
 * blockIdx.y, which sweep the row side by side, and of which the last to finish settles it. */
HV_KERNEL(HV_ARGMAX_THREADS) argmax_rows(const HvArgmaxArgs args) {
  int member = threadIdx.x & (args.group - 1);
  int lane = blockIdx.y * args.group + member, lanes = args.parts.count * args.group;
  i64 row = (i64)blockIdx.x * (HV_ARGMAX_THREADS / args.group) + threadIdx.x / args.group;
  HvLeader leader = {0, -1};
  if (row < args.outer) {
    const u8 *from = args.from + row * args.length * SIZE;
    int head = (int)HV_MIN(args.length, (i64)((0 - (u64)from) % HV_CHUNK / SIZE));
    i64 body = (u64)(args.length - head) / ELEMENTS * ELEMENTS;
    leader = scan_chunks((const HvChunk *)(from + head * SIZE), body / ELEMENTS, lane, lanes);
    leader.index += leader.index < 0 ? 0 : head;
    for (int i = lane; i < (int)(args.length - body); i += lanes) {
      i64 at = i < head ? i : i + body;
      HvLeader loose = {(i64)key_of(hv_load(from, SIZE, at)), at};
      leader = better(leader, loose);
    }
  }
  leader = lead_group(leader, args.group);
  if (row < args.outer && member == 0)
    deliver(&args, row, blockIdx.y, leader);
  if (args.parts.count > 1 && hv_is_last_part(&args.parts, row))
    settle(&args, row, member);
}

/* The second stage of a strided axis. */
HV_KERNEL(HV_ARGMAX_THREADS) argmax_parts(const HvArgmaxArgs args) {
  settle(&args, (i64)blockIdx.x * (HV_ARGMAX_THREADS / args.group) + threadIdx.x / args.group,
         threadIdx.x & (args.group - 1));
}
