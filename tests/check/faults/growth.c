/* Prints each element's CPU time and memory for a buffer of a usual size, and of ten times that.
 * The memory must grow in proportion; the times are only shown, for docs/limits.md. */
#include <malloc.h>

#include "camera.h"
#include "frame.h"

#define ROUNDS 7
#define SLACK_KIB 2048 /* for what the threads of a model hold just then */
#define MOST_STEPS 7
#define TENSOR "tensor/strided,type=float32,dims="
#define FRAMES "video/x-raw,format=NV12,framerate=25/1,width=1920,height=#"
#define FRAME_LINE (1920 * 3 / 2)
/* Neither branch keeps or copies the frame, which would be charged to the sink. */
#define EVENTS(emit)                                                                               \
  "tee name=t ! hipeventsink emit=" emit                                                           \
  " location=/dev/null async=false enable-last-sample=false t. ! capsfilter"

/* A # stands for the size. Each step gets what the one before gave. */
typedef struct {
  const char *what, *caps; /* with no caps, a frame with a detector's boxes on it */
  guint usual;
  gsize bytes, bytes_each;
  const char *steps[MOST_STEPS];
} Row;

static const Row rows[] = {
    {"lines", FRAMES, 1080, 0, FRAME_LINE, {"hipmotion"}},
    {"lines", FRAMES, 1080, 0, FRAME_LINE, {"hipbrightness auto=true"}},
    {"lines",
     FRAMES,
     1080,
     0,
     FRAME_LINE,
     {"hiptensorconvert ! capsfilter caps=" TENSOR "<1,3,640,640>"}},
    {"rows", TENSOR "<#,1000>", 32, 0, 4000, {"hipclassify top-k=5"}},
    {"classes", TENSOR "<32,#>", 1000, 0, 128, {"hipclassify top-k=5"}},
    {"top-k", TENSOR "<1,20000>", 400, 80000, 0, {"hipclassify top-k=#"}},
    {"classes", TENSOR "<32,#>", 1000, 0, 128, {"hipmultinomial"}},
    {"samples", TENSOR "<32,1000>", 100, 128000, 0, {"hipmultinomial samples=#"}},
    {"classes", TENSOR "<1,#,256,256>", 21, 0, 4 << 16, {"hipargmax axis=1"}},
    {"values", TENSOR "<#>", 1000000, 0, 4, {"hipisinf", "hipshape"}},
    {"rows", TENSOR "<#,3,8,8>", 32, 0, 768, {INFER}},
    {"candidates", TENSOR "<1,84,#>", 8400, 0, 336, {"hipdetect format=yolov8"}},
    {"objects", NULL, 10, 0, 24, {NULL}},
    {"objects", NULL, 100, 0, 24, {NULL}},
};

static const char *const recorder[MOST_STEPS] = {
    "hipdetect format=boxes max-objects=1000 iou=1",
    "hiptrack min-hits=1",
    "hiptensorconvert regions=objects scale=1 ! " INFER,
    "hipclassify",
    "hipoverlay",
    EVENTS("frames"),
    EVENTS("tracks")};

typedef struct {
  double microseconds, kibibytes;
} Cost;

static char *with_size(const char *text, guint size) {
  g_autofree char *number = g_strdup_printf("%u", size);
  g_auto(GStrv) parts = g_strsplit(text, "#", -1);
  return g_strjoinv(number, parts);
}

static GstBuffer *input_new(const Row *row, guint size) {
  gsize count = (row->bytes + row->bytes_each * size) / sizeof(float);
  g_autoptr(Array) values =
      row->caps ? array_new("float32 <%zu>", count) : array_new("float32 <1,%u,6>", size);
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  float *data = (float *)values->data;
  for (gsize i = 0; row->caps && i < count; i++)
    data[i] = (float)g_rand_double(random);
  if (row->caps)
    return array_to_buffer(values);
  for (gsize i = 0; i < size; i++) {
    float x = (float)(i % 40 * 48), y = (float)(i - i % 40);
    memcpy(data + 6 * i, (float[]){x, y, x + 32, y + 32, 0.9f, (float)(i % 3)}, sizeof(float[6]));
  }
  GstBuffer *frame = frame_new("boxes", values, NULL);
  gst_buffer_replace_all_memory(frame, gst_allocator_alloc(NULL, (gsize)1920 * 1080, NULL));
  gst_buffer_memset(frame, 0, 0, gst_buffer_get_size(frame));
  return frame;
}

static void send_first_caps(GstHarness *harness, const Row *row, guint size) {
  g_autofree char *text = with_size(
      row->caps
          ?: "video/x-raw,format=GRAY8,width=1920,height=1080,tensors=(structure)["
             "tensorgroups,boxes=(/uniquelist){(GstCaps)[tensor/strided,tensor-id=(string)"
             "boxes,type=(string)float32,dims=(int)<1,#,6>]}]",
      size);
  gst_harness_set_src_caps_str(harness, text);
}

static double cpu_microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static double heap_kibibytes(void) {
  struct mallinfo2 heap = mallinfo2();
  return (double)(heap.uordblks + heap.hblkhd) / 1024;
}

/* The time is that of the best round. The memory is what the heap grew by in the first. */
static void measure(const Row *row, const char *const *steps, guint size, Cost *costs) {
  GstHarness *harnesses[MOST_STEPS] = {0};
  for (guint round = 0; round < ROUNDS; round++) {
    GstBuffer *buffer = input_new(row, size);
    GST_BUFFER_PTS(buffer) = round * FRAME_TIME;
    for (guint s = 0; s < MOST_STEPS && steps[s]; s++) {
      if (round == 0) {
        g_autofree char *elements = with_size(steps[s], size);
        harnesses[s] = harness_new("%s", elements);
        gst_bus_set_flushing(harness_bus(harnesses[s]), TRUE);
        if (!row->caps)
          gst_harness_set_sink_caps_str(harnesses[s], "video/x-raw");
        if (s == 0)
          send_first_caps(harnesses[s], row, size);
        else
          send_caps(harnesses[s], gst_pad_get_current_caps(harnesses[s - 1]->sinkpad));
      }
      /* An input that was freed would hide what the step has added. */
      g_autoptr(GstBuffer) input = row->caps ? gst_buffer_ref(buffer) : NULL;
      double heap = heap_kibibytes(), start = cpu_microseconds();
      buffer = pass_buffer(harnesses[s], buffer);
      double time = cpu_microseconds() - start;
      costs[s] = round == 0 ? (Cost){time, heap_kibibytes() - heap}
                            : (Cost){MIN(time, costs[s].microseconds), costs[s].kibibytes};
    }
    gst_buffer_unref(buffer);
  }
  for (guint s = 0; s < MOST_STEPS && steps[s]; s++)
    harness_free(harnesses[s]);
}

GST_START_TEST(memory_grows_in_proportion)
{
  const Row *row = &rows[__i__];
  const char *const *steps = row->caps ? row->steps : recorder;
  Cost usual[MOST_STEPS], large[MOST_STEPS];
  measure(row, steps, row->usual * 10, large); /* so that what is set up once is there */
  measure(row, steps, row->usual, usual);
  measure(row, steps, row->usual * 10, large);
  for (guint s = 0; s < MOST_STEPS && steps[s]; s++) {
    g_print("%7u %-10s %7.0f to %7.0f us (x%4.1f) %6.0f to %6.0f KiB  %s\n", row->usual, row->what,
            usual[s].microseconds, large[s].microseconds,
            large[s].microseconds / usual[s].microseconds, usual[s].kibibytes, large[s].kibibytes,
            steps[s]);
    /* GstAnalyticsRelationMeta has a byte for each pair of an object, a track or a class. */
    double entries = row->caps ? 0 : 3 * 10.0 * row->usual;
    double most = 12 * MAX(usual[s].kibibytes, 0) + SLACK_KIB + entries * entries / 1024;
    fail_unless(large[s].kibibytes <= most, "%s: %.0f KiB", steps[s], large[s].kibibytes);
  }
}
GST_END_TEST

static void add_tests(TCase *tests) {
  use_models(tests);
  tcase_add_loop_test(tests, memory_grows_in_proportion, 0, G_N_ELEMENTS(rows));
}

TEST_MAIN("growth", add_tests)
