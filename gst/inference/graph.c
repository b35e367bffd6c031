#include "inference/graph.h"

#include "error.h"

/* From CUDA's driver_types.h. */
enum { CAPTURE_MODE_THREAD_LOCAL = 1 };
enum { NODE_KERNEL = 0, NODE_MEMCPY = 1, NODE_MEMSET = 2, NODE_EMPTY = 5 };
enum { MEMORY_PINNED = 1, MEMORY_DEVICE = 2 };
enum { DEVICE_TO_DEVICE = 3 };

typedef struct {
  void *array;
  size_t x, y, z;
  guint8 *address;
  size_t pitch, width, height;
} CopySide;

typedef struct {
  CopySide from, to;
  size_t width, height, depth;
  int kind;
} Memcpy3DParms;

typedef struct {
  int type, device;
  void *rest[16];
} PointerAttributes;

struct HvGraph {
  HvDevice *device;
  void *executable;
  GPtrArray *constants; /* on the device */
  hipError_t (*StreamBeginCapture)(hipStream_t stream, int mode);
  hipError_t (*StreamEndCapture)(hipStream_t stream, void **graph);
  hipError_t (*PointerGetAttributes)(PointerAttributes *attributes, const void *address);
  hipError_t (*GraphGetNodes)(void *graph, void **nodes, size_t *count);
  hipError_t (*GraphNodeGetType)(void *node, int *type);
  hipError_t (*GraphMemcpyNodeGetParams)(void *node, Memcpy3DParms *params);
  hipError_t (*GraphMemcpyNodeSetParams1D)(void *node, void *to, const void *from, size_t bytes,
                                           int kind);
  hipError_t (*GraphInstantiateWithFlags)(void **executable, void *graph, unsigned long long flags);
  hipError_t (*GraphDestroy)(void *graph);
  hipError_t (*GraphLaunch)(void *executable, hipStream_t stream);
  hipError_t (*GraphExecDestroy)(void *executable);
};

static GRWLock capturing;

GRWLockReaderLocker *hv_graph_bar_captures(void) {
  return g_rw_lock_reader_locker_new(&capturing);
}

static gboolean find_calls(HvGraph *graph) {
#define FIND(name) hv_find_symbol(NULL, "cuda", #name, &graph->name, NULL)
  return FIND(StreamBeginCapture) && FIND(StreamEndCapture) && FIND(PointerGetAttributes) &&
         FIND(GraphGetNodes) && FIND(GraphNodeGetType) && FIND(GraphMemcpyNodeGetParams) &&
         FIND(GraphMemcpyNodeSetParams1D) && FIND(GraphInstantiateWithFlags) &&
         FIND(GraphDestroy) && FIND(GraphLaunch) && FIND(GraphExecDestroy);
#undef FIND
}

static gboolean lies_in(const HvGraph *graph, const CopySide *side, int type) {
  PointerAttributes attributes;
  return !side->array && graph->PointerGetAttributes(&attributes, side->address) == hipSuccess &&
         attributes.type == type;
}

/* Operators such as Concat upload tables of addresses. A replay would read them from memory that
 * the runtime has long since reused, so it gets copies on the device. Only pinned memory is sure to
 * hold them still: an upload from it may be put off until the stream is waited for. And they are
 * the same for every input, since a graph with a download is refused. */
static gboolean keep_on_device(HvGraph *graph, HvStream *stream, void *node) {
  Memcpy3DParms copy;
  if (graph->GraphMemcpyNodeGetParams(node, &copy) != hipSuccess ||
      !lies_in(graph, &copy.to, MEMORY_DEVICE))
    return FALSE;
  if (lies_in(graph, &copy.from, MEMORY_DEVICE))
    return TRUE;
  guint8 *constant;
  if (!lies_in(graph, &copy.from, MEMORY_PINNED) || copy.height != 1 || copy.depth != 1 ||
      copy.from.y || copy.from.z || copy.to.y || copy.to.z ||
      HipMalloc(graph->device->vendor, (void **)&constant, copy.width) != hipSuccess)
    return FALSE;
  g_ptr_array_add(graph->constants, constant);
  return hv_stream_copy(stream, constant, copy.from.address + copy.from.x, copy.width, NULL) &&
         graph->GraphMemcpyNodeSetParams1D(node, copy.to.address + copy.to.x, constant, copy.width,
                                           DEVICE_TO_DEVICE) == hipSuccess;
}

static gboolean make_replayable(HvGraph *graph, HvStream *stream, void *captured) {
  size_t count = 0;
  if (graph->GraphGetNodes(captured, NULL, &count) != hipSuccess || count == 0)
    return FALSE;
  g_autofree void **nodes = g_new(void *, count);
  gboolean ok = graph->GraphGetNodes(captured, nodes, &count) == hipSuccess;
  for (size_t i = 0; ok && i < count; i++) {
    int type = -1;
    ok = graph->GraphNodeGetType(nodes[i], &type) == hipSuccess &&
         (type == NODE_KERNEL || type == NODE_MEMSET || type == NODE_EMPTY ||
          (type == NODE_MEMCPY && keep_on_device(graph, stream, nodes[i])));
    if (!ok)
      GST_INFO("A node of type %d cannot be replayed", type);
  }
  return hv_stream_wait(stream, NULL) && ok;
}

HvGraph *hv_graph_capture(HvDevice *device, HvStream *stream, gboolean (*work)(gpointer data),
                          gpointer data) {
  g_autoptr(HvGraph) graph = g_new0(HvGraph, 1);
  graph->device = device;
  graph->constants = g_ptr_array_new();
  g_autoptr(GRWLockWriterLocker) locker = g_rw_lock_writer_locker_new(&capturing);
  if (!find_calls(graph) ||
      graph->StreamBeginCapture(hv_stream_handle(stream), CAPTURE_MODE_THREAD_LOCAL) != hipSuccess)
    return NULL;
  void *captured = NULL;
  gboolean ok = work(data);
  ok &= graph->StreamEndCapture(hv_stream_handle(stream), &captured) == hipSuccess;
  ok = ok && make_replayable(graph, stream, captured) &&
       graph->GraphInstantiateWithFlags(&graph->executable, captured, 0) == hipSuccess;
  if (captured)
    graph->GraphDestroy(captured);
  /* Clears a failure, which the runtime's next check on this thread would take for its own. */
  device->runtime.GetLastError();
  return ok ? g_steal_pointer(&graph) : NULL;
}

void hv_graph_free(HvGraph *graph) {
  if (graph->executable)
    graph->GraphExecDestroy(graph->executable);
  for (guint i = 0; i < graph->constants->len; i++)
    HipFree(graph->device->vendor, graph->constants->pdata[i]);
  g_ptr_array_unref(graph->constants);
  g_free(graph);
}

hipError_t hv_graph_launch(const HvGraph *graph, HvStream *stream) {
  return graph->GraphLaunch(graph->executable, hv_stream_handle(stream));
}
