/* Streams: queues that move only as far as something waits for them. */
#include "runtime.h"

enum { POLLS_BEFORE_PROGRESS = 3 };

typedef struct {
  SimWork work;
  void *data;
} Item;

struct Stream {
  GQueue items;
  int device;
  bool non_blocking;
};

static struct Stream default_streams[SIM_MAX_DEVICES];
/* The streams with queued work, the one that became busy last coming first. */
static GList *busy_streams;

static bool is_default(hipStream_t stream) {
  return stream == &default_streams[stream->device];
}

static bool is_idle(hipStream_t stream) {
  return g_queue_is_empty(&stream->items);
}

hipStream_t sim_stream_resolve(hipStream_t handle) {
  if (handle)
    return sim_handle_is(handle, SIM_STREAM) ? handle : NULL;
  int device = sim_current_device();
  default_streams[device].device = device;
  return &default_streams[device];
}

int sim_stream_device(hipStream_t stream) {
  return stream->device;
}

static void push(hipStream_t stream, SimWork work, void *data) {
  if (is_idle(stream))
    busy_streams = g_list_prepend(busy_streams, stream);
  Item item = {work, data};
  g_queue_push_tail(&stream->items, g_memdup2(&item, sizeof item));
}

static void step(hipStream_t stream) {
  g_autofree Item *item = g_queue_pop_head(&stream->items);
  if (is_idle(stream))
    busy_streams = g_list_remove(busy_streams, stream);
  item->work(item->data);
}

static void pass_marker(void *data) {
  SimMarker *marker = data;
  marker->pending_on = NULL;
  marker->reached_at = g_get_monotonic_time();
  g_rc_box_release(marker);
}

static void await_marker(void *marker) {
  sim_marker_reach(marker);
  g_rc_box_release(marker);
}

static SimMarker *push_marker(hipStream_t stream) {
  SimMarker *marker = g_rc_box_new0(SimMarker);
  marker->pending_on = stream;
  push(stream, pass_marker, g_rc_box_acquire(marker));
  return marker;
}

/* A device's default stream and its blocking streams wait for each other's earlier work. */
static void order_with_default(hipStream_t stream) {
  if (stream->non_blocking)
    return;
  for (GList *link = busy_streams; link; link = link->next) {
    hipStream_t other = link->data;
    if (other->device == stream->device && !other->non_blocking &&
        is_default(other) != is_default(stream))
      push(stream, await_marker, push_marker(other));
  }
}

void sim_stream_enqueue(hipStream_t stream, SimWork work, void *data) {
  order_with_default(stream);
  push(stream, work, data);
}

void sim_stream_run(hipStream_t stream) {
  while (!is_idle(stream))
    step(stream);
}

/* The newest stream goes first, so that a consumer which does not wait overtakes its producer. */
void sim_device_run(int device) {
  g_autoptr(GList) streams = g_list_copy(busy_streams);
  for (GList *link = streams; link; link = link->next) {
    if (sim_stream_device(link->data) == device)
      sim_stream_run(link->data);
  }
}

SimMarker *sim_marker_new(hipStream_t stream) {
  order_with_default(stream);
  return push_marker(stream);
}

void sim_marker_reach(SimMarker *marker) {
  while (marker->pending_on)
    step(marker->pending_on);
}

hipError_t sim_marker_poll(SimMarker *marker) {
  if (marker->pending_on && marker->polls++ < POLLS_BEFORE_PROGRESS)
    return hipErrorNotReady;
  sim_marker_reach(marker);
  return hipSuccess;
}

void sim_stream_await(hipStream_t stream, SimMarker *marker) {
  sim_stream_enqueue(stream, await_marker, g_rc_box_acquire(marker));
}

hipError_t hipStreamCreate(hipStream_t *stream) {
  return hipStreamCreateWithFlags(stream, 0);
}

hipError_t hipStreamCreateWithFlags(hipStream_t *stream, unsigned flags) {
  SIM_LOCKED;
  if (!stream || flags > hipStreamNonBlocking)
    return hipErrorInvalidValue;
  if (sim_device_count() == 0)
    return hipErrorNoDevice;
  if (sim_must_fail(HIPSIM_STREAM))
    return hipErrorOutOfMemory;
  sim_counters.live_streams++;
  *stream = g_new0(struct Stream, 1);
  (*stream)->device = sim_current_device();
  (*stream)->non_blocking = flags == hipStreamNonBlocking;
  sim_handle_add(*stream, SIM_STREAM);
  return hipSuccess;
}

hipError_t hipStreamDestroy(hipStream_t stream) {
  SIM_LOCKED;
  if (!sim_handle_is(stream, SIM_STREAM))
    return hipErrorInvalidHandle;
  sim_stream_run(stream);
  sim_handle_remove(stream);
  sim_counters.live_streams--;
  g_free(stream);
  return hipSuccess;
}

hipError_t hipStreamSynchronize(hipStream_t stream) {
  SIM_LOCKED;
  stream = sim_stream_resolve(stream);
  if (!stream)
    return hipErrorInvalidHandle;
  sim_counters.host_waits++;
  if (is_default(stream))
    order_with_default(stream);
  sim_stream_run(stream);
  return hipSuccess;
}

hipError_t hipDeviceSynchronize(void) {
  SIM_LOCKED;
  sim_counters.host_waits++;
  sim_device_run(sim_current_device());
  return hipSuccess;
}
