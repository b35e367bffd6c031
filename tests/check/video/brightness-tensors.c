/* hipbrightness on tensors of images. */
#include <math.h>

#include "brighten.h"
#include "conversion.h"

typedef struct {
  Image from;
  gboolean to_packed, unclamped;
  Type type;
  int rows;
} Batch;

static Image result_image(const Batch *batch) {
  Image image = batch->from;
  image.packed = batch->to_packed;
  return image;
}

/* Gives @harness the caps of @batch on both sides, with a first dimension of @rows. */
static void set_caps(GstHarness *harness, const Batch *batch, int rows) {
  g_autofree char *from = image_caps(batch->from, batch->type, rows);
  g_autofree char *to = image_caps(result_image(batch), batch->type, rows);
  gst_harness_set_sink_caps_str(harness, to);
  gst_harness_set_src_caps_str(harness, from);
}

/* Floats go a little past 0..1. The data starts @offset elements into its memory. */
static GstBuffer *draw_tensor(GRand *random, const Batch *batch, int offset) {
  gsize count = batch->rows * image_size(batch->from) + offset;
  g_autofree double *values = g_new(double, count);
  for (gsize i = 0; i < count; i++)
    values[i] = is_float(batch->type)
                    ? g_rand_double_range(random, -0.1, 1.1)
                    : g_rand_int_range(random, 0, 256) - (batch->type == INT8 ? 128 : 0);
  GstBuffer *tensor = values_write(values, batch->type, count);
  gst_buffer_resize(tensor, offset * (gssize)type_size(batch->type), -1);
  return tensor;
}

static double brighten(const Batch *batch, Levels levels, double value) {
  double shift = batch->type == INT8 ? 128 : 0;
  if (!is_float(batch->type))
    return CLAMP(levels.alpha * (value + shift) + levels.beta, 0, 255) - shift;
  value = levels.alpha * value + levels.beta / 255;
  return batch->unclamped ? value : CLAMP(value, 0, 1);
}

/* Takes @result. @levels has an entry for each row. */
static void expect_result(GstBuffer *result, GstBuffer *tensor, const Batch *batch,
                          const Levels *levels) {
  Image image = batch->from;
  gsize size = image_size(image), count = batch->rows * size;
  g_autofree double *given = values_read(tensor, batch->type, count);
  g_autofree double *found = values_read(result, batch->type, count);
  gst_buffer_unref(result);
  for (gsize i = 0; i < count; i++) {
    int x = (int)(i % image.width), y = (int)(i / image.width % image.height);
    int c = (int)(i / image.width / image.height % image.channels);
    gsize row = i / size;
    double expected = given[row * size + image_index(image, c, x, y)], allowed = 0;
    double value = found[row * size + image_index(result_image(batch), c, x, y)];
    if (rect_holds(rect_within(levels[row].roi, (Rect){0, 0, image.width, image.height}), x, y)) {
      expected = brighten(batch, levels[row], expected);
      allowed = rounding_error(batch->type, expected) + (is_float(batch->type) ? 1e-6 : 1e-3);
    }
    if (!(fabs(value - expected) <= allowed))
      fail("Channel %d at (%d,%d) of image %zu is %.9g, not %.9g, in %d images of %dx%d", c, x, y,
           row, value, expected, batch->rows, image.width, image.height);
  }
}

typedef enum { ALPHAS = 1, BETAS = 2, ROIS = 4, ROI = 8, LTRB = 16 } Settings;

static void append_region(GString *text, Rect roi, Settings settings) {
  g_string_append_printf(text, "<%d,%d,%d,%d>", roi.x, roi.y,
                         settings & LTRB ? roi.x + roi.width - 1 : roi.width,
                         settings & LTRB ? roi.y + roi.height - 1 : roi.height);
}

/* An element with drawn @settings, whose @levels for each row it fills in. */
static GstHarness *draw_element(GRand *random, const Batch *batch, Settings settings,
                                Levels *levels) {
  const int width = batch->from.width, height = batch->from.height;
  Levels common = {g_rand_double_range(random, -1, 3), g_rand_double_range(random, -80, 120),
                   settings & ROI ? draw_rect(random, width, height) : EVERYWHERE};
  g_autoptr(GString) alphas = g_string_new(NULL), betas = g_string_new(NULL),
                     rois = g_string_new(NULL), roi = g_string_new(settings & ROI ? "" : "<>");
  if (settings & ROI)
    append_region(roi, common.roi, settings);
  for (int row = 0; row < batch->rows; row++) {
    const char *comma = row > 0 ? "," : "";
    Levels *own = &levels[row];
    *own = common;
    if (settings & ALPHAS)
      g_string_append_printf(alphas, "%s%.17g", comma,
                             own->alpha = g_rand_double_range(random, 0, 3));
    if (settings & BETAS)
      g_string_append_printf(betas, "%s%g", comma, own->beta = g_rand_int_range(random, -80, 120));
    if (settings & ROIS)
      append_region(g_string_append(rois, comma), own->roi = draw_rect(random, width, height),
                    settings);
  }
  return harness_new("hipbrightness name=it alpha=%.17g beta=%.17g roi=%s alphas=<%s> betas=<%s> "
                     "rois=<%s> roi-format=%s clamp=%d",
                     common.alpha, common.beta, roi->str, alphas->str, betas->str, rois->str,
                     settings & LTRB ? "ltrb" : "xywh", !batch->unclamped);
}

static void check_batch(GRand *random, const Batch *batch, Settings settings, int offset) {
  g_autofree Levels *levels = g_new(Levels, batch->rows);
  g_autoptr(GstHarness) harness = draw_element(random, batch, settings, levels);
  g_autoptr(GstBuffer) tensor = draw_tensor(random, batch, offset);
  set_caps(harness, batch, batch->rows);
  expect_result(exchange(harness, gst_buffer_ref(tensor)), tensor, batch, levels);
}

#define N_KINDS (N_TYPES * 4)

/* One of each type with each pair of layouts. */
static Batch batch_of_kind(int kind, int rows, int channels, int width, int height) {
  return (Batch){.from = {width, height, channels, kind % 2},
                 .to_packed = kind / 2 % 2,
                 .type = kind / 4,
                 .rows = rows};
}

GST_START_TEST(every_type_and_pair_of_layouts)
{
  const int widths[] = {1, 2, 3, 7, 8, 9, 16, 17, 48, 64, 223, 225};
  g_autoptr(GRand) random = g_rand_new_with_seed(__i__);
  for (int i = 0; i < 64; i++) {
    int rows = g_rand_int_range(random, 1, 5), height = g_rand_int_range(random, 1, 9);
    int width = widths[g_rand_int_range(random, 0, G_N_ELEMENTS(widths))];
    Batch batch = batch_of_kind(__i__, rows, g_rand_int_range(random, 0, 3) ? 3 : 1, width, height);
    batch.unclamped = g_rand_boolean(random);
    check_batch(random, &batch, i < 48 ? i % 32 : 0, i % 3);
  }
}
GST_END_TEST

GST_START_TEST(wide_rows_and_big_batches)
{
  const int sizes[][3] = {{1, 16384, 2}, {2, 4099, 3}, {2, 224, 96}, {300, 16, 4}, {301, 5, 3}};
  const Settings settings[] = {0, ALPHAS | BETAS, ALPHAS | BETAS | ROIS};
  g_autoptr(GRand) random = g_rand_new_with_seed(__i__);
  for (guint i = 0; i < 3 * G_N_ELEMENTS(sizes); i++) {
    Batch batch = batch_of_kind(__i__, sizes[i / 3][0], 3, sizes[i / 3][1], sizes[i / 3][2]);
    check_batch(random, &batch, settings[i % 3], 0);
  }
}
GST_END_TEST

/* More than the second and third dimensions of a GPU's grid can count. */
GST_START_TEST(seventy_thousand_images)
{
  g_autoptr(GRand) random = g_rand_new_with_seed(__i__);
  Batch batch = batch_of_kind(4 * UINT8 + __i__, 70000, 3, 2, 2);
  check_batch(random, &batch, ROI, 0);
}
GST_END_TEST

GST_START_TEST(results_past_32_bits_saturate)
{
  g_autoptr(GRand) random = g_rand_new_with_seed(__i__);
  const Batch batch = batch_of_kind(4 * __i__, 2, 1, 200, 1);
  const Levels levels[] = {{1e12, 0, EVERYWHERE}, {-1e12, 0, EVERYWHERE}};
  g_autoptr(GstHarness) harness = harness_new("hipbrightness alphas=<1e12,-1e12>");
  g_autoptr(GstBuffer) tensor = draw_tensor(random, &batch, 0);
  set_caps(harness, &batch, batch.rows);
  expect_result(exchange(harness, gst_buffer_ref(tensor)), tensor, &batch, levels);
}
GST_END_TEST

GST_START_TEST(halves_round_to_even_on_the_scale_of_pixels)
{
  const Batch batch = batch_of_kind(4 * __i__, 1, 1, 256, 1);
  const int shift = batch.type == INT8 ? 128 : 0;
  double values[256];
  for (int x = 0; x < 256; x++)
    values[x] = x - shift;
  g_autoptr(GstHarness) harness = harness_new("hipbrightness alpha=1.5 beta=-3");
  set_caps(harness, &batch, 1);
  g_autoptr(GstBuffer) result = exchange(harness, values_write(values, batch.type, 256));
  g_autofree double *found = values_read(result, batch.type, 256);
  for (int x = 0; x < 256; x++)
    fail_unless_equals_float(found[x] + shift, CLAMP(nearbyint(1.5 * x - 3), 0, 255));
}
GST_END_TEST

GST_START_TEST(infinities_are_clamped_and_a_nan_stays)
{
  const Batch batch = batch_of_kind(4 * (__i__ / 2), 1, 1, 4, 1);
  const gboolean clamps = __i__ % 2;
  g_autoptr(GstHarness) harness = harness_new("hipbrightness alpha=2 clamp=%d", clamps);
  set_caps(harness, &batch, 1);
  g_autoptr(GstBuffer) result =
      exchange(harness, values_write((double[]){INFINITY, -INFINITY, NAN, 3}, batch.type, 4));
  g_autofree double *found = values_read(result, batch.type, 4);
  fail_unless(found[0] == (clamps ? 1 : INFINITY) && found[1] == (clamps ? 0 : -INFINITY));
  fail_unless(isnan(found[2]) && found[3] == (clamps ? 1 : 6));
}
GST_END_TEST

GST_START_TEST(a_varying_batch_takes_the_first_entries)
{
  g_autoptr(GRand) random = g_rand_new_with_seed(0);
  Batch batch = batch_of_kind(1, 4, 3, 9, 5);
  Levels levels[4];
  g_autoptr(GstHarness) harness = draw_element(random, &batch, ALPHAS | BETAS | ROIS, levels);
  set_caps(harness, &batch, 0);
  for (int i = 0; i < 4; i++) {
    batch.rows = (int[]){4, 1, 3, 2}[i];
    g_autoptr(GstBuffer) tensor = draw_tensor(random, &batch, 0);
    expect_result(exchange(harness, gst_buffer_ref(tensor)), tensor, &batch, levels);
  }
  batch.rows = 5;
  expect_refusal(harness, draw_tensor(random, &batch, 0), "alphas has 4 entries");
}
GST_END_TEST

/* All are queued before the first is read, so a later alpha must not reach an earlier batch. */
GST_START_TEST(a_controller_animates_what_the_lists_leave_to_it)
{
  g_autoptr(GRand) random = g_rand_new_with_seed(0);
  const Batch batch = batch_of_kind(0, 2, 3, 9, 5);
  g_autoptr(GstHarness) harness = harness_new("hipbrightness name=it betas=<10,-10>");
  g_autoptr(GstBuffer) tensor = draw_tensor(random, &batch, 0);
  set_caps(harness, &batch, 2);
  animate(harness, "alpha", 0, 2, 8);
  for (int i = 0; i <= 8; i++)
    push(harness, at_frame(gst_buffer_copy(tensor), i));
  for (int i = 0; i <= 8; i++)
    expect_result(pull(harness), tensor, &batch,
                  (Levels[]){{.alpha = i / 4.0, .beta = 10}, {.alpha = i / 4.0, .beta = -10}});
}
GST_END_TEST

GST_START_TEST(on_a_frame_with_a_tensor_of_images_it_edits_the_tensor)
{
  const Conversion conversion = {.width = 40, .height = 30, .alpha = 1.5, .beta = 9};
  g_autoptr(Picture) picture = picture_new("RGB", 40, 30);
  g_autoptr(GstHarness) harness = harness_new("hiptensorconvert ! hipbrightness alpha=1.5 beta=9");
  gst_harness_set_sink_caps_str(harness, "video/x-raw");
  announce(harness, picture);
  g_autoptr(GstBuffer) frame = exchange(harness, picture_buffer(picture));
  g_autoptr(Picture) pixels = picture_read(frame, picture->caps);
  expect_brightened(pixels, picture, (Levels){.alpha = 1});
  expect_converted(gst_buffer_ref(tensor_on(frame)), &conversion, picture);
}
GST_END_TEST

/* Downstream asks for a payload, or for a tensor on the frame. */
GST_START_TEST(what_downstream_asks_for_reaches_hiptensorconvert)
{
  const Conversion conversion = {.width = 8, .height = 6, .packed = TRUE, .alpha = 1.5};
  g_autoptr(Picture) picture = picture_new("RGB", 40, 30);
  g_autoptr(GstHarness) harness = harness_new("hiptensorconvert ! hipbrightness alpha=1.5");
  if (__i__)
    ask_for_rider(harness, conversion_image(&conversion), FLOAT32);
  else
    ask_for_payload(harness, &conversion, 1);
  announce(harness, picture);
  g_autoptr(GstBuffer) result = exchange(harness, picture_buffer(picture));
  expect_converted(gst_buffer_ref(__i__ ? tensor_on(result) : result), &conversion, picture);
}
GST_END_TEST

static const struct {
  const char *properties, *caps, *cause;
} refusals[] = {
    {"alphas=<1,2,3>", "type=uint8,dims=<2,3,4,4>", "alphas has 3 entries"},
    {"betas=<1>", "type=uint8,dims=<2,3,4,4>", "betas has 1 entries"},
    {"rois=<<0,0,1,1>>", "type=uint8,dims=<2,3,4,4>", "rois has 1 entries"},
    {"rois=<0,0,1,1,0,0,1>", "type=uint8,dims=<2,3,4,4>", "rois has 7 numbers"},
    {"alphas=<1,much>", "type=uint8,dims=<2,3,4,4>", "alphas must hold finite numbers"},
    {"auto=true", "type=uint8,dims=<2,3,4,4>", "auto=true is for frames"},
    {"", "type=int32,dims=<2,3,2,2>", "not int32"},
    {"", "type=uint8,dims=<2,48>", "does not hold images"},
    {"", "type=uint8,dims=<2,2,4,6>", "does not hold images"},
    {"", "type=uint8,dims=<1,3,32,1>", "add layout"},
    {"", "type=uint8,dims=<1,3,4,4>", "48 bytes"},
    {"", "type=uint8,dims=<1,3,4,20000>", "limit of 16384"},
};

GST_START_TEST(bad_settings_are_refused_by_name)
{
  g_autoptr(GstHarness) harness = harness_new("hipbrightness %s", refusals[__i__].properties);
  g_autofree char *caps = g_strconcat("tensor/strided,", refusals[__i__].caps, NULL);
  gst_harness_set_src_caps_str(harness, caps);
  expect_refusal(harness, gst_buffer_new_wrapped(g_malloc0(96), 96), refusals[__i__].cause);
}
GST_END_TEST

static void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, every_type_and_pair_of_layouts, 0, N_KINDS);
  tcase_add_loop_test(tests, wide_rows_and_big_batches, 0, N_KINDS);
  tcase_add_loop_test(tests, seventy_thousand_images, 0, 4);
  tcase_add_loop_test(tests, results_past_32_bits_saturate, UINT8, INT8 + 1);
  tcase_add_loop_test(tests, halves_round_to_even_on_the_scale_of_pixels, UINT8, INT8 + 1);
  tcase_add_loop_test(tests, infinities_are_clamped_and_a_nan_stays, 0, 2 * UINT8);
  tcase_add_test(tests, a_varying_batch_takes_the_first_entries);
  tcase_add_test(tests, a_controller_animates_what_the_lists_leave_to_it);
  tcase_add_test(tests, on_a_frame_with_a_tensor_of_images_it_edits_the_tensor);
  tcase_add_loop_test(tests, what_downstream_asks_for_reaches_hiptensorconvert, 0, 2);
  tcase_add_loop_test(tests, bad_settings_are_refused_by_name, 0, G_N_ELEMENTS(refusals));
}

TEST_MAIN("brightness_tensors", add_tests)
