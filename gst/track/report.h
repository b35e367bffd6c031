/* Tracks as a frame's analytics metadata. */
#pragma once

#include "track/tracker.h"

/* Prepares the writable @frame for the tracks. That may change the ids of its objects, so it comes
 * before they are collected. */
void hv_tracker_make_room(const HvTracker *tracker, GstBuffer *frame);

/* Puts a GstAnalyticsTrackingMtd for each reported track on the writable @frame, related to its
 * detection among @objects. An object that was not looked for is added, clipped to @visible. */
void hv_tracker_report(const HvTracker *tracker, const GArray *objects, HvRect visible,
                       GstBuffer *frame);
