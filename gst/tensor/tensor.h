/* Tensors in buffers. These functions hide whether one is the payload or rides on the frame. */
#pragma once

#include "model/model.h"
#include "video/geometry.h"

/* Where a row of a tensor came from. */
typedef struct {
  GstClockTime pts;
  HvPlacement placement;
  gboolean is_object; /* whether the region is an object's */
  guint object;       /* the id of its GstAnalyticsODMtd */
} HvRow;

/* What follows a tensor through the elements. Every part may be missing. */
typedef struct {
  GBytes *rows;              /* of HvRow */
  HvModel *model;            /* that put it out */
  const HvModelPort *output; /* of that model */
  gconstpointer admitted_by; /* the lane that has counted this frame already */
} HvOrigin;

typedef struct {
  HvShape shape; /* with no dimension free */
  GstBuffer *data;
  HvOrigin origin;
} HvTensor;

/* One end of an element, as negotiated. */
typedef struct {
  gboolean on_frame;
  HvPort port;
} HvTensorLink;

gboolean hv_tensor_link_init(HvTensorLink *link, const GstCaps *caps, const char *id,
                             GError **error);

/* Fills in @tensor with what @buffer lends it. Its data is NULL on a frame that was skipped, or
 * that has no region. */
gboolean hv_tensor_peek(const HvTensorLink *link, GstBuffer *buffer, HvTensor *tensor,
                        GError **error);

/* The origin of row @index, or NULL. */
const HvRow *hv_tensor_row(const HvTensor *tensor, gint64 index);

/* A new buffer from @pool for a tensor of @shape, which remembers that and @origin. */
GstBuffer *hv_tensor_new_data(GstAllocator *pool, const HvShape *shape, const HvOrigin *origin);

/* Takes @buffer, and returns a writable frame without the tensor @id. */
GstBuffer *hv_tensor_remove(GstBuffer *buffer, GQuark id);

/* Takes @buffer, and returns the event that stands for it as a payload, or NULL without a time. */
GstEvent *hv_tensor_leave_gap(GstBuffer *buffer);

/* Takes @buffer and @data, from hv_tensor_new_data(), and returns what is to be pushed: the frame
 * with the data on it, or the data with the buffer's times and flags. */
GstBuffer *hv_tensor_attach(gboolean on_frame, GstBuffer *buffer, const HvPort *port,
                            GstBuffer *data);
