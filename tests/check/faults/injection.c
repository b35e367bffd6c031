/* Makes each call to the device fail in turn, in every element and from each kind of memory. */
#include <glib/gstdio.h>
#include <gst/analytics/analytics.h>
#include <unistd.h>

#include "camera.h"
#include "digest.h"

#define BUFFERS 3
#define WIDTH 32
#define HEIGHT 24
#define TENSOR "tensor/strided,type=float32,dims="
#define VIDEO(format) "video/x-raw,format=" format ",width=32,height=24,framerate=50/1"
#define NV12 VIDEO("NV12"), sizeof(guint8[HEIGHT * 3 / 2][WIDTH])
#define FLOATS(dims, count) TENSOR dims, sizeof(float[count])

/* The detector's output is its input: pixels that pass for the values of 8 candidates. */
#define DETECT                                                                                     \
  "hiptensorconvert scale=0.02 ! hipinference model=detector.onnx ! hipdetect format=yolov8"
#define CLASSIFY_OBJECTS                                                                           \
  "hiptensorconvert regions=objects scale=1 ! hipinference model=colour.onnx max-batch=1 ! "       \
  "hipclassify"

typedef struct {
  const char *caps;
  gsize bytes;
  const char *elements;
  const char *result; /* that the digest of some buffer or message has */
  gboolean absorbs;   /* does without a batch size that it cannot load */
} Case;

static const Case cases[] = {
    {NV12, .elements = "hipbrightness alpha=1.5"},
    {NV12, .elements = "hipbrightness auto=true"},
    {VIDEO("RGB"), sizeof(guint8[HEIGHT][WIDTH][3]),
     .elements = "hipbrightness beta=9 ! video/x-raw,format=RGBP"},
    {FLOATS("<2,3,4,5>", 120), .elements = "hipbrightness alphas=<0.5,2> rois=<0,0,2,2,1,1,3,3>"},
    {FLOATS("<2,3,4,5>", 120), .elements = "hipbrightness alpha=0.5 ! " TENSOR "<2,4,5,3>"},
    {NV12, .elements = "hiptensorconvert ! " TENSOR "<1,3,8,8>"},
    /* So large that uploads take turns on streams. */
    {"video/x-raw,format=NV12,width=1024,height=704,framerate=50/1",
     sizeof(guint8[704 * 3 / 2][1024]),
     .elements = "hiptensorconvert roi=<0,0,32,24> ! " TENSOR "<1,3,8,8>"},
    {NV12, .elements = "hiptensorconvert frames-per-tensor=2 ! " TENSOR "<2,3,8,8>"},
    {NV12, .elements = "hiptensorconvert regions=objects ! " TENSOR "<0,3,8,8>"},
    {NV12, .elements = "hipmotion ! hiptensorconvert regions=motion ! " TENSOR "<0,3,8,8>"},
    {FLOATS("<1,4>", 4), .elements = "hipinference model=negate.onnx max-batch=1"},
    {FLOATS("<4,4>", 16), .elements = "hipinference model=negate.onnx", .absorbs = TRUE},
    {FLOATS("<1,4>", 4), .elements = "hipinference model=negate.onnx provider=cpu"},
    {NV12,
     .elements =
         "hiptensorconvert scale=0.01 ! hipinference model=colour.onnx max-batch=1 ! hipclassify",
     "score"},
    {FLOATS("<2,10>", 20), .elements = "hipclassify top-k=3", "score"},
    {FLOATS("<1,4100>", 4100), .elements = "hipclassify", "score"},
    {FLOATS("<2,10>", 20), .elements = "hipmultinomial samples=4"},
    {FLOATS("<1,4100>", 4100), .elements = "hipmultinomial samples=4"},
    {FLOATS("<1,4100>", 4100), .elements = "hipmultinomial samples=600"},
    {FLOATS("<1,20000>", 20000), .elements = "hipargmax axis=1"},
    {FLOATS("<600,2>", 1200), .elements = "hipargmax"},
    {NV12, .elements = "hiptensorconvert ! hipargmax axis=1 ! hipoverlay ! video/x-raw",
     "segmentation"},
    {FLOATS("<2,10>", 20), .elements = "hipisinf"},
    {FLOATS("<2,10>", 20), .elements = "hipshape"},
    {FLOATS("<2,6,8>", 96), .elements = "hipdetect format=yolov8 keep=<0,1>", "score"},
    {NV12, .elements = "hipmotion", "region"},
    {NV12, .elements = "hiptrack min-hits=1 ! video/x-raw", "tracking"},
    {NV12, .elements = "hipoverlay"},
    {NV12,
     .elements =
         "hipmotion ! " DETECT " ! hiptrack min-hits=1 ! " CLASSIFY_OBJECTS
         " ! tee name=t ! queue ! "
         "hipeventsink location=events emit=tracks async=false t. ! queue ! hipoverlay draw=boxes",
     "classification"},
};

/* With OFFERED_MEMORY, the source writes into the pinned memory that the first element offers. */
typedef enum { SYSTEM_MEMORY, HIP_MEMORY, OFFERED_MEMORY, N_WAYS } Way;

/* Where a call of GStreamer's HIP library fails, that gives no reason. */
static const struct {
  const char *name, *causes;
} operations[HIPSIM_N_OPERATIONS] = {
    [HIPSIM_ALLOCATION] = {"allocation", "could not allocate.*out of memory|not be allocated"},
    [HIPSIM_COMPILATION] = {"compilation", "made this compilation fail"},
    [HIPSIM_COPY] = {"copy", "could not (copy|clear).*unknown error|HIPMemory could not be mapped"},
    [HIPSIM_LAUNCH] = {"launch", "could not launch.*launch failure"},
    [HIPSIM_MODULE] = {"module", "could not load a kernel.*out of memory"},
    [HIPSIM_STREAM] = {"stream", "could not create a stream.*out of memory|could not be opened"},
    [HIPSIM_EVENT] = {"event", "could not record an event"},
    [HIPSIM_WAIT] = {"wait", "could not finish.*launch failure"},
};

typedef struct {
  const Case *test;
  Way way;
  const HipsimHooks *simulator;
  gboolean lasting; /* whether the calls after the one that fails do so too */
  GstElement *pipeline;
  GPtrArray *arrived;
  GHashTable *given; /* each result of any run, with the name of the first that gave it */
  guint whole;       /* how many results the runs without an error had */
} Trial;

/* Input */

static gboolean has_frames(const Case *test) {
  return g_str_has_prefix(test->caps, "video");
}

/* A frame is a still texture with a spot that moves. */
static GstBuffer *fill(const Case *test, guint number) {
  guint8 *data = g_malloc(test->bytes);
  g_autoptr(GRand) random = g_rand_new_with_seed(has_frames(test) ? 0 : number);
  for (gsize i = 0; has_frames(test) && i < test->bytes; i++)
    data[i] = i / WIDTH < 8 && i % WIDTH / 8 == number ? 235 : g_rand_int_range(random, 60, 120);
  for (gsize i = 0; !has_frames(test) && i < test->bytes / sizeof(float); i++)
    ((float *)data)[i] = (float)g_rand_double_range(random, 0, 4);
  return gst_buffer_new_wrapped(data, test->bytes);
}

/* A tensor goes up as a frame of one row. */
static GstBuffer *upload(const Case *test, GstBuffer *buffer) {
  GstHarness *harness = gst_harness_new("hipupload");
  g_autofree char *row = g_strdup_printf(
      "video/x-raw,format=RGBA,width=%" G_GSIZE_FORMAT ",height=1,framerate=1/1", test->bytes / 4);
  gst_harness_set_caps_str(harness, has_frames(test) ? test->caps : row,
                           "video/x-raw(memory:HIPMemory)");
  buffer = gst_harness_push_and_pull(harness, buffer);
  gst_harness_teardown(harness);
  if (!has_frames(test))
    gst_buffer_set_size(buffer, (gssize)test->bytes);
  return buffer;
}

static GstBuffer *input_new(const Trial *trial, guint number) {
  GstBuffer *buffer = fill(trial->test, number);
  if (trial->way == HIP_MEMORY)
    buffer = upload(trial->test, buffer);
  GST_BUFFER_PTS(buffer) = number * FRAME_TIME;
  GST_BUFFER_DURATION(buffer) = FRAME_TIME;
  return buffer;
}

static GstPadProbeReturn add_object(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info,
                                    G_GNUC_UNUSED gpointer data) {
  GstAnalyticsODMtd object;
  info->data = gst_buffer_make_writable(info->data);
  gst_analytics_relation_meta_add_od_mtd(gst_buffer_add_analytics_relation_meta(info->data),
                                         g_quark_from_static_string("cat"), 4, 4, 20, 16, 0.9f,
                                         &object);
  return GST_PAD_PROBE_OK;
}

/* Reads what passes for system memory as filesink does, which says nothing if it cannot. */
static GstPadProbeReturn arrive(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info, gpointer data) {
  GstMemory *memory = gst_buffer_peek_memory(info->data, 0);
  GstMapInfo map;
  if (!gst_memory_is_type(memory, "GstHipMemory")) {
    if (!gst_memory_map(memory, &map, GST_MAP_READ))
      return GST_PAD_PROBE_OK;
    gst_memory_unmap(memory, &map);
  }
  g_ptr_array_add(data, gst_buffer_ref(info->data));
  return GST_PAD_PROBE_OK;
}

static void build(Trial *trial) {
  g_autoptr(GstCaps) caps = gst_caps_from_string(trial->test->caps);
  if (trial->way == HIP_MEMORY && has_frames(trial->test))
    gst_caps_set_features_simple(caps, gst_caps_features_from_string("memory:HIPMemory"));
  trial->pipeline = pipeline_new(
      "%s name=source ! capsfilter name=filter ! %s ! fakesink name=sink async=false "
      "enable-last-sample=false",
      trial->way == OFFERED_MEMORY ? "videotestsrc pattern=bar horizontal-speed=2 num-buffers=3"
                                   : "appsrc format=time",
      trial->test->elements);
  GstChildProxy *bin = GST_CHILD_PROXY(trial->pipeline);
  gst_child_proxy_set(bin, "filter::caps", caps, NULL);
  if (trial->way != OFFERED_MEMORY)
    gst_child_proxy_set(bin, "source::caps", caps, NULL);
  g_autoptr(GstElement) source = gst_bin_get_by_name(GST_BIN(bin), "source");
  g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(bin), "sink");
  if (has_frames(trial->test))
    gst_pad_add_probe(source->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER, add_object, NULL, NULL);
  gst_pad_add_probe(sink->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER, arrive, trial->arrived, NULL);
}

/* Runs */

/* Takes the @inputs but the second, which therefore cannot be edited in place. The end must come
 * even after an error, unless the start fails; a queue answers it with an error. */
static void play(const Trial *trial, GstBuffer **inputs, GstBus *messages, const char *name) {
  GstBus *bus = pipeline_bus(trial->pipeline);
  g_autoptr(GstElement) source = gst_bin_get_by_name(GST_BIN(trial->pipeline), "source");
  gboolean runs =
      gst_element_set_state(trial->pipeline, GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE;
  if (runs && trial->way != OFFERED_MEMORY) {
    GstFlowReturn flow;
    for (guint i = 0; i < BUFFERS; i++) {
      g_autoptr(GstBuffer) input = i == 1 ? gst_buffer_ref(inputs[i]) : g_steal_pointer(&inputs[i]);
      g_signal_emit_by_name(source, "push-buffer", input, &flow);
    }
    g_signal_emit_by_name(source, "end-of-stream", &flow);
  }
  while (runs) {
    GstMessage *message = gst_bus_timed_pop(bus, PATIENCE);
    fail_unless(message, "%s: the pipeline hangs", name);
    runs = GST_MESSAGE_TYPE(message) != GST_MESSAGE_EOS &&
           !(GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR &&
             g_str_has_prefix(GST_MESSAGE_SRC_NAME(message), "queue"));
    gst_bus_post(messages, message);
  }
  for (GstMessage *message; (message = gst_bus_pop(bus));)
    gst_bus_post(messages, message);
}

static gboolean only_passes_on(const GError *error) {
  return g_error_matches(error, GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED);
}

/* Notes the results, and returns how many there were. */
static guint collect(Trial *trial, GstBus *messages, const char *name, GPtrArray *errors) {
  guint count = trial->arrived->len;
  g_autoptr(GPtrArray) results = g_ptr_array_new_with_free_func(g_free);
  for (guint i = 0; i < count; i++)
    g_ptr_array_add(results, digest_buffer(trial->arrived->pdata[i]));
  g_ptr_array_set_size(trial->arrived, 0);
  for (GstMessage *message; (message = gst_bus_pop(messages)); gst_message_unref(message)) {
    g_autoptr(GError) error = NULL;
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR)
      gst_message_parse_error(message, &error, NULL);
    if (error && !only_passes_on(error))
      g_ptr_array_add(errors, g_strdup(error->message));
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ELEMENT)
      g_ptr_array_add(results, gst_structure_to_string(gst_message_get_structure(message)));
  }
  for (guint i = 0; i < results->len; i++) {
    if (!g_hash_table_contains(trial->given, results->pdata[i]))
      g_hash_table_insert(trial->given, g_strdup(results->pdata[i]), g_strdup(name));
  }
  return results->len;
}

/* The results must then be whole. Others' maps do without pinned memory, and a model's load starts
 * by waiting for a stream that is idle. */
static gboolean may_go_unnoticed(const Case *test, HipsimOperation operation) {
  return test->absorbs || operation == HIPSIM_ALLOCATION ||
         (strstr(test->elements, "hipinference") &&
          (operation == HIPSIM_EVENT || operation == HIPSIM_WAIT));
}

/* Runs the pipeline with the @nth @operation failing, if @nth is not 0. FALSE if there is none. */
static gboolean run(Trial *trial, HipsimOperation operation, guint nth) {
  g_autofree char *name =
      g_strdup_printf("%s, way %d, %s %u%s", trial->test->elements, trial->way,
                      operations[operation].name, nth, trial->lasting ? " on" : "");
  g_autoptr(GstBus) messages = gst_bus_new();
  g_autoptr(GPtrArray) errors = g_ptr_array_new_null_terminated(1, g_free, TRUE);
  GstBuffer *inputs[BUFFERS];
  for (guint i = 0; i < BUFFERS; i++)
    inputs[i] = input_new(trial, i);
  (trial->lasting ? trial->simulator->fail_from : trial->simulator->fail_nth)(operation, nth);
  play(trial, inputs, messages, name);
  gboolean struck = !trial->simulator->fail_nth(operation, 0) && nth > 0;
  gst_element_set_state(trial->pipeline, GST_STATE_NULL);
  guint count = collect(trial, messages, name, errors);
  for (guint i = 0; i < BUFFERS; i++)
    gst_clear_buffer(&inputs[i]);

  /* A failure that lasts may strike several elements. */
  g_autofree char *text = g_strjoinv("; ", (char **)errors->pdata);
  guint least = struck && !may_go_unnoticed(trial->test, operation);
  guint most = struck && trial->lasting ? G_MAXUINT : (guint)struck;
  fail_unless(errors->len >= least && errors->len <= most, "%s: %u errors: %s", name, errors->len,
              text);
  for (guint i = 0; i < errors->len; i++)
    fail_unless(g_regex_match_simple(operations[operation].causes, errors->pdata[i], 0, 0),
                "%s: the cause is not in: %s", name, text);
  if (errors->len == 0) {
    trial->whole = trial->whole ?: count;
    fail_unless(count == trial->whole, "%s: %u results, not %u", name, count, trial->whole);
  }
  HipsimCounters left = trial->simulator->counters();
  fail_unless(left.device.live_bytes + left.pinned.live_bytes == 0, "%s: memory is left", name);
  return struck;
}

/* XDG_CACHE_HOME is a link, so that one process can lose the compiled kernels and find them again.
 */
static char *cache, *cache_link;

static void show_cache(gboolean shown) {
  g_unlink(cache_link);
  fail_unless(symlink(shown ? cache : "/dev/null", cache_link) == 0);
}

/* A process keeps each kernel that it has loaded. So the first to fail is always the next one, and
 * the run after shows that it loads. */
static void fail_each_kernel(Trial *trial) {
  do {
    show_cache(FALSE);
    run(trial, HIPSIM_COMPILATION, 1);
    show_cache(TRUE);
  } while (run(trial, HIPSIM_MODULE, 1));
}

GST_START_TEST(each_failure_is_one_error_and_a_restart_mends_it)
{
  Trial trial = {&cases[__i__ / N_WAYS], .way = __i__ % N_WAYS};
  write_onnx("detector.onnx", "input x 1 1,1,6,8\noutput y 1 6,8\nnode Squeeze x y");
  trial.arrived = g_ptr_array_new_with_free_func((GDestroyNotify)gst_buffer_unref);
  trial.given = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  gst_object_unref(gst_element_factory_make("hipupload", NULL));
  build(&trial);
  trial.simulator = hipsim_hooks_find();
  fail_unless(trial.simulator);

  fail_each_kernel(&trial);
  for (HipsimOperation operation = 0; operation < HIPSIM_N_OPERATIONS; operation++) {
    for (guint nth = 1; run(&trial, operation, nth); nth++) {
      /* A whole recorder's runs are many and long, and each next one is a restart too. */
      if (strstr(trial.test->elements, "hipeventsink"))
        continue;
      trial.lasting = TRUE;
      run(&trial, operation, nth);
      trial.lasting = FALSE;
      run(&trial, operation, 0);
    }
  }

  /* No run gave anything that a new pipeline does not give. */
  g_autoptr(GHashTable) earlier = trial.given;
  trial.given = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  pipeline_free(trial.pipeline);
  build(&trial);
  run(&trial, HIPSIM_LAUNCH, 0);
  pipeline_free(trial.pipeline);
  GHashTableIter results;
  gpointer result, name;
  gboolean found = FALSE;
  for (g_hash_table_iter_init(&results, earlier);
       g_hash_table_iter_next(&results, &result, &name);) {
    fail_unless(g_hash_table_contains(trial.given, result), "%s: a wrong result: %s", (char *)name,
                (char *)result);
    found |= strstr(result, trial.test->result ?: "") != NULL;
  }
  fail_unless(found, "%s gave no %s", trial.test->elements, trial.test->result ?: "result");
  /* The device keeps one for the process. */
  assert_equals_int(trial.simulator->counters().live_streams, 1);
  g_hash_table_unref(trial.given);
  g_ptr_array_unref(trial.arrived);
}
GST_END_TEST

static void add_tests(TCase *tests) {
  g_setenv("CK_FORK", "yes", TRUE);
  tcase_set_timeout(tests, 0);
  use_models(tests);
  for (int i = 0; i < N_WAYS * (int)G_N_ELEMENTS(cases); i++) {
    if (i % N_WAYS != OFFERED_MEMORY || has_frames(&cases[i / N_WAYS]))
      tcase_add_loop_test(tests, each_failure_is_one_error_and_a_restart_mends_it, i, i + 1);
  }
}

int main(int argc, char **argv) {
  if (test_backend() != ON_SIMULATOR) {
    skip_test("calls are made to fail on the simulator");
    return EXIT_SKIPPED;
  }
  g_autofree char *folder = g_dir_make_tmp("hipvision-faults-XXXXXX", NULL);
  cache = g_strdup(g_getenv("XDG_CACHE_HOME"));
  cache_link = g_build_filename(folder, "cache", NULL);
  g_mkdir_with_parents(cache, 0700);
  g_setenv("XDG_CACHE_HOME", cache_link, TRUE);
  int status = run_suite("injection", add_tests, argc, argv);
  g_unlink(cache_link);
  g_rmdir(folder);
  return status;
}
