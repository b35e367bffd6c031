/* interface-time: what the C interface costs the calling thread for each frame, as a line of JSON.
 * Each figure is the median in microseconds, over fresh tensors that may still be being written. */
#include <dlpack/dlpack.h>
#include <gst/check/gstharness.h>
#include <gst/hipvision/hipvision.h>

#include "measure.h"

#define FRAMES 2000

static gpointer need(gpointer result, GError *const *error) {
  if (!result)
    give_up("%s", *error ? (*error)->message : "The pipeline gave no tensor");
  return result;
}

static GstSample *next_sample(GstHarness *harness) {
  GError *error = NULL;
  gst_harness_push(harness, gst_buffer_new_wrapped(g_malloc0(64 * 64), 64 * 64));
  g_autoptr(GstBuffer) buffer = need(gst_harness_try_pull(harness), &error);
  g_autoptr(GstCaps) caps = gst_pad_get_current_caps(harness->sinkpad);
  return gst_sample_new(buffer, caps, NULL, NULL);
}

static void measure(const char *way, double *out_us, double *in_us) {
  static double out[FRAMES], in[FRAMES];
  GError *error = NULL;
  GstHarness *harness = gst_harness_new("hiptensorconvert");
  gst_harness_set_caps_str(harness, "video/x-raw,format=GRAY8,width=64,height=64,framerate=1/1",
                           way);
  for (int i = 0; i < FRAMES; i++) {
    g_autoptr(GstSample) sample = next_sample(harness);
    GstClockTime start = gst_util_get_timestamp();
    GstHipVisionTensor *tensor =
        need(gst_hip_vision_sample_get_tensor(sample, NULL, &error), &error);
    DLManagedTensorVersioned *managed =
        need(gst_hip_vision_tensor_to_dlpack(tensor, NULL, 0, &error), &error);
    gst_hip_vision_tensor_unref(tensor);
    DLManagedTensorVersioned borrowed = *managed;
    borrowed.deleter = NULL;

    GstClockTime exported = gst_util_get_timestamp();
    gst_sample_unref(
        need(gst_hip_vision_sample_from_dlpack(&borrowed, NULL, NULL, 0, &error), &error));
    in[i] = seconds_since(exported) * 1e6;
    managed->deleter(managed);
    out[i] = seconds_since(start) * 1e6 - in[i];
  }
  gst_harness_teardown(harness);
  *out_us = median(out, FRAMES);
  *in_us = median(in, FRAMES);
}

int main(int argc, char **argv) {
  gst_init(&argc, &argv);
  double payload, frame, back;
  measure("video/x-raw", &frame, &back);
  measure("tensor/strided,type=float32,dims=<1,3,64,64>", &payload, &back);
  g_print("{\"payload\": %.2f, \"frame\": %.2f, \"back\": %.2f}\n", payload, frame, back);
  return 0;
}
