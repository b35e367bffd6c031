/* An HvPreprocess as properties. Only those that the user has set count as stated. */
#pragma once

#include "video/preprocess.h"

void hv_preprocess_install_properties(gpointer klass);

/* @per_channel says whether the mean or the std was given for three channels. */
gboolean hv_preprocess_read_properties(gpointer object, HvPreprocess *preprocess,
                                       gboolean *per_channel, GError **error);
