#include "ops/multinomial-op.h"

#include "device/kernel.h"
#include "ops/cpu.h"

/* A block takes this many samples of a row, or more, before another block repeats the row's sums.
 */
#define SAMPLES_IN_BLOCK 1024

gboolean hv_multinomial_init(HvMultinomial *multinomial, HvDevice *device, HvType type,
                             GError **error) {
  multinomial->type = type;
  return !device || (multinomial->kernel = hv_kernel_get_for_type(device, "multinomial.hip",
                                                                  "multinomial", type, error));
}

/* Fills in the cumulative weights, if the row has any. */
HV_FN gboolean sum_weights(HvType type, HvWeights weights, const u8 *row, int classes, u64 *sums) {
  u64 rank = 0;
  for (int i = 0; i < classes; i++) {
    u64 own = hv_weight_rank(row, type, weights, i);
    rank = MAX(rank, own);
  }
  float top = hv_rank_value(rank);
  if (!hv_can_draw(weights, top))
    return FALSE;
  for (int i = 0; i < classes; i++)
    sums[i] = hv_weight(row, type, weights, i, top);
  for (int i = 1; i < classes; i++)
    sums[i] += sums[i - 1];
  return TRUE;
}

HV_VECTORISED static void draw_row(HvType type, const HvMultinomialArgs *args, gint64 index,
                                   u64 *sums) {
  const u8 *row = args->from + index * args->classes * HV_TYPE_SIZE(type);
  gboolean can_draw;
#define SUM(type) can_draw = sum_weights(type, args->weights, row, args->classes, sums)
  HV_WITH_TYPE(type, SUM)
  *args->bad_rows += !can_draw;
  for (int sample = 0; sample < args->samples; sample++)
    args->to[index * args->samples + sample] =
        can_draw ? hv_upper_bound(sums, args->classes,
                                  hv_draw(args, index, sample, sums[args->classes - 1]))
                 : -1;
}

gboolean hv_multinomial_run(const HvMultinomial *multinomial, HvJob *job,
                            const HvMultinomialArgs *args, gint64 rows, GError **error) {
  if (job->device)
    return hv_job_launch(job, multinomial->kernel,
                         (HvGrid){rows, HV_DIV_UP(args->samples, SAMPLES_IN_BLOCK), 1},
                         HV_ROW_THREADS(args->classes), args, error);
  g_assert(args->classes > 0);
  g_autofree u64 *sums = g_new(u64, args->classes);
  for (gint64 row = 0; row < rows; row++)
    draw_row(multinomial->type, args, row, sums);
  return TRUE;
}
