/* Hooks of the HIP simulator, exported by its libamdhip64.so.7. Any thread may call them.
 *
 * Tests look them up at run time, and so also learn whether they run on the simulator:
 *
 *   const HipsimHooks *simulator = hipsim_hooks_find();
 *   if (simulator)
 *     simulator->fail_nth(HIPSIM_LAUNCH, 1);
 */
#pragma once

#include <dlfcn.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Fills fresh device, pinned and shared memory, and is what a shuffle reads from an absent lane.
 * Repeated, it is a large positive number in every wider type, so it wins a maximum. */
#define HIPSIM_POISON 0x7b

typedef struct {
  uint64_t made;
  uint64_t live_bytes;
} HipsimAllocations;

typedef struct {
  uint64_t copies;
  uint64_t bytes;
} HipsimTraffic;

/* Totals of the calls that succeeded in this process. Work counts when it is queued. */
typedef struct {
  HipsimAllocations device, pinned;
  HipsimTraffic host_to_device, device_to_host, device_to_device;
  uint64_t launches;
  uint64_t compilations;
  uint64_t live_streams;
  /* Calls that block by contract, whether or not work was pending: synchronising a stream, an
   * event or a device, freeing, a blocking copy, and a copy into pageable memory. */
  uint64_t host_waits;
} HipsimCounters;

typedef enum {
  HIPSIM_ALLOCATION, /* device or pinned */
  HIPSIM_COMPILATION,
  HIPSIM_COPY,
  HIPSIM_LAUNCH,
  HIPSIM_MODULE, /* loading one */
  HIPSIM_STREAM, /* creating one */
  HIPSIM_EVENT,  /* creating or recording one */
  HIPSIM_WAIT,   /* for an event, which is where the host learns that a kernel has crashed */
  HIPSIM_N_OPERATIONS,
} HipsimOperation;

typedef struct {
  HipsimCounters (*counters)(void);

  /* Makes the nth such call from now fail, once: 1 is the next, and 0 disarms. Returns whether
   * the last such failure was still to come. */
  bool (*fail_nth)(HipsimOperation operation, unsigned n);

  /* The same, but every later call fails too, until either of these is called again. */
  bool (*fail_from)(HipsimOperation operation, unsigned n);

  int (*n_devices)(void);

  /* The device whose memory holds all of this range, or -1. */
  int (*device_of)(const void *address, size_t size);

  /* Copies between any kinds of memory at once, as a stream that is ordered with no other would.
   * Runs no queued work and counts nothing. False if a range overruns its allocation. */
  bool (*copy_unordered)(void *to, const void *from, size_t size);
} HipsimHooks;

/* NULL unless the simulator is already loaded, as it is once libgsthip has looked for a device. */
static inline const HipsimHooks *hipsim_hooks_find(void) {
  void *library = dlopen("libamdhip64.so.7", RTLD_LAZY | RTLD_NOLOAD);
  if (!library)
    return NULL;
  const HipsimHooks *hooks = dlsym(library, "hipsim_hooks");
  dlclose(library);
  return hooks;
}
