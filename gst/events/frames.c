#include "events/frames.h"

#include "events/line.h"

static void append_objects(GString *out, GstBuffer *frame, const HvScene *scene) {
  g_autoptr(GArray) objects = hv_objects_collect(frame);
  if (objects->len == 0)
    return;
  hv_line_key(out, "objects");
  for (guint i = 0; i < objects->len; i++) {
    const HvObject *object = &g_array_index(objects, HvObject, i);
    g_autoptr(GArray) classes = hv_classes_collect(frame, object);
    g_string_append(out, i ? ",{" : "[{");
    hv_line_object(out, object, classes);
    if (scene->width)
      hv_zones_append(scene->zones,
                      hv_zones_find(scene->zones, object->box, scene->width, scene->height), out);
    g_string_append_c(out, '}');
  }
  g_string_append_c(out, ']');
}

static void append_rows(GString *lines, const HvClasses *own, const HvScene *scene) {
  HvMoment moment = scene->moment;
  for (const HvClassRow *row = own->rows; row < own->rows + own->n_rows; row++) {
    moment.pts = row->pts;
    hv_line_begin(lines, scene->source, &moment);
    hv_line_whole(lines, "row", row - own->rows);
    hv_line_classes(lines, own->classes + row->first, row->count);
    g_string_append(lines, "}\n");
  }
}

void hv_frames_append(GString *lines, GstBuffer *buffer, const HvScene *scene) {
  GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta(buffer);
  gpointer state = NULL;
  HvClasses own;
  if (!scene->width && meta && hv_classes_iterate(meta, &state, &own) && own.n_rows != 1) {
    append_rows(lines, &own, scene);
    return;
  }
  g_autoptr(GArray) classes = hv_classes_collect(buffer, NULL);
  hv_line_begin(lines, scene->source, &scene->moment);
  hv_line_classes(lines, (const HvClass *)classes->data, classes->len);
  append_objects(lines, buffer, scene);
  if (hv_is_skipped(buffer)) {
    hv_line_key(lines, "skipped");
    g_string_append(lines, "true");
  }
  g_string_append(lines, "}\n");
}
