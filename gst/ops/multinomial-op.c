#include "ops/multinomial-op.h"

#include "cpu/loops.h"
#include "device/kernel.h"
#include "ops/scratch.h"

#define SAMPLES_IN_BLOCK 512

/* So many keep a GPU busy with longer parts. Parts depend on the shape alone, as draws depend on
 * them. */
#define MANY_WEIGHTS (1 << 21)

gboolean hv_multinomial_init(HvMultinomial *multinomial, HvDevice *device, HvType type,
                             GError **error) {
  multinomial->type = type;
  return !device || ((multinomial->parts = hv_kernel_get_for_type(
                          device, "multinomial.hip", "multinomial_parts", type, error)) &&
                     (multinomial->kernel = hv_kernel_get_for_type(device, "multinomial.hip",
                                                                   "multinomial", type, error)));
}

/* Fills in the cumulative weights of @part, if it has any. */
HV_FN HvPartSum sum_part(HvType type, HvWeights weights, const u8 *row, HvStretch part, u64 *sums) {
  u64 rank = 0;
  for (int i = part.first; i < part.end; i++) {
    u64 own = hv_rank(hv_checked_value(row, type, weights, i), 0);
    rank = MAX(rank, own);
  }
  float top = hv_rank_value(rank);
  if (!hv_can_draw(weights, top))
    return (HvPartSum){0, top};
  for (int i = part.first; i < part.end; i++)
    sums[i] = hv_weight(row, type, weights, i, top);
  for (int i = part.first + 1; i < part.end; i++)
    sums[i] += sums[i - 1];
  return (HvPartSum){sums[part.end - 1], top};
}

HV_VECTORISED static void draw_row(HvType type, const HvMultinomialArgs *args, gint64 index,
                                   u64 *sums) {
  const u8 *row = args->from + index * args->classes * HV_TYPE_SIZE(type);
  int count = args->parts.count;
  g_assert(count > 0 && count <= HV_ROW_THREADS);
  HvPartSum parts[HV_ROW_THREADS];
  u64 rising[HV_ROW_THREADS], total = 0;
  float top = -HV_INFINITY;
  for (int p = 0; p < count; p++) {
#define SUM(type)                                                                                  \
  parts[p] = sum_part(type, args->weights, row, hv_part_of(args->classes, count, p), sums)
    HV_WITH_TYPE(type, SUM)
    top = MAX(top, parts[p].top);
  }
  i32 *to = args->to + index * args->samples;
  if (!hv_can_draw(args->weights, top)) {
    memset(to, -1, args->samples * sizeof *to);
    ++*args->bad_rows;
    return;
  }
  for (int p = 0; p < count; p++)
    rising[p] = total += count > 1 ? hv_part_weight(args->weights, parts[p], top) : parts[p].sum;
  for (int sample = 0; sample < args->samples; sample++) {
    u64 target = hv_draw(args, index, sample, total);
    int p = hv_upper_bound(rising, count, target);
    HvStretch part = hv_part_of(args->classes, count, p);
    target = count > 1 ? hv_target_in_part(rising, p, parts[p], target) : target;
    to[sample] = part.first + hv_upper_bound(sums + part.first, part.end - part.first, target);
  }
}

static gboolean launch(const HvMultinomial *multinomial, HvJob *job, HvMultinomialArgs *args,
                       gint64 rows, GError **error) {
  HvParts *parts = &args->parts;
  gint64 shares = HV_DIV_UP(args->samples, SAMPLES_IN_BLOCK);
  if (parts->count > 1) {
    gboolean settles = shares == 1 && rows <= HV_MOST_CUT_ROWS;
    gsize bytes = rows * parts->count * (HV_ROW_THREADS + 1) * sizeof(u64);
    if (!(parts->scratch = hv_scratch_access(job, bytes, error)) ||
        (settles && !(parts->arrivals = hv_arrivals_access(job, error))) ||
        !hv_job_launch(job, multinomial->parts, (HvGrid){rows, parts->count, 1}, HV_ROW_THREADS,
                       args, error))
      return FALSE;
  }
  return parts->arrivals || hv_job_launch(job, multinomial->kernel, (HvGrid){rows, shares, 1},
                                          HV_ROW_THREADS, args, error);
}

gboolean hv_multinomial_run(const HvMultinomial *multinomial, HvJob *job,
                            const HvMultinomialArgs *args, gint64 rows, GError **error) {
  HvMultinomialArgs cut = *args;
  cut.parts = (HvParts){
      .count = HV_MOST_PARTS(args->classes, rows * args->classes < MANY_WEIGHTS ? 4 : 12)};
  if (job->device)
    return launch(multinomial, job, &cut, rows, error);
  g_assert(args->classes > 0);
  g_autofree u64 *sums = g_new(u64, args->classes);
  for (gint64 row = 0; row < rows; row++)
    draw_row(multinomial->type, &cut, row, sums);
  return TRUE;
}
