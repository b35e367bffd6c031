/* The CPU's access to any memory. */
#include "device/block.h"

gboolean hv_memory_map(GstMemory *memory, GstMapInfo *map, GstMapFlags flags, GError **error) {
  return gst_memory_map(memory, map, flags | (hv_memory_is_pooled(memory) ? MAP_CHECKED : 0)) ||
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
