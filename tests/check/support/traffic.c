#include "traffic.h"

#include "../../support/nvidia.h"

/* From cuda.h and the generated_cuda*_meta.h of CUDA 12 and 13. */
enum { CU_POINTER_MEMORY_TYPE = 2 };
enum { CU_MEMORY_HOST = 1, CU_MEMORY_DEVICE = 2, CU_MEMORY_UNIFIED = 4 };

typedef struct {
  void *to, *from;
  size_t bytes;
} LinearCopy;

typedef struct {
  void *to;
  size_t to_pitch;
  void *from;
  size_t from_pitch, width, height;
} RuntimeCopy2D;

typedef struct {
  struct {
    size_t x, y;
    int type;
    void *host, *device, *array;
    size_t pitch;
  } from, to;
  size_t width, height;
} DriverCopy2D;

static GMutex lock;
static Traffic totals;
static GArray *unsorted; /* of LinearCopy, since a callback must not ask CUDA where they went */

void *nvidia_primary_context(void) {
  static void *context;
  if (context || test_backend() != ON_GPU)
    return context;
  int (*retain)(void **, int) = nvidia_find("libcuda.so.1", "cuDevicePrimaryCtxRetain");
  return retain && retain(&context, 0) == 0 ? context : NULL;
}

/* Whether @function is @name, in any of its forms: Async, _v2, _ptsz and so on. */
static gboolean is_form_of(const char *function, const char *name) {
  if (!g_str_has_prefix(function, name))
    return FALSE;
  const char *rest = function + strlen(name);
  return !*rest || *rest == '_' || g_str_has_prefix(rest, "Async");
}

static void note_copy(void *to, size_t bytes) {
  LinearCopy copy = {.to = to, .bytes = bytes};
  g_array_append_val(unsorted, copy);
}

static void note_call(G_GNUC_UNUSED void *data, G_GNUC_UNUSED int domain, G_GNUC_UNUSED guint32 id,
                      const CuptiCall *call) {
  const char *name = call->function;
  if (call->is_exit || !name)
    return;
  G_MUTEX_AUTO_LOCK(&lock, locker);
  totals.held += g_str_has_prefix(name, "cuMemAlloc") + g_str_has_prefix(name, "cuMemHostAlloc") -
                 g_str_has_prefix(name, "cuMemFree");
  if (g_str_has_prefix(name, "cuMemAlloc") || g_str_has_prefix(name, "cudaMalloc") ||
      is_form_of(name, "cuMemCreate")) {
    totals.allocations += !strstr(name, "Host");
  } else if (is_form_of(name, "cuMemcpyDtoH")) {
    totals.bytes_to_host += ((const LinearCopy *)call->parameters)->bytes;
  } else if (is_form_of(name, "cuMemcpy") || is_form_of(name, "cudaMemcpy")) {
    const LinearCopy *copy = call->parameters;
    note_copy(copy->to, copy->bytes);
  } else if (is_form_of(name, "cudaMemcpy2D")) {
    const RuntimeCopy2D *copy = call->parameters;
    note_copy(copy->to, copy->width * copy->height);
  } else if (g_str_has_prefix(name, "cuMemcpy2D")) {
    const DriverCopy2D *copy = *(const DriverCopy2D *const *)call->parameters;
    if (copy->to.type == CU_MEMORY_HOST)
      totals.bytes_to_host += copy->width * copy->height;
    else if (copy->to.type == CU_MEMORY_UNIFIED)
      note_copy(copy->to.device, copy->width * copy->height);
  }
}

/* A call of the runtime is counted again when it reaches the driver, which errs on the safe side.
 */
gboolean traffic_watch(void) {
  static gboolean subscribed;
  if (test_backend() == ON_SIMULATOR)
    return TRUE;
  if (!unsorted && nvidia_primary_context()) {
    unsorted = g_array_new(FALSE, FALSE, sizeof(LinearCopy));
    subscribed = cupti_watch(note_call, TRUE);
  }
  if (!subscribed)
    skip_test("counting copies needs the simulator, or NVIDIA's libcupti with no other profiler");
  return subscribed;
}

static guint64 count_bytes_to_host(const GArray *copies) {
  int (*push)(void *) = nvidia_find("libcuda.so.1", "cuCtxPushCurrent_v2");
  int (*pop)(void **) = nvidia_find("libcuda.so.1", "cuCtxPopCurrent_v2");
  int (*get_attribute)(void *, int, void *) = nvidia_find("libcuda.so.1", "cuPointerGetAttribute");
  void *context = nvidia_primary_context();
  guint64 bytes = 0;
  fail_unless(push(context) == 0);
  for (guint i = 0; i < copies->len; i++) {
    const LinearCopy *copy = &g_array_index(copies, LinearCopy, i);
    unsigned type = CU_MEMORY_HOST;
    if (get_attribute(&type, CU_POINTER_MEMORY_TYPE, copy->to) != 0 || type != CU_MEMORY_DEVICE)
      bytes += copy->bytes;
  }
  pop(&context);
  return bytes;
}

Traffic traffic_read(void) {
  if (test_backend() == ON_SIMULATOR) {
    const HipsimHooks *simulator = hipsim_hooks_find();
    HipsimCounters counters = simulator ? simulator->counters() : (HipsimCounters){0};
    return (Traffic){counters.device.made, counters.device_to_host.bytes,
                     (gint64)(counters.device.live_bytes + counters.pinned.live_bytes)};
  }
  g_mutex_lock(&lock);
  g_autoptr(GArray) copies = unsorted;
  unsorted = g_array_new(FALSE, FALSE, sizeof(LinearCopy));
  g_mutex_unlock(&lock);
  guint64 bytes = count_bytes_to_host(copies);
  G_MUTEX_AUTO_LOCK(&lock, locker);
  totals.bytes_to_host += bytes;
  return totals;
}
