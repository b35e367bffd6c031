/* How a picture becomes a model's input: hiptensorconvert's properties, or what a model's files
 * say. */
#pragma once

#include <glib-object.h>

#include "resample.h"

typedef enum { HV_FIT_STRETCH, HV_FIT_LETTERBOX, HV_FIT_LETTERBOX_TOP_LEFT, HV_FIT_CROP } HvFit;
typedef enum { HV_CHANNELS_RGB, HV_CHANNELS_BGR, HV_CHANNELS_GRAY } HvChannels;

/* GEnum types, whose nicks are the names that users type. */
GType hv_fit_get_type(void);
GType hv_filter_get_type(void);
GType hv_channels_get_type(void);

typedef enum {
  HV_STATED_FIT = 1 << 0,
  HV_STATED_CROP_FRACTION = 1 << 1,
  HV_STATED_PAD = 1 << 2,
  HV_STATED_FILTER = 1 << 3,
  HV_STATED_ANTIALIAS = 1 << 4,
  HV_STATED_CHANNELS = 1 << 5,
  HV_STATED_NORMALISATION = 1 << 6, /* scale, mean and std, which are one group */
} HvStated;

typedef struct {
  HvStated stated; /* the other fields hold their defaults */
  HvFit fit;
  gboolean crop_rounds_down; /* its margins, as Transformers does. Stated with the fit */
  double crop_fraction;      /* crop: the picture is resized to cover floor(size / crop_fraction) */
  double pad;
  HvFilter filter;
  gboolean antialias;
  HvChannels channels;
  /* (pixel * scale - mean) / std, in output channel order. One value stands three times. */
  double scale, mean[3], std[3];
} HvPreprocess;

#define HV_PREPROCESS_DEFAULTS                                                                     \
  ((HvPreprocess){                                                                                 \
      .crop_fraction = 1, .pad = 114, .antialias = TRUE, .scale = 1.0 / 255, .std = {1, 1, 1}})

/* Overwrites in @base whatever @over states. */
void hv_preprocess_merge(HvPreprocess *base, const HvPreprocess *over);

gboolean hv_preprocess_equal(const HvPreprocess *a, const HvPreprocess *b);

/* Refuses a normalisation that a user cannot have meant. */
gboolean hv_preprocess_check(const HvPreprocess *preprocess, GError **error);
