#include "events/events.h"

#include <json-glib/json-glib.h>
#include <math.h>

#include "results/objects.h"

/* Written by hand, since JsonGenerator gives a float's score seventeen digits. */

static void append_comma(GString *out) {
  if (!strchr("{[", out->str[out->len - 1]))
    g_string_append_c(out, ',');
}

static void append_key(GString *out, const char *key) {
  append_comma(out);
  g_string_append(g_string_append(g_string_append_c(out, '"'), key), "\":");
}

static void append_text(GString *out, const char *key, const char *text) {
  if (!text)
    return;
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  g_autoptr(JsonNode) node = json_node_init_string(json_node_alloc(), valid);
  g_autofree char *quoted = json_to_string(node, FALSE);
  append_key(out, key);
  g_string_append(out, quoted);
}

static void append_number(GString *out, const char *key, const char *format, double number) {
  char text[G_ASCII_DTOSTR_BUF_SIZE];
  if (!isfinite(number))
    return;
  append_key(out, key);
  g_string_append(out, g_ascii_formatd(text, sizeof text, format, number));
}

/* The fields, without the braces. */
static void append_class(GString *out, const HvClass *class) {
  if (class->index >= 0)
    append_number(out, "index", "%.0f", class->index);
  append_text(out, "label", g_quark_to_string(class->label));
  append_number(out, "score", "%.7g", class->score);
}

static void append_classes(GString *out, const HvClass *classes, guint count) {
  if (count == 0)
    return;
  append_key(out, "classes");
  for (guint i = 0; i < count; i++) {
    g_string_append(out, i ? ",{" : "[{");
    append_class(out, &classes[i]);
    g_string_append_c(out, '}');
  }
  g_string_append_c(out, ']');
}

static void append_classes_of(GString *out, GstBuffer *frame, const HvObject *object) {
  g_autoptr(GArray) classes = hv_classes_collect(frame, object);
  append_classes(out, (const HvClass *)classes->data, classes->len);
}

static void append_object(GString *out, GstBuffer *frame, const HvObject *object) {
  HvRect box = object->box;
  g_string_append_c(out, '{');
  append_class(out, &object->class);
  append_key(out, "box");
  g_string_append_printf(out, "[%d,%d,%d,%d]", box.x, box.y, box.width, box.height);
  if (object->is_tracked) {
    append_key(out, "track");
    g_string_append_printf(out, "%" G_GUINT64_FORMAT, object->track);
  }
  append_classes_of(out, frame, object);
  g_string_append_c(out, '}');
}

static void append_results(GString *out, GstBuffer *frame) {
  append_classes_of(out, frame, NULL);
  g_autoptr(GArray) objects = hv_objects_collect(frame);
  if (objects->len == 0)
    return;
  append_key(out, "objects");
  for (guint i = 0; i < objects->len; i++) {
    g_string_append_c(out, i ? ',' : '[');
    append_object(out, frame, &g_array_index(objects, HvObject, i));
  }
  g_string_append_c(out, ']');
}

static void begin_line(GString *out, const char *source, GstClockTime pts) {
  g_string_append_c(out, '{');
  append_text(out, "source", source);
  if (GST_CLOCK_TIME_IS_VALID(pts))
    append_number(out, "pts", "%.15g", (double)pts / GST_SECOND);
  g_autoptr(GDateTime) now = g_date_time_new_now_utc();
  g_autofree char *time = g_date_time_format(now, "%FT%T");
  append_key(out, "time");
  g_string_append_printf(out, "\"%s.%03dZ\"", time, g_date_time_get_microsecond(now) / 1000);
}

void hv_events_append(GString *lines, GstBuffer *buffer, gboolean is_payload, const char *source) {
  GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta(buffer);
  gpointer state = NULL;
  HvClasses own;
  if (is_payload && meta && hv_classes_iterate(meta, &state, &own) && own.n_rows != 1) {
    for (const HvClassRow *row = own.rows; row < own.rows + own.n_rows; row++) {
      begin_line(lines, source, row->pts);
      append_number(lines, "row", "%.0f", (double)(row - own.rows));
      append_classes(lines, own.classes + row->first, row->count);
      g_string_append(lines, "}\n");
    }
    return;
  }
  begin_line(lines, source, GST_BUFFER_PTS(buffer));
  append_results(lines, buffer);
  if (hv_is_skipped(buffer)) {
    append_key(lines, "skipped");
    g_string_append(lines, "true");
  }
  g_string_append(lines, "}\n");
}
