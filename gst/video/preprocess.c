#include "video/preprocess.h"

#include <math.h>
#include <string.h>

#include "error.h"

G_DEFINE_ENUM_TYPE(HvFit, hv_fit, G_DEFINE_ENUM_VALUE(HV_FIT_STRETCH, "stretch"),
                   G_DEFINE_ENUM_VALUE(HV_FIT_LETTERBOX, "letterbox"),
                   G_DEFINE_ENUM_VALUE(HV_FIT_LETTERBOX_TOP_LEFT, "letterbox-top-left"),
                   G_DEFINE_ENUM_VALUE(HV_FIT_CROP, "crop"))

G_DEFINE_ENUM_TYPE(HvFilter, hv_filter, G_DEFINE_ENUM_VALUE(HV_FILTER_BILINEAR, "bilinear"),
                   G_DEFINE_ENUM_VALUE(HV_FILTER_BICUBIC, "bicubic"),
                   G_DEFINE_ENUM_VALUE(HV_FILTER_NEAREST, "nearest"))

G_DEFINE_ENUM_TYPE(HvChannels, hv_channels, G_DEFINE_ENUM_VALUE(HV_CHANNELS_RGB, "rgb"),
                   G_DEFINE_ENUM_VALUE(HV_CHANNELS_BGR, "bgr"),
                   G_DEFINE_ENUM_VALUE(HV_CHANNELS_GRAY, "gray"))

#define FIELD(flag, member)                                                                        \
  {flag, offsetof(HvPreprocess, member), sizeof((HvPreprocess *)0)->member}

static const struct {
  HvStated flag;
  size_t offset, size;
} fields[] = {
    FIELD(HV_STATED_FIT, fit),
    FIELD(HV_STATED_FIT, crop_rounds_down),
    FIELD(HV_STATED_CROP_FRACTION, crop_fraction),
    FIELD(HV_STATED_PAD, pad),
    FIELD(HV_STATED_FILTER, filter),
    FIELD(HV_STATED_ANTIALIAS, antialias),
    FIELD(HV_STATED_CHANNELS, channels),
    FIELD(HV_STATED_NORMALISATION, scale),
    FIELD(HV_STATED_NORMALISATION, mean),
    FIELD(HV_STATED_NORMALISATION, std),
};

void hv_preprocess_merge(HvPreprocess *base, const HvPreprocess *over) {
  for (guint i = 0; i < G_N_ELEMENTS(fields); i++) {
    if (over->stated & fields[i].flag)
      memcpy((char *)base + fields[i].offset, (char *)over + fields[i].offset, fields[i].size);
  }
  base->stated |= over->stated;
}

gboolean hv_preprocess_equal(const HvPreprocess *a, const HvPreprocess *b) {
  for (guint i = 0; i < G_N_ELEMENTS(fields); i++) {
    if (memcmp((char *)a + fields[i].offset, (char *)b + fields[i].offset, fields[i].size) != 0)
      return FALSE;
  }
  return TRUE;
}

gboolean hv_preprocess_check(const HvPreprocess *preprocess, GError **error) {
  double top = 255 * preprocess->scale;
  if (!isnormal((float)preprocess->scale))
    return hv_fail(error, HV_ERROR_SETTINGS, "A scale of %g leaves nothing of the picture",
                   preprocess->scale);
  for (int c = 0; c < 3; c++) {
    if (!isnormal((float)preprocess->std[c]))
      return hv_fail(error, HV_ERROR_SETTINGS, "Pixels cannot be divided by a std of %g",
                     preprocess->std[c]);
    if (!isfinite((float)(top / preprocess->std[c])))
      return hv_fail(error, HV_ERROR_SETTINGS,
                     "A scale of %g and a std of %g take pixels past the range of a float",
                     preprocess->scale, preprocess->std[c]);
    if (!(preprocess->mean[c] >= MIN(top, 0) && preprocess->mean[c] <= MAX(top, 0) * (1 + 1e-6)))
      return hv_fail(error, HV_ERROR_SETTINGS,
                     "A mean of %g is outside the scaled pixels, which go from 0 to %g. For a mean "
                     "on the scale of 0..255, set scale=1",
                     preprocess->mean[c], top);
  }
  return TRUE;
}
