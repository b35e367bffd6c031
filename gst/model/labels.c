#include "model/labels-private.h"

#include <string.h>

#include "error.h"
#include "model/config.h"

struct HvLabels {
  char *origin;
  GPtrArray *names; /* by class: NULL in a gap, empty where a class is listed without a name */
  guint count;      /* of the classes that are listed */
  gboolean has_ids;
};

HvLabels *hv_labels_new(const char *origin) {
  HvLabels *labels = g_atomic_rc_box_new0(HvLabels);
  labels->origin = g_strdup(origin);
  labels->names = g_ptr_array_new_with_free_func(g_free);
  return labels;
}

static void clear(gpointer data) {
  HvLabels *labels = data;
  g_free(labels->origin);
  g_ptr_array_unref(labels->names);
}

HvLabels *hv_labels_ref(HvLabels *labels) {
  return g_atomic_rc_box_acquire(labels);
}

void hv_labels_unref(HvLabels *labels) {
  g_atomic_rc_box_release_full(labels, clear);
}

const char *hv_labels_get(const HvLabels *labels, gint64 index) {
  const char *name = index >= 0 && index < labels->names->len ? labels->names->pdata[index] : NULL;
  return name && *name ? name : NULL;
}

gboolean hv_labels_check_count(const HvLabels *labels, gint64 classes, GError **error) {
  guint span = labels->names->len;
  /* Ids that run unbroken from 0 or 1 are a whole list; others may name only some classes. */
  gboolean partial = labels->count + !labels->names->pdata[0] < span;
  if (span == classes || (partial && span < classes))
    return TRUE;
  g_autofree char *ids =
      span != labels->count ? g_strdup_printf(", with ids up to %u", span - 1) : g_strdup("");
  const char *hint = "";
  if (labels->has_ids && labels->count == classes)
    hint = ". Ids count from 0; if the numbers are part of the names, write a JSON list";
  else if (span == classes + 1)
    hint =
        ". If the first label is a heading, or a background class that the model lacks, remove it";
  else if (span == classes - 1)
    hint = ". If the model has a background class, add a label for it";
  return hv_fail(error, HV_ERROR_SETTINGS,
                 "%s has %u labels%s, but the model has %" G_GINT64_FORMAT " classes%s",
                 labels->origin, labels->count, ids, classes, hint);
}

gboolean hv_labels_add(HvLabels *labels, const char *id, const char *name, GError **error) {
  guint64 index = labels->names->len;
  if (id && !g_ascii_string_to_unsigned(id, 10, 0, HV_MAX_LABELS - 1, &index, NULL))
    return hv_fail(error, HV_ERROR_FILE, "'%.40s' is not a class id from 0 to the limit of %d", id,
                   HV_MAX_LABELS - 1);
  if (index >= HV_MAX_LABELS)
    return hv_fail(error, HV_ERROR_FILE, "past the limit of %d labels", HV_MAX_LABELS);
  if (name && strlen(name) > HV_MAX_LABEL_BYTES)
    return hv_fail(error, HV_ERROR_FILE, "a name is past the limit of %d bytes",
                   HV_MAX_LABEL_BYTES);
  if (name && !g_utf8_validate(name, -1, NULL))
    return hv_fail(error, HV_ERROR_FILE, "a name is not valid Unicode");
  if (index >= labels->names->len)
    g_ptr_array_set_size(labels->names, index + 1);
  if (labels->names->pdata[index])
    return hv_fail(error, HV_ERROR_FILE,
                   "the id %s comes twice. If it is part of a name, write a JSON list", id);
  labels->names->pdata[index] = g_strdup(name ? name : "");
  labels->count++;
  labels->has_ids |= id != NULL;
  return TRUE;
}

/* Takes @labels, and returns them unless reading failed or found none. */
static HvLabels *finish(HvLabels *labels, gboolean read, GError **error) {
  if (read && labels->count > 0)
    return labels;
  if (read)
    hv_fail(error, HV_ERROR_FILE, "%s has no labels", labels->origin);
  hv_labels_unref(labels);
  return NULL;
}

/* A name, null, or a pair of a WordNet id and a name. */
static gboolean add_json(HvLabels *labels, const char *id, JsonNode *node, JsonObject *descriptions,
                         GError **error) {
  if (JSON_NODE_HOLDS_ARRAY(node) && json_array_get_length(json_node_get_array(node)) == 2)
    node = json_array_get_element(json_node_get_array(node), 1);
  const char *name = hv_json_string(node);
  const char *description =
      name && descriptions ? hv_json_string(json_object_get_member(descriptions, name)) : NULL;
  if (!name && !JSON_NODE_HOLDS_NULL(node))
    hv_fail(error, HV_ERROR_FILE,
            "expected a name. Labels in JSON are a list of names, an object of names by id, or a "
            "config with id2label or label_names");
  else if (hv_labels_add(labels, id, description ? description : name, error))
    return TRUE;
  if (id)
    g_prefix_error(error, "%s: at \"%.40s\": ", labels->origin, id);
  else
    g_prefix_error(error, "%s: at index %u: ", labels->origin, labels->count);
  return FALSE;
}

static HvLabels *from_json(const char *origin, JsonNode *node, JsonObject *descriptions,
                           GError **error) {
  HvLabels *labels = hv_labels_new(origin);
  gboolean read = TRUE;
  if (JSON_NODE_HOLDS_ARRAY(node)) {
    JsonArray *array = json_node_get_array(node);
    for (guint i = 0; read && i < json_array_get_length(array); i++)
      read = add_json(labels, NULL, json_array_get_element(array, i), descriptions, error);
  } else if (JSON_NODE_HOLDS_OBJECT(node)) {
    JsonObjectIter iter;
    const char *id;
    json_object_iter_init_ordered(&iter, json_node_get_object(node));
    while (read && json_object_iter_next_ordered(&iter, &id, &node))
      read = add_json(labels, id, node, descriptions, error);
  }
  return finish(labels, read, error);
}

gboolean hv_labels_from_config(const char *origin, JsonObject *config, HvLabels **labels,
                               GError **error) {
  JsonNode *names = hv_json_member(config, "label_names");
  if (!names)
    names = hv_json_member(config, "id2label");
  if (!names)
    return TRUE;
  JsonObject *descriptions = hv_json_object(hv_json_member(config, "label_descriptions"));
  *labels = from_json(origin, names, descriptions, error);
  return *labels != NULL;
}

static HvLabels *from_python(const char *origin, const char *text, GError **error) {
  /* GVariant's notation is Python's, but for \xNN and a comma after the last item. */
  g_autoptr(GRegex) hex = g_regex_new("\\\\\\\\(*SKIP)(*FAIL)|\\\\x", 0, 0, NULL);
  g_autoptr(GRegex) comma = g_regex_new(",(?=\\s*[]}]\\s*$)", 0, 0, NULL);
  g_autofree char *escaped = g_regex_replace_literal(hex, text, -1, 0, "\\u00", 0, NULL);
  g_autofree char *source = g_regex_replace_literal(comma, escaped, -1, 0, "", 0, NULL);
  gboolean by_id = *g_strchug(source) == '{';
  g_autoptr(GError) cause = NULL;
  g_autoptr(GVariant) all =
      g_variant_parse(G_VARIANT_TYPE(by_id ? "a{xs}" : "as"), source, NULL, NULL, &cause);
  if (!all) {
    hv_fail(error, HV_ERROR_FILE, "%s is not a Python dict or list of names: at byte %s", origin,
            cause->message);
    return NULL;
  }

  HvLabels *labels = hv_labels_new(origin);
  gboolean read = TRUE;
  for (gsize i = 0; read && i < g_variant_n_children(all); i++) {
    g_autofree char *name = NULL;
    gint64 index = 0;
    if (by_id)
      g_variant_get_child(all, i, "{xs}", &index, &name);
    else
      g_variant_get_child(all, i, "s", &name);
    g_autofree char *id = by_id ? g_strdup_printf("%" G_GINT64_FORMAT, index) : NULL;
    read = hv_labels_add(labels, id, name, error);
  }
  if (!read)
    g_prefix_error(error, "%s: ", origin);
  return finish(labels, read, error);
}

HvLabels *hv_labels_from_literal(const char *origin, const char *text, GError **error) {
  if (g_regex_match_simple("^\\s*(\\{\\s*\\d|\\[\\s*')", text, 0, 0))
    return from_python(origin, text, error);
  g_autoptr(JsonNode) root = hv_json_parse(origin, text, error);
  HvLabels *labels = NULL;
  if (!root || !hv_labels_from_config(origin, hv_json_object(root), &labels, error))
    return NULL;
  return labels ? labels : from_json(origin, root, NULL, error);
}

HvLabels *hv_labels_read(HvFiles *files, const char *path, GError **error) {
  g_autofree char *text = hv_files_read_text(files, path, error);
  if (!text)
    return NULL;
  /* A bracket alone decides nothing: "[unknown]" is a name. */
  const char *literal = "^\\s*(\\{\\s*([\"}]|\\d+\\s*:)|\\[\\s*([][{\"']|null\\s*,))";
  if (g_str_has_suffix(path, ".json") || g_regex_match_simple(literal, text, 0, 0))
    return hv_labels_from_literal(path, text, error);
  HvLabels *labels = hv_labels_new(path);
  return finish(labels, hv_labels_add_lines(labels, path, text, error), error);
}

HvLabels *hv_labels_load(const char *path, GError **error) {
  return hv_labels_read(NULL, path, error);
}
