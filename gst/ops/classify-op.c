#include "ops/classify-op.h"

#include "cpu/loops.h"
#include "device/kernel.h"
#include "ops/scratch.h"

#define LANES 8
#define BLOCKS_EACH 4 /* for a multiprocessor, where rows are cut */

gboolean hv_classify_init(HvClassify *classify, HvDevice *device, HvType type, GError **error) {
  classify->type = type;
  return !device || (classify->kernel =
                         hv_kernel_get_for_type(device, "classify.hip", "classify", type, error));
}

/* Puts @rank in the place of the least of a @heap of @size, which is its first. */
static void replace_least(u64 *heap, int size, u64 rank) {
  int place = 0;
  for (int child; (child = 2 * place + 1) < size; place = child) {
    child += child + 1 < size && heap[child + 1] < heap[child];
    if (rank <= heap[child])
      break;
    heap[place] = heap[child];
  }
  heap[place] = rank;
}

/* Finds the best @k ranks, the best first. Few values get past the first comparison. */
HV_FN void select_best(HvType type, const u8 *row, int classes, u64 *best, int k) {
  memset(best, 0, k * sizeof *best);
  for (int i = 0; i < classes; i++) {
    u64 rank = hv_rank(hv_load_float(row, type, i), i);
    if (rank > best[0])
      replace_least(best, k, rank);
  }
  for (int size = k - 1; size > 0; size--) {
    u64 least = best[0];
    replace_least(best, size, best[size]);
    best[size] = least;
  }
}

HV_FN float sum_exponentials(HvType type, const u8 *row, int classes, float top) {
  double lanes[LANES] = {0}, total = 0;
  int i = 0;
  for (; i + LANES <= classes; i += LANES) {
    for (int lane = 0; lane < LANES; lane++)
      lanes[lane] += hv_exp(hv_load_float(row, type, i + lane) - top);
  }
  for (; i < classes; i++)
    total += hv_exp(hv_load_float(row, type, i) - top);
  for (int lane = 0; lane < LANES; lane++)
    total += lanes[lane];
  return (float)total;
}

HV_FN void classify_row(HvType type, const HvClassifyArgs *args, gint64 index) {
  const u8 *row = args->from + index * args->classes * HV_TYPE_SIZE(type);
  u64 best[HV_MAX_TOP_K];
  g_assert(args->k > 0 && args->k <= HV_MAX_TOP_K);
  select_best(type, row, args->classes, best, args->k);
  float top = hv_rank_value(best[0]);
  float total = args->activation == HV_ACTIVATION_SOFTMAX
                    ? sum_exponentials(type, row, args->classes, top)
                    : 0;
  for (int place = 0; place < args->k; place++)
    args->to[index * args->k + place] = hv_score(args->activation, best[place], top, total);
}

HV_VECTORISED static void classify_on_cpu(HvType type, const HvClassifyArgs *args, gint64 row) {
#define CLASSIFY(type) classify_row(type, args, row)
  HV_WITH_TYPE(type, CLASSIFY)
}

static gboolean launch(hipFunction_t kernel, HvJob *job, HvClassifyArgs args, gint64 rows,
                       GError **error) {
  gint64 most = args.k <= HV_CLASSIFY_PLACES ? HV_MOST_PARTS(args.classes, 4) : 1;
  return hv_parts_plan(&args.parts, job, rows, BLOCKS_EACH, most, (args.k + 1) * sizeof(u64),
                       error) &&
         hv_job_launch(job, kernel, (HvGrid){rows, args.parts.count, 1}, HV_ROW_THREADS, &args,
                       error);
}

gboolean hv_classify_run(const HvClassify *classify, HvJob *job, const HvClassifyArgs *args,
                         gint64 rows, GError **error) {
  if (job->device)
    return launch(classify->kernel, job, *args, rows, error);
  for (gint64 row = 0; row < rows; row++)
    classify_on_cpu(classify->type, args, row);
  return TRUE;
}

typedef struct {
  HvType type;
  HvClassifyArgs args;
  gint64 rows;
  HvScore scores[];
} Note;

gboolean hv_classify_args_agree(const HvClassifyArgs *a, const HvClassifyArgs *b) {
  return a->classes == b->classes && a->k == b->k && a->activation == b->activation;
}

void hv_classify_remember(GstBuffer *tensor, HvType type, const HvClassifyArgs *args, gint64 rows,
                          const HvScore *scores) {
  gsize bytes = rows * args->k * sizeof *scores;
  Note *note = g_malloc(sizeof *note + bytes);
  *note = (Note){type, *args, rows};
  memcpy(note->scores, scores, bytes);
  g_autoptr(GBytes) kept = g_bytes_new_take(note, sizeof *note + bytes);
  hv_memory_set_note(gst_buffer_peek_memory(tensor, 0), kept);
}

static GstBuffer *recall(GstBuffer *tensor, HvType type, const HvClassifyArgs *args, gint64 rows) {
  g_autoptr(GBytes) kept = gst_buffer_n_memory(tensor) == 1
                               ? hv_memory_get_note(gst_buffer_peek_memory(tensor, 0))
                               : NULL;
  const Note *note = kept ? g_bytes_get_data(kept, NULL) : NULL;
  return note && note->type == type && note->rows == rows &&
                 hv_classify_args_agree(&note->args, args)
             ? gst_buffer_new_memdup(note->scores, rows * args->k * sizeof(HvScore))
             : NULL;
}

GstBuffer *hv_classify_tensor(const HvClassify *classify, HvJob *job, GstAllocator *pool,
                              GstBuffer *tensor, HvClassifyArgs args, gint64 rows, GError **error) {
  g_autoptr(GstBuffer) scores = recall(tensor, classify->type, &args, rows);
  if (scores)
    return g_steal_pointer(&scores);
  scores = gst_buffer_new_allocate(pool, rows * args.k * sizeof(HvScore), NULL);
  gboolean ok = (args.from = hv_job_access(job, tensor, HV_READ, error)) &&
                (args.to = (HvScore *)hv_job_access(job, scores, HV_WRITE_TO_HOST, error)) &&
                hv_classify_run(classify, job, &args, rows, error);
  return hv_job_end(job, ok, error) ? g_steal_pointer(&scores) : NULL;
}
