/* The base of every element that computes. It owns the pads, the device, negotiation, the frames'
 * memory and the posting of errors; an element is its properties and what it does with a buffer. */
#pragma once

#include "base/context.h"
#include "base/properties.h"
#include "error.h"
#include "pipeline.h"
#include "tensor/caps.h"
#include "tensor/tensor.h"
#include "video/outlet.h"

typedef struct {
  GstElement parent;
  GstPad *sinkpad, *srcpad;
  HvContext context;

  /* The streaming thread's, from READY to PAUSED on: */
  HvDevice *device;
  HvJob job, host_job;
  GstVideoInfo info;   /* of the frames that come in */
  HvMemoryKind memory; /* likewise */
  HvOutlet outlet;     /* for those that go out */
  guint held;          /* how many buffers the element needs at a time, beyond one */

  /* private */
  GstCaps *caps;
  GstFlowReturn negotiation; /* how the last went; flushing if it is still to be done */
  GstSegment segment;
  GstAllocator *uploads;
  guint64 invalid_rows;
  HvBacklog backlog;
  GstClockTime latency; /* under the object lock */
} HvElement;

/* A function that fails sets its error, which the base posts. configure and process are needed. */
typedef struct {
  GstElementClass parent;

  /* What may come in, the preferred first, given what @downstream takes. Any thread may call.
   * By default it is the frames that downstream takes. */
  GstCaps *(*sink_caps)(HvElement *self, GstCaps *downstream);

  /* Prepares for @caps and the properties, whenever either or downstream has changed. Returns the
   * caps to go out, whose kind of memory the base then chooses. NULL with no error: interrupted. */
  GstCaps *(*configure)(HvElement *self, GstCaps *caps, GstCaps *downstream, GError **error);

  /* Takes @buffer, and pushes what comes of it. */
  GstFlowReturn (*process)(HvElement *self, GstBuffer *buffer, GError **error);

  gboolean (*start)(HvElement *self, GError **error);
  void (*stop)(HvElement *self);

  /* For an element that holds buffers back. drain pushes them. At a flush, interrupt, from any
   * thread, makes every wait return; reset then drops them and lets work go on. */
  GstFlowReturn (*drain)(HvElement *self, GError **error);
  void (*interrupt)(HvElement *self);
  void (*reset)(HvElement *self);

  /* The next frame does not continue the last: after a flush, or in a new stream or segment. */
  void (*cut)(HvElement *self);

  /* Sees each serialized event but caps. Returns TRUE if it took it, to push it later. */
  gboolean (*event)(HvElement *self, GstEvent *event);

  /* Sees what hiptensorconvert asks of models. Without it, the question goes no further. */
  gboolean (*custom_query)(HvElement *self, GstQuery *query);

  /* Sees each custom query on its way upstream. Any thread may call. */
  void (*upstream_query)(HvElement *self, GstQuery *query);
} HvElementClass;

GType hv_element_get_type(void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HvElement, gst_object_unref)

#define HV_ELEMENT(object) ((HvElement *)(object))
#define HV_ELEMENT_CLASS(klass) ((HvElementClass *)(klass))

/* Sets the metadata and adds the pads. Without @payloads, the element takes frames only. */
void hv_element_class_describe(gpointer klass, const char *name, const char *category,
                               const char *description, gboolean payloads);

/* For sink_caps: @frames and @payload, which it takes, as far as @downstream takes each way and in
 * its order. Where it takes anything, the payload is first unless @frames_first. */
GstCaps *hv_caps_either_way(const GstCaps *downstream, GstCaps *frames, GstCaps *payload,
                            gboolean frames_first);

/* Pushes a payload, or a frame that came in: as it is if downstream can read it, or else a copy. */
GstFlowReturn hv_element_push(HvElement *self, GstBuffer *buffer, GError **error);

/* Calls drain, and posts its error. */
GstFlowReturn hv_element_drain(HvElement *self);

/* Drops @buffer, for process to return after a failure. */
GstFlowReturn hv_element_refuse(GstBuffer *buffer);

/* Takes @error. */
void hv_element_post_error(GstElement *element, GError *error);

/* From the streaming thread. Takes @result. */
void hv_element_post_result(HvElement *self, GstStructure *result);

void hv_element_set_latency(HvElement *self, GstClockTime latency);

/* The property "tensor", and the link to the tensor that it names, for any reader of tensors. */
void hv_element_class_choose_tensor(gpointer klass);
gboolean hv_element_link_tensor(HvElement *self, const GstCaps *caps, HvTensorLink *link,
                                GError **error);

/* The property invalid-rows, and a warning, "N rows @what", whenever the count has doubled. */
void hv_element_class_count_invalid_rows(gpointer klass);
void hv_element_add_invalid_rows(HvElement *self, guint64 count, const char *what);
