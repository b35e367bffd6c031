/* The sources that say how to use a model. They are read from the strongest to the weakest, and
 * each fills in only what is still open. An output's activation is open while it is AUTO. */
#pragma once

#include "files.h"
#include "model/config.h"
#include "model/model.h"

gboolean hv_modelinfo_read(HvModel *model, HvFiles *files, GError **error);

gboolean hv_ultralytics_describes(GHashTable *metadata);
gboolean hv_ultralytics_read(HvModel *model, GHashTable *metadata, GError **error);

gboolean hv_config_files_read(HvModel *model, HvFiles *files, GError **error);

/* These two report through their config's error, and pass over a file that is not theirs. */
void hv_transformers_read(HvModel *model, const HvConfig *preprocessor, const HvConfig *config);
void hv_timm_read(HvModel *model, const HvConfig *config);

/* For the sources. */

void hv_source_offer(HvModel *model, const HvPreprocess *offer);
void hv_source_offer_activation(HvModel *model, HvActivation activation);

/* FALSE unless both are whole numbers from 1 to HV_MAX_MODEL_SIDE. */
gboolean hv_source_offer_size(HvModel *model, double width, double height);

/* Planar RGB, as PyTorch has it; grey if the graph or @channels, which may be 0, says 1. */
void hv_source_offer_torch_image(HvModel *model, double channels);

/* The filter as Pillow applies it. FALSE if @name is none of ours. */
gboolean hv_source_offer_pillow_filter(HvModel *model, const char *name);

void hv_source_offer_fit(HvModel *model, HvFit fit);
void hv_source_offer_crop(HvModel *model, double fraction, gboolean rounds_down);

/* Offers the scale, mean and std of @values; rejects @std_key if it holds a zero. */
void hv_source_offer_normalisation(HvModel *model, HvPreprocess values, const HvConfig *config,
                                   const char *std_key);

/* Reports that @key @asks for a fit or a filter that does not exist here, unless a stronger source
 * has stated that @setting. */
void hv_source_refuse(HvModel *model, HvStated setting, const HvConfig *config, const char *key,
                      const char *asks);
