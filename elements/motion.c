/* hipmotion: marks what moves, and the frames in which nothing does. */
#include "elements.h"

#include "base/element.h"
#include "motion/watcher.h"
#include "results/marks.h"
#include "results/objects.h"

/* Changes of scene with fewer frames between them are one: lamps flicker, and cameras adapt. */
#define SETTLING_FRAMES 10

typedef struct {
  HvElement parent;
  HvWatcher watcher;
  GstVideoInfo info; /* that it is prepared for */
  char *mask_path;
  guint max_skip;
  guint since_whole; /* frames since one was to be seen whole */
  guint settling;    /* frames until a change of scene is a new one */
} GstHipMotion;

HV_DEFINE_ELEMENT(GstHipMotion, gst_hip_motion, hipmotion, HvElementClass, hv_element_get_type())

#define SELF(element) ((GstHipMotion *)(element))

static gboolean load_mask(GstHipMotion *self, const char *path, GError **error) {
  if (g_strcmp0(path, self->mask_path) == 0)
    return TRUE;
  HvMotionMask *mask = NULL;
  if (path && *path && !(mask = hv_motion_mask_read(path, error)))
    return FALSE;
  hv_watcher_set_mask(&self->watcher, mask);
  g_set_str(&self->mask_path, path);
  return TRUE;
}

static GstCaps *configure(HvElement *element, GstCaps *caps, G_GNUC_UNUSED GstCaps *downstream,
                          GError **error) {
  GstHipMotion *self = SELF(element);
  HvWatcher *watcher = &self->watcher;
  g_autofree char *mask = NULL;
  g_object_get(self, "threshold", &watcher->background.args.threshold, "min-area",
               &watcher->min_area, "mask", &mask, "max-skip", &self->max_skip, NULL);
  if (!load_mask(self, mask, error) ||
      !hv_background_prepare(&watcher->background, element->device, &element->info, error))
    return NULL;
  if (!gst_video_info_is_equal(&self->info, &element->info))
    hv_watcher_restart(watcher);
  self->info = element->info;
  return gst_caps_ref(caps);
}

static void post_scene_change(HvElement *element, GstBuffer *frame) {
  hv_element_post_result(element, gst_structure_new("hipmotion-scene-change", "pts", G_TYPE_UINT64,
                                                    GST_BUFFER_PTS(frame), NULL));
}

static GstFlowReturn process(HvElement *element, GstBuffer *buffer, GError **error) {
  GstHipMotion *self = SELF(element);
  HvMotionVerdict verdict;
  HvMotionRegions regions;
  if (!hv_watcher_look(&self->watcher, &element->job, &element->info, buffer, &verdict, &regions,
                       error))
    return hv_element_refuse(buffer);

  if (verdict == HV_NEW_SCENE && self->settling == 0)
    post_scene_change(element, buffer);
  self->settling = verdict == HV_NEW_SCENE    ? SETTLING_FRAMES
                   : verdict == HV_SAME_SCENE ? MAX(self->settling, 1) - 1
                                              : 0;
  gboolean whole = verdict != HV_SAME_SCENE || self->since_whole + 1 >= self->max_skip;
  self->since_whole = whole ? 0 : self->since_whole + 1;

  buffer = gst_buffer_make_writable(buffer);
  hv_motion_mark(buffer, (verdict == HV_SAME_SCENE ? HV_MOTION_WATCHED : 0) |
                             (whole ? HV_MOTION_WHOLE : 0));
  for (const HvRect *rect = regions.rects; rect < regions.rects + regions.count; rect++)
    gst_buffer_add_video_region_of_interest_meta(buffer, HV_MOTION_REGION, rect->x, rect->y,
                                                 rect->width, rect->height);
  if (!whole && regions.count == 0)
    hv_mark_skipped(buffer);
  return hv_element_push(element, buffer, error);
}

static void cut(HvElement *element) {
  hv_watcher_restart(&SELF(element)->watcher);
}

static void stop(HvElement *element) {
  hv_watcher_clear(&SELF(element)->watcher);
  g_clear_pointer(&SELF(element)->mask_path, g_free);
}

static void gst_hip_motion_class_init(HvElementClass *klass) {
  klass->configure = configure;
  klass->process = process;
  klass->cut = cut;
  klass->stop = stop;
  hv_element_class_describe(klass, "HIP motion detector", "Filter/Analyzer/Video",
                            "Marks moving regions, and marks still frames as skipped", FALSE);
  hv_properties_install(
      klass,
      g_param_spec_int("threshold", "Threshold",
                       "By how many levels of 255 a spot may differ from the background", 1, 255,
                       15, HV_PARAM_PLAYING),
      g_param_spec_double("min-area", "Minimum area",
                          "The least part of the picture that must change in one place", 0, 1,
                          0.0003, HV_PARAM_PLAYING),
      g_param_spec_string("mask", "Mask", "A PNG file that is black where motion is ignored", NULL,
                          HV_PARAM_PLAYING),
      g_param_spec_uint("max-skip", "Maximum skip",
                        "One frame in so many is not skipped, even if nothing moves", 0, G_MAXINT,
                        10, HV_PARAM_PLAYING),
      NULL);
}

static void gst_hip_motion_init(GstHipMotion *self) {
  gst_video_info_init(&self->info);
}
