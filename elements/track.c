/* hiptrack: lasting ids for a frame's objects. */
#include "elements.h"

#include "base/element.h"
#include "results/marks.h"
#include "track/report.h"
#include "video/frame.h"

typedef struct {
  HvElement parent;
  HvTracker tracker;
  int width, height;
} GstHipTrack;

HV_DEFINE_ELEMENT(GstHipTrack, gst_hip_track, hiptrack, HvElementClass, hv_element_get_type())

#define SELF(element) ((GstHipTrack *)(element))

static GstCaps *configure(HvElement *element, GstCaps *caps, G_GNUC_UNUSED GstCaps *downstream,
                          G_GNUC_UNUSED GError **error) {
  GstHipTrack *self = SELF(element);
  HvTracker *tracker = &self->tracker;
  double threshold;
  g_object_get(self, "max-age", &tracker->max_age, "min-hits", &tracker->min_hits, "threshold",
               &threshold, NULL);
  tracker->threshold = (float)threshold;
  if (self->width != element->info.width || self->height != element->info.height)
    hv_tracker_cut(tracker);
  self->width = element->info.width;
  self->height = element->info.height;
  return gst_caps_ref(caps);
}

static GstFlowReturn process(HvElement *element, GstBuffer *buffer, GError **error) {
  HvTracker *tracker = &SELF(element)->tracker;
  HvFrameLayout layout;
  if (!hv_frame_layout_init(&layout, &element->info, buffer, error))
    return hv_element_refuse(buffer);
  buffer = gst_buffer_make_writable(buffer);
  hv_tracker_make_room(tracker, buffer);
  g_autoptr(GArray) objects = hv_objects_collect(buffer);
  g_autoptr(GArray) motion = hv_motion_regions(buffer);
  if (objects->len > HV_MAX_TRACKED_OBJECTS) {
    hv_fail(error, HV_ERROR_FORMAT,
            "A frame has %u objects, and at most %d can be tracked. Raise the detector's threshold",
            objects->len, HV_MAX_TRACKED_OBJECTS);
    return hv_element_refuse(buffer);
  }
  hv_tracker_step(tracker, &(HvSighting){GST_BUFFER_PTS(buffer), objects, motion,
                                         hv_motion_marks(buffer), hv_is_skipped(buffer)});
  hv_tracker_report(tracker, objects, layout.visible, buffer);
  return hv_element_push(element, buffer, error);
}

static void cut(HvElement *element) {
  hv_tracker_cut(&SELF(element)->tracker);
}

static void stop(HvElement *element) {
  g_array_set_size(SELF(element)->tracker.tracks, 0);
}

static void finalize(GObject *object) {
  hv_tracker_clear(&SELF(object)->tracker);
  G_OBJECT_CLASS(gst_hip_track_parent_class)->finalize(object);
}

static void gst_hip_track_class_init(HvElementClass *klass) {
  G_OBJECT_CLASS(klass)->finalize = finalize;
  klass->configure = configure;
  klass->process = process;
  klass->cut = cut;
  klass->stop = stop;
  hv_element_class_describe(klass, "HIP object tracker", "Filter/Analyzer/Video",
                            "Gives objects lasting ids, and carries them over skipped frames",
                            FALSE);
  hv_properties_install(
      klass,
      g_param_spec_uint("max-age", "Maximum age",
                        "A track ends after this many inferred frames without a detection", 0,
                        G_MAXINT, 30, HV_PARAM_PLAYING),
      g_param_spec_uint("min-hits", "Minimum hits",
                        "A track is reported after this many detections", 1, G_MAXINT, 2,
                        HV_PARAM_PLAYING),
      g_param_spec_double("threshold", "Threshold",
                          "A detection with a lower score continues a track, but starts none", 0, 1,
                          0.25, HV_PARAM_PLAYING),
      NULL);
}

static void gst_hip_track_init(GstHipTrack *self) {
  hv_tracker_init(&self->tracker);
}
