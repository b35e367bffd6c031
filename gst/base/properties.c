#include "base/properties.h"

#include <math.h>

#include "error.h"

#define MAX_LIST_ENTRIES 65536

G_DEFINE_QUARK(hv_property_values, hv_values)

static void free_value(gpointer value) {
  g_value_unset(value);
  g_free(value);
}

const GValue *hv_property_peek(gpointer object, const char *name) {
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
  g_value_copy(hv_property_peek(object, spec->name) ?: g_param_spec_get_default_value(spec), value);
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
  return hv_property_peek(object, name) != NULL;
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
