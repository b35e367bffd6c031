#include "device/job.h"

#include "device/threaded-copy.h"
#include "error.h"

#define LEAST_OVERLAPPED_BYTES (1 << 20) /* that are worth the events between streams */

typedef enum {
  REACH_NONE,   /* only through the host */
  REACH_POOLED, /* from an HvPool */
  REACH_HIP,
  REACH_CUDA,
} Reach;

typedef struct {
  GstMemory *memory;
  HvAccess access;
  guint8 *data;      /* NULL if it could not be reached */
  GstMapInfo map;    /* if memory was mapped */
  GstMemory *pooled; /* the memory itself or its staged copy, if one is from an HvPool */
  HvStream *foreign; /* the stream of its owner, if that is not the job's */
} Use;

gboolean hv_job_init(HvJob *job, HvDevice *device, GError **error) {
  *job = (HvJob){.device = device,
                 .uses = g_array_new(FALSE, FALSE, sizeof(Use)),
                 .staging = hv_pool_new(device, HV_UPLOAD_DEPTH)};
  return !device || (job->own = hv_stream_new(device, error));
}

void hv_job_clear(HvJob *job) {
  g_clear_pointer(&job->uses, g_array_unref);
  gst_clear_object(&job->staging);
  gst_clear_object(&job->scratch);
  gst_clear_buffer(&job->arrivals);
  g_clear_pointer(&job->own, hv_stream_unref);
  for (guint i = 0; i < G_N_ELEMENTS(job->spares); i++)
    g_clear_pointer(&job->spares[i], hv_stream_unref);
  g_clear_pointer(&job->borrowed, hv_stream_unref);
  g_clear_pointer(&job->last, hv_stream_unref);
  job->device = NULL;
}

static Reach reach_of(const HvDevice *device, GstMemory *memory) {
  if (!device || memory->offset % HV_KERNEL_ALIGNMENT != 0)
    return REACH_NONE;
  if (hv_memory_device(memory) == device)
    return REACH_POOLED;
  if (gst_is_hip_memory(memory)) {
    GstHipDevice *owner = GST_HIP_MEMORY_CAST(memory)->device;
    if (gst_hip_device_get_vendor(owner) == device->vendor &&
        (int)gst_hip_device_get_device_id(owner) == device->id)
      return REACH_HIP;
  } else if (device->cuda && gst_is_cuda_memory(memory)) {
    GstCudaContext *owner = GST_CUDA_MEMORY_CAST(memory)->context;
    guint id = device->id;
    if (owner != device->cuda)
      g_object_get(owner, "cuda-device-id", &id, NULL);
    if ((int)id == device->id)
      return REACH_CUDA;
  }
  return REACH_NONE;
}

gboolean hv_job_can_edit(const HvJob *job, GstBuffer *buffer) {
  if (!gst_buffer_is_writable(buffer) || gst_buffer_n_memory(buffer) != 1)
    return FALSE;
  GstMemory *memory = gst_buffer_peek_memory(buffer, 0);
  Reach reach = reach_of(job->device, memory);
  /* A decoder that keeps a frame to predict from holds a reference to its memory. */
  if (!gst_memory_is_writable(memory) || GST_MEMORY_IS_READONLY(memory) ||
      GST_MINI_OBJECT_REFCOUNT_VALUE(memory) > 1)
    return FALSE;
  return !job->device ||
         (reach == REACH_POOLED ? hv_memory_is_resident(memory) : reach != REACH_NONE);
}

/* Takes @stream, which may be NULL, as the job's unless it has one. */
static gboolean choose_stream(HvJob *job, HvStream *stream, GError **error) {
  if (job->stream)
    return TRUE;
  job->stream = hv_stream_ref(stream ? stream : job->own);
  return hv_device_enter(job->device, error);
}

gboolean hv_job_begin_alone(HvJob *job, GError **error) {
  return !job->device || choose_stream(job, NULL, error);
}

static gboolean map(Use *use, GstMapFlags flags, GError **error) {
  flags |=
      (use->access & HV_READ ? GST_MAP_READ : 0) | (use->access & HV_WRITE ? GST_MAP_WRITE : 0);
  if (!hv_memory_map(use->memory, &use->map, flags, error)) {
    use->map.memory = NULL;
    return FALSE;
  }
  use->data = use->map.data;
  return TRUE;
}

/* Large uploads take turns on streams, so that one runs beside the kernels that read the last. A
 * memory keeps its stream, where its upload is behind its earlier readers and no others. */
static gboolean choose_stream_for(HvJob *job, GstMemory *pooled, HvAccess access, GError **error) {
  guint turn;
  if (access & HV_READ && pooled->size >= LEAST_OVERLAPPED_BYTES &&
      hv_memory_awaits_upload(pooled, &turn) && turn > 0) {
    HvStream **spare = &job->spares[turn - 1];
    return (*spare || (*spare = hv_stream_new(job->device, error))) &&
           choose_stream(job, *spare, error);
  }
  g_autoptr(HvStream) writer = hv_memory_get_writer(pooled);
  return choose_stream(job, writer, error);
}

static gboolean use_pooled(HvJob *job, Use *use, GstMemory *pooled, GError **error) {
  if ((!job->stream && !choose_stream_for(job, pooled, use->access, error)) ||
      !(use->data = hv_memory_begin(pooled, job->stream, use->access, error)))
    return FALSE;
  use->pooled = gst_memory_ref(pooled);
  return TRUE;
}

/* A copy of @memory from which the device uploads. */
static GstMemory *stage(HvJob *job, GstMemory *memory, GError **error) {
  g_autoptr(GstMemory) staged = gst_allocator_alloc(job->staging, memory->size, NULL);
  GstMapInfo from, to;
  if (!hv_memory_map(memory, &from, GST_MAP_READ, error))
    return NULL;
  gboolean ok = hv_memory_map(staged, &to, GST_MAP_WRITE, error);
  if (ok) {
    hv_threaded_copy(to.data, from.data, from.size);
    hv_unmap(&to);
  }
  hv_unmap(&from);
  return ok ? g_steal_pointer(&staged) : NULL;
}

gboolean hv_job_bring_near(HvJob *job, GstBuffer **buffer, GError **error) {
  GstMemory *memory = gst_buffer_peek_memory(*buffer, 0);
  if (!job->device || gst_buffer_n_memory(*buffer) > 1 ||
      reach_of(job->device, memory) != REACH_NONE)
    return TRUE;
  if (!(memory = stage(job, memory, error)))
    return FALSE;
  gst_buffer_unref(*buffer);
  gst_buffer_append_memory(*buffer = gst_buffer_new(), memory);
  return TRUE;
}

static gboolean use_staged(HvJob *job, Use *use, GError **error) {
  if (use->access != HV_READ)
    return hv_fail(error, HV_ERROR_FORMAT, "%s cannot write to another device's memory",
                   job->device->name);
  g_autoptr(GstMemory) staged = stage(job, use->memory, error);
  return staged && use_pooled(job, use, staged, error);
}

/* Upstream's device memory, whose owner works on the stream @handle. */
static gboolean use_foreign(HvJob *job, Use *use, hipStream_t handle, gpointer owner,
                            GError **error) {
  if (!job->borrowed || hv_stream_handle(job->borrowed) != handle) {
    g_clear_pointer(&job->borrowed, hv_stream_unref);
    job->borrowed = hv_stream_wrap(job->device, handle, owner);
  }
  if (!map(use, GST_MAP_HIP, error) || !choose_stream(job, job->borrowed, error))
    return FALSE;
  if (hv_stream_handle(job->stream) != handle)
    use->foreign = hv_stream_ref(job->borrowed);
  return hv_stream_follow(job->stream, job->borrowed, error);
}

static gboolean use_cuda(HvJob *job, Use *use, GError **error) {
  GstCudaMemory *memory = GST_CUDA_MEMORY_CAST(use->memory);
  GstCudaStream *stream = gst_cuda_memory_get_stream(memory);
  if (stream && gst_cuda_context_get_handle(memory->context) ==
                    gst_cuda_context_get_handle(job->device->cuda))
    return use_foreign(job, use, gst_cuda_stream_get_handle(stream), stream, error);

  /* Another context's stream, or the default one, is waited for on both sides. */
  if (!map(use, GST_MAP_CUDA, error))
    return FALSE;
  CUresult code = CUDA_SUCCESS;
  if (gst_cuda_context_push(memory->context)) {
    code = CuStreamSynchronize(gst_cuda_stream_get_handle(stream));
    gst_cuda_context_pop(NULL);
  }
  job->waits = TRUE;
  return hv_device_check(job->device, (hipError_t)code, "finish a frame", error) &&
         choose_stream(job, NULL, error);
}

static gboolean begin_use(HvJob *job, Use *use, GError **error) {
  switch (reach_of(job->device, use->memory)) {
  case REACH_POOLED:
    return use_pooled(job, use, use->memory, error);
  case REACH_HIP: {
    GstHipStream *stream = gst_hip_memory_get_stream(GST_HIP_MEMORY_CAST(use->memory));
    return use_foreign(job, use, gst_hip_stream_get_handle(stream), stream, error);
  }
  case REACH_CUDA:
    return use_cuda(job, use, error);
  default:
    return job->device ? use_staged(job, use, error) : map(use, 0, error);
  }
}

guint8 *hv_job_access_range(HvJob *job, GstBuffer *buffer, gsize offset, gsize size,
                            HvAccess access, GError **error) {
  static guint8 nothing;
  guint first = 0, count = 1;
  gsize skip = offset;
  if (size == 0)
    return hv_job_begin_alone(job, error) ? &nothing : NULL;
  /* gst_buffer_find_memory() counts in 32 bits, unless it is asked for all the rest. */
  gsize total = gst_buffer_get_size(buffer), asked = offset + size == total ? (gsize)-1 : size;
  if (offset > total || size > total - offset ||
      (gst_buffer_n_memory(buffer) > 1 &&
       !gst_buffer_find_memory(buffer, offset, asked, &first, &count, &skip))) {
    hv_fail(error, HV_ERROR_FORMAT,
            "The buffer has %" G_GSIZE_FORMAT " bytes, where %" G_GSIZE_FORMAT " are needed", total,
            offset + size);
    return NULL;
  }

  /* The planes of a frame come one after another. */
  const Use *last = job->uses->len ? &g_array_index(job->uses, Use, job->uses->len - 1) : NULL;
  if (last && last->data && count == 1 && last->memory == gst_buffer_peek_memory(buffer, first) &&
      last->access == access)
    return last->data + skip;

  Use use = {.memory = gst_buffer_get_memory_range(buffer, first, (int)count), .access = access};
  if (!use.memory) {
    hv_memory_explain(gst_buffer_peek_memory(buffer, first), error);
    return NULL;
  }
  if (!begin_use(job, &use, error))
    use.data = NULL;
  g_array_append_val(job->uses, use);
  return use.data ? use.data + skip : NULL;
}

guint8 *hv_job_access(HvJob *job, GstBuffer *buffer, HvAccess access, GError **error) {
  return hv_job_access_range(job, buffer, 0, gst_buffer_get_size(buffer), access, error);
}

gboolean hv_job_launch(HvJob *job, hipFunction_t kernel, HvGrid grid, guint threads,
                       const void *args, GError **error) {
  if (grid.x == 0 || grid.y == 0 || grid.z == 0)
    return TRUE;
  /* AMD counts a grid's threads in 32 bits. */
  if (grid.x > G_MAXINT / (job->device->vendor == GST_HIP_VENDOR_AMD ? threads / 2 : 1) ||
      MAX(grid.y, grid.z) > G_MAXUINT16)
    return hv_fail(error, HV_ERROR_FORMAT, "The tensor is too large for one launch on %s",
                   job->device->name);
  void *parameters[] = {(void *)args};
  return hv_device_check(job->device,
                         HipModuleLaunchKernel(job->device->vendor, kernel, grid.x, grid.y, grid.z,
                                               threads, 1, 1, 0, hv_stream_handle(job->stream),
                                               parameters, NULL),
                         "launch a kernel", error);
}

gboolean hv_job_copy_rows(HvJob *job, guint8 *to, gssize to_stride, const guint8 *from,
                          gssize from_stride, gsize bytes, guint rows, GError **error) {
  HvDevice *device = job->device;
  if (device && from_stride >= (gssize)bytes)
    return hv_device_check(device,
                           device->runtime.Memcpy2DAsync(to, to_stride, from, from_stride, bytes,
                                                         rows, hipMemcpyDefault,
                                                         hv_stream_handle(job->stream)),
                           "copy a frame", error);
  for (guint row = 0; row < rows; row++, to += to_stride, from += from_stride) {
    if (!device)
      memcpy(to, from, bytes);
    else if (!hv_stream_copy(job->stream, to, from, bytes, error))
      return FALSE;
  }
  return TRUE;
}

/* Upstream's readers on other streams, and its pools, wait for a HIP memory's event. */
static gboolean publish_hip(GstHipMemory *memory, GError **error) {
  GstHipEvent *event;
  if (!gst_hip_stream_record_event(gst_hip_memory_get_stream(memory), &event))
    return hv_fail(error, HV_ERROR_FAILED, "The GPU could not record an event");
  gst_hip_memory_set_event(memory, event);
  gst_hip_event_unref(event);
  return TRUE;
}

static gboolean end_use(HvJob *job, Use *use, GError **error) {
  gboolean ok = !use->foreign || hv_stream_follow(use->foreign, job->stream, error);
  if (ok && use->access & HV_WRITE && reach_of(job->device, use->memory) == REACH_HIP)
    ok = publish_hip(GST_HIP_MEMORY_CAST(use->memory), error);
  if (use->pooled)
    hv_memory_end(use->pooled, job->stream, use->access);
  if (use->map.memory)
    gst_memory_unmap(use->memory, &use->map);
  g_clear_pointer(&use->foreign, hv_stream_unref);
  g_clear_pointer(&use->pooled, gst_memory_unref);
  gst_memory_unref(use->memory);
  return ok;
}

gboolean hv_job_end(HvJob *job, gboolean ok, GError **error) {
  for (guint i = 0; i < job->uses->len; i++)
    ok &= end_use(job, &g_array_index(job->uses, Use, i), ok ? error : NULL);
  g_array_set_size(job->uses, 0);
  if (!job->stream)
    return ok;
  /* After a failure too: the caller is about to let go of what queued work may still use. */
  if (job->waits || !ok)
    ok &= hv_stream_wait(job->stream, ok ? error : NULL);
  job->waits = FALSE;
  g_clear_pointer(&job->last, hv_stream_unref);
  job->last = g_steal_pointer(&job->stream);
  return ok;
}

gboolean hv_job_finish(HvJob *job, GError **error) {
  return !job->last || (hv_device_enter(job->device, error) && hv_stream_wait(job->last, error));
}
