/* The parts of the simulated runtime. One lock guards all of it, and queued work runs under that
 * lock on whichever thread waits. Every function here needs the lock. */
#pragma once

#include "api.h"
#include "hipsim.h"

#include <glib.h>
#include <pthread.h>

enum { SIM_MAX_DEVICES = 16, SIM_ALIGNMENT = 256 };

/* state.c */

extern HipsimCounters sim_counters;

pthread_mutex_t *sim_lock(void);
void sim_unlock(pthread_mutex_t **lock);
/* Takes the lock until the end of the scope. */
#define SIM_LOCKED __attribute__((cleanup(sim_unlock), unused)) pthread_mutex_t *lock = sim_lock()

bool sim_must_fail(HipsimOperation operation);

/* Handles are checked against those alive, so that a stale one is an error and not a crash. */
typedef enum { SIM_STREAM = 1, SIM_EVENT, SIM_MODULE, SIM_FUNCTION } SimHandleType;
void sim_handle_add(void *handle, SimHandleType type);
void sim_handle_remove(void *handle);
bool sim_handle_is(const void *handle, SimHandleType type);

/* device.c */

int sim_device_count(void);
int sim_current_device(void);
int sim_lanes(void);
size_t sim_device_bytes(void);

/* memory.c */

typedef enum { SIM_PAGEABLE, SIM_PINNED, SIM_DEVICE, SIM_OVERRUN } SimMemoryKind;

SimMemoryKind sim_memory_kind(const void *address, size_t size);
int sim_memory_device(const void *address, size_t size);
/* Device memory is inaccessible except between an open and the next close. */
void sim_memory_open(const void *address);
void sim_memory_open_device(int device);
void sim_memory_close(void);
/* Aborts if the bytes around any accessible allocation were written. */
void sim_memory_check_margins(const char *kernel);

/* copy.c */

bool sim_copy_unordered(void *to, const void *from, size_t size);

/* stream.c */

typedef void (*SimWork)(void *data);

/* The stream behind a handle, where NULL is the current device's default. NULL if invalid. */
hipStream_t sim_stream_resolve(hipStream_t handle);
int sim_stream_device(hipStream_t stream);
/* `work` is called exactly once, and frees `data`. */
void sim_stream_enqueue(hipStream_t stream, SimWork work, void *data);
void sim_stream_run(hipStream_t stream);
void sim_device_run(int device);

/* A point in a stream. It outlives the stream, and is counted with g_rc_box. */
typedef struct {
  hipStream_t pending_on; /* NULL once reached */
  gint64 reached_at;
  unsigned polls;
} SimMarker;

SimMarker *sim_marker_new(hipStream_t stream);
/* Runs the work before the marker, and no more. */
void sim_marker_reach(SimMarker *marker);
/* Says not-ready a few times, then reaches the marker. */
hipError_t sim_marker_poll(SimMarker *marker);
void sim_stream_await(hipStream_t stream, SimMarker *marker);
