/* Queues of device work, and the order between them.
 *
 * Work is numbered as it is queued. That costs no call to the driver, so memory can always note its
 * last use; an event is only recorded once another stream, or the host, depends on unfinished work.
 * Any thread may call, after hv_device_enter(). */
#pragma once

#include "device/device.h"

HvStream *hv_stream_new(HvDevice *device, GError **error);

/* Another library's stream, which a reference to @owner, if there is one, keeps alive. */
HvStream *hv_stream_wrap(HvDevice *device, hipStream_t handle, GstMiniObject *owner);

HvStream *hv_stream_ref(HvStream *stream);
void hv_stream_unref(HvStream *stream);
hipStream_t hv_stream_handle(const HvStream *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HvStream, hv_stream_unref)

/* A point in a stream's work. All zeros is a point that has been passed. */
typedef struct {
  HvStream *stream;
  guint64 number;
} HvMark;

/* Moves @mark behind all that has been queued on @stream so far. */
void hv_mark_set(HvMark *mark, HvStream *stream);
void hv_mark_clear(HvMark *mark);

/* Whether the host knows that the work before @mark is done. */
gboolean hv_mark_passed(const HvMark *mark);

/* Makes later work on @stream wait for all that is queued on @leader now, or for @mark. */
gboolean hv_stream_follow(HvStream *stream, HvStream *leader, GError **error);
gboolean hv_stream_follow_mark(HvStream *stream, const HvMark *mark, GError **error);

/* A mark that the host can wait for, without waiting for what is queued after it. */
typedef struct {
  HvMark mark;
  hipEvent_t event;
} HvFence;

gboolean hv_fence_set(HvFence *fence, HvStream *stream, GError **error);
void hv_fence_clear(HvFence *fence);

/* Makes later work on @stream wait for @fence, which may be clear. The fence's own stream need not
 * exist any more. */
gboolean hv_stream_follow_fence(HvStream *stream, const HvFence *fence, GError **error);

/* Polls for @spin_us, since waking from a sleep is slower than most kernels; then sleeps. Leaves
 * the fence clear. */
#define HV_BRIEF_SPIN_US 100
gboolean hv_fence_wait(HvFence *fence, gint64 spin_us, GError **error);

gboolean hv_stream_wait(HvStream *stream, GError **error);
gboolean hv_stream_copy(HvStream *stream, void *to, const void *from, gsize bytes, GError **error);
