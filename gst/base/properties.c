#include "base/properties.h"

#include "error.h"

#define MAX_COORDINATE (1 << 24)
#define MAX_LIST_ENTRIES 65536

G_DEFINE_QUARK(hv_property_values, hv_values)

static void free_value(gpointer value) {
  g_value_unset(value);
  g_free(value);
}

static const GValue *find_value(gpointer object, const char *name) {
  GHashTable *values = g_object_get_qdata(object, hv_values_quark());
  return values ? g_hash_table_lookup(values, name) : NULL;
}

void hv_property_store(gpointer object, const char *name, const GValue *value) {
  GValue *copy = g_value_init(g_new0(GValue, 1), G_VALUE_TYPE(value));
  g_value_copy(value, copy);
  GST_OBJECT_AUTO_LOCK(object, locker);
  GHashTable *values = g_object_get_qdata(object, hv_values_quark());
  if (!values) {
    values = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_value);
    g_object_set_qdata_full(object, hv_values_quark(), values, (GDestroyNotify)g_hash_table_unref);
  }
  g_hash_table_insert(values, (gpointer)name, copy);
}

static void set_property(GObject *object, G_GNUC_UNUSED guint id, const GValue *value,
                         GParamSpec *spec) {
  hv_property_store(object, spec->name, value);
}

static void get_property(GObject *object, G_GNUC_UNUSED guint id, GValue *value, GParamSpec *spec) {
  GST_OBJECT_AUTO_LOCK(object, locker);
  g_value_copy(find_value(object, spec->name) ?: g_param_spec_get_default_value(spec), value);
}

void hv_properties_install(gpointer klass, ...) {
  G_OBJECT_CLASS(klass)->set_property = set_property;
  G_OBJECT_CLASS(klass)->get_property = get_property;
  va_list specs;
  va_start(specs, klass);
  for (GParamSpec *spec; (spec = va_arg(specs, GParamSpec *));)
    g_object_class_install_property(klass, 1, spec);
  va_end(specs);
}

gboolean hv_property_is_set(gpointer object, const char *name) {
  GST_OBJECT_AUTO_LOCK(object, locker);
  return find_value(object, name) != NULL;
}

/* The caller unsets @list, even if it is refused as too long. */
static gboolean get_list(gpointer object, const char *name, GValue *list, GError **error) {
  g_object_get_property(object, name, list);
  return gst_value_array_get_size(list) <= MAX_LIST_ENTRIES ||
         hv_fail(error, HV_ERROR_SETTINGS, "%s has %u entries, which is past the limit of %d", name,
                 gst_value_array_get_size(list), MAX_LIST_ENTRIES);
}

GParamSpec *hv_param_spec_labels(const char *name, const char *nick, const char *blurb) {
  return gst_param_spec_array(name, nick, blurb,
                              g_param_spec_string("label", "Label", "A class's label or index",
                                                  NULL, G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS),
                              HV_PARAM_PLAYING);
}

gboolean hv_property_get_labels(gpointer object, const char *name, GStrv *labels, GError **error) {
  g_auto(GValue) list = G_VALUE_INIT;
  if (!get_list(object, name, &list, error))
    return FALSE;
  guint count = gst_value_array_get_size(&list);
  *labels = count > 0 ? g_new0(char *, count + 1) : NULL;
  for (guint i = 0; i < count; i++)
    (*labels)[i] = g_strdup(g_value_get_string(gst_value_array_get_value(&list, i)) ?: "");
  return TRUE;
}

GParamSpec *hv_param_spec_numbers(const char *name, const char *nick, const char *blurb) {
  return gst_param_spec_array(name, nick, blurb, NULL, HV_PARAM_PLAYING);
}

static gboolean append_numbers(GArray *numbers, const GValue *value) {
  if (GST_VALUE_HOLDS_ARRAY(value)) {
    for (guint i = 0; i < gst_value_array_get_size(value); i++) {
      if (!append_numbers(numbers, gst_value_array_get_value(value, i)))
        return FALSE;
    }
    return TRUE;
  }
  GValue number = G_VALUE_INIT;
  if (!g_value_transform(value, g_value_init(&number, G_TYPE_DOUBLE)))
    return FALSE;
  double own = g_value_get_double(&number);
  g_array_append_val(numbers, own);
  return isfinite((float)own);
}

GArray *hv_property_get_numbers(gpointer object, const char *name, GError **error) {
  g_auto(GValue) value = G_VALUE_INIT;
  g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(double));
  if (!get_list(object, name, &value, error))
    return NULL;
  if (append_numbers(numbers, &value))
    return g_steal_pointer(&numbers);
  g_autofree char *text = gst_value_serialize(&value);
  hv_fail(error, HV_ERROR_SETTINGS, "%s must hold finite numbers, but is %s", name, text);
  return NULL;
}

typedef enum { ROI_XYWH, ROI_LTRB } HvRoiFormat;
G_DEFINE_ENUM_TYPE(HvRoiFormat, hv_roi_format, G_DEFINE_ENUM_VALUE(ROI_XYWH, "xywh"),
                   G_DEFINE_ENUM_VALUE(ROI_LTRB, "ltrb"))

void hv_property_get_levels(gpointer object, float *alpha, float *beta) {
  GST_OBJECT_AUTO_LOCK(object, locker);
  const GValue *factor = find_value(object, "alpha"), *offset = find_value(object, "beta");
  *alpha = factor ? (float)g_value_get_double(factor) : 1;
  *beta = offset ? (float)g_value_get_double(offset) : 0;
}

void hv_properties_install_levels(gpointer klass) {
  hv_properties_install(
      klass,
      g_param_spec_double("alpha", "Alpha", "The factor in alpha * v + beta", -1000, 1000, 1,
                          HV_PARAM_PLAYING | GST_PARAM_CONTROLLABLE),
      g_param_spec_double("beta", "Beta", "The offset in alpha * v + beta, on the scale of 0..255",
                          -100000, 100000, 0, HV_PARAM_PLAYING | GST_PARAM_CONTROLLABLE),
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
