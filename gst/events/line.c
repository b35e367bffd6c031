#include "events/line.h"

#include <json-glib/json-glib.h>
#include <math.h>

/* Written by hand, since JsonGenerator gives a float's score seventeen digits. */

static void append_comma(GString *out) {
  if (!strchr("{[:", out->str[out->len - 1]))
    g_string_append_c(out, ',');
}

void hv_line_key(GString *out, const char *key) {
  append_comma(out);
  g_string_append(g_string_append(g_string_append_c(out, '"'), key), "\":");
}

void hv_line_item(GString *out, const char *text) {
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  g_autoptr(JsonNode) node = json_node_init_string(json_node_alloc(), valid);
  g_autofree char *quoted = json_to_string(node, FALSE);
  append_comma(out);
  g_string_append(out, quoted);
}

void hv_line_text(GString *out, const char *key, const char *text) {
  if (!text)
    return;
  hv_line_key(out, key);
  hv_line_item(out, text);
}

void hv_line_whole(GString *out, const char *key, guint64 number) {
  hv_line_key(out, key);
  g_string_append_printf(out, "%" G_GUINT64_FORMAT, number);
}

static void append_number(GString *out, const char *key, const char *format, double number) {
  char text[G_ASCII_DTOSTR_BUF_SIZE];
  if (!isfinite(number))
    return;
  hv_line_key(out, key);
  g_string_append(out, g_ascii_formatd(text, sizeof text, format, number));
}

/* The fields, without the braces. */
static void append_class(GString *out, const HvClass *class) {
  if (class->index >= 0)
    hv_line_whole(out, "index", class->index);
  hv_line_text(out, "label", g_quark_to_string(class->label));
  append_number(out, "score", "%.7g", class->score);
}

void hv_line_classes(GString *out, const HvClass *classes, guint count) {
  if (count == 0)
    return;
  hv_line_key(out, "classes");
  for (guint i = 0; i < count; i++) {
    g_string_append(out, i ? ",{" : "[{");
    append_class(out, &classes[i]);
    g_string_append_c(out, '}');
  }
  g_string_append_c(out, ']');
}

void hv_line_object(GString *out, const HvObject *object, const GArray *classes) {
  HvRect box = object->box;
  append_class(out, &object->class);
  hv_line_key(out, "box");
  g_string_append_printf(out, "[%d,%d,%d,%d]", box.x, box.y, box.width, box.height);
  if (object->is_tracked)
    hv_line_whole(out, "track", object->track);
  hv_line_classes(out, (const HvClass *)classes->data, classes->len);
}

void hv_line_moment(GString *out, const char *pts_key, const char *time_key,
                    const HvMoment *moment) {
  if (GST_CLOCK_TIME_IS_VALID(moment->pts))
    append_number(out, pts_key, "%.15g", (double)moment->pts / GST_SECOND);
  g_autofree char *time = hv_moment_format(moment, "%FT%T.%f");
  hv_line_key(out, time_key);
  g_string_append_printf(out, "\"%.*sZ\"", (int)strlen(time) - 3, time);
}

void hv_line_begin(GString *out, const char *source, const HvMoment *moment) {
  g_string_append_c(out, '{');
  hv_line_text(out, "source", source);
  hv_line_moment(out, "pts", "time", moment);
  hv_line_text(out, "clock", moment->is_cameras ? "camera" : NULL);
}
