/* Draws a scene on a frame: on a GPU in one launch over the tiles that it touches. */
#pragma once

#include "overlay/scene.h"
#include "video/frame.h"

typedef struct HvPainter HvPainter;

HvPainter *hv_painter_new(HvDevice *device, const GstVideoInfo *info, GError **error);
void hv_painter_free(HvPainter *painter);

/* @job is on the painter's device, or on the CPU. @items, of which there is at least one, come from
 * hv_scene_compose() with @lettering. */
gboolean hv_painter_run(HvPainter *painter, HvJob *job, const HvFrame *frame, const GArray *items,
                        HvLettering *lettering, GError **error);
