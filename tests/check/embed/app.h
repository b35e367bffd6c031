/* An application with a stream and memory of its own, on the device under test. On the simulator,
 * what it queues runs only once something waits for it, so missing order gives wrong values. */
#pragma once

#include <dlpack/dlpack.h>
#include <gst/hipvision/hipvision.h>

#include "support.h"

typedef struct {
  DLDevice device;
  void *stream;
  const HipsimHooks *simulator; /* or NULL */
} App;

extern App app;

/* Gives each of @tests a new stream. */
void use_app(TCase *tests);
void app_replace_stream(void);

/* The calling thread's GPU. */
int app_get_device(void);
void app_set_device(int id);

void *app_alloc(gsize size);
void app_free(void *memory);

/* Queues a copy on the stream. app_read() waits for one to the host. */
void app_copy(void *to, const void *from, gsize size);
void app_read(void *to, const void *from, gsize size);

/* A tensor of the application's, whose deleter counts its calls and spoils the values. */
typedef struct {
  DLManagedTensorVersioned managed;
  int64_t dims[9], strides[9];
  void *memory;
  gsize size;
  int deleted;
} Offer;

/* Rows of floats, @offset bytes into their memory, whose writing is only queued. */
Offer *offer_new(const float *values, int rows, int columns, gsize offset);
void offer_free(Offer *offer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Offer, offer_free)

/* These must not fail. */
GstSample *sample_of(Offer *offer, GstHipVisionTensor *source);
GstHipVisionTensor *tensor_of(GstSample *sample);
DLManagedTensorVersioned *export(GstHipVisionTensor *tensor, GstHipVisionExportFlags flags);

/* The next buffer out of @harness, with its caps. */
GstSample *pull_sample(GstHarness *harness);

/* Takes @sample, pushes it with its caps, and returns what comes out. */
GstSample *pass_sample(GstHarness *harness, GstSample *sample);

/* A GRAY8 frame of 16 by 8 pixels that are all @level, and whose time is that many seconds. */
GstSample *gray_frame(guint8 level);

/* Clears @error, which must hold @text. */
void assert_error(GError **error, const char *text);
