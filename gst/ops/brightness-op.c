#include "ops/brightness-op.h"

#include "cpu/brightness-cpu.h"
#include "device/kernel.h"
#include "error.h"
#include "video/format.h"

struct HvBrightness {
  HvBrightnessKind kind;
  hipFunction_t kernel;
  int channels;          /* of a tensor */
  HvLayout layout;       /* of the tensor that comes in */
  HvBrightnessArgs args; /* all that does not depend on the buffers */
};

static HvBrightness *prepare(HvBrightness *draft, HvDevice *device, GError **error) {
  static const char *const names[] = {[HV_SAME_LAYOUT] = "brightness",
                                      [HV_TO_PLANAR] = "brightness_to_planar",
                                      [HV_TO_PACKED] = "brightness_to_packed"};
  g_autofree char *defines =
      g_strdup_printf("TYPE=((HvType)%d) SHIFT=%d", draft->kind.type, draft->kind.shift);
  if (device && !(draft->kernel = hv_kernel_get(device, "brightness.hip", names[draft->kind.change],
                                                defines, error)))
    return NULL;
  return g_memdup2(draft, sizeof *draft);
}

/* Which elements of a row of each plane are what. A pixel of three bytes has levels only. */
static void assign_roles(HvBrightnessArgs *args, const GstVideoInfo *info) {
  HvFormat format = hv_format_describe(info->finfo);
  for (int p = 0; p < format.planes; p++)
    args->lines[p] = (HvLines){.role = {HV_ROLE_KEPT, HV_ROLE_KEPT, HV_ROLE_KEPT, HV_ROLE_KEPT}};
  for (int c = 0; c < format.components; c++) {
    HvLines *lines = &args->lines[format.plane[c]];
    HvRole role = c > 0 && GST_VIDEO_INFO_IS_YUV(info) ? HV_ROLE_CHROMA : HV_ROLE_LEVEL;
    lines->step[role] = format.step[c];
    for (int i = format.offset[c]; i < 4; i += format.step[c])
      lines->role[i] = role;
  }
}

HvBrightness *hv_brightness_new_for_frames(HvDevice *device, const GstVideoInfo *from,
                                           const GstVideoInfo *to, GError **error) {
  const GstVideoFormatInfo *format = from->finfo;
  HvBrightness draft = {.kind = {.type = format->depth[0] > 8 ? HV_UINT16 : HV_UINT8,
                                 .shift = (int)format->shift[0],
                                 .planes = (int)format->n_planes,
                                 .change = format == to->finfo     ? HV_SAME_LAYOUT
                                           : format->n_planes == 1 ? HV_TO_PLANAR
                                                                   : HV_TO_PACKED},
                        .args = {.width = from->width,
                                 .height = from->height,
                                 .high = (float)((1 << format->depth[0]) - 1)}};
  assign_roles(&draft.args, draft.kind.change == HV_TO_PLANAR ? to : from);

  /* On YUV, alpha scales about black and gray, and beta moves luma alone: as it would on RGB. */
  float offset[3], range[3], unit = (float)(1 << format->shift[0]);
  hv_format_levels(from, offset, range);
  draft.args.scale[HV_ROLE_LEVEL] = (HvScale){offset[0] / unit, range[0] / unit / 255, 0, 0};
  draft.args.scale[HV_ROLE_CHROMA] =
      (HvScale){offset[1] / unit, 0, (int)format->w_sub[1], (int)format->h_sub[1]};
  return prepare(&draft, device, error);
}

HvBrightness *hv_brightness_new_for_tensors(HvDevice *device, const HvShape *from, HvLayout to,
                                            gboolean clamp, GError **error) {
  HvImageAxes axes;
  if (!hv_shape_check_pixels(from, &axes, error))
    return NULL;
  gboolean is_float = HV_TYPE_IS_FLOAT(from->type);
  int channels = (int)from->dims[axes.channels];
  gboolean unbounded = is_float && !clamp;
  HvBrightness draft = {.kind = {.type = from->type,
                                 .planes = 1,
                                 .change = channels == 1 || to == axes.layout ? HV_SAME_LAYOUT
                                           : to == HV_LAYOUT_PLANAR           ? HV_TO_PLANAR
                                                                              : HV_TO_PACKED},
                        .channels = channels,
                        .layout = axes.layout,
                        .args = {.scale = {{.beta_gain = is_float ? 1.0f / 255 : 1}},
                                 .width = (int)from->dims[axes.width],
                                 .height = (int)from->dims[axes.height],
                                 .lines_are_images = TRUE,
                                 .low = unbounded ? -INFINITY : 0,
                                 .high = unbounded  ? INFINITY
                                         : is_float ? 1
                                                    : 255}};
  return prepare(&draft, device, error);
}

void hv_brightness_free(HvBrightness *brightness) {
  g_free(brightness);
}

static gboolean launch(const HvBrightness *brightness, HvJob *job, const HvBrightnessArgs *args,
                       GError **error) {
  const HvBrightnessKind *kind = &brightness->kind;
  if (!job->device) {
    hv_brightness_cpu(kind, args);
    return TRUE;
  }
  gboolean keeps_layout = kind->change == HV_SAME_LAYOUT;
  guint64 chunks = 0;
  for (int p = 0; p < kind->planes; p++)
    chunks = MAX(chunks, ((guint64)HV_DIV_UP(args->lines[p].length * HV_TYPE_SIZE(kind->type), 16) +
                          (kind->change == HV_TO_PACKED)) *
                             args->lines[p].count);
  guint64 in_block = (guint64)HV_BRIGHTNESS_THREADS * (keeps_layout ? HV_BRIGHTNESS_CHUNKS : 1);
  return hv_job_launch(job, brightness->kernel,
                       (HvGrid){HV_DIV_UP(chunks, in_block), keeps_layout ? kind->planes : 1, 1},
                       HV_BRIGHTNESS_THREADS, args, error);
}

static gboolean is_partial(const HvBrightnessArgs *args, const HvLevels *levels) {
  return levels->region.width < args->width || levels->region.height < args->height;
}

gboolean hv_brightness_run_on_frame(HvBrightness *brightness, HvJob *job, const HvFrame *from,
                                    const HvFrame *to, const HvLevels *levels,
                                    const HvLevels *measured, GError **error) {
  const GstVideoInfo *in = &from->layout.info, *out = &to->layout.info;
  HvLayoutChange change = brightness->kind.change;
  const GstVideoInfo *planar = change == HV_TO_PLANAR ? out : in;
  HvBrightnessArgs args = brightness->args;
  args.width = in->width;
  args.height = in->height;
  args.levels = *levels;
  args.table = measured;
  args.partial = is_partial(&args, levels);

  for (guint i = 0; i < GST_VIDEO_INFO_N_PLANES(planar); i++) {
    /* With a change of layout, lines come in the order of the packed side's bytes. */
    guint from_plane = i, to_plane = i;
    HvLines *lines = &args.lines[i];
    if (change != HV_SAME_LAYOUT) {
      from_plane = in->finfo->plane[i];
      to_plane = out->finfo->plane[i];
      lines = &args.lines[(change == HV_TO_PLANAR ? in : out)->finfo->poffset[i]];
    }
    lines->from = from->planes.plane[from_plane];
    lines->to = to->planes.plane[to_plane];
    lines->from_stride = in->stride[from_plane];
    lines->to_stride = out->stride[to_plane];
    lines->length = lines->row_length =
        (int)hv_plane_row_bytes(planar, i) / HV_TYPE_SIZE(brightness->kind.type);
    lines->count = hv_plane_rows(planar, i);
  }
  return launch(brightness, job, &args, error);
}

gboolean hv_brightness_run_on_tensor(HvBrightness *brightness, HvJob *job, const guint8 *from,
                                     guint8 *to, gint64 images, const HvLevels *levels,
                                     const HvLevels *table, GError **error) {
  HvLayoutChange change = brightness->kind.change;
  HvBrightnessArgs args = brightness->args;
  args.levels = *levels;
  args.table = table;
  args.partial = is_partial(&args, levels);

  gint64 pixels = (gint64)args.width * args.height,
         plane = pixels * HV_TYPE_SIZE(brightness->kind.type);
  int step =
      change == HV_SAME_LAYOUT && brightness->layout == HV_LAYOUT_PACKED ? brightness->channels : 1;
  /* The kernels count chunks in 32 bits, those past the end in the last block too. */
  if (images > (G_MAXUINT32 - HV_BRIGHTNESS_THREADS * HV_BRIGHTNESS_CHUNKS) /
                   HV_DIV_UP(plane * brightness->channels, 16))
    return hv_fail(error, HV_ERROR_FORMAT,
                   "%" G_GINT64_FORMAT " images are too many for one tensor", images);
  for (int c = 0; c < 3; c++)
    args.lines[c] =
        (HvLines){.from = from + (change == HV_TO_PACKED ? c * plane : 0),
                  .to = to + (change == HV_TO_PLANAR ? c * plane : 0),
                  .from_stride = plane * brightness->channels,
                  .to_stride = plane * brightness->channels,
                  .length = change == HV_SAME_LAYOUT ? pixels * brightness->channels : pixels,
                  .count = images,
                  .row_length = args.width * step,
                  .step = {step}};
  /* Images that are all treated alike are one line, which is aligned whatever their size. */
  if (change == HV_SAME_LAYOUT && !table && !args.partial && images > 0) {
    args.lines[0].length *= images;
    args.lines[0].count = 1;
  }
  return launch(brightness, job, &args, error);
}
