/* The GPU time of the kernels that a pipeline launches for one result.
 *
 *   kernel-time CAPS MEMORY INPUT BUFFERS PIPELINE OUTPUT
 *
 * The file INPUT holds the BUFFERS that make one result, which is written to OUTPUT. Prints the
 * median in microseconds. This program stands between the plugin and libgsthip's launch, and puts
 * events around the launches while the stream is held, so that the host's own time is left out. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <gst/hip/gsthip.h>

#include "feed.h"

#define RUNS 41
#define HOLD_US 400

static struct {
  GstHipVendor vendor;
  hipEvent_t start, end;
  hipStream_t stream;
  gboolean started, ended;
  GstBuffer *result;
} timing;

static void *find_in_runtime(const char *name) {
  g_autofree char *symbol =
      g_strconcat(timing.vendor == GST_HIP_VENDOR_NVIDIA ? "cuda" : "hip", name, NULL);
  return dlsym(RTLD_DEFAULT, symbol);
}

static void hold(G_GNUC_UNUSED void *data) {
  for (gint64 end = g_get_monotonic_time() + HOLD_US; g_get_monotonic_time() < end;)
    continue;
}

static void start_timing(GstHipVendor vendor, hipStream_t stream) {
  timing.vendor = vendor;
  if (!timing.start) {
    HipEventCreateWithFlags(vendor, &timing.start, 0);
    HipEventCreateWithFlags(vendor, &timing.end, 0);
  }
  hipError_t (*call_on_host)(hipStream_t, void (*)(void *), void *) =
      find_in_runtime("LaunchHostFunc");
  if (!call_on_host)
    give_up("This runtime cannot hold a stream, which timing needs");
  call_on_host(stream, hold, NULL);
  HipEventRecord(vendor, timing.start, stream);
  timing.stream = stream;
  timing.started = TRUE;
}

static void mark_end(void) {
  if (timing.started && !timing.ended) {
    timing.ended = TRUE;
    HipEventRecord(timing.vendor, timing.end, timing.stream);
  }
}

/* The plugin records an event before it waits for a result. */
hipError_t HipEventRecord(GstHipVendor vendor, hipEvent_t event, hipStream_t stream) {
  typeof(HipEventRecord) *real = dlsym(RTLD_NEXT, "HipEventRecord");
  if (event != timing.end)
    mark_end();
  return real(vendor, event, stream);
}

hipError_t HipModuleLaunchKernel(GstHipVendor vendor, hipFunction_t f, unsigned gridDimX,
                                 unsigned gridDimY, unsigned gridDimZ, unsigned blockDimX,
                                 unsigned blockDimY, unsigned blockDimZ, unsigned sharedMemBytes,
                                 hipStream_t stream, void **kernelParams, void **extra) {
  typeof(HipModuleLaunchKernel) *real = dlsym(RTLD_NEXT, "HipModuleLaunchKernel");
  if (!timing.started)
    start_timing(vendor, stream);
  timing.ended = FALSE;
  return real(vendor, f, gridDimX, gridDimY, gridDimZ, blockDimX, blockDimY, blockDimZ,
              sharedMemBytes, stream, kernelParams, extra);
}

static double stop_timing(void) {
  float milliseconds;
  if (!timing.started)
    give_up("No kernel was launched: there is no GPU");
  mark_end();
  hipError_t (*elapsed)(float *, hipEvent_t, hipEvent_t) = find_in_runtime("EventElapsedTime");
  if (HipEventSynchronize(timing.vendor, timing.end) != hipSuccess ||
      elapsed(&milliseconds, timing.start, timing.end) != hipSuccess)
    give_up("The kernel failed");
  timing.started = FALSE;
  return milliseconds * 1000;
}

static GstPadProbeReturn keep_result(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info,
                                     G_GNUC_UNUSED gpointer data) {
  gst_buffer_replace(&timing.result, GST_PAD_PROBE_INFO_BUFFER(info));
  return GST_PAD_PROBE_OK;
}

int main(int argc, char **argv) {
  gst_init(&argc, &argv);
  g_autofree char *input = NULL;
  gsize size;
  if (argc != 7 || !g_file_get_contents(argv[3], &input, &size, NULL))
    give_up("usage: kernel-time CAPS MEMORY INPUT BUFFERS PIPELINE OUTPUT");
  guint count = g_ascii_strtoull(argv[4], NULL, 10);

  /* Two copies take turns, so that neither is found in the cache. */
  input = g_realloc(input, 2 * size);
  memcpy(input + size, input, size);
  GstElement *pipeline = launch(argv[5], NULL);
  watch_output(pipeline, keep_result, NULL);
  Feed feed = feed_start(pipeline, argv[1], argv[2], (guint8 *)input, size / count, 2 * count);

  double times[RUNS];
  for (guint run = 0; run < RUNS; run++) {
    for (guint i = 0; i < count; i++)
      feed_push(&feed, run * count + i);
    times[run] = stop_timing();
  }
  GstMapInfo result;
  if (!gst_buffer_map(timing.result, &result, GST_MAP_READ) ||
      !g_file_set_contents_full(argv[6], (char *)result.data, (gssize)result.size, 0, 0600, NULL))
    give_up("The result could not be saved");
  g_print("{\"us\": %.2f}\n", median(times, RUNS));
  gst_element_set_state(pipeline, GST_STATE_NULL);
  return 0;
}
