#include "model/config.h"

#include <math.h>
#include <string.h>

#include "error.h"

JsonNode *hv_json_parse(const char *path, const char *text, GError **error) {
  g_autoptr(JsonParser) parser = json_parser_new();
  g_autoptr(GError) cause = NULL;
  if (!json_parser_load_from_data(parser, text, -1, &cause)) {
    /* The message starts "<data>:line:column:". */
    const char *place = strchr(cause->message, ':');
    hv_fail(error, HV_ERROR_FILE, "%s%s (it is not valid JSON)", path, place ? place : "");
    return NULL;
  }
  JsonNode *root = json_parser_get_root(parser);
  return root ? json_node_copy(root) : json_node_new(JSON_NODE_NULL);
}

JsonNode *hv_json_member(JsonObject *object, const char *key) {
  JsonNode *node = object ? json_object_get_member(object, key) : NULL;
  return node && !JSON_NODE_HOLDS_NULL(node) ? node : NULL;
}

JsonObject *hv_json_object(JsonNode *node) {
  return node && JSON_NODE_HOLDS_OBJECT(node) ? json_node_get_object(node) : NULL;
}

const char *hv_json_string(JsonNode *node) {
  return node && json_node_get_value_type(node) == G_TYPE_STRING ? json_node_get_string(node)
                                                                 : NULL;
}

void hv_config_reject(const HvConfig *config, const char *key, const char *expected) {
  if (!*config->error)
    hv_fail(config->error, HV_ERROR_FILE, "%s: %s must be %s", config->path, key, expected);
}

HvConfig hv_config_child(const HvConfig *config, const char *key) {
  return (HvConfig){config->path, hv_json_object(hv_json_member(config->object, key)),
                    config->error};
}

gboolean hv_config_has(const HvConfig *config, const char *key) {
  return hv_json_member(config->object, key) != NULL;
}

static GType type_of(JsonNode *node) {
  GType type = json_node_get_value_type(node);
  if (type == G_TYPE_DOUBLE && !isfinite(json_node_get_double(node)))
    return G_TYPE_INVALID;
  return type == G_TYPE_INT64 ? G_TYPE_DOUBLE : type;
}

static JsonNode *member(const HvConfig *config, const char *key, GType type, const char *expected) {
  JsonNode *node = hv_json_member(config->object, key);
  if (!node || type_of(node) == type)
    return node;
  hv_config_reject(config, key, expected);
  return NULL;
}

gboolean hv_config_flag(const HvConfig *config, const char *key, gboolean fallback) {
  JsonNode *node = member(config, key, G_TYPE_BOOLEAN, "true or false");
  return node ? json_node_get_boolean(node) : fallback;
}

const char *hv_config_string(const HvConfig *config, const char *key, const char *fallback) {
  JsonNode *node = member(config, key, G_TYPE_STRING, "a string");
  return node ? json_node_get_string(node) : fallback;
}

double hv_config_number(const HvConfig *config, const char *key, double fallback) {
  JsonNode *node = member(config, key, G_TYPE_DOUBLE, "a number");
  return node ? json_node_get_double(node) : fallback;
}

guint hv_config_numbers(const HvConfig *config, const char *key, double values[3]) {
  JsonNode *node = hv_json_member(config->object, key);
  if (!node)
    return 0;
  JsonArray *array = JSON_NODE_HOLDS_ARRAY(node) ? json_node_get_array(node) : NULL;
  guint length = array ? json_array_get_length(array) : 1, count = 0;
  for (; count < MIN(length, 3); count++) {
    JsonNode *item = array ? json_array_get_element(array, count) : node;
    if (type_of(item) != G_TYPE_DOUBLE)
      break;
    values[count] = json_node_get_double(item);
  }
  if (count > 0 && count == length)
    return count;
  hv_config_reject(config, key, "one to three numbers");
  return 0;
}

gboolean hv_config_channels(const HvConfig *config, const char *key, double values[3]) {
  double given[3];
  guint count = hv_config_numbers(config, key, given);
  if (count == 2)
    hv_config_reject(config, key, "one number or three");
  for (guint i = 0; count && i < 3; i++)
    values[i] = given[i % count];
  return count > 0;
}
