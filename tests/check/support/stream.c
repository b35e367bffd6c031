#include "stream.h"

#include <gst/controller/controller.h>

GstBuffer *at_frame(GstBuffer *buffer, int number) {
  GST_BUFFER_PTS(buffer) = number * FRAME_TIME;
  GST_BUFFER_DURATION(buffer) = FRAME_TIME;
  return buffer;
}

void ask_for_rider(GstHarness *harness, Image image, Type type) {
  g_autofree char *tensor = image_caps(image, type, 1);
  g_autofree char *caps =
      g_strdup_printf("video/x-raw,tensors=(structure)[tensorgroups,hipvision-input=(/uniquelist)"
                      "{(GstCaps)[%s,tensor-id=hipvision-input,dims-order=row-major]}]",
                      tensor);
  gst_harness_set_sink_caps_str(harness, caps);
}

void expect_caps(GstHarness *harness, const char *text) {
  g_autoptr(GstCaps) caps = gst_pad_get_current_caps(harness->sinkpad);
  g_autoptr(GstCaps) wanted = gst_caps_from_string(text);
  g_autofree char *found = gst_caps_to_string(caps);
  fail_unless(caps && gst_caps_is_subset(caps, wanted), "%s is not %s", found, text);
}

void expect_same_bytes(GstBuffer *a, GstBuffer *b) {
  GstMapInfo map;
  fail_unless(gst_buffer_map(a, &map, GST_MAP_READ));
  fail_unless_equals_uint64(gst_buffer_get_size(b), map.size);
  fail_unless(gst_buffer_memcmp(b, 0, map.data, map.size) == 0, "The buffers differ");
  gst_buffer_unmap(a, &map);
}

void set_property(GstHarness *harness, const char *name, const char *value) {
  gst_util_set_object_arg(harness_child(harness, "it"), name, value);
}

void animate(GstHarness *harness, const char *name, double from, double to, int frames) {
  GstObject *element = GST_OBJECT(harness_child(harness, "it"));
  GstControlSource *source = gst_interpolation_control_source_new();
  g_object_set(source, "mode", GST_INTERPOLATION_MODE_LINEAR, NULL);
  gst_timed_value_control_source_set(GST_TIMED_VALUE_CONTROL_SOURCE(source), 0, from);
  gst_timed_value_control_source_set(GST_TIMED_VALUE_CONTROL_SOURCE(source), frames * FRAME_TIME,
                                     to);
  fail_unless(gst_object_add_control_binding(
      element, gst_direct_control_binding_new_absolute(element, name, source)));
  gst_object_unref(source);
}

void restart(GstHarness *harness) {
  gst_pad_set_active(harness->srcpad, FALSE);
  fail_unless_equals_int(gst_element_set_state(harness->element, GST_STATE_NULL),
                         GST_STATE_CHANGE_SUCCESS);
  gst_harness_play(harness);
  gst_pad_set_active(harness->srcpad, TRUE);
  fail_unless(gst_harness_push_event(harness, gst_event_new_stream_start("again")));
}

gboolean has_hip_memory(void) {
  g_autoptr(GstElementFactory) upload = gst_element_factory_find("hipupload");
  if (!upload)
    skip_test("HIP memory needs a device, and GStreamer's hip plugin");
  return upload != NULL;
}

void expect_steady_since(HipsimCounters before, int launches) {
  HipsimCounters now = counters();
  fail_unless_equals_uint64(now.launches - before.launches, launches);
  fail_unless_equals_uint64(now.compilations, before.compilations);
  fail_unless_equals_uint64(now.device.made, before.device.made);
  fail_unless_equals_uint64(now.device_to_host.bytes, before.device_to_host.bytes);
}
