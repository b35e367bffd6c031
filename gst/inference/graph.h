/* A model's kernels as one CUDA graph, which launches in the time of a few.
 *
 * The capture is ours and not the runtime's, whose graphs belong to one thread, and whose capture
 * another camera's allocation can break. */
#pragma once

#include "device/stream.h"

typedef struct HvGraph HvGraph;

/* A wait for the whole device fails while any stream is being captured, and spoils that capture
 * too. The runtime does so as it makes a session and as it frees one. This keeps captures off
 * meanwhile. */
GRWLockReaderLocker *hv_graph_bar_captures(void);

/* Records what @work queues on @stream, which nothing else may use meanwhile. Returns NULL if it
 * cannot be replayed, as when a part of it happens on the host. */
HvGraph *hv_graph_capture(HvDevice *device, HvStream *stream, gboolean (*work)(gpointer data),
                          gpointer data);
void hv_graph_free(HvGraph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HvGraph, hv_graph_free)

hipError_t hv_graph_launch(const HvGraph *graph, HvStream *stream);
