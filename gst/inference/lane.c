#include "inference/lane.h"

/* A live frame is skipped when at least two are being run, and the oldest has waited this long. */
#define PATIENCE_US (50 * G_TIME_SPAN_MILLISECOND)

/* What a lane holds at most. Skipped frames queue behind those that are being run. */
#define MAX_ITEMS (3 * HV_MAX_BATCH)
#define MAX_BYTES (256 << 20)

struct HvLane {
  GMutex lock;
  GCond ready, room;
  GstVecDeque *items;
  GQueue running; /* the requests that are not done, which the items own */
  guint requests, depth;
  gsize bytes;
  gboolean pushing, interrupted, failed, live;
  GError *error; /* of the session */
  GstFlowReturn flow;
  guint interval, until_next;
  HvLaneStats stats;
  guint64 completed, total_latency;
  gint64 poll_until; /* a result is due before this time */
  atomic_uint news;  /* counts the session's calls, and is read without the lock */
};

static void clear_item(gpointer data) {
  HvLaneItem *item = data;
  gst_mini_object_unref(item->object);
  g_clear_pointer(&item->request, hv_request_unref);
}

static GstVecDeque *new_items(void) {
  GstVecDeque *items = gst_vec_deque_new_for_struct(sizeof(HvLaneItem), 16);
  gst_vec_deque_set_clear_func(items, clear_item);
  return items;
}

HvLane *hv_lane_new(void) {
  HvLane *lane = g_atomic_rc_box_new0(HvLane);
  g_mutex_init(&lane->lock);
  g_cond_init(&lane->ready);
  g_cond_init(&lane->room);
  lane->items = new_items();
  lane->interval = 1;
  lane->depth = G_MAXUINT;
  return lane;
}

HvLane *hv_lane_ref(HvLane *lane) {
  return g_atomic_rc_box_acquire(lane);
}

static void clear_lane(gpointer data) {
  HvLane *lane = data;
  gst_vec_deque_free(lane->items);
  g_queue_clear(&lane->running);
  g_clear_error(&lane->error);
  g_cond_clear(&lane->ready);
  g_cond_clear(&lane->room);
  g_mutex_clear(&lane->lock);
}

void hv_lane_unref(HvLane *lane) {
  g_atomic_rc_box_release_full(lane, clear_lane);
}

void hv_lane_set_interval(HvLane *lane, guint interval) {
  G_MUTEX_AUTO_LOCK(&lane->lock, locker);
  lane->interval = MAX(interval, 1);
  lane->until_next = MIN(lane->until_next, lane->interval - 1);
}

void hv_lane_set_live(HvLane *lane, gboolean live) {
  G_MUTEX_AUTO_LOCK(&lane->lock, locker);
  lane->live = live;
}

/* A burst that fills the lane waits here for the verdict, as hv_lane_put() would for ever. */
static gboolean model_lags(HvLane *lane) {
  while (lane->live && lane->running.length >= 2 && !lane->interrupted) {
    gint64 deadline = ((HvRequest *)g_queue_peek_head(&lane->running))->arrival + PATIENCE_US;
    if (g_get_monotonic_time() >= deadline)
      return TRUE;
    if (lane->running.length < lane->depth)
      break;
    g_cond_wait_until(&lane->room, &lane->lock, deadline);
  }
  return FALSE;
}

gboolean hv_lane_admit(HvLane *lane, gboolean counted) {
  G_MUTEX_AUTO_LOCK(&lane->lock, locker);
  gboolean due = counted || lane->until_next == 0;
  gboolean lags = due && model_lags(lane);
  /* A frame that is due and cannot be run leaves its turn to the next. */
  if (!counted && !lags)
    lane->until_next = (due ? lane->interval : lane->until_next) - 1;
  lane->stats.skipped += !due || lags;
  lane->stats.overloaded += lags;
  return due && !lags;
}

static gsize bytes_of(const HvLaneItem *item) {
  return GST_IS_BUFFER(item->object) ? gst_buffer_get_size(GST_BUFFER(item->object)) : 0;
}

static GstFlowReturn flow_of(const HvLane *lane) {
  return lane->interrupted ? GST_FLOW_FLUSHING : lane->failed ? GST_FLOW_ERROR : lane->flow;
}

static gboolean has_ready_item(HvLane *lane) {
  const HvLaneItem *first = gst_vec_deque_peek_head_struct(lane->items);
  return first && (!first->request || first->request->done);
}

/* A skipped frame waits only for downstream, so that a slow model holds up no live source. */
static gboolean is_full(HvLane *lane, const HvLaneItem *item, guint depth) {
  gsize count = gst_vec_deque_get_length(lane->items);
  if (count >= MAX_ITEMS || (count >= 2 && lane->bytes >= MAX_BYTES))
    return TRUE;
  return item->request ? lane->requests >= depth : count >= depth && has_ready_item(lane);
}

GstFlowReturn hv_lane_put(HvLane *lane, HvLaneItem item, guint depth, gboolean *queued) {
  g_mutex_lock(&lane->lock);
  lane->depth = depth;
  while (!lane->interrupted && !lane->failed && is_full(lane, &item, depth))
    g_cond_wait(&lane->room, &lane->lock);
  *queued = !lane->interrupted && !lane->failed;
  if (*queued) {
    gst_vec_deque_push_tail_struct(lane->items, &item);
    lane->bytes += bytes_of(&item);
    if (item.request) {
      item.request->arrival = g_get_monotonic_time();
      g_queue_push_tail(&lane->running, item.request);
      lane->requests++;
    } else {
      g_cond_signal(&lane->ready);
    }
  }
  GstFlowReturn flow = flow_of(lane);
  g_mutex_unlock(&lane->lock);
  if (!*queued)
    clear_item(&item);
  return flow;
}

void hv_lane_complete(gpointer data, HvRequest *request, const GError *error) {
  HvLane *lane = data;
  g_mutex_lock(&lane->lock);
  lane->poll_until = request || error ? 0 : g_get_monotonic_time() + HV_BRIEF_RUN_US;
  if (error && !lane->error) {
    lane->error = g_error_copy(error);
  } else if (request && g_queue_remove(&lane->running, request)) {
    GstClockTime latency = (g_get_monotonic_time() - request->arrival) * GST_USECOND;
    request->done = TRUE;
    lane->total_latency += latency;
    lane->stats.latency = lane->total_latency / ++lane->completed;
    lane->stats.max_latency = MAX(lane->stats.max_latency, latency);
  }
  g_cond_signal(&lane->ready);
  g_mutex_unlock(&lane->lock);
  lane->news++;
}

gboolean hv_lane_take(HvLane *lane, HvLaneItem *item, GError **error) {
  G_MUTEX_AUTO_LOCK(&lane->lock, locker);
  while (!lane->interrupted && !lane->error && !has_ready_item(lane)) {
    if (!hv_poll_for_news(&lane->lock, &lane->news, lane->poll_until))
      g_cond_wait(&lane->ready, &lane->lock);
  }
  if (lane->interrupted)
    return FALSE;
  /* What was done before a failure still goes out. */
  if (!has_ready_item(lane)) {
    g_propagate_error(error, g_error_copy(lane->error));
    return FALSE;
  }
  *item = *(HvLaneItem *)gst_vec_deque_pop_head_struct(lane->items);
  lane->bytes -= bytes_of(item);
  lane->requests -= item->request != NULL;
  lane->pushing = TRUE;
  return TRUE;
}

void hv_lane_pushed(HvLane *lane, GstFlowReturn flow) {
  G_MUTEX_AUTO_LOCK(&lane->lock, locker);
  lane->pushing = FALSE;
  lane->flow = flow;
  lane->failed |= flow == GST_FLOW_ERROR;
  g_cond_broadcast(&lane->room);
}

static gboolean is_empty(HvLane *lane) {
  return !lane->pushing && gst_vec_deque_is_empty(lane->items);
}

gboolean hv_lane_is_empty(HvLane *lane) {
  G_MUTEX_AUTO_LOCK(&lane->lock, locker);
  return is_empty(lane);
}

GstFlowReturn hv_lane_drain(HvLane *lane) {
  G_MUTEX_AUTO_LOCK(&lane->lock, locker);
  while (!lane->interrupted && !lane->failed && !is_empty(lane))
    g_cond_wait(&lane->room, &lane->lock);
  GstFlowReturn flow = flow_of(lane);
  lane->flow = GST_FLOW_OK;
  return flow;
}

void hv_lane_interrupt(HvLane *lane) {
  G_MUTEX_AUTO_LOCK(&lane->lock, locker);
  lane->interrupted = TRUE;
  g_cond_signal(&lane->ready);
  g_cond_broadcast(&lane->room);
}

gboolean hv_lane_is_interrupted(HvLane *lane) {
  G_MUTEX_AUTO_LOCK(&lane->lock, locker);
  return lane->interrupted;
}

void hv_lane_reset(HvLane *lane, GstPad *heir) {
  g_mutex_lock(&lane->lock);
  GstVecDeque *dropped = lane->items;
  lane->items = new_items();
  g_queue_clear(&lane->running);
  g_clear_error(&lane->error);
  lane->requests = lane->until_next = 0;
  lane->bytes = 0;
  lane->pushing = lane->interrupted = lane->failed = FALSE;
  lane->flow = GST_FLOW_OK;
  g_mutex_unlock(&lane->lock);
  for (gsize i = 0; heir && i < gst_vec_deque_get_length(dropped); i++) {
    const HvLaneItem *item = gst_vec_deque_peek_nth_struct(dropped, i);
    if (GST_IS_EVENT(item->object) && GST_EVENT_IS_STICKY(item->object) &&
        GST_EVENT_TYPE(item->object) != GST_EVENT_SEGMENT &&
        GST_EVENT_TYPE(item->object) != GST_EVENT_STREAM_GROUP_DONE)
      gst_pad_store_sticky_event(heir, GST_EVENT(item->object));
  }
  gst_vec_deque_free(dropped);
}

void hv_lane_clear_stats(HvLane *lane) {
  G_MUTEX_AUTO_LOCK(&lane->lock, locker);
  lane->stats = (HvLaneStats){0};
  lane->completed = lane->total_latency = 0;
}

HvLaneStats hv_lane_stats(HvLane *lane) {
  G_MUTEX_AUTO_LOCK(&lane->lock, locker);
  return lane->stats;
}
