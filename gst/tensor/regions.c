#include "tensor/regions.h"

#include "results/objects.h"

/* What moves is often only a part of an object, and a detector needs some of its surroundings. */
#define MARGIN 1.5
#define MAX_WINDOWS 8

G_DEFINE_ENUM_TYPE(HvRegions, hv_regions, G_DEFINE_ENUM_VALUE(HV_REGIONS_FRAME, "frame"),
                   G_DEFINE_ENUM_VALUE(HV_REGIONS_OBJECTS, "objects"),
                   G_DEFINE_ENUM_VALUE(HV_REGIONS_MOTION, "motion"))

void hv_regions_add(GArray *rows, HvRect region) {
  g_array_append_vals(rows, &(HvRow){.placement.region = region}, 1);
}

void hv_regions_add_objects(GArray *rows, const GArray *objects, HvRect bounds) {
  for (guint i = 0; i < objects->len; i++) {
    const HvObject *object = &g_array_index(objects, HvObject, i);
    HvRow row = {.placement.region = hv_rect_clip(object->box, bounds),
                 .is_object = TRUE,
                 .object = object->id};
    if (row.placement.region.width > 0)
      g_array_append_val(rows, row);
  }
}

/* Centred on @moving, and then pushed inside @bounds. */
static HvRect window_around(HvRect moving, HvRect bounds, int width, int height) {
  double scale = MAX(MARGIN * MAX((double)moving.width / width, (double)moving.height / height), 1);
  width = (int)MIN(ceil(width * scale), bounds.width);
  height = (int)MIN(ceil(height * scale), bounds.height);
  int x = moving.x - (width - moving.width) / 2, y = moving.y - (height - moving.height) / 2;
  return (HvRect){CLAMP(x, bounds.x, bounds.x + bounds.width - width),
                  CLAMP(y, bounds.y, bounds.y + bounds.height - height), width, height};
}

typedef struct {
  HvRect moving, window;
} Cluster;

/* Takes out a cluster that @window overlaps, and adds what moves in it to @moving. */
static gboolean absorb(Cluster *clusters, guint *count, HvRect window, HvRect *moving) {
  for (guint i = 0; i < *count; i++) {
    if (hv_rect_clip(window, clusters[i].window).width > 0) {
      *moving = hv_rect_join(*moving, clusters[i].moving);
      clusters[i] = clusters[--*count];
      return TRUE;
    }
  }
  return FALSE;
}

void hv_regions_add_motion(GArray *rows, const GArray *moving, HvRect bounds, int width,
                           int height) {
  Cluster clusters[MAX_WINDOWS + 1];
  guint count = 0;
  for (guint i = 0; i < moving->len && count <= MAX_WINDOWS; i++) {
    Cluster own = {.moving = hv_rect_clip(g_array_index(moving, HvRect, i), bounds)};
    if (own.moving.width == 0)
      continue;
    do
      own.window = window_around(own.moving, bounds, width, height);
    while (absorb(clusters, &count, own.window, &own.moving));
    clusters[count++] = own;
  }
  if (count > MAX_WINDOWS) {
    clusters[0].window = bounds;
    count = 1;
  }
  for (guint i = 0; i < count; i++)
    hv_regions_add(rows, clusters[i].window);
}
