/* Reads a model's sources in their order, and shares the result within the process. */
#include "model/model.h"

#include <string.h>

#include "error.h"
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
  /* Configs beside a model that describes itself are another's. */
  if (hv_ultralytics_describes(metadata) ? !hv_ultralytics_read(model, metadata, error)
                                         : !hv_config_files_read(model, files, error))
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
