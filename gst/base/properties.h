/* Properties that need no code of their own. Their values are kept with the object, under its lock;
 * an element reads them with g_object_get() when it prepares. */
#pragma once

#include <gst/gst.h>

#define HV_PARAM_PLAYING (G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING)
#define HV_PARAM_READY (G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_READY)
#define HV_PARAM_READ_ONLY (G_PARAM_READABLE | G_PARAM_STATIC_STRINGS)

/* Takes a list of GParamSpec that ends in NULL. */
void hv_properties_install(gpointer klass, ...) G_GNUC_NULL_TERMINATED;

/* Sets a property that is read-only for users. */
void hv_property_store(gpointer object, const char *name, const GValue *value);

/* With the object's lock held: what has been set, or NULL. */
const GValue *hv_property_peek(gpointer object, const char *name);

/* Whether the user has set the property, if only to its default. */
gboolean hv_property_is_set(gpointer object, const char *name);

/* An array of strings. An empty one is read as NULL. */
GParamSpec *hv_param_spec_labels(const char *name, const char *nick, const char *blurb);
gboolean hv_property_get_labels(gpointer object, const char *name, GStrv *labels, GError **error);

/* An array of numbers, or of arrays of them. */
GParamSpec *hv_param_spec_numbers(const char *name, const char *nick, const char *blurb);

/* All its numbers in a row, as finite doubles. */
GArray *hv_property_get_numbers(gpointer object, const char *name, GError **error);
