#include "camera.h"

#include "retry.h"
#include "storage.h"
#include "stream.h"

struct Camera {
  const Config *config;
  GCancellable *stop;
  char *folder;
  GThread *thread;
  GMutex lock;
  Events *events; /* taken away under the lock */
  int frames;     /* atomic; since the last status */
  GTimer *since_status;
};

/* Returns FALSE if @stop cut it short. */
static gboolean rest(GCancellable *stop, int seconds) {
  GPollFD stopped;
  if (g_cancellable_make_pollfd(stop, &stopped)) {
    g_poll(&stopped, 1, 1000 * seconds);
    g_cancellable_release_fd(stop);
  }
  return !g_cancellable_is_cancelled(stop);
}

static gpointer run(gpointer data) {
  Camera *camera = data;
  for (int retry = 0; rest(camera->stop, retry);) {
    g_autoptr(GTimer) lasted = g_timer_new();
    stream_run(camera->config, camera->folder, camera->events, camera->stop, &camera->frames);
    retry = next_retry(retry, lasted);
    if (!g_cancellable_is_cancelled(camera->stop))
      g_printerr("%s: connecting again in %d s\n", camera->config->name, retry);
  }
  /* In this thread, so that all the cameras' queues drain at the same time. */
  g_mutex_lock(&camera->lock);
  Events *events = g_steal_pointer(&camera->events);
  g_mutex_unlock(&camera->lock);
  return GINT_TO_POINTER(events_free(events));
}

Camera *camera_start(const Config *config, GCancellable *stop, GError **error) {
  char *folder = storage_open(config, error);
  if (!folder)
    return NULL;
  Camera *camera = g_new(Camera, 1);
  *camera = (Camera){.config = config,
                     .stop = stop,
                     .folder = folder,
                     .events = events_new(config, stop),
                     .since_status = g_timer_new()};
  g_mutex_init(&camera->lock);
  camera->thread = g_thread_new("camera", run, camera);
  return camera;
}

gboolean camera_finish(Camera *camera) {
  gboolean went_well = g_thread_join(camera->thread) != NULL;
  g_mutex_clear(&camera->lock);
  g_timer_destroy(camera->since_status);
  g_free(camera->folder);
  g_free(camera);
  return went_well;
}

void camera_describe(Camera *camera, GString *status) {
  int frames = g_atomic_int_exchange(&camera->frames, 0);
  g_string_append_printf(status, "%s: %.1f fps, ", camera->config->name,
                         frames / g_timer_elapsed(camera->since_status, NULL));
  g_timer_start(camera->since_status);
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&camera->lock);
  if (camera->events)
    events_describe(camera->events, status);
}
