#include "reference.h"

#include <math.h>

/* How an axis of the upright picture lies in the frame. */
typedef struct {
  gboolean vertical, reversed;
} Direction;

static const struct {
  const char *tag;
  Direction right, down;
} orientations[] = {
    {"rotate-0", {FALSE, FALSE}, {TRUE, FALSE}},
    {"rotate-90", {TRUE, TRUE}, {FALSE, FALSE}},
    {"rotate-180", {FALSE, TRUE}, {TRUE, TRUE}},
    {"rotate-270", {TRUE, FALSE}, {FALSE, TRUE}},
    {"flip-rotate-0", {FALSE, TRUE}, {TRUE, FALSE}},
    {"flip-rotate-90", {TRUE, TRUE}, {FALSE, TRUE}},
    {"flip-rotate-180", {FALSE, FALSE}, {TRUE, TRUE}},
    {"flip-rotate-270", {TRUE, FALSE}, {FALSE, FALSE}},
};

/* One axis of the tensor. */
typedef struct {
  Direction direction;
  int start, length;   /* of the region, in the frame's pixels */
  double shown;        /* its length on a screen */
  int offset, resized; /* where the resized region lies in the tensor */
  GPtrArray *taps;     /* of each of the tensor's pixels, for each of three components */
} Axis;

static Axis axis_along(Direction direction, Rect region, const GstVideoInfo *info) {
  if (direction.vertical)
    return (Axis){direction, region.y, region.height, region.height, 0, 0, NULL};
  return (Axis){
      direction, region.x, region.width, region.width * ((double)info->par_n / info->par_d),
      0,         0,        NULL};
}

static void fit(const Conversion *conversion, Axis axes[2]) {
  const int sizes[] = {conversion->width, conversion->height};
  double inside = MIN(sizes[0] / axes[0].shown, sizes[1] / axes[1].shown), covers[2];
  for (int i = 0; i < 2; i++)
    covers[i] = floor(sizes[i] / (conversion->crop_fraction ?: 1) + 1e-9);
  for (int i = 0; i < 2; i++) {
    Axis *axis = &axes[i];
    const double lengths[] = {
        [STRETCH] = sizes[i],
        [LETTERBOX] = nearbyint(axis->shown * inside),
        [LETTERBOX_TOP_LEFT] = floor(axis->shown * inside),
        [CROP] = MAX(covers[i], floor(covers[1 - i] * axis->shown / axes[1 - i].shown))};
    axis->resized = (int)MAX(lengths[conversion->fit], 1);
    double margin = (sizes[i] - axis->resized) / 2.0;
    axis->offset = conversion->fit == LETTERBOX_TOP_LEFT ? 0
                   : conversion->fit == CROP             ? (int)nearbyint(margin)
                                                         : (int)floor(margin);
  }
}

static double curve(const Conversion *conversion, double distance) {
  double a = conversion->like_opencv ? -0.75 : -0.5, d = fabs(distance);
  if (conversion->filter == BILINEAR)
    return MAX(1 - d, 0);
  if (d < 1)
    return (a + 2) * d * d * d - (a + 3) * d * d + 1;
  return d < 2 ? a * (d * d * d - 5 * d * d + 8 * d - 4) : 0;
}

typedef struct {
  int sample;
  double weight;
} Tap;

/* The samples of @component that pixel @index of the resized region is made of. */
static GArray *taps_of(const Conversion *conversion, const GstVideoInfo *info, int component,
                       const Axis *axis, int index) {
  GArray *taps = g_array_new(FALSE, FALSE, sizeof(Tap));
  gboolean vertical = axis->direction.vertical, reversed = axis->direction.reversed;
  int pitch = 1 << (vertical ? info->finfo->h_sub : info->finfo->w_sub)[component];
  if (conversion->filter == NEAREST) {
    int pixel = (2 * index + !conversion->like_opencv) * axis->length / (2 * axis->resized);
    Tap only = {(axis->start + (reversed ? axis->length - 1 - pixel : pixel)) / pitch, 1};
    return g_array_append_val(taps, only);
  }

  double scale = (double)axis->length / axis->resized, along = (index + 0.5) * scale;
  gboolean cosited = info->chroma_site &
                     (vertical ? GST_VIDEO_CHROMA_SITE_V_COSITED : GST_VIDEO_CHROMA_SITE_H_COSITED);
  double first_centre = cosited ? 0.5 : pitch / 2.0;
  double centre = (axis->start + (reversed ? axis->length - along : along) - first_centre) / pitch;
  double width = conversion->like_opencv ? 1 : MAX(scale / pitch, 1), total = 0;
  int first = axis->start / pitch, last = (axis->start + axis->length - 1) / pitch;
  for (int k = (int)floor(centre - 2 * width); k <= centre + 2 * width; k++) {
    Tap tap = {CLAMP(k, first, last), curve(conversion, (k - centre) / width)};
    if (tap.weight != 0 && (conversion->like_opencv || tap.sample == k)) {
      g_array_append_val(taps, tap);
      total += tap.weight;
    }
  }
  for (guint i = 0; i < taps->len; i++)
    g_array_index(taps, Tap, i).weight /= total;
  return taps;
}

/* For an @axis of @size pixels. Those that are padding get the taps of the nearest that is not. */
static GPtrArray *all_taps_of(const Conversion *conversion, const GstVideoInfo *info,
                              const Axis *axis, int size) {
  GPtrArray *all = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
  for (int i = 0; i < 3 * size; i++) {
    int index = CLAMP(i / 3 - axis->offset, 0, axis->resized - 1);
    g_ptr_array_add(all, taps_of(conversion, info, i % 3, axis, index));
  }
  return all;
}

/* From 0 to 1, or from -0.5 to 0.5 for chroma. */
static double resample(const Picture *picture, int component, const Axis axes[2],
                       const int indices[2]) {
  int h = axes[0].direction.vertical, v = 1 - h;
  const GArray *xs = axes[h].taps->pdata[3 * indices[h] + component];
  const GArray *ys = axes[v].taps->pdata[3 * indices[v] + component];
  double sum = 0;
  for (const Tap *y = (Tap *)ys->data; y < (Tap *)ys->data + ys->len; y++) {
    const guint16 *row = picture_at(picture, component, 0, y->sample);
    for (const Tap *x = (Tap *)xs->data; x < (Tap *)xs->data + xs->len; x++)
      sum += y->weight * x->weight * row[x->sample];
  }
  Range range = picture_range(picture, component);
  return (sum - range.zero) / range.span;
}

static void yuv_to_rgb(GstVideoColorMatrix matrix, double values[3]) {
  static const struct {
    double red, blue;
  } weights[] = {[GST_VIDEO_COLOR_MATRIX_FCC] = {0.30, 0.11},
                 [GST_VIDEO_COLOR_MATRIX_BT709] = {0.2126, 0.0722},
                 [GST_VIDEO_COLOR_MATRIX_BT601] = {0.299, 0.114},
                 [GST_VIDEO_COLOR_MATRIX_SMPTE240M] = {0.212, 0.087},
                 [GST_VIDEO_COLOR_MATRIX_BT2020] = {0.2627, 0.0593}};
  double kr = weights[matrix].red, kb = weights[matrix].blue, luma = values[0];
  double red = luma + 2 * (1 - kr) * values[2], blue = luma + 2 * (1 - kb) * values[1];
  values[0] = red;
  values[1] = (luma - kr * red - kb * blue) / (1 - kr - kb);
  values[2] = blue;
}

/* The output channels of one pixel, on the scale of 0..255. */
static void convert_pixel(const Conversion *conversion, const Picture *picture, const Axis axes[2],
                          const int indices[2], double pixel[3]) {
  double rgb[3];
  for (int c = 0; c < 3; c++)
    rgb[c] = resample(picture, picture->components > 1 ? c : 0, axes, indices);
  if (GST_VIDEO_INFO_IS_YUV(&picture->info))
    yuv_to_rgb(picture->info.colorimetry.matrix, rgb);
  for (int c = 0; c < 3; c++)
    rgb[c] = 255 * CLAMP(rgb[c], 0, 1);
  for (int c = 0; c < 3; c++) {
    double value = conversion->channels == GRAY ? 0.299 * rgb[0] + 0.587 * rgb[1] + 0.114 * rgb[2]
                                                : rgb[conversion->channels == BGR ? 2 - c : c];
    value = (conversion->alpha ?: 1) * value + conversion->beta;
    pixel[c] = CLAMP(value, 0, 255);
  }
}

Image conversion_image(const Conversion *conversion) {
  return (Image){conversion->width, conversion->height, conversion->channels == GRAY ? 1 : 3,
                 conversion->packed};
}

double reference_gain(const Conversion *conversion, int channel) {
  return is_float(conversion->type)
             ? (conversion->scale ?: 1.0 / 255) / (conversion->std[channel] ?: 1)
             : 1;
}

static double normalise(const Conversion *conversion, int channel, double value) {
  if (!is_float(conversion->type))
    return conversion->type == INT8 ? value - 128 : value;
  return value * reference_gain(conversion, channel) -
         conversion->mean[channel] / (conversion->std[channel] ?: 1);
}

double *reference_convert(const Conversion *conversion, const Picture *picture) {
  guint turn = 0;
  while (!g_str_equal(orientations[turn].tag, conversion->orientation ?: "rotate-0"))
    turn++;
  Rect region =
      rect_within(conversion->roi, rect_within(conversion->crop, picture_bounds(picture)));
  Axis axes[] = {axis_along(orientations[turn].right, region, &picture->info),
                 axis_along(orientations[turn].down, region, &picture->info)};
  fit(conversion, axes);

  Image image = conversion_image(conversion);
  axes[0].taps = all_taps_of(conversion, &picture->info, &axes[0], image.width);
  axes[1].taps = all_taps_of(conversion, &picture->info, &axes[1], image.height);
  Rect shown = {axes[0].offset, axes[1].offset, axes[0].resized, axes[1].resized};
  double *values = g_new(double, image_size(image)), pad = conversion->pad ?: 114;
  for (int y = 0; y < image.height; y++) {
    for (int x = 0; x < image.width; x++) {
      double pixel[] = {pad, pad, pad};
      if (rect_holds(shown, x, y))
        convert_pixel(conversion, picture, axes, (int[]){x, y}, pixel);
      for (int c = 0; c < image.channels; c++)
        values[image_index(image, c, x, y)] = normalise(conversion, c, pixel[c]);
    }
  }
  g_ptr_array_unref(axes[0].taps);
  g_ptr_array_unref(axes[1].taps);
  return values;
}
