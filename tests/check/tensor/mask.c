/* hipargmax's segmentation masks, and their place on the frame. */
#include "fixture.h"
#include "frame.h"

static void assert_place(GstVideoRectangle got, GstVideoRectangle expected) {
  fail_unless(memcmp(&got, &expected, sizeof got) == 0, "The mask lies at %d,%d and is %dx%d",
              got.x, got.y, got.w, got.h);
}

GST_START_TEST(another_elements_tensor_covers_the_frame)
{
  gboolean packed = __i__ % 2;
  int classes = __i__ / 2 ? 300 : 21, pixels = 5 * 7;
  g_autofree char *description =
      g_strdup_printf(packed ? "float32 <1,5,7,%d>" : "float32 <1,%d,5,7>", classes);
  g_autoptr(Array) logits = array_new("%s", description), expected = array_new("int32 <5,7>");
  for (int i = 0; i < pixels; i++) {
    int class = i * 17 % classes;
    array_set(expected, i, class);
    array_set(logits, packed ? i * classes + class : class * pixels + i, 1);
  }
  GstHarness *harness = harness_new("hipargmax axis=%d keepdims=%d index-type=%s", packed ? -1 : 1,
                                    packed, __i__ == 0 ? "uint8" : "int64");
  send_frame_caps(harness, "logits", description, NULL);
  g_autoptr(GstBuffer) frame = pass_buffer(harness, frame_new("logits", logits, NULL));
  g_autoptr(GstBuffer) copy = gst_buffer_copy(frame);
  harness_free(harness);

  Mask mask = frame_get_mask(copy);
  fail_unless(mask.classes);
  assert_same(mask.classes, expected, description);
  assert_place(mask.place, (GstVideoRectangle){0, 0, FRAME_WIDTH, FRAME_HEIGHT});
  array_free(mask.classes);
}
GST_END_TEST

GST_START_TEST(other_reductions_give_no_mask)
{
  static const char *const cases[][2] = {{"axis=1 mode=min", "float32 <1,3,5,7>"},
                                         {"axis=2", "float32 <1,3,5,7>"},
                                         {"axis=1", "float32 <2,3,5,7>"},
                                         {"axis=1", "float32 <1,10,1,1>"},
                                         {"axis=1", "float32 <1,84,100>"}};
  GstHarness *harness = harness_new("hipargmax %s", cases[__i__][0]);
  g_autoptr(Array) logits = array_new("%s", cases[__i__][1]);
  send_frame_caps(harness, "logits", cases[__i__][1], NULL);
  g_autoptr(GstBuffer) frame = pass_buffer(harness, frame_new("logits", logits, NULL));
  g_autoptr(Array) indices = frame_get_tensor(harness, frame, "hipvision-argmax");
  fail_unless(indices);
  fail_if(frame_get_mask(frame).classes);
  harness_free(harness);
}
GST_END_TEST

/* Which of red, green and blue a pixel is. No turn or flip leaves the pattern as it is. */
static int colour_at(double x, double y) {
  return ((int)(x / 16) + ((int)(y / 8) == 1) + 2 * (y >= 40)) % 3;
}

static GstBuffer *coloured_frame(void) {
  gsize size = (gsize)FRAME_WIDTH * FRAME_HEIGHT * 3;
  guint8 *pixels = g_malloc0(size);
  for (int y = 0; y < FRAME_HEIGHT; y++) {
    for (int x = 0; x < FRAME_WIDTH; x++)
      pixels[(y * FRAME_WIDTH + x) * 3 + colour_at(x, y)] = 255;
  }
  return gst_buffer_new_wrapped(pixels, size);
}

static const struct {
  const char *properties, *orientation;
  gboolean cropped;
  GstVideoRectangle place;
} placements[] = {
    {"fit=stretch", "rotate-0", FALSE, {0, 0, 64, 48}},
    {"fit=letterbox", "rotate-0", FALSE, {0, 0, 64, 48}},
    {"fit=letterbox-top-left", "rotate-0", FALSE, {0, 0, 64, 48}},
    {"fit=crop crop-fraction=1", "rotate-0", FALSE, {8, 0, 48, 48}},
    {"fit=crop crop-fraction=0.5", "rotate-0", FALSE, {20, 12, 24, 24}},
    {"fit=letterbox roi=<16,8,16,32>", "rotate-0", FALSE, {16, 8, 16, 32}},
    {"fit=letterbox", "rotate-0", TRUE, {8, 4, 48, 24}},
    {"fit=letterbox-top-left", "rotate-90", FALSE, {0, 0, 64, 48}},
    {"fit=letterbox-top-left", "rotate-180", FALSE, {0, 0, 64, 48}},
    {"fit=letterbox-top-left", "rotate-270", TRUE, {8, 4, 48, 24}},
    {"fit=letterbox-top-left", "flip-rotate-0", FALSE, {0, 0, 64, 48}},
    {"fit=crop crop-fraction=1", "flip-rotate-90", FALSE, {8, 0, 48, 48}},
};

/* The model's classes are the colours, so each pixel of the mask names the colour beneath it. */
GST_START_TEST(the_mask_lies_on_the_frames_pixels)
{
  write_onnx("colours.onnx", "input x 1 1,3,96,96\noutput y 1 1,3,96,96\nnode Identity x y\n");
  GstHarness *harness = harness_new("hiptensorconvert scale=1 filter=nearest %s ! "
                                    "hipinference model=colours.onnx ! hipargmax axis=1",
                                    placements[__i__].properties);
  gst_harness_set_caps_str(harness, "video/x-raw,format=RGB,width=64,height=48", "video/x-raw");
  gst_harness_push_event(harness,
                         gst_event_new_tag(gst_tag_list_new(GST_TAG_IMAGE_ORIENTATION,
                                                            placements[__i__].orientation, NULL)));
  gst_harness_add_propose_allocation_meta(harness, GST_VIDEO_CROP_META_API_TYPE, NULL);
  GstBuffer *input = coloured_frame();
  if (placements[__i__].cropped) {
    GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta(input);
    crop->x = 8;
    crop->y = 4;
    crop->width = 48;
    crop->height = 24;
  }
  g_autoptr(GstBuffer) frame = pass_buffer(harness, input);
  Mask mask = frame_get_mask(frame);
  g_autoptr(Array) got = mask.classes;
  fail_unless(got);
  assert_place(mask.place, placements[__i__].place);

  int height = (int)got->dims[0], width = (int)got->dims[1];
  g_autoptr(Array) expected = array_new("int32 <%d,%d>", height, width);
  for (int y = 0; y < height; y++) {
    for (int x = 0; x < width; x++)
      array_set(expected, y * width + x,
                colour_at(mask.place.x + (x + 0.5) * mask.place.w / width,
                          mask.place.y + (y + 0.5) * mask.place.h / height));
  }
  assert_same(got, expected, placements[__i__].properties);
  harness_free(harness);
}
GST_END_TEST

static void add_tests(TCase *tests) {
  use_scratch_folder(tests);
  tcase_add_loop_test(tests, another_elements_tensor_covers_the_frame, 0, 4);
  tcase_add_loop_test(tests, other_reductions_give_no_mask, 0, 5);
  tcase_add_loop_test(tests, the_mask_lies_on_the_frames_pixels, 0, G_N_ELEMENTS(placements));
}

TEST_MAIN("mask", add_tests)
