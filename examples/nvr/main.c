/* A small network video recorder: see docs/nvr.md. */
#include <glib-unix.h>
#include <locale.h>

#include "camera.h"

static gboolean print_status(gpointer data) {
  GPtrArray *cameras = data;
  g_autoptr(GString) status = g_string_new(NULL);
  for (guint i = 0; i < cameras->len; i++)
    camera_describe(cameras->pdata[i], g_string_append(status, i ? " | " : ""));
  g_print("%s\n", status->str);
  return G_SOURCE_CONTINUE;
}

static gboolean on_signal(gpointer stop) {
  g_cancellable_cancel(stop);
  return G_SOURCE_CONTINUE;
}

static gboolean on_stop(G_GNUC_UNUSED GCancellable *stop, gpointer loop) {
  g_main_loop_quit(loop);
  return G_SOURCE_REMOVE;
}

static void wait_for_stop(GCancellable *stop) {
  g_autoptr(GMainLoop) loop = g_main_loop_new(NULL, FALSE);
  g_autoptr(GSource) stopped = g_cancellable_source_new(stop);
  g_source_set_callback(stopped, G_SOURCE_FUNC(on_stop), loop, NULL);
  g_source_attach(stopped, NULL);
  g_main_loop_run(loop);
}

static gboolean record(GPtrArray *configs, int status_seconds, GError **error) {
  g_autoptr(GCancellable) stop = g_cancellable_new();
  g_autoptr(GPtrArray) cameras = g_ptr_array_new();
  g_unix_signal_add(SIGINT, on_signal, stop);
  g_unix_signal_add(SIGTERM, on_signal, stop);
  g_unix_signal_add(SIGHUP, on_signal, stop);
  for (guint i = 0; i < configs->len && !g_cancellable_is_cancelled(stop); i++) {
    Camera *camera = camera_start(configs->pdata[i], stop, error);
    if (camera)
      g_ptr_array_add(cameras, camera);
    else
      g_cancellable_cancel(stop);
  }
  if (status_seconds > 0)
    g_timeout_add_seconds(status_seconds, print_status, cameras);
  wait_for_stop(stop);
  gboolean went_well = cameras->len == configs->len;
  for (guint i = 0; i < cameras->len; i++)
    went_well &= camera_finish(cameras->pdata[i]);
  return went_well;
}

int main(int argc, char **argv) {
  int status_seconds = 10;
  const GOptionEntry options[] = {{"status", 0, 0, G_OPTION_ARG_INT, &status_seconds,
                                   "Seconds between status lines (10), or 0 for none", "SECONDS"},
                                  G_OPTION_ENTRY_NULL};
  setlocale(LC_CTYPE, "");
  g_autoptr(GOptionContext) context = g_option_context_new("CAMERAS.ini");
  g_option_context_add_main_entries(context, options, NULL);
  g_option_context_add_group(context, gst_init_get_option_group());
  g_autoptr(GError) error = NULL;
  if (!g_option_context_parse(context, &argc, &argv, &error) || argc != 2) {
    g_printerr("%s\n",
               error ? error->message : "Usage: hipvision-nvr [--status=SECONDS] CAMERAS.ini");
    return 2;
  }
  g_autoptr(GPtrArray) configs = config_load(argv[1], &error);
  gboolean went_well = configs && record(configs, status_seconds, &error);
  if (error)
    g_printerr("%s\n", error->message);
  return went_well ? 0 : 1;
}
