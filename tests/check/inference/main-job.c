/* The whole way from a real clip to labels, and what it asks of the device. */
#include <gst/cuda/gstcuda.h>
#include <json-glib/json-glib.h>

#include "camera.h"
#include "traffic.h"

#define CLIP "video/bottle-detection.mp4"
#define REAL_MODEL "models/shufflenet-v2-int8/shufflenet-v2-12-int8.onnx"
#define REAL_LABELS "labels/imagenet/synset.txt"
#define PREPROCESSING                                                                              \
  "fit=crop crop-fraction=0.875 mean=<0.485,0.456,0.406> std=<0.229,0.224,0.225>"
#define TOP_K 3

/* Its classes are the three colours. A GPU's provider hands the real model's quantised operators
 * to the CPU, with copies of its own, but runs all of this one. */
#define FLOAT_MODEL COLOUR_MODEL("1,3,224,224")

/* The first frames go in together, which fills the pools, and the others one at a time. */
enum { FIRST_FRAMES = 4, WARM_FRAMES = 24, FRAMES = 36 };

typedef struct {
  const char *decoder, *model, *labels;
  gboolean on_cpu, counts;

  GMutex lock;
  GCond changed;
  guint entered, left;
  guint in_primary_context; /* frames that were in its memory, as they entered and as they left */
  Traffic warm, end;
} Job;

static gboolean is_in_primary_context(GstBuffer *frame) {
  GstMemory *memory = gst_buffer_peek_memory(frame, 0);
  return nvidia_primary_context() && gst_is_cuda_memory(memory) &&
         gst_cuda_context_get_handle(GST_CUDA_MEMORY_CAST(memory)->context) ==
             nvidia_primary_context();
}

/* With the lock held. Gives up in the end, so that an error on the bus is what a test reports. */
static void await_count(Job *job, const guint *count, guint least) {
  gint64 deadline = g_get_monotonic_time() + G_TIME_SPAN_MINUTE;
  while (*count < least && g_cond_wait_until(&job->changed, &job->lock, deadline))
    continue;
}

static GstPadProbeReturn frame_enters(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info,
                                      gpointer data) {
  Job *job = data;
  G_MUTEX_AUTO_LOCK(&job->lock, locker);
  if (job->entered >= FIRST_FRAMES)
    await_count(job, &job->left, job->entered);
  if (job->entered == FRAMES) {
    gst_buffer_unref(info->data);
    GST_PAD_PROBE_INFO_FLOW_RETURN(info) = GST_FLOW_EOS;
    return GST_PAD_PROBE_HANDLED;
  }
  job->entered++;
  job->in_primary_context += is_in_primary_context(info->data);
  g_cond_broadcast(&job->changed);
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn frame_leaves(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info,
                                      gpointer data) {
  Job *job = data;
  G_MUTEX_AUTO_LOCK(&job->lock, locker);
  await_count(job, &job->entered, FIRST_FRAMES);
  job->left++;
  job->in_primary_context += is_in_primary_context(info->data);
  if (job->counts && (job->left == WARM_FRAMES || job->left == FRAMES))
    *(job->left == FRAMES ? &job->end : &job->warm) = traffic_read();
  g_cond_broadcast(&job->changed);
  return GST_PAD_PROBE_OK;
}

static void watch(GstElement *pipeline, const char *name, GstPadProbeCallback callback, Job *job) {
  g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(pipeline), name);
  gst_pad_add_probe(element->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER, callback, job, NULL);
}

/* Returns the lines that the sink wrote; or NULL, with a reported skip. */
static JsonArray *run_job(Job *job) {
  g_autofree char *clip = shared_file(CLIP);
  if (!clip)
    return NULL;
  const char *backend = job->on_cpu ? "backend=cpu" : "";
  GstElement *pipeline = pipeline_new(
      "filesrc location=\"%s\" ! %s ! hipbrightness name=first alpha=1.2 %s ! "
      "hiptensorconvert " PREPROCESSING " %s ! hipinference model=\"%s\" %s ! "
      "hipclassify top-k=%d labels=\"%s\" %s ! hipeventsink name=last location=events",
      clip, job->decoder, backend, backend, job->model, backend, TOP_K, job->labels, backend);
  watch(pipeline, "first", frame_enters, job);
  watch(pipeline, "last", frame_leaves, job);
  write_text("events", "");
  play_to_end(pipeline);
  g_autoptr(GstMessage) warning = gst_bus_pop_filtered(pipeline_bus(pipeline), GST_MESSAGE_WARNING);
  g_autofree char *words =
      warning ? gst_structure_to_string(gst_message_get_structure(warning)) : NULL;
  if (warning)
    g_print("%s\n", words);
  pipeline_free(pipeline);
  g_cond_clear(&job->changed);
  g_mutex_clear(&job->lock);

  g_autofree char *text = NULL;
  fail_unless(g_file_get_contents("events", &text, NULL, NULL));
  g_autofree char *list = g_strdup_printf("[%s]", g_strdelimit(g_strchomp(text), "\n", ','));
  g_autoptr(JsonNode) lines = json_from_string(list, NULL);
  fail_unless(lines, "Not JSON: %s", list);
  assert_equals_int(json_array_get_length(json_node_get_array(lines)), FRAMES);
  return json_node_dup_array(lines);
}

static JsonObject *class_of(JsonArray *lines, guint frame, guint rank) {
  JsonArray *classes =
      json_object_get_array_member(json_array_get_object_element(lines, frame), "classes");
  assert_equals_int(json_array_get_length(classes), TOP_K);
  return json_array_get_object_element(classes, rank);
}

/* The score that @lines give to the label of @class in that frame, or 0. */
static double score_in(JsonArray *lines, guint frame, JsonObject *class) {
  for (guint rank = 0; rank < TOP_K; rank++) {
    JsonObject *other = class_of(lines, frame, rank);
    if (g_str_equal(json_object_get_string_member(other, "label"),
                    json_object_get_string_member(class, "label")))
      return json_object_get_double_member(other, "score");
  }
  return 0;
}

/* Runs @job, and then the CPU back end on the same decoder's frames. Each frame's best label there
 * must be the best here, or come within a factor of @tolerance of it, and so must its score. */
static gboolean check_job(Job *job, double tolerance) {
  Job on_cpu = {job->decoder, job->model, job->labels, .on_cpu = TRUE};
  g_autoptr(JsonArray) found = run_job(job);
  g_autoptr(JsonArray) expected = found ? run_job(&on_cpu) : NULL;
  if (!expected)
    return FALSE;
  guint same = 0;
  for (guint frame = 0; frame < FRAMES; frame++) {
    JsonObject *best = class_of(expected, frame, 0);
    double wanted = score_in(expected, frame, best), score = score_in(found, frame, best),
           top = score_in(found, frame, class_of(found, frame, 0));
    fail_unless(score * tolerance >= MAX(top, wanted) && score <= wanted * tolerance,
                "Frame %u: %s has %g on the CPU, but %g here, where the best has %g", frame,
                json_object_get_string_member(best, "label"), wanted, score, top);
    same += score == top;
  }
  fail_unless(same >= FRAMES * 3 / 4, "Only %u of %d frames have the CPU's label", same, FRAMES);
  if (nvidia_primary_context())
    assert_equals_int(job->in_primary_context, 2 * FRAMES);
  return TRUE;
}

static const char *decoder_of(int index) {
  return index == 0 ? "decodebin" : "qtdemux ! h264parse ! nvh264dec";
}

static gboolean has_decoder(int index) {
  if (index != 0 && !nvidia_primary_context())
    skip_test("nvh264dec needs a GPU of NVIDIA");
  return index == 0 || nvidia_primary_context();
}

/* One step of this model's quantised logits moves a score by a factor of 1.4, and a last bit of
 * its input can move a logit by a step or two. */
GST_START_TEST(real_classifier_gives_the_labels_of_the_cpu)
{
  g_autofree char *model = has_decoder(__i__) ? shared_file(REAL_MODEL) : NULL;
  g_autofree char *labels = model ? shared_file(REAL_LABELS) : NULL;
  if (labels)
    check_job(&(Job){decoder_of(__i__), model, labels, .counts = FALSE}, 3);
}
GST_END_TEST

GST_START_TEST(steady_frames_stay_on_the_device_and_allocate_nothing)
{
  if (!has_decoder(__i__) || !traffic_watch())
    return;
  write_onnx("colours.onnx", FLOAT_MODEL);
  write_text("colours.txt", "red\ngreen\nblue\n");
  Job job = {decoder_of(__i__), "colours.onnx", "colours.txt", .counts = TRUE};
  if (!check_job(&job, 1.002))
    return;
  assert_equals_uint64(job.end.allocations - job.warm.allocations, 0);
  guint64 bytes = (job.end.bytes_to_host - job.warm.bytes_to_host) / (FRAMES - WARM_FRAMES);
  fail_unless(bytes <= 256, "%" G_GUINT64_FORMAT " bytes a frame went to the host", bytes);
}
GST_END_TEST

static void dawdle(G_GNUC_UNUSED void *data) {
  g_usleep(5 * G_TIME_SPAN_MILLISECOND);
}

static GstPadProbeReturn delay_stream(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info,
                                      G_GNUC_UNUSED gpointer data) {
  GstCudaMemory *memory = GST_CUDA_MEMORY_CAST(gst_buffer_peek_memory(info->data, 0));
  int (*call)(CUstream stream, void (*function)(void *), void *data);
  fail_unless(g_module_symbol(g_module_open(NULL, 0), "cudaLaunchHostFunc", (gpointer *)&call));
  assert_equals_int(
      call(gst_cuda_stream_get_handle(gst_cuda_memory_get_stream(memory)), dawdle, NULL), 0);
  return GST_PAD_PROBE_OK;
}

/* In one tensor, so that no reading of results holds the decoder back. */
static GBytes *decode(const char *clip, gboolean is_delayed) {
  GstElement *pipeline = pipeline_new(
      "filesrc location=\"%s\" ! qtdemux ! h264parse ! identity eos-after=100 ! nvh264dec ! "
      "hiptensorconvert name=first frames-per-tensor=100 ! tensor/strided,dims=<0,3,64,64> ! "
      "filesink location=tensor",
      clip);
  if (is_delayed)
    watch(pipeline, "first", delay_stream, NULL);
  play_to_end(pipeline);
  pipeline_free(pipeline);
  g_autoptr(GFile) file = g_file_new_for_path("tensor");
  return g_file_load_bytes(file, NULL, NULL, NULL);
}

GST_START_TEST(a_decoder_whose_stream_lags_gives_the_same_frames)
{
  g_autofree char *clip = has_decoder(1) ? shared_file(CLIP) : NULL;
  if (!clip)
    return;
  g_autoptr(GBytes) prompt = decode(clip, FALSE), delayed = decode(clip, TRUE);
  fail_unless(g_bytes_get_size(prompt) > 0 && g_bytes_equal(prompt, delayed));
}
GST_END_TEST

/* Or the zeros above would prove nothing. */
GST_START_TEST(counters_see_an_allocation_and_a_download)
{
  if (!traffic_watch())
    return;
  Traffic before = traffic_read();
  GstElement *pipeline =
      pipeline_new("videotestsrc num-buffers=1 ! video/x-raw,format=RGB,width=64,height=64 ! "
                   "hiptensorconvert ! tensor/strided,type=float32 ! filesink location=tensor");
  play_to_end(pipeline);
  Traffic after = traffic_read();
  pipeline_free(pipeline);
  fail_unless(after.allocations > before.allocations);
  fail_unless(after.bytes_to_host - before.bytes_to_host >= sizeof(float[3][64][64]));
}
GST_END_TEST

static void add_tests(TCase *tests) {
  use_models(tests);
  tcase_add_loop_test(tests, real_classifier_gives_the_labels_of_the_cpu, 0, 2);
  tcase_add_loop_test(tests, steady_frames_stay_on_the_device_and_allocate_nothing, 0, 2);
  tcase_add_test(tests, a_decoder_whose_stream_lags_gives_the_same_frames);
  tcase_add_test(tests, counters_see_an_allocation_and_a_download);
}

TEST_MAIN("main-job", add_tests)
