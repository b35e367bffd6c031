/* Tracks as a frame's analytics metadata. */
#pragma once

#include "track/tracker.h"

/* Puts a GstAnalyticsTrackingMtd for each reported track on the writable @frame, related to its
 * detection among @objects. An object that was not looked for is added, clipped to @visible. */
void hv_tracks_attach(const HvTracker *tracker, const GArray *objects, HvRect visible,
                      GstBuffer *frame);
