/* GKeyFile is not used: it merges sections of one name, which would lose a camera, and its errors
 * quote lines, which would show a password. */
#include "config.h"

#include <gio/gio.h>

#define MAX_FILE_BYTES (1 << 20)
#define MAX_SECONDS 86400

typedef enum { TEXT, SECONDS, FILE_TO_READ, FOLDER, FILE_OR_URI, LIST } Kind;

typedef struct {
  const char *key;
  Kind kind;
  const char *factory, *element, *property; /* where it goes, if it is only passed on */
} Key;

static const Key keys[] = {
    {"url", TEXT, NULL, NULL, NULL},
    {"folder", FOLDER, NULL, NULL, NULL},
    {"events", FILE_OR_URI, NULL, NULL, NULL},
    {"segment-seconds", SECONDS, NULL, NULL, NULL},
    {"silence-seconds", SECONDS, NULL, NULL, NULL},
    {"model", FILE_TO_READ, "hipinference", "detector", "model"},
    {"interval", TEXT, "hipinference", "detector", "interval"},
    {"format", TEXT, "hipdetect", "detect", "format"},
    {"labels", FILE_TO_READ, "hipdetect", "detect", "labels"},
    {"threshold", TEXT, "hipdetect", "detect", "threshold"},
    {"objects", LIST, "hipdetect", "detect", "keep"},
    {"mask", FILE_TO_READ, "hipmotion", "motion", "mask"},
    {"classifier", FILE_TO_READ, "hipinference", "classifier", "model"},
    {"ca-file", FILE_TO_READ, "hipeventsink", "events", "ca-file"},
    {"camera-time", TEXT, "hipeventsink", "events", "camera-time"},
    {"max-queued", TEXT, "hipeventsink", "events", "max-queued"},
};

typedef struct {
  char *folder; /* that paths start from */
  Config *shared, *section;
  GPtrArray *cameras;
} Reader;

#define FAIL(error, ...)                                                                           \
  (g_set_error(error, G_KEY_FILE_ERROR, G_KEY_FILE_ERROR_PARSE, __VA_ARGS__), FALSE)

static void free_value(gpointer value) {
  if (G_IS_VALUE(value))
    g_value_unset(value);
  g_free(value);
}

static Config *config_new(const char *name) {
  Config *config = g_new0(Config, 1);
  config->name = g_strdup(name);
  g_autofree char *escaped = g_uri_escape_string(name, " ", TRUE);
  config->level = *escaped == '.' ? g_strconcat("%2E", escaped + 1, NULL) : g_strdup(escaped);
  config->zones = gst_structure_new_empty("zones");
  config->values = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_value);
  return config;
}

static void config_free(gpointer data) {
  Config *config = data;
  g_free(config->name);
  g_free(config->level);
  g_free(config->url);
  g_free(config->user);
  g_free(config->password);
  gst_structure_free(config->zones);
  g_hash_table_unref(config->values);
  g_free(config);
}

static gboolean read_property(const Key *key, const char *text, GValue *value, GError **error) {
  g_autoptr(GstElement) element = gst_element_factory_make(key->factory, NULL);
  if (!element)
    return FAIL(error, "GStreamer has no %s. Put hipvision on GST_PLUGIN_PATH", key->factory);
  GParamSpec *spec = g_object_class_find_property(G_OBJECT_GET_CLASS(element), key->property);
  g_value_init(value, spec->value_type);
  if (key->kind == FILE_TO_READ) {
    g_value_set_string(value, text);
    return g_file_test(text, G_FILE_TEST_IS_REGULAR) || FAIL(error, "there is no file %s", text);
  }
  if (key->kind == LIST) {
    g_auto(GStrv) items = g_regex_split_simple("\\s*[,;]\\s*", text, 0, 0);
    for (char **item = items; *item; item++) {
      g_auto(GValue) name = G_VALUE_INIT;
      g_value_set_string(g_value_init(&name, G_TYPE_STRING), *item);
      if (**item)
        gst_value_array_append_value(value, &name);
    }
    return TRUE;
  }
  return (gst_value_deserialize_with_pspec(value, text, spec) &&
          !g_param_value_validate(spec, value)) ||
         FAIL(error, "%s cannot be %s. See %s in `gst-inspect-1.0 %s`", key->key, text,
              key->property, key->factory);
}

static gboolean read_value(Reader *reader, const Key *key, const char *text, GError **error) {
  if (g_hash_table_contains(reader->section->values, key->key))
    return FAIL(error, "%s is set twice", key->key);
  if (!*text)
    return FAIL(error, "%s is empty", key->key);
  GValue *value = g_new0(GValue, 1);
  g_hash_table_insert(reader->section->values, (gpointer)key->key, value);
  gboolean is_path = key->kind == FILE_TO_READ || key->kind == FOLDER ||
                     (key->kind == FILE_OR_URI && !g_uri_peek_scheme(text));
  if (is_path && strstr(text, "://"))
    return FAIL(error, "%s takes a path, not a URI", key->key);
  g_autofree char *full = !is_path ? g_strdup(text)
                          : g_str_has_prefix(text, "~/") || g_str_equal(text, "~")
                              ? g_build_filename(g_get_home_dir(), text + 1, NULL)
                              : g_canonicalize_filename(text, reader->folder);
  if (key->factory)
    return read_property(key, full, value, error);
  guint64 seconds;
  if (key->kind != SECONDS)
    g_value_set_string(g_value_init(value, G_TYPE_STRING), full);
  else if (g_ascii_string_to_unsigned(text, 10, 1, MAX_SECONDS, &seconds, NULL))
    g_value_set_uint(g_value_init(value, G_TYPE_UINT), seconds);
  else
    return FAIL(error, "%s must be a whole number from 1 to %d", key->key, MAX_SECONDS);
  return TRUE;
}

/* hipeventsink checks the numbers. */
static gboolean read_zone(Reader *reader, const char *name, const char *text, GError **error) {
  if (reader->section == reader->shared)
    return FAIL(error, "a zone belongs under its camera");
  if (gst_structure_has_field(reader->section->zones, name))
    return FAIL(error, "the zone %s is set twice", name);
  g_autoptr(GRegex) point = g_regex_new("\\G([\\d.]+)\\s*,\\s*([\\d.]+)(\\s+|$)", 0, 0, NULL);
  g_autofree char *pairs = g_regex_replace(point, text, -1, 0, "<\\1,\\2>,", 0, NULL);
  g_autofree char *array = g_strdup_printf("<%.*s>", (int)strlen(pairs) - 1, pairs);
  g_auto(GValue) points = G_VALUE_INIT;
  if (!g_str_has_suffix(pairs, ">,") ||
      !gst_value_deserialize(g_value_init(&points, GST_TYPE_ARRAY), array))
    return FAIL(error, "a zone is points such as 0,0.5 1,0.5 1,1");
  gst_structure_set_value(reader->section->zones, name, &points);
  return TRUE;
}

static gboolean start_camera(Reader *reader, const char *name, GError **error) {
  for (guint i = 0; i < reader->cameras->len; i++) {
    if (g_str_equal(((Config *)reader->cameras->pdata[i])->name, name))
      return FAIL(error, "there are two cameras named %s", name);
  }
  g_ptr_array_add(reader->cameras, reader->section = config_new(name));
  return TRUE;
}

/* The whole match and each group, or NULL. */
static GStrv match(const char *pattern, const char *text) {
  g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_CASELESS, 0, NULL);
  g_autoptr(GMatchInfo) info = NULL;
  return g_regex_match(regex, text, 0, &info) ? g_match_info_fetch_all(info) : NULL;
}

static gboolean read_line(Reader *reader, const char *line, GError **error) {
  if (!*line || *line == '#' || *line == ';')
    return TRUE;
  if (g_ascii_strcasecmp(line, "[nvr]") == 0) {
    reader->section = reader->shared;
    return TRUE;
  }
  g_auto(GStrv) camera = match("^\\[\\s*camera\\s+(\\S.*?)\\s*]$", line);
  if (camera)
    return start_camera(reader, camera[1], error);
  g_auto(GStrv) pair = match("^(zone\\s+([^=]+?)|[\\w-]+)\\s*=\\s*([\"']?)(.*)\\3$", line);
  if (!pair)
    return FAIL(error, "expected [nvr], [camera NAME] or key = value");
  if (!*pair[3] && g_regex_match_simple("\\s(#|;\\s)", pair[4], 0, 0))
    return FAIL(error, "a comment takes a line of its own. If this is none, quote the value");
  if (*pair[2])
    return read_zone(reader, pair[2], pair[4], error);
  for (const Key *key = keys; key < keys + G_N_ELEMENTS(keys); key++) {
    if (g_ascii_strcasecmp(key->key, pair[1]) == 0)
      return read_value(reader, key, pair[4], error);
  }
  return FAIL(error, "there is no key %s", pair[1]);
}

/* rtspsrc logs its location, so the credentials go to it apart from that. */
static gboolean split_url(Config *config, const char *url, GError **error) {
  g_auto(GStrv) parts =
      match("^(rtsps?://)(?:([^:/]*)(?::([^/]*))?@)?([^/@\\s]+(?:/[^@\\s]*)?)$", url);
  if (!parts)
    return FAIL(error, "url must be rtsp://[user:password@]host[:port]/path, with no spaces. Write "
                       "a password's / as %%2F, and a path's @ as %%40");
  config->url = g_strconcat(parts[1], parts[4], NULL);
  return !*parts[2] ||
         ((config->user = g_uri_unescape_string(parts[2], NULL)) &&
          (config->password = g_uri_unescape_string(parts[3], NULL))) ||
         FAIL(error, "url has a %% that is no escape. Write it as %%25");
}

static gboolean complete(Config *config, const Config *shared, GError **error) {
  for (const Key *key = keys; key < keys + G_N_ELEMENTS(keys); key++) {
    const GValue *value = g_hash_table_lookup(shared->values, key->key);
    if (value && !g_hash_table_contains(config->values, key->key)) {
      GValue *copy = g_value_init(g_new0(GValue, 1), G_VALUE_TYPE(value));
      g_value_copy(value, copy);
      g_hash_table_insert(config->values, (gpointer)key->key, copy);
    }
  }
  for (const char *const *key = (const char *[]){"url", "model", "folder", NULL}; *key; key++) {
    if (!config_text(config, *key))
      return FAIL(error, "%s is not set", *key);
  }
  return split_url(config, config_text(config, "url"), error);
}

static char *read_text(const char *path, GError **error) {
  if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
    (void)FAIL(error, "%s is not a regular file", path);
    return NULL;
  }
  g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, error);
  if (!file)
    return NULL;
  gsize size = g_mapped_file_get_length(file);
  const char *data = g_mapped_file_get_contents(file) ?: "";
  if (size > MAX_FILE_BYTES || !g_utf8_validate_len(data, size, NULL)) {
    (void)FAIL(error, "%s must be text of up to 1 MiB. Save it as UTF-8", path);
    return NULL;
  }
  gsize mark = size >= 3 && memcmp(data, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
  return g_strndup(data + mark, size - mark);
}

static gboolean read_file(Reader *reader, const char *path, GError **error) {
  g_autofree char *text = read_text(path, error);
  if (!text)
    return FALSE;
  g_auto(GStrv) lines = g_regex_split_simple("\\R", text, G_REGEX_BSR_ANYCRLF | G_REGEX_RAW, 0);
  for (int i = 0; lines[i]; i++) {
    if (!read_line(reader, g_strstrip(lines[i]), error)) {
      g_prefix_error(error, "%s:%d: ", path, i + 1);
      return FALSE;
    }
  }
  for (guint i = 0; i < reader->cameras->len; i++) {
    Config *config = reader->cameras->pdata[i];
    if (!complete(config, reader->shared, error)) {
      g_prefix_error(error, "%s: camera %s: ", path, config->name);
      return FALSE;
    }
  }
  return reader->cameras->len > 0 || FAIL(error, "%s has no [camera NAME]", path);
}

GPtrArray *config_load(const char *path, GError **error) {
  g_autoptr(GPtrArray) cameras = g_ptr_array_new_with_free_func(config_free);
  g_autofree char *full = g_canonicalize_filename(path, NULL), *folder = g_path_get_dirname(full);
  Config *shared = config_new("nvr");
  gboolean is_read = read_file(&(Reader){folder, shared, shared, cameras}, path, error);
  config_free(shared);
  return is_read ? g_steal_pointer(&cameras) : NULL;
}

const char *config_text(const Config *config, const char *key) {
  const GValue *value = g_hash_table_lookup(config->values, key);
  return value ? g_value_get_string(value) : NULL;
}

guint config_seconds(const Config *config, const char *key, guint otherwise) {
  const GValue *value = g_hash_table_lookup(config->values, key);
  return value ? g_value_get_uint(value) : otherwise;
}

void config_apply(const Config *config, GstElement *bin) {
  for (const Key *key = keys; key < keys + G_N_ELEMENTS(keys); key++) {
    const GValue *value = g_hash_table_lookup(config->values, key->key);
    g_autoptr(GstElement) element =
        value && key->element ? gst_bin_get_by_name(GST_BIN(bin), key->element) : NULL;
    if (element)
      g_object_set_property(G_OBJECT(element), key->property, value);
  }
}
