/* Typed access to JSON configs. */
#pragma once

#include <json-glib/json-glib.h>

/* The error names @path and the line. */
JsonNode *hv_json_parse(const char *path, const char *text, GError **error);

/* Each takes NULL, and gives NULL for what is absent, null or of another type. */
JsonNode *hv_json_member(JsonObject *object, const char *key);
JsonObject *hv_json_object(JsonNode *node);
const char *hv_json_string(JsonNode *node);

/* An object in a file. A getter gives @fallback for a key that is absent or null. It does so too
 * for a wrong value, and the first of those sets @error: check that once, after the last getter. */
typedef struct {
  const char *path;
  JsonObject *object; /* or NULL, which has no keys */
  GError **error;     /* never NULL */
} HvConfig;

HvConfig hv_config_child(const HvConfig *config, const char *key);
gboolean hv_config_has(const HvConfig *config, const char *key);
gboolean hv_config_flag(const HvConfig *config, const char *key, gboolean fallback);
const char *hv_config_string(const HvConfig *config, const char *key, const char *fallback);
double hv_config_number(const HvConfig *config, const char *key, double fallback);

/* A number, or a list of up to three. Returns how many there are, or 0. */
guint hv_config_numbers(const HvConfig *config, const char *key, double values[3]);

/* One value for all channels, or one for each. Leaves @values alone if there are none. */
gboolean hv_config_channels(const HvConfig *config, const char *key, double values[3]);

/* Reports that @key is not what is @expected, such as "a number". */
void hv_config_reject(const HvConfig *config, const char *key, const char *expected);
