/* The properties alpha, beta, roi and roi-format, which two elements share. */
#pragma once

#include <gst/gst.h>

#include "picture.h"

void hv_properties_install_levels(gpointer klass);

/* For each frame, where g_object_get() would take a fifth of the host's time. */
void hv_property_get_levels(gpointer object, float *alpha, float *beta);

/* The regions in the property @name, as HvRect, read as roi-format says. */
GArray *hv_property_get_regions(gpointer object, const char *name, GError **error);

/* The property roi, relative to a picture's corner; all of any picture if it is not set. */
gboolean hv_property_get_roi(gpointer object, HvRect *roi, GError **error);
