/* One camera's way through a shared session: decides which of its frames are run, holds them
 * meanwhile, and lets them out in order. Any thread may call. Reference counted. */
#pragma once

#include "inference/session.h"

typedef struct HvLane HvLane;

HvLane *hv_lane_new(void);
HvLane *hv_lane_ref(HvLane *lane);
void hv_lane_unref(HvLane *lane);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HvLane, hv_lane_unref)

/* One frame in every @interval is run. Of a @live source, none is while the model lags behind. */
void hv_lane_set_interval(HvLane *lane, guint interval);
void hv_lane_set_live(HvLane *lane, gboolean live);

/* Whether the next frame is to be run. Ask again with @counted for a frame let in earlier. */
gboolean hv_lane_admit(HvLane *lane, gboolean counted);

typedef struct {
  GstMiniObject *object; /* a buffer or an event */
  HvRequest *request;    /* that it waits for, or NULL */
} HvLaneItem;

/* Takes @item, after waiting until fewer than @depth requests are in the lane. Returns the last
 * flow from downstream; GST_FLOW_FLUSHING or GST_FLOW_ERROR with @item dropped. */
GstFlowReturn hv_lane_put(HvLane *lane, HvLaneItem item, guint depth, gboolean *queued);

/* An HvClientCallback. */
void hv_lane_complete(gpointer lane, HvRequest *request, const GError *error);

/* Waits for the first item to be ready. The caller owns it, and then reports how pushing it went.
 * Fails when interrupted, and with an error when the session has failed. */
gboolean hv_lane_take(HvLane *lane, HvLaneItem *item, GError **error);
void hv_lane_pushed(HvLane *lane, GstFlowReturn flow);

gboolean hv_lane_is_empty(HvLane *lane);

/* Waits until all has been pushed. Returns the last flow, which no later buffer is then told. */
GstFlowReturn hv_lane_drain(HvLane *lane);

/* Makes every wait return until the reset, which drops the items. Tags and the like among them are
 * stored on @heir, unless that is NULL. */
void hv_lane_interrupt(HvLane *lane);
gboolean hv_lane_is_interrupted(HvLane *lane);
void hv_lane_reset(HvLane *lane, GstPad *heir);

typedef struct {
  guint64 skipped, overloaded; /* frames not run: all, and those for lack of time */
  GstClockTime latency,
      max_latency; /* from a request's arrival to its results: mean and greatest */
} HvLaneStats;

HvLaneStats hv_lane_stats(HvLane *lane);
void hv_lane_clear_stats(HvLane *lane);
