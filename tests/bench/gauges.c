#include "gauges.h"

#include <malloc.h>

#include "../support/nvidia.h"
#include "hipsim.h"
#include "measure.h"

#define MARKER_BYTES (334 << 20)
#define MOST_PROCESSES 256

/* nvmlProcessInfo_t */
typedef struct {
  unsigned pid;
  unsigned long long bytes;
  unsigned gpu_instance, compute_instance;
} Process;

static hipError_t (*get_card_memory)(size_t *available, size_t *total);
static int (*list_processes)(void *card, unsigned *count, Process *processes);
static void *card;
static unsigned own_pid;
static GMutex lock;
static GHashTable *blocks; /* the bytes at each address */

static unsigned read_processes(Process *processes) {
  unsigned count = MOST_PROCESSES;
  return list_processes(card, &count, processes) == 0 ? count : 0;
}

/* In a container NVML has other process ids, so ours is known by an allocation of an odd size. */
static void find_own_pid(void) {
  int (*init)(void) = nvidia_find("libnvidia-ml.so.1", "nvmlInit_v2");
  int (*get_card)(unsigned, void **) =
      nvidia_find("libnvidia-ml.so.1", "nvmlDeviceGetHandleByIndex_v2");
  list_processes = nvidia_find("libnvidia-ml.so.1", "nvmlDeviceGetComputeRunningProcesses_v3");
  if (!list_processes || init() != 0 || get_card(0, &card) != 0)
    return;
  Process before[MOST_PROCESSES], after[MOST_PROCESSES];
  void *marker;
  unsigned n_before = read_processes(before);
  if (HipMalloc(GST_HIP_VENDOR_NVIDIA, &marker, MARKER_BYTES) != hipSuccess)
    return;
  unsigned n_after = read_processes(after), sharers = 0;
  HipFree(GST_HIP_VENDOR_NVIDIA, marker);
  for (unsigned i = 0; i < n_after; i++) {
    for (unsigned k = 0; k < n_before; k++) {
      if (after[i].pid == before[k].pid && after[i].bytes - before[k].bytes == MARKER_BYTES)
        own_pid = after[i].pid;
    }
  }
  for (unsigned i = 0; i < n_after; i++)
    sharers += after[i].pid == own_pid;
  own_pid = sharers == 1 ? own_pid : 0;
}

static void note_call(G_GNUC_UNUSED void *data, G_GNUC_UNUSED int domain, G_GNUC_UNUSED guint32 id,
                      const CuptiCall *call) {
  /* Those of an allocation start with these two, and those of a release with the address itself. */
  const struct {
    void **address;
    size_t bytes;
  } *parameters = call->parameters;
  if (!call->function || !g_str_has_prefix(call->function, "cuMem"))
    return;
  G_MUTEX_AUTO_LOCK(&lock, locker);
  if (!call->is_exit && g_str_equal(call->function, "cuMemFree_v2"))
    g_hash_table_remove(blocks, parameters->address);
  if (!call->is_exit || *call->result != 0)
    return;
  if (g_str_equal(call->function, "cuMemAlloc_v2")) {
    g_hash_table_insert(blocks, *parameters->address, GSIZE_TO_POINTER(parameters->bytes));
  } else if (g_str_equal(call->function, "cuMemAllocPitch_v2")) {
    const struct {
      void **address;
      size_t *pitch, width, height;
    } *rows = call->parameters;
    g_hash_table_insert(blocks, *rows->address, GSIZE_TO_POINTER(*rows->pitch * rows->height));
  }
}

void gauges_start(void) {
  GstHipVendor vendor = gpu_vendor();
  size_t available, total;
  /* It stays open, as in a program that always has a camera. */
  if (!gst_hip_load_library(vendor) || !gst_hip_device_new(vendor, 0) || hipsim_hooks_find())
    return;
  get_card_memory = find_in_runtime(vendor, "MemGetInfo");
  get_card_memory(&available, &total);
  if (vendor == GST_HIP_VENDOR_NVIDIA)
    find_own_pid();
  if (vendor == GST_HIP_VENDOR_NVIDIA && !own_pid) {
    blocks = g_hash_table_new(NULL, NULL);
    if (!cupti_watch(note_call, FALSE))
      g_clear_pointer(&blocks, g_hash_table_unref);
  }
  g_printerr("The device's memory is from %s\n", own_pid ? "NVML" : blocks ? "CUPTI" : "nowhere");
}

static void add_size(G_GNUC_UNUSED gpointer address, gpointer size, gpointer sum) {
  *(double *)sum += GPOINTER_TO_SIZE(size);
}

static double device_bytes(void) {
  Process processes[MOST_PROCESSES];
  for (unsigned i = 0, count = own_pid ? read_processes(processes) : 0; i < count; i++) {
    if (processes[i].pid == own_pid)
      return (double)processes[i].bytes;
  }
  double sum = 0;
  G_MUTEX_AUTO_LOCK(&lock, locker);
  if (blocks)
    g_hash_table_foreach(blocks, add_size, &sum);
  return sum > 0 ? sum : -1;
}

static double shared_bytes(void) {
  g_autofree char *text = NULL;
  if (!g_file_get_contents("/proc/self/maps", &text, NULL, NULL))
    return -1;
  double sum = 0;
  for (char *rest = text, *line; (line = strsep(&rest, "\n")) && *line;) {
    guint64 start = g_ascii_strtoull(line, &line, 16), end = g_ascii_strtoull(line + 1, &line, 16);
    sum += g_str_has_prefix(line, " rw-s") ? (double)(end - start) : 0;
  }
  return sum;
}

static guint count_entries(const char *path) {
  g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
  guint count = 0;
  while (folder && g_dir_read_name(folder))
    count++;
  return count;
}

static void append_megabytes(GString *json, const char *name, double bytes) {
  g_string_append_printf(json, bytes < 0 ? "\"%s\": null, " : "\"%s\": %.1f, ", name, bytes / 1e6);
}

void gauges_read(GString *json) {
  const HipsimHooks *simulator = hipsim_hooks_find();
  struct mallinfo2 heap = mallinfo2();
  size_t available, total;
  gboolean has_card = get_card_memory && get_card_memory(&available, &total) == hipSuccess;
  append_megabytes(json, "resident", resident_bytes());
  append_megabytes(json, "heap", (double)(heap.uordblks + heap.hblkhd));
  append_megabytes(json, "pinned",
                   simulator ? (double)simulator->counters().pinned.live_bytes : shared_bytes());
  append_megabytes(json, "device",
                   simulator ? (double)simulator->counters().device.live_bytes : device_bytes());
  append_megabytes(json, "card_free", has_card ? (double)available : -1);
  g_string_append_printf(json, "\"threads\": %u, \"files\": %u", count_entries("/proc/self/task"),
                         count_entries("/proc/self/fd"));
}
