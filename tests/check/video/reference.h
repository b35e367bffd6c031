/* What hiptensorconvert should give: slow, in double precision, and one value at a time. */
#pragma once

#include "picture.h"
#include "values.h"

typedef enum { STRETCH, LETTERBOX, LETTERBOX_TOP_LEFT, CROP, N_FITS } Fit;
typedef enum { BILINEAR, BICUBIC, NEAREST, N_FILTERS } Filter;
typedef enum { RGB, BGR, GRAY, N_CHANNELS } Channels;

/* A field that is 0 has the element's default. */
typedef struct {
  int width, height;
  Type type;
  gboolean packed;
  Channels channels;
  Fit fit;
  Filter filter;
  gboolean like_opencv; /* antialias=false */
  Rect roi;
  double crop_fraction, pad, alpha, beta, scale, mean[3], std[3];

  /* What comes with the frame. */
  Rect crop;
  const char *orientation;
} Conversion;

Image conversion_image(const Conversion *conversion);

/* The elements of the tensor, before they are rounded to its type. */
double *reference_convert(const Conversion *conversion, const Picture *picture);

/* What one step of 0..255 comes to in a channel of the tensor. */
double reference_gain(const Conversion *conversion, int channel);
