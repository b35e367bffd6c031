/* The key file of cameras. */
#pragma once

#include <gst/gst.h>

typedef struct {
  char *name;
  char *level;                 /* the name as one level of a path or a topic */
  char *url, *user, *password; /* the last two, or NULL, were taken out of the first */
  GstStructure *zones;
  GHashTable *values; /* GValues by key: its own, or else those of [nvr] */
} Config;

/* Gives a Config for each camera. No error repeats a URL. */
GPtrArray *config_load(const char *path, GError **error);

/* NULL if it is not set. */
const char *config_text(const Config *config, const char *key);
guint config_seconds(const Config *config, const char *key, guint otherwise);

/* Sets the properties that keys stand for, on the elements of @bin that they name. */
void config_apply(const Config *config, GstElement *bin);
