#include "rows.h"

GstHarness *regions_harness(const Conversion *conversion, const Picture *picture,
                            const char *properties) {
  g_autofree char *element = conversion_element(conversion);
  GstHarness *harness = harness_new("%s %s", element, properties);
  ask_for_payload(harness, conversion, 0);
  announce(harness, picture);
  if (conversion->orientation)
    send_orientation(harness, conversion->orientation);
  return harness;
}

void expect_regions(GstBuffer *tensor, Conversion conversion, const Picture *picture,
                    const Rect *regions, guint count) {
  gsize bytes = image_size(conversion_image(&conversion)) * type_size(conversion.type);
  assert_equals_uint64(gst_buffer_get_size(tensor), count * bytes);
  conversion.crop = EVERYWHERE;
  for (guint i = 0; i < count; i++) {
    conversion.roi = regions[i];
    expect_converted(gst_buffer_copy_region(tensor, GST_BUFFER_COPY_MEMORY, i * bytes, bytes),
                     &conversion, picture);
  }
  gst_buffer_unref(tensor);
}

void expect_gap(GstHarness *harness, int number) {
  GstClockTime start = GST_CLOCK_TIME_NONE, duration = 0;
  for (GstEvent *event; (event = gst_harness_try_pull_event(harness)); gst_event_unref(event)) {
    if (GST_EVENT_TYPE(event) == GST_EVENT_GAP)
      gst_event_parse_gap(event, &start, &duration);
  }
  assert_equals_uint64(start, number * FRAME_TIME);
  assert_equals_uint64(duration, FRAME_TIME);
  assert_equals_int(gst_harness_buffers_in_queue(harness), 0);
}
