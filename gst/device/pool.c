/* The allocator that hands blocks out again. */
#include "device/block.h"

#include "error.h"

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

gboolean hv_memory_is_pooled(const GstMemory *memory) {
  return G_TYPE_CHECK_INSTANCE_TYPE(memory->allocator, hv_pool_get_type());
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
  g_autoptr(GError) error = NULL;
  guint8 *data = hv_block_map(block_of(memory), info->flags, &error);
  if (!data && !(info->flags & MAP_CHECKED))
    post_failure((HvPool *)memory->allocator, error);
  return data;
}

static GstMemory *share_memory(GstMemory *memory, gssize offset, gssize size) {
  GstMemory *parent = &block_of(memory)->memory, *share = g_new0(GstMemory, 1);
  gst_memory_init(share, GST_MINI_OBJECT_FLAGS(parent) | GST_MINI_OBJECT_FLAG_LOCK_READONLY,
                  memory->allocator, parent, memory->maxsize, memory->align,
                  memory->offset + offset, size < 0 ? memory->size - offset : (gsize)size);
  return share;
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
  guint turn = pool->made;
  pool->made += !link - outgrown;
  GST_OBJECT_UNLOCK(pool);

  /* It is not replaced while another is spare, as many small sizes may precede a few large ones. */
  if (outgrown) {
    hv_block_free(link->data);
    return alloc_memory(allocator, size, params);
  }
  Block *block = link ? link->data : hv_block_new(pool->device, turn);
  block->host_fresh = block->gpu_fresh = FALSE;
  gst_memory_init(&block->memory,
                  params->flags & ~(GST_MEMORY_FLAG_ZERO_PREFIXED | GST_MEMORY_FLAG_ZERO_PADDED),
                  allocator, NULL, capacity, BLOCK_ALIGNMENT - 1, params->prefix, size);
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
    hv_block_free(block);
    return;
  }
  GST_OBJECT_LOCK(pool);
  g_queue_push_tail_link(&pool->spare, &block->link);
  GST_OBJECT_UNLOCK(pool);
}

static void hv_pool_finalize(GObject *object) {
  GList *link;
  while ((link = g_queue_pop_head_link(&((HvPool *)object)->spare)))
    hv_block_free(link->data);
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
  allocator->mem_unmap_full = hv_block_unmap;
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
