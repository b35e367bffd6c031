/* The metadata that Ultralytics writes into its ONNX exports. Values are in Python's notation. */
#include "error.h"
#include "model/labels-private.h"
#include "model/sources.h"

static const char *lookup(GHashTable *metadata, const char *key) {
  const char *value = g_hash_table_lookup(metadata, key);
  return value ? value : "";
}

gboolean hv_ultralytics_describes(GHashTable *metadata) {
  return g_str_equal(lookup(metadata, "author"), "Ultralytics") ||
         (*lookup(metadata, "names") &&
          (*lookup(metadata, "stride") || *lookup(metadata, "imgsz") || *lookup(metadata, "task")));
}

/* "[height, width]", or one number for both. */
static gboolean read_size(HvModel *model, const char *text, GError **error) {
  g_auto(GStrv) sides = g_strsplit(text + (*text == '[' || *text == '('), ",", 2);
  if (!*text || (sides[0] && hv_source_offer_size(model, g_ascii_strtod(sides[!!sides[1]], NULL),
                                                  g_ascii_strtod(sides[0], NULL))))
    return TRUE;
  return hv_fail(error, HV_ERROR_FILE,
                 "%s: imgsz in its metadata must be [height, width], each from 1 to %d",
                 model->path, HV_MAX_MODEL_SIDE);
}

static void offer_preprocessing(HvModel *model, GHashTable *metadata, gboolean classifies) {
  hv_source_offer_torch_image(model, g_ascii_strtod(lookup(metadata, "channels"), NULL));
  /* Classifiers resize with torchvision, and the others with OpenCV. */
  HvPreprocess offer = HV_PREPROCESS_DEFAULTS;
  offer.stated = HV_STATED_FIT | HV_STATED_FILTER | HV_STATED_ANTIALIAS | HV_STATED_NORMALISATION;
  offer.antialias = classifies;
  if (classifies && model->width == model->height) {
    offer.stated |= HV_STATED_CROP_FRACTION;
    offer.fit = HV_FIT_CROP;
  } else if (!classifies && !g_str_equal(lookup(metadata, "head"), "RTDETRDecoder") &&
             !g_regex_match_simple("rt-?detr", lookup(metadata, "description"), G_REGEX_CASELESS,
                                   0)) {
    offer.stated |= HV_STATED_PAD;
    offer.fit = HV_FIT_LETTERBOX;
  }
  hv_source_offer(model, &offer);
  if (!classifies)
    hv_source_offer_activation(model, HV_ACTIVATION_NONE);
}

gboolean hv_ultralytics_read(HvModel *model, GHashTable *metadata, GError **error) {
  static const char *const tasks[] = {"classify", "detect", "segment", "pose", "obb", NULL};
  if (!read_size(model, lookup(metadata, "imgsz"), error))
    return FALSE;
  /* YOLOv5 names no task, and its classifiers and detectors normalise differently. */
  const char *task = lookup(metadata, "task");
  model->lacks_objectness = g_strv_contains(tasks, task);
  if (model->lacks_objectness)
    offer_preprocessing(model, metadata, g_str_equal(task, "classify"));

  const char *names = lookup(metadata, "names");
  if (model->labels || !*names)
    return TRUE;
  g_autofree char *origin = g_strdup_printf("%s (names in its metadata)", model->path);
  model->labels = hv_labels_from_literal(origin, names, error);
  return model->labels != NULL;
}
