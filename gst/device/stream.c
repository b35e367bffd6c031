#include "device/stream.h"

#include <stdatomic.h>

struct HvStream {
  HvDevice *device;
  hipStream_t handle;
  gboolean is_own;
  GstMiniObject *owner;
  atomic_ullong queued, done;
};

HvStream *hv_stream_wrap(HvDevice *device, hipStream_t handle, GstMiniObject *owner) {
  HvStream *stream = g_atomic_rc_box_new0(HvStream);
  stream->device = device;
  stream->handle = handle;
  gst_mini_object_replace(&stream->owner, owner);
  return stream;
}

HvStream *hv_stream_new(HvDevice *device, GError **error) {
  hipStream_t handle;
  if (!hv_device_enter(device, error) ||
      !hv_device_check(device, device->runtime.StreamCreateWithFlags(&handle, hipStreamNonBlocking),
                       "create a stream", error))
    return NULL;
  HvStream *stream = hv_stream_wrap(device, handle, NULL);
  stream->is_own = TRUE;
  return stream;
}

HvStream *hv_stream_ref(HvStream *stream) {
  return g_atomic_rc_box_acquire(stream);
}

static void clear_stream(gpointer data) {
  HvStream *stream = data;
  gst_clear_mini_object(&stream->owner);
  if (stream->is_own && hv_device_enter(stream->device, NULL))
    HipStreamDestroy(stream->device->vendor, stream->handle);
}

void hv_stream_unref(HvStream *stream) {
  g_atomic_rc_box_release_full(stream, clear_stream);
}

hipStream_t hv_stream_handle(const HvStream *stream) {
  return stream->handle;
}

void hv_mark_set(HvMark *mark, HvStream *stream) {
  if (mark->stream != stream) {
    hv_mark_clear(mark);
    mark->stream = hv_stream_ref(stream);
  }
  mark->number = ++stream->queued;
}

void hv_mark_clear(HvMark *mark) {
  g_clear_pointer(&mark->stream, hv_stream_unref);
}

gboolean hv_mark_passed(const HvMark *mark) {
  return !mark->stream || mark->stream->done >= mark->number;
}

gboolean hv_fence_set(HvFence *fence, HvStream *stream, GError **error) {
  HvDevice *device = stream->device;
  hv_fence_clear(fence);
  /* Numbered first: every lower number then belongs to work that is queued before the event. */
  hv_mark_set(&fence->mark, stream);
  fence->event = g_async_queue_try_pop(device->spare_events);
  hipError_t code = hipSuccess;
  if (!fence->event)
    code = HipEventCreateWithFlags(device->vendor, &fence->event,
                                   hipEventBlockingSync | hipEventDisableTiming);
  if (code == hipSuccess)
    code = HipEventRecord(device->vendor, fence->event, stream->handle);
  if (code != hipSuccess)
    hv_fence_clear(fence);
  return hv_device_check(device, code, "record an event", error);
}

void hv_fence_clear(HvFence *fence) {
  if (fence->event)
    g_async_queue_push(fence->mark.stream->device->spare_events, g_steal_pointer(&fence->event));
  hv_mark_clear(&fence->mark);
}

static gboolean wait_for_event(const HvDevice *device, hipEvent_t event, gint64 spin_us,
                               GError **error) {
  gint64 deadline = g_get_monotonic_time() + spin_us;
  hipError_t code;
  while ((code = HipEventQuery(device->vendor, event)) == hipErrorNotReady &&
         g_get_monotonic_time() < deadline)
    g_thread_yield();
  if (code == hipErrorNotReady)
    code = HipEventSynchronize(device->vendor, event);
  return hv_device_check(device, code, "finish its work", error);
}

gboolean hv_fence_wait(HvFence *fence, gint64 spin_us, GError **error) {
  HvStream *stream = fence->mark.stream;
  gboolean ok =
      hv_mark_passed(&fence->mark) || wait_for_event(stream->device, fence->event, spin_us, error);
  unsigned long long done = 0;
  while (ok && stream && done < fence->mark.number &&
         !atomic_compare_exchange_weak(&stream->done, &done, fence->mark.number))
    continue;
  hv_fence_clear(fence);
  return ok;
}

gboolean hv_stream_wait(HvStream *stream, GError **error) {
  HvFence fence = {0};
  return hv_fence_set(&fence, stream, error) && hv_fence_wait(&fence, HV_BRIEF_SPIN_US, error);
}

gboolean hv_stream_follow_fence(HvStream *stream, const HvFence *fence, GError **error) {
  HvDevice *device = stream->device;
  return !fence->event ||
         hv_device_check(device, device->runtime.StreamWaitEvent(stream->handle, fence->event, 0),
                         "order its work", error);
}

gboolean hv_stream_follow(HvStream *stream, HvStream *leader, GError **error) {
  if (stream->handle == leader->handle)
    return TRUE;
  /* A stream waits for the record that an event has at the call, so the event is free after it. */
  HvFence fence = {0};
  gboolean ok =
      hv_fence_set(&fence, leader, error) && hv_stream_follow_fence(stream, &fence, error);
  hv_fence_clear(&fence);
  return ok;
}

gboolean hv_stream_follow_mark(HvStream *stream, const HvMark *mark, GError **error) {
  return hv_mark_passed(mark) || hv_stream_follow(stream, mark->stream, error);
}

gboolean hv_stream_copy(HvStream *stream, void *to, const void *from, gsize bytes, GError **error) {
  HvDevice *device = stream->device;
  return hv_device_check(
      device, device->runtime.MemcpyAsync(to, from, bytes, hipMemcpyDefault, stream->handle),
      "copy memory", error);
}
