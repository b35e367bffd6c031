#include "results/marks.h"

#include <gst/video/video.h>

#define SKIPPED_META "GstHipVisionSkippedMeta"
#define MARKS_META "GstHipVisionMotionMeta"

static GstCustomMeta *find(GstBuffer *frame, const char *name) {
  static gsize are_registered;
  if (g_once_init_enter(&are_registered)) {
    gst_meta_register_custom_simple(SKIPPED_META);
    gst_meta_register_custom_simple(MARKS_META);
    g_once_init_leave(&are_registered, TRUE);
  }
  return gst_buffer_get_custom_meta(frame, name);
}

HvMotionMarks hv_motion_marks(GstBuffer *frame) {
  GstCustomMeta *meta = find(frame, MARKS_META);
  guint marks = 0;
  if (meta)
    gst_structure_get_uint(meta->structure, "marks", &marks);
  return marks;
}

void hv_motion_mark(GstBuffer *frame, HvMotionMarks marks) {
  marks |= hv_motion_marks(frame);
  GstCustomMeta *meta = find(frame, MARKS_META) ?: gst_buffer_add_custom_meta(frame, MARKS_META);
  gst_structure_set_static_str(meta->structure, "marks", G_TYPE_UINT, marks, NULL);
}

GArray *hv_motion_regions(GstBuffer *frame) {
  GArray *regions = g_array_new(FALSE, FALSE, sizeof(HvRect));
  GstMeta *meta;
  for (gpointer state = NULL; (meta = gst_buffer_iterate_meta_filtered(
                                   frame, &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE));) {
    const GstVideoRegionOfInterestMeta *roi = (GstVideoRegionOfInterestMeta *)meta;
    HvRect region = {(int)roi->x, (int)roi->y, (int)roi->w, (int)roi->h};
    if (roi->roi_type == g_quark_from_static_string(HV_MOTION_REGION))
      g_array_append_val(regions, region);
  }
  return regions;
}

gboolean hv_is_skipped(GstBuffer *frame) {
  return find(frame, SKIPPED_META) != NULL;
}

void hv_mark_skipped(GstBuffer *frame) {
  if (!hv_is_skipped(frame))
    gst_buffer_add_custom_meta(frame, SKIPPED_META);
}
