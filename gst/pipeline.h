/* What an element does to the whole pipeline around it. */
#pragma once

#include <gst/gst.h>

/* Posts "hipvision: @text" as an information or a warning, once in @element's pipeline. */
void hv_announce(GstElement *element, GstMessageType type, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* An element's results since the bus was last seen to have been read. */
typedef struct {
  GstMessage *first; /* or NULL. It holds a reference to the element */
  guint64 count;
  guint32 oldest; /* the number of the first message on the bus then */
  GstClockTime since;
} HvBacklog;

void hv_backlog_clear(HvBacklog *backlog);

/* Posts @result, which it takes, as an element message; unless so many have piled up, for so long,
 * that nobody reads the bus. */
void hv_post_result(GstElement *element, HvBacklog *backlog, GstStructure *result);

/* The outermost bin around @object, or else itself. The caller owns the reference. */
GstObject *hv_top_parent(gpointer object);

/* For a @sink that does not preroll, before it takes the end. GstBin passes that on only if the
 * last state change that it finished posting was to PLAYING; and the one to PAUSED, from
 * decodebin's thread, can finish later. */
void hv_repeat_playing(GstElement *sink);
