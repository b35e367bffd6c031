/* YOLOX-nano, with the sidecar of the docs, against its recorded boxes. */
#include <json-glib/json-glib.h>
#include <math.h>

#include "fixture.h"
#include "found.h"

static const char *const photos[] = {"astronaut.png", "cameraman-gray.png", "chelsea-cat.png",
                                     "beagle.jpg",    "child-teddy.jpg",    "taxis.jpg"};

static gboolean matches(const Found *found, JsonObject *recorded) {
  const int edges[] = {found->left, found->top, found->right, found->bottom};
  JsonArray *box = json_object_get_array_member(recorded, "box_xyxy");
  for (int i = 0; i < 4; i++) {
    if (fabs(edges[i] - json_array_get_double_element(box, i)) > 3)
      return FALSE;
  }
  return found->index == json_object_get_int_member(recorded, "index") &&
         g_str_equal(found->label, json_object_get_string_member(recorded, "label")) &&
         fabs(found->score - json_object_get_double_member(recorded, "score")) < 0.03;
}

GST_START_TEST(a_real_detector_gives_its_recorded_boxes)
{
  g_autofree char *name = g_build_filename("photos", photos[__i__], NULL);
  g_autofree char *photo = shared_file(name);
  g_autofree char *labels = photo ? shared_file("labels/coco/coco.names") : NULL;
  g_autofree char *record = labels ? shared_file("models/yolox-nano/expected.json") : NULL;
  g_autofree char *model = record ? shared_file("models/yolox-nano/yolox_nano.onnx") : NULL;
  if (!model)
    return;
  g_autofree char *sidecar =
      g_strdup_printf("[modelinfo]\nversion=1.0\nlabels=%s\n[images]\nfit=letterbox-top-left\n"
                      "channels=bgr\nscale=1\nantialias=false\n",
                      labels);
  g_autofree char *weights = NULL;
  gsize size;
  fail_unless(g_file_get_contents(model, &weights, &size, NULL));
  write_bytes("yolox.onnx", weights, (gssize)size);
  write_text("yolox.onnx.modelinfo", sidecar);
  GstElement *pipeline = pipeline_new(
      "filesrc location=\"%s\" ! %s ! hiptensorconvert ! hipinference model=yolox.onnx ! %s "
      "hipdetect ! fakesink",
      photo, g_str_has_suffix(photo, ".png") ? "pngdec" : "jpegdec idct-method=islow",
      __i__ % 2 ? "tensor/strided !" : "");
  play_to_end(pipeline);
  g_autoptr(GArray) found = pop_found(pipeline_bus(pipeline), 0);
  pipeline_free(pipeline);

  g_autoptr(JsonParser) parser = json_parser_new();
  fail_unless(json_parser_load_from_file(parser, record, NULL));
  JsonArray *recorded = json_object_get_array_member(
      json_object_get_object_member(json_node_get_object(json_parser_get_root(parser)), "results"),
      photos[__i__]);
  fail_unless_equals_int(found->len, json_array_get_length(recorded));
  for (guint i = 0; i < found->len; i++) {
    int count = 0;
    for (guint k = 0; k < found->len; k++)
      count += matches(&g_array_index(found, Found, k), json_array_get_object_element(recorded, i));
    fail_unless(count == 1, "%s: %d objects match the record's %u", photos[__i__], count, i);
  }
}
GST_END_TEST

static void add_tests(TCase *tests) {
  use_scratch_folder(tests);
  tcase_add_loop_test(tests, a_real_detector_gives_its_recorded_boxes, 0, G_N_ELEMENTS(photos));
}

TEST_MAIN("detect-yolox", add_tests)
