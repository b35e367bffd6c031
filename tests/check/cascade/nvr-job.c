/* A recorder's whole way, from a real clip through motion, a detector, tracks and a classifier to
 * the overlay and the events, and what it brings to the host. */
#include <gst/analytics/analytics.h>
#include <gst/cuda/gstcuda.h>

#include "camera.h"
#include "picture.h"
#include "traffic.h"

#define CLIP "video/one-by-one-person-detection.mp4"
#define DETECTOR "models/yolox-nano/yolox_nano.onnx"
#define SHUFFLENET "models/shufflenet-v2-int8/shufflenet-v2-12-int8.onnx"
#define FRAME_BYTES (768 * 432 * 3 / 2)
#define PERSON_ENTERS (7 * GST_SECOND)

/* Frames go in one at a time, and the first ones fill the pools. */
enum { WARM_FRAMES = 5, FRAMES = 9 };

typedef struct {
  GAsyncQueue *arrivals; /* a token for each frame that reaches either sink */
  guint entered, in_cuda;
  gboolean counts;
  Traffic warm;
  GstBuffer *clean, *drawn; /* the last of each branch */
} Job;

static void take_arrivals(Job *job) {
  for (int i = 0; i < 2; i++)
    g_async_queue_timeout_pop(job->arrivals, PATIENCE_MS * G_TIME_SPAN_MILLISECOND);
}

static GstPadProbeReturn frame_enters(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info,
                                      gpointer data) {
  Job *job = data;
  if (GST_BUFFER_PTS(info->data) < PERSON_ENTERS)
    return GST_PAD_PROBE_DROP;
  if (job->entered == FRAMES) {
    GST_PAD_PROBE_INFO_FLOW_RETURN(info) = GST_FLOW_EOS;
    gst_buffer_unref(info->data);
    return GST_PAD_PROBE_HANDLED;
  }
  if (job->entered > 0)
    take_arrivals(job);
  if (job->entered++ == WARM_FRAMES && job->counts)
    job->warm = traffic_read();
  return GST_PAD_PROBE_OK;
}

static gboolean is_in_cuda(GstBuffer *frame) {
  return nvidia_primary_context() && gst_is_cuda_memory(gst_buffer_peek_memory(frame, 0));
}

static GstPadProbeReturn frame_reaches_overlay(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info,
                                               gpointer data) {
  ((Job *)data)->in_cuda += is_in_cuda(info->data);
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn frame_leaves(GstPad *pad, GstPadProbeInfo *info, gpointer data) {
  Job *job = data;
  gboolean is_drawn = g_str_equal(GST_OBJECT_NAME(GST_OBJECT_PARENT(pad)), "display");
  if (job->entered == FRAMES)
    gst_buffer_replace(is_drawn ? &job->drawn : &job->clean, info->data);
  g_async_queue_push(job->arrivals, job);
  return GST_PAD_PROBE_OK;
}

static void watch(GstElement *pipeline, const char *name, GstPadProbeCallback callback, Job *job) {
  g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(pipeline), name);
  gst_pad_add_probe(element->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER, callback, job, NULL);
}

static GstCaps *caps_into(GstElement *pipeline, const char *name) {
  g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(pipeline), name);
  return gst_pad_get_current_caps(element->sinkpads->data);
}

static void expect_memory(GstElement *pipeline, const char *name, const char *memory) {
  g_autoptr(GstCaps) caps = caps_into(pipeline, name);
  fail_unless(gst_caps_features_contains(gst_caps_get_features(caps, 0), memory),
              "What goes into %s is not in %s", name, memory);
}

/* The drawn frame must differ from the clean one all down the left edge of its first object. */
static void expect_box(const Job *job, GstCaps *caps) {
  GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta(job->drawn);
  GstAnalyticsMtd object;
  gpointer state = NULL;
  fail_unless(meta && gst_analytics_relation_meta_iterate(
                          meta, &state, gst_analytics_od_mtd_get_mtd_type(), &object));
  assert_equals_string(g_quark_to_string(gst_analytics_od_mtd_get_obj_type(&object)), "person");
  Rect box;
  gst_analytics_od_mtd_get_location(&object, &box.x, &box.y, &box.width, &box.height, NULL);
  g_autoptr(Picture) clean = picture_read(job->clean, caps), drawn = picture_read(job->drawn, caps);
  int changed = 0, middle = box.y + box.height / 2;
  for (int y = box.y; y < box.y + box.height; y++)
    changed += *picture_at(clean, 0, box.x, y) != *picture_at(drawn, 0, box.x, y);
  fail_unless(changed > box.height * 9 / 10, "%d of %d pixels changed", changed, box.height);
  assert_equals_int(*picture_at(drawn, 0, box.x + box.width / 2, middle),
                    *picture_at(clean, 0, box.x + box.width / 2, middle));
}

/* A GPU's provider hands the real classifier's quantised operators to the CPU, with copies of its
 * own. So there the bytes are counted with a classifier of colours, which it runs whole. */
GST_START_TEST(no_frame_is_on_the_host_before_the_overlay)
{
  const struct {
    const char *source, *display;
    gboolean real_classifier;
  } ways[] = {
      {"uridecodebin uri=\"file://%s\"", "videoconvert", TRUE},
      {"uridecodebin uri=\"file://%s\"", "videoconvert", FALSE},
      {"filesrc location=\"%s\" ! qtdemux ! h264parse ! nvh264dec",
       "video/x-raw(memory:CUDAMemory)", FALSE},
  };
  gboolean on_nvidia = nvidia_primary_context() != NULL, is_real = ways[__i__].real_classifier;
  gboolean uploads = test_backend() != ON_CPU && !on_nvidia;
  if (__i__ > 0 && !on_nvidia) {
    skip_test("nvh264dec needs a GPU of NVIDIA");
    return;
  }
  g_autofree char *clip = shared_file(CLIP), *detector = shared_file(DETECTOR),
                  *names = shared_file("labels/coco/coco.names"),
                  *classifier = shared_file(SHUFFLENET);
  Job job = {.counts = test_backend() == ON_SIMULATOR || !is_real};
  if (!clip || !detector || !names || !classifier || (job.counts && !traffic_watch()))
    return;
  write_onnx("colours.onnx", COLOUR_MODEL("n,3,224,224"));

  g_auto(GStrv) source = g_strsplit(ways[__i__].source, "%s", 2);
  GstElement *pipeline = pipeline_new(
      "%s%s%s ! %s name=%s ! hiptensorconvert fit=letterbox-top-left channels=bgr scale=1 "
      "antialias=false ! hipinference model=\"%s\" ! hipdetect labels=\"%s\" ! hiptrack ! "
      "hiptensorconvert regions=objects mean=<0.485,0.456,0.406> std=<0.229,0.224,0.225> ! "
      "hipinference model=\"%s\" ! hipclassify ! tee name=t "
      "t. ! queue ! hipoverlay name=overlay ! %s ! fakesink name=display "
      "t. ! queue ! hipeventsink name=events location=events emit=tracks",
      source[0], clip, source[1], uploads ? "hipupload name=first ! hipmotion" : "hipmotion",
      uploads ? "motion" : "first", detector, names, is_real ? classifier : "colours.onnx",
      ways[__i__].display);
  job.arrivals = g_async_queue_new();
  watch(pipeline, "first", frame_enters, &job);
  watch(pipeline, "overlay", frame_reaches_overlay, &job);
  watch(pipeline, "display", frame_leaves, &job);
  watch(pipeline, "events", frame_leaves, &job);
  play_to_end(pipeline);

  const char *inner = on_nvidia ? "memory:CUDAMemory"
                      : uploads ? "memory:HIPMemory"
                                : "memory:SystemMemory";
  expect_memory(pipeline, "overlay", inner);
  expect_memory(pipeline, "display", __i__ == 2 ? inner : "memory:SystemMemory");
  assert_equals_int(job.in_cuda, on_nvidia ? FRAMES : 0);
  assert_equals_int(is_in_cuda(job.drawn), __i__ == 2);

  /* Even the overlay's frames come down only when they are read, which shows that this counts. */
  g_autoptr(GstCaps) caps = caps_into(pipeline, "display");
  Traffic end = job.counts ? traffic_read() : job.warm;
  guint64 bytes = (end.bytes_to_host - job.warm.bytes_to_host) / (FRAMES - WARM_FRAMES);
  fail_unless(bytes < FRAME_BYTES / 50, "%" G_GUINT64_FORMAT " bytes a frame went to the host",
              bytes);
  expect_box(&job, caps);
  fail_unless(!job.counts || traffic_read().bytes_to_host - end.bytes_to_host >= FRAME_BYTES);
  gst_buffer_unref(job.clean);
  gst_buffer_unref(job.drawn);
  pipeline_free(pipeline);
  g_async_queue_unref(job.arrivals);

  g_autofree char *events = NULL;
  fail_unless(g_file_get_contents("events", &events, NULL, NULL));
  fail_unless(strstr(events, "\"start\"") && strstr(events, "\"person\"") &&
                  strstr(events, "\"classes\""),
              "These events lack a classified person's track: %s", events);
}
GST_END_TEST

static void add_tests(TCase *tests) {
  use_models(tests);
  tcase_add_loop_test(tests, no_frame_is_on_the_host_before_the_overlay, 0, 3);
}

TEST_MAIN("nvr-job", add_tests)
