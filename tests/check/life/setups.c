#include "setups.h"

#include <gst/analytics/analytics.h>
#include <gst/hipvision/hipvision.h>
#include <math.h>

#define TOLERANCE 3.5 /* levels, for the way through YUV */

void write_setup_models(void) {
  /* A box within each half, whose score is 0.4 + red / 500. */
  write_onnx("halves.onnx", "input x 1 1,3,8,8\noutput y 1 1,2,6\n"
                            "floats w 3,6 0,0,0,0,0.002,0,0,0,0,0,0,0,0,0,0,0,0,0\n"
                            "floats b 1,2,6 1,1,3,7,0.4,0,5,1,7,7,0.4,1\n"
                            "node GlobalAveragePool x m\nnode Flatten m f\nnode MatMul f,w s\n"
                            "node Add s,b y");
}

static gboolean is_colour(double value, const Arrival *arrival, int c, int step) {
  return fabs(value - (frame_colour(arrival->number, c) + step + arrival->beta)) <= TOLERANCE;
}

static int brightest(guint64 number) {
  int best = 0;
  for (int c = 1; c < 3; c++)
    best = frame_colour(number, c) > frame_colour(number, best) ? c : best;
  return best;
}

static Rect visible_part(const Arrival *arrival) {
  const GstVideoCropMeta *crop = gst_buffer_get_video_crop_meta(arrival->buffer);
  GstVideoInfo info;
  gst_video_info_from_caps(&info, arrival->caps);
  return (Rect){crop ? (int)crop->x : 0, crop ? (int)crop->y : 0, info.width, info.height};
}

/* Whether the pixel has the colour of the left half. */
static gboolean has_own_pixel(const Arrival *arrival, int x, int y) {
  GstVideoInfo info;
  GstVideoFrame frame;
  double v[3];
  gst_video_info_from_caps(&info, arrival->caps);
  g_assert_true(gst_video_frame_map(&frame, &info, arrival->buffer, GST_MAP_READ));
  for (int c = 0; c < 3; c++)
    v[c] = GST_VIDEO_FRAME_COMP_DATA(
        &frame, c)[(y >> info.finfo->h_sub[c]) * GST_VIDEO_FRAME_COMP_STRIDE(&frame, c) +
                   (x >> info.finfo->w_sub[c]) * info.finfo->pixel_stride[c]];
  gst_video_frame_unmap(&frame);
  double luma = (v[0] - 16) * 255 / 219, cb = (v[1] - 128) * 255 / 224,
         cr = (v[2] - 128) * 255 / 224;
  const double rgb[] = {luma + 1.402 * cr, luma - 0.344 * cb - 0.714 * cr, luma + 1.772 * cb};
  gboolean ok = TRUE;
  for (int c = 0; c < 3; c++)
    ok &= is_colour(GST_VIDEO_INFO_IS_YUV(&info) ? rgb[c] : v[c], arrival, c, -HALF_STEP);
  return ok;
}

static guint check_pixels(const Arrival *arrival) {
  Rect visible = visible_part(arrival);
  return has_own_pixel(arrival, visible.x, visible.y) &&
         has_own_pixel(arrival, visible.x + visible.width / 2 - 1, visible.y + visible.height - 1);
}

/* The scores are the mean colour. */
static gboolean has_classes(const Arrival *arrival, const GstHipVisionObject *object, int step,
                            gboolean may_lack) {
  gsize count;
  g_autofree GstHipVisionClass *classes =
      gst_hip_vision_buffer_get_classes(arrival->buffer, object, &count);
  gboolean ok = count ? classes->index == brightest(arrival->number) : may_lack;
  for (gsize i = 0; i < count; i++)
    ok &= is_colour(classes[i].score, arrival, classes[i].index, step);
  return ok;
}

static guint check_classes(const Arrival *arrival) {
  gboolean is_skipped = gst_hip_vision_buffer_is_skipped(arrival->buffer);
  return has_classes(arrival, NULL, 0, is_skipped && !arrival->must_run);
}

/* For a branch that "lift" is not in. */
static guint check_plain_classes(const Arrival *arrival) {
  Arrival plain = *arrival;
  plain.beta = 0;
  return check_classes(&plain) && check_pixels(&plain);
}

static Rect box_of(const Arrival *arrival, int half) {
  Rect all = visible_part(arrival);
  return (Rect){all.x + all.width * (1 + 4 * half) / 8, all.y + all.height / 8, all.width / 4,
                all.height * 3 / 4};
}

static guint check_objects(const Arrival *arrival) {
  gsize count;
  g_autofree GstHipVisionObject *objects =
      gst_hip_vision_buffer_get_objects(arrival->buffer, &count);
  if (gst_hip_vision_buffer_is_skipped(arrival->buffer))
    return !arrival->must_run && count <= 2;
  gboolean ok =
      count == 2 && objects[0].index != objects[1].index && objects[0].track != objects[1].track;
  for (const GstHipVisionObject *object = objects; ok && count--; object++) {
    Rect box = box_of(arrival, object->index);
    ok = object->is_tracked && object->x == box.x && object->y == box.y &&
         object->width == box.width && object->height == box.height &&
         is_colour((object->score - 0.4) * 500, arrival, 0, 0) &&
         has_classes(arrival, object, object->index ? HALF_STEP : -HALF_STEP, !arrival->must_run);
  }
  return ok;
}

static gboolean is_drawn(const Arrival *arrival) {
  Rect box = box_of(arrival, 0);
  return !has_own_pixel(arrival, box.x, box.y + box.height - 1);
}

static guint check_clean(const Arrival *arrival) {
  return check_objects(arrival) && !is_drawn(arrival);
}

static guint check_drawn(const Arrival *arrival) {
  return check_objects(arrival) &&
         (gst_hip_vision_buffer_is_skipped(arrival->buffer) || is_drawn(arrival));
}

static guint check_mask(const Arrival *arrival) {
  const GstTensorMeta *meta = gst_buffer_get_tensor_meta(arrival->buffer);
  Rect visible = visible_part(arrival);
  gsize size = (gsize)visible.width * visible.height;
  g_autofree guint8 *expected = memset(g_malloc(size), brightest(arrival->number), size);
  return meta && gst_buffer_get_size(meta->tensors[0]->data) == size &&
         gst_buffer_memcmp(meta->tensors[0]->data, 0, expected, size) == 0;
}

/* The number of rows of a payload, if each is right. */
static guint check_rows(const Arrival *arrival, gsize row_bytes,
                        gboolean (*is_right)(const Arrival *frame, const void *row)) {
  GstMapInfo map;
  g_assert_true(gst_buffer_map(arrival->buffer, &map, GST_MAP_READ));
  Arrival frame = *arrival;
  guint rows = map.size / row_bytes;
  gboolean ok = rows * FRAME_TIME == GST_BUFFER_DURATION(arrival->buffer);
  for (guint i = 0; i < rows; i++, frame.number++)
    ok &= is_right(&frame, map.data + i * row_bytes);
  gst_buffer_unmap(arrival->buffer, &map);
  return ok ? rows : 0;
}

static gboolean is_mean(const Arrival *frame, const void *row) {
  const float *mean = row;
  return is_colour(mean[0], frame, 0, 0) && is_colour(mean[1], frame, 1, 0) &&
         is_colour(mean[2], frame, 2, 0);
}

static gboolean is_brightest(const Arrival *frame, const void *row) {
  return *(const gint32 *)row == brightest(frame->number);
}

static gboolean is_finite(G_GNUC_UNUSED const Arrival *frame, const void *row) {
  return memcmp(row, "\0\0", 3) == 0;
}

static guint check_means(const Arrival *arrival) {
  return check_rows(arrival, 3 * sizeof(float), is_mean);
}

static guint check_indices(const Arrival *arrival) {
  return check_rows(arrival, sizeof(gint32), is_brightest);
}

static guint check_flags(const Arrival *arrival) {
  return check_rows(arrival, 3, is_finite);
}

static guint check_shape(const Arrival *arrival) {
  gint64 dims[] = {(gint64)(GST_BUFFER_DURATION(arrival->buffer) / FRAME_TIME), 3};
  return gst_buffer_memcmp(arrival->buffer, 0, dims, sizeof dims) == 0 ? dims[0] : 0;
}

#define QUEUE "queue max-size-buffers=3"
/* After a tee, sinks that preroll can starve each other whatever the elements are. */
#define SINK(number) "fakesink enable-last-sample=false async=false name=out" #number " "
#define EVENTS(number) "hipeventsink location=/dev/null name=out" #number " "
#define CLASSIFY INFER " name=model max-batch=4 ! hipclassify activation=none name=classify"
#define CLASSIFY_KNOBS "model.interval=1|2|3 classify.top-k=1|2|3 "
#define LIFT_KNOB "lift.beta=0|" G_STRINGIFY(BETA) " "

const Setup setups[] = {
    {"hipbrightness name=lift ! " CONVERT " name=convert ! " CLASSIFY " ! " EVENTS(0),
     {check_classes},
     LIFT_KNOB CLASSIFY_KNOBS "convert.pad=0|114 out0.source=door|yard"},

    {"tee name=t ! " QUEUE " ! hipbrightness name=lift ! " SINK(0) /**/
     "t. ! " QUEUE " ! " CONVERT " ! " QUEUE " ! " CLASSIFY " ! " SINK(1),
     {check_pixels, check_plain_classes},
     LIFT_KNOB CLASSIFY_KNOBS "lift.clamp=true|false"},

    {"hipmotion name=motion ! " CONVERT " name=convert ! hipinference model=halves.onnx "
     "name=detector ! hipdetect format=boxes name=detect ! hiptrack min-hits=1 name=track "
     "! " CONVERT " regions=objects name=crops ! " CLASSIFY " ! tee name=t ! " QUEUE
     " ! hipoverlay name=overlay ! " SINK(0) "t. ! " QUEUE " ! " EVENTS(1) "emit=tracks",
     {check_drawn, check_clean},
     CLASSIFY_KNOBS "motion.max-skip=0|2|10 motion.threshold=5|15 convert.pad=0|114 "
                    "detector.interval=1|2 detect.threshold=0.1|0.3 track.max-age=0|30 "
                    "crops.pad=0|114 overlay.line-width=1|2 overlay.draw=boxes|boxes+labels"},

    {CONVERT " name=convert ! tensor/strided,type=float32,dims=<0,3,8,8> ! " INFER
             " ! tee name=t ! " QUEUE " ! " SINK(0)                              /**/
     "t. ! " QUEUE " ! hipargmax axis=1 index-type=int32 name=argmax ! " SINK(1) /**/
     "t. ! " QUEUE " ! hipmultinomial name=draw ! " SINK(2)                      /**/
     "t. ! " QUEUE " ! hipisinf name=isinf ! " SINK(3)                           /**/
     "t. ! " QUEUE " ! hipshape ! " SINK(4),
     {check_means, check_indices, check_indices, check_flags, check_shape},
     "convert.frames-per-tensor=1|2|5 argmax.keepdims=true|false draw.seed=1|2 "
     "isinf.detect-nan=true|false"},

    {"hiptensorconvert name=convert filter=nearest ! hipbrightness name=lift ! hipargmax axis=1 "
     "index-type=uint8 name=argmax ! hipoverlay name=overlay ! " SINK(0) "async=true",
     {check_mask},
     LIFT_KNOB "convert.pad=0|114 argmax.keepdims=true|false overlay.draw=masks|boxes"},
};
