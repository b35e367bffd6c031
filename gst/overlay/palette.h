/* The overlay's colours. */
#pragma once

#include <gst/video/video.h>

#include "overlay.h"

/* The inks as samples of frames of @info, in their matrix and range. */
void hv_palette_init(HvPalette *palette, const GstVideoInfo *info);

/* Black or white: whichever is easier to read on @ink. */
int hv_ink_for_text_on(int ink);
