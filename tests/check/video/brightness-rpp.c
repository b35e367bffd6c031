/* hipbrightness against the golden images of ROCm's RPP. */
#include <math.h>

#include "stream.h"

/* RPP's batch: three square images, each at the top left of its slot. */
#define ROWS 3
#define WIDTH 152
#define HEIGHT 150
#define SIDE(row) (50 * ((row) + 1))

/* NULL if the test is skipped. */
static double *read_values(const char *name, Type type, gsize count) {
  g_autofree char *relative = g_build_filename("rpp-brightness", name, NULL);
  g_autofree char *path = shared_file(relative);
  char *data;
  gsize size;
  if (!path)
    return NULL;
  fail_unless(g_file_get_contents(path, &data, &size, NULL));
  g_autoptr(GstBuffer) buffer = gst_buffer_new_wrapped(data, size);
  return values_read(buffer, type, count);
}

static GstBuffer *read_batch(Image slot, Type type) {
  g_autofree double *values = g_new0(double, ROWS *image_size(slot));
  for (int row = 0; row < ROWS; row++) {
    Image own = {SIDE(row), SIDE(row), slot.channels, TRUE};
    g_autofree char *name = g_strdup_printf("%d_img%dx%d.%s", row + 1, own.width, own.height,
                                            own.channels == 3 ? "rgb" : "gray");
    g_autofree double *pixels = read_values(name, UINT8, image_size(own));
    if (!pixels)
      return NULL;
    for (int i = 0; i < (int)image_size(own); i++) {
      int c = i % own.channels, x = i / own.channels % own.width, y = i / own.channels / own.width;
      values[row * image_size(slot) + image_index(slot, c, x, y)] =
          type == UINT8 ? pixels[i] : (float)pixels[i] * (1.0f / 255);
    }
  }
  return values_write(values, type, ROWS * image_size(slot));
}

GST_START_TEST(the_golden_images_match)
{
  const Type type = __i__ / 8 ? FLOAT32 : UINT8;
  const int channels = __i__ / 4 % 2 ? 1 : 3;
  const Image from = {WIDTH, HEIGHT, channels, __i__ % 2},
              to = {WIDTH, HEIGHT, channels, __i__ / 2 % 2};
  const Image stored = {WIDTH, HEIGHT, channels, TRUE};
  const gsize size = image_size(stored), planes = (gsize)ROWS * WIDTH * HEIGHT;
  g_autofree double *file = read_values(
      type == UINT8 ? "brightness_u8_Tensor.bin" : "brightness_f32_Tensor.bin", type, 4 * planes);
  GstBuffer *batch = file ? read_batch(from, type) : NULL;
  if (!batch)
    return;

  g_autoptr(GstHarness) harness = harness_new(
      "hipbrightness alpha=1.75 beta=50 rois=<<0,0,50,50>,<0,0,100,100>,<0,0,150,150>>");
  g_autofree char *given = image_caps(from, type, ROWS), *asked = image_caps(to, type, ROWS);
  gst_harness_set_sink_caps_str(harness, asked);
  gst_harness_set_src_caps_str(harness, given);
  g_autoptr(GstBuffer) result = exchange(harness, batch);
  g_autofree double *found = values_read(result, type, ROWS * size);

  const double *golden = file + (channels == 1 ? 3 * planes : 0); /* gray comes after RGB */
  for (int row = 0; row < ROWS; row++) {
    for (int i = 0; i < channels * SIDE(row) * SIDE(row); i++) {
      int c = i % channels, x = i / channels % SIDE(row), y = i / channels / SIDE(row);
      double value = found[row * size + image_index(to, c, x, y)];
      double expected = golden[row * size + image_index(stored, c, x, y)];
      if (!(fabs(value - expected) <= 1e-6))
        fail("Channel %d at (%d,%d) of image %d is %.9g, not %.9g", c, x, y, row, value, expected);
    }
  }
}
GST_END_TEST

static void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, the_golden_images_match, 0, 16);
}

TEST_MAIN("brightness_rpp", add_tests)
