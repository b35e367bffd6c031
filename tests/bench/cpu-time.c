/* The CPU time that a pipeline without threads of its own takes for one buffer.
 *
 *   cpu-time CAPS INPUT COPIES MILLISECONDS keep|edit PIPELINE OUTPUT [ROWSxSTRIDE...]
 *
 * COPIES of the file INPUT take turns for about that long. With "edit" they are writable, and what
 * comes out is fed again. The first result is written to OUTPUT. Prints the first quartile, in
 * microseconds of this thread's clock. The last arguments give a frame's planes custom strides. */
#include <gst/video/video.h>
#include <time.h>

#include "feed.h"

#define LEAST_RUNS 5
#define MOST_RUNS 4096

static double thread_us(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

/* The @planes follow each other. */
static void describe_planes(GstBuffer *frame, const char *caps_text, char **planes) {
  g_autoptr(GstCaps) caps = gst_caps_from_string(caps_text);
  GstVideoInfo info;
  if (!gst_video_info_from_caps(&info, caps) || g_strv_length(planes) != info.finfo->n_planes)
    give_up("The planes are not those of the caps");
  for (gsize p = 0, offset = 0; planes[p]; p++) {
    char *rest;
    gsize rows = g_ascii_strtoull(planes[p], &rest, 10);
    info.stride[p] = (int)g_ascii_strtoll(rest + (*rest == 'x'), NULL, 10);
    info.offset[p] = offset;
    offset += rows * info.stride[p];
  }
  gst_buffer_add_video_meta_full(frame, 0, info.finfo->format, info.width, info.height,
                                 info.finfo->n_planes, info.offset, info.stride);
}

/* Without this, an edit in place would have to repack the frame. */
static GstPadProbeReturn accept_strides(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info,
                                        G_GNUC_UNUSED gpointer data) {
  GstQuery *query = GST_PAD_PROBE_INFO_QUERY(info);
  if (GST_QUERY_TYPE(query) != GST_QUERY_ALLOCATION)
    return GST_PAD_PROBE_OK;
  gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL);
  return GST_PAD_PROBE_HANDLED;
}

int main(int argc, char **argv) {
  gst_init(&argc, &argv);
  g_autofree char *input = NULL;
  gsize size;
  if (argc < 8 || !g_file_get_contents(argv[2], &input, &size, NULL))
    give_up("usage: cpu-time CAPS INPUT COPIES MILLISECONDS keep|edit PIPELINE OUTPUT "
            "[ROWSxSTRIDE...]");
  guint copies = MAX(g_ascii_strtoull(argv[3], NULL, 10), 1), runs = 0;
  double left = g_ascii_strtod(argv[4], NULL) * 1000, times[MOST_RUNS];
  gboolean edits = g_str_equal(argv[5], "edit");

  GstBuffer *result = NULL;
  GstElement *pipeline = launch(argv[6], NULL);
  keep_output(pipeline, &result);
  g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "out");
  if (edits)
    gst_pad_add_probe(sink->sinkpads->data, GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, accept_strides,
                      NULL, NULL);
  Feed feed = feed_start(pipeline, argv[1], "system", (guint8 *)input, size, 1);
  while (feed.buffers->len < copies)
    g_ptr_array_add(feed.buffers, gst_buffer_new_memdup(input, size));
  for (guint i = 0; argc > 8 && i < feed.buffers->len; i++)
    describe_planes(feed.buffers->pdata[i], argv[1], argv + 8);

  g_assert(feed.buffers->len > 0);
  for (; runs < LEAST_RUNS || (left > 0 && runs < MOST_RUNS); runs++) {
    gpointer *turn = &feed.buffers->pdata[runs % feed.buffers->len];
    double start = thread_us();
    if (gst_pad_push(feed.pad, edits ? *turn : gst_buffer_ref(*turn)) != GST_FLOW_OK)
      give_up("The pipeline stopped");
    times[runs] = thread_us() - start;
    if (runs == 0)
      save_buffer(result, argv[7]);
    else
      left -= times[runs];
    if (edits)
      *turn = g_steal_pointer(&result);
    gst_clear_buffer(&result);
  }
  median(times, runs);
  g_print("{\"us\": %.2f}\n", times[runs / 4]);
  gst_element_set_state(pipeline, GST_STATE_NULL);
  return 0;
}
