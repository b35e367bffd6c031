/* Live cameras that come and go, with every result checked, and memory sampled as it runs.
 *
 *   soak SECONDS FPS {NAME CAMERAS LOAD ELEMENTS ALONE}...
 *
 * Each five describe a kind of camera. The pipeline LOAD gives the buffers that it plays in a loop,
 * to ELEMENTS. ALONE gets them once beforehand, must skip none, and gives the right results. All
 * three end in an element called "out". The first camera of each kind stays to the end.
 *
 * Each line is a JSON object of totals and gauges; the last has the stage "done".
 */
#include <gst/hipvision/hipvision.h>
#include <math.h>
#include <stdatomic.h>
#include <unistd.h>

#include "feed.h"
#include "gauges.h"

#define TOLERANCE 0.02 /* of a score, or of 1 if that is more */
#define DOUBTFUL 0.35  /* an object with a lower score may fall under the threshold */
#define MOST_BEHIND 60 /* frames; past them a camera loses its frames, as over a network */
#define REORDERED 4    /* a stream that is cut may lack so many B-frames before its last frame */
#define CHANGES_A_SECOND 4
#define SAMPLES 60
#define PATIENCE_US (90 * G_TIME_SPAN_SECOND)

typedef struct {
  const char *name, *elements;
  GstCaps *caps;
  GPtrArray *inputs, *expected; /* of buffers; the latter have only metadata */
  atomic_ullong checked, skipped, objects;
} Kind;

typedef struct {
  Kind *kind;
  GstElement *pipeline, *source;
  gboolean stays, is_fed;
  atomic_bool is_cut;
  atomic_ullong pushed, arrived;
} Camera;

static GMutex lock; /* of each camera's is_fed */
static Camera *cameras;
static guint n_cameras;
static int fps;
static atomic_ullong wrong, lost, changes;
static GAsyncQueue *ends;

static gboolean is_near(float score, float expected) {
  return fabsf(score - expected) <= TOLERANCE * MAX(fabsf(expected), 1);
}

/* Classes of nearly equal scores may change places, and with those just outside the list. */
static gboolean same_classes(GstBuffer *frame, const GstHipVisionObject *object, GstBuffer *right,
                             const GstHipVisionObject *right_object) {
  gsize count, right_count;
  g_autofree GstHipVisionClass *classes = gst_hip_vision_buffer_get_classes(frame, object, &count);
  g_autofree GstHipVisionClass *expected =
      gst_hip_vision_buffer_get_classes(right, right_object, &right_count);
  /* A model that is overloaded passes over a frame's objects. */
  gboolean same = count == right_count || (object && count == 0);
  for (gsize i = 0; same && i < count; i++) {
    gsize k = 0;
    while (k + 1 < count && expected[k].index != classes[i].index)
      k++;
    same = is_near(classes[i].score, expected[i].score) &&
           is_near(classes[i].score, expected[k].score);
  }
  return same;
}

static int distance(const GstHipVisionObject *a, const GstHipVisionObject *b) {
  return ABS(a->x - b->x) + ABS(a->y - b->y) + ABS(a->width - b->width) +
         ABS(a->height - b->height);
}

/* Whether each sure object of @some is among those of @other. */
static gboolean objects_are_among(GstBuffer *some, GstBuffer *other, gboolean with_classes) {
  gsize count, other_count;
  g_autofree GstHipVisionObject *objects = gst_hip_vision_buffer_get_objects(some, &count);
  g_autofree GstHipVisionObject *others = gst_hip_vision_buffer_get_objects(other, &other_count);
  for (const GstHipVisionObject *a = objects; count--; a++) {
    gboolean found = a->score < DOUBTFUL;
    for (gsize k = 0; k < other_count; k++) {
      const GstHipVisionObject *b = &others[k];
      found |= a->index == b->index && is_near(a->score, b->score) &&
               distance(a, b) <= 4 + (a->width + a->height) / 10 &&
               (!with_classes || distance(a, b) > 0 || same_classes(some, a, other, b));
    }
    if (!found)
      return FALSE;
  }
  return TRUE;
}

static gboolean same_results(GstBuffer *frame, GstBuffer *right) {
  return same_classes(frame, NULL, right, NULL) && objects_are_among(frame, right, TRUE) &&
         objects_are_among(right, frame, FALSE);
}

static void append_classes(GString *text, GstBuffer *frame, const GstHipVisionObject *object) {
  gsize count;
  g_autofree GstHipVisionClass *classes = gst_hip_vision_buffer_get_classes(frame, object, &count);
  for (gsize i = 0; i < count; i++)
    g_string_append_printf(text, " %d=%g", classes[i].index, classes[i].score);
}

static char *describe(GstBuffer *frame) {
  gsize count;
  g_autofree GstHipVisionObject *objects = gst_hip_vision_buffer_get_objects(frame, &count);
  GString *text = g_string_new(NULL);
  append_classes(text, frame, NULL);
  for (const GstHipVisionObject *o = objects; count--; o++) {
    g_string_append_printf(text, "; %d=%g at %d,%d %dx%d", o->index, o->score, o->x, o->y, o->width,
                           o->height);
    append_classes(text, frame, o);
  }
  return g_string_free_and_steal(text);
}

static GstPadProbeReturn check_frame(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info,
                                     gpointer data) {
  Camera *camera = data;
  Kind *kind = camera->kind;
  guint64 number = camera->arrived++;
  gsize count;
  if (camera->is_cut && number + REORDERED >= camera->pushed)
    return GST_PAD_PROBE_OK;
  if (gst_hip_vision_buffer_is_skipped(info->data)) {
    kind->skipped++;
    return GST_PAD_PROBE_OK;
  }
  g_free(gst_hip_vision_buffer_get_objects(info->data, &count));
  kind->objects += count;
  kind->checked++;
  GstBuffer *right = kind->expected->pdata[number % kind->expected->len];
  if (!same_results(info->data, right) && wrong++ < 20) {
    g_autofree char *found = describe(info->data), *expected = describe(right);
    g_printerr("%s: frame %" G_GUINT64_FORMAT " is wrong:%s\nAlone it gives%s\n", kind->name,
               number, found, expected);
  }
  return GST_PAD_PROBE_OK;
}

static void note_end(GstMessage *message) {
  if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_EOS)
    g_async_queue_push(ends, ends);
}

static void await_end(const Kind *kind) {
  if (!g_async_queue_timeout_pop(ends, PATIENCE_US))
    give_up("%s: a pipeline did not end", kind->name);
}

static void discard(GstElement *pipeline) {
  gst_element_set_state(pipeline, GST_STATE_NULL);
  gst_object_unref(pipeline);
}

static void start(Camera *camera, const char *elements, gboolean is_live, GstPadProbeCallback seen,
                  gpointer data) {
  g_autofree char *description = g_strdup_printf(
      "appsrc name=source format=time max-bytes=0 is-live=%d ! %s", is_live, elements);
  camera->pipeline = launch(description, note_end);
  g_autoptr(GstElement) source = gst_bin_get_by_name(GST_BIN(camera->pipeline), "source");
  g_object_set(camera->source = source, "caps", camera->kind->caps, NULL);
  camera->pushed = camera->arrived = 0;
  camera->is_cut = FALSE;
  watch_output(camera->pipeline, seen, data);
  gst_element_set_state(camera->pipeline, GST_STATE_PLAYING);
}

static void push(Camera *camera) {
  const GPtrArray *inputs = camera->kind->inputs;
  g_autoptr(GstBuffer) buffer = gst_buffer_copy(inputs->pdata[camera->pushed % inputs->len]);
  GstFlowReturn flow;
  GST_BUFFER_PTS(buffer) = camera->pushed++ * GST_SECOND / fps;
  GST_BUFFER_DTS(buffer) = GST_BUFFER_DURATION(buffer) = GST_CLOCK_TIME_NONE;
  GST_BUFFER_FLAG_UNSET(buffer, GST_BUFFER_FLAG_DISCONT);
  g_signal_emit_by_name(camera->source, "push-buffer", buffer, &flow);
}

static void drain(Camera *camera) {
  GstFlowReturn flow;
  g_signal_emit_by_name(camera->source, "end-of-stream", &flow);
  await_end(camera->kind);
}

static GstPadProbeReturn keep_input(GstPad *pad, GstPadProbeInfo *info, gpointer data) {
  Kind *kind = data;
  kind->caps = kind->caps ?: gst_pad_get_current_caps(pad);
  g_ptr_array_add(kind->inputs, gst_buffer_copy_deep(info->data));
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn keep_results(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info,
                                      gpointer expected) {
  GstBuffer *results = gst_buffer_new();
  gst_buffer_copy_into(results, info->data, GST_BUFFER_COPY_META | GST_BUFFER_COPY_DEEP, 0, -1);
  g_ptr_array_add(expected, results);
  return GST_PAD_PROBE_OK;
}

static void prepare(Kind *kind, const char *load, const char *elements_alone) {
  GstElement *loader = launch(load, note_end);
  kind->inputs = g_ptr_array_new();
  kind->expected = g_ptr_array_new();
  watch_output(loader, keep_input, kind);
  gst_element_set_state(loader, GST_STATE_PLAYING);
  await_end(kind);
  discard(loader);

  Camera alone = {.kind = kind};
  guint count = kind->inputs->len, telling = 0;
  start(&alone, elements_alone, FALSE, keep_results, kind->expected);
  for (guint i = 0; i < count; i++)
    push(&alone);
  drain(&alone);
  discard(alone.pipeline);
  if (count == 0 || kind->expected->len != count)
    give_up("%s: %u buffers gave %u frames", kind->name, count, kind->expected->len);
  for (guint i = 0; i < count; i++)
    telling += !same_results(kind->expected->pdata[i], kind->expected->pdata[(i + 1) % count]);
  g_printerr("%s: the results of %u of %u frames would be wrong for the next\n", kind->name,
             telling, count);
}

static void set_fed(Camera *camera, gboolean is_fed) {
  G_MUTEX_AUTO_LOCK(&lock, locker);
  camera->is_fed = is_fed;
}

static void add(Camera *camera) {
  start(camera, camera->kind->elements, TRUE, check_frame, camera);
  set_fed(camera, TRUE);
}

/* A camera either ends its stream, and then no frame may be missing, or is torn down as it runs. */
static void take_away(Camera *camera, gboolean ends_stream) {
  set_fed(camera, FALSE);
  camera->is_cut =
      ends_stream &&
      gst_structure_has_name(gst_caps_get_structure(camera->kind->caps, 0), "video/x-h264");
  if (ends_stream)
    drain(camera);
  if (ends_stream && camera->arrived != camera->pushed) {
    wrong++;
    g_printerr("%s: %llu frames gave %llu\n", camera->kind->name, camera->pushed, camera->arrived);
  }
  discard(camera->pipeline);
}

static void sleep_until(gint64 time) {
  gint64 left = time - g_get_monotonic_time();
  g_usleep(MAX(left, 0));
}

/* The cameras take turns within a frame's time, as real ones are not in step. */
static gpointer feed_cameras(G_GNUC_UNUSED gpointer data) {
  gint64 begun = g_get_monotonic_time();
  for (gint64 turn = 0;; turn++) {
    Camera *camera = &cameras[turn % n_cameras];
    sleep_until(begun + turn * G_TIME_SPAN_SECOND / fps / n_cameras);
    G_MUTEX_AUTO_LOCK(&lock, locker);
    if (camera->is_fed && camera->pushed - camera->arrived < MOST_BEHIND)
      push(camera);
    else
      lost += camera->is_fed;
  }
  return NULL;
}

static gpointer change_cameras(gpointer stops) {
  g_autoptr(GRand) random = g_rand_new_with_seed(0);
  while (!g_async_queue_timeout_pop(stops, G_TIME_SPAN_SECOND / CHANGES_A_SECOND)) {
    Camera *camera = &cameras[g_rand_int_range(random, 0, (int)n_cameras)];
    if (!camera->stays) {
      take_away(camera, changes++ % 2 == 0);
      add(camera);
    }
  }
  return NULL;
}

static void report(const Kind *kinds, int n_kinds, const char *stage, GstClockTime begun) {
  g_autoptr(GString) line = g_string_new(NULL);
  guint64 checked = 0, skipped = 0;
  for (int i = 0; i < n_kinds; i++) {
    checked += kinds[i].checked;
    skipped += kinds[i].skipped;
  }
  gauges_read(line);
  g_print("{\"stage\": \"%s\", \"s\": %.0f, \"checked\": %" G_GUINT64_FORMAT
          ", \"skipped\": %" G_GUINT64_FORMAT
          ", \"wrong\": %llu, \"lost\": %llu, \"changes\": %llu, %s}\n",
          stage, seconds_since(begun), checked, skipped, wrong, lost, changes, line->str);
}

int main(int argc, char **argv) {
  gst_init(&argc, &argv);
  int n_kinds = (argc - 3) / 5;
  if (n_kinds < 1 || argc != 3 + 5 * n_kinds)
    give_up("usage: soak SECONDS FPS {NAME CAMERAS LOAD ELEMENTS ALONE}...");
  gint64 period = g_ascii_strtoll(argv[1], NULL, 10) * G_TIME_SPAN_SECOND / SAMPLES;
  fps = (int)g_ascii_strtoll(argv[2], NULL, 10);
  ends = g_async_queue_new();
  gauges_start();

  Kind *kinds = g_new0(Kind, n_kinds);
  GstClockTime begun = gst_util_get_timestamp();
  for (int i = 0; i < n_kinds; i++) {
    char **words = argv + 3 + 5 * (gsize)i;
    kinds[i] = (Kind){.name = words[0], .elements = words[3]};
    prepare(&kinds[i], words[2], words[4]);
    for (gint64 k = 0; k < g_ascii_strtoll(words[1], NULL, 10); k++) {
      cameras = g_renew(Camera, cameras, n_cameras + 1);
      cameras[n_cameras++] = (Camera){.kind = &kinds[i], .stays = k == 0};
    }
  }
  report(kinds, n_kinds, "before", begun);

  GAsyncQueue *stops = g_async_queue_new();
  g_thread_new("feeder", feed_cameras, NULL);
  for (guint i = 0; i < n_cameras; i++)
    add(&cameras[i]);
  GThread *changer = g_thread_new("changer", change_cameras, stops);
  begun = gst_util_get_timestamp();
  for (gint64 sample = 1, first = g_get_monotonic_time(); sample <= SAMPLES; sample++) {
    sleep_until(first + sample * period);
    report(kinds, n_kinds, "running", begun);
  }

  g_async_queue_push(stops, stops);
  g_thread_join(changer);
  for (guint i = 0; i < n_cameras; i++)
    set_fed(&cameras[i], FALSE);
  for (guint i = 0; i < n_cameras; i++)
    take_away(&cameras[i], TRUE);
  for (int i = 0; i < n_kinds; i++)
    g_printerr("%s: %llu frames checked with %llu objects, and %llu skipped\n", kinds[i].name,
               kinds[i].checked, kinds[i].objects, kinds[i].skipped);
  report(kinds, n_kinds, "done", begun);
  /* The feeder is still running, which the libraries' exit handlers would not survive. */
  _exit(0);
}
