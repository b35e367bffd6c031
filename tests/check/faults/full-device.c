/* The device's memory runs out, and comes back. */
#include <gst/hip/gsthip.h>

#include "camera.h"
#include "traffic.h"

#define TENSOR "tensor/strided,type=float32,dims="

/* An image of this side takes three times the memory that is left free. */
static gsize side(void) {
  return test_backend() == ON_GPU ? 2048 : 128;
}

static GstHipVendor vendor(void) {
  return nvidia_primary_context() ? GST_HIP_VENDOR_NVIDIA : GST_HIP_VENDOR_AMD;
}

static void free_block(gpointer block) {
  fail_unless(HipFree(vendor(), block) == hipSuccess);
}

static GPtrArray *fill_device(void) {
  GPtrArray *blocks = g_ptr_array_new_with_free_func(free_block);
  gsize left = side() * side() * sizeof(float);
  void *spare, *block;
  fail_unless(HipSetDevice(vendor(), 0) == hipSuccess);
  fail_unless(HipMalloc(vendor(), &spare, left) == hipSuccess);
  for (gsize bytes = 1 << 30; bytes >= left / 16; bytes /= 2) {
    while (HipMalloc(vendor(), &block, bytes) == hipSuccess)
      g_ptr_array_add(blocks, block);
  }
  free_block(spare);
  return blocks;
}

typedef enum { CONVERSION, LARGE_INPUT, LARGE_INSIDE, N_NEWCOMERS } Newcomer;

/* Each turns zeros into ones. The last needs its memory inside the runtime. */
static GstElement *newcomer_new(Newcomer newcomer) {
  const char *provider = nvidia_primary_context() ? "cuda" : "migraphx";
  gsize n = side(), bytes = 64;
  g_autofree char *elements = NULL, *model = NULL;
  if (newcomer == CONVERSION) {
    elements = g_strdup_printf("video/x-raw,format=GRAY8,width=8,height=8,framerate=1/1 ! "
                               "hiptensorconvert beta=255 ! " TENSOR "<1,3,%zu,%zu>",
                               n, n);
  } else if (newcomer == LARGE_INPUT) {
    bytes = 3 * n * n * sizeof(float);
    model =
        g_strdup_printf("input x 1 1,%zu\noutput y 1 1,%zu\nnode Cos x y", 3 * n * n, 3 * n * n);
    elements = g_strdup_printf(TENSOR "<1,%zu> ! hipinference model=large.onnx provider=%s",
                               3 * n * n, provider);
  } else {
    bytes = 2 * n * sizeof(float);
    model = g_strdup_printf("input x 1 %zu,1\noutput y 1 1,1\nnode Transpose x t\nnode Add x,t s\n"
                            "node Cos s c\nnode ReduceMax c y",
                            2 * n);
    elements = g_strdup_printf(TENSOR "<%zu,1> ! hipinference model=large.onnx provider=%s", 2 * n,
                               provider);
  }
  if (model)
    write_onnx("large.onnx", model);
  return pipeline_new(
      "fakesrc sizetype=fixed sizemax=%zu filltype=zero num-buffers=2 format=time ! "
      "%s ! fakesink name=sink",
      bytes, elements);
}

static void expect_ones(GstElement *pipeline) {
  g_autoptr(GstSample) sample = NULL;
  gst_child_proxy_get(GST_CHILD_PROXY(pipeline), "sink::last-sample", &sample, NULL);
  GstMapInfo map;
  fail_unless(gst_buffer_map(gst_sample_get_buffer(sample), &map, GST_MAP_READ) && map.size > 0);
  gsize wrong = 0;
  for (gsize i = 0; i < map.size / sizeof(float); i++)
    wrong += !G_APPROX_VALUE(((const float *)map.data)[i], 1, 1e-4);
  gst_buffer_unmap(gst_sample_get_buffer(sample), &map);
  assert_equals_int(wrong, 0);
}

GST_START_TEST(a_newcomer_fails_alone_and_starts_once_there_is_room)
{
  Camera *running = camera_new(1, FALSE, CONVERT " ! " INFER " max-batch=1");
  for (int i = 0; i < 10; i++)
    camera_run(running, 1);
  GstElement *newcomer = newcomer_new(__i__);
  /* The stand-in for the runtime computes in the host's memory. */
  if (__i__ == LARGE_INSIDE && test_backend() == ON_SIMULATOR)
    need_standin()->fail_nth_run(1);

  GPtrArray *blocks = fill_device();
  gst_element_set_state(newcomer, GST_STATE_PLAYING);
  expect_error(pipeline_bus(newcomer), "memory", NULL);
  for (int i = 0; i < 10; i++)
    camera_run(running, 1);
  gst_element_set_state(newcomer, GST_STATE_NULL);
  g_ptr_array_unref(blocks);

  play_to_end(newcomer);
  expect_ones(newcomer);
  pipeline_free(newcomer);
  camera_run(running, 1);
  expect_no_error(harness_bus(running->harness));
  camera_free(running);
}
GST_END_TEST

static void add_tests(TCase *tests) {
  use_models(tests);
  tcase_add_loop_test(tests, a_newcomer_fails_alone_and_starts_once_there_is_room, 0, N_NEWCOMERS);
}

int main(int argc, char **argv) {
  if (test_backend() == ON_CPU ||
      (test_backend() == ON_GPU && g_strcmp0(g_getenv("HV_TEST_FILL_GPU"), "1") != 0)) {
    skip_test("filling a GPU disturbs its other users, and needs HV_TEST_FILL_GPU=1");
    return EXIT_SKIPPED;
  }
  g_setenv("HIPSIM_MEBIBYTES", "8", TRUE);
  return run_suite("full-device", add_tests, argc, argv);
}
