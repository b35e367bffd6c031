#include "detect/detect-op.h"

#include "detect/detect-cpu.h"
#include "device/kernel.h"
#include "ops/counter.h"
#include "ops/scratch.h"

/* Whole chunks are read where each class's values start on one. */
static int run_of(HvType type, gboolean across, gint64 anchors) {
  int run = HV_KERNEL_ALIGNMENT / HV_TYPE_SIZE(type);
  return across && anchors % run == 0 ? run : 1;
}

/* The labels that settle the orientation come with the tensors, so both are prepared. */
gboolean hv_detect_init(HvDetect *detect, HvDevice *device, const HvShape *shape, GError **error) {
  *detect = (HvDetect){.device = device, .pool = hv_pool_new(device, 1)};
  for (int across = 0; device && across < 2; across++) {
    g_autofree char *defines =
        g_strdup_printf("TYPE=((HvType)%d) ACROSS=%d RUN=%d", shape->type, across,
                        run_of(shape->type, across, shape->dims[shape->rank - 1]));
    if (!(detect->find[across] =
              hv_kernel_get(device, "detect.hip", "find_candidates", defines, error)) ||
        !(detect->suppress = hv_kernel_get(device, "detect.hip", "suppress", defines, error)))
      return FALSE;
  }
  return TRUE;
}

void hv_detect_clear(HvDetect *detect) {
  gst_clear_buffer(&detect->tallies);
  gst_clear_buffer(&detect->thresholds);
  gst_clear_object(&detect->pool);
}

gboolean hv_detect_choose(HvDetect *detect, const GArray *thresholds, GError **error) {
  detect->least = G_MAXFLOAT;
  for (guint i = 0; i < thresholds->len; i++)
    detect->least = MIN(detect->least, g_array_index(thresholds, float, i));
  gst_clear_buffer(&detect->thresholds);
  g_autoptr(GstAllocator) pool = hv_pool_new(detect->device, 1);
  detect->thresholds = gst_buffer_new_allocate(pool, thresholds->len * sizeof(float), NULL);
  return hv_buffer_write(detect->thresholds, thresholds->data, error);
}

static gboolean access_contest(HvDetect *detect, HvJob *job, HvContest *contest, int rows,
                               int groups, GError **error) {
  gsize places = (gsize)contest->anchors * rows, tallies = groups * sizeof(HvTally);
  if (detect->tallies && gst_buffer_get_size(detect->tallies) < tallies)
    gst_clear_buffer(&detect->tallies);
  if ((!detect->tallies && !(detect->tallies = hv_zeros_new(job->device, 2 * tallies, error))) ||
      !(contest->tallies = (HvTally *)hv_job_access(job, detect->tallies, HV_READ_WRITE, error)) ||
      !(contest->candidates =
            hv_scratch_access(job, places * (sizeof(HvCandidate) + sizeof(u64)), error)))
    return FALSE;
  contest->ranks = (u64 *)(contest->candidates + places);
  return TRUE;
}

static gboolean access_inputs(HvDetect *detect, HvJob *job, const HvReading *reading,
                              HvDetectArgs *args, GstBuffer *scores, GstBuffer *boxes,
                              GError **error) {
  if (!(args->scores.from = args->boxes.from = hv_job_access(job, scores, HV_READ, error)) ||
      (boxes && !(args->boxes.from = hv_job_access(job, boxes, HV_READ, error))))
    return FALSE;
  args->scores.from = hv_column_at(args->scores, reading->type, 0, 0, reading->first_score);
  args->threshold = detect->thresholds ? detect->least : detect->threshold;
  if (!detect->thresholds)
    return TRUE;
  args->n_thresholds = (int)(gst_buffer_get_size(detect->thresholds) / sizeof(float));
  args->thresholds = (const float *)hv_job_access(job, detect->thresholds, HV_READ, error);
  return args->thresholds != NULL;
}

static gboolean find_candidates(const HvDetect *detect, HvJob *job, const HvReading *reading,
                                HvDetectArgs *args, const HvWayBack *ways, GError **error) {
  gboolean across = args->scores.value_step != 1;
  int tile = HV_DETECT_LANES * run_of(reading->type, across, args->contest.anchors);
  for (args->first_row = 0; args->first_row < reading->rows; args->first_row += HV_DETECT_ROWS) {
    int rows = MIN(reading->rows - args->first_row, HV_DETECT_ROWS);
    memcpy(args->ways, ways + args->first_row, rows * sizeof *ways);
    for (int i = 0; !job->device && i < rows; i++)
      hv_find_candidates_cpu(reading->type, args, args->first_row + i);
    if (job->device && !hv_job_launch(job, detect->find[across],
                                      (HvGrid){HV_DIV_UP(args->contest.anchors, tile), rows, 1},
                                      HV_DETECT_THREADS, args, error))
      return FALSE;
  }
  return TRUE;
}

static gboolean suppress(const HvDetect *detect, HvJob *job, const HvSuppressArgs *args, int groups,
                         GError **error) {
  for (int group = 0; !job->device && group < groups; group++)
    hv_suppress_cpu(args, group);
  return !job->device || hv_job_launch(job, detect->suppress, (HvGrid){groups, 1, 1},
                                       HV_SUPPRESS_THREADS, args, error);
}

/* The totals follow the survivors of all groups. */
static void place_results(HvSuppressArgs *args, guint8 *results, int groups) {
  args->survivors = (HvCandidate *)results;
  args->totals = (HvTally *)(args->survivors + (gsize)groups * args->most);
}

GArray *hv_detect_run(HvDetect *detect, HvJob *job, const HvReading *reading, const HvWayBack *ways,
                      GstBuffer *scores, GstBuffer *boxes, guint64 *invalid, GError **error) {
  g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(HvDetection));
  HvDetectArgs args = reading->args;
  int groups = reading->rows / args.contest.group_rows;
  *invalid = 0;
  if (groups == 0 || args.contest.anchors == 0)
    return g_steal_pointer(&found);

  HvSuppressArgs last = {.iou = detect->iou,
                         .any_class = detect->any_class,
                         .most = MIN(detect->most, args.contest.group_rows * args.contest.anchors)};
  g_autoptr(GstBuffer) results = gst_buffer_new_allocate(
      detect->pool, groups * (last.most * sizeof(HvCandidate) + sizeof(HvTally)), NULL);
  guint8 *to = NULL;
  gboolean ok = access_inputs(detect, job, reading, &args, scores, boxes, error) &&
                access_contest(detect, job, &args.contest, reading->rows, groups, error) &&
                (to = hv_job_access(job, results, HV_WRITE_TO_HOST, error));
  if (ok)
    place_results(&last, to, groups);
  last.contest = args.contest;
  ok = ok && find_candidates(detect, job, reading, &args, ways, error) &&
       suppress(detect, job, &last, groups, error);
  GstMapInfo map;
  if (!hv_job_end(job, ok, error) || !hv_buffer_map(results, &map, GST_MAP_READ, error)) {
    gst_clear_buffer(&detect->tallies); /* which may not be zero */
    return NULL;
  }
  place_results(&last, map.data, groups);
  for (int group = 0; group < groups; group++) {
    const HvCandidate *survivors = last.survivors + (gsize)group * last.most;
    *invalid += last.totals[group].invalid;
    for (const HvCandidate *one = survivors; one < survivors + last.totals[group].count; one++) {
      HvDetection detection = {*one, hv_candidate_pixels(one, ways[one->row].bounds)};
      g_array_append_val(found, detection);
    }
  }
  hv_unmap(&map);
  return g_steal_pointer(&found);
}
