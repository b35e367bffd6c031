/* Names of classes, from a model's files. Immutable, so any thread may read them. */
#pragma once

#include <glib.h>

#define HV_MAX_LABELS 1000000
#define HV_MAX_LABEL_BYTES 4096

typedef struct HvLabels HvLabels;

HvLabels *hv_labels_load(const char *path, GError **error);
HvLabels *hv_labels_ref(HvLabels *labels);
void hv_labels_unref(HvLabels *labels);

/* Fails, with the file's name and both numbers, unless the labels fit a model of @classes. */
gboolean hv_labels_check_count(const HvLabels *labels, gint64 classes, GError **error);

/* Valid UTF-8, or NULL for a class without a name. */
const char *hv_labels_get(const HvLabels *labels, gint64 index);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(HvLabels, hv_labels_unref)
