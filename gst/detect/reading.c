#include "detect/reading.h"

#include <math.h>

#include "error.h"

#define COCO_CLASSES 80
#define MOST_QUERIES 1000
#define CELLS_PER_SQUARE 21 /* of 32 pixels, at the strides 8, 16 and 32 */

G_DEFINE_ENUM_TYPE(HvDetectFormat, hv_detect_format, G_DEFINE_ENUM_VALUE(HV_DETECT_AUTO, "auto"),
                   G_DEFINE_ENUM_VALUE(HV_DETECT_YOLOV8, "yolov8"),
                   G_DEFINE_ENUM_VALUE(HV_DETECT_YOLOX, "yolox"),
                   G_DEFINE_ENUM_VALUE(HV_DETECT_DETR, "detr"),
                   G_DEFINE_ENUM_VALUE(HV_DETECT_BOXES, "boxes"))

static const char *name_of(HvDetectFormat format) {
  g_autoptr(GEnumClass) formats = g_type_class_ref(hv_detect_format_get_type());
  return g_enum_get_value(formats, format)->value_nick;
}

gboolean hv_reading_check(const HvShape *scores, const HvShape *boxes, GError **error) {
  if ((scores->type != HV_FLOAT32 && scores->type != HV_FLOAT16) || scores->rank < 2 ||
      scores->rank > 3)
    return hv_fail(error, HV_ERROR_FORMAT,
                   "A detector's output is float32 or float16, with 2 or 3 dimensions, but the "
                   "tensor is %s",
                   hv_shape_text(scores).text);
  HvShape fitting = *scores;
  fitting.dims[scores->rank - 1] = 4;
  return !boxes || hv_shape_matches(boxes, &fitting) ||
         hv_fail(error, HV_ERROR_FORMAT, "The boxes for the scores %s must be %s, but are %s",
                 hv_shape_text(scores).text, hv_shape_text(&fitting).text,
                 hv_shape_text(boxes).text);
}

/* One way to read the last two dimensions. */
typedef struct {
  HvDetectFormat format;
  gboolean across; /* whether the candidates are the last dimension */
  int first_score;
  gint64 anchors, values, classes;
  int merit;
} Option;

static gboolean fills_grids(const HvDetectArgs *args, gint64 anchors) {
  gint64 cells = 0;
  for (int stride = 8; stride <= 32; stride *= 2)
    cells += hv_grid_cells(args->width, args->height, stride);
  return anchors == cells || anchors == cells + hv_grid_cells(args->width, args->height, 64);
}

static gboolean is_dense(const Option *option, const HvDetectArgs *args) {
  return option->anchors > MOST_QUERIES || option->anchors % CELLS_PER_SQUARE == 0 ||
         fills_grids(args, option->anchors);
}

/* Each sign outweighs all that follow it. */
static int merit_of(const Option *option, const HvDetectArgs *args, const HvLabels *labels) {
  gboolean is_boxes = option->format == HV_DETECT_BOXES, dense = is_dense(option, args);
  gboolean is_long = is_boxes || option->anchors >= option->values;
  gboolean fits_anchors =
      is_boxes || option->across ? is_long : dense == (option->format != HV_DETECT_DETR);
  gboolean is_coco = option->classes == COCO_CLASSES;
  gboolean fits_labels =
      labels && (is_boxes || hv_labels_check_count(labels, option->classes, NULL));
  gboolean is_usual = is_boxes ? !labels && !dense : is_coco;
  return 16 * (is_coco && fits_anchors && is_long) + 8 * fits_labels + 4 * is_usual +
         2 * fits_anchors + is_long;
}

/* YOLOv8 seldom has its candidates first. A YOLOX with one label too many looks just the same. */
static gboolean may_be_yolox(const Option *option, const HvDetectArgs *args) {
  return option->format == HV_DETECT_YOLOV8 && !option->across && is_dense(option, args) &&
         option->classes > 1 && option->classes != COCO_CLASSES;
}

static gboolean choose(Option *best, HvDetectFormat format, const HvDetectArgs *args,
                       const HvTensor *scores, gboolean has_boxes, const HvLabels *labels,
                       GError **error) {
  const HvShape *shape = &scores->shape;
  gboolean doubts = format == HV_DETECT_AUTO;
  gboolean rules_out_yolox =
      doubts && scores->origin.model && scores->origin.model->lacks_objectness;
  const Option options[] = {{HV_DETECT_YOLOV8, .first_score = 4, .across = TRUE},
                            {HV_DETECT_YOLOV8, .first_score = 4},
                            {HV_DETECT_YOLOX, .first_score = 5},
                            {HV_DETECT_DETR, .first_score = has_boxes ? 0 : 4},
                            {HV_DETECT_BOXES, .first_score = 4}};
  gint64 lines = shape->dims[shape->rank == 3], columns = shape->dims[shape->rank == 3 ? 2 : 1];
  Option rival = {HV_DETECT_AUTO};
  *best = (Option){.merit = -1};
  for (guint i = 0; i < G_N_ELEMENTS(options); i++) {
    Option option = options[i];
    gboolean is_boxes = option.format == HV_DETECT_BOXES;
    option.anchors = option.across ? columns : lines;
    option.values = option.across ? lines : columns;
    option.classes = (is_boxes ? 1 : option.values - option.first_score) -
                     (args->activation == HV_ACTIVATION_SOFTMAX);
    if ((format != HV_DETECT_AUTO && format != option.format) || option.classes < 1 ||
        option.classes > HV_MAX_CLASSES || (is_boxes && option.values != 6) ||
        (rules_out_yolox && option.format == HV_DETECT_YOLOX))
      continue;
    option.merit = merit_of(&option, args, labels);
    if (option.merit > best->merit) {
      *best = option;
      rival.format = HV_DETECT_AUTO;
    } else if (option.merit == best->merit && option.format != best->format) {
      rival = option;
    }
  }
  if (best->merit < 0)
    return hv_fail(error, HV_ERROR_FORMAT, "The tensor %s is no detector's output with format=%s",
                   hv_shape_text(shape).text, name_of(format));
  if (labels && best->format != HV_DETECT_BOXES &&
      !hv_labels_check_count(labels, best->classes, error)) {
    g_autofree char *other =
        rival.format != HV_DETECT_AUTO
            ? g_strdup_printf(" (as format=%s it has %" G_GINT64_FORMAT " classes)",
                              name_of(rival.format), rival.classes)
            : g_strdup(doubts ? " (set format if it is another)" : "");
    g_prefix_error(error, "Reading the tensor %s as format=%s%s: ", hv_shape_text(shape).text,
                   name_of(best->format), other);
    return FALSE;
  }
  if (rival.format != HV_DETECT_AUTO)
    return hv_fail(error, HV_ERROR_SETTINGS, "The tensor %s could be %s or %s. Set format",
                   hv_shape_text(shape).text, name_of(best->format), name_of(rival.format));
  return !doubts || rules_out_yolox || !may_be_yolox(best, args) ||
         hv_fail(error, HV_ERROR_SETTINGS,
                 "The tensor %s could be yolov8, or yolox with one label too many, such as a "
                 "heading or a background class. Set format=yolov8, or remove that label",
                 hv_shape_text(shape).text);
}

static void find_image_size(HvDetectArgs *args, const HvDetectHints *hints, const HvTensor *scores,
                            const GstVideoInfo *frame) {
  const HvRow *row = hv_tensor_row(scores, 0);
  const HvShape *input = scores->origin.model ? &scores->origin.model->input.shape : NULL;
  HvImageAxes axes;
  HvRect image = {0};
  if (row)
    image = (HvRect){0, 0, row->placement.width, row->placement.height};
  else if (hints->width > 0)
    image = (HvRect){0, 0, hints->width, hints->height};
  else if (input && hv_shape_image_axes(input, &axes, NULL) &&
           MIN(input->dims[axes.width], input->dims[axes.height]) > 0 &&
           MAX(input->dims[axes.width], input->dims[axes.height]) <= HV_MAX_SIDE)
    image = (HvRect){0, 0, (int)input->dims[axes.width], (int)input->dims[axes.height]};
  else if (frame)
    image = (HvRect){0, 0, frame->width, frame->height};
  args->width = image.width;
  args->height = image.height;
}

static gboolean settle_cells(HvDetectArgs *args, const HvShape *shape, GError **error) {
  int anchors = args->contest.anchors;
  int side = 32 * (int)sqrt((double)anchors / CELLS_PER_SQUARE);
  HvDetectArgs square = {.width = side, .height = side};
  if (args->width == 0 && side <= HV_MAX_SIDE && fills_grids(&square, anchors))
    args->width = args->height = side;
  if (args->cells == HV_CELLS_DECODED || fills_grids(args, anchors))
    return TRUE;
  /* YOLOv5 and YOLOv7 have three candidates for each cell. */
  if (args->cells == HV_CELLS_AUTO && anchors % 3 == 0 && fills_grids(args, anchors / 3)) {
    args->cells = HV_CELLS_DECODED;
    return TRUE;
  }
  g_autofree char *size = g_strdup_printf("an image of %dx%d", args->width, args->height);
  return hv_fail(error, HV_ERROR_SETTINGS,
                 "The candidates of the tensor %s are not the cells of YOLOX's grids on %s. Set "
                 "image-width and image-height, or cells=decoded if the boxes are in pixels",
                 hv_shape_text(shape).text, args->width ? size : "a square image");
}

/* A model says softmax wherever it knows no better, which holds for a DETR's logits alone. */
static HvActivation activation_of(const HvTensor *scores, gboolean has_boxes) {
  HvActivation stated =
      scores->origin.output ? scores->origin.output->activation : HV_ACTIVATION_SOFTMAX;
  return stated == HV_ACTIVATION_SOFTMAX && !has_boxes ? HV_ACTIVATION_NONE : stated;
}

gboolean hv_reading_init(HvReading *reading, const HvDetectHints *hints, const HvTensor *scores,
                         const HvShape *boxes, const GstVideoInfo *frame, const HvLabels *labels,
                         GError **error) {
  const HvShape *shape = &scores->shape;
  HvDetectArgs *args = &reading->args;
  *args = (HvDetectArgs){.activation = hints->activation ?: activation_of(scores, boxes != NULL),
                         .cells = hints->cells};
  find_image_size(args, hints, scores, frame);
  if (!boxes && scores->origin.output && scores->origin.model->n_outputs > 1 &&
      g_str_equal(scores->origin.output->name, "logits"))
    return hv_fail(error, HV_ERROR_FORMAT,
                   "The logits of %s need its boxes too. Both travel on the frame, and "
                   "boxes-tensor names the second",
                   scores->origin.model->path);
  Option option;
  if (!hv_reading_check(shape, boxes, error) ||
      !choose(&option, boxes ? HV_DETECT_DETR : hints->format, args, scores, boxes != NULL, labels,
              error))
    return FALSE;
  gint64 rows = shape->rank == 3 ? shape->dims[0] : 1;
  if (!hv_shape_check_result_rows(shape, rows, error))
    return FALSE;
  if (MAX(rows, 1) * option.anchors > HV_MAX_CANDIDATES)
    return hv_fail(error, HV_ERROR_FORMAT, "The tensor %s is past the limit of 2^26 candidates",
                   hv_shape_text(shape).text);

  reading->type = shape->type;
  reading->rows = (int)rows;
  reading->first_score = option.first_score;
  args->format = option.format;
  args->classes = (int)option.classes;
  args->contest.anchors = (int)option.anchors;
  args->contest.group_rows = frame ? (int)MAX(rows, 1) : 1;
  args->scores = (HvColumns){NULL, option.anchors * option.values,
                             option.across ? 1 : option.values, option.across ? option.anchors : 1};
  args->boxes = boxes ? (HvColumns){NULL, option.anchors * 4, 4, 1} : args->scores;
  if (args->format == HV_DETECT_DETR && args->width == 0)
    return hv_fail(error, HV_ERROR_SETTINGS,
                   "The boxes of format=detr are fractions of an image, whose size the tensor %s "
                   "does not tell. Set image-width and image-height",
                   hv_shape_text(shape).text);
  return args->format != HV_DETECT_YOLOX || settle_cells(args, shape, error);
}

/* A tensor that remembers nothing shows the whole frame, or else stays in its own pixels. */
static HvPlacement plain_placement(const HvDetectArgs *args, const GstVideoInfo *frame) {
  HvRect image = {0, 0, args->width ?: HV_MAX_SIDE, args->height ?: HV_MAX_SIDE};
  HvRect region = frame ? (HvRect){0, 0, frame->width, frame->height} : image;
  return (HvPlacement){region, GST_VIDEO_ORIENTATION_IDENTITY, image.width, image.height, image};
}

HvWayBack hv_reading_way_back(const HvReading *reading, const HvTensor *scores, int row,
                              const GstVideoInfo *frame) {
  const HvRow *origin = hv_tensor_row(scores, row);
  HvPlacement placement = origin ? origin->placement : plain_placement(&reading->args, frame);
  HvView view = hv_placement_view(&placement);
  HvRect region = placement.region, picture = view.picture;
  const struct {
    int side, step, from, length, to, reach;
  } axes[] = {{view.width, view.x_step, picture.x, picture.width, region.x, region.width},
              {view.height, view.y_step, picture.y, picture.height, region.y, region.height}};
  HvWayBack way = {.swap = hv_orientation_swaps_axes(placement.orientation), .bounds = region};
  for (int i = 0; i < 2; i++) {
    double scale = (double)axes[i].reach / axes[i].length;
    double unit = reading->args.format == HV_DETECT_DETR ? axes[i].side : 1;
    gboolean reversed = axes[i].step < 0;
    way.scale[i] = (float)((reversed ? -scale : scale) * unit);
    way.shift[i] = (float)(axes[i].to + ((reversed ? axes[i].side : 0) - axes[i].from) * scale);
  }
  return way;
}
