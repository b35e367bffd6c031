#include "ops/classify-op.h"

#include "device/kernel.h"
#include "ops/cpu.h"

#define LANES 8

gboolean hv_classify_init(HvClassify *classify, HvDevice *device, HvType type, GError **error) {
  classify->type = type;
  return !device || (classify->kernel =
                         hv_kernel_get_for_type(device, "classify.hip", "classify", type, error));
}

/* Keeps the best @k ranks in @best, the best first. Few values get past the first comparison. */
HV_FN void select_best(HvType type, const u8 *row, int classes, u64 *best, int k) {
  memset(best, 0, k * sizeof *best);
  for (int i = 0; i < classes; i++) {
    u64 rank = hv_rank(hv_load_float(row, type, i), i);
    int place = k - 1;
    if (rank < best[place])
      continue;
    for (; place > 0 && best[place - 1] < rank; place--)
      best[place] = best[place - 1];
    best[place] = rank;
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
  select_best(type, row, args->classes, best, args->k);
  float top = hv_rank_value(best[0]);
  float total = args->activation == HV_ACTIVATION_SOFTMAX
                    ? sum_exponentials(type, row, args->classes, top)
                    : 0;
  for (int place = 0; place < args->k; place++)
    args->to[index * args->k + place] = hv_score(args->activation, best[place], top, total);
}

HV_VECTORISED static void classify_on_cpu(HvType type, const HvClassifyArgs *args, gint64 row){
#define CLASSIFY(type) classify_row(type, args, row)
    HV_WITH_TYPE(type, CLASSIFY)}

gboolean hv_classify_run(const HvClassify *classify, HvJob *job, const HvClassifyArgs *args,
                         gint64 rows, GError **error) {
  if (job->device)
    return hv_job_launch(job, classify->kernel, (HvGrid){rows, 1, 1}, HV_CLASSIFY_THREADS, args,
                         error);
  for (gint64 row = 0; row < rows; row++)
    classify_on_cpu(classify->type, args, row);
  return TRUE;
}
