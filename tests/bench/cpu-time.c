/* The CPU time that a pipeline without threads of its own takes for one buffer.
 *
 *   cpu-time CAPS INPUT COPIES MILLISECONDS keep|edit PIPELINE OUTPUT
 *
 * COPIES of the file INPUT take turns for about that long. With "edit" they are writable, and what
 * comes out is fed again. The first result is written to OUTPUT. Prints the first quartile, in
 * microseconds of this thread's clock. */
#include <time.h>

#include "feed.h"

#define LEAST_RUNS 5
#define MOST_RUNS 4096

static double thread_us(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static GstPadProbeReturn keep_result(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info,
                                     gpointer result) {
  gst_buffer_replace(result, GST_PAD_PROBE_INFO_BUFFER(info));
  return GST_PAD_PROBE_OK;
}

static void save(GstBuffer *result, const char *path) {
  GstMapInfo map;
  if (!result || !gst_buffer_map(result, &map, GST_MAP_READ) ||
      !g_file_set_contents_full(path, (char *)map.data, (gssize)map.size, 0, 0600, NULL))
    give_up("The result could not be saved");
  gst_buffer_unmap(result, &map);
}

int main(int argc, char **argv) {
  gst_init(&argc, &argv);
  g_autofree char *input = NULL;
  gsize size;
  if (argc != 8 || !g_file_get_contents(argv[2], &input, &size, NULL))
    give_up("usage: cpu-time CAPS INPUT COPIES MILLISECONDS keep|edit PIPELINE OUTPUT");
  guint copies = MAX(g_ascii_strtoull(argv[3], NULL, 10), 1), runs = 0;
  double left = g_ascii_strtod(argv[4], NULL) * 1000, times[MOST_RUNS];
  gboolean edits = g_str_equal(argv[5], "edit");

  GstBuffer *result = NULL;
  GstElement *pipeline = launch(argv[6], NULL);
  watch_output(pipeline, keep_result, (gpointer)&result);
  Feed feed = feed_start(pipeline, argv[1], "system", (guint8 *)input, size, 1);
  while (feed.buffers->len < copies)
    g_ptr_array_add(feed.buffers, gst_buffer_new_memdup(input, size));

  for (; runs < LEAST_RUNS || (left > 0 && runs < MOST_RUNS); runs++) {
    gpointer *turn = &feed.buffers->pdata[runs % copies];
    double start = thread_us();
    if (gst_pad_push(feed.pad, edits ? *turn : gst_buffer_ref(*turn)) != GST_FLOW_OK)
      give_up("The pipeline stopped");
    times[runs] = thread_us() - start;
    if (runs == 0)
      save(result, argv[7]);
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
