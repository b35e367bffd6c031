#include "model/sources.h"

#include <math.h>

#include "error.h"

void hv_source_offer(HvModel *model, const HvPreprocess *offer) {
  HvPreprocess open = *offer;
  open.stated &= ~model->preprocess.stated;
  hv_preprocess_merge(&model->preprocess, &open);
}

void hv_source_offer_activation(HvModel *model, HvActivation activation) {
  for (guint i = 0; i < model->n_outputs; i++) {
    if (model->outputs[i].activation == HV_ACTIVATION_AUTO)
      model->outputs[i].activation = activation;
  }
}

static gboolean is_side(double side) {
  return side >= 1 && side <= HV_MAX_MODEL_SIDE && side == floor(side);
}

gboolean hv_source_offer_size(HvModel *model, double width, double height) {
  if (!is_side(width) || !is_side(height))
    return FALSE;
  if (model->width == 0) {
    model->width = width;
    model->height = height;
  }
  return TRUE;
}

void hv_source_offer_torch_image(HvModel *model, double channels) {
  HvShape *shape = &model->input.shape;
  if (shape->layout == HV_LAYOUT_UNKNOWN && shape->rank == 4)
    shape->layout = HV_LAYOUT_PLANAR;
  HvImageAxes axes;
  if (hv_shape_image_axes(shape, &axes, NULL))
    channels = shape->dims[axes.channels];
  hv_source_offer(model,
                  &(HvPreprocess){.stated = HV_STATED_CHANNELS,
                                  .channels = channels == 1 ? HV_CHANNELS_GRAY : HV_CHANNELS_RGB});
}

gboolean hv_source_offer_pillow_filter(HvModel *model, const char *name) {
  g_autoptr(GEnumClass) filters = g_type_class_ref(hv_filter_get_type());
  const GEnumValue *filter = g_enum_get_value_by_nick(filters, name);
  if (filter)
    hv_source_offer(model, &(HvPreprocess){.stated = HV_STATED_FILTER | HV_STATED_ANTIALIAS,
                                           .filter = filter->value,
                                           .antialias = filter->value != HV_FILTER_NEAREST});
  return filter != NULL;
}

void hv_source_offer_fit(HvModel *model, HvFit fit) {
  hv_source_offer(model, &(HvPreprocess){.stated = HV_STATED_FIT, .fit = fit});
}

void hv_source_offer_crop(HvModel *model, double fraction, gboolean rounds_down) {
  hv_source_offer(model, &(HvPreprocess){.stated = HV_STATED_FIT | HV_STATED_CROP_FRACTION,
                                         .fit = HV_FIT_CROP,
                                         .crop_rounds_down = rounds_down,
                                         .crop_fraction = fraction});
}

void hv_source_offer_normalisation(HvModel *model, HvPreprocess values, const HvConfig *config,
                                   const char *std_key) {
  if (values.std[0] == 0 || values.std[1] == 0 || values.std[2] == 0)
    hv_config_reject(config, std_key, "free of zeros");
  values.stated = HV_STATED_NORMALISATION;
  hv_source_offer(model, &values);
}

void hv_source_refuse(HvModel *model, HvStated setting, const HvConfig *config, const char *key,
                      const char *asks) {
  if (!(model->preprocess.stated & setting) && !*config->error)
    hv_fail(config->error, HV_ERROR_SETTINGS,
            "%s: %s asks for %s, which is not supported. Choose a %s under [%s] in %s.modelinfo",
            config->path, key, asks, setting == HV_STATED_FILTER ? "filter" : "fit",
            model->input.name, model->path);
}
