/* Named polygons on a frame. */
#pragma once

#include <gst/gst.h>

#include "picture.h"

#define HV_MAX_ZONES 64
#define HV_MAX_ZONE_POINTS 1000

typedef struct HvZones HvZones;
typedef guint64 HvZoneSet; /* a bit for each */

/* Each field of @description, which may be NULL, is an array of <x,y> in fractions of the frame. */
HvZones *hv_zones_new(const GstStructure *description, GError **error);
void hv_zones_free(HvZones *zones);

/* Those that @box stands in, on a frame of this size: they hold the middle of its bottom edge. */
HvZoneSet hv_zones_find(const HvZones *zones, HvRect box, int width, int height);

/* Appends the key zones to a JSON object. */
void hv_zones_append(const HvZones *zones, HvZoneSet set, GString *out);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(HvZones, hv_zones_free)
