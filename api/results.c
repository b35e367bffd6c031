#include <gst/hipvision/results.h>

#include "results/marks.h"
#include "results/objects.h"

GstHipVisionObject *gst_hip_vision_buffer_get_objects(GstBuffer *buffer, gsize *count) {
  g_autoptr(GArray) found = hv_objects_collect(buffer);
  GstHipVisionObject *objects = g_new(GstHipVisionObject, found->len);
  for (guint i = 0; i < found->len; i++) {
    const HvObject *own = &g_array_index(found, HvObject, i);
    objects[i] = (GstHipVisionObject){.id = own->id,
                                      .index = own->class.index,
                                      .label = g_quark_to_string(own->class.label),
                                      .score = own->class.score,
                                      .x = own->box.x,
                                      .y = own->box.y,
                                      .width = own->box.width,
                                      .height = own->box.height,
                                      .is_tracked = own->is_tracked,
                                      .track = own->track,
                                      .row = own->row};
  }
  *count = found->len;
  return objects;
}

/* The whole buffer's classes start with hipclassify's, row after row. */
static void number_rows(GstBuffer *buffer, GstHipVisionClass *classes, gsize count) {
  GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta(buffer);
  gpointer state = NULL;
  gsize next = 0;
  for (HvClasses own; meta && hv_classes_iterate(meta, &state, &own);) {
    for (guint r = 0; r < own.n_rows; r++) {
      for (guint i = 0; i < own.rows[r].count && next < count; i++, next++) {
        classes[next].row = r;
        classes[next].pts = own.rows[r].pts;
      }
    }
  }
}

GstHipVisionClass *gst_hip_vision_buffer_get_classes(GstBuffer *buffer,
                                                     const GstHipVisionObject *object,
                                                     gsize *count) {
  g_autoptr(GArray) found =
      hv_classes_collect(buffer, object ? &(HvObject){.id = object->id} : NULL);
  GstHipVisionClass *classes = g_new(GstHipVisionClass, found->len);
  for (guint i = 0; i < found->len; i++) {
    const HvClass *own = &g_array_index(found, HvClass, i);
    classes[i] = (GstHipVisionClass){.index = own->index,
                                     .label = g_quark_to_string(own->label),
                                     .score = own->score,
                                     .pts = GST_BUFFER_PTS(buffer)};
  }
  if (!object)
    number_rows(buffer, classes, found->len);
  *count = found->len;
  return classes;
}

gboolean gst_hip_vision_buffer_is_skipped(GstBuffer *buffer) {
  return hv_is_skipped(buffer);
}
