#include "events/zones.h"

#include "error.h"
#include "events/line.h"

typedef struct {
  double x, y;
} Point;

typedef struct {
  char *name;
  Point *points;
  guint count;
} Zone;

struct HvZones {
  guint count;
  Zone zone[HV_MAX_ZONES];
};

static guint size_of(const GValue *array) {
  return GST_VALUE_HOLDS_ARRAY(array) ? gst_value_array_get_size(array) : 0;
}

static gboolean read_fraction(const GValue *pair, guint index, double *fraction) {
  GValue number = G_VALUE_INIT;
  if (!g_value_transform(gst_value_array_get_value(pair, index),
                         g_value_init(&number, G_TYPE_DOUBLE)))
    return FALSE;
  *fraction = g_value_get_double(&number);
  return *fraction >= 0 && *fraction <= 1;
}

static gboolean read_zone(Zone *zone, const GValue *points, GError **error) {
  zone->count = size_of(points);
  if (zone->count < 3 || zone->count > HV_MAX_ZONE_POINTS)
    return hv_fail(error, HV_ERROR_SETTINGS, "The zone %s has %u points, but takes 3 to %d",
                   zone->name, zone->count, HV_MAX_ZONE_POINTS);
  zone->points = g_new(Point, zone->count);
  for (guint i = 0; i < zone->count; i++) {
    const GValue *pair = gst_value_array_get_value(points, i);
    if (size_of(pair) != 2 || !read_fraction(pair, 0, &zone->points[i].x) ||
        !read_fraction(pair, 1, &zone->points[i].y))
      return hv_fail(error, HV_ERROR_SETTINGS,
                     "Point %u of the zone %s must be <x,y> in fractions of the frame, from 0 to 1",
                     i + 1, zone->name);
  }
  return TRUE;
}

HvZones *hv_zones_new(const GstStructure *description, GError **error) {
  guint count = description ? gst_structure_n_fields(description) : 0;
  if (count > HV_MAX_ZONES) {
    hv_fail(error, HV_ERROR_SETTINGS, "There are %u zones, past the limit of %d", count,
            HV_MAX_ZONES);
    return NULL;
  }
  g_autoptr(HvZones) zones = g_new0(HvZones, 1);
  zones->count = count;
  for (guint i = 0; i < count; i++) {
    Zone *zone = &zones->zone[i];
    zone->name = g_strdup(gst_structure_nth_field_name(description, i));
    if (!read_zone(zone, gst_structure_get_value(description, zone->name), error))
      return NULL;
  }
  return g_steal_pointer(&zones);
}

void hv_zones_free(HvZones *zones) {
  for (guint i = 0; i < zones->count; i++) {
    g_free(zones->zone[i].name);
    g_free(zones->zone[i].points);
  }
  g_free(zones);
}

/* By the even-odd rule. */
static gboolean holds(const Zone *zone, Point p) {
  gboolean inside = FALSE;
  for (guint i = 0; i < zone->count; i++) {
    Point a = zone->points[i], b = zone->points[(i + 1) % zone->count];
    inside ^= (a.y > p.y) != (b.y > p.y) && p.x < a.x + (b.x - a.x) * (p.y - a.y) / (b.y - a.y);
  }
  return inside;
}

HvZoneSet hv_zones_find(const HvZones *zones, HvRect box, int width, int height) {
  /* Half a pixel in, so that a zone which reaches the frame's edge holds a box that does. */
  Point foot = {CLAMP(box.x + box.width / 2.0, 0.5, width - 0.5) / width,
                CLAMP(box.y - 0.5 + box.height, 0.5, height - 0.5) / height};
  HvZoneSet set = 0;
  for (guint i = 0; i < zones->count; i++)
    set |= (HvZoneSet)holds(&zones->zone[i], foot) << i;
  return set;
}

void hv_zones_append(const HvZones *zones, HvZoneSet set, GString *out) {
  if (!set)
    return;
  hv_line_key(out, "zones");
  g_string_append_c(out, '[');
  for (guint i = 0; i < zones->count; i++) {
    if (set >> i & 1)
      hv_line_item(out, zones->zone[i].name);
  }
  g_string_append_c(out, ']');
}
