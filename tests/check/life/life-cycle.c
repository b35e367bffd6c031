/* Seeded random sequences of what an application does to a pipeline, while another thread changes
 * properties. Two pipelines play at once, and share their models. Every buffer is checked.
 *
 * HV_SEEDS=FIRST-LAST chooses other seeds than the quick ones. */
#include <gst/base/gstbasesrc.h>
#include <stdatomic.h>

#include "setups.h"

#define STEPS 25
#define LAST_FRAMES 7
#define STALL_MS 60 /* longer than a live frame waits for a model */
#define UNKNOWN G_MAXUINT64

/* All but tasks, which GStreamer's threads let go of in their own time, and the registry. */
#define TRACED                                                                                     \
  "GstElement,GstPad,GstBus,GstAllocator,GstBufferPool,GstBuffer,GstMemory,GstCaps,"               \
  "GstEvent,GstMessage,GstQuery,GstContext,GstTagList"

typedef struct Player Player;

typedef struct {
  Player *player;
  guint index;
  gboolean is_fresh; /* no frame has come since a start or a flush */
  guint64 next;
  atomic_ullong frames; /* since a start or a flush */
  atomic_bool has_ended;
} Sink;

struct Player {
  guint seed;
  const Setup *setup;
  GRand *random;
  GstElement *pipeline, *source;
  Sink sinks[MOST_SINKS];
  guint n_sinks;
  GstState state;
  gboolean is_live, has_ended;
  atomic_bool turns_knobs;
  atomic_int beta; /* -1 while it changes */
  GMutex lock;     /* for the steps, and the news of the sinks */
  GCond news;
  GString *steps;
  GAsyncQueue *finished;
};

/* Any thread may fail, and the others may hang, so this ends the program. */
G_GNUC_PRINTF(2, 3) G_GNUC_NORETURN static void give_up(Player *player, const char *format, ...) {
  va_list args;
  va_start(args, format);
  g_autofree char *cause = g_strdup_vprintf(format, args);
  va_end(args);
  g_mutex_lock(&player->lock);
  g_printerr("%sSeed %u failed: %s\n", player->steps->str, player->seed, cause);
  abort();
}

G_GNUC_PRINTF(2, 3) static void note(Player *player, const char *format, ...) {
  G_MUTEX_AUTO_LOCK(&player->lock, locker);
  va_list args;
  va_start(args, format);
  g_string_append_vprintf(player->steps, format, args);
  va_end(args);
  g_string_append_c(player->steps, '\n');
}

/* What comes out */

static guint check_buffer(Sink *sink, GstPad *pad, GstBuffer *buffer) {
  Player *player = sink->player;
  g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
  Check check = player->setup->checks[sink->index];
  int beta = player->beta;
  Arrival arrival = {buffer, caps, GST_BUFFER_PTS(buffer) / FRAME_TIME, sink->is_fresh,
                     MAX(beta, 0)};
  if (sink->next != UNKNOWN && arrival.number != sink->next)
    give_up(player, "out%u got frame %" G_GUINT64_FORMAT " in place of %" G_GUINT64_FORMAT,
            sink->index, arrival.number, sink->next);
  guint frames = check(&arrival);
  arrival.beta = BETA;
  if (!frames && (beta >= 0 || !(frames = check(&arrival))))
    give_up(player, "out%u has a wrong result for frame %" G_GUINT64_FORMAT ", in %s", sink->index,
            arrival.number, gst_caps_to_string(caps));
  sink->next = arrival.number + frames;
  sink->is_fresh = FALSE;
  return frames;
}

static void begin_anew(Sink *sink) {
  sink->is_fresh = TRUE;
  sink->frames = 0;
  sink->has_ended = FALSE;
}

static GstPadProbeReturn watch_sink(GstPad *pad, GstPadProbeInfo *info, gpointer data) {
  Sink *sink = data;
  GstEventType type = GST_IS_EVENT(info->data) ? GST_EVENT_TYPE(info->data) : GST_EVENT_UNKNOWN;
  if (GST_IS_BUFFER(info->data)) {
    sink->frames += check_buffer(sink, pad, info->data);
  } else if (type == GST_EVENT_GAP && sink->player->is_live) {
    GstClockTime start, duration;
    gst_event_parse_gap(info->data, &start, &duration);
    sink->next = (start + duration) / FRAME_TIME;
    sink->frames += duration / FRAME_TIME;
  } else if (type == GST_EVENT_SEGMENT) {
    sink->next = UNKNOWN;
  } else if (type == GST_EVENT_FLUSH_STOP) {
    begin_anew(sink);
  } else if (type == GST_EVENT_EOS) {
    sink->has_ended = TRUE;
  }
  G_MUTEX_AUTO_LOCK(&sink->player->lock, locker);
  g_cond_broadcast(&sink->player->news);
  return GST_PAD_PROBE_OK;
}

static GstBusSyncReply watch_bus(G_GNUC_UNUSED GstBus *bus, GstMessage *message, gpointer player) {
  if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR) {
    GError *error;
    char *detail;
    gst_message_parse_error(message, &error, &detail);
    give_up(player, "%s: %s (%s)", GST_MESSAGE_SRC_NAME(message), error->message, detail);
  }
  gst_message_unref(message);
  return GST_BUS_DROP;
}

/* Until each sink has had @more frames, or the end. */
static void await(Player *player, guint64 more) {
  for (Sink *sink = player->sinks; sink < player->sinks + player->n_sinks; sink++) {
    G_MUTEX_AUTO_LOCK(&player->lock, locker);
    for (guint64 before = sink->frames; !sink->has_ended && sink->frames - before < more;)
      g_cond_wait(&player->news, &player->lock);
  }
}

/* Properties */

static void turn_knob(Player *player, const char *knob, GRand *random) {
  g_auto(GStrv) words = g_strsplit_set(knob, ".=", 3), values = g_strsplit(words[2], "|", -1);
  g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(player->pipeline), words[0]);
  g_auto(GValue) stats = G_VALUE_INIT;
  gst_util_set_object_arg(G_OBJECT(element), words[1],
                          values[g_rand_int_range(random, 0, (int)g_strv_length(values))]);
  if (g_object_class_find_property(G_OBJECT_GET_CLASS(element), "stats"))
    g_object_get_property(G_OBJECT(element), "stats", &stats);
}

/* One for every few pieces of news, so that frames also pass between two changes. */
static gpointer turn_knobs(gpointer data) {
  Player *player = data;
  g_autoptr(GRand) random = g_rand_new_with_seed(player->seed);
  g_auto(GStrv) knobs = g_strsplit(player->setup->knobs, " ", -1);
  while (player->turns_knobs) {
    turn_knob(player, knobs[g_rand_int_range(random, 0, (int)g_strv_length(knobs))], random);
    G_MUTEX_AUTO_LOCK(&player->lock, locker);
    for (int left = g_rand_int_range(random, 0, 8); left > 0 && player->turns_knobs; left--)
      g_cond_wait(&player->news, &player->lock);
  }
  return NULL;
}

/* Steps */

static int draw(Player *player, int count) {
  return g_rand_int_range(player->random, 0, count);
}

static void set_state(Player *player, GstState state, gboolean waits) {
  note(player, "go to %s%s", gst_state_get_name(state), waits ? " and wait" : "");
  if (gst_element_set_state(player->pipeline, state) == GST_STATE_CHANGE_FAILURE ||
      (waits && gst_element_get_state(player->pipeline, NULL, NULL, GST_CLOCK_TIME_NONE) ==
                    GST_STATE_CHANGE_FAILURE))
    give_up(player, "The state was not reached");
  player->state = state;
  player->has_ended &= state > GST_STATE_READY;
  for (guint i = 0; state <= GST_STATE_READY && i < player->n_sinks; i++)
    begin_anew(&player->sinks[i]);
}

static void play(Player *player) {
  if (player->state != GST_STATE_PLAYING)
    set_state(player, GST_STATE_PLAYING, FALSE);
}

/* To @frames frames, or with 0 to a stream without an end. */
static void seek(Player *player, GstSeekFlags flags, int frames) {
  gint64 first = draw(player, 1000000);
  note(player, "seek to frame %d for %d, %s", (int)first, frames, flags ? "flushing" : "in turn");
  if (!gst_element_seek(player->pipeline, 1, GST_FORMAT_TIME, flags, GST_SEEK_TYPE_SET,
                        first * (gint64)FRAME_TIME, GST_SEEK_TYPE_SET,
                        frames ? (first + frames) * (gint64)FRAME_TIME : -1))
    give_up(player, "The seek failed");
  player->has_ended = frames > 0;
}

static void play_part(Player *player, int frames) {
  play(player);
  seek(player, GST_SEEK_FLAG_FLUSH, frames);
  await(player, UNKNOWN);
  for (guint i = 0; i < player->n_sinks; i++) {
    if (player->sinks[i].frames != (guint)frames)
      give_up(player, "out%u got %llu frames before the end", i, player->sinks[i].frames);
  }
}

static void change_look(Player *player) {
  Look look = draw_look(player->random);
  g_autofree char *text = look_describe(&look);
  note(player, "give %s", text);
  source_set_look(player->source, &look);
}

static void send(Player *player, GstEvent *event) {
  note(player, "send %s", GST_EVENT_TYPE_NAME(event));
  /* A flush may change the pipeline's state, whose lock must come before the source's. */
  GST_STATE_LOCK(player->pipeline);
  gst_element_send_event(player->source, event);
  GST_STATE_UNLOCK(player->pipeline);
}

/* The source runs free, so a live one's frames pile up, and its models skip some. */
static void stall_models(Player *player, int frames) {
  const StandinOrtHooks *standin = standin_ort_hooks_load(g_getenv("GST_HIPVISION_ONNXRUNTIME"));
  note(player, "wait for %d frames of slow models", frames);
  if (standin)
    standin->set_run_delay(STALL_MS);
  await(player, frames);
  if (standin)
    standin->set_run_delay(0);
}

static void take_step(Player *player) {
  gboolean has_started = player->state >= GST_STATE_PAUSED;
  gboolean flows = player->state == GST_STATE_PLAYING && !player->has_ended;
  int choice = draw(player, 16), count = 1 + draw(player, 6);
  /* The source takes these only between two frames, so no sink may be waiting to play. */
  if (flows && choice >= 8 && choice <= 10)
    set_state(player, GST_STATE_PLAYING, TRUE);
  if (choice < 3) {
    GstState state = GST_STATE_NULL + draw(player, 4);
    set_state(player, state, draw(player, 2));
  } else if (choice < 6) {
    change_look(player);
  } else if (choice < 8 && has_started) {
    seek(player, GST_SEEK_FLAG_FLUSH, 0);
  } else if (choice == 8 && flows) {
    seek(player, GST_SEEK_FLAG_NONE, 0);
  } else if (choice == 9 && flows) {
    send(player, gst_event_new_flush_start());
    send(player, gst_event_new_flush_stop(TRUE));
  } else if (choice == 10 && flows) {
    send(player, gst_event_new_eos());
    await(player, UNKNOWN);
    player->has_ended = TRUE;
  } else if (choice == 11 && flows) {
    send(player, gst_event_new_tag(gst_tag_list_new(GST_TAG_TITLE, "door", NULL)));
  } else if (choice == 12) {
    play_part(player, count);
  } else if (choice == 13 && flows && player->is_live) {
    stall_models(player, 8 + count);
  } else {
    play(player);
    note(player, "wait for %d frames", count);
    await(player, count);
  }
}

/* The last values of the properties must hold for every later frame. */
static void play_last_part(Player *player) {
  g_autoptr(GstElement) lift = gst_bin_get_by_name(GST_BIN(player->pipeline), "lift");
  double beta = 0;
  if (lift)
    g_object_get(lift, "beta", &beta, NULL);
  play_part(player, 1);
  player->beta = (int)beta;
  play_part(player, LAST_FRAMES);
}

static gpointer run_player(gpointer data) {
  Player *player = data;
  change_look(player);
  GThread *knobs = g_thread_new("knobs", turn_knobs, player);
  for (int i = 0; i < STEPS; i++)
    take_step(player);
  g_mutex_lock(&player->lock);
  player->turns_knobs = FALSE;
  g_cond_broadcast(&player->news);
  g_mutex_unlock(&player->lock);
  g_thread_join(knobs);
  play_last_part(player);
  pipeline_free(player->pipeline);
  g_async_queue_push(player->finished, player);
  return NULL;
}

static GThread *start_player(Player *player, guint seed) {
  *player = (Player){.seed = seed,
                     .setup = &setups[seed % G_N_ELEMENTS(setups)],
                     .random = g_rand_new_with_seed(seed),
                     .state = GST_STATE_NULL,
                     .turns_knobs = TRUE,
                     .beta = -1,
                     .steps = g_string_new(NULL),
                     .finished = g_async_queue_new()};
  player->pipeline = pipeline_new("lifesrc name=source ! %s", player->setup->elements);
  g_autoptr(GstElement) source = gst_bin_get_by_name(GST_BIN(player->pipeline), "source");
  player->source = source;
  player->is_live = draw(player, 3) == 0;
  gst_base_src_set_live(GST_BASE_SRC(source), player->is_live);
  note(player, "%s source ! %s", player->is_live ? "a live" : "a", player->setup->elements);
  gst_bus_set_sync_handler(pipeline_bus(player->pipeline), watch_bus, player, NULL);
  for (guint i = 0; i < MOST_SINKS && player->setup->checks[i]; i++, player->n_sinks++) {
    g_autofree char *name = g_strdup_printf("out%u", i);
    g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(player->pipeline), name);
    player->sinks[i] = (Sink){.player = player, .index = i, .is_fresh = TRUE};
    gst_pad_add_probe(sink->sinkpads->data,
                      GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM | GST_PAD_PROBE_TYPE_EVENT_FLUSH,
                      watch_sink, &player->sinks[i], NULL);
  }
  return g_thread_new("player", run_player, player);
}

static void finish_player(Player *player, GThread *thread) {
  if (!g_async_queue_timeout_pop(player->finished, PATIENCE_MS * G_TIME_SPAN_MILLISECOND))
    give_up(player, "The last step hangs");
  g_thread_join(thread);
  g_async_queue_unref(player->finished);
  g_string_free(player->steps, TRUE);
  g_rand_free(player->random);
}

/* Leaks */

static GstTracer *find_tracer(void) {
  g_autolist(GstObject) tracers = gst_tracing_get_active_tracers();
  return tracers && g_signal_lookup("get-live-objects", G_OBJECT_TYPE(tracers->data))
             ? tracers->data
             : NULL;
}

/* What has been made since the last call, and still lives. */
static void expect_no_leaks(GstTracer *tracer, GHashTable *known, guint seed) {
  g_autoptr(GstStructure) report = NULL;
  g_signal_emit_by_name(tracer, "get-live-objects", &report);
  const GValue *list = gst_structure_get_value(report, "live-objects-list");
  for (guint i = 0; i < gst_value_list_get_size(list); i++) {
    const GValue *object = gst_structure_get_value(
        gst_value_get_structure(gst_value_list_get_value(list, i)), "object");
    /* The report has taken a reference that is not its own. */
    gpointer held =
        G_VALUE_HOLDS_OBJECT(object) ? g_value_dup_object(object) : g_value_dup_boxed(object);
    fail_if(g_hash_table_add(known, held) && seed != G_MAXUINT, "Seed %u or the next leaked %s",
            seed, g_strdup_value_contents(object));
  }
}

GST_START_TEST(any_sequence_gives_right_results_and_leaks_nothing)
{
  guint first = 0, last = test_backend() == ON_SIMULATOR ? 5 : 39;
  char *seeds = (char *)g_getenv("HV_SEEDS");
  if (seeds) {
    first = g_ascii_strtoull(seeds, &seeds, 10);
    last = *seeds == '-' ? g_ascii_strtoull(seeds + 1, NULL, 10) : first;
  }
  g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
  GstTracer *tracer = find_tracer();
  write_setup_models();
  /* The device stays open for good. */
  GstElement *opener = pipeline_new("hipshape ! fakesink");
  gst_element_set_state(opener, GST_STATE_READY);
  pipeline_free(opener);
  if (tracer)
    expect_no_leaks(tracer, known, G_MAXUINT);
  else
    skip_test("leaks are not looked for under TSan, or without the plugin coretracers");

  for (guint seed = first; seed <= last; seed += 2) {
    Player players[2];
    GThread *threads[] = {start_player(&players[0], seed), start_player(&players[1], seed + 1)};
    finish_player(&players[0], threads[0]);
    finish_player(&players[1], threads[1]);
    if (tracer)
      expect_no_leaks(tracer, known, seed);
  }
}
GST_END_TEST

static void add_tests(TCase *tests) {
  source_register();
  use_models(tests);
  tcase_add_test(tests, any_sequence_gives_right_results_and_leaks_nothing);
}

int main(int argc, char **argv) {
  /* The tracer's lock would order all threads, and so hide their races. */
#ifndef __SANITIZE_THREAD__
  g_setenv("GST_TRACERS", "leaks(log-leaks-on-deinit=false,filters=\"" TRACED "\")", TRUE);
#endif
  return run_suite("life-cycle", add_tests, argc, argv);
}
