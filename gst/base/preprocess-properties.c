#include "base/preprocess-properties.h"

#include "base/properties.h"
#include "error.h"

void hv_preprocess_install_properties(gpointer klass) {
  const HvPreprocess usual = HV_PREPROCESS_DEFAULTS;
  hv_properties_install(
      klass,
      g_param_spec_enum("fit", "Fit", "How the picture is fitted to the tensor's size",
                        hv_fit_get_type(), usual.fit, HV_PARAM_PLAYING),
      g_param_spec_double(
          "crop-fraction", "Crop fraction",
          "With fit=crop, the part of the resized picture's short side that is kept", 0.01, 1,
          usual.crop_fraction, HV_PARAM_PLAYING),
      g_param_spec_double("pad", "Padding", "The pixel value around a letterboxed picture", 0, 255,
                          usual.pad, HV_PARAM_PLAYING),
      g_param_spec_enum("filter", "Filter", "How the picture is resized", hv_filter_get_type(),
                        usual.filter, HV_PARAM_PLAYING),
      g_param_spec_boolean("antialias", "Antialias",
                           "On resizes as Pillow and torchvision do, and off as OpenCV does",
                           usual.antialias, HV_PARAM_PLAYING),
      g_param_spec_enum("channels", "Channels", "The tensor's channels and their order",
                        hv_channels_get_type(), usual.channels, HV_PARAM_PLAYING),
      g_param_spec_double("scale", "Scale", "A float tensor holds (pixel * scale - mean) / std",
                          -G_MAXFLOAT, G_MAXFLOAT, usual.scale, HV_PARAM_PLAYING),
      hv_param_spec_numbers("mean", "Mean",
                            "One number, or one for each channel in the tensor's order"),
      hv_param_spec_numbers("std", "Standard deviation",
                            "One number, or one for each channel in the tensor's order"),
      NULL);
}

static gboolean read_channels(gpointer object, const char *name, double values[3],
                              HvPreprocess *preprocess, gboolean *per_channel, GError **error) {
  g_autoptr(GArray) numbers = hv_property_get_numbers(object, name, error);
  if (!numbers)
    return FALSE;
  if (numbers->len == 2 || numbers->len > 3)
    return hv_fail(error, HV_ERROR_SETTINGS, "%s takes 1 or 3 numbers, but has %u", name,
                   numbers->len);
  for (guint c = 0; c < 3 && numbers->len > 0; c++)
    values[c] = g_array_index(numbers, double, c % numbers->len);
  preprocess->stated |= numbers->len > 0 ? HV_STATED_NORMALISATION : 0;
  *per_channel |= numbers->len == 3;
  return TRUE;
}

gboolean hv_preprocess_read_properties(gpointer object, HvPreprocess *preprocess,
                                       gboolean *per_channel, GError **error) {
#define PROPERTY(name, flag, member)                                                               \
  {                                                                                                \
    name, flag, &preprocess->member                                                                \
  }
  const struct {
    const char *name;
    HvStated flag;
    gpointer value;
  } properties[] = {
      PROPERTY("fit", HV_STATED_FIT, fit),
      PROPERTY("crop-fraction", HV_STATED_CROP_FRACTION, crop_fraction),
      PROPERTY("pad", HV_STATED_PAD, pad),
      PROPERTY("filter", HV_STATED_FILTER, filter),
      PROPERTY("antialias", HV_STATED_ANTIALIAS, antialias),
      PROPERTY("channels", HV_STATED_CHANNELS, channels),
      PROPERTY("scale", HV_STATED_NORMALISATION, scale),
  };
#undef PROPERTY
  *preprocess = HV_PREPROCESS_DEFAULTS;
  *per_channel = FALSE;
  for (guint i = 0; i < G_N_ELEMENTS(properties); i++) {
    g_object_get(object, properties[i].name, properties[i].value, NULL);
    preprocess->stated |= hv_property_is_set(object, properties[i].name) ? properties[i].flag : 0;
  }
  return read_channels(object, "mean", preprocess->mean, preprocess, per_channel, error) &&
         read_channels(object, "std", preprocess->std, preprocess, per_channel, error) &&
         hv_preprocess_check(preprocess, error);
}
