#include "ops/convert-op.h"

#include "cpu/convert-cpu.h"
#include "device/kernel.h"
#include "video/format.h"

#define GATHER_BLOCKS_EACH 6 /* for a multiprocessor */

struct HvConvert {
  HvConvertKind kind;
  GstVideoInfo info;
  HvLayout layout;
  gboolean like_pillow; /* the property; the kind's antialias is off for nearest */
  guint frames;         /* in one launch */
  hipFunction_t gather, tall, tiles;
  GstAllocator *tables; /* for the mappings of regions on a GPU; or NULL */
  HvConvertCpu *cpu;
  HvPlacement mapped; /* what args.mapping is for */
  HvConvertArgs args;
};

static HvColours plan_colours(const GstVideoInfo *info, const HvPreprocess *preprocess) {
  double to_rgb[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, kr, kb;
  if (GST_VIDEO_INFO_IS_GRAY(info)) {
    memcpy(to_rgb, (double[3][3]){{1}, {1}, {1}}, sizeof to_rgb);
  } else if (GST_VIDEO_INFO_IS_YUV(info)) {
    hv_format_weights(info, &kr, &kb);
    double kg = 1 - kr - kb;
    double from_yuv[3][3] = {{1, 0, 2 * (1 - kr)},
                             {1, -2 * kb * (1 - kb) / kg, -2 * kr * (1 - kr) / kg},
                             {1, 2 * (1 - kb), 0}};
    memcpy(to_rgb, from_yuv, sizeof to_rgb);
  }

  float offset[3], range[3];
  hv_format_levels(info, offset, range);
  HvColours colours = {.pad = (float)preprocess->pad};
  for (int out = 0; out < 3; out++) {
    const double *row = to_rgb[preprocess->channels == HV_CHANNELS_BGR ? 2 - out : out];
    double constant = 0;
    for (int c = 0; c < 3; c++) {
      colours.matrix[out][c] = (float)(255 * row[c] / range[c]);
      constant -= 255 * row[c] * offset[c] / range[c];
    }
    colours.matrix[out][3] = (float)constant;
    colours.gain[out] = (float)(preprocess->scale / preprocess->std[out]);
    colours.bias[out] = (float)(-preprocess->mean[out] / preprocess->std[out]);
  }
  return colours;
}

static gboolean load_kernels(HvConvert *convert, HvDevice *device, gboolean regions,
                             GError **error) {
  const HvConvertKind *kind = &convert->kind;
  g_autofree char *format = hv_format_define(&kind->format);
  g_autofree char *defines = g_strdup_printf(
      "%s TYPE=((HvType)%d) CHANNELS=%d FILTER=((HvFilter)%d) ANTIALIAS=%d FRAMES=%u%s", format,
      kind->type, kind->channels, kind->filter, kind->antialias, convert->frames,
      regions ? " REGIONS=1" : "");
  return (convert->gather =
              hv_kernel_get(device, "convert.hip", "convert_gather", defines, error)) &&
         (kind->antialias ? (convert->tiles = hv_kernel_get(device, "convert.hip", "convert_tiles",
                                                            defines, error))
                          : (convert->tall = hv_kernel_get(device, "convert.hip",
                                                           "convert_gather_tall", defines, error)));
}

HvConvert *hv_convert_new(HvDevice *device, const GstVideoInfo *info, const HvShape *shape,
                          const HvPreprocess *preprocess, guint frames, GError **error) {
  HvImageAxes axes;
  HvType type = shape->type;
  if (!hv_shape_check_pixels(shape, &axes, error))
    return NULL;
  gint64 width = shape->dims[axes.width], height = shape->dims[axes.height];
  int channels = (int)shape->dims[axes.channels];

  g_autofree HvConvert *convert = g_new0(HvConvert, 1);
  convert->kind =
      (HvConvertKind){hv_format_describe(info->finfo), type, channels, preprocess->filter,
                      preprocess->antialias && preprocess->filter != HV_FILTER_NEAREST};
  convert->info = *info;
  convert->layout = axes.layout;
  convert->like_pillow = preprocess->antialias;
  convert->frames = frames > 1 ? HV_CONVERT_MAX_FRAMES : 1;
  convert->args.colours = plan_colours(info, preprocess);
  convert->args.image_bytes = width * height * channels * HV_TYPE_SIZE(type);
  if (device && !load_kernels(convert, device, frames == 0, error))
    return NULL;
  convert->tables = device && frames == 0 ? hv_pool_new(device, HV_UPLOAD_DEPTH) : NULL;
  return g_steal_pointer(&convert);
}

void hv_convert_free(HvConvert *convert) {
  g_clear_pointer(&convert->cpu, hv_convert_cpu_free);
  gst_clear_object(&convert->tables);
  g_free(convert);
}

/* A stretch of pixels or of outputs along one axis. */
typedef struct {
  int start, length;
} Stretch;

/* For a grid with one sample in 2^@shift pixels, @cosited with the first or between them. */
static HvAxis plan_axis(const HvConvert *convert, Stretch region, Stretch picture, int outputs,
                        gboolean reversed, guint shift, gboolean cosited) {
  const gint64 one = G_GINT64_CONSTANT(1) << 32;
  gboolean nearest = convert->kind.filter == HV_FILTER_NEAREST;
  double scale = (double)region.length / picture.length;
  double widening = convert->kind.antialias ? MAX(scale / (1 << shift), 1) : 1;

  /* From the picture's edge, in pixels. A position that is exactly on the border between two pixels
   * belongs to the second of the upright picture, as in Pillow and OpenCV: all rounds that way. */
  gboolean mirrored = nearest && reversed;
  double (*onward)(double) = mirrored ? floor : ceil;
  double first = nearest && !convert->like_pillow ? mirrored : 0.5;
  double position = region.start + (first - picture.start) * scale;
  position = cosited && !nearest ? (position - 0.5) / (1 << shift) : position / (1 << shift) - 0.5;
  HvRect shown =
      hv_rect_clip((HvRect){picture.start, 0, picture.length, 1}, (HvRect){0, 0, outputs, 1});
  return (HvAxis){
      .start = (gint64)onward(position * (double)one) + nearest * (mirrored ? -16 : 16),
      .step = (gint64)onward(scale / (1 << shift) * (double)one),
      .reach = (gint64)(widening * HV_FILTER_TAPS(convert->kind.filter) / 2 * (double)one),
      .pace = (float)(1 / widening),
      .first = region.start >> shift,
      .last = (region.start + region.length - 1) >> shift,
      .begin = shown.x,
      .end = shown.x + shown.width,
      .outputs = outputs,
  };
}

static gboolean tiles_fit(const HvFormat *format, const HvMapping *mapping, int width) {
  const HvAxis *axis = &mapping->x[0];
  for (int left = 0; left < axis->end; left += width) {
    int from = MAX(left, axis->begin), to = MIN(left + width, axis->end) - 1, samples = 0;
    for (int p = 0; from <= to && p < format->planes; p++)
      samples += hv_tile_span(format, mapping, p, from, to).count;
    if (samples > HV_TILE_SAMPLES)
      return FALSE;
  }
  return TRUE;
}

/* The widest tiles that fit shared memory, all alike, with a thread for each column. */
static int plan_tile_width(const HvFormat *format, const HvMapping *mapping) {
  int outputs = mapping->x[0].outputs;
  for (int most = HV_TILE_THREADS; most > 0; most--) {
    most = HV_DIV_UP(outputs, HV_DIV_UP(outputs, most));
    if (tiles_fit(format, mapping, most))
      return most;
  }
  return 0;
}

static void plan_mapping(const HvConvert *convert, const HvPlacement *placement,
                         HvMapping *mapping) {
  const GstVideoFormatInfo *format = convert->info.finfo;
  GstVideoChromaSite site = convert->info.chroma_site;
  HvView view = hv_placement_view(placement);
  HvRect from = placement->region, to = view.picture;
  for (int grid = 0; grid < 2; grid++) {
    mapping->x[grid] =
        plan_axis(convert, (Stretch){from.x, from.width}, (Stretch){to.x, to.width}, view.width,
                  view.x_step < 0, format->w_sub[grid], site & GST_VIDEO_CHROMA_SITE_H_COSITED);
    mapping->y[grid] =
        plan_axis(convert, (Stretch){from.y, from.height}, (Stretch){to.y, to.height}, view.height,
                  view.y_step < 0, format->h_sub[grid], site & GST_VIDEO_CHROMA_SITE_V_COSITED);
    mapping->most_rows[grid] = hv_most_taps(&mapping->y[grid]);
  }
  /* A weight fits 16 bits, and a sum of bytes 32, as the weights come to about 1 / pace. */
  mapping->whole_weight = MIN(G_MAXINT16, (float)G_MAXINT32 / 512 * mapping->y[0].pace);
  gboolean planar = convert->layout == HV_LAYOUT_PLANAR;
  int pixel = planar ? 1 : convert->kind.channels;
  mapping->origin = view.origin * pixel;
  mapping->x_stride = view.x_step * pixel;
  mapping->y_stride = view.y_step * pixel;
  mapping->channel_stride = planar ? view.width * view.height : 1;
  mapping->tile_width = convert->tiles ? plan_tile_width(&convert->kind.format, mapping) : 0;
}

static gboolean share_launch(const HvConvertInput *a, const HvConvertInput *b) {
  return memcmp(&a->placement, &b->placement, sizeof a->placement) == 0 &&
         memcmp(a->frame.extent, b->frame.extent, sizeof a->frame.extent) == 0 &&
         memcmp(a->frame.layout.info.stride, b->frame.layout.info.stride, 3 * sizeof(int)) == 0;
}

/* The grid is that of @mapping. */
static gboolean launch(HvConvert *convert, HvJob *job, const HvMapping *mapping, guint images,
                       GError **error) {
  int width = mapping->x[0].outputs, height = mapping->y[0].outputs;
  if (!job->device) {
    if (!convert->cpu)
      convert->cpu = hv_convert_cpu_new(&convert->kind, mapping);
    for (guint i = 0; i < images; i++)
      hv_convert_cpu_run(convert->cpu, &convert->args, i);
    return TRUE;
  }
  if (mapping->tile_width > 0)
    return hv_job_launch(
        job, convert->tiles,
        (HvGrid){HV_DIV_UP(width, mapping->tile_width), HV_DIV_UP(height, HV_TILE_ROWS), images},
        HV_TILE_THREADS, &convert->args, error);
  /* Taller blocks share more of the work on taps, as long as there are enough of them. That
   * gains nothing where rows are skipped, and waiting for memory takes the time. */
  gint64 across = HV_DIV_UP(width, HV_GATHER_WIDTH);
  gint64 enough = (gint64)job->device->multiprocessors * GATHER_BLOCKS_EACH;
  int rows = HV_GATHER_HEIGHT * HV_GATHER_ROWS(convert->kind.filter, convert->kind.antialias);
  gboolean is_dense = !convert->kind.antialias && mapping->y[0].step <= G_GINT64_CONSTANT(2) << 32;
  while (is_dense && rows < HV_GATHER_MOST_ROWS &&
         across * images * (height / (2 * rows)) >= enough)
    rows *= 2;
  convert->args.block_rows = rows;
  return hv_job_launch(job, rows > HV_GATHER_MOST_ROWS / 4 ? convert->tall : convert->gather,
                       (HvGrid){across, HV_DIV_UP(height, rows), images}, HV_GATHER_THREADS,
                       &convert->args, error);
}

static HvSource source_of(const HvConvertInput *input) {
  float black = hv_clamp(input->beta, 0, 255),
        white = hv_clamp(fmaf(input->alpha, 255, input->beta), 0, 255);
  return (HvSource){input->frame.planes, input->alpha, input->beta, MIN(black, white),
                    MAX(black, white)};
}

static void set_buffers(HvConvertArgs *args, const HvFrame *frame, guint8 *tensor) {
  memcpy(args->extent, frame->extent, sizeof args->extent);
  memcpy(args->stride, frame->layout.info.stride, sizeof args->stride);
  args->tensor = tensor;
}

/* A launch's arguments would hold only a dozen mappings, so they are uploaded. The grid suits the
 * narrowest tiles, and the blocks that another region does not need do nothing. */
static gboolean run_regions(HvConvert *convert, HvJob *job, const HvConvertInput *inputs,
                            guint count, guint8 *tensor, GError **error) {
  g_autoptr(GstBuffer) table =
      gst_buffer_new_allocate(convert->tables, count * sizeof(HvMapping), NULL);
  GstMapInfo map;
  if (!hv_buffer_map(table, &map, GST_MAP_WRITE, error))
    return FALSE;
  HvMapping *mappings = (HvMapping *)map.data, narrowest = {.tile_width = G_MAXINT};
  for (guint i = 0; i < count; i++) {
    plan_mapping(convert, &inputs[i].placement, &mappings[i]);
    if (mappings[i].tile_width < narrowest.tile_width)
      narrowest = mappings[i];
  }
  hv_unmap(&map);
  convert->args.sources[0] = source_of(inputs);
  set_buffers(&convert->args, &inputs->frame, tensor);
  return (convert->args.mappings = (HvMapping *)hv_job_access(job, table, HV_READ, error)) &&
         launch(convert, job, &narrowest, count, error);
}

gboolean hv_convert_run(HvConvert *convert, HvJob *job, const HvConvertInput *inputs, guint count,
                        guint8 *tensor, GError **error) {
  HvConvertArgs *args = &convert->args;
  if (convert->tables)
    return run_regions(convert, job, inputs, count, tensor, error);
  for (guint done = 0, frames; done < count; done += frames) {
    const HvConvertInput *first = &inputs[done];
    for (frames = 0;
         frames < MIN(count - done, convert->frames) && share_launch(first, &first[frames]);
         frames++)
      args->sources[frames] = source_of(&first[frames]);
    if (memcmp(&convert->mapped, &first->placement, sizeof convert->mapped) != 0) {
      plan_mapping(convert, &first->placement, &args->mapping);
      g_clear_pointer(&convert->cpu, hv_convert_cpu_free);
      convert->mapped = first->placement;
    }
    set_buffers(args, &first->frame, tensor + done * args->image_bytes);
    if (!launch(convert, job, &args->mapping, frames, error))
      return FALSE;
  }
  return TRUE;
}
