/* Copies and fills. Both are checked when they are queued, and touch memory when they run. */
#include "runtime.h"

#include <string.h>

typedef struct {
  guint8 *to;
  size_t to_pitch;
  const guint8 *from;
  size_t from_pitch;
  size_t width, height;
  void *staged; /* owns `from`, if the source was pageable */
} Copy;

typedef struct {
  guint8 *to;
  size_t size;
  guint8 pattern[4];
  size_t pattern_size;
} Fill;

static size_t extent(const Copy *copy, size_t pitch) {
  return pitch * (copy->height - 1) + copy->width;
}

static void copy_rows(const Copy *copy) {
  sim_memory_open(copy->to);
  sim_memory_open(copy->from);
  for (size_t y = 0; y < copy->height; y++)
    memcpy(copy->to + y * copy->to_pitch, copy->from + y * copy->from_pitch, copy->width);
}

static void run_copy(void *data) {
  Copy *copy = data;
  copy_rows(copy);
  g_free(copy->staged);
  g_free(copy);
}

/* A real runtime has read a pageable source by the time that the call returns. */
static void stage_source(Copy *copy) {
  Copy staging = *copy;
  staging.to = g_malloc_n(copy->height, copy->width);
  staging.to_pitch = copy->width;
  copy_rows(&staging);
  copy->from = copy->staged = staging.to;
  copy->from_pitch = staging.to_pitch;
}

static hipMemcpyKind direction(bool from_device, bool to_device) {
  if (from_device)
    return to_device ? hipMemcpyDeviceToDevice : hipMemcpyDeviceToHost;
  return to_device ? hipMemcpyHostToDevice : hipMemcpyHostToHost;
}

static void count_copy(hipMemcpyKind kind, size_t bytes) {
  HipsimTraffic *const traffic[hipMemcpyDefault] = {
      [hipMemcpyHostToDevice] = &sim_counters.host_to_device,
      [hipMemcpyDeviceToHost] = &sim_counters.device_to_host,
      [hipMemcpyDeviceToDevice] = &sim_counters.device_to_device,
  };
  if (traffic[kind]) {
    traffic[kind]->copies++;
    traffic[kind]->bytes += bytes;
  }
}

static hipError_t submit_copy(Copy copy, hipMemcpyKind kind, hipStream_t handle, bool blocking) {
  SIM_LOCKED;
  hipStream_t stream = sim_stream_resolve(handle);
  if (!stream)
    return hipErrorInvalidHandle;
  if (copy.width == 0 || copy.height == 0)
    return hipSuccess;
  if (copy.to_pitch < copy.width || copy.from_pitch < copy.width)
    return hipErrorInvalidPitchValue;

  SimMemoryKind to = sim_memory_kind(copy.to, extent(&copy, copy.to_pitch));
  SimMemoryKind from = sim_memory_kind(copy.from, extent(&copy, copy.from_pitch));
  if (!copy.to || !copy.from || to == SIM_OVERRUN || from == SIM_OVERRUN)
    return hipErrorInvalidValue;
  hipMemcpyKind actual = direction(from == SIM_DEVICE, to == SIM_DEVICE);
  if (kind != hipMemcpyDefault && kind != actual)
    return hipErrorInvalidMemcpyDirection;
  if (sim_must_fail(HIPSIM_COPY))
    return hipErrorUnknown;

  count_copy(actual, copy.width * copy.height);
  blocking |= to == SIM_PAGEABLE;
  if (from == SIM_PAGEABLE && !blocking)
    stage_source(&copy);
  sim_stream_enqueue(stream, run_copy, g_memdup2(&copy, sizeof copy));
  if (blocking) {
    sim_counters.host_waits++;
    sim_stream_run(stream);
  }
  return hipSuccess;
}

static Copy linear_copy(void *to, const void *from, size_t size) {
  return (Copy){to, size, from, size, size, 1, NULL};
}

bool sim_copy_unordered(void *to, const void *from, size_t size) {
  if (size == 0)
    return true;
  if (sim_memory_kind(to, size) == SIM_OVERRUN || sim_memory_kind(from, size) == SIM_OVERRUN)
    return false;
  Copy copy = linear_copy(to, from, size);
  copy_rows(&copy);
  return true;
}

hipError_t hipMemcpy(void *to, const void *from, size_t size, hipMemcpyKind kind) {
  return submit_copy(linear_copy(to, from, size), kind, NULL, true);
}

hipError_t hipMemcpyAsync(void *to, const void *from, size_t size, hipMemcpyKind kind,
                          hipStream_t stream) {
  return submit_copy(linear_copy(to, from, size), kind, stream, false);
}

hipError_t hipMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                            size_t width, size_t height, hipMemcpyKind kind, hipStream_t stream) {
  Copy copy = {to, to_pitch, from, from_pitch, width, height, NULL};
  return submit_copy(copy, kind, stream, false);
}

static guint8 *side_address(const HipsimCopySide *side) {
  guint8 *base = side->type == hipMemoryTypeDevice ? side->device
                 : side->type == hipMemoryTypeHost ? side->host
                                                   : NULL;
  return base ? base + side->y * side->pitch + side->x : NULL;
}

hipError_t hipMemcpyParam2DAsync(const hip_Memcpy2D *copy, hipStream_t stream) {
  if (!copy)
    return hipErrorInvalidValue;
  hipMemcpyKind kind =
      direction(copy->from.type == hipMemoryTypeDevice, copy->to.type == hipMemoryTypeDevice);
  return hipMemcpy2DAsync(side_address(&copy->to), copy->to.pitch, side_address(&copy->from),
                          copy->from.pitch, copy->width, copy->height, kind, stream);
}

static void run_fill(void *data) {
  Fill *fill = data;
  sim_memory_open(fill->to);
  memcpy(fill->to, fill->pattern, fill->pattern_size);
  for (size_t done = fill->pattern_size; done < fill->size; done *= 2)
    memcpy(fill->to + done, fill->to, MIN(done, fill->size - done));
  g_free(fill);
}

static hipError_t submit_fill(void *to, const void *pattern, size_t pattern_size, size_t count,
                              hipStream_t handle) {
  SIM_LOCKED;
  hipStream_t stream = sim_stream_resolve(handle);
  if (!stream)
    return hipErrorInvalidHandle;
  if (count == 0)
    return hipSuccess;
  Fill fill = {.to = to, .size = count * pattern_size, .pattern_size = pattern_size};
  SimMemoryKind kind = sim_memory_kind(to, fill.size);
  if (kind == SIM_PAGEABLE || kind == SIM_OVERRUN || (uintptr_t)to % pattern_size != 0)
    return hipErrorInvalidValue;

  memcpy(fill.pattern, pattern, pattern_size);
  sim_stream_enqueue(stream, run_fill, g_memdup2(&fill, sizeof fill));
  return hipSuccess;
}

hipError_t hipMemsetAsync(void *to, int value, size_t size, hipStream_t stream) {
  return hipMemsetD8Async(to, (unsigned char)value, size, stream);
}

hipError_t hipMemsetD8Async(void *to, unsigned char value, size_t count, hipStream_t stream) {
  return submit_fill(to, &value, sizeof value, count, stream);
}

hipError_t hipMemsetD16Async(void *to, unsigned short value, size_t count, hipStream_t stream) {
  return submit_fill(to, &value, sizeof value, count, stream);
}

hipError_t hipMemsetD32Async(void *to, int value, size_t count, hipStream_t stream) {
  return submit_fill(to, &value, sizeof value, count, stream);
}
