#include "base/negotiation.h"

#define CLASS(self) HV_ELEMENT_CLASS(G_OBJECT_GET_CLASS(self))

GstCaps *hv_caps_either_way(const GstCaps *downstream, GstCaps *frames, GstCaps *payload,
                            gboolean frames_first) {
  if (!gst_caps_is_any(downstream)) {
    g_autoptr(GstCaps) tensors = gst_caps_new_empty_simple(HV_TENSOR_CAPS);
    if (!gst_caps_can_intersect(downstream, tensors)) {
      gst_caps_unref(payload);
      return frames;
    }
    frames_first = !hv_caps_are_payload(downstream);
  }
  return frames_first ? gst_caps_merge(frames, payload) : gst_caps_merge(payload, frames);
}

gboolean hv_answer_caps(HvElement *self, GstQuery *query) {
  GstCaps *filter;
  gst_query_parse_caps(query, &filter);
  g_autoptr(GstCaps) downstream = gst_pad_peer_query_caps(self->srcpad, NULL);
  g_autoptr(GstCaps) own = CLASS(self)->sink_caps(self, downstream);
  /* In our order, not the filter's: it says which way a tensor is to travel. */
  g_autoptr(GstCaps) result =
      filter ? gst_caps_intersect_full(own, filter, GST_CAPS_INTERSECT_FIRST) : gst_caps_ref(own);
  gst_query_set_caps_result(query, result);
  return TRUE;
}

gboolean hv_answer_accept_caps(GstPad *pad, GstQuery *query) {
  GstCaps *caps;
  gst_query_parse_accept_caps(query, &caps);
  g_autoptr(GstCaps) known = gst_pad_get_pad_template_caps(pad);
  gboolean accepted = FALSE;
  for (guint i = 0; i < gst_caps_get_size(known) && gst_caps_get_size(caps) > 0; i++)
    accepted |= gst_structure_has_name(gst_caps_get_structure(caps, 0),
                                       gst_structure_get_name(gst_caps_get_structure(known, i)));
  gst_query_set_accept_caps_result(query, accepted);
  return TRUE;
}

/* Offers pinned memory, so that what upstream writes on the host is uploaded without a copy. */
gboolean hv_answer_allocation(HvElement *self, GstQuery *query) {
  GstCaps *caps;
  gboolean needs_pool;
  GstVideoInfo info;
  gst_query_parse_allocation(query, &caps, &needs_pool);
  if (!caps)
    return FALSE;
  gboolean pinned = self->uploads && hv_caps_get_memory(caps) == HV_MEMORY_SYSTEM;
  if (pinned)
    gst_query_add_allocation_param(query, self->uploads, NULL);
  if (hv_caps_are_payload(caps) || !gst_video_info_from_caps(&info, caps))
    return TRUE;

  guint least = self->held + self->outlet.held + (pinned ? HV_UPLOAD_DEPTH : 0);
  g_autoptr(GstBufferPool) pool = pinned && needs_pool ? gst_video_buffer_pool_new() : NULL;
  if (pool) {
    GstStructure *config = gst_buffer_pool_get_config(pool);
    gst_buffer_pool_config_set_params(config, caps, info.size, least, 0);
    gst_buffer_pool_config_set_allocator(config, self->uploads, NULL);
    gst_buffer_pool_set_config(pool, config);
  }
  gst_query_add_allocation_pool(query, pool, info.size, least, 0);
  gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL);
  gst_query_add_allocation_meta(query, GST_VIDEO_CROP_META_API_TYPE, NULL);
  return TRUE;
}

/* The memory that the frames are in if downstream takes it, since that needs no copy. On
 * NVIDIA, HIP memory becomes CUDA memory without leaving the device. */
static GstCaps *choose_memory(const HvElement *self, const GstCaps *caps,
                              const GstCaps *downstream) {
  gboolean has_cuda = self->device && self->device->cuda;
  const struct {
    HvMemoryKind kind;
    gboolean possible;
  } ways[] = {{self->memory, TRUE},
              {HV_MEMORY_CUDA, has_cuda && self->memory == HV_MEMORY_HIP},
              {HV_MEMORY_SYSTEM, TRUE},
              {HV_MEMORY_HIP, self->device != NULL},
              {HV_MEMORY_CUDA, has_cuda}};
  for (guint i = 0; i < G_N_ELEMENTS(ways); i++) {
    if (ways[i].possible && hv_frame_caps_accepted(caps, ways[i].kind, downstream)) {
      GstCaps *chosen = gst_caps_copy(caps);
      hv_caps_set_memory(chosen, ways[i].kind);
      return chosen;
    }
  }
  return NULL;
}

/* Caps do not know 0 as a wildcard, so a fixed number of rows is offered as a varying one too. */
static GstCaps *choose_rows(const GstCaps *caps, GstCaps *downstream) {
  GValue varying = G_VALUE_INIT;
  GstStructure *other = gst_structure_copy(gst_caps_get_structure(caps, 0));
  hv_structure_set_dim(other, 0, g_value_init(&varying, G_TYPE_INT));
  g_autoptr(GstCaps) offered = gst_caps_merge_structure(gst_caps_copy(caps), other);
  g_autoptr(GstCaps) common =
      gst_caps_intersect_full(offered, downstream, GST_CAPS_INTERSECT_FIRST);
  return gst_caps_is_empty(common) ? NULL : gst_caps_fixate(g_steal_pointer(&common));
}

gboolean hv_event_follows_caps(GstEvent *event) {
  return GST_EVENT_IS_STICKY(event) && GST_EVENT_TYPE(event) > GST_EVENT_CAPS &&
         GST_EVENT_TYPE(event) != GST_EVENT_EOS;
}

static gboolean send_held_event(G_GNUC_UNUSED GstPad *pad, GstEvent **event, gpointer srcpad) {
  if (hv_event_follows_caps(*event))
    gst_pad_push_event(srcpad, gst_event_ref(*event));
  return TRUE;
}

static void set_caps(HvElement *self, GstCaps *caps) {
  g_autoptr(GstCaps) current = gst_pad_get_current_caps(self->srcpad);
  if (!current || !gst_caps_is_equal(current, caps))
    gst_pad_push_event(self->srcpad, gst_event_new_caps(caps));
  if (!current)
    gst_pad_sticky_events_foreach(self->sinkpad, send_held_event, self->srcpad);
  if (hv_caps_are_payload(caps))
    hv_outlet_clear(&self->outlet);
  else
    hv_outlet_update(&self->outlet, self->srcpad, caps, self->device, self->context.hip);
}

gboolean hv_pad_is_flushing(GstPad *pad) {
  GST_OBJECT_AUTO_LOCK(pad, locker);
  return GST_PAD_IS_FLUSHING(pad);
}

gboolean hv_negotiate(HvElement *self, GError **error) {
  if (!self->caps)
    return hv_fail(error, HV_ERROR_FORMAT,
                   "Buffers came without caps. Put those that describe them before this element, "
                   "such as tensor/strided,type=float32,dims=<1,1000>");
  self->memory = hv_caps_get_memory(self->caps);
  if (!hv_caps_are_payload(self->caps) && !hv_video_info_from_caps(&self->info, self->caps, error))
    return FALSE;
  g_autoptr(GstCaps) downstream = gst_pad_peer_query_caps(self->srcpad, NULL);
  g_autoptr(GstCaps) made = CLASS(self)->configure(self, self->caps, downstream, error);
  if (!made)
    return FALSE;
  g_autoptr(GstCaps) chosen = hv_caps_are_payload(made) ? choose_rows(made, downstream)
                                                        : choose_memory(self, made, downstream);
  if (!chosen) {
    g_autofree char *given = gst_caps_to_string(made), *taken = gst_caps_to_string(downstream);
    return hv_fail(error, HV_ERROR_FORMAT,
                   "This element gives %s, but downstream takes only %.600s", given, taken);
  }
  set_caps(self, chosen);
  /* A pad that is flushing drops caps, and upstream will not send them again. */
  return !hv_pad_is_flushing(self->srcpad);
}
