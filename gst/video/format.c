#include "video/format.h"

#include "device/device.h"
#include "error.h"
#include "video/geometry.h"

static const char *const features[HV_MEMORY_KINDS] = {GST_CAPS_FEATURE_MEMORY_SYSTEM_MEMORY,
                                                      GST_CAPS_FEATURE_MEMORY_HIP_MEMORY,
                                                      GST_CAPS_FEATURE_MEMORY_CUDA_MEMORY};

static GstStaticCaps system_frames = GST_STATIC_CAPS(GST_VIDEO_CAPS_MAKE(HV_VIDEO_FORMATS));

HvMemoryKind hv_caps_get_memory(const GstCaps *caps) {
  for (HvMemoryKind kind = HV_MEMORY_HIP; kind < HV_MEMORY_KINDS; kind++) {
    if (gst_caps_features_contains(gst_caps_get_features(caps, 0), features[kind]))
      return kind;
  }
  return HV_MEMORY_SYSTEM;
}

void hv_caps_set_memory(GstCaps *caps, HvMemoryKind memory) {
  gst_caps_set_features_simple(caps, gst_caps_features_new_single_static_str(features[memory]));
}

/* Device memory first, for an upstream that has the choice. */
static GstCaps *in_every_memory(const GstCaps *frames) {
  GstCaps *result = gst_caps_new_empty();
  for (int kind = HV_MEMORY_HIP; kind <= HV_MEMORY_KINDS; kind++) {
    GstCaps *copy = gst_caps_copy(frames);
    hv_caps_set_memory(copy, kind % HV_MEMORY_KINDS);
    gst_caps_append(result, copy);
  }
  return result;
}

GstCaps *hv_frame_caps(void) {
  g_autoptr(GstCaps) frames = gst_static_caps_get(&system_frames);
  return in_every_memory(frames);
}

GstCaps *hv_frame_caps_for(const GstCaps *downstream, gboolean with_tensors) {
  if (gst_caps_is_any(downstream))
    return hv_frame_caps();
  g_autoptr(GstCaps) wanted = gst_caps_new_empty();
  for (guint i = 0; i < gst_caps_get_size(downstream); i++) {
    GstStructure *structure = gst_structure_copy(gst_caps_get_structure(downstream, i));
    if (!with_tensors)
      gst_structure_remove_field(structure, "tensors");
    wanted = gst_caps_merge_structure(wanted, structure);
  }
  g_autoptr(GstCaps) known = gst_static_caps_get(&system_frames);
  g_autoptr(GstCaps) frames = gst_caps_intersect_full(wanted, known, GST_CAPS_INTERSECT_FIRST);
  return in_every_memory(frames);
}

gboolean hv_frame_caps_accepted(const GstCaps *caps, HvMemoryKind memory,
                                const GstCaps *downstream) {
  g_autoptr(GstCapsFeatures) own = gst_caps_features_new_single_static_str(features[memory]);
  for (guint i = 0; i < gst_caps_get_size(downstream); i++) {
    const GstCapsFeatures *wanted = gst_caps_get_features(downstream, i);
    if ((gst_caps_features_is_any(wanted) ? memory == HV_MEMORY_SYSTEM
                                          : gst_caps_features_is_equal(wanted, own)) &&
        gst_structure_can_intersect(gst_caps_get_structure(caps, 0),
                                    gst_caps_get_structure(downstream, i)))
      return TRUE;
  }
  return gst_caps_is_any(downstream) && memory == HV_MEMORY_SYSTEM;
}

gboolean hv_video_info_from_caps(GstVideoInfo *info, const GstCaps *caps, GError **error) {
  g_autoptr(GstCaps) known = hv_frame_caps();
  int width = 0, height = 0;
  gst_structure_get(gst_caps_get_structure(caps, 0), "width", G_TYPE_INT, &width, "height",
                    G_TYPE_INT, &height, NULL);
  if (MAX(width, height) > HV_MAX_SIDE)
    return hv_fail(error, HV_ERROR_FORMAT, "Frames of %dx%d are past the limit of %d pixels a side",
                   width, height, HV_MAX_SIDE);
  if (!gst_caps_can_intersect(caps, known) || !gst_video_info_from_caps(info, caps)) {
    g_autofree char *text = gst_caps_to_string(caps);
    return hv_fail(error, HV_ERROR_FORMAT,
                   "These frames are not supported: %s. Convert them, as videoconvert does, to one "
                   "of " HV_VIDEO_FORMATS " in system, HIP or CUDA memory",
                   text);
  }
  return TRUE;
}

HvFormat hv_format_describe(const GstVideoFormatInfo *info) {
  HvFormat format = {.components = (int)MIN(info->n_components, 3),
                     .planes = (int)info->n_planes,
                     .sample_size = info->depth[0] > 8 ? 2 : 1,
                     .subsampled = info->w_sub[1] > 0};
  for (int c = 0; c < format.components; c++) {
    format.plane[c] = (int)info->plane[c];
    /* Rounded up, as GStreamer's table has P010's V one byte after U, not one sample. */
    format.offset[c] = HV_DIV_UP((int)info->poffset[c], format.sample_size);
    format.step[c] = info->pixel_stride[c] / format.sample_size;
  }
  return format;
}

char *hv_format_define(const HvFormat *f) {
  return g_strdup_printf("FORMAT={%d,%d,%d,%d,{%d,%d,%d},{%d,%d,%d},{%d,%d,%d}}", f->components,
                         f->planes, f->sample_size, f->subsampled, f->plane[0], f->plane[1],
                         f->plane[2], f->offset[0], f->offset[1], f->offset[2], f->step[0],
                         f->step[1], f->step[2]);
}

void hv_format_levels(const GstVideoInfo *info, float offset[3], float range[3]) {
  int offsets[GST_VIDEO_MAX_COMPONENTS], ranges[GST_VIDEO_MAX_COMPONENTS];
  gst_video_color_range_offsets(info->colorimetry.range, info->finfo, offsets, ranges);
  for (guint c = 0; c < 3; c++) {
    guint own = c < info->finfo->n_components ? c : 0;
    offset[c] = (float)(offsets[own] << info->finfo->shift[own]);
    range[c] = (float)(ranges[own] << info->finfo->shift[own]);
  }
}

void hv_format_weights(const GstVideoInfo *info, double *kr, double *kb) {
  if (!gst_video_color_matrix_get_Kr_Kb(info->colorimetry.matrix, kr, kb))
    gst_video_color_matrix_get_Kr_Kb(
        info->height > 576 ? GST_VIDEO_COLOR_MATRIX_BT709 : GST_VIDEO_COLOR_MATRIX_BT601, kr, kb);
}
