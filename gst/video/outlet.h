/* Frames on their way out of an element, in the memory and the layout that downstream can read. */
#pragma once

#include "video/format.h"
#include "video/frame.h"

typedef struct {
  GstVideoInfo info;
  HvMemoryKind memory;
  gboolean reads_strides, reads_crop; /* whether downstream knows these metas */
  guint held;                         /* how many frames downstream keeps */
  /* private */
  GstCaps *caps;
  GstHipDevice *hip;
  GstCudaContext *cuda;
  GstAllocator *allocator;
  GstBufferPool *pool;
} HvOutlet;

/* For the @caps that have been set on @pad. @hip is the element's device, or NULL. The pools are
 * kept while the caps stay the same. */
void hv_outlet_update(HvOutlet *outlet, GstPad *pad, GstCaps *caps, HvDevice *device,
                      GstHipDevice *hip);
void hv_outlet_clear(HvOutlet *outlet);

/* Whether downstream can read @frame as it is. It came with caps of the kind @memory. */
gboolean hv_outlet_passes(const HvOutlet *outlet, GstBuffer *frame, HvMemoryKind memory);

/* A frame to write into, with the times, flags and metas of @model. If the crop has been @applied,
 * its meta is left out, and boxes count from its corner. */
GstBuffer *hv_outlet_new_frame(HvOutlet *outlet, GstBuffer *model, gboolean applied,
                               GError **error);

/* Copies @frame into a new one. @job is a whole piece of work here. */
GstBuffer *hv_outlet_copy(HvOutlet *outlet, HvJob *job, GstBuffer *frame, GError **error);
