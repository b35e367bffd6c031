/* The GPU time of the kernels that a pipeline launches for one result.
 *
 * Each line of the standard input is a case, as a GstStructure, and is answered by a line of JSON
 * with the median in microseconds and the bytes read and written. A failure ends the program.
 *
 *   pipeline             from the element "in" to the element "out"
 *   caps, memory, input  as for feed_start_from_file()
 *   buffers              how many make one result
 *   size                 of a buffer, unless it is a frame
 *   padding              bytes to add to each row of a frame
 *   tags                 to send before the buffers
 *   objects              as for feed_add_objects()
 *   output               a file for the result
 *   runs                 with 0, the result is made once and not timed
 *
 * This program stands between the plugin and libgsthip's launch, and puts events around the
 * launches while the stream is held, so that the host's own time is left out. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <gst/video/video.h>
#include <stdio.h>

#include "feed.h"

#define HOLD_SOURCE                                                                                \
  "extern \"C\" __global__ void hold() { for (long long start = clock64(); clock64() - start < "   \
  "2000000;); }"

/* Two copies of the input take turns. If they fit in this, it is written to clear the cache. */
#define FLUSH_BYTES (128 << 20)

static struct {
  GstHipVendor vendor;
  hipEvent_t start, end;
  hipStream_t stream;
  gboolean wanted, flushes, started, ended;
  void *flushed;
  GstBuffer *result;
} timing;

/* A kernel that spins, as the peers' streams are held: the GPU then does not fall idle. */
static void queue_hold(hipStream_t stream) {
  static hipFunction_t hold;
  if (!hold) {
    GstHipDevice *device = gst_hip_device_new(timing.vendor, 0);
    g_autofree char *code = gst_hip_rtc_compile(device, HOLD_SOURCE, NULL, 0);
    hipModule_t module;
    if (!code || HipModuleLoadData(timing.vendor, &module, code) != hipSuccess ||
        HipModuleGetFunction(timing.vendor, &hold, module, "hold") != hipSuccess)
      give_up("The kernel that holds the stream could not be made");
  }
  typeof(HipModuleLaunchKernel) *real = dlsym(RTLD_NEXT, "HipModuleLaunchKernel");
  real(timing.vendor, hold, 1, 1, 1, 1, 1, 1, 0, stream, NULL, NULL);
}

static void start_timing(GstHipVendor vendor, hipStream_t stream) {
  timing.vendor = vendor;
  if (!timing.start) {
    HipEventCreateWithFlags(vendor, &timing.start, 0);
    HipEventCreateWithFlags(vendor, &timing.end, 0);
    HipMalloc(vendor, &timing.flushed, FLUSH_BYTES);
  }
  hipError_t (*fill)(void *, int, size_t, hipStream_t) = find_in_runtime(vendor, "MemsetAsync");
  if (timing.flushes && fill(timing.flushed, 0, FLUSH_BYTES, stream) != hipSuccess)
    give_up("The cache could not be cleared");
  queue_hold(stream);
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

#define BEFORE_COPY(name)                                                                          \
  hipError_t name(void *to, const void *from, size_t bytes, int kind, hipStream_t stream) {        \
    mark_end();                                                                                    \
    return ((typeof(name) *)dlsym(RTLD_NEXT, #name))(to, from, bytes, kind, stream);               \
  }

/* Or it downloads a count. */
BEFORE_COPY(cudaMemcpyAsync)
BEFORE_COPY(hipMemcpyAsync)

hipError_t HipModuleLaunchKernel(GstHipVendor vendor, hipFunction_t f, unsigned gridDimX,
                                 unsigned gridDimY, unsigned gridDimZ, unsigned blockDimX,
                                 unsigned blockDimY, unsigned blockDimZ, unsigned sharedMemBytes,
                                 hipStream_t stream, void **kernelParams, void **extra) {
  typeof(HipModuleLaunchKernel) *real = dlsym(RTLD_NEXT, "HipModuleLaunchKernel");
  if (timing.wanted && !timing.started)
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
  hipError_t (*elapsed)(float *, hipEvent_t, hipEvent_t) =
      find_in_runtime(timing.vendor, "EventElapsedTime");
  if (HipEventSynchronize(timing.vendor, timing.end) != hipSuccess ||
      elapsed(&milliseconds, timing.start, timing.end) != hipSuccess)
    give_up("The kernel failed");
  timing.started = FALSE;
  return milliseconds * 1000;
}

static void pad_rows(GstVideoInfo *info, guint padding) {
  gsize size = 0;
  guint planes = MIN(GST_VIDEO_INFO_N_PLANES(info), GST_VIDEO_MAX_PLANES);
  for (guint p = 0; p < planes; p++) {
    gsize end = p + 1 < planes ? info->offset[p + 1] : info->size;
    gsize rows = (end - info->offset[p]) / info->stride[p];
    info->offset[p] = size;
    info->stride[p] += (int)padding;
    size += rows * info->stride[p];
  }
  info->size = size;
}

/* What lies between the rows of a frame is undefined, and is saved as zeros. */
static void save_result(GstElement *pipeline, const char *path) {
  g_autoptr(GstElement) last = gst_bin_get_by_name(GST_BIN(pipeline), "out");
  g_autoptr(GstCaps) caps = gst_pad_get_current_caps(last->sinkpads->data);
  GstVideoInfo info;
  GstVideoFrame from, to;
  if (!gst_structure_has_name(gst_caps_get_structure(caps, 0), "video/x-raw")) {
    save_buffer(timing.result, path);
    return;
  }
  gst_video_info_from_caps(&info, caps);
  /* Planes with the same stride would be copied whole. */
  GstVideoInfo wider = info;
  pad_rows(&wider, 2);
  g_autoptr(GstBuffer) copy = gst_buffer_new_wrapped(g_malloc0(wider.size), wider.size);
  if (!gst_video_frame_map(&from, &info, timing.result, GST_MAP_READ) ||
      !gst_video_frame_map(&to, &wider, copy, GST_MAP_WRITE))
    give_up("The result could not be read");
  gst_video_frame_copy(&to, &from);
  gst_video_frame_unmap(&from);
  gst_video_frame_unmap(&to);
  save_buffer(copy, path);
}

static guint get_number(const GstStructure *request, const char *name) {
  int value = 0;
  gst_structure_get_int(request, name, &value);
  return value;
}

static Feed start_feed(GstElement *pipeline, const GstStructure *request, guint copies) {
  const char *caps_text = gst_structure_get_string(request, "caps");
  const char *tags = gst_structure_get_string(request, "tags");
  guint count = get_number(request, "buffers"), padding = get_number(request, "padding");
  g_autoptr(GstCaps) caps = gst_caps_from_string(caps_text);
  GstVideoInfo info = {.size = get_number(request, "size")};
  if ((info.size == 0 || padding > 0) && !gst_video_info_from_caps(&info, caps))
    give_up("Not the caps of frames: %s", caps_text);
  if (padding > 0)
    pad_rows(&info, padding);
  Feed feed = feed_start_from_file(pipeline, caps_text, gst_structure_get_string(request, "memory"),
                                   gst_structure_get_string(request, "input"), info.size,
                                   copies * count, count);
  for (guint i = 0; padding > 0 && i < feed.buffers->len; i++)
    gst_buffer_add_video_meta_full(feed.buffers->pdata[i], 0, GST_VIDEO_INFO_FORMAT(&info),
                                   info.width, info.height, GST_VIDEO_INFO_N_PLANES(&info),
                                   info.offset, info.stride);
  if (gst_structure_has_field(request, "objects"))
    feed_add_objects(&feed, gst_structure_get_string(request, "objects"));
  if (tags)
    gst_pad_push_event(feed.pad, gst_event_new_tag(gst_tag_list_new_from_string(tags)));
  return feed;
}

static void run_case(const GstStructure *request) {
  const char *output = gst_structure_get_string(request, "output");
  guint count = get_number(request, "buffers"), runs = get_number(request, "runs");
  guint copies = runs > 0 ? 2 : 1;
  g_autoptr(GstElement) pipeline = launch(gst_structure_get_string(request, "pipeline"), NULL);
  keep_output(pipeline, &timing.result);
  Feed feed = start_feed(pipeline, request, copies);
  gsize read = count * gst_buffer_get_size(feed.buffers->pdata[0]);

  for (guint i = 0; i < count; i++)
    feed_push(&feed, i);
  if (!timing.result)
    give_up("The pipeline gave no result");
  gsize written = gst_buffer_get_size(timing.result);
  if (output)
    save_result(pipeline, output);
  /* The first use of a copy uploads it. */
  for (guint i = count; i < copies * count; i++)
    feed_push(&feed, i);

  g_autofree double *times = g_new0(double, MAX(runs, 1));
  timing.wanted = TRUE;
  timing.flushes = copies * read < FLUSH_BYTES;
  for (guint run = 0; run < runs; run++) {
    for (guint i = 0; i < count; i++)
      feed_push(&feed, run * count + i);
    times[run] = stop_timing();
  }
  timing.wanted = FALSE;

  gst_clear_buffer(&timing.result);
  gst_element_set_state(pipeline, GST_STATE_NULL);
  feed_clear(&feed);
  g_print("{\"us\": %.2f, \"read\": %" G_GSIZE_FORMAT ", \"written\": %" G_GSIZE_FORMAT "}\n",
          median(times, runs), read, written);
}

int main(int argc, char **argv) {
  gst_init(&argc, &argv);
  g_autofree char *line = NULL;
  for (size_t room = 0; getline(&line, &room, stdin) > 0;) {
    g_autoptr(GstStructure) request = gst_structure_from_string(g_strchomp(line), NULL);
    if (!request)
      give_up("Not a case: %s", line);
    run_case(request);
  }
  return 0;
}
