/* The config.json of a timm model. */
#include <math.h>

#include "model/sources.h"

static void read_fit(HvModel *model, const HvConfig *config, const double mean[3]) {
  double fraction = hv_config_number(config, "crop_pct", 0.875);
  const char *mode = hv_config_string(config, "crop_mode", "center");
  gboolean grey_border = mean[0] == mean[1] && mean[0] == mean[2] && mean[0] >= 0 && mean[0] <= 1;
  if (fraction <= 0) {
    hv_config_reject(config, "crop_pct", "above 0");
  } else if (fraction > 1) {
    hv_source_refuse(model, HV_STATED_FIT, config, "crop_pct", "a crop larger than the picture");
  } else if (g_str_equal(mode, "center")) {
    hv_source_offer_crop(model, fraction, FALSE);
  } else if (g_str_equal(mode, "squash") && fraction == 1) {
    hv_source_offer_fit(model, HV_FIT_STRETCH);
  } else if (g_str_equal(mode, "border") && fraction == 1 && grey_border) {
    hv_source_offer(model, &(HvPreprocess){.stated = HV_STATED_FIT | HV_STATED_PAD,
                                           .fit = HV_FIT_LETTERBOX,
                                           .pad = rint(255 * mean[0])});
  } else {
    g_autofree char *asks = g_strdup_printf("'%s' with this crop_pct and mean", mode);
    hv_source_refuse(model, HV_STATED_FIT, config, "crop_mode", asks);
  }
}

void hv_timm_read(HvModel *model, const HvConfig *root) {
  HvConfig config = hv_config_child(root, "pretrained_cfg");
  /* Early configs have the same keys at the top. */
  if (!config.object && hv_config_has(root, "architecture") && hv_config_has(root, "input_size") &&
      hv_config_has(root, "crop_pct"))
    config = *root;
  if (!config.object)
    return;

  double size[3] = {0};
  guint count = hv_config_numbers(&config, "input_size", size);
  if (count && (count != 3 || !hv_source_offer_size(model, size[2], size[1])))
    hv_config_reject(&config, "input_size",
                     "[channels, height, width], each up to " G_STRINGIFY(HV_MAX_MODEL_SIDE));
  hv_source_offer_torch_image(model, size[0]);

  HvPreprocess values = HV_PREPROCESS_DEFAULTS;
  if (hv_config_channels(&config, "mean", values.mean) &&
      hv_config_channels(&config, "std", values.std))
    hv_source_offer_normalisation(model, values, &config, "std");

  const char *filter = hv_config_string(&config, "interpolation", "bicubic");
  if (!hv_source_offer_pillow_filter(model, filter))
    hv_source_refuse(model, HV_STATED_FILTER, &config, "interpolation", filter);
  read_fit(model, &config, values.mean);
}
