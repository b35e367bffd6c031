#include "base/level-properties.h"

#include "base/properties.h"
#include "error.h"

#define MAX_COORDINATE (1 << 24)
#define USUAL_ALPHA 1
#define USUAL_BETA 0

typedef enum { ROI_XYWH, ROI_LTRB } HvRoiFormat;
G_DEFINE_ENUM_TYPE(HvRoiFormat, hv_roi_format, G_DEFINE_ENUM_VALUE(ROI_XYWH, "xywh"),
                   G_DEFINE_ENUM_VALUE(ROI_LTRB, "ltrb"))

void hv_property_get_levels(gpointer object, float *alpha, float *beta) {
  GST_OBJECT_AUTO_LOCK(object, locker);
  const GValue *factor = hv_property_peek(object, "alpha"),
               *offset = hv_property_peek(object, "beta");
  *alpha = factor ? (float)g_value_get_double(factor) : USUAL_ALPHA;
  *beta = offset ? (float)g_value_get_double(offset) : USUAL_BETA;
}

void hv_properties_install_levels(gpointer klass) {
  hv_properties_install(
      klass,
      g_param_spec_double("alpha", "Alpha", "The factor in alpha * v + beta", -1000, 1000,
                          USUAL_ALPHA, HV_PARAM_PLAYING | GST_PARAM_CONTROLLABLE),
      g_param_spec_double("beta", "Beta", "The offset in alpha * v + beta, on the scale of 0..255",
                          -100000, 100000, USUAL_BETA, HV_PARAM_PLAYING | GST_PARAM_CONTROLLABLE),
      hv_param_spec_numbers("roi", "Region",
                            "The region to work on, as four numbers; or empty for all"),
      g_param_spec_enum("roi-format", "Region format",
                        "Regions are x, y, width and height, or their inclusive corners",
                        hv_roi_format_get_type(), ROI_XYWH, HV_PARAM_PLAYING),
      NULL);
}

GArray *hv_property_get_regions(gpointer object, const char *name, GError **error) {
  g_autoptr(GArray) numbers = hv_property_get_numbers(object, name, error);
  if (!numbers)
    return NULL;
  if (numbers->len % 4 != 0) {
    hv_fail(error, HV_ERROR_SETTINGS, "%s has %u numbers, but a region takes 4", name,
            numbers->len);
    return NULL;
  }
  HvRoiFormat format;
  g_object_get(object, "roi-format", &format, NULL);
  g_autoptr(GArray) regions = g_array_new(FALSE, FALSE, sizeof(HvRect));
  for (guint i = 0; i < numbers->len; i += 4) {
    const double *n = &g_array_index(numbers, double, i);
    double width = format == ROI_LTRB ? n[2] - n[0] + 1 : n[2];
    double height = format == ROI_LTRB ? n[3] - n[1] + 1 : n[3];
    gboolean whole = TRUE;
    for (int k = 0; k < 4; k++)
      whole &= n[k] == rint(n[k]) && fabs(n[k]) <= MAX_COORDINATE;
    if (!whole || width < 0 || height < 0) {
      hv_fail(error, HV_ERROR_SETTINGS, "The region <%g,%g,%g,%g> in %s %s", n[0], n[1], n[2], n[3],
              name, whole ? "has a negative size" : "must be whole pixels, up to 2^24");
      return NULL;
    }
    HvRect region = {(int)n[0], (int)n[1], (int)width, (int)height};
    g_array_append_val(regions, region);
  }
  return g_steal_pointer(&regions);
}

gboolean hv_property_get_roi(gpointer object, HvRect *roi, GError **error) {
  g_autoptr(GArray) regions = hv_property_get_regions(object, "roi", error);
  if (!regions)
    return FALSE;
  *roi = regions->len ? g_array_index(regions, HvRect, 0)
                      : (HvRect){0, 0, MAX_COORDINATE, MAX_COORDINATE};
  return regions->len <= 1 ||
         hv_fail(error, HV_ERROR_SETTINGS, "roi takes one region, but has %u", regions->len);
}
