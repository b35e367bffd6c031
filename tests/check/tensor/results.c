/* From a picture through a model to its results, ours and upstream's. */
#include <json-glib/json-glib.h>
#include <math.h>

#include "fixture.h"
#include "frame.h"

/* LeakSanitizer's, where it is linked. */
void __lsan_disable(void) __attribute__((weak));
void __lsan_enable(void) __attribute__((weak));

static const char *const photos[] = {"astronaut.png", "cameraman-gray.png", "chelsea-cat.png",
                                     "beagle.jpg",    "child-teddy.jpg",    "taxis.jpg"};
#define N_PNGS 3

/* These take @pipeline, and return the first that comes to its appsink "sink". */

static GstSample *first_sample(GstElement *pipeline) {
  g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "sink");
  GstSample *sample = NULL;
  g_object_set(sink, "wait-on-eos", FALSE, "sync", FALSE, NULL);
  play_to_end(pipeline);
  g_signal_emit_by_name(sink, "pull-sample", &sample);
  pipeline_free(pipeline);
  fail_unless(sample);
  return sample;
}

static GstBuffer *first_buffer(GstElement *pipeline) {
  g_autoptr(GstSample) sample = first_sample(pipeline);
  return gst_buffer_ref(gst_sample_get_buffer(sample));
}

static GstBuffer *run_on_picture(const char *path, const char *elements) {
  return first_buffer(pipeline_new(
      "filesrc location=\"%s\" ! %s ! %s ! appsink name=sink caps=video/x-raw", path,
      g_str_has_suffix(path, ".png") ? "pngdec" : "jpegdec idct-method=islow", elements));
}

static char *find_photo(int index) {
  g_autofree char *path = g_build_filename("photos", photos[index], NULL);
  return shared_file(path);
}

GST_START_TEST(a_real_classifier_gives_its_recorded_classes)
{
  g_autofree char *folder = shared_file("models/shufflenet-v2-int8");
  g_autofree char *labels = folder ? shared_file("labels/imagenet/imagenet_classes.txt") : NULL;
  g_autofree char *photo = labels ? find_photo(__i__) : NULL;
  if (!photo)
    return;
  g_autofree char *elements = g_strdup_printf(
      "hiptensorconvert fit=crop crop-fraction=0.875 mean=<0.485,0.456,0.406> "
      "std=<0.229,0.224,0.225> ! hipinference model=\"%s/shufflenet-v2-12-int8.onnx\" ! "
      "hipclassify top-k=20 labels=\"%s\"",
      folder, labels);
  g_autoptr(GstBuffer) frame = run_on_picture(photo, elements);
  GstAnalyticsClsMtd mtd;
  fail_unless(find_result(frame, gst_analytics_cls_mtd_get_mtd_type(), 0, &mtd));

  g_autofree char *path = g_build_filename(folder, "expected.json", NULL);
  g_autoptr(JsonParser) parser = json_parser_new();
  fail_unless(json_parser_load_from_file(parser, path, NULL));
  JsonArray *recorded = json_object_get_array_member(
      json_object_get_object_member(json_node_get_object(json_parser_get_root(parser)), "results"),
      photos[__i__]);
  JsonObject *best = json_array_get_object_element(recorded, 0);
  const char *label = json_object_get_string_member(best, "label");
  double expected = json_object_get_double_member(best, "score");
  int place = gst_analytics_cls_mtd_get_index_by_quark(&mtd, g_quark_from_string(label));
  /* An int8 model's scores move far with a rounding of its input, unless it is sure. */
  fail_unless(expected > 0.4 ? place == 0 : place >= 0, "%s: %s is in place %d", photos[__i__],
              label, place);
  fail_unless(expected < 0.99 || fabs(gst_analytics_cls_mtd_get_level(&mtd, 0) - expected) < 0.02);
}
GST_END_TEST

#define SIDE 320
#define SEGMENTER                                                                                  \
  "hiptensorconvert antialias=false channels=bgr scale=1 mean=<102.890434,111.25247,126.91212> "   \
  "std=<16047.8946,16019.4519,16920.7048> ! hipinference model=\"%s/SINet_Softmax.onnx\" ! "       \
  "hipargmax axis=1"

static void assert_mask(GstBuffer *frame, const char *folder, const char *photo, double share) {
  g_autoptr(Array) mask = frame_get_mask(frame).classes;
  fail_unless(mask && mask->dims[0] == SIDE && mask->dims[1] == SIDE);
  g_autofree char *path =
      g_strdup_printf("%s/masks/%.*s.png", folder, (int)strlen(photo) - 4, photo);
  g_autoptr(GstBuffer) picture = run_on_picture(path, "video/x-raw,format=GRAY8");
  g_autoptr(GstCaps) caps = tensor_caps("uint8 <320,320>");
  g_autoptr(Array) recorded = array_from_buffer(caps, picture);
  int same = 0;
  for (int i = 0; i < SIDE * SIDE; i++)
    same += array_get_bits(mask, i) == recorded->data[i] / 255U;
  fail_unless(same >= share * SIDE * SIDE, "%s: %d pixels differ", photo, SIDE * SIDE - same);
}

/* The record's input was rounded to bytes, which hiptensorconvert does not do, and its JPEGs had
 * another decoder. That moves the outline by up to 0.33% of the pixels. */
GST_START_TEST(a_real_segmenter_gives_nearly_its_recorded_masks)
{
  g_autofree char *folder = shared_file("models/sinet-portrait");
  g_autofree char *photo = folder ? find_photo(__i__) : NULL;
  if (!photo)
    return;
  g_autofree char *elements = g_strdup_printf(SEGMENTER, folder);
  g_autoptr(GstBuffer) frame = run_on_picture(photo, elements);
  assert_mask(frame, folder, photos[__i__], 0.995);
}
GST_END_TEST

typedef struct {
  int at[2], weight[2]; /* in 2048ths */
} Taps;

static Taps taps_for(int output, int inputs) {
  double position = CLAMP((output + 0.5) * inputs / SIDE - 0.5, 0, inputs - 1);
  int first = (int)position, weight = (int)lrint((position - first) * 2048);
  return (Taps){{first, MIN(first + 1, inputs - 1)}, {2048 - weight, weight}};
}

/* RGB of SIDE by SIDE pixels, rounded as by OpenCV's linear resize of bytes. */
static GstBuffer *resize_as_recorded(GstSample *sample) {
  GstVideoInfo info;
  GstVideoFrame frame;
  fail_unless(gst_video_info_from_caps(&info, gst_sample_get_caps(sample)) &&
              gst_video_frame_map(&frame, &info, gst_sample_get_buffer(sample), GST_MAP_READ));
  int size = SIDE * SIDE * 3, step = GST_VIDEO_FRAME_COMP_PSTRIDE(&frame, 0);
  guint8 *resized = g_malloc(size);
  for (int i = 0; i < size; i++) {
    Taps x = taps_for(i / 3 % SIDE, info.width), y = taps_for(i / 3 / SIDE, info.height);
    int channel = GST_VIDEO_INFO_IS_GRAY(&info) ? 0 : i % 3, quarters = 0;
    for (int k = 0; k < 2; k++) {
      const guint8 *row = GST_VIDEO_FRAME_COMP_DATA(&frame, channel) +
                          (gsize)y.at[k] * GST_VIDEO_FRAME_COMP_STRIDE(&frame, channel);
      int across =
          row[(gsize)x.at[0] * step] * x.weight[0] + row[(gsize)x.at[1] * step] * x.weight[1];
      quarters += (across >> 4) * y.weight[k] >> 16;
    }
    resized[i] = (guint8)((quarters + 2) >> 2);
  }
  gst_video_frame_unmap(&frame);
  return gst_buffer_new_wrapped(resized, size);
}

GST_START_TEST(the_recorded_input_gives_the_recorded_masks)
{
  g_autofree char *folder = shared_file("models/sinet-portrait");
  g_autofree char *photo = folder ? find_photo(__i__) : NULL;
  if (!photo)
    return;
  g_autoptr(GstSample) sample =
      first_sample(pipeline_new("filesrc location=\"%s\" ! pngdec ! appsink name=sink", photo));
  GstHarness *harness = harness_new(SEGMENTER, folder);
  gst_harness_set_caps_str(harness, "video/x-raw,format=RGB,width=320,height=320", "video/x-raw");
  g_autoptr(GstBuffer) frame = pass_buffer(harness, resize_as_recorded(sample));
  harness_free(harness);
  assert_mask(frame, folder, photos[__i__], 0.999);
}
GST_END_TEST

#define MEANS "input x 1 n,3,4,4\noutput y 1 n,3\nnode GlobalAveragePool x means\n"
#define LOGITS_MODEL MEANS "node Flatten means y\n"
#define SOFTMAX_MODEL MEANS "node Flatten means logits\nnode Softmax logits y\n"

/* The logits are the colour of the frame: 1, 3 and 2. */
static GstBuffer *classify_colour(const char *model, const char *decoder) {
  write_onnx("model.onnx", model);
  write_text("model.modelinfo", "[modelinfo]\nversion=1.0\nlabels=labels.txt\n[x]\nscale=1\n");
  write_text("labels.txt", "red\ngreen\nblue\n");
  GstElement *pipeline =
      pipeline_new("videotestsrc num-buffers=1 pattern=solid-color foreground-color=0xff010302 ! "
                   "video/x-raw,format=RGB,width=8,height=8 ! hiptensorconvert ! "
                   "hipinference model=model.onnx ! %s ! appsink name=sink",
                   decoder);
  /* Upstream's decoder leaks the labels that it loads on its way to READY. */
  g_autoptr(GstElement) leaky = gst_bin_get_by_name(GST_BIN(pipeline), "upstream");
  if (leaky && __lsan_disable) {
    __lsan_disable();
    gst_element_set_state(leaky, GST_STATE_READY);
    __lsan_enable();
  }
  return first_buffer(pipeline);
}

GST_START_TEST(one_softmax_whether_or_not_the_model_has_it)
{
  static const char *const decoders[] = {
      "hipclassify", "tensor/strided ! hipclassify",
      "classifiertensordecoder name=upstream labels-file=labels.txt"};
  g_autoptr(GstBuffer) result =
      classify_colour(__i__ % 2 ? SOFTMAX_MODEL : LOGITS_MODEL, decoders[__i__ / 2]);
  assert_classes(result, 0, "green=0.665");
}
GST_END_TEST

GST_START_TEST(properties_win_over_the_model)
{
  write_text("own.txt", "a\nb\nc\n");
  g_autoptr(GstBuffer) result =
      classify_colour(LOGITS_MODEL, "hipclassify activation=none labels=own.txt top-k=2");
  assert_classes(result, 0, "b=3.000 c=2.000");
}
GST_END_TEST

static void add_tests(TCase *tests) {
  use_scratch_folder(tests);
  tcase_add_loop_test(tests, one_softmax_whether_or_not_the_model_has_it, 0, 6);
  tcase_add_test(tests, properties_win_over_the_model);
  tcase_add_loop_test(tests, a_real_classifier_gives_its_recorded_classes, 0, G_N_ELEMENTS(photos));
  tcase_add_loop_test(tests, the_recorded_input_gives_the_recorded_masks, 0, N_PNGS);
  tcase_add_loop_test(tests, a_real_segmenter_gives_nearly_its_recorded_masks, 0,
                      G_N_ELEMENTS(photos));
}

TEST_MAIN("results", add_tests)
