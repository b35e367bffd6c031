/* Upstream's libgsthip finds the simulator, and its elements carry a frame there and back. */
#include "hipsim.h"

#include <gst/check/gstharness.h>

#define FORMAT ",format=RGBA,width=36,height=10,framerate=30/1"
#define SYSTEM_CAPS "video/x-raw" FORMAT
#define DEVICE_CAPS "video/x-raw(memory:HIPMemory)" FORMAT
/* GST_MAP_HIP, whose header needs HIP's. */
#define MAP_DEVICE (GST_MAP_FLAG_LAST << 1)

enum { FRAME_BYTES = 36 * 10 * 4 };

static GstBuffer *pass(const char *element, const char *from, const char *to, GstBuffer *frame) {
  GstHarness *harness = gst_harness_new(element);
  gst_harness_set_caps_str(harness, from, to);
  frame = gst_harness_push_and_pull(harness, frame);
  gst_harness_teardown(harness);
  return frame;
}

static void test_round_trip(void) {
  guint8 pixels[FRAME_BYTES];
  for (size_t i = 0; i < sizeof pixels; i++)
    pixels[i] = i % 251;
  g_autoptr(GstBuffer) frame =
      pass("hipupload", SYSTEM_CAPS, DEVICE_CAPS, gst_buffer_new_memdup(pixels, sizeof pixels));
  const HipsimHooks *simulator = hipsim_hooks_find();
  g_assert_nonnull(simulator);

  /* Upstream copies only when the other side maps the frame. */
  GstMapInfo map;
  g_assert_true(gst_buffer_map(frame, &map, GST_MAP_READWRITE | MAP_DEVICE));
  g_assert_cmpint(simulator->device_of(map.data, FRAME_BYTES), ==, 0);
  pixels[0] = 255;
  g_assert_true(simulator->copy_unordered(map.data, pixels, 1));
  gst_buffer_unmap(frame, &map);

  frame = pass("hipdownload", DEVICE_CAPS, SYSTEM_CAPS, frame);
  g_assert_cmpint(gst_buffer_memcmp(frame, 0, pixels, sizeof pixels), ==, 0);
  g_assert_cmpuint(simulator->counters().host_to_device.copies, ==, 1);
  g_assert_cmpuint(simulator->counters().device_to_host.copies, >=, 1);
}

int main(int argc, char **argv) {
  gst_init(&argc, &argv);
  g_test_init(&argc, &argv, NULL);
  /* A scan would run in a helper program, which cannot load a sanitized simulator. */
  g_autoptr(GstPlugin) plugin = gst_plugin_load_file(HIP_PLUGIN, NULL);
  g_assert_nonnull(plugin);
  g_test_add_func("/upstream/round_trip", test_round_trip);
  return g_test_run();
}
