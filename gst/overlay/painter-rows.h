/* The painter's loops for the CPU. */
#pragma once

#include "overlay.h"

/* Draws one @figure on the frame of @args, in which @chroma_rows rows share their chroma. */
void hv_draw_rows(const HvFormat *format, int chroma_rows, const HvOverlayArgs *args,
                  const HvFigure *figure);
