/* Reads a model's sources in their order, and shares the result within the process. */
#include "model/model.h"

#include <string.h>

#include "error.h"
#include "model/labels-private.h"
#include "model/onnx.h"
#include "model/sources.h"

/* A model holds no weights, so keeping some that nobody uses costs little. */
#define REMEMBERED_MODELS 64

typedef struct {
  HvModel model;
  HvFiles *files;
} Loaded;

static void clear_port(HvModelPort *port) {
  g_free(port->name);
  g_free(port->id);
  for (guint i = 0; i < HV_MAX_RANK; i++)
    g_free(port->dim_names[i]);
}

static void clear(gpointer data) {
  HvModel *model = data;
  clear_port(&model->input);
  for (guint i = 0; i < model->n_outputs; i++)
    clear_port(&model->outputs[i]);
  g_free(model->outputs);
  g_free(model->path);
  g_free(model->checksum);
  g_free(model->group_id);
  g_clear_pointer(&model->labels, hv_labels_unref);
  hv_files_free(((Loaded *)model)->files);
}

HvModel *hv_model_ref(HvModel *model) {
  return g_atomic_rc_box_acquire(model);
}

void hv_model_unref(HvModel *model) {
  g_atomic_rc_box_release_full(model, clear);
}

static void find_layout(HvModelPort *input) {
  HvImageAxes axes;
  if (hv_shape_image_axes(&input->shape, &axes, NULL)) {
    input->shape.layout = axes.layout;
    return;
  }
  for (HvLayout layout = HV_LAYOUT_PLANAR; input->shape.rank == 4 && layout <= HV_LAYOUT_PACKED;
       layout++) {
    const char *name = input->dim_names[hv_image_axes(4, layout).channels];
    if (name && g_regex_match_simple("^(c|(num_)?channels?)$", name, G_REGEX_CASELESS, 0))
      input->shape.layout = layout;
  }
}

/* Transformers' exports leave even the number of channels open. */
static void fix_channels(HvModel *model) {
  HvModelPort *input = &model->input;
  if (input->shape.layout == HV_LAYOUT_UNKNOWN || !(model->preprocess.stated & HV_STATED_CHANNELS))
    return;
  int axis = hv_image_axes(input->shape.rank, input->shape.layout).channels;
  if (input->shape.dims[axis] == HV_DIM_FREE) {
    input->shape.dims[axis] = model->preprocess.channels == HV_CHANNELS_GRAY ? 1 : 3;
    g_clear_pointer(&input->dim_names[axis], g_free);
  }
}

/* What is still open is logits. The softmax of a single one would always be 1. */
static void settle_activation(HvModelPort *output) {
  gboolean single = output->shape.rank >= 2;
  for (guint i = 1; i < output->shape.rank; i++)
    single &= output->shape.dims[i] == 1;
  if (output->activation == HV_ACTIVATION_AUTO)
    output->activation = single ? HV_ACTIVATION_SIGMOID : HV_ACTIVATION_SOFTMAX;
}

/* Beside the model or, for one in a repository's onnx folder, above it; or NULL. */
static char *find_config(const char *model_path, const char *name, HvFiles *files) {
  g_autofree char *folder = g_path_get_dirname(model_path);
  g_autofree char *beside = g_build_filename(folder, name, NULL);
  if (hv_files_exists(files, beside))
    return g_steal_pointer(&beside);
  g_autofree char *absolute = g_canonicalize_filename(folder, NULL);
  g_autofree char *parent = g_path_get_dirname(absolute);
  g_autofree char *above = g_build_filename(parent, name, NULL);
  if (g_str_has_suffix(absolute, "/onnx") && hv_files_exists(files, above))
    return g_steal_pointer(&above);
  return NULL;
}

/* Any program may own a file named config.json, so a fault in one counts only if the file shows a
 * sign of being a model's; or if it shows nothing, and is @needed. */
static JsonNode *read_general_config(const char *path, gboolean needed, HvFiles *files,
                                     GError **error) {
  g_autoptr(GError) cause = NULL;
  g_autofree char *text = hv_files_read_text(files, path, &cause);
  JsonNode *root = text ? hv_json_parse(path, text, &cause) : NULL;
  const char *signs = "\"(pretrained_cfg|crop_pct|label_names|id2label|model_type)\"";
  if (cause && (text ? g_regex_match_simple(signs, text, 0, 0) : needed))
    g_propagate_error(error, g_steal_pointer(&cause));
  else if (cause)
    GST_WARNING("Ignoring a config: %s", cause->message);
  return root;
}

static gboolean read_configs(HvModel *model, HvFiles *files, GError **error) {
  g_autofree char *general_path = find_config(model->path, "config.json", files);
  g_autofree char *image_path = find_config(model->path, "preprocessor_config.json", files);
  GError *cause = NULL;
  gboolean needed = image_path || !(model->preprocess.stated & HV_STATED_NORMALISATION);
  g_autoptr(JsonNode) general_root =
      general_path ? read_general_config(general_path, needed, files, &cause) : NULL;
  g_autofree char *text =
      image_path && !cause ? hv_files_read_text(files, image_path, &cause) : NULL;
  g_autoptr(JsonNode) image_root = text ? hv_json_parse(image_path, text, &cause) : NULL;

  HvConfig general = {general_path, hv_json_object(general_root), &cause};
  HvConfig image = {image_path, hv_json_object(image_root), &cause};
  hv_transformers_read(model, &image, &general);
  hv_timm_read(model, &general);
  if (cause) {
    g_propagate_error(error, cause);
    return FALSE;
  }
  return model->labels ||
         hv_labels_from_config(general_path, general.object, &model->labels, error);
}

static HvModel *read_model(const char *path, GError **error) {
  Loaded *loaded = g_atomic_rc_box_new0(Loaded);
  HvFiles *files = loaded->files = hv_files_new();
  g_autoptr(HvModel) model = &loaded->model;
  model->path = g_strdup(path);
  model->preprocess = HV_PREPROCESS_DEFAULTS;

  g_autoptr(GHashTable) metadata = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  if (!hv_onnx_read(model, files, metadata, error))
    return NULL;
  find_layout(&model->input);
  if (!hv_modelinfo_read(model, files, error))
    return NULL;
  /* Configs name no model, so those beside one that describes itself are another's. */
  if (hv_ultralytics_describes(metadata) ? !hv_ultralytics_read(model, metadata, error)
                                         : !read_configs(model, files, error))
    return NULL;
  fix_channels(model);
  for (guint i = 0; i < model->n_outputs; i++)
    settle_activation(&model->outputs[i]);
  return g_steal_pointer(&model);
}

static int compare_path(gconstpointer model, gconstpointer path) {
  return strcmp(((const HvModel *)model)->path, path);
}

HvModel *hv_model_load(const char *path, GError **error) {
  static GQueue recent = G_QUEUE_INIT; /* owns its models; the last one used is first */
  static GMutex lock;
  if (!path || !*path) {
    hv_fail(error, HV_ERROR_SETTINGS, "No model is named: set model to an ONNX file");
    return NULL;
  }

  /* Held while reading, so that callers who start together read once. */
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
  GList *link = g_queue_find_custom(&recent, path, compare_path);
  HvModel *model = link ? link->data : NULL;
  if (link)
    g_queue_delete_link(&recent, link);
  if (model && !hv_files_unchanged(((Loaded *)model)->files))
    g_clear_pointer(&model, hv_model_unref);
  if (!model && !(model = read_model(path, error)))
    return NULL;
  g_queue_push_head(&recent, model);
  if (recent.length > REMEMBERED_MODELS)
    hv_model_unref(g_queue_pop_tail(&recent));
  return hv_model_ref(model);
}
