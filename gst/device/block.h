/* What memory.c, pool.c and map.c share. */
#pragma once

#include "device/memory.h"

#define BLOCK_ALIGNMENT 256

/* On a map whose caller reports a failure. Upstream's device flags are the first few. */
#define MAP_CHECKED (GST_MAP_FLAG_LAST << 8)

/* A share has only its GstMemory, and the rest from its parent. */
typedef struct {
  GstMemory memory;
  GList link; /* in the pool's queue */
  HvDevice *device;
  guint turn; /* how many its pool had when it was made */
  GMutex lock;
  guint8 *host, *gpu;
  gboolean host_fresh, gpu_fresh;
  gboolean host_awaited; /* the writer writes the host's side */
  gboolean pageable;     /* the host's side is not pinned */
  HvMark writer;
  GArray *readers; /* of HvMark */
  HvFence upload;
  HvFence filled, lent; /* behind an application's writing, and its reading */
  GBytes *note;
  GError *map_error;
  /* For an application's memory, which is the device's side if there is one: */
  GDestroyNotify release;
  gpointer release_data;
} Block;

static inline Block *block_of(const GstMemory *memory) {
  return (Block *)(memory->parent ? memory->parent : memory);
}

gboolean hv_memory_is_pooled(const GstMemory *memory);

Block *hv_block_new(HvDevice *device, guint turn);
void hv_block_free(Block *block);

guint8 *hv_block_map(Block *block, GstMapFlags flags, GError **error);
void hv_block_unmap(GstMemory *memory, GstMapInfo *info);
