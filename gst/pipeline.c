#include "pipeline.h"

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
