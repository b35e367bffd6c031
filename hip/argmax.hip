/* Specialised by TYPE, INDEX_SIZE, REVERSED, LAST_WINS, and WIDE for the types of 8 bytes. */
#include "argmax.h"
#include "chunk.h"

#define SIZE HV_TYPE_SIZE(TYPE)
#define ELEMENTS (HV_CHUNK / SIZE)
#define LOADS 4 /* that a thread has under way */

#if WIDE
typedef i64 Key;
#define KEY(bits) hv_key64(TYPE, REVERSED, bits)
#else
typedef i32 Key;
#define KEY(bits) hv_key32(TYPE, REVERSED, (u32)(bits))
#endif
#define LOWEST_KEY ((Key)((u64)1 << (8 * sizeof(Key) - 1)))

/* An index of -1 stands for no element. */
HV_FN HvLeader better(HvLeader a, HvLeader b) {
  int b_leads = b.key != a.key ? b.key > a.key : (b.index > a.index) == LAST_WINS;
  return a.index < 0 || (b.index >= 0 && b_leads) ? b : a;
}

HV_FN void deliver(const HvArgmaxArgs *args, i64 output, int part, HvLeader leader) {
  if (args->parts > 1)
    args->leaders[output * args->parts + part] = leader;
  else
    hv_store(args->to, INDEX_SIZE, output, leader.index);
}

HV_FN void contest(HvChunk chunk, int at, Key *best, int *index) {
  HV_UNROLL
  for (int e = 0; e < ELEMENTS; e++) {
    Key key = KEY(hv_chunk_get(chunk, SIZE, e));
    index[e] = HV_OVERTAKES(key, best[e], LAST_WINS) ? at : index[e];
    best[e] = HV_MAX(key, best[e]);
  }
}

HV_FN void scan_down(const u8 *from, i64 stride, int piece, i64 room, int count, Key *best,
                     int *index) {
  int at = 0;
  for (; piece > 1 && at + LOADS <= count; at += LOADS) {
    HvChunk chunks[LOADS];
    HV_UNROLL
    for (int i = 0; i < LOADS; i++, from += stride)
      chunks[i] = hv_chunk_load_by(from, piece, room);
    HV_UNROLL
    for (int i = 0; i < LOADS; i++)
      contest(chunks[i], at + i, best, index);
  }
  HV_NO_UNROLL
  for (; at < count; at++, from += stride)
    contest(hv_chunk_load_by(from, piece, room), at, best, index);
}

/* A strided axis, as in segmentation: a thread follows a chunk of neighbours. blockIdx.y is the
 * part. */
HV_KERNEL(HV_ARGMAX_THREADS) argmax_strided(const HvArgmaxArgs args) {
  i64 chunks = HV_DIV_UP(args.inner, ELEMENTS), stride = args.inner * SIZE;
  i64 thread = (i64)blockIdx.x * HV_ARGMAX_THREADS + threadIdx.x;
  i64 outer = thread / chunks, inner = thread % chunks * ELEMENTS;
  if (outer >= args.outer)
    return;
  i64 first = blockIdx.y * args.part_length, room = stride - inner * SIZE;
  int count = (int)HV_MIN(args.part_length, args.length - first);
  const u8 *from = args.from + (outer * args.length + first) * stride + inner * SIZE;

  Key best[ELEMENTS];
  int index[ELEMENTS];
  HV_UNROLL
  for (int e = 0; e < ELEMENTS; e++) {
    best[e] = LOWEST_KEY;
    index[e] = 0;
  }
  int piece = room < HV_CHUNK ? 1 : hv_alignment(stride);
  if (piece == HV_CHUNK)
    scan_down(from, stride, HV_CHUNK, room, count, best, index);
  else if (piece == 4)
    scan_down(from, stride, 4, room, count, best, index);
  else
    scan_down(from, stride, 1, room, count, best, index);

  i64 output = outer * args.inner + inner;
  if (args.parts > 1 || ELEMENTS * INDEX_SIZE < HV_CHUNK) {
    HV_UNROLL
    for (int e = 0; e < ELEMENTS; e++) {
      HvLeader leader = {best[e], first + index[e]};
      if (inner + e < args.inner)
        deliver(&args, output + e, blockIdx.y, leader);
    }
    return;
  }
  HV_UNROLL
  for (int e = 0; e < ELEMENTS; e += HV_CHUNK / INDEX_SIZE) {
    HvChunk chunk = {{0, 0, 0, 0}};
    HV_UNROLL
    for (int i = 0; i < HV_CHUNK / INDEX_SIZE; i++)
      hv_chunk_set(&chunk, INDEX_SIZE, i, (u32)index[(e + i) % ELEMENTS]);
    hv_chunk_store(args.to + (output + e) * INDEX_SIZE, (args.inner - inner - e) * INDEX_SIZE,
                   chunk);
  }
}

/* Short rows: a block reads many with wide loads, and then a thread scans one in shared memory. */
HV_KERNEL(HV_ARGMAX_TILE_THREADS) argmax_tiles(const HvArgmaxArgs args) {
  __shared__ HvChunk tile[HV_ARGMAX_TILE_BYTES / HV_CHUNK];
  i64 first = (i64)blockIdx.x * args.group;
  int length = (int)args.length, inner = (int)args.inner;
  int rows = (int)HV_MIN(args.group, args.outer - first), bytes = rows * length * inner * SIZE;
  const u8 *from = args.from + first * length * inner * SIZE;

  int whole = bytes / HV_CHUNK;
  HV_UNROLL
  for (int i = 0; i < HV_ARGMAX_TILE_BYTES / HV_CHUNK; i += HV_ARGMAX_TILE_THREADS) {
    int at = i + threadIdx.x;
    if (at < whole)
      tile[at] = ((const HvChunk *)from)[at];
  }
  if (threadIdx.x == 0 && bytes % HV_CHUNK)
    tile[whole] = hv_chunk_load(from + whole * HV_CHUNK, bytes % HV_CHUNK);
  __syncthreads();

  for (int output = threadIdx.x; output < rows * inner; output += HV_ARGMAX_TILE_THREADS) {
    int at = inner == 1 ? output * length : output / inner * length * inner + output % inner;
    Key best = LOWEST_KEY;
    int index = 0;
    for (int i = 0; i < length; i++, at += inner) {
      Key key = KEY(hv_load(tile, SIZE, at));
      index = HV_OVERTAKES(key, best, LAST_WINS) ? i : index;
      best = HV_MAX(key, best);
    }
    hv_store(args.to, INDEX_SIZE, first * inner + output, (u32)index);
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

/* What thread @lane of @group finds in @count aligned chunks. It keeps only the best chunk's
 * number, and looks into that one at the end. */
HV_FN HvLeader scan_chunks(const HvChunk *from, int count, int lane, int group) {
  HvLeader leader = {0, -1};
  if (lane >= count)
    return leader;
  Key best = LOWEST_KEY;
  int winner = lane;
  /* Past the end, the last chunk stands in: a branch would keep the loads from overlapping. */
  int last = lane + ((count - 1 - lane) & -group);
  for (int at = lane; at < count; at += LOADS * group) {
    HvChunk chunks[LOADS];
    HV_UNROLL
    for (int i = 0; i < LOADS; i++)
      chunks[i] = from[HV_MIN(at + i * group, last)];
    HV_UNROLL
    for (int i = 0; i < LOADS; i++) {
      Key top = LOWEST_KEY;
      HV_UNROLL
      for (int e = 0; e < ELEMENTS; e++) {
        Key key = KEY(hv_chunk_get(chunks[i], SIZE, e));
        top = HV_MAX(key, top);
      }
      winner = HV_OVERTAKES(top, best, LAST_WINS) ? HV_MIN(at + i * group, last) : winner;
      best = HV_MAX(top, best);
    }
  }
  HvChunk chunk = from[winner];
  int element = 0;
  HV_UNROLL
  for (int i = 0; i < ELEMENTS; i++) {
    int e = LAST_WINS ? i : ELEMENTS - 1 - i;
    element = KEY(hv_chunk_get(chunk, SIZE, e)) == best ? e : element;
  }
  leader.key = best;
  leader.index = (i64)winner * ELEMENTS + element;
  return leader;
}

/* A contiguous axis: a group of threads for each row. blockIdx.y is the part. */
HV_KERNEL(HV_ARGMAX_THREADS) argmax_rows(const HvArgmaxArgs args) {
  int lane = threadIdx.x & (args.group - 1);
  i64 row = (i64)blockIdx.x * (HV_ARGMAX_THREADS / args.group) + threadIdx.x / args.group;
  i64 first = blockIdx.y * args.part_length;
  HvLeader leader = {0, -1};
  if (row < args.outer) {
    const u8 *from = args.from + (row * args.length + first) * SIZE;
    int count = (int)HV_MIN(args.part_length, args.length - first);
    int head = HV_MIN(count, (int)((0 - (u64)from) % HV_CHUNK / SIZE));
    int body = (count - head) / ELEMENTS * ELEMENTS;
    leader = scan_chunks((const HvChunk *)(from + head * SIZE), body / ELEMENTS, lane, args.group);
    leader.index += leader.index < 0 ? 0 : first + head;
    for (int i = lane; i < count - body; i += args.group) {
      int at = i < head ? i : i + body;
      HvLeader loose = {KEY(hv_load(from, SIZE, at)), first + at};
      leader = better(leader, loose);
    }
  }
  leader = lead_group(leader, args.group);
  if (row < args.outer && lane == 0)
    deliver(&args, row, blockIdx.y, leader);
}

/* The second stage: a group of threads for each output. */
HV_KERNEL(HV_ARGMAX_THREADS) argmax_parts(const HvArgmaxArgs args) {
  int lane = threadIdx.x & (args.group - 1);
  i64 output = (i64)blockIdx.x * (HV_ARGMAX_THREADS / args.group) + threadIdx.x / args.group;
  int present = output < args.outer * args.inner;
  HvLeader leader = {0, -1};
  for (int part = lane; present && part < args.parts; part += args.group)
    leader = better(leader, args.leaders[output * args.parts + part]);
  leader = lead_group(leader, args.group);
  if (present && lane == 0)
    hv_store(args.to, INDEX_SIZE, output, leader.index);
}
