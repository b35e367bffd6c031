/* Finds the JSON configs that belong to a model, for timm.c and transformers.c to read. */
#include "error.h"
#include "model/labels-private.h"
#include "model/sources.h"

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

/* By the @labels, or else by their @count. A DETR has one more value than classes. */
static gboolean may_have_classes(const HvModelPort *output, const HvLabels *labels, double count) {
  gboolean may = !output->ranked;
  for (guint i = output->shape.rank > 1; i < output->shape.rank; i++) {
    gint64 values = output->shape.dims[i];
    for (int extra = 0; extra <= 1; extra++)
      may |= labels ? hv_labels_check_count(labels, values - extra, NULL)
                    : (double)(values - extra) == count;
    may |= values == HV_DIM_FREE;
  }
  return may;
}

/* Configs name no model. An export may differ from its own in size, or in classes; one that differs
 * in both only lies in the same folder. */
static gboolean are_anothers(const HvModel *model, HvConfig image, HvConfig general) {
  g_autoptr(GError) ignored = NULL;
  g_autoptr(HvLabels) labels = NULL;
  HvModel told = {.path = model->path, .input = model->input};
  HvImageAxes axes;
  image.error = general.error = &ignored;
  hv_transformers_read(&told, &image, &general);
  hv_timm_read(&told, &general);
  hv_labels_from_config(general.path, general.object, &labels, NULL);
  double count = hv_config_number(&general, "num_classes", 0);
  if ((!labels && count <= 0) || !told.width ||
      !hv_shape_image_axes(&told.input.shape, &axes, NULL))
    return FALSE;
  gint64 width = told.input.shape.dims[axes.width];
  gboolean fits = width == HV_DIM_FREE || width == told.width;
  for (guint i = 0; i < model->n_outputs; i++)
    fits |= may_have_classes(&model->outputs[i], labels, count);
  return !fits;
}

gboolean hv_config_files_read(HvModel *model, HvFiles *files, GError **error) {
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
  model->has_foreign_config = !cause && are_anothers(model, image, general);
  if (model->has_foreign_config)
    return TRUE;
  hv_transformers_read(model, &image, &general);
  hv_timm_read(model, &general);
  if (cause) {
    g_propagate_error(error, cause);
    return FALSE;
  }
  return model->labels ||
         hv_labels_from_config(general_path, general.object, &model->labels, error);
}
