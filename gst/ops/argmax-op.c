#include "ops/argmax-op.h"

#include "cpu/argmax-cpu.h"
#include "device/kernel.h"
#include "error.h"
#include "ops/scratch.h"

/* Rows up to this size are read through shared memory, unless they are whole chunks. */
#define MAX_TILED_ROW_BYTES (HV_ARGMAX_TILE_BYTES / HV_ARGMAX_TILE_THREADS)

/* Threads for each multiprocessor that keep its memory busy. */
#define BUSY_THREADS 1024

/* Of a contiguous row, that are worth a thread. */
#define CHUNKS_EACH 8

/* Of a strided axis. A block keeps a wave's worth of neighbours side by side. */
#define SHORTEST_SLICE 16
#define MOST_SLICES (HV_ARGMAX_THREADS / 32)

typedef enum { COLUMNS, STRIDED, TILES, ROWS, PARTS, KERNELS } Kernel;

struct HvArgmax {
  HvArgmaxSettings settings;
  hipFunction_t kernels[KERNELS];
};

guint hv_argmax_axis(const HvArgmaxSettings *settings, const HvShape *from) {
  return settings->axis < 0 ? settings->axis + from->rank : (guint)settings->axis;
}

gboolean hv_argmax_shape(const HvArgmaxSettings *settings, const HvShape *from, HvShape *to,
                         GError **error) {
  guint axis = hv_argmax_axis(settings, from);
  if (axis >= from->rank)
    return hv_fail(error, HV_ERROR_SETTINGS, "There is no axis %d in the tensor %s, of rank %u",
                   settings->axis, hv_shape_text(from).text, from->rank);
  if (from->dims[axis] == 0)
    return hv_fail(error, HV_ERROR_FORMAT, "Axis %d of the tensor %s is empty", settings->axis,
                   hv_shape_text(from).text);
  HvType index_type = settings->index_type;
  guint64 greatest =
      G_MAXUINT64 >> (64 - 8 * HV_TYPE_SIZE(index_type) + HV_TYPE_IS_SIGNED(index_type));
  if (from->dims[axis] > 0 && (guint64)from->dims[axis] - 1 > greatest)
    return hv_fail(error, HV_ERROR_SETTINGS,
                   "The index-type %s ends at %" G_GUINT64_FORMAT
                   ", but axis %d of the tensor %s has "
                   "%" G_GINT64_FORMAT " elements",
                   hv_type_name(index_type), greatest, settings->axis, hv_shape_text(from).text,
                   from->dims[axis]);

  *to = (HvShape){.type = index_type};
  for (guint i = 0; i < from->rank; i++) {
    if (i != axis || settings->keepdims)
      to->dims[to->rank++] = i == axis ? 1 : from->dims[i];
  }
  return hv_shape_check_size(to, error);
}

HvArgmax *hv_argmax_new(HvDevice *device, const HvArgmaxSettings *settings, HvType type,
                        GError **error) {
  static const char *const names[KERNELS] = {"argmax_columns", "argmax_strided", "argmax_tiles",
                                             "argmax_rows", "argmax_parts"};
  g_autofree char *defines =
      g_strdup_printf("TYPE=((HvType)%d) WIDE=%d INDEX_SIZE=%d REVERSED=%d LAST_WINS=%d", type,
                      HV_TYPE_SIZE(type) == 8, HV_TYPE_SIZE(settings->index_type),
                      !!settings->minimum, !!settings->last_index);
  g_autofree HvArgmax *argmax = g_new0(HvArgmax, 1);
  for (Kernel k = 0; device && k < KERNELS; k++) {
    if (!(argmax->kernels[k] = hv_kernel_get(device, "argmax.hip", names[k], defines, error)))
      return NULL;
  }
  argmax->settings = *settings;
  return g_steal_pointer(&argmax);
}

void hv_argmax_free(HvArgmax *argmax) {
  g_free(argmax);
}

/* The smallest power of two that gives no thread more than @each of @items, within a block. */
static int group_for(gint64 items, int each) {
  int group = 1;
  while (group < HV_ARGMAX_THREADS && (gint64)group * each < items)
    group *= 2;
  return group;
}

static gboolean launch_rows(HvArgmax *argmax, HvJob *job, HvArgmaxArgs *args, int size,
                            GError **error) {
  gint64 chunks = args->length * size / 16;
  args->group = group_for(chunks, CHUNKS_EACH);
  gint64 blocks = HV_DIV_UP(args->outer * args->group, HV_ARGMAX_THREADS);
  return hv_parts_plan(&args->parts, job, args->outer, BUSY_THREADS / HV_ARGMAX_THREADS,
                       chunks / HV_ARGMAX_THREADS / CHUNKS_EACH, sizeof(HvLeader), error) &&
         hv_job_launch(job, argmax->kernels[ROWS], (HvGrid){blocks, args->parts.count, 1},
                       HV_ARGMAX_THREADS, args, error);
}

static gboolean launch_threads(HvArgmax *argmax, HvJob *job, Kernel kernel, gint64 threads,
                               const HvArgmaxArgs *args, GError **error) {
  return hv_job_launch(job, argmax->kernels[kernel],
                       (HvGrid){HV_DIV_UP(threads, HV_ARGMAX_THREADS), 1, 1}, HV_ARGMAX_THREADS,
                       args, error);
}

/* Wide loads leave few threads, so they serve only where the outputs or the bytes are many. */
static gboolean launch_strided(HvArgmax *argmax, HvJob *job, HvArgmaxArgs *args, int size,
                               GError **error) {
  gint64 busy = (gint64)job->device->multiprocessors * BUSY_THREADS;
  gint64 outputs = args->outer * args->inner, chunks = outputs * size / 16;
  gboolean wide = args->inner * size % 16 == 0 &&
                  (chunks >= busy / 6 || chunks * args->length >= busy * SHORTEST_SLICE);
  gint64 threads = wide ? chunks : outputs;
  gint64 cuts = CLAMP(busy / threads, 1, HV_DIV_UP(args->length, SHORTEST_SLICE * (wide + 1)));
  for (args->slices = 1; !wide && args->slices < MOST_SLICES && 2 * args->slices <= cuts;)
    args->slices *= 2;
  cuts -= cuts % args->slices;
  args->slice_length = MIN(HV_DIV_UP(args->length, cuts), HV_ARGMAX_SLICE);
  int parts = args->parts.count = (int)HV_DIV_UP(args->length, args->slice_length * args->slices);
  args->group = group_for(parts, 1);
  return (parts == 1 || (args->parts.scratch =
                             hv_scratch_access(job, outputs * parts * sizeof(HvLeader), error))) &&
         launch_threads(argmax, job, wide ? STRIDED : COLUMNS, threads * parts * args->slices, args,
                        error) &&
         (parts == 1 || launch_threads(argmax, job, PARTS, outputs * args->group, args, error));
}

static gboolean launch(HvArgmax *argmax, HvJob *job, HvArgmaxArgs *args, int size, GError **error) {
  gint64 row_bytes = args->length * args->inner * size;
  if (row_bytes > MAX_TILED_ROW_BYTES || row_bytes % 16 == 0)
    return (args->inner == 1 ? launch_rows : launch_strided)(argmax, job, args, size, error);
  args->group = (int)(MAX_TILED_ROW_BYTES / row_bytes) * HV_ARGMAX_TILE_THREADS;
  return hv_job_launch(job, argmax->kernels[TILES],
                       (HvGrid){HV_DIV_UP(args->outer, args->group), 1, 1}, HV_ARGMAX_TILE_THREADS,
                       args, error);
}

gboolean hv_argmax_run(HvArgmax *argmax, HvJob *job, const HvShape *shape, const guint8 *from,
                       guint8 *to, GError **error) {
  guint axis = hv_argmax_axis(&argmax->settings, shape);
  HvArgmaxArgs args = {.from = from,
                       .to = to,
                       .outer = hv_shape_count(shape, 0, axis),
                       .length = shape->dims[axis],
                       .inner = hv_shape_count(shape, axis + 1, shape->rank)};
  if (!job->device)
    hv_argmax_cpu(&argmax->settings, shape->type, &args);
  return !job->device || args.outer * args.inner == 0 ||
         launch(argmax, job, &args, HV_TYPE_SIZE(shape->type), error);
}
