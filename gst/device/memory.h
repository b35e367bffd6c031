/* Linear memory with a side on the device and a pinned side on the host, each made when it is first
 * used. A CPU map downloads it, and a use on the device uploads it, only where that side is stale.
 * So it can stand in for system memory. Without a device it is plain, aligned host memory. */
#pragma once

#include "device/stream.h"

#define HV_KERNEL_ALIGNMENT 16 /* of the memory that kernels are given */

typedef enum {
  HV_READ = 1 << 0,
  HV_WRITE = 1 << 1,
  HV_READ_WRITE = HV_READ | HV_WRITE,
  /* A kernel writes straight into the host's side, which spares a small result its download. A CPU
   * map waits for it. */
  HV_WRITE_TO_HOST = HV_WRITE | 1 << 2,
} HvAccess;

/* An allocator that keeps the memory that is freed, and hands it out again oldest first. It makes
 * @depth memories before it reuses one, so that the host can fill one while another uploads. */
#define HV_UPLOAD_DEPTH 3
GstAllocator *hv_pool_new(HvDevice *device, guint depth);

/* The same for memory that other plugins get. The first of their maps that fails is an error on the
 * bus, from @element. */
GstAllocator *hv_pool_new_for(gpointer element, HvDevice *device, guint depth);

/* The device of a memory from such a pool; NULL for any other memory. */
HvDevice *hv_memory_device(const GstMemory *memory);

/* Whether the content is on the device alone. */
gboolean hv_memory_is_resident(GstMemory *memory);

/* Whether it is on the host alone. @turn, below HV_UPLOAD_DEPTH, stays with the memory, and differs
 * between those that its pool made one after another. */
gboolean hv_memory_awaits_upload(GstMemory *memory, guint *turn);

/* The stream that may still be writing @memory, or NULL. The caller owns the reference. */
HvStream *hv_memory_get_writer(GstMemory *memory);

/* Brackets device work: begin orders @stream behind the uses that conflict, and returns the address
 * for kernels; end notes the use, once the work has been queued. */
guint8 *hv_memory_begin(GstMemory *memory, HvStream *stream, HvAccess access, GError **error);
void hv_memory_end(GstMemory *memory, HvStream *stream, HvAccess access);

/* Brackets an application's reading on its stream @reader, which is not touched after the second
 * call. With NULL the application does the ordering. Both need the device entered. */
guint8 *hv_memory_lend(GstMemory *memory, HvStream *reader, GError **error);
void hv_memory_take_back(GstMemory *memory, HvStream *reader);

/* Makes @memory, the first from its pool and as yet unused, a read-only view of an application's
 * @address, which on a device the work queued on @writer fills. Even after a failure, @release gets
 * @data once the memory is freed and its readers are done: freeing waits for them. */
gboolean hv_memory_adopt(GstMemory *memory, guint8 *address, HvStream *writer,
                         GDestroyNotify release, gpointer data, GError **error);

/* A note of something that was worked out from the content, which lasts until that is written. A
 * memory that is from no such pool, or is a part of one, has none. The caller unrefs it. */
void hv_memory_set_note(GstMemory *memory, GBytes *note);
GBytes *hv_memory_get_note(GstMemory *memory);

/* The CPU's access to any memory, and to a buffer that has one. GstBuffer's own functions answer a
 * failed map by putting a copy in the memory's place, and crash where that fails too. */
gboolean hv_memory_map(GstMemory *memory, GstMapInfo *map, GstMapFlags flags, GError **error);
gboolean hv_buffer_map(GstBuffer *buffer, GstMapInfo *map, GstMapFlags flags, GError **error);
void hv_unmap(GstMapInfo *map);
gboolean hv_buffer_read(GstBuffer *buffer, gsize offset, void *data, gsize size, GError **error);

/* Fills all of @buffer from @data, or where that is NULL with zeros. */
gboolean hv_buffer_write(GstBuffer *buffer, const void *data, GError **error);

/* Why the last CPU map of @memory failed. Returns FALSE. */
gboolean hv_memory_explain(GstMemory *memory, GError **error);
