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
  guint requests;
  gsize bytes;
  gboolean pushing, interrupted, failed, live;
  GError *error; /* of the session */
  GstFlowReturn flow;
  guint interval, until_next;
  HvLaneStats stats;
  guint64 completed, total_latency;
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

gboolean hv_lane_admit(HvLane *lane, gboolean counted) {
  G_MUTEX_AUTO_LOCK(&lane->lock, locker);
  const HvRequest *oldest = g_queue_peek_head(&lane->running);
  gboolean due = counted || lane->until_next == 0;
  gboolean lags = lane->live && lane->running.length >= 2 &&
                  g_get_monotonic_time() - oldest->arrival > PATIENCE_US;
  /* A frame that is due and cannot be run leaves its turn to the next. */
  if (!counted && !(due && lags))
    lane->until_next = (due ? lane->interval : lane->until_next) - 1;
  lane->stats.skipped += !due || lags;
  lane->stats.overloaded += due && lags;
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

/* A skipped frame waits only for downstream, so that a slow model does not hold up a live source.
 */
static gboolean is_full(HvLane *lane, const HvLaneItem *item, guint depth) {
  gsize count = gst_vec_deque_get_length(lane->items);
  if (count >= MAX_ITEMS || (count >= 2 && lane->bytes >= MAX_BYTES))
    return TRUE;
  return item->request ? lane->requests >= depth : count >= depth && has_ready_item(lane);
}

GstFlowReturn hv_lane_put(HvLane *lane, HvLaneItem item, guint depth, gboolean *queued) {
  g_mutex_lock(&lane->lock);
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
  G_MUTEX_AUTO_LOCK(&lane->lock, locker);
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
}

gboolean hv_lane_take(HvLane *lane, HvLaneItem *item, GError **error) {
  G_MUTEX_AUTO_LOCK(&lane->lock, locker);
  while (!lane->interrupted && !lane->error && !has_ready_item(lane))
    g_cond_wait(&lane->ready, &lane->lock);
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
  g_cond_signal(&lane->room);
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
  return flow_of(lane);
}

void hv_lane_interrupt(HvLane *lane) {
  G_MUTEX_AUTO_LOCK(&lane->lock, locker);
  lane->interrupted = TRUE;
  g_cond_signal(&lane->ready);
  g_cond_signal(&lane->room);
}

gboolean hv_lane_is_interrupted(HvLane *lane) {
  G_MUTEX_AUTO_LOCK(&lane->lock, locker);
  return lane->interrupted;
}

void hv_lane_reset(HvLane *lane) {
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
  gst_vec_deque_free(dropped);
}

HvLaneStats hv_lane_stats(HvLane *lane) {
  G_MUTEX_AUTO_LOCK(&lane->lock, locker);
  return lane->stats;
}
