#include "base/element.h"

#include "base/negotiation.h"
#include "inference/wish.h"

G_DEFINE_ABSTRACT_TYPE(HvElement, hv_element, GST_TYPE_ELEMENT)

#define CLASS(self) HV_ELEMENT_CLASS(G_OBJECT_GET_CLASS(self))

void hv_element_post_error(GstElement *element, GError *error) {
  gst_element_message_full(element, GST_MESSAGE_ERROR, error->domain, error->code,
                           g_strdup(error->message), NULL, __FILE__, GST_FUNCTION, __LINE__);
  g_error_free(error);
}

void hv_element_post_result(HvElement *self, GstStructure *result) {
  hv_post_result(GST_ELEMENT(self), &self->backlog, result);
}

static GstFlowReturn report(HvElement *self, GstFlowReturn flow, GError *error) {
  if (!error)
    return flow;
  hv_element_post_error(GST_ELEMENT(self), error);
  return GST_FLOW_ERROR;
}

GstFlowReturn hv_element_refuse(GstBuffer *buffer) {
  gst_buffer_unref(buffer);
  return GST_FLOW_ERROR;
}

GstFlowReturn hv_element_push(HvElement *self, GstBuffer *buffer, GError **error) {
  if (!self->outlet.caps || hv_outlet_passes(&self->outlet, buffer, self->memory))
    return gst_pad_push(self->srcpad, buffer);
  gboolean on_host = self->memory == HV_MEMORY_SYSTEM && self->outlet.memory == HV_MEMORY_SYSTEM;
  GstBuffer *copy =
      hv_outlet_copy(&self->outlet, on_host ? &self->host_job : &self->job, buffer, error);
  gst_buffer_unref(buffer);
  return copy ? gst_pad_push(self->srcpad, copy) : GST_FLOW_ERROR;
}

GstFlowReturn hv_element_drain(HvElement *self) {
  GError *error = NULL;
  GstFlowReturn flow = CLASS(self)->drain ? CLASS(self)->drain(self, &error) : GST_FLOW_OK;
  return report(self, flow, error);
}

static GstFlowReturn renegotiate(HvElement *self) {
  GError *error = NULL;
  gboolean drained = hv_element_drain(self) != GST_FLOW_FLUSHING;
  gst_pad_check_reconfigure(self->srcpad);
  GstFlowReturn flow = drained && hv_negotiate(self, &error) ? GST_FLOW_OK : GST_FLOW_FLUSHING;
  return self->negotiation = report(self, flow, error);
}

static GstFlowReturn chain(G_GNUC_UNUSED GstPad *pad, GstObject *parent, GstBuffer *buffer) {
  HvElement *self = HV_ELEMENT(parent);
  GstFlowReturn flow = self->negotiation;
  if (flow == GST_FLOW_FLUSHING || gst_pad_needs_reconfigure(self->srcpad))
    flow = renegotiate(self);
  if (flow != GST_FLOW_OK) {
    gst_buffer_unref(buffer);
    return flow;
  }
  if (self->segment.format == GST_FORMAT_TIME && gst_object_has_active_control_bindings(parent)) {
    GstClockTime time =
        gst_segment_to_stream_time(&self->segment, GST_FORMAT_TIME, GST_BUFFER_PTS(buffer));
    if (GST_CLOCK_TIME_IS_VALID(time))
      gst_object_sync_values(parent, time);
  }
  GError *error = NULL;
  flow = CLASS(self)->process(self, buffer, &error);
  return report(self, flow, error);
}

static void finish_stream(HvElement *self) {
  GError *error = NULL;
  GstFlowReturn flow = hv_element_drain(self);
  /* Nobody upstream is left to report these. */
  if (flow == GST_FLOW_NOT_NEGOTIATED || flow == GST_FLOW_NOT_LINKED)
    GST_ELEMENT_FLOW_ERROR(self, flow);
  else if (flow == GST_FLOW_OK && !hv_job_finish(&self->job, &error))
    report(self, flow, error);
}

static void cut(HvElement *self) {
  if (CLASS(self)->cut)
    CLASS(self)->cut(self);
}

/* A segment that is only sent again continues the stream. */
static gboolean changes_segment(HvElement *self, GstEvent *event) {
  GstSegment before = self->segment;
  gst_event_copy_segment(event, &self->segment);
  return !gst_segment_is_equal(&before, &self->segment);
}

static gboolean handle_event(GstPad *pad, GstObject *parent, GstEvent *event) {
  HvElement *self = HV_ELEMENT(parent);
  HvElementClass *klass = CLASS(self);
  GstCaps *caps;
  gboolean result;
  switch (GST_EVENT_TYPE(event)) {
  case GST_EVENT_FLUSH_START:
    result = gst_pad_event_default(pad, parent, event);
    if (klass->interrupt)
      klass->interrupt(self);
    return result;
  case GST_EVENT_FLUSH_STOP:
    if (klass->interrupt)
      klass->interrupt(self);
    result = gst_pad_event_default(pad, parent, event);
    if (klass->reset)
      klass->reset(self);
    cut(self);
    return result;
  case GST_EVENT_CAPS:
    /* A failure has been posted with its cause, and the next buffer stops the stream. */
    gst_event_parse_caps(event, &caps);
    if (!self->caps || !gst_caps_is_equal(caps, self->caps)) {
      gst_caps_replace(&self->caps, caps);
      renegotiate(self);
    }
    gst_event_unref(event);
    return TRUE;
  case GST_EVENT_EOS:
    finish_stream(self);
    return gst_pad_event_default(pad, parent, event);
  case GST_EVENT_SEGMENT:
  case GST_EVENT_STREAM_START:
    hv_element_drain(self);
    if (GST_EVENT_TYPE(event) == GST_EVENT_STREAM_START || changes_segment(self, event))
      cut(self);
    break;
  case GST_EVENT_SEGMENT_DONE:
    hv_element_drain(self);
    break;
  default:
    break;
  }
  if (GST_EVENT_IS_SERIALIZED(event) && klass->event && klass->event(self, event))
    return TRUE;
  if (hv_event_follows_caps(event) && !gst_pad_has_current_caps(self->srcpad)) {
    gst_event_unref(event);
    return TRUE;
  }
  return gst_pad_event_default(pad, parent, event);
}

/* An event that met a flush or a stop is no error, and upstream sends a sticky one again. */
static GstFlowReturn sink_event(GstPad *pad, GstObject *parent, GstEvent *event) {
  gboolean is_sticky = GST_EVENT_IS_STICKY(event), handled = handle_event(pad, parent, event);
  if ((is_sticky || !handled) && hv_pad_is_flushing(HV_ELEMENT(parent)->srcpad))
    return GST_FLOW_FLUSHING;
  return handled ? GST_FLOW_OK : GST_FLOW_ERROR;
}

static gboolean sink_query(GstPad *pad, GstObject *parent, GstQuery *query) {
  HvElement *self = HV_ELEMENT(parent);
  /* A pad refuses buffers and events once the element has stopped, but not queries. */
  if (GST_QUERY_IS_SERIALIZED(query) && hv_pad_is_flushing(pad))
    return FALSE;
  switch (GST_QUERY_TYPE(query)) {
  case GST_QUERY_CAPS:
    return hv_answer_caps(self, query);
  case GST_QUERY_ACCEPT_CAPS:
    /* So that what is wrong with them gets an error that names it, rather than "not-negotiated". */
    return hv_answer_accept_caps(pad, query);
  case GST_QUERY_ALLOCATION:
    return hv_answer_allocation(self, query);
  case GST_QUERY_CONTEXT:
    return hv_context_answer(&self->context, query) || gst_pad_query_default(pad, parent, query);
  case GST_QUERY_DRAIN:
    hv_element_drain(self);
    return gst_pad_query_default(pad, parent, query);
  case GST_QUERY_CUSTOM:
    if (gst_structure_has_name(gst_query_get_structure(query), HV_WISH_QUERY))
      return CLASS(self)->custom_query && CLASS(self)->custom_query(self, query);
    G_GNUC_FALLTHROUGH;
  default:
    return gst_pad_query_default(pad, parent, query);
  }
}

static gboolean src_query(GstPad *pad, GstObject *parent, GstQuery *query) {
  HvElement *self = HV_ELEMENT(parent);
  if (GST_QUERY_TYPE(query) == GST_QUERY_CONTEXT && hv_context_answer(&self->context, query))
    return TRUE;
  if (GST_QUERY_TYPE(query) == GST_QUERY_CUSTOM && CLASS(self)->upstream_query)
    CLASS(self)->upstream_query(self, query);
  if (!gst_pad_query_default(pad, parent, query))
    return FALSE;
  if (GST_QUERY_TYPE(query) == GST_QUERY_LATENCY) {
    gboolean live;
    GstClockTime min, max;
    gst_query_parse_latency(query, &live, &min, &max);
    GST_OBJECT_AUTO_LOCK(self, locker);
    gst_query_set_latency(query, live, min + self->latency,
                          GST_CLOCK_TIME_IS_VALID(max) ? max + self->latency : max);
  }
  return TRUE;
}

void hv_element_set_latency(HvElement *self, GstClockTime latency) {
  GST_OBJECT_LOCK(self);
  gboolean changed = latency != self->latency;
  self->latency = latency;
  GST_OBJECT_UNLOCK(self);
  if (changed)
    gst_element_post_message(GST_ELEMENT(self), gst_message_new_latency(GST_OBJECT(self)));
}

void hv_element_class_choose_tensor(gpointer klass) {
  hv_properties_install(
      klass,
      g_param_spec_string("tensor", "Tensor",
                          "The id of the tensor to read, where a frame has several", NULL,
                          HV_PARAM_PLAYING),
      NULL);
}

gboolean hv_element_link_tensor(HvElement *self, const GstCaps *caps, HvTensorLink *link,
                                GError **error) {
  g_autofree char *id = NULL;
  g_object_get(self, "tensor", &id, NULL);
  return hv_tensor_link_init(link, caps, id, error);
}

void hv_element_class_count_invalid_rows(gpointer klass) {
  hv_properties_install(klass,
                        g_param_spec_uint64("invalid-rows", "Invalid rows",
                                            "How many rows had values that give no result", 0,
                                            G_MAXUINT64, 0, HV_PARAM_READ_ONLY),
                        NULL);
}

void hv_element_add_invalid_rows(HvElement *self, guint64 count, const char *what) {
  guint64 before = self->invalid_rows, total = self->invalid_rows += count;
  if (count == 0)
    return;
  GValue value = G_VALUE_INIT;
  g_value_set_uint64(g_value_init(&value, G_TYPE_UINT64), total);
  hv_property_store(self, "invalid-rows", &value);
  if ((before ^ total) > before)
    GST_ELEMENT_WARNING_WITH_DETAILS(
        self, STREAM, FAILED,
        ("%" G_GUINT64_FORMAT " row%s so far %s", total, total == 1 ? "" : "s", what), (NULL),
        ("count", G_TYPE_UINT64, total, NULL));
}

static void stop(HvElement *self) {
  if (CLASS(self)->stop)
    CLASS(self)->stop(self);
  hv_backlog_clear(&self->backlog);
  hv_outlet_clear(&self->outlet);
  hv_job_clear(&self->job);
  hv_job_clear(&self->host_job);
  gst_clear_object(&self->uploads);
  gst_clear_caps(&self->caps);
}

static gboolean start(HvElement *self, GError **error) {
  self->device = self->context.device;
  self->negotiation = GST_FLOW_FLUSHING;
  self->uploads = self->device ? hv_pool_new_for(self, self->device, HV_UPLOAD_DEPTH) : NULL;
  gst_segment_init(&self->segment, GST_FORMAT_UNDEFINED);
  if (hv_job_init(&self->job, self->device, error) && hv_job_init(&self->host_job, NULL, error) &&
      (!CLASS(self)->start || CLASS(self)->start(self, error)))
    return TRUE;
  stop(self);
  return FALSE;
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition) {
  HvElement *self = HV_ELEMENT(element);
  GError *error = NULL;
  if ((transition == GST_STATE_CHANGE_NULL_TO_READY && !hv_context_open(&self->context, &error)) ||
      (transition == GST_STATE_CHANGE_READY_TO_PAUSED && !start(self, &error))) {
    hv_element_post_error(element, error);
    return GST_STATE_CHANGE_FAILURE;
  }
  GstStateChangeReturn result =
      GST_ELEMENT_CLASS(hv_element_parent_class)->change_state(element, transition);
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY)
    stop(self);
  else if (transition == GST_STATE_CHANGE_READY_TO_NULL)
    hv_context_close(&self->context);
  return result;
}

static void set_context(GstElement *element, GstContext *context) {
  hv_context_set(&HV_ELEMENT(element)->context, context);
  GST_ELEMENT_CLASS(hv_element_parent_class)->set_context(element, context);
}

/* Controllable properties are read for each buffer, and the others when the element configures. */
static void notify(GObject *object, GParamSpec *spec) {
  if (spec->flags & GST_PARAM_MUTABLE_PLAYING && !(spec->flags & GST_PARAM_CONTROLLABLE))
    gst_pad_mark_reconfigure(HV_ELEMENT(object)->srcpad);
}

static void constructed(GObject *object) {
  HvElement *self = HV_ELEMENT(object);
  GstElement *element = GST_ELEMENT(object);
  G_OBJECT_CLASS(hv_element_parent_class)->constructed(object);
  self->sinkpad = gst_pad_new_from_template(gst_element_get_pad_template(element, "sink"), "sink");
  self->srcpad = gst_pad_new_from_template(gst_element_get_pad_template(element, "src"), "src");
  gst_pad_set_chain_function(self->sinkpad, chain);
  gst_pad_set_event_full_function(self->sinkpad, sink_event);
  gst_pad_set_query_function(self->sinkpad, sink_query);
  gst_pad_set_query_function(self->srcpad, src_query);
  gst_element_add_pad(element, self->sinkpad);
  gst_element_add_pad(element, self->srcpad);
}

static void finalize(GObject *object) {
  hv_context_clear(&HV_ELEMENT(object)->context);
  G_OBJECT_CLASS(hv_element_parent_class)->finalize(object);
}

void hv_element_class_describe(gpointer klass, const char *name, const char *category,
                               const char *description, gboolean payloads) {
  g_autoptr(GstCaps) frames = hv_frame_caps();
  g_autoptr(GstCaps) both =
      gst_caps_merge(hv_frame_caps(), gst_caps_new_empty_simple(HV_TENSOR_CAPS));
  gst_element_class_set_static_metadata(klass, name, category, description, HV_AUTHORS);
  gst_element_class_add_pad_template(
      klass, gst_pad_template_new("sink", GST_PAD_SINK, GST_PAD_ALWAYS, payloads ? both : frames));
  gst_element_class_add_pad_template(
      klass, gst_pad_template_new("src", GST_PAD_SRC, GST_PAD_ALWAYS, both));
}

static GstCaps *sink_caps(G_GNUC_UNUSED HvElement *self, GstCaps *downstream) {
  return hv_frame_caps_for(downstream, TRUE);
}

static void hv_element_class_init(HvElementClass *klass) {
  klass->sink_caps = sink_caps;
  G_OBJECT_CLASS(klass)->constructed = constructed;
  G_OBJECT_CLASS(klass)->finalize = finalize;
  G_OBJECT_CLASS(klass)->notify = notify;
  GST_ELEMENT_CLASS(klass)->change_state = change_state;
  GST_ELEMENT_CLASS(klass)->set_context = set_context;
  hv_context_install_properties(klass);
}

static void hv_element_init(HvElement *self) {
  hv_context_init(&self->context, GST_ELEMENT(self));
}
