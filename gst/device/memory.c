/* Keeps the two sides of a block in step, and orders its uses. */
#include "device/block.h"

#include "error.h"

static gboolean make_side(Block *block, guint8 **side, GError **error) {
  HvDevice *device = block->device;
  gsize size = MAX(block->memory.maxsize, 1);
  if (*side)
    return TRUE;
  if (side == &block->host && block->pageable)
    return posix_memalign((void **)side, BLOCK_ALIGNMENT, size) == 0 ||
           hv_fail(error, HV_ERROR_FAILED, "There is no room for %" G_GSIZE_FORMAT " bytes", size);
  g_assert(device); /* without one, every block is pageable */
  hipError_t code = side == &block->gpu ? HipMalloc(device->vendor, (void **)side, size)
                                        : HipHostMalloc(device->vendor, (void **)side, size, 0);
  g_autofree char *action = g_strdup_printf("allocate %" G_GSIZE_FORMAT " bytes%s", size,
                                            side == &block->gpu ? "" : " of pinned memory");
  return hv_device_check(device, code, action, error);
}

static gsize bytes_in_use(const Block *block) {
  return block->memory.offset + block->memory.size;
}

static gboolean prepare_host(Block *block, GstMapFlags flags, GError **error) {
  HvDevice *device = block->device;
  gboolean writes = flags & GST_MAP_WRITE;
  if (device && !hv_device_enter(device, error))
    return FALSE;
  /* Other elements take it for system memory, which they expect to get. */
  if (!(flags & MAP_CHECKED) && !make_side(block, &block->host, NULL))
    block->pageable = TRUE;
  if (!make_side(block, &block->host, error))
    return FALSE;
  if (device && block->gpu_fresh && !block->host_fresh) {
    HvStream *stream = hv_mark_passed(&block->writer) ? device->transfers : block->writer.stream;
    if (!hv_fence_wait(&block->filled, HV_BRIEF_SPIN_US, error) ||
        !hv_stream_copy(stream, block->host, block->gpu, bytes_in_use(block), error) ||
        !hv_stream_wait(stream, error))
      return FALSE;
  }
  if (block->host_awaited && !hv_mark_passed(&block->writer) &&
      !hv_stream_wait(block->writer.stream, error))
    return FALSE;
  block->host_awaited = FALSE;
  block->host_fresh = TRUE;
  if (writes)
    g_clear_pointer(&block->note, g_bytes_unref);
  return !writes || hv_fence_wait(&block->upload, HV_BRIEF_SPIN_US, error);
}

guint8 *hv_block_map(Block *block, GstMapFlags flags, GError **error) {
  G_MUTEX_AUTO_LOCK(&block->lock, locker);
  g_clear_error(&block->map_error);
  if (!prepare_host(block, flags, &block->map_error)) {
    g_propagate_error(error, g_error_copy(block->map_error));
    return NULL;
  }
  /* Now, and again at the unmap: a decoder passes frames on that it still has mapped. */
  block->gpu_fresh &= !(flags & GST_MAP_WRITE);
  return block->host;
}

void hv_block_unmap(GstMemory *memory, GstMapInfo *info) {
  Block *block = block_of(memory);
  G_MUTEX_AUTO_LOCK(&block->lock, locker);
  block->gpu_fresh &= !(info->flags & GST_MAP_WRITE && block->host_fresh);
}

gboolean hv_memory_explain(GstMemory *memory, GError **error) {
  if (hv_memory_is_pooled(memory)) {
    Block *block = block_of(memory);
    G_MUTEX_AUTO_LOCK(&block->lock, locker);
    if (block->map_error)
      return hv_fail(error, HV_ERROR_FAILED, "%s", block->map_error->message);
  }
  return hv_fail(error, HV_ERROR_FAILED, "A buffer's %s could not be mapped",
                 memory->allocator->mem_type);
}

static gboolean prepare_gpu(Block *block, HvStream *stream, HvAccess access, GError **error) {
  gboolean uploads = access & HV_READ && block->host_fresh && !block->gpu_fresh;
  if (!make_side(block, access == HV_WRITE_TO_HOST ? &block->host : &block->gpu, error) ||
      !hv_stream_follow_mark(stream, &block->writer, error) ||
      !hv_stream_follow_fence(stream, &block->filled, error))
    return FALSE;
  if (uploads || access & HV_WRITE) {
    if (!hv_stream_follow_fence(stream, &block->lent, error))
      return FALSE;
    hv_fence_clear(&block->lent);
    for (guint i = 0; i < block->readers->len; i++) {
      if (!hv_stream_follow_mark(stream, &g_array_index(block->readers, HvMark, i), error))
        return FALSE;
    }
    g_array_set_size(block->readers, 0);
    hv_mark_set(&block->writer, stream);
  }
  if (uploads) {
    if (!hv_stream_copy(stream, block->gpu, block->host, bytes_in_use(block), error))
      return FALSE;
    hv_mark_set(&block->writer, stream);
    if (!hv_fence_set(&block->upload, stream, error))
      return FALSE;
  }
  if (access & HV_WRITE)
    g_clear_pointer(&block->note, g_bytes_unref);
  block->host_awaited |= access == HV_WRITE_TO_HOST;
  block->gpu_fresh = access != HV_WRITE_TO_HOST;
  block->host_fresh = access == HV_WRITE_TO_HOST || (access == HV_READ && block->host_fresh);
  return TRUE;
}

guint8 *hv_memory_begin(GstMemory *memory, HvStream *stream, HvAccess access, GError **error) {
  Block *block = block_of(memory);
  G_MUTEX_AUTO_LOCK(&block->lock, locker);
  if (!prepare_gpu(block, stream, access, error))
    return NULL;
  return (access == HV_WRITE_TO_HOST ? block->host : block->gpu) + memory->offset;
}

void hv_memory_end(GstMemory *memory, HvStream *stream, HvAccess access) {
  Block *block = block_of(memory);
  G_MUTEX_AUTO_LOCK(&block->lock, locker);
  if (access & HV_WRITE) {
    hv_mark_set(&block->writer, stream);
    return;
  }
  guint i = 0;
  for (; i < block->readers->len; i++) {
    const HvMark *reader = &g_array_index(block->readers, HvMark, i);
    if (reader->stream == stream || hv_mark_passed(reader))
      break;
  }
  g_array_set_size(block->readers, MAX(block->readers->len, i + 1));
  hv_mark_set(&g_array_index(block->readers, HvMark, i), stream);
}

guint8 *hv_memory_lend(GstMemory *memory, HvStream *reader, GError **error) {
  Block *block = block_of(memory);
  G_MUTEX_AUTO_LOCK(&block->lock, locker);
  /* An upload leaves a mark on its stream, which must therefore be one that lasts. */
  if ((!block->gpu_fresh && !prepare_gpu(block, block->device->transfers, HV_READ, error)) ||
      (reader && !prepare_gpu(block, reader, HV_READ, error)))
    return NULL;
  return block->gpu + memory->offset;
}

void hv_memory_take_back(GstMemory *memory, HvStream *reader) {
  Block *block = block_of(memory);
  G_MUTEX_AUTO_LOCK(&block->lock, locker);
  g_autoptr(GError) error = NULL;
  /* One fence stands for all such readers, as each follows the one before. */
  if (reader && !(hv_stream_follow_fence(reader, &block->lent, &error) &&
                  hv_fence_set(&block->lent, reader, &error)))
    GST_ERROR("%s", error->message);
}

gboolean hv_memory_adopt(GstMemory *memory, guint8 *address, HvStream *writer,
                         GDestroyNotify release, gpointer data, GError **error) {
  Block *block = block_of(memory);
  block->pageable = TRUE; /* pinning is too slow for memory that is used once */
  block->release = release;
  block->release_data = data;
  /* Jobs tell by the offset whether a kernel can read it where it lies. */
  memory->align = HV_KERNEL_ALIGNMENT - 1;
  memory->offset = (guintptr)address & memory->align;
  memory->maxsize = bytes_in_use(block);
  GST_MINI_OBJECT_FLAG_SET(memory, GST_MEMORY_FLAG_READONLY);
  *(block->device ? &block->gpu : &block->host) = address - memory->offset;
  *(block->device ? &block->gpu_fresh : &block->host_fresh) = TRUE;
  return !block->device || hv_fence_set(&block->filled, writer, error);
}

HvDevice *hv_memory_device(const GstMemory *memory) {
  return hv_memory_is_pooled(memory) ? block_of(memory)->device : NULL;
}

static gboolean takes_notes(const GstMemory *memory) {
  return hv_memory_is_pooled(memory) && !memory->parent && memory->offset == 0;
}

void hv_memory_set_note(GstMemory *memory, GBytes *note) {
  if (!takes_notes(memory))
    return;
  Block *block = block_of(memory);
  G_MUTEX_AUTO_LOCK(&block->lock, locker);
  g_bytes_unref(block->note);
  block->note = g_bytes_ref(note);
}

GBytes *hv_memory_get_note(GstMemory *memory) {
  if (!takes_notes(memory))
    return NULL;
  Block *block = block_of(memory);
  G_MUTEX_AUTO_LOCK(&block->lock, locker);
  return block->note ? g_bytes_ref(block->note) : NULL;
}

gboolean hv_memory_is_resident(GstMemory *memory) {
  Block *block = block_of(memory);
  G_MUTEX_AUTO_LOCK(&block->lock, locker);
  return block->gpu_fresh && !block->host_fresh;
}

gboolean hv_memory_awaits_upload(GstMemory *memory, guint *turn) {
  Block *block = block_of(memory);
  G_MUTEX_AUTO_LOCK(&block->lock, locker);
  *turn = block->turn % HV_UPLOAD_DEPTH;
  return block->host_fresh && !block->gpu_fresh;
}

HvStream *hv_memory_get_writer(GstMemory *memory) {
  Block *block = block_of(memory);
  G_MUTEX_AUTO_LOCK(&block->lock, locker);
  return hv_mark_passed(&block->writer) ? NULL : hv_stream_ref(block->writer.stream);
}

static void wait_for_readers(Block *block) {
  g_auto(HvVisit) visit = hv_visit_begin(block->device);
  for (guint i = 0; i < block->readers->len; i++) {
    const HvMark *reader = &g_array_index(block->readers, HvMark, i);
    if (!hv_mark_passed(reader))
      hv_stream_wait(reader->stream, NULL);
  }
  g_array_set_size(block->readers, 0);
  hv_fence_wait(&block->lent, HV_BRIEF_SPIN_US, NULL);
}

/* Freeing device or pinned memory waits for the work that is queued on the device. */
void hv_block_free(Block *block) {
  HvDevice *device = block->device;
  if (block->release) {
    wait_for_readers(block);
    block->release(block->release_data);
    free(device ? block->host : NULL);
  } else if (!device) {
    free(block->host);
  } else if (hv_device_enter(device, NULL)) {
    if (block->gpu)
      HipFree(device->vendor, block->gpu);
    if (block->pageable)
      free(block->host);
    else if (block->host)
      HipHostFree(device->vendor, block->host);
  }
  hv_mark_clear(&block->writer);
  hv_fence_clear(&block->upload);
  hv_fence_clear(&block->filled);
  hv_fence_clear(&block->lent);
  g_array_unref(block->readers);
  g_clear_error(&block->map_error);
  g_mutex_clear(&block->lock);
  g_free(block);
}

Block *hv_block_new(HvDevice *device, guint turn) {
  Block *block = g_new0(Block, 1);
  block->link.data = block;
  block->device = device;
  block->turn = turn;
  block->pageable = !device;
  g_mutex_init(&block->lock);
  block->readers = g_array_new(FALSE, TRUE, sizeof(HvMark));
  g_array_set_clear_func(block->readers, (GDestroyNotify)hv_mark_clear);
  return block;
}
