/* Classes and objects on a buffer, whichever element put them there. */
#pragma once

#include <gst/hipvision/prelude.h>

G_BEGIN_DECLS

/**
 * GstHipVisionClass:
 * @index: the model's number for it, or -1 if another plugin found it
 * @label: (nullable): its name, which lasts as long as the process
 * @score: its score
 * @row: the row of the tensor that it is for; 0 for an object's
 * @pts: the time of that row's frame
 *
 * What a classifier said.
 */
typedef struct {
  gint index;
  const gchar *label;
  gfloat score;
  guint row;
  GstClockTime pts;
} GstHipVisionClass;

/**
 * GstHipVisionObject:
 * @id: the id of its GstAnalyticsODMtd
 * @index: the model's number for its class, or -1 if another plugin found it
 * @label: (nullable): the name of its class, which lasts as long as the process
 * @score: its score
 * @x: the left of its box, in the pixels of the buffer, before any crop meta or orientation
 * @y: the top of its box
 * @width: the width of its box
 * @height: the height of its box
 * @is_tracked: whether it has a track
 * @track: the id of that track
 * @row: on a payload, the row that it was found in; 0 on a frame
 *
 * What a detector found.
 */
typedef struct {
  guint id;
  gint index;
  const gchar *label;
  gfloat score;
  gint x, y, width, height;
  gboolean is_tracked;
  guint64 track;
  guint row;
} GstHipVisionObject;

/**
 * gst_hip_vision_buffer_get_objects:
 * @buffer: a frame, or a tensor that has been through hipdetect
 * @count: (out): how many there are
 *
 * Returns: (array length=count) (transfer full) (nullable): the objects on it; free with g_free()
 */
GST_HIP_VISION_API GstHipVisionObject *gst_hip_vision_buffer_get_objects(GstBuffer *buffer,
                                                                         gsize *count);

/**
 * gst_hip_vision_buffer_get_classes:
 * @buffer: a frame, or a tensor that has been through hipclassify
 * @object: (nullable): one of its objects, or %NULL for the buffer as a whole
 * @count: (out): how many there are
 *
 * Returns: (array length=count) (transfer full) (nullable): the classes, row after row and the best
 *   first; free with g_free()
 */
GST_HIP_VISION_API GstHipVisionClass *
gst_hip_vision_buffer_get_classes(GstBuffer *buffer, const GstHipVisionObject *object,
                                  gsize *count);

/**
 * gst_hip_vision_buffer_is_skipped:
 * @buffer: a frame
 *
 * Returns: whether it was passed over, so that no model ran on it
 */
GST_HIP_VISION_API gboolean gst_hip_vision_buffer_is_skipped(GstBuffer *buffer);

G_END_DECLS
