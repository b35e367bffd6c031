/* What a pipeline costs besides its running time. Frames are counted at the element "out".
 *
 *   footprint start PIPELINE    seconds until the first frame
 *   footprint CAMERAS PIPELINE  with CAMERAS copies running, the device memory that each of as many
 *                               more adds; and then how host and device memory grow, in MB
 */
#include <stdatomic.h>
#include <unistd.h>

#include "feed.h"

#define SETTLING_US (700 * G_TIME_SPAN_MILLISECOND)
#define SETTLING_TRIES 8
#define RUNNING_US G_TIME_SPAN_SECOND

static atomic_ullong frames;

static GstPadProbeReturn count_frame(G_GNUC_UNUSED GstPad *pad, G_GNUC_UNUSED GstPadProbeInfo *info,
                                     gpointer seen) {
  *(atomic_bool *)seen = TRUE;
  frames++;
  return GST_PAD_PROBE_OK;
}

/* Returns when each has given a frame. They run until the program ends. */
static void add_cameras(const char *description, guint count) {
  atomic_bool *seen = g_new0(atomic_bool, count);
  for (guint i = 0; i < count; i++) {
    GstElement *pipeline = launch(description, NULL);
    watch_output(pipeline, count_frame, &seen[i]);
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
  }
  for (guint i = 0; i < count; i++) {
    while (!seen[i])
      g_usleep(1000);
  }
}

static double device_megabytes(void) {
  hipError_t (*get)(size_t *, size_t *) = find_in_runtime(gpu_vendor(), "MemGetInfo");
  size_t available, total;
  if (get(&available, &total) != hipSuccess)
    give_up("The GPU does not tell its free memory");
  return (double)(total - available) / 1e6;
}

/* Pools fill, and larger batch sizes load, for a while after a camera starts. */
static double settled_device_megabytes(void) {
  double before = -1, now = device_megabytes();
  for (guint tries = 0; tries < SETTLING_TRIES && now != before; tries++) {
    g_usleep(SETTLING_US);
    before = now;
    now = device_megabytes();
  }
  return now;
}

static void measure_memory(const char *description, guint count) {
  add_cameras(description, count);
  double few = settled_device_megabytes();
  add_cameras(description, count);
  double many = settled_device_megabytes(), host = G_MAXDOUBLE, device = G_MAXDOUBLE;
  /* A leak shows in both periods, and a pool that grows once in only one. */
  for (guint period = 0; period < 2; period++) {
    double host_before = resident_bytes() / 1e6, device_before = device_megabytes();
    frames = 0;
    g_usleep(RUNNING_US);
    double host_growth = resident_bytes() / 1e6 - host_before;
    double device_growth = device_megabytes() - device_before;
    host = MIN(host, host_growth);
    device = MIN(device, device_growth);
  }
  g_print("{\"camera\": %.1f, \"host\": %.2f, \"device\": %.2f, \"frames\": %llu}\n",
          (many - few) / count, host, device, frames);
}

int main(int argc, char **argv) {
  gst_init(&argc, &argv);
  if (argc != 3)
    give_up("usage: footprint start|CAMERAS PIPELINE");
  if (g_str_equal(argv[1], "start")) {
    GstClockTime start = gst_util_get_timestamp();
    add_cameras(argv[2], 1);
    g_print("{\"s\": %.3f}\n", seconds_since(start));
  } else {
    measure_memory(argv[2], MAX(g_ascii_strtoull(argv[1], NULL, 10), 1));
  }
  /* The pipelines are still running, which the libraries' exit handlers would not survive. */
  _exit(0);
}
