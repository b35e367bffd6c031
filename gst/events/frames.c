#include "events/frames.h"

#include "events/line.h"
#include "results/marks.h"

/* Those from @first up to @end. */
static void append_objects(GString *out, const GArray *objects, const GPtrArray *classes,
                           guint first, guint end, const HvLineContext *context) {
  if (first == end)
    return;
  hv_line_key(out, "objects");
  for (guint i = first; i < end; i++) {
    const HvObject *object = &g_array_index(objects, HvObject, i);
    g_string_append(out, i > first ? ",{" : "[{");
    hv_line_object(out, object, classes->pdata[i]);
    if (context->width)
      hv_zones_append(context->zones,
                      hv_zones_find(context->zones, object->box, context->width, context->height),
                      out);
    g_string_append_c(out, '}');
  }
  g_string_append_c(out, ']');
}

/* The @objects are in the order of their rows. */
static void append_rows(GString *lines, const HvClasses *own, const GArray *objects,
                        const GPtrArray *classes, const HvLineContext *context) {
  HvMoment moment = context->moment;
  for (guint row = 0, end = 0; row < own->n_rows; row++) {
    guint first = end;
    while (end < objects->len && g_array_index(objects, HvObject, end).row == row)
      end++;
    moment.pts = own->rows[row].pts;
    hv_line_begin(lines, context->source, &moment);
    hv_line_whole(lines, "row", row);
    hv_line_classes(lines, own->classes + own->rows[row].first, own->rows[row].count);
    append_objects(lines, objects, classes, first, end, context);
    g_string_append(lines, "}\n");
  }
}

void hv_frames_append(GString *lines, GstBuffer *buffer, const HvLineContext *context) {
  GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta(buffer);
  g_autoptr(GArray) objects = hv_objects_collect(buffer);
  g_autoptr(GPtrArray) of_objects = hv_classes_collect_each(buffer, objects);
  gpointer state = NULL;
  HvClasses own;
  if (!context->width && meta && hv_classes_iterate(meta, &state, &own) && own.n_rows != 1) {
    append_rows(lines, &own, objects, of_objects, context);
    return;
  }
  g_autoptr(GArray) classes = hv_classes_collect(buffer, NULL);
  hv_line_begin(lines, context->source, &context->moment);
  hv_line_classes(lines, (const HvClass *)classes->data, classes->len);
  append_objects(lines, objects, of_objects, 0, objects->len, context);
  if (hv_is_skipped(buffer)) {
    hv_line_key(lines, "skipped");
    g_string_append(lines, "true");
  }
  g_string_append(lines, "}\n");
}
