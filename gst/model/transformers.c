/* The preprocessor_config.json and config.json of a Hugging Face Transformers model. A config omits
 * what its processor has by default, and processors read the same keys differently. */
#include <math.h>
#include <string.h>

#include "model/sources.h"

typedef struct {
  double mean[3], std[3];
} Statistics;

static const Statistics half = {{0.5, 0.5, 0.5}, {0.5, 0.5, 0.5}};
static const Statistics imagenet = {{0.485, 0.456, 0.406}, {0.229, 0.224, 0.225}};
static const Statistics clip = {{0.48145466, 0.4578275, 0.40821073},
                                {0.26862954, 0.26130258, 0.27577711}};

/* Pillow's numbers for its filters. */
enum { NO_FILTER = -1, BILINEAR = 2, BICUBIC = 3 };
static const char *const filter_names[] = {"nearest", "lanczos", "bilinear",
                                           "bicubic", "box",     "hamming"};

typedef enum {
  SHORTEST = 1 << 0, /* a bare size is the shortest edge, not both */
  CROPS = 1 << 1,    /* do_center_crop is on by default */
  RAW = 1 << 2,      /* do_normalize is off by default */
  FLIPS = 1 << 3,    /* do_flip_channel_order is on by default */
  TOP = 1 << 4,      /* include_top, which divides by std once more, is on by default */
  CONVNEXT = 1 << 5, /* below 384, enlarges by crop_pct and crops to size; from there, stretches */
  ENLARGES = 1 << 6, /* the shortest edge is size / crop_pct */
  UNKNOWN = 1 << 7,
} Traits;

typedef struct {
  const char *name;        /* the class, without ImageProcessor or FeatureExtractor */
  const char *model_types; /* that use it when no class is named, each between spaces */
  Traits traits;
  int size, crop_size, filter;
  const Statistics *statistics;
  double crop_pct;
} Processor;

static const Processor processors[] = {
    {"ViT", " vit vit_msn vit_mae swin swinv2 ", 0, 224, 0, BILINEAR, &half, 0},
    {"ConvNext", " convnext convnextv2 resnet regnet cvt ", SHORTEST | CONVNEXT, 384, 0, BICUBIC,
     &half, 0.875},
    {"Bit", " bit dinov2 focalnet ", SHORTEST | CROPS, 224, 224, BICUBIC, &clip, 0},
    {"CLIP", " clip ", SHORTEST | CROPS, 224, 224, BICUBIC, &clip, 0},
    {"Siglip", " siglip ", 0, 224, 0, BICUBIC, &half, 0},
    {"DeiT", " deit ", CROPS, 256, 224, BICUBIC, &half, 0},
    {"Beit", " beit ", 0, 224, 224, BICUBIC, &half, 0},
    {"Levit", " levit ", SHORTEST | CROPS | ENLARGES, 224, 224, BICUBIC, &imagenet, 0.875},
    {"PoolFormer", " poolformer ", SHORTEST | CROPS | ENLARGES, 224, 224, BICUBIC, &imagenet, 0.9},
    {"EfficientNet", " efficientnet ", TOP, 346, 289, BICUBIC, &half, 0},
    {"MobileNetV1", " mobilenet_v1 ", SHORTEST | CROPS, 256, 224, BILINEAR, &half, 0},
    {"MobileNetV2", " mobilenet_v2 ", SHORTEST | CROPS, 256, 224, BILINEAR, &half, 0},
    {"MobileViT", " mobilevit mobilevitv2 ", SHORTEST | CROPS | RAW | FLIPS, 224, 256, BICUBIC,
     NULL, 0},
    {"Segformer", " segformer ", 0, 512, 0, BILINEAR, &imagenet, 0},
    {"Detr", " detr ", SHORTEST, 800, 0, BILINEAR, &imagenet, 0},
    {"ConditionalDetr", " conditional_detr ", SHORTEST, 800, 0, BILINEAR, &imagenet, 0},
    {"DeformableDetr", " deformable_detr ", SHORTEST, 800, 0, BILINEAR, &imagenet, 0},
    {"Yolos", " yolos ", SHORTEST, 800, 0, BILINEAR, &imagenet, 0},
    {"RTDetr", " rt_detr rt_detr_v2 ", RAW, 640, 0, BILINEAR, &imagenet, 0},
};
static const Processor unknown = {.traits = UNKNOWN, .filter = NO_FILTER};

/* Detectors that score each class alone. */
static const char *const sigmoid_model_types[] = {"conditional_detr", "deformable_detr", "rt_detr",
                                                  "rt_detr_v2",       "d_fine",          NULL};

static const Processor *find_processor(const HvConfig *config, const char *model_type) {
  const char *class = hv_config_string(config, "feature_extractor_type", NULL);
  class = hv_config_string(config, "image_processor_type", class);
  g_autofree char *word = g_strdup_printf(" %s ", model_type);
  for (const Processor *p = processors; p < processors + G_N_ELEMENTS(processors); p++) {
    const char *kind = class && g_str_has_prefix(class, p->name) ? class + strlen(p->name) : "";
    if (g_str_has_prefix(kind, "ImageProcessor") || g_str_equal(kind, "FeatureExtractor") ||
        (!class && strstr(p->model_types, word)))
      return p;
  }
  return &unknown;
}

/* Either a shortest edge, or both sides; or, where the file has neither, all zero. */
typedef struct {
  double shortest, width, height;
  gboolean bare;
} Size;

static Size read_size(const HvConfig *config, const char *key, int fallback, gboolean shortest) {
  HvConfig sides = hv_config_child(config, key);
  if (sides.object)
    return (Size){hv_config_number(&sides, "shortest_edge", 0),
                  hv_config_number(&sides, "width", 0), hv_config_number(&sides, "height", 0),
                  FALSE};
  double values[3] = {fallback};
  guint count = hv_config_numbers(config, key, values);
  if (count == 3)
    hv_config_reject(config, key, "a number, [height, width] or an object");
  if (count == 2)
    return (Size){0, values[1], values[0], FALSE};
  return shortest ? (Size){values[0], 0, 0, TRUE} : (Size){0, values[0], values[0], TRUE};
}

static void offer_size(HvModel *model, const HvConfig *config, const char *key, Size size) {
  if (!hv_source_offer_size(model, size.width, size.height))
    hv_config_reject(config, key, "whole pixels, from 1 to " G_STRINGIFY(HV_MAX_MODEL_SIDE));
}

static void offer_crop(HvModel *model, const HvConfig *config, double shortest, Size crop) {
  if (crop.width != crop.height || crop.width > shortest) {
    hv_source_refuse(model, HV_STATED_FIT, config, "crop_size",
                     "a crop that is not square, or is larger than the resized picture");
    return;
  }
  /* The quotient may round up, and floor(side / fraction) would then fall a pixel short. */
  double fraction = crop.width / shortest;
  hv_source_offer_crop(model, crop.width / fraction < shortest ? nextafter(fraction, 0) : fraction,
                       TRUE);
}

static void read_geometry(HvModel *model, const HvConfig *config, const Processor *processor) {
  Traits traits = processor->traits;
  Size size = read_size(config, "size", processor->size, traits & SHORTEST);
  Size crop = read_size(config, "crop_size", processor->crop_size, FALSE);
  gboolean crops = hv_config_flag(config, "do_center_crop", traits & CROPS) && crop.width;
  double crop_pct = hv_config_number(config, "crop_pct", processor->crop_pct);
  if ((traits & (CONVNEXT | ENLARGES)) && (crop_pct <= 0 || crop_pct > 1)) {
    hv_config_reject(config, "crop_pct", "above 0, and at most 1");
    return;
  }
  if (!hv_config_flag(config, "do_resize", TRUE)) {
    if (crops)
      hv_source_refuse(model, HV_STATED_FIT, config, "do_resize", "a crop without a resize");
    return;
  }
  if ((traits & CONVNEXT) && size.shortest) {
    crop = (Size){.width = size.shortest, .height = size.shortest};
    crops = size.shortest < 384;
    size = crops ? size : crop;
  }
  if (traits & (CONVNEXT | ENLARGES))
    size.shortest = floor(size.shortest / crop_pct);

  Size padded = read_size(config, "pad_size", 0, FALSE);
  if (padded.width && hv_config_flag(config, "do_pad", TRUE) &&
      (padded.width != size.width || padded.height != size.height)) {
    offer_size(model, config, "pad_size", padded);
    hv_source_refuse(model, HV_STATED_FIT, config, "pad_size", "padding after the normalisation");
    return;
  }

  /* Without a crop, a shortest edge gives a size that follows the picture's: nothing to state. */
  if (!size.width && !(crops && size.shortest))
    return;
  offer_size(model, config, crops && !(traits & CONVNEXT) ? "crop_size" : "size",
             crops ? crop : size);

  if ((traits & UNKNOWN) && (crop_pct || (crops && size.bare)))
    hv_source_refuse(model, HV_STATED_FIT, config, crop_pct ? "crop_pct" : "size",
                     "a crop by the rule of an unknown image_processor_type");
  else if (hv_config_flag(config, "keep_aspect_ratio", FALSE))
    hv_source_refuse(model, HV_STATED_FIT, config, "keep_aspect_ratio", "a size that varies");
  else if ((traits & UNKNOWN) && hv_config_flag(config, "do_pad", FALSE))
    hv_source_refuse(model, HV_STATED_FIT, config, "do_pad",
                     "padding by the rule of an unknown image_processor_type");
  else if (size.shortest)
    offer_crop(model, config, size.shortest, crop);
  else if (crops && (crop.width != size.width || crop.height != size.height))
    hv_source_refuse(model, HV_STATED_FIT, config, "crop_size", "a stretch and then a crop");
  else
    hv_source_offer_fit(model, HV_FIT_STRETCH);
}

static void read_filter(HvModel *model, const HvConfig *config, const Processor *processor) {
  const char *name = hv_json_string(hv_json_member(config->object, "resample"));
  double number = name ? NO_FILTER : hv_config_number(config, "resample", processor->filter);
  if (number != NO_FILTER)
    name = number >= 0 && number < G_N_ELEMENTS(filter_names) ? filter_names[(int)number]
                                                              : "an unknown filter";
  if (name && !hv_source_offer_pillow_filter(model, name))
    hv_source_refuse(model, HV_STATED_FILTER, config, "resample", name);
}

static void read_normalisation(HvModel *model, const HvConfig *config, const Processor *processor) {
  HvPreprocess values = HV_PREPROCESS_DEFAULTS;
  gboolean rescales = hv_config_flag(config, "do_rescale", TRUE);
  values.scale = rescales ? hv_config_number(config, "rescale_factor", values.scale) : 1;
  if (values.scale <= 0)
    hv_config_reject(config, "rescale_factor", "above 0");

  Statistics given = processor->statistics ? *processor->statistics : (Statistics){0};
  gboolean has_mean = hv_config_channels(config, "image_mean", given.mean);
  gboolean has_std = hv_config_channels(config, "image_std", given.std);
  gboolean normalises = hv_config_flag(config, "do_normalize", !(processor->traits & RAW));
  if (normalises && !processor->statistics && !(has_mean && has_std))
    return;
  gboolean offset = rescales && hv_config_flag(config, "rescale_offset", FALSE);
  gboolean again = (processor->traits & TOP) && hv_config_flag(config, "include_top", TRUE);
  for (guint i = 0; i < 3; i++) {
    values.mean[i] = (normalises ? given.mean[i] : 0) + offset;
    values.std[i] = (normalises ? given.std[i] : 1) * (again ? given.std[i] : 1);
  }
  hv_source_offer_normalisation(model, values, config, "image_std");
}

/* Processors of sound use a file of the same name. */
static gboolean is_for_images(const HvConfig *config) {
  static const char *const keys[] = {"image_processor_type", "image_mean", "size", "do_rescale",
                                     "rescale_factor"};
  for (guint i = 0; i < G_N_ELEMENTS(keys); i++) {
    if (hv_config_has(config, keys[i]))
      return TRUE;
  }
  return FALSE;
}

void hv_transformers_read(HvModel *model, const HvConfig *preprocessor, const HvConfig *config) {
  const char *model_type = hv_json_string(hv_json_member(config->object, "model_type"));
  const char *problem = hv_json_string(hv_json_member(config->object, "problem_type"));
  model_type = model_type ? model_type : "";
  if (g_strcmp0(problem, "multi_label_classification") == 0 ||
      g_strv_contains(sigmoid_model_types, model_type))
    hv_source_offer_activation(model, HV_ACTIVATION_SIGMOID);
  else if (g_strcmp0(problem, "regression") == 0)
    hv_source_offer_activation(model, HV_ACTIVATION_NONE);

  const Processor *processor = find_processor(preprocessor, model_type);
  if (!preprocessor->object || (processor == &unknown && !is_for_images(preprocessor)))
    return;
  if (hv_config_flag(preprocessor, "do_flip_channel_order", processor->traits & FLIPS))
    hv_source_offer(model,
                    &(HvPreprocess){.stated = HV_STATED_CHANNELS, .channels = HV_CHANNELS_BGR});
  hv_source_offer_torch_image(model, hv_config_number(config, "num_channels", 0));
  read_geometry(model, preprocessor, processor);
  read_filter(model, preprocessor, processor);
  read_normalisation(model, preprocessor, processor);
}
