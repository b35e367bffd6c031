/* What a frame's results look like: its metadata as figures, in the order of drawing. */
#pragma once

#include "overlay.h"
#include "overlay/lettering.h"
#include "video/geometry.h"

typedef enum {
  HV_DRAW_BOXES = 1 << 0,
  HV_DRAW_LABELS = 1 << 1,
  HV_DRAW_CLASSES = 1 << 2,
  HV_DRAW_MASKS = 1 << 3,
} HvDrawFlags;

/* A figure whose source is still to be found on the device that draws it. */
typedef struct {
  HvFigure figure;
  GstBuffer *mask; /* the source, unless that is the atlas */
  gsize offset;    /* in either */
} HvSceneItem;

typedef struct {
  HvDrawFlags draw;
  guint line_width; /* 0 follows the frame's size */
  GstVideoOrientationMethod orientation;
  HvLettering *lettering; /* needed for labels and classes */
} HvSceneStyle;

/* The HvSceneItems of @frame, none of which reaches beyond @visible. */
GArray *hv_scene_compose(const HvSceneStyle *style, GstBuffer *frame, HvRect visible,
                         GError **error);
