/* The video formats and kinds of memory that the elements take, and their caps. */
#pragma once

#include <gst/video/video.h>

#include "picture.h"

#define HV_VIDEO_FORMATS                                                                           \
  "{ NV12, NV21, I420, YV12, Y42B, Y444, YUY2, UYVY, P010_10LE, I420_10LE, RGB, BGR, RGBA, BGRA, " \
  "ARGB, ABGR, RGBx, BGRx, xRGB, xBGR, RGBP, BGRP, GRAY8 }"

typedef enum { HV_MEMORY_SYSTEM, HV_MEMORY_HIP, HV_MEMORY_CUDA, HV_MEMORY_KINDS } HvMemoryKind;

/* Every format in every kind of memory. */
GstCaps *hv_frame_caps(void);

/* The frames that can be handed on to @downstream: its video structures, in every kind of memory,
 * and without what they ask of tensors unless @with_tensors. */
GstCaps *hv_frame_caps_for(const GstCaps *downstream, gboolean with_tensors);

/* Whether @downstream takes the fixed @caps in the kind @memory. Only system memory is taken for
 * granted where it names no kind, since a sink that takes anything expects ordinary frames. */
gboolean hv_frame_caps_accepted(const GstCaps *caps, HvMemoryKind memory,
                                const GstCaps *downstream);

HvMemoryKind hv_caps_get_memory(const GstCaps *caps);
void hv_caps_set_memory(GstCaps *caps, HvMemoryKind memory);

gboolean hv_video_info_from_caps(GstVideoInfo *info, const GstCaps *caps, GError **error);

HvFormat hv_format_describe(const GstVideoFormatInfo *info);

/* "FORMAT=...", which specialises a kernel. */
char *hv_format_define(const HvFormat *format);

/* Stored samples become 0..1, or -0.5..0.5 for chroma, as (sample - offset) / range. */
void hv_format_levels(const GstVideoInfo *info, float offset[3], float range[3]);

/* The weights of red and blue in luma: the matrix's, or GStreamer's default for the size. */
void hv_format_weights(const GstVideoInfo *info, double *kr, double *kb);
