#include "device/memory.h"

#include "error.h"

#define ALIGNMENT 256

/* On a map whose caller reports a failure. Upstream's device flags are the first few. */
#define MAP_CHECKED (GST_MAP_FLAG_LAST << 8)

typedef struct {
  GstAllocator parent;
  HvDevice *device;
  guint depth;
  GWeakRef element; /* that has yet to post the failure of an unchecked map */
  /* Under the object lock: */
  gsize capacity; /* of new memory: the most that was asked for */
  guint made;
  GQueue spare;
} HvPool;

typedef GstAllocatorClass HvPoolClass;
G_DEFINE_FINAL_TYPE(HvPool, hv_pool, GST_TYPE_ALLOCATOR)

/* A share has only its GstMemory, and the rest from its parent. */
typedef struct {
  GstMemory memory;
  GList link; /* in the pool's queue */
  HvDevice *device;
  GMutex lock;
  guint8 *host, *gpu;
  gboolean host_fresh, gpu_fresh;
  gboolean host_awaited; /* the writer writes the host's side */
  gboolean pageable;     /* the host's side is not pinned */
  HvMark writer;
  GArray *readers; /* of HvMark */
  HvFence upload;
  HvFence filled, lent; /* behind an application's writing, and its reading */
  GDestroyNotify
      release; /* of an application's memory, which is the device's side if there is one */
  gpointer release_data;
  GBytes *note;
  GError *map_error;
} Block;

static Block *block_of(const GstMemory *memory) {
  return (Block *)(memory->parent ? memory->parent : memory);
}

static gboolean is_pooled(const GstMemory *memory) {
  return G_TYPE_CHECK_INSTANCE_TYPE(memory->allocator, hv_pool_get_type());
}

static gboolean make_side(Block *block, guint8 **side, GError **error) {
  HvDevice *device = block->device;
  gsize size = MAX(block->memory.maxsize, 1);
  if (*side)
    return TRUE;
  if (side == &block->host && block->pageable)
    return posix_memalign((void **)side, ALIGNMENT, size) == 0 ||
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

/* Many an element goes on without a word where a map fails: filesink writes nothing. */
static void post_failure(HvPool *pool, GError *error) {
  g_autoptr(GstElement) element = g_weak_ref_get(&pool->element);
  g_weak_ref_set(&pool->element, NULL);
  GST_ERROR("%s", error->message);
  if (element)
    gst_element_post_message(element, gst_message_new_error(GST_OBJECT(element), error, NULL));
}

static gpointer map_memory(GstMemory *memory, GstMapInfo *info, G_GNUC_UNUSED gsize maxsize) {
  Block *block = block_of(memory);
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&block->lock);
  g_clear_error(&block->map_error);
  if (prepare_host(block, info->flags, &block->map_error)) {
    /* Now, and again at the unmap: a decoder passes frames on that it still has mapped. */
    block->gpu_fresh &= !(info->flags & GST_MAP_WRITE);
    return block->host;
  }
  g_autoptr(GError) error = g_error_copy(block->map_error);
  g_clear_pointer(&locker, g_mutex_locker_free);
  if (!(info->flags & MAP_CHECKED))
    post_failure((HvPool *)memory->allocator, error);
  return NULL;
}

static void unmap_memory(GstMemory *memory, GstMapInfo *info) {
  Block *block = block_of(memory);
  G_MUTEX_AUTO_LOCK(&block->lock, locker);
  block->gpu_fresh &= !(info->flags & GST_MAP_WRITE && block->host_fresh);
}

gboolean hv_memory_explain(GstMemory *memory, GError **error) {
  if (is_pooled(memory)) {
    Block *block = block_of(memory);
    G_MUTEX_AUTO_LOCK(&block->lock, locker);
    if (block->map_error)
      return hv_fail(error, HV_ERROR_FAILED, "%s", block->map_error->message);
  }
  return hv_fail(error, HV_ERROR_FAILED, "A buffer's %s could not be mapped",
                 memory->allocator->mem_type);
}

gboolean hv_memory_map(GstMemory *memory, GstMapInfo *map, GstMapFlags flags, GError **error) {
  return gst_memory_map(memory, map, flags | (is_pooled(memory) ? MAP_CHECKED : 0)) ||
         hv_memory_explain(memory, error);
}

gboolean hv_buffer_map(GstBuffer *buffer, GstMapInfo *map, GstMapFlags flags, GError **error) {
  static guint8 nothing;
  *map = (GstMapInfo){.data = &nothing};
  return gst_buffer_n_memory(buffer) == 0 ||
         hv_memory_map(gst_buffer_peek_memory(buffer, 0), map, flags, error);
}

void hv_unmap(GstMapInfo *map) {
  if (map->memory)
    gst_memory_unmap(map->memory, map);
}

gboolean hv_buffer_write(GstBuffer *buffer, const void *data, GError **error) {
  GstMapInfo map;
  if (!hv_buffer_map(buffer, &map, GST_MAP_WRITE, error))
    return FALSE;
  if (data)
    memcpy(map.data, data, map.size);
  else
    memset(map.data, 0, map.size);
  hv_unmap(&map);
  return TRUE;
}

gboolean hv_buffer_read(GstBuffer *buffer, gsize offset, void *data, gsize size, GError **error) {
  GstMapInfo map;
  if (!hv_buffer_map(buffer, &map, GST_MAP_READ, error))
    return FALSE;
  memcpy(data, map.data + offset, size);
  hv_unmap(&map);
  return TRUE;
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
  return is_pooled(memory) ? block_of(memory)->device : NULL;
}

static gboolean takes_notes(const GstMemory *memory) {
  return is_pooled(memory) && !memory->parent && memory->offset == 0;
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

HvStream *hv_memory_get_writer(GstMemory *memory) {
  Block *block = block_of(memory);
  G_MUTEX_AUTO_LOCK(&block->lock, locker);
  return hv_mark_passed(&block->writer) ? NULL : hv_stream_ref(block->writer.stream);
}

static GstMemory *share_memory(GstMemory *memory, gssize offset, gssize size) {
  GstMemory *parent = &block_of(memory)->memory, *share = g_new0(GstMemory, 1);
  gst_memory_init(share, GST_MINI_OBJECT_FLAGS(parent) | GST_MINI_OBJECT_FLAG_LOCK_READONLY,
                  memory->allocator, parent, memory->maxsize, memory->align,
                  memory->offset + offset, size < 0 ? memory->size - offset : (gsize)size);
  return share;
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
static void destroy_block(Block *block) {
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

static Block *new_block(HvDevice *device) {
  Block *block = g_new0(Block, 1);
  block->link.data = block;
  block->device = device;
  block->pageable = !device;
  g_mutex_init(&block->lock);
  block->readers = g_array_new(FALSE, TRUE, sizeof(HvMark));
  g_array_set_clear_func(block->readers, (GDestroyNotify)hv_mark_clear);
  return block;
}

static GstMemory *alloc_memory(GstAllocator *allocator, gsize size, GstAllocationParams *params) {
  HvPool *pool = (HvPool *)allocator;
  gsize needed = params->prefix + size + params->padding;
  GST_OBJECT_LOCK(pool);
  /* Growing by half at least keeps sizes that vary from making new memory time after time. */
  if (needed > pool->capacity)
    pool->capacity = MAX(needed, pool->capacity + pool->capacity / 2);
  gsize capacity = pool->capacity;
  GList *link = pool->made >= pool->depth ? g_queue_pop_head_link(&pool->spare) : NULL;
  gboolean outgrown = link && ((Block *)link->data)->memory.maxsize < capacity;
  pool->made += !link - outgrown;
  GST_OBJECT_UNLOCK(pool);

  /* It is not replaced while another is spare, as many small sizes may precede a few large ones. */
  if (outgrown) {
    destroy_block(link->data);
    return alloc_memory(allocator, size, params);
  }
  Block *block = link ? link->data : new_block(pool->device);
  block->host_fresh = block->gpu_fresh = FALSE;
  gst_memory_init(&block->memory,
                  params->flags & ~(GST_MEMORY_FLAG_ZERO_PREFIXED | GST_MEMORY_FLAG_ZERO_PADDED),
                  allocator, NULL, capacity, ALIGNMENT - 1, params->prefix, size);
  return &block->memory;
}

static void free_memory(GstAllocator *allocator, GstMemory *memory) {
  HvPool *pool = (HvPool *)allocator;
  if (memory->parent) {
    g_free(memory);
    return;
  }
  Block *block = block_of(memory);
  g_clear_pointer(&block->note, g_bytes_unref);
  if (block->release) {
    destroy_block(block);
    return;
  }
  GST_OBJECT_LOCK(pool);
  g_queue_push_tail_link(&pool->spare, &block->link);
  GST_OBJECT_UNLOCK(pool);
}

static void hv_pool_finalize(GObject *object) {
  GList *link;
  while ((link = g_queue_pop_head_link(&((HvPool *)object)->spare)))
    destroy_block(link->data);
  g_weak_ref_clear(&((HvPool *)object)->element);
  G_OBJECT_CLASS(hv_pool_parent_class)->finalize(object);
}

static void hv_pool_class_init(HvPoolClass *klass) {
  G_OBJECT_CLASS(klass)->finalize = hv_pool_finalize;
  klass->alloc = alloc_memory;
  klass->free = free_memory;
}

static void hv_pool_init(HvPool *pool) {
  GstAllocator *allocator = &pool->parent;
  allocator->mem_type = "HipVisionMemory";
  allocator->mem_map_full = map_memory;
  allocator->mem_unmap_full = unmap_memory;
  allocator->mem_share = share_memory;
  GST_OBJECT_FLAG_SET(allocator, GST_ALLOCATOR_FLAG_NO_COPY);
}

GstAllocator *hv_pool_new(HvDevice *device, guint depth) {
  HvPool *pool = gst_object_ref_sink(g_object_new(hv_pool_get_type(), NULL));
  pool->device = device;
  pool->depth = device ? depth : 1;
  return &pool->parent;
}

GstAllocator *hv_pool_new_for(gpointer element, HvDevice *device, guint depth) {
  GstAllocator *pool = hv_pool_new(device, depth);
  g_weak_ref_set(&((HvPool *)pool)->element, element);
  return pool;
}
