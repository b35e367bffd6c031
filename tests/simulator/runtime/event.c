/* Events. Each recording is a marker of its own, so a wait keeps to the one that it was given. */
#include "runtime.h"

struct Event {
  SimMarker *marker; /* NULL until recorded, and then the event counts as complete */
  int device;
  bool timed;
};

hipError_t hipEventCreateWithFlags(hipEvent_t *event, unsigned flags) {
  SIM_LOCKED;
  if (!event || flags > (hipEventBlockingSync | hipEventDisableTiming))
    return hipErrorInvalidValue;
  if (sim_must_fail(HIPSIM_EVENT))
    return hipErrorOutOfMemory;
  *event = g_new0(struct Event, 1);
  (*event)->device = sim_current_device();
  (*event)->timed = !(flags & hipEventDisableTiming);
  sim_handle_add(*event, SIM_EVENT);
  return hipSuccess;
}

hipError_t hipEventDestroy(hipEvent_t event) {
  SIM_LOCKED;
  if (!sim_handle_is(event, SIM_EVENT))
    return hipErrorInvalidHandle;
  sim_handle_remove(event);
  g_clear_pointer(&event->marker, g_rc_box_release);
  g_free(event);
  return hipSuccess;
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
  SIM_LOCKED;
  stream = sim_stream_resolve(stream);
  if (!stream || !sim_handle_is(event, SIM_EVENT) || event->device != sim_stream_device(stream))
    return hipErrorInvalidHandle;
  if (sim_must_fail(HIPSIM_EVENT))
    return hipErrorOutOfMemory;
  g_clear_pointer(&event->marker, g_rc_box_release);
  event->marker = sim_marker_new(stream);
  return hipSuccess;
}

static hipError_t end_wait(void) {
  return sim_must_fail(HIPSIM_WAIT) ? hipErrorLaunchFailure : hipSuccess;
}

hipError_t hipEventSynchronize(hipEvent_t event) {
  SIM_LOCKED;
  if (!sim_handle_is(event, SIM_EVENT))
    return hipErrorInvalidHandle;
  sim_counters.host_waits++;
  if (event->marker)
    sim_marker_reach(event->marker);
  return end_wait();
}

hipError_t hipEventQuery(hipEvent_t event) {
  SIM_LOCKED;
  if (!sim_handle_is(event, SIM_EVENT))
    return hipErrorInvalidHandle;
  return (event->marker ? sim_marker_poll(event->marker) : hipSuccess) ?: end_wait();
}

hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned flags) {
  SIM_LOCKED;
  stream = sim_stream_resolve(stream);
  if (!stream || !sim_handle_is(event, SIM_EVENT))
    return hipErrorInvalidHandle;
  if (flags)
    return hipErrorInvalidValue;
  if (event->marker && event->marker->pending_on)
    sim_stream_await(stream, event->marker);
  return hipSuccess;
}

static bool has_time(hipEvent_t event) {
  return sim_handle_is(event, SIM_EVENT) && event->timed && event->marker;
}

hipError_t hipEventElapsedTime(float *milliseconds, hipEvent_t start, hipEvent_t stop) {
  SIM_LOCKED;
  if (!milliseconds)
    return hipErrorInvalidValue;
  if (!has_time(start) || !has_time(stop))
    return hipErrorInvalidHandle;
  if (start->marker->pending_on || stop->marker->pending_on)
    return hipErrorNotReady;
  *milliseconds = (float)(stop->marker->reached_at - start->marker->reached_at) / 1000;
  return hipSuccess;
}
