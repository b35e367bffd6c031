/* Device and pinned memory. Each allocation is a mapping of its own:
 *
 *   | guard page | margin | data | margin | guard page |
 *
 * The data ends as near the guard as its alignment allows. The margins hold poison, which is
 * checked after each kernel, and AddressSanitizer is told to refuse any access to them. */
#include "runtime.h"

#include <sanitizer/asan_interface.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* How many freed mappings stay reserved, so that a stale pointer faults. */
enum { QUARANTINE = 256 };

typedef struct {
  guint8 *start;
  size_t size;
} Span;

typedef struct {
  Span mapping, pages, data;
  int device;
  bool pinned;
  bool accessible;
} Allocation;

static GList *allocations;
static bool any_open;

static size_t round_up(size_t size, size_t unit) {
  return (size + unit - 1) / unit * unit;
}

static guint8 *span_end(Span span) {
  return span.start + span.size;
}

static bool span_holds(Span span, const void *address, size_t size) {
  size_t offset = (uintptr_t)address - (uintptr_t)span.start;
  return offset < span.size && size <= span.size - offset;
}

static Allocation *find(const void *address) {
  for (GList *link = allocations; link; link = link->next) {
    Allocation *allocation = link->data;
    if (span_holds(allocation->mapping, address, 0))
      return allocation;
  }
  return NULL;
}

static void set_accessible(Allocation *allocation, bool accessible) {
  if (allocation->accessible == accessible)
    return;
  int protection = accessible ? PROT_READ | PROT_WRITE : PROT_NONE;
  if (mprotect(allocation->pages.start, allocation->pages.size, protection) != 0)
    g_error("cannot change the protection of simulated memory");
  allocation->accessible = accessible;
  any_open |= accessible;
}

SimMemoryKind sim_memory_kind(const void *address, size_t size) {
  const Allocation *allocation = find(address);
  if (!allocation)
    return SIM_PAGEABLE;
  if (!span_holds(allocation->data, address, size))
    return SIM_OVERRUN;
  return allocation->pinned ? SIM_PINNED : SIM_DEVICE;
}

int sim_memory_device(const void *address, size_t size) {
  return sim_memory_kind(address, size) == SIM_DEVICE ? find(address)->device : -1;
}

void sim_memory_open(const void *address) {
  Allocation *allocation = find(address);
  if (allocation)
    set_accessible(allocation, true);
}

void sim_memory_open_device(int device) {
  for (GList *link = allocations; link; link = link->next) {
    Allocation *allocation = link->data;
    set_accessible(allocation, allocation->pinned || allocation->device == device);
  }
}

void sim_memory_close(void) {
  if (any_open)
    sim_memory_open_device(-1);
  any_open = false;
}

__attribute__((no_sanitize("address"))) static bool is_poison(const guint8 *start,
                                                              const guint8 *end) {
  guint8 difference = 0;
  for (const guint8 *byte = start; byte < end; byte++)
    difference |= *byte ^ HIPSIM_POISON;
  return difference == 0;
}

void sim_memory_check_margins(const char *kernel) {
  for (GList *link = allocations; link; link = link->next) {
    const Allocation *allocation = link->data;
    if (!allocation->accessible)
      continue;
    Span pages = allocation->pages;
    Span data = allocation->data;
    const guint8 *near_start = data.start - MIN(SIM_ALIGNMENT, data.start - pages.start);
    if (!is_poison(near_start, data.start) || !is_poison(span_end(data), span_end(pages)))
      g_error("kernel %s wrote outside an allocation of %zu bytes", kernel, data.size);
  }
}

static HipsimAllocations *counter(bool pinned) {
  return pinned ? &sim_counters.pinned : &sim_counters.device;
}

static size_t available_bytes(void) {
  size_t available = sim_device_bytes();
  for (GList *link = allocations; link; link = link->next) {
    const Allocation *allocation = link->data;
    if (!allocation->pinned && allocation->device == sim_current_device())
      available -= allocation->data.size;
  }
  return available;
}

static guint8 *reserve(void *at, size_t size) {
  int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (at ? MAP_FIXED : 0);
  void *start = mmap(at, size, PROT_NONE, flags, -1, 0);
  return start == MAP_FAILED ? NULL : start;
}

/* The runtimes keep any call's error for its thread. Here only that of an allocation is kept. */
static _Thread_local hipError_t last_error;

hipError_t hipGetLastError(void) {
  hipError_t error = last_error;
  last_error = hipSuccess;
  return error;
}

static hipError_t allocate(void **address, size_t size, bool pinned) {
  SIM_LOCKED;
  if (!address)
    return hipErrorInvalidValue;
  *address = NULL;
  if (sim_device_count() == 0)
    return hipErrorNoDevice;
  if (size == 0)
    return hipSuccess;
  if (sim_must_fail(HIPSIM_ALLOCATION) || size > (pinned ? sim_device_bytes() : available_bytes()))
    return last_error = hipErrorOutOfMemory;

  size_t page = sysconf(_SC_PAGESIZE);
  Span mapping = {.size = round_up(size, page) + 2 * page};
  mapping.start = reserve(NULL, mapping.size);
  if (!mapping.start)
    return hipErrorOutOfMemory;
  Span pages = {mapping.start + page, mapping.size - 2 * page};
  Span data = {span_end(pages) - round_up(size, SIM_ALIGNMENT), size};

  Allocation *allocation = g_new(Allocation, 1);
  *allocation = (Allocation){mapping, pages, data, sim_current_device(), pinned, false};
  allocations = g_list_prepend(allocations, allocation);
  set_accessible(allocation, true);
  memset(pages.start, HIPSIM_POISON, pages.size);
  ASAN_POISON_MEMORY_REGION(pages.start, data.start - pages.start);
  ASAN_POISON_MEMORY_REGION(span_end(data), span_end(pages) - span_end(data));

  counter(pinned)->made++;
  counter(pinned)->live_bytes += size;
  *address = data.start;
  return hipSuccess;
}

static void quarantine(Span mapping) {
  static Span ring[QUARANTINE];
  static unsigned next;

  ASAN_UNPOISON_MEMORY_REGION(mapping.start, mapping.size);
  reserve(mapping.start, mapping.size);
  if (ring[next].start)
    munmap(ring[next].start, ring[next].size);
  ring[next] = mapping;
  next = (next + 1) % QUARANTINE;
}

static hipError_t release(void *address, bool pinned) {
  SIM_LOCKED;
  if (!address)
    return hipSuccess;
  Allocation *allocation = find(address);
  if (!allocation || allocation->data.start != address || allocation->pinned != pinned)
    return hipErrorInvalidValue;

  /* As on real devices, freeing waits for all that could use the memory. */
  sim_counters.host_waits++;
  for (int device = 0; device < sim_device_count(); device++) {
    if (pinned || device == allocation->device)
      sim_device_run(device);
  }

  counter(pinned)->live_bytes -= allocation->data.size;
  quarantine(allocation->mapping);
  allocations = g_list_remove(allocations, allocation);
  g_free(allocation);
  return hipSuccess;
}

hipError_t hipMalloc(void **address, size_t size) {
  return allocate(address, size, false);
}

hipError_t hipFree(void *address) {
  return release(address, false);
}

hipError_t hipHostMalloc(void **address, size_t size, G_GNUC_UNUSED unsigned flags) {
  return allocate(address, size, true);
}

hipError_t hipHostFree(void *address) {
  return release(address, true);
}

hipError_t hipMemGetInfo(size_t *available, size_t *total) {
  SIM_LOCKED;
  if (!available || !total)
    return hipErrorInvalidValue;
  *available = available_bytes();
  *total = sim_device_bytes();
  return hipSuccess;
}
