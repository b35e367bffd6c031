/* Tells ThreadSanitizer of the synchronisation inside GLib and GStreamer, which are not built with
 * it. A test program exports these wrappers, so the plugin and those libraries call them. */
#include <dlfcn.h>
#include <gst/check/gstcheck.h>
#include <sanitizer/tsan_interface.h>

/* No GLib function may be used for this, since it would come back here. */
#define REAL(name)                                                                                 \
  ({                                                                                               \
    static void *cache;                                                                            \
    void *found = __atomic_load_n(&cache, __ATOMIC_RELAXED);                                       \
    if (!found)                                                                                    \
      __atomic_store_n(&cache, found = dlsym(RTLD_NEXT, #name), __ATOMIC_RELAXED);                 \
    (typeof(name) *)found;                                                                         \
  })

static gpointer acquired(gpointer data) {
  if (data)
    __tsan_acquire(data);
  return data;
}

#define WRAP_LOCK(Type, prefix)                                                                    \
  void(prefix##_lock)(Type * mutex) {                                                              \
    REAL(prefix##_lock)(mutex);                                                                    \
    __tsan_acquire(mutex);                                                                         \
  }                                                                                                \
  gboolean(prefix##_trylock)(Type * mutex) {                                                       \
    return acquired(REAL(prefix##_trylock)(mutex) ? mutex : NULL) != NULL;                         \
  }                                                                                                \
  void(prefix##_unlock)(Type * mutex) {                                                            \
    __tsan_release(mutex);                                                                         \
    REAL(prefix##_unlock)(mutex);                                                                  \
  }

WRAP_LOCK(GMutex, g_mutex)
WRAP_LOCK(GRecMutex, g_rec_mutex)

void(g_cond_wait)(GCond *cond, GMutex *mutex) {
  __tsan_release(mutex);
  REAL(g_cond_wait)(cond, mutex);
  __tsan_acquire(mutex);
}

gboolean(g_cond_wait_until)(GCond *cond, GMutex *mutex, gint64 end_time) {
  __tsan_release(mutex);
  gboolean signalled = REAL(g_cond_wait_until)(cond, mutex, end_time);
  __tsan_acquire(mutex);
  return signalled;
}

gboolean(g_once_init_enter_pointer)(void *location) {
  gboolean is_first = REAL(g_once_init_enter_pointer)(location);
  __tsan_acquire(location);
  return is_first;
}

void(g_once_init_leave_pointer)(void *location, gpointer result) {
  __tsan_release(location);
  REAL(g_once_init_leave_pointer)(location, result);
}

void(g_async_queue_push)(GAsyncQueue *queue, gpointer data) {
  __tsan_release(data);
  REAL(g_async_queue_push)(queue, data);
}

gpointer(g_async_queue_try_pop)(GAsyncQueue *queue) {
  return acquired(REAL(g_async_queue_try_pop)(queue));
}

gpointer(g_async_queue_timeout_pop)(GAsyncQueue *queue, guint64 timeout) {
  return acquired(REAL(g_async_queue_timeout_pop)(queue, timeout));
}

typedef struct {
  GFunc function;
  gpointer data;
} Worker;

static void acquire_and_work(gpointer task, gpointer worker) {
  __tsan_acquire(worker);
  __tsan_acquire(task);
  ((Worker *)worker)->function(task, ((Worker *)worker)->data);
}

GThreadPool *(g_thread_pool_new)(GFunc function, gpointer data, int most, gboolean exclusive,
                                 GError **error) {
  Worker *worker = g_memdup2(&(Worker){function, data}, sizeof(Worker));
  __tsan_release(worker);
  return REAL(g_thread_pool_new)(acquire_and_work, worker, most, exclusive, error);
}

gboolean(g_thread_pool_push)(GThreadPool *pool, gpointer task, GError **error) {
  __tsan_release(task);
  return REAL(g_thread_pool_push)(pool, task, error);
}

static _Thread_local GDestroyNotify clear_box;

static void acquire_and_clear(gpointer box) {
  __tsan_acquire(box);
  if (clear_box)
    clear_box(box);
}

void(g_atomic_rc_box_release_full)(gpointer box, GDestroyNotify clear) {
  clear_box = clear;
  __tsan_release(box);
  REAL(g_atomic_rc_box_release_full)(box, acquire_and_clear);
}

void(g_atomic_rc_box_release)(gpointer box) {
  g_atomic_rc_box_release_full(box, NULL);
}

/* The lock, which the sanitizer does not see, makes the last to let go the last to acquire. */
void(g_bytes_unref)(GBytes *bytes) {
  static GMutex lock;
  static _Thread_local int depth;
  if (depth++ == 0)
    REAL(g_mutex_lock)(&lock);
  if (bytes)
    __tsan_release(bytes);
  REAL(g_bytes_unref)(acquired(bytes));
  if (--depth == 0)
    REAL(g_mutex_unlock)(&lock);
}

/* Drops a reference where the sanitizer sees it, unless it is the last. */
static gboolean drop_shared(int *count) {
  int seen = __atomic_load_n(count, __ATOMIC_ACQUIRE);
  while (seen > 1 && !__atomic_compare_exchange_n(count, &seen, seen - 1, TRUE, __ATOMIC_ACQ_REL,
                                                  __ATOMIC_ACQUIRE))
    continue;
  return seen > 1;
}

/* Whoever finds that it is the only owner comes after those that have let go. */
gboolean(gst_mini_object_is_writable)(const GstMiniObject *object) {
  return REAL(gst_mini_object_is_writable)(object) && acquired((gpointer)&object->refcount);
}

GstMiniObject *(gst_mini_object_make_writable)(GstMiniObject * object) {
  object = REAL(gst_mini_object_make_writable)(object);
  __tsan_acquire(&object->refcount);
  return object;
}

/* GStreamer's own calls of gst_mini_object_unref() do not come here, but a tracer sees them. That
 * is just after the count has dropped, so the references that are handed to it are released before.
 */
static void order_owners(G_GNUC_UNUSED GstTracer *tracer, G_GNUC_UNUSED GstClockTime time,
                         GstMiniObject *object, int count) {
  (count > 0 ? __tsan_release : __tsan_acquire)(&object->refcount);
}

typedef GstTracer Owners;
typedef GstTracerClass OwnersClass;
G_DEFINE_FINAL_TYPE(Owners, owners, GST_TYPE_TRACER)

static void owners_class_init(G_GNUC_UNUSED OwnersClass *klass) {}

static void owners_init(Owners *tracer) {
  gst_tracing_register_hook(tracer, "mini-object-unreffed", G_CALLBACK(order_owners));
}

void(gst_check_init)(int *argc, char ***argv) {
  REAL(gst_check_init)(argc, argv);
  gst_object_unref(gst_object_ref_sink(g_object_new(owners_get_type(), NULL)));
}

GstFlowReturn(gst_pad_push)(GstPad *pad, GstBuffer *buffer) {
  __tsan_release(&buffer->mini_object.refcount);
  return REAL(gst_pad_push)(pad, buffer);
}

gboolean(gst_pad_event_default)(GstPad *pad, GstObject *parent, GstEvent *event) {
  __tsan_release(&event->mini_object.refcount);
  return REAL(gst_pad_event_default)(pad, parent, event);
}

void(gst_mini_object_unref)(GstMiniObject *object) {
  /* With a buffer goes its reference to its memory. */
  for (guint i = 0; GST_IS_BUFFER(object) && i < gst_buffer_n_memory(GST_BUFFER(object)); i++)
    __tsan_release(&gst_buffer_peek_memory(GST_BUFFER(object), i)->mini_object.refcount);
  if (!drop_shared(&object->refcount))
    REAL(gst_mini_object_unref)(object);
}

void(g_object_unref)(gpointer object) {
  if (!drop_shared((int *)&((GObject *)object)->ref_count))
    REAL(g_object_unref)(object);
}
