#include "inference/graph.h"

/* From CUDA's driver_types.h. */
enum { CAPTURE_MODE_THREAD_LOCAL = 1 };
enum { NODE_KERNEL = 0, NODE_MEMCPY = 1, NODE_MEMSET = 2, NODE_EMPTY = 5 };
enum { DEVICE_TO_DEVICE = 3 };

typedef struct {
  guint64 addresses_and_extent[19];
  int kind;
} Memcpy3DParms;

struct HvGraph {
  void *executable;
  hipError_t (*StreamBeginCapture)(hipStream_t stream, int mode);
  hipError_t (*StreamEndCapture)(hipStream_t stream, void **graph);
  hipError_t (*GetLastError)(void);
  hipError_t (*GraphGetNodes)(void *graph, void **nodes, size_t *count);
  hipError_t (*GraphNodeGetType)(void *node, int *type);
  hipError_t (*GraphMemcpyNodeGetParams)(void *node, Memcpy3DParms *params);
  hipError_t (*GraphInstantiateWithFlags)(void **executable, void *graph, unsigned long long flags);
  hipError_t (*GraphDestroy)(void *graph);
  hipError_t (*GraphLaunch)(void *executable, hipStream_t stream);
  hipError_t (*GraphExecDestroy)(void *executable);
};

static gboolean find_calls(HvGraph *graph) {
#define FIND(name) hv_find_symbol(NULL, "cuda", #name, &graph->name, NULL)
  return FIND(StreamBeginCapture) && FIND(StreamEndCapture) && FIND(GetLastError) &&
         FIND(GraphGetNodes) && FIND(GraphNodeGetType) && FIND(GraphMemcpyNodeGetParams) &&
         FIND(GraphInstantiateWithFlags) && FIND(GraphDestroy) && FIND(GraphLaunch) &&
         FIND(GraphExecDestroy);
#undef FIND
}

/* A copy from the host would read, at each replay, memory that the runtime has long since reused.
 */
static gboolean stays_on_device(const HvGraph *graph, void *captured) {
  size_t count = 0;
  if (graph->GraphGetNodes(captured, NULL, &count) != hipSuccess || count == 0)
    return FALSE;
  g_autofree void **nodes = g_new(void *, count);
  gboolean stays = graph->GraphGetNodes(captured, nodes, &count) == hipSuccess;
  for (size_t i = 0; stays && i < count; i++) {
    int type;
    Memcpy3DParms copy;
    stays =
        graph->GraphNodeGetType(nodes[i], &type) == hipSuccess &&
        (type == NODE_KERNEL || type == NODE_MEMSET || type == NODE_EMPTY ||
         (type == NODE_MEMCPY && graph->GraphMemcpyNodeGetParams(nodes[i], &copy) == hipSuccess &&
          copy.kind == DEVICE_TO_DEVICE));
  }
  return stays;
}

HvGraph *hv_graph_capture(HvStream *stream, gboolean (*work)(gpointer data), gpointer data) {
  g_autofree HvGraph *graph = g_new0(HvGraph, 1);
  if (!find_calls(graph) ||
      graph->StreamBeginCapture(hv_stream_handle(stream), CAPTURE_MODE_THREAD_LOCAL) != hipSuccess)
    return NULL;
  void *captured = NULL;
  gboolean ok = work(data);
  ok &= graph->StreamEndCapture(hv_stream_handle(stream), &captured) == hipSuccess;
  ok = ok && stays_on_device(graph, captured) &&
       graph->GraphInstantiateWithFlags(&graph->executable, captured, 0) == hipSuccess;
  if (captured)
    graph->GraphDestroy(captured);
  /* Clears a failure, which the runtime's next check on this thread would take for its own. */
  graph->GetLastError();
  return ok ? g_steal_pointer(&graph) : NULL;
}

void hv_graph_free(HvGraph *graph) {
  graph->GraphExecDestroy(graph->executable);
  g_free(graph);
}

hipError_t hv_graph_launch(const HvGraph *graph, HvStream *stream) {
  return graph->GraphLaunch(graph->executable, hv_stream_handle(stream));
}
