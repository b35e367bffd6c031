/* A video buffer's planes, as a job's device sees them. */
#pragma once

#include "device/job.h"
#include "picture.h"

/* What a buffer's caps and metas say, checked. */
typedef struct {
  GstVideoInfo info; /* with the size, strides and offsets of the buffer's whole picture */
  HvRect visible;    /* what a crop meta leaves */
} HvFrameLayout;

gboolean hv_frame_layout_init(HvFrameLayout *layout, const GstVideoInfo *negotiated,
                              GstBuffer *buffer, GError **error);

/* The size of a plane of @info, without padding. */
gsize hv_plane_row_bytes(const GstVideoInfo *info, guint plane);
guint hv_plane_rows(const GstVideoInfo *info, guint plane);

typedef struct {
  HvFrameLayout layout;
  HvPlanes planes;
  gint64 extent[3]; /* how many bytes can be read from each plane's first */
} HvFrame;

gboolean hv_frame_access(HvFrame *frame, HvJob *job, const GstVideoInfo *negotiated,
                         GstBuffer *buffer, HvAccess access, GError **error);

/* Narrows @frame to the size in its caps, for a copy that has only that. Where the caps give the
 * size after the crop, the crop is applied, and the result is TRUE. */
gboolean hv_frame_narrow(HvFrame *frame, const GstVideoInfo *negotiated);

/* Keeps @orientation that of the stream's frames, given each of its events. */
void hv_orientation_follow(GstVideoOrientationMethod *orientation, GstEvent *event);

/* For a frame that is to be held while more come. Takes @frame, and returns it, or a copy from
 * @allocator if its pool has only so many buffers. */
GstBuffer *hv_frame_release_pool(GstBuffer *frame, HvJob *job, GstAllocator *allocator,
                                 GError **error);
