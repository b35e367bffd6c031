/* hipoverlay's labels: what they say, and where they go. */
#include <pango/pangocairo.h>

#include "results.h"

#define FONT "Sans 14px"
#define LABELS "hipoverlay name=it draw=labels+classes font=\"" FONT "\""
#define BACKGROUND 1

/* What the element draws for one object on a gray frame of @width by 80. */
static Picture *draw_label(GstHarness *harness, int width, Rect box, const char *label, float score,
                           guint64 track) {
  g_autoptr(Picture) picture = plain_picture("GRAY8", width, 80, BACKGROUND);
  GstBuffer *frame = picture_buffer(picture);
  add_object(frame, box, label, score, track);
  announce(harness, picture);
  return draw_on_copy(harness, frame);
}

static Rect drawn_area(const Picture *drawn) {
  g_autoptr(Picture) blank =
      plain_picture("GRAY8", drawn->info.width, drawn->info.height, BACKGROUND);
  return changed_area(drawn, blank);
}

/* The @plate must hold these @words, as Pango draws them when they are plain text, in a colour that
 * stands out. Either may be dark. */
static void expect_words(const Picture *drawn, Rect plate, const char *const *words) {
  cairo_surface_t *surface = cairo_image_surface_create(CAIRO_FORMAT_A8, plate.width, plate.height);
  cairo_t *cairo = cairo_create(surface);
  g_autoptr(PangoFontMap) fonts = pango_cairo_font_map_new();
  g_autoptr(PangoContext) context = pango_font_map_create_context(fonts);
  g_autoptr(PangoLayout) layout = pango_layout_new(context);
  g_autoptr(PangoFontDescription) font = pango_font_description_from_string(FONT);
  pango_layout_set_font_description(layout, font);
  pango_layout_set_text(layout, "0", -1);
  int margin = plate.height / 4, space = plate.height / 3, pen = margin;
  int baseline = PANGO_PIXELS(pango_layout_get_baseline(layout));
  for (int width; *words; words++, pen += width + space) {
    pango_layout_set_text(layout, *words, -1);
    pango_layout_get_pixel_size(layout, &width, NULL);
    cairo_move_to(cairo, pen, baseline);
    pango_cairo_show_layout_line(cairo, pango_layout_get_line_readonly(layout, 0));
  }
  cairo_destroy(cairo);
  cairo_surface_flush(surface);
  assert_equals_int(plate.width, pen - space + margin);

  int ground = *picture_at(drawn, 0, plate.x, plate.y), ink = ground > 127 ? 0 : 255, inked = 0;
  for (int y = 0; y < plate.height; y++) {
    for (int x = 0; x < plate.width; x++) {
      int cover =
          cairo_image_surface_get_data(surface)[y * cairo_image_surface_get_stride(surface) + x];
      int found = *picture_at(drawn, 0, plate.x + x, plate.y + y);
      fail_if(ABS(found - ground - (ink - ground) * cover / 255) > 3, "%s differs at (%d,%d)",
              words[-1], x, y);
      inked += cover > 127;
    }
  }
  cairo_surface_destroy(surface);
  fail_unless(inked > 10);
}

#define WORDS(...) ((const char *[]){__VA_ARGS__, NULL})

GST_START_TEST(a_label_stays_text)
{
  const char *labels[][2] = {{"a \"quoted\" 'name'"},
                             {"back\\slash \\n %s %n"},
                             {"<b>bold</b> &amp; <"},
                             {"<span size='9'>#1_x"},
                             {"caf\xc3\xa9 \xd0\xba\xd0\xbe\xd1\x82"},
                             {"caf\xe9 \xff", "caf\xef\xbf\xbd \xef\xbf\xbd"},
                             {"two\nlines\r", "two lines "}};
  g_autoptr(GstHarness) harness = harness_new(LABELS);
  for (guint i = 0; i < G_N_ELEMENTS(labels); i++) {
    g_autoptr(Picture) drawn =
        draw_label(harness, 240, (Rect){7, 40, 30, 30}, labels[i][0], NO_SCORE, 0);
    Rect plate = drawn_area(drawn);
    expect_rect(plate, (Rect){7, 40 - plate.height, plate.width, plate.height});
    expect_words(drawn, plate, WORDS(labels[i][1] ?: labels[i][0]));
  }
}
GST_END_TEST

GST_START_TEST(a_label_has_the_track_and_the_score_on_every_hue)
{
  g_autoptr(GstHarness) harness = harness_new(LABELS);
  for (int track = 1; track <= 16; track++) {
    g_autofree char *id = g_strdup_printf("#%d", track);
    g_autoptr(Picture) drawn =
        draw_label(harness, 160, (Rect){3, 30, 9, 9}, "person", 0.926f, track);
    expect_words(drawn, drawn_area(drawn), WORDS(id, "person", "0.93"));
  }
}
GST_END_TEST

/* The part of @drawn from row @top, @height high, that is drawn on. */
static Rect drawn_in_rows(const Picture *drawn, int top, int height) {
  g_autoptr(Picture) rows = picture_cut(drawn, (Rect){0, top, drawn->info.width, height});
  Rect area = drawn_area(rows);
  area.y += top;
  return area;
}

GST_START_TEST(an_object_shows_its_best_class_and_the_frame_all_of_its_own)
{
  g_autoptr(GstHarness) harness = harness_new(LABELS);
  g_autoptr(Picture) picture = plain_picture("GRAY8", 160, 120, BACKGROUND);
  GstBuffer *frame = picture_buffer(picture);
  guint dog = add_object(frame, (Rect){20, 0, 50, 50}, "dog", 0.5f, 0);
  relate(frame, dog, add_class(frame, "hound", 0.2f));
  relate(frame, dog, add_class(frame, "beagle", 0.7f));
  add_class(frame, "street", 0.75f);
  add_class(frame, "market", -12.5f);
  announce(harness, picture);
  g_autoptr(Picture) drawn = draw_on_copy(harness, frame);
  int height = drawn_in_rows(drawn, 0, 60).height / 2, corner = drawn_in_rows(drawn, 60, 60).y;
  expect_words(drawn, drawn_in_rows(drawn, 0, height), WORDS("dog", "0.50"));
  expect_words(drawn, drawn_in_rows(drawn, height, height), WORDS("beagle", "0.70"));
  expect_words(drawn, drawn_in_rows(drawn, corner, height), WORDS("street", "0.75"));
  expect_words(drawn, drawn_in_rows(drawn, corner + height, height), WORDS("market", "-12.50"));
}
GST_END_TEST

GST_START_TEST(labels_stay_inside_the_frame)
{
  g_autoptr(GstHarness) harness = harness_new(LABELS);
  const Rect boxes[] = {{-20, -20, 30, 30}, {115, 0, 30, 3}, {118, 78, 9, 9}, {-9, 3, 200, 200}};
  for (guint i = 0; i < G_N_ELEMENTS(boxes); i++) {
    g_autoptr(Picture) drawn = draw_label(harness, 120, boxes[i], "person", 0.5f, 0);
    expect_words(drawn, drawn_area(drawn), WORDS("person", "0.50"));
  }
}
GST_END_TEST

GST_START_TEST(very_long_text_is_cut_short)
{
  g_autoptr(GstHarness) harness = harness_new(LABELS);
  g_autoptr(GString) text = g_string_new("x");
  for (int i = 0; i < 500000; i++)
    g_string_append(text, __i__ ? "\xcc\x81" : "\xc3\x96");
  g_autoptr(Picture) drawn =
      draw_label(harness, 800, (Rect){0, 50, 9, 9}, text->str, 1e38f, G_MAXUINT64);
  Rect plate = drawn_area(drawn);
  fail_unless(plate.width > 100 && plate.width < 700 && plate.height < 25);
}
GST_END_TEST

GST_START_TEST(sizes_follow_the_frame_unless_they_are_set)
{
  g_autoptr(GstHarness) harness = harness_new("hipoverlay name=it");
  const int heights[] = {360, 1080, 1080};
  int line[3], label[3];
  for (int i = 0; i < 3; i++) {
    g_autoptr(Picture) picture =
        plain_picture("GRAY8", heights[i] * 16 / 9, heights[i], BACKGROUND);
    GstBuffer *frame = picture_buffer(picture);
    add_object(frame, (Rect){10, 100, 40, 40}, "car", 0.5f, 0);
    if (i == 2) {
      set_property(harness, "font", "Sans Bold 12px");
      set_property(harness, "line-width", "7");
    }
    announce(harness, picture);
    g_autoptr(Picture) drawn = draw_on_copy(harness, frame);
    label[i] = 100 - changed_area(drawn, picture).y;
    for (line[i] = 0; *picture_at(drawn, 0, 10 + line[i], 120) != BACKGROUND;)
      line[i]++;
  }
  fail_unless(line[0] == 2 && line[1] == 4 && line[2] == 7);
  fail_unless(label[0] >= 12 && label[1] > label[0] * 3 / 2 && label[2] == label[0]);
}
GST_END_TEST

static Picture *turned(const Picture *picture, const char *direction) {
  g_autoptr(GstHarness) harness = harness_new("videoflip video-direction=%s", direction);
  announce(harness, picture);
  return draw_on_copy(harness, picture_buffer(picture));
}

GST_START_TEST(text_is_upright_once_the_frame_is_turned_as_its_tag_says)
{
  const char *turns[][3] = {{"rotate-90", "90r", "90l"},
                            {"rotate-180", "180", "180"},
                            {"rotate-270", "90l", "90r"},
                            {"flip-rotate-0", "horiz", "horiz"}};
  g_autoptr(GstHarness) harness = harness_new("hipoverlay");
  const Rect box = {10, 30, 50, 21};
  g_autoptr(Picture) wanted = draw_label(harness, 120, box, "person", 0.5f, 1);

  g_autoptr(Picture) upright = plain_picture("GRAY8", 120, 80, BACKGROUND);
  g_autoptr(Picture) stored = turned(upright, turns[__i__][2]);
  picture_paint(upright, box, 9, 9, 9);
  g_autoptr(Picture) marked = turned(upright, turns[__i__][2]);
  GstBuffer *frame = picture_buffer(stored);
  add_object(frame, drawn_area(marked), "person", 0.5f, 1);
  announce(harness, stored);
  gst_harness_push_event(harness, gst_event_new_tag(gst_tag_list_new(GST_TAG_IMAGE_ORIENTATION,
                                                                     turns[__i__][0], NULL)));
  g_autoptr(Picture) drawn = draw_on_copy(harness, frame);
  g_autoptr(Picture) shown = turned(drawn, turns[__i__][1]);
  expect_same_picture(shown, wanted);
}
GST_END_TEST

static gpointer run_camera(gpointer picture) {
  g_autoptr(GstHarness) harness = harness_new(LABELS);
  Picture *drawn = NULL;
  announce(harness, picture);
  for (int i = 0; i < 20; i++) {
    g_autofree char *label = g_strdup_printf("name %d", i);
    GstBuffer *frame = picture_buffer(picture);
    add_object(frame, (Rect){0, 40, 9, 9}, label, NO_SCORE, 0);
    g_clear_pointer(&drawn, picture_free);
    drawn = draw_on_copy(harness, frame);
  }
  return drawn;
}

GST_START_TEST(many_cameras_render_at_once)
{
  g_autoptr(Picture) picture = plain_picture("GRAY8", 100, 80, BACKGROUND);
  GThread *threads[6];
  for (guint i = 0; i < G_N_ELEMENTS(threads); i++)
    threads[i] = g_thread_new("camera", run_camera, picture);
  for (guint i = 0; i < G_N_ELEMENTS(threads); i++) {
    g_autoptr(Picture) drawn = g_thread_join(threads[i]);
    expect_words(drawn, drawn_area(drawn), WORDS("name 19"));
  }
}
GST_END_TEST

GST_START_TEST(a_font_past_the_limit_is_refused_at_the_start)
{
  GstElement *pipeline = pipeline_new("videotestsrc ! hipoverlay font=\"Sans 900px\" ! fakesink");
  assert_equals_int(gst_element_set_state(pipeline, GST_STATE_PAUSED), GST_STATE_CHANGE_FAILURE);
  expect_error(pipeline_bus(pipeline), "900", "256", NULL);
  pipeline_free(pipeline);
}
GST_END_TEST

static void add_tests(TCase *tests) {
  tcase_add_test(tests, a_label_stays_text);
  tcase_add_test(tests, a_label_has_the_track_and_the_score_on_every_hue);
  tcase_add_test(tests, an_object_shows_its_best_class_and_the_frame_all_of_its_own);
  tcase_add_test(tests, labels_stay_inside_the_frame);
  tcase_add_loop_test(tests, very_long_text_is_cut_short, 0, 2);
  tcase_add_test(tests, sizes_follow_the_frame_unless_they_are_set);
  tcase_add_loop_test(tests, text_is_upright_once_the_frame_is_turned_as_its_tag_says, 0, 4);
  tcase_add_test(tests, many_cameras_render_at_once);
  tcase_add_test(tests, a_font_past_the_limit_is_refused_at_the_start);
}

TEST_MAIN("overlay-text", add_tests)
