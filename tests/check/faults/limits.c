/* Sizes past the limits, at the limits, and in metas that lie, under a cap on memory and time. */
#include <sys/resource.h>

#include "camera.h"
#include "frame.h"

#define TENSOR "tensor/strided,type="
#define VIDEO(format, width, height)                                                               \
  "video/x-raw,framerate=30/1,format=" format ",width=" #width ",height=" #height
#define TO_IMAGE " ! capsfilter caps=" TENSOR "float32,dims=<1,3,8,8>"
#define MOST_BYTES (1 << 30)
#define MOST_SECONDS 30

static GstBuffer *zeros_new(gsize bytes) {
  GstBuffer *buffer = gst_buffer_new_wrapped(g_malloc0(bytes), bytes);
  GST_BUFFER_PTS(buffer) = 0;
  return buffer;
}

static GstHarness *start(const char *elements, const char *caps) {
  GstHarness *harness = harness_new("%s", elements);
  gst_harness_set_src_caps_str(harness, caps);
  return harness;
}

static const struct {
  const char *caps;
  gsize bytes;
  const char *elements, *limit;
} excesses[] = {
    {VIDEO("NV12", 16385, 2), 1, "hipbrightness", "16384 pixels"},
    {VIDEO("GRAY8", 2, 16385), 1, "hipmotion", "16384 pixels"},
    {VIDEO("RGBA", 65536, 65536), 1, "hipoverlay", "16384 pixels"},
    {VIDEO("RGB", 2147483647, 2147483647), 1, "hiptensorconvert", "16384 pixels"},
    {VIDEO("I420", 2147483647, 1), 1, "hiptrack", "16384 pixels"},
    {VIDEO("GRAY8", 8, 8), 64,
     "hiptensorconvert ! capsfilter caps=" TENSOR "uint8,dims=<1,3,16385,8>", "16384"},
    {VIDEO("GRAY8", 8, 8), 64,
     "hiptensorconvert frames-per-tensor=1024 ! capsfilter caps=" TENSOR
     "float32,dims=<1024,3,16384,16384>",
     "64 GiB"},
    {VIDEO("GRAY8", 8, 8), 64, "hipbrightness roi=<0,0,2147483647,1>", "2^24"},
    {TENSOR "uint8,dims=<1,3,16385,8>", 1, "hipbrightness", "16384 pixels"},
    {TENSOR "uint8,dims=(gint64)<4294967296,4294967296>", 1, "hipshape", "64 GiB"},
    {TENSOR "float64,dims=(gint64)<0,2305843009213693952>", 1, "hipisinf", "64 GiB"},
    {TENSOR "uint8,dims=(gint64)<1,68719476736>", 1, "hipargmax", "64 GiB"},
    {TENSOR "float32,dims=<1,1,1,1,1,1,1,1,1>", 4, "hipinference model=negate.onnx", "limit of 8"},
    {TENSOR "float16,dims=<0,16777217>", 2, "hipmultinomial", "16777216 classes"},
    {TENSOR "float32,dims=<0,2>", 8200, "hipmultinomial samples=16777216", "64 GiB"},
    {TENSOR "float16,dims=<0,1>", 2 << 20 | 2, "hipclassify", "1048576 rows"},
    {TENSOR "float16,dims=<0,4096>", 1025 << 13, "hipclassify top-k=4096", "4194304 results"},
    {TENSOR "float16,dims=<0,1,6>", 12 << 20 | 12, "hipdetect format=boxes", "1048576 rows"},
    {TENSOR "float16,dims=<1,5,67108865>", 671088650, "hipdetect format=yolov8", "2^26 candidates"},
};

GST_START_TEST(what_is_past_a_limit_is_refused_by_its_name)
{
  end_with_refusal(start(excesses[__i__].elements, excesses[__i__].caps),
                   zeros_new(excesses[__i__].bytes), excesses[__i__].limit, NULL);
}
GST_END_TEST

static const struct {
  const char *element, *property, *entry, *caps;
} lists[] = {
    {"hipbrightness", "alphas", "1", TENSOR "uint8,dims=<0,3,4,4>"},
    {"hipdetect", "keep", "cat", TENSOR "float32,dims=<1,2,6>"},
    {"hiptensorconvert", "object-labels", "cat", VIDEO("GRAY8", 8, 6)},
};

GST_START_TEST(a_list_has_a_limit)
{
  g_autoptr(GString) list = g_string_new("<");
  for (int i = 0; i < 65537; i++)
    g_string_append_printf(list, "%s%c", lists[__i__].entry, i < 65536 ? ',' : '>');
  GstHarness *harness = harness_new("%s name=it", lists[__i__].element);
  gst_util_set_object_arg(harness_child(harness, "it"), lists[__i__].property, list->str);
  gst_harness_set_src_caps_str(harness, lists[__i__].caps);
  end_with_refusal(harness, zeros_new(48), "limit of 65536", NULL);
}
GST_END_TEST

static GstBuffer *add_objects(GstBuffer *frame, const GstVideoRectangle *boxes, guint kinds,
                              guint count) {
  GstAnalyticsRelationMeta *meta = gst_buffer_add_analytics_relation_meta_full(
      frame, &(GstAnalyticsRelationMetaInitParams){count, 128 * (gsize)count});
  GstAnalyticsODMtd object;
  for (guint i = 0; i < count; i++) {
    GstVideoRectangle box = boxes[i % kinds];
    gst_analytics_relation_meta_add_od_mtd(meta, g_quark_from_static_string("cat"), box.x, box.y,
                                           box.w, box.h, 1, &object);
  }
  return frame;
}

GST_START_TEST(objects_have_a_limit)
{
  GstHarness *harness =
      start(__i__ ? "hiptrack" : "hiptensorconvert regions=objects", VIDEO("GRAY8", 8, 8));
  end_with_refusal(harness, add_objects(zeros_new(64), &(GstVideoRectangle){0, 0, 4, 4}, 1, 2001),
                   __i__ ? "at most 2000" : "limit of 1024", NULL);
}
GST_END_TEST

/* All that read a frame's pixels. The overlay gets an object to draw. */
static const char *const readers[] = {"hipbrightness alpha=2", "hiptensorconvert" TO_IMAGE,
                                      "hipmotion", "hipoverlay draw=boxes"};

/* For NV12 of 8x8 in 96 bytes. */
static const struct {
  guint width, height;
  int stride;
  gsize offset;
  guint crop[4];
  const char *fault;
} lies[] = {
    {8, 8, G_MAXINT, .fault = "stride 2147483647"},
    {8, 8, G_MININT, G_MAXSIZE, .fault = "stride -2147483648"},
    {8, 8, 0, .fault = "stride 0"},
    {8, 8, -8, .fault = "stride -8"},
    {8, 8, 1 << 20, .fault = "96 bytes"},
    {8, 8, 8, G_MAXSIZE - 8, .fault = "96 bytes"},
    {8, 8, 8, (gsize)1 << 32, .fault = "96 bytes"},
    {G_MAXUINT, G_MAXUINT, 8, .fault = "4294967295x4294967295"},
    {8, 32768, 8, .crop = {0, 32760, 8, 8}, "96 bytes"},
    {8, 8, 8, .crop = {G_MAXINT, G_MAXINT, G_MAXINT, G_MAXINT}, "leaves nothing"},
    {8, 8, 8, .crop = {1u << 31, 0, G_MAXUINT, 8}, "leaves nothing"},
};

GST_START_TEST(a_frame_whose_metas_lie_is_refused)
{
  for (guint i = 0; i < G_N_ELEMENTS(readers); i++) {
    GstBuffer *frame = add_objects(zeros_new(96), &(GstVideoRectangle){0, 0, 8, 32768}, 1, 1);
    GstVideoMeta *meta = gst_buffer_add_video_meta(frame, 0, GST_VIDEO_FORMAT_NV12, 8, 8);
    meta->width = lies[__i__].width;
    meta->height = lies[__i__].height;
    meta->stride[0] = lies[__i__].stride;
    meta->offset[0] = lies[__i__].offset;
    const guint *box = lies[__i__].crop;
    if (box[2]) {
      GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta(frame);
      *crop = (GstVideoCropMeta){crop->meta, box[0], box[1], box[2], box[3]};
    }
    end_with_refusal(start(readers[i], VIDEO("NV12", 8, 8)), frame, lies[__i__].fault, NULL);
  }
}
GST_END_TEST

GST_START_TEST(a_tensor_whose_meta_lies_is_refused)
{
  const char *const elements[] = {"hipargmax",
                                  "hipclassify",
                                  "hipmultinomial",
                                  "hipisinf",
                                  "hipshape",
                                  "hipdetect",
                                  "hipinference model=negate.onnx"};
  /* Times 16 bytes, the first two come to 16 in 64 and in 32 bits. */
  const gsize rows[] = {((gsize)1 << 60) + 1, (1 << 28) + 1, G_MAXSIZE};
  for (guint i = 0; i < G_N_ELEMENTS(elements); i++) {
    GstHarness *harness = harness_new("%s", elements[i]);
    g_autoptr(Array) tensor = array_new("float32 <1,4>");
    send_frame_caps(harness, ID_LOGITS, "float32 <0,4>", NULL);
    GstBuffer *frame = frame_new(ID_LOGITS, tensor, NULL);
    gst_buffer_get_tensor_meta(frame)->tensors[0]->dims[0] = rows[__i__];
    end_with_refusal(harness, frame, __i__ == 1 ? "16 bytes" : "64 GiB", NULL);
  }
}
GST_END_TEST

static const struct {
  const char *caps;
  gsize bytes;
} extremes[] = {
    {VIDEO("GRAY8", 16384, 1), 16384},
    {VIDEO("GRAY8", 4, 16384), 65536},
    {VIDEO("GRAY8", 4, 1), 4},
    {VIDEO("GRAY8", 64, 4) ",pixel-aspect-ratio=2147483647/1", 256},
    {VIDEO("GRAY8", 64, 4) ",pixel-aspect-ratio=1/2147483647,framerate=1/2147483647", 256},
};

/* A frame of one level gives a tensor that has it, or the padding, everywhere. */
GST_START_TEST(frames_of_extreme_shapes_are_converted)
{
  const char *const fits[] = {"stretch", "letterbox", "crop", "crop crop-fraction=0.01",
                              "stretch frames-per-tensor=1024"};
  for (guint i = 0; i < G_N_ELEMENTS(fits); i++) {
    GstHarness *harness = harness_new(
        "hiptensorconvert beta=114 pad=114 fit=%s ! capsfilter caps=" TENSOR "uint8,dims=<0,3,8,8>",
        fits[i]);
    gst_harness_set_src_caps_str(harness, extremes[__i__].caps);
    push(harness, zeros_new(extremes[__i__].bytes));
    gst_harness_push_event(harness, gst_event_new_eos());
    g_autoptr(GstBuffer) tensor = gst_harness_pull(harness);
    guint8 levels[3 * 8 * 8];
    memset(levels, 114, sizeof levels);
    fail_if(gst_buffer_memcmp(tensor, 0, levels, sizeof levels), "fit=%s", fits[i]);
    harness_free(harness);
  }
}
GST_END_TEST

GST_START_TEST(boxes_at_the_ends_of_the_integers_pass)
{
  const GstVideoRectangle boxes[] = {{G_MAXINT, G_MAXINT, G_MAXINT, G_MAXINT},
                                     {G_MININT, G_MININT, G_MAXINT, G_MAXINT},
                                     {G_MININT, G_MININT, G_MININT, G_MININT},
                                     {1, 1, G_MAXINT, G_MAXINT},
                                     {0, 0, 0, 0},
                                     {4, 4, -2, -2}};
  GstHarness *harness =
      start("hipmotion ! hiptrack min-hits=1 ! hiptensorconvert regions=objects scale=1 ! " INFER
            " ! hipclassify ! hipoverlay ! tee name=t ! hipeventsink location=events async=false "
            "t. ! identity",
            extremes[__i__].caps);
  for (guint i = 0; i < 3; i++) {
    GstBuffer *frame = zeros_new(extremes[__i__].bytes);
    GST_BUFFER_PTS(frame) = i * FRAME_TIME;
    add_objects(frame, boxes, G_N_ELEMENTS(boxes), i < 2 ? G_N_ELEMENTS(boxes) : 1);
    g_autoptr(GstBuffer) result = pass_buffer(harness, frame);
    GstAnalyticsMtd track;
    fail_unless(find_result(result, gst_analytics_tracking_mtd_get_mtd_type(), 0, &track));
  }
  expect_no_error(harness_bus(harness));
  harness_free(harness);
}
GST_END_TEST

/* The sanitizers and a GPU's driver map far more than they use. */
static void cap_resources(void) {
#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__
  skip_test("memory and time have no cap under a sanitizer");
#else
  if (test_backend() == ON_GPU)
    skip_test("memory and time have no cap on a GPU");
  else
    g_assert_true(setrlimit(RLIMIT_DATA, &(struct rlimit){MOST_BYTES, MOST_BYTES}) == 0 &&
                  setrlimit(RLIMIT_CPU, &(struct rlimit){MOST_SECONDS, MOST_SECONDS}) == 0);
#endif
}

static void add_tests(TCase *tests) {
  cap_resources();
  use_models(tests);
  tcase_add_loop_test(tests, what_is_past_a_limit_is_refused_by_its_name, 0,
                      G_N_ELEMENTS(excesses));
  tcase_add_loop_test(tests, a_list_has_a_limit, 0, G_N_ELEMENTS(lists));
  tcase_add_loop_test(tests, objects_have_a_limit, 0, 2);
  tcase_add_loop_test(tests, a_frame_whose_metas_lie_is_refused, 0, G_N_ELEMENTS(lies));
  tcase_add_loop_test(tests, a_tensor_whose_meta_lies_is_refused, 0, 3);
  tcase_add_loop_test(tests, frames_of_extreme_shapes_are_converted, 0, G_N_ELEMENTS(extremes));
  tcase_add_loop_test(tests, boxes_at_the_ends_of_the_integers_pass, 0, G_N_ELEMENTS(extremes));
}

TEST_MAIN("limits", add_tests)
