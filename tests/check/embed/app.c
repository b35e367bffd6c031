#include "app.h"

#define NON_BLOCKING 1
#define ANY_DIRECTION 4

App app;

/* CUDA's and HIP's runtimes differ in their prefix. */
static void *find(const char *name) {
  g_autofree char *symbol =
      g_strconcat(app.device.device_type == kDLCUDA ? "cuda" : "hip", name, NULL);
  void *function = dlsym(RTLD_DEFAULT, symbol);
  fail_unless(function, "There is no %s", symbol);
  return function;
}

#define CALL(name, types, ...) fail_unless_equals_int(((int(*) types)find(name))(__VA_ARGS__), 0)

static gboolean on_cpu(void) {
  return app.device.device_type == kDLCPU;
}

static void close_stream(void) {
  if (app.stream)
    CALL("StreamDestroy", (void *), g_steal_pointer(&app.stream));
}

void app_replace_stream(void) {
  close_stream();
  if (!on_cpu())
    CALL("StreamCreateWithFlags", (void **, unsigned), &app.stream, NON_BLOCKING);
}

static void open_app(void) {
  app.device.device_type = test_backend() == ON_CPU ? kDLCPU
                           : gst_hip_vision_get_intake_stream(GST_HIP_VISION_DEVICE_CUDA, 0, NULL)
                               ? kDLCUDA
                               : kDLROCM;
  if (app.device.device_type == kDLROCM)
    fail_unless(gst_hip_vision_get_intake_stream(GST_HIP_VISION_DEVICE_ROCM, 0, NULL));
  app.simulator = hipsim_hooks_find();
  app_set_device(0);
  app_replace_stream();
}

void use_app(TCase *tests) {
  tcase_add_checked_fixture(tests, open_app, close_stream);
}

int app_get_device(void) {
  int id = 0;
  CALL("GetDevice", (int *), &id);
  return id;
}

void app_set_device(int id) {
  if (!on_cpu())
    CALL("SetDevice", (int), id);
}

void *app_alloc(gsize size) {
  void *memory = on_cpu() ? g_malloc(size) : NULL;
  if (!on_cpu())
    CALL("Malloc", (void **, size_t), &memory, size);
  return memory;
}

void app_free(void *memory) {
  if (on_cpu())
    g_free(memory);
  else
    CALL("Free", (void *), memory);
}

void app_copy(void *to, const void *from, gsize size) {
  if (on_cpu())
    memcpy(to, from, size);
  else
    CALL("MemcpyAsync", (void *, const void *, size_t, int, void *), to, from, size, ANY_DIRECTION,
         app.stream);
}

void app_read(void *to, const void *from, gsize size) {
  app_copy(to, from, size);
  if (!on_cpu())
    CALL("StreamSynchronize", (void *), app.stream);
}

static void delete_offer(DLManagedTensorVersioned *managed) {
  Offer *offer = managed->manager_ctx;
  g_autofree void *zeros = g_malloc0(offer->size);
  app_read(offer->memory, zeros, offer->size);
  offer->deleted++;
}

Offer *offer_new(const float *values, int rows, int columns, gsize offset) {
  gsize bytes = sizeof(float) * rows * columns;
  Offer *offer = g_new(Offer, 1);
  *offer = (Offer){.managed = {.version = {1, 0}, .manager_ctx = offer, .deleter = delete_offer},
                   .dims = {rows, columns},
                   .strides = {columns, 1},
                   .memory = app_alloc(offset + 2 * bytes),
                   .size = offset + bytes};
  guint8 *place = (guint8 *)offer->memory + offset;
  app_read(place + bytes, values, bytes);
  app_copy(place, place + bytes, bytes);
  offer->managed.dl_tensor = (DLTensor){.data = offer->memory,
                                        .byte_offset = offset,
                                        .device = app.device,
                                        .ndim = 2,
                                        .dtype = {kDLFloat, 32, 1},
                                        .shape = offer->dims,
                                        .strides = offer->strides};
  return offer;
}

void offer_free(Offer *offer) {
  fail_unless_equals_int(offer->deleted, 1);
  app_free(offer->memory);
  g_free(offer);
}

static gpointer succeeded(gpointer result, GError *const *error) {
  fail_unless(result && !*error, "%s", *error ? (*error)->message : "There is no result");
  return result;
}

GstSample *sample_of(Offer *offer, GstHipVisionTensor *source) {
  GError *error = NULL;
  return succeeded(gst_hip_vision_sample_from_dlpack(&offer->managed, app.stream, source,
                                                     GST_CLOCK_TIME_NONE, &error),
                   &error);
}

GstHipVisionTensor *tensor_of(GstSample *sample) {
  GError *error = NULL;
  return succeeded(gst_hip_vision_sample_get_tensor(sample, NULL, &error), &error);
}

DLManagedTensorVersioned *export(GstHipVisionTensor *tensor, GstHipVisionExportFlags flags) {
  GError *error = NULL;
  return succeeded(gst_hip_vision_tensor_to_dlpack(tensor, app.stream, flags, &error), &error);
}

GstSample *pull_sample(GstHarness *harness) {
  g_autoptr(GstBuffer) buffer = gst_harness_pull(harness);
  g_autoptr(GstCaps) caps = gst_pad_get_current_caps(harness->sinkpad);
  fail_unless(buffer);
  return gst_sample_new(buffer, caps, NULL, NULL);
}

GstSample *pass_sample(GstHarness *harness, GstSample *sample) {
  send_caps(harness, gst_caps_ref(gst_sample_get_caps(sample)));
  GstBuffer *buffer = gst_buffer_ref(gst_sample_get_buffer(sample));
  gst_sample_unref(sample);
  push(harness, buffer);
  return gst_harness_buffers_in_queue(harness) ? pull_sample(harness) : NULL;
}

GstSample *gray_frame(guint8 level) {
  g_autoptr(GstCaps) caps = gst_caps_from_string(
      "video/x-raw,format=GRAY8,width=16,height=8,framerate=1/1,colorimetry=1:0:0:0");
  g_autoptr(GstBuffer) buffer = gst_buffer_new_allocate(NULL, 16 * 8, NULL);
  gst_buffer_memset(buffer, 0, level, 16 * 8);
  GST_BUFFER_PTS(buffer) = level * GST_SECOND;
  return gst_sample_new(buffer, caps, NULL, NULL);
}

void assert_error(GError **error, const char *text) {
  fail_unless(*error, "No error has '%s'", text);
  fail_unless(strstr((*error)->message, text), "'%s' is not in: %s", text, (*error)->message);
  g_clear_error(error);
}
