/* GStreamer's .modelinfo key file, with keys of our own. libgstanalytics reads only its own keys,
 * and takes a malformed file for an absent one. */
#include <math.h>
#include <string.h>

#include "error.h"
#include "model/labels-private.h"
#include "model/sources.h"
#include "tensor/caps.h"

typedef enum { TOP, INPUT, OUTPUT } Place;

/* Upstream's keys for any tensor, which are dims, type, dir and id, need no entry. */
static const struct {
  const char *key;
  Place place;
} keys[] = {
    {"labels", TOP},     {"ranges", INPUT},        {"scale", INPUT},       {"mean", INPUT},
    {"std", INPUT},      {"filter", INPUT},        {"pad", INPUT},         {"fit", INPUT},
    {"layout", INPUT},   {"crop-fraction", INPUT}, {"width", INPUT},       {"height", INPUT},
    {"channels", INPUT}, {"antialias", INPUT},     {"activation", OUTPUT},
};

/* As with HvConfig, the first wrong value sets @error, which is checked once at the end. */
typedef struct {
  const char *path, *name;
  GKeyFile *file;
  GError **error;
} Section;

static gboolean has(const Section *section, const char *key) {
  return g_key_file_has_key(section->file, section->name, key, NULL);
}

static void reject(const Section *section, const char *key, const char *expected) {
  g_autofree char *value = g_key_file_get_value(section->file, section->name, key, NULL);
  if (!*section->error)
    hv_fail(section->error, HV_ERROR_SETTINGS, "%s: [%s] %s=%s: expected %s", section->path,
            section->name, key, value ? value : "", expected);
}

static char *get_string(const Section *section, const char *key) {
  char *value = g_key_file_get_value(section->file, section->name, key, NULL);
  if (value && (!*g_strstrip(value) || g_str_has_prefix(value, "PLACEHOLDER"))) {
    reject(section, key, "a value to be filled in");
    g_clear_pointer(&value, g_free);
  }
  return value;
}

/* Numbers between commas. Returns how many, or 0 if there are over @room or any is malformed. */
static guint parse_numbers(const char *text, double *values, guint room) {
  g_auto(GStrv) parts = g_strsplit(text, ",", room + 1);
  guint count = 0;
  for (; parts[count]; count++) {
    char *end;
    double value = g_ascii_strtod(g_strstrip(parts[count]), &end);
    if (count == room || end == parts[count] || !isfinite(value))
      return 0;
    if (*end == '/')
      value /= g_ascii_strtod(end + 1, &end);
    if (*end || !isfinite(value))
      return 0;
    values[count] = value;
  }
  return count;
}

static gboolean get_number(const Section *section, const char *key, double low, double high,
                           const char *expected, double *value) {
  g_autofree char *text = get_string(section, key);
  if (text && (!parse_numbers(text, value, 1) || *value < low || *value > high))
    reject(section, key, expected);
  return text != NULL;
}

static gboolean get_channels(const Section *section, const char *key, double values[3]) {
  g_autofree char *text = get_string(section, key);
  guint count = text ? parse_numbers(text, values, 3) : 0;
  if (count == 1)
    values[1] = values[2] = values[0];
  else if (text && count != 3)
    reject(section, key, "one number, or three between commas");
  return text != NULL;
}

/* The index of the value among @choices, which bars divide; or -1. */
static int get_choice(const Section *section, const char *key, const char *choices) {
  g_autofree char *text = get_string(section, key);
  g_auto(GStrv) names = g_strsplit(choices, "|", -1);
  for (int i = 0; text && names[i]; i++) {
    if (g_ascii_strcasecmp(text, names[i]) == 0)
      return i;
  }
  if (text)
    reject(section, key, choices);
  return -1;
}

/* Gives the first value, and states nothing, if the key is absent. */
static int get_enum(const Section *section, const char *key, GType type, HvStated setting,
                    HvStated *stated) {
  g_autoptr(GEnumClass) class = g_type_class_ref(type);
  g_autoptr(GString) choices = g_string_new(NULL);
  for (guint i = 0; i < class->n_values; i++)
    g_string_append_printf(choices, "%s%s", i ? "|" : "", class->values[i].value_nick);
  int index = get_choice(section, key, choices->str);
  *stated |= index >= 0 ? setting : 0;
  return class->values[MAX(index, 0)].value;
}

/* Whether @typed is @key with more at its end, cut short, or with a slip of one letter or two that
 * are swapped. */
static gboolean resembles(const char *typed, const char *key) {
  gsize same = 0;
  while (key[same] && typed[same] == key[same])
    same++;
  const char *a = typed + same, *b = key + same;
  if (!*a || !*b)
    return !*b || same > 3;
  return g_str_equal(a + 1, b + 1) || g_str_equal(a + 1, b) || g_str_equal(a, b + 1) ||
         (a[0] == b[1] && a[1] == b[0] && g_str_equal(a + 2, b + 2));
}

/* Other keys are ignored, as upstream does; but not one of ours that is misspelt or misplaced. */
static void check_keys(const Section *section, Place place) {
  static const char *const places[] = {"[" GST_MODELINFO_SECTION_NAME "]", "the input's section",
                                       "an output's section"};
  g_auto(GStrv) found = g_key_file_get_keys(section->file, section->name, NULL, NULL);
  for (char **key = found; key && *key; key++) {
    g_autofree char *usual = g_strdelimit(g_ascii_strdown(*key, -1), "_ ", '-');
    for (guint i = 0; i < G_N_ELEMENTS(keys); i++) {
      if (resembles(usual, keys[i].key) &&
          (keys[i].place != place || !g_str_equal(keys[i].key, *key))) {
        g_autofree char *expected =
            g_strdup_printf("this as %s, in %s", keys[i].key, places[keys[i].place]);
        reject(section, *key, expected);
      }
    }
  }
}

/* Each range is what pixels of 0 and 255 become. */
static gboolean parse_ranges(const char *text, HvPreprocess *values) {
  g_auto(GStrv) ranges = g_strsplit(text, ";", 5);
  guint count = g_strv_length(ranges);
  count -= !*ranges[count - 1];
  if (count != 1 && count != 3)
    return FALSE;
  double low[3], span[3];
  for (guint i = 0; i < 3; i++) {
    double ends[2];
    if (parse_numbers(ranges[i % count], ends, 2) != 2 || ends[0] == ends[1])
      return FALSE;
    low[i] = ends[0];
    span[i] = ends[1] - ends[0];
  }
  /* The first channel's span goes into the scale, so that 0,255 leaves pixels exactly alone. */
  values->scale = fabs(span[0]) / 255;
  for (guint i = 0; i < 3; i++) {
    values->std[i] = fabs(span[0]) / span[i];
    values->mean[i] = 0 - low[i] * values->std[i];
  }
  return TRUE;
}

static void read_normalisation(const Section *section, HvPreprocess *values) {
  gboolean stated =
      get_number(section, "scale", G_MINDOUBLE, G_MAXDOUBLE, "a number above 0", &values->scale);
  stated |= get_channels(section, "mean", values->mean);
  stated |= get_channels(section, "std", values->std);
  if (values->std[0] == 0 || values->std[1] == 0 || values->std[2] == 0)
    reject(section, "std", "no zero");
  g_autofree char *ranges = get_string(section, "ranges");
  if (ranges && stated)
    reject(section, "ranges", "either this or scale, mean and std, but not both");
  else if (ranges && !parse_ranges(ranges, values))
    reject(section, "ranges", "min,max once, or three times between semicolons");
  values->stated |= stated || ranges ? HV_STATED_NORMALISATION : 0;
}

static void read_input(const Section *section, HvModel *model) {
  HvPreprocess values = HV_PREPROCESS_DEFAULTS;
  HvStated *stated = &values.stated;
  values.fit = get_enum(section, "fit", hv_fit_get_type(), HV_STATED_FIT, stated);
  values.filter = get_enum(section, "filter", hv_filter_get_type(), HV_STATED_FILTER, stated);
  values.channels =
      get_enum(section, "channels", hv_channels_get_type(), HV_STATED_CHANNELS, stated);
  if (get_number(section, "crop-fraction", G_MINDOUBLE, 1, "a number above 0, and at most 1",
                 &values.crop_fraction))
    *stated |= HV_STATED_CROP_FRACTION;
  if (get_number(section, "pad", 0, 255, "a number from 0 to 255", &values.pad))
    *stated |= HV_STATED_PAD;
  int antialias = get_choice(section, "antialias", "false|true|0|1");
  values.antialias = antialias % 2 != 0;
  *stated |= antialias >= 0 ? HV_STATED_ANTIALIAS : 0;
  read_normalisation(section, &values);
  hv_source_offer(model, &values);

  const char *sides =
      "width and height, as whole numbers from 1 to " G_STRINGIFY(HV_MAX_MODEL_SIDE);
  double width = 0, height = 0;
  get_number(section, "width", 1, HV_MAX_MODEL_SIDE, sides, &width);
  get_number(section, "height", 1, HV_MAX_MODEL_SIDE, sides, &height);
  if ((width || height) && !hv_source_offer_size(model, width, height))
    reject(section, width ? "width" : "height", sides);

  HvShape *shape = &model->input.shape;
  int packed = get_choice(section, "layout", "planar|packed");
  HvLayout layout = packed ? HV_LAYOUT_PACKED : HV_LAYOUT_PLANAR;
  if (packed < 0)
    return;
  if ((shape->rank != 3 && shape->rank != 4) || (shape->layout && shape->layout != layout))
    reject(section, "layout", "a layout that the input's dims allow");
  shape->layout = layout;
}

static void read_output(const Section *section, HvModelPort *port) {
  int choice = get_choice(section, "activation", "softmax|sigmoid|none");
  if (choice >= 0)
    port->activation = HV_ACTIVATION_SOFTMAX + choice;
  else if (g_strcmp0(port->id, HV_ID_SCORES) == 0)
    port->activation = HV_ACTIVATION_NONE;
}

/* The key by which @section contradicts @port, or NULL. */
static const char *find_conflict(const Section *section, const HvModelPort *port, Place place) {
  int direction = get_choice(section, "dir", "input|output");
  if (direction >= 0 && direction != (place == OUTPUT))
    return "dir";
  g_autofree char *type = get_string(section, "type");
  if (type && !g_str_equal(type, hv_type_name(port->shape.type)))
    return "type";
  g_autofree char *text = get_string(section, "dims");
  double dims[HV_MAX_RANK];
  if (!text || !port->ranked)
    return NULL;
  if (parse_numbers(text, dims, HV_MAX_RANK) != port->shape.rank)
    return "dims";
  for (guint i = 0; i < port->shape.rank; i++) {
    if (dims[i] >= 0 && port->shape.dims[i] != HV_DIM_FREE && dims[i] != port->shape.dims[i])
      return "dims";
  }
  return NULL;
}

static void read_port(const Section *section, HvModel *model, HvModelPort *port, Place place) {
  const char *conflict = find_conflict(section, port, place);
  if (conflict) {
    g_autofree char *expected =
        g_strdup_printf("what the model has, the %s %s", place == INPUT ? "input" : "output",
                        hv_shape_text(&port->shape).text);
    reject(section, conflict, expected);
  }
  check_keys(section, place);
  g_free(port->id);
  port->id = get_string(section, "id");
  port->column_major = get_choice(section, "dims-order", "row-major|col-major") == 1;
  if (place == INPUT)
    read_input(section, model);
  else
    read_output(section, port);
}

/* A section belongs to the tensor of its name; failing that, to the only tensor that has no
 * section of its own and fits the dir or dims that it gives. */
static void read_tensor_section(const Section *section, HvModel *model) {
  g_autoptr(GString) names = g_string_new(NULL);
  HvModelPort *match = NULL;
  guint matches = 0;
  for (guint i = 0; i <= model->n_outputs; i++) {
    HvModelPort *port = i ? &model->outputs[i - 1] : &model->input;
    g_string_append_printf(names, "%s[%s]", i ? ", " : "", port->name);
    if (g_str_equal(port->name, section->name)) {
      match = port;
      matches = 1;
      break;
    }
    if ((has(section, "dir") || has(section, "dims")) &&
        !g_key_file_has_group(section->file, port->name) &&
        !find_conflict(section, port, i ? OUTPUT : INPUT)) {
      match = port;
      matches++;
    }
  }
  if (matches == 1)
    read_port(section, model, match, match == &model->input ? INPUT : OUTPUT);
  else if (!*section->error)
    hv_fail(section->error, HV_ERROR_SETTINGS, "%s: [%s] is no tensor of the model, which has %s",
            section->path, section->name, names->str);
}

static void read_top_section(const Section *section, HvModel *model, HvFiles *files) {
  g_autofree char *version = get_string(section, "version");
  if (version && g_ascii_strtoll(version, NULL, 10) != GST_MODELINFO_VERSION_MAJOR)
    reject(section, "version", GST_MODELINFO_VERSION_STR);
  check_keys(section, TOP);
  model->group_id = get_string(section, "group-id");
  g_autofree char *labels = get_string(section, "labels");
  if (!labels || *section->error)
    return;
  g_autofree char *folder = g_path_get_dirname(section->path);
  g_autofree char *path = g_build_filename(g_path_is_absolute(labels) ? "" : folder, labels, NULL);
  model->labels = hv_labels_read(files, path, section->error);
  g_prefix_error(section->error, "%s: labels: ", section->path);
}

/* model.onnx.modelinfo, or else model.modelinfo; or NULL. */
static char *find_file(const char *model_path, HvFiles *files) {
  const char *dot = strrchr(model_path, '.');
  int lengths[] = {strlen(model_path), dot && !strchr(dot, '/') ? dot - model_path : 0};
  for (guint i = 0; i < G_N_ELEMENTS(lengths) && lengths[i]; i++) {
    g_autofree char *path = g_strdup_printf("%.*s.modelinfo", lengths[i], model_path);
    if (hv_files_exists(files, path))
      return g_steal_pointer(&path);
  }
  return NULL;
}

gboolean hv_modelinfo_read(HvModel *model, HvFiles *files, GError **error) {
  g_autofree char *path = find_file(model->path, files);
  if (!path)
    return TRUE;
  g_autofree char *text = hv_files_read_text(files, path, error);
  if (!text)
    return FALSE;
  g_autoptr(GKeyFile) file = g_key_file_new();
  g_autoptr(GError) cause = NULL;
  if (!g_key_file_load_from_data(file, text, -1, G_KEY_FILE_NONE, &cause))
    return hv_fail(error, HV_ERROR_FILE, "%s: %s", path, cause->message);

  g_auto(GStrv) groups = g_key_file_get_groups(file, NULL);
  for (char **group = groups; *group && !cause; group++) {
    Section section = {path, *group, file, &cause};
    if (g_str_equal(*group, GST_MODELINFO_SECTION_NAME))
      read_top_section(&section, model, files);
    else
      read_tensor_section(&section, model);
  }
  if (!cause)
    return TRUE;
  g_propagate_error(error, g_steal_pointer(&cause));
  return FALSE;
}
