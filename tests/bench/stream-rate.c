/* Frames a second through several copies of a pipeline, each with a thread; or one frame's latency.
 *
 *   stream-rate STREAMS PIPELINE [CAPS MEMORY INPUT [OUTPUT]]
 *
 * With CAPS, copies of the frame in the file INPUT are fed to the element "in". Frames are counted
 * at the element "out". With STREAMS as "latency", one frame is fed at a time, and timed until an
 * element posts a message. The first result is written to OUTPUT, and the first and the latest of
 * hipclassify's are printed with the figures. */
#include <gst/video/video.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

#include "feed.h"

#define FRAMES 4 /* for each stream */
#define WINDOW_US (400 * G_TIME_SPAN_MILLISECOND)
#define WINDOWS 5
#define LATENCY_RUNS 2001

/* Apart, so that counting does not make the threads share a cache line. */
typedef struct {
  _Alignas(128) atomic_ullong frames;
  Feed feed;
  gboolean refills;
  GstElement *pipeline;
} Stream;

static atomic_llong answered_at;
static atomic_bool wants_answer = TRUE;
static GAsyncQueue *answers;

static GstPadProbeReturn count_frame(G_GNUC_UNUSED GstPad *pad, G_GNUC_UNUSED GstPadProbeInfo *info,
                                     gpointer stream) {
  ((Stream *)stream)->frames++;
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn save_first(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info,
                                    gpointer path) {
  save_buffer(GST_PAD_PROBE_INFO_BUFFER(info), path);
  return GST_PAD_PROBE_REMOVE;
}

static void note_answer(GstMessage *message) {
  if (!gst_message_has_name(message, "hipclassify"))
    return;
  answered_at = (long long)gst_util_get_timestamp();
  if (wants_answer && atomic_exchange(&wants_answer, FALSE))
    g_async_queue_push(answers, gst_structure_copy(gst_message_get_structure(message)));
}

static void print_answers(void) {
  g_print("\"answers\": [");
  for (guint n = 0; g_async_queue_length(answers) > 0; n++) {
    g_autoptr(GstStructure) answer = g_async_queue_pop(answers);
    const GValue *classes = gst_structure_get_value(answer, "classes");
    g_print("%s[", n > 0 ? ", " : "");
    for (guint i = 0; i < gst_value_array_get_size(classes); i++) {
      int index;
      double score;
      gst_structure_get(gst_value_get_structure(gst_value_array_get_value(classes, i)), "index",
                        G_TYPE_INT, &index, "score", G_TYPE_DOUBLE, &score, NULL);
      g_print("%s{\"index\": %d, \"score\": %g}", i > 0 ? ", " : "", index, score);
    }
    g_print("]");
  }
  g_print("]}\n");
}

static gpointer push_frames(gpointer data) {
  Stream *stream = data;
  for (guint64 i = 0;; i++) {
    /* A source's write makes offered memory upload again. */
    if (stream->refills)
      gst_buffer_memset(stream->feed.buffers->pdata[i % FRAMES], 0, (guint8)i, 1);
    feed_push(&stream->feed, i);
  }
  return NULL;
}

static void start_feed(Stream *stream, const char *caps_text, const char *memory,
                       const char *input) {
  g_autoptr(GstCaps) caps = gst_caps_from_string(caps_text);
  GstVideoInfo info;
  if (!gst_video_info_from_caps(&info, caps))
    give_up("Not the caps of frames: %s", caps_text);
  stream->refills = g_str_equal(memory, "offered");
  stream->feed =
      feed_start_from_file(stream->pipeline, caps_text, memory, input, info.size, FRAMES, 1);
  /* Now, as an allocation can starve behind the launches of threads that never rest. */
  for (guint i = 0; i < FRAMES; i++) {
    feed_push(&stream->feed, i);
    /* One at a time, or a model would load larger batches while latency is timed. */
    while (stream->frames <= i)
      g_usleep(100);
  }
}

static void measure_latency(const Stream *stream) {
  double times[LATENCY_RUNS];
  for (guint run = 0; run < LATENCY_RUNS; run++) {
    answered_at = 0;
    wants_answer = run == LATENCY_RUNS - 1;
    long long start = (long long)gst_util_get_timestamp();
    feed_push(&stream->feed, run);
    while (answered_at == 0 || stream->frames <= FRAMES + run)
      continue;
    times[run] = (double)(answered_at - start) / 1000;
  }
  g_print("{\"us\": %.1f, ", median(times, LATENCY_RUNS));
}

static double cpu_seconds(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

static double count_frames(const Stream *streams, guint count) {
  double total = 0;
  for (guint i = 0; i < count; i++)
    total += (double)streams[i].frames;
  return total;
}

static double measure_window(const Stream *streams, guint count, double *cores) {
  double frames = count_frames(streams, count), cpu = cpu_seconds();
  gint64 start = g_get_monotonic_time();
  g_usleep(WINDOW_US);
  double seconds = (double)(g_get_monotonic_time() - start) / 1e6;
  *cores = (cpu_seconds() - cpu) / seconds;
  return (count_frames(streams, count) - frames) / seconds;
}

/* A model's larger batch sizes load while the first frames run, so the rate is taken once it has
 * stopped rising for as long as it is then measured. */
static void measure_rate(const Stream *streams, guint count) {
  double rates[WINDOWS], cores[WINDOWS], best = 0;
  for (guint i = 0; i < count; i++) {
    while (streams[i].frames == 0)
      g_usleep(1000);
  }
  for (guint steady = 0; steady < WINDOWS;) {
    wants_answer = steady == WINDOWS - 1;
    rates[steady] = measure_window(streams, count, &cores[steady]);
    double rate = rates[steady];
    steady = rate > 1.1 * best ? 0 : steady + 1;
    best = MAX(best, rate);
  }
  g_print("{\"fps\": %.0f, \"cores\": %.2f, ", median(rates, WINDOWS), median(cores, WINDOWS));
}

int main(int argc, char **argv) {
  gst_init(&argc, &argv);
  if (argc != 3 && argc != 6 && argc != 7)
    give_up("usage: stream-rate STREAMS PIPELINE [CAPS MEMORY INPUT [OUTPUT]]");
  gboolean fed = argc > 3, latency = fed && g_str_equal(argv[1], "latency");
  answers = g_async_queue_new();
  guint count = MAX(g_ascii_strtoull(argv[1], NULL, 10), 1);
  Stream *streams = g_aligned_alloc0(count, sizeof *streams, _Alignof(Stream));
  for (Stream *stream = streams; stream < streams + count; stream++) {
    stream->pipeline = launch(argv[2], note_answer);
    watch_output(stream->pipeline, count_frame, stream);
    if (stream == streams && argc == 7)
      watch_output(stream->pipeline, save_first, argv[6]);
    if (fed)
      start_feed(stream, argv[3], argv[4], argv[5]);
    else
      gst_element_set_state(stream->pipeline, GST_STATE_PLAYING);
  }
  for (guint i = 0; i < count && fed && !latency; i++)
    g_thread_unref(g_thread_new("feed", push_frames, &streams[i]));
  if (latency)
    measure_latency(streams);
  else
    measure_rate(streams, count);
  print_answers();
  /* The pipelines are still running, which the libraries' exit handlers would not survive. */
  _exit(0);
}
