/* How the readers in this folder make labels. @origin names the source in messages. */
#pragma once

#include <json-glib/json-glib.h>

#include "files.h"
#include "model/labels.h"

HvLabels *hv_labels_new(const char *origin);

/* Names the class @id, which is decimal text, or else the next class. A NULL or empty @name leaves
 * it without one. The error does not say where the label stands. */
gboolean hv_labels_add(HvLabels *labels, const char *id, const char *name, GError **error);

/* A file in any form. */
HvLabels *hv_labels_read(HvFiles *files, const char *path, GError **error);

/* Text with a class on each line. Changes @text. */
gboolean hv_labels_add_lines(HvLabels *labels, const char *path, char *text, GError **error);

/* A list, names by id or a config, in JSON's notation or Python's. */
HvLabels *hv_labels_from_literal(const char *origin, const char *text, GError **error);

/* Sets @labels if the Hugging Face or timm @config names classes. */
gboolean hv_labels_from_config(const char *origin, JsonObject *config, HvLabels **labels,
                               GError **error);
