#include "pipeline.h"

#define MOST_UNREAD 10000
#define LONGEST_UNREAD (60 * GST_SECOND)

GstObject *hv_top_parent(gpointer object) {
  GstObject *top = gst_object_ref(object);
  for (GstObject *parent; (parent = gst_object_get_parent(top)); top = parent)
    gst_object_unref(top);
  return top;
}

void hv_announce(GstElement *element, GstMessageType type, const char *format, ...) {
  va_list args;
  va_start(args, format);
  g_autofree char *text = g_strdup_vprintf(format, args);
  va_end(args);
  g_autofree char *message = g_strconcat("hipvision: ", text, NULL);

  g_autoptr(GstObject) top = hv_top_parent(element);
  if (!g_object_replace_data(G_OBJECT(top), message, NULL, GINT_TO_POINTER(TRUE), NULL, NULL))
    return;
  /* Of an INFO, gst-launch-1.0 prints the debugging text alone. */
  char *debug = type == GST_MESSAGE_INFO ? g_strdup(message) : NULL;
  gst_element_message_full(element, type, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
                           g_steal_pointer(&message), debug, __FILE__, GST_FUNCTION, __LINE__);
}

static guint32 oldest_on_bus(GstElement *element) {
  g_autoptr(GstObject) top = hv_top_parent(element);
  g_autoptr(GstBus) bus = gst_element_get_bus(GST_ELEMENT(top));
  g_autoptr(GstMessage) message = bus ? gst_bus_peek(bus) : NULL;
  return message ? GST_MESSAGE_SEQNUM(message) : GST_SEQNUM_INVALID;
}

void hv_backlog_clear(HvBacklog *backlog) {
  gst_clear_message(&backlog->first);
}

/* A synchronous handler may take the results, and leave other messages on the bus for good. */
static gboolean bus_is_abandoned(GstElement *element, HvBacklog *backlog, GstMessage *next) {
  backlog->count++;
  if (backlog->first && backlog->count <= MOST_UNREAD)
    return FALSE;
  g_autoptr(GstClock) clock = gst_system_clock_obtain();
  GstClockTime now = gst_clock_get_internal_time(clock);
  guint32 oldest = oldest_on_bus(element);
  if (!backlog->first || GST_MINI_OBJECT_REFCOUNT_VALUE(backlog->first) == 1 ||
      oldest == GST_SEQNUM_INVALID || oldest != backlog->oldest) {
    hv_backlog_clear(backlog);
    *backlog = (HvBacklog){gst_message_ref(next), 1, oldest, now};
  }
  return now - backlog->since >= LONGEST_UNREAD;
}

void hv_post_result(GstElement *element, HvBacklog *backlog, GstStructure *result) {
  g_autoptr(GstMessage) message = gst_message_new_element(GST_OBJECT(element), result);
  if (bus_is_abandoned(element, backlog, message))
    hv_announce(element, GST_MESSAGE_WARNING,
                "nothing has taken a message off the bus for a minute, so results are not posted "
                "until something does. They still travel on the buffers");
  else
    gst_element_post_message(element, g_steal_pointer(&message));
}

void hv_repeat_playing(GstElement *sink) {
  g_autoptr(GstObject) top = hv_top_parent(sink);
  GST_OBJECT_LOCK(top);
  gboolean plays =
      GST_STATE(top) == GST_STATE_PLAYING && GST_STATE_PENDING(top) == GST_STATE_VOID_PENDING;
  GST_OBJECT_UNLOCK(top);
  if (plays)
    gst_element_post_message(
        GST_ELEMENT(top), gst_message_new_state_changed(top, GST_STATE_PLAYING, GST_STATE_PLAYING,
                                                        GST_STATE_VOID_PENDING));
}
