/* A real detector, the tracker and a real classifier, on a photograph. */
#include <json-glib/json-glib.h>

#include "camera.h"

#define DETECT                                                                                     \
  "hiptensorconvert fit=letterbox-top-left antialias=false channels=bgr scale=1 ! "                \
  "hipinference model=\"%s\" ! hipdetect format=yolox threshold=0.7 labels=\"%s\" ! "              \
  "hiptrack min-hits=1"
#define CLASSIFY                                                                                   \
  "hiptensorconvert mean=<0.485,0.456,0.406> std=<0.229,0.224,0.225> %s ! "                        \
  "hipinference model=\"%s\" interval=2 ! hipclassify"

enum { PHOTO, DETECTOR, LABELS, CLASSIFIER_MODEL, N_FILES };
enum { CARS = 4, IMAGENET_CAB = 468 };

/* The lines that come of @elements when they get the photograph twice. */
static JsonArray *lines_of(const char *photo, const char *elements) {
  g_autoptr(GString) list = g_string_new("[");
  g_autofree char *text = NULL;
  write_text("events", "");
  GstElement *pipeline =
      pipeline_new("concat name=both ! jpegdec ! %s ! hipeventsink location=events "
                   "filesrc location=\"%s\" ! both. filesrc location=\"%s\" ! both.",
                   elements, photo, photo);
  play_to_end(pipeline);
  pipeline_free(pipeline);
  fail_unless(g_file_get_contents("events", &text, NULL, NULL));
  g_string_append_printf(list, "%s]", g_strdelimit(g_strchomp(text), "\n", ','));
  g_autoptr(JsonNode) lines = json_from_string(list->str, NULL);
  assert_equals_int(json_array_get_length(json_node_get_array(lines)), 2);
  return json_node_dup_array(lines);
}

static JsonObject *entry(JsonObject *owner, const char *list, guint index) {
  return json_array_get_object_element(json_object_get_array_member(owner, list), index);
}

static gint64 best_class(JsonObject *owner) {
  return json_object_get_int_member(entry(owner, "classes", 0), "index");
}

/* @object must have the class that a pipeline of its own gives to its box. */
static void expect_class_of_box(char *const *files, JsonObject *object) {
  g_autofree char *box = json_to_string(json_object_get_member(object, "box"), FALSE);
  g_autofree char *roi = g_strdup_printf("roi=<%.*s>", (int)strlen(box) - 2, box + 1);
  g_autofree char *alone = g_strdup_printf(CLASSIFY, roi, files[CLASSIFIER_MODEL]);
  g_autoptr(JsonArray) lines = lines_of(files[PHOTO], alone);
  fail_unless(best_class(object) == best_class(json_array_get_object_element(lines, 0)),
              "Wrong class for %s", box);
}

GST_START_TEST(each_object_gets_its_own_class)
{
  const char *const names[N_FILES] = {"photos/taxis.jpg", "models/yolox-nano/yolox_nano.onnx",
                                      "labels/coco/coco.names",
                                      "models/shufflenet-v2-int8/shufflenet-v2-12-int8.onnx"};
  g_auto(GStrv) files = g_new0(char *, N_FILES + 1);
  for (int i = 0; i < N_FILES; i++) {
    if (!(files[i] = shared_file(names[i])))
      return;
  }
  g_autofree char *cascade = g_strdup_printf(DETECT " ! " CLASSIFY, files[DETECTOR], files[LABELS],
                                             "regions=objects", files[CLASSIFIER_MODEL]);
  g_autoptr(JsonArray) lines = lines_of(files[PHOTO], cascade);
  JsonObject *run = json_array_get_object_element(lines, 0);
  JsonObject *passed = json_array_get_object_element(lines, 1);
  assert_equals_int(json_array_get_length(json_object_get_array_member(run, "objects")), CARS);
  assert_equals_int(best_class(entry(run, "objects", CARS - 1)), IMAGENET_CAB);
  for (guint i = 0; i < CARS; i++) {
    expect_class_of_box(files, entry(run, "objects", i));
    fail_unless(json_object_has_member(entry(passed, "objects", i), "track"));
    fail_if(json_object_has_member(entry(passed, "objects", i), "classes"));
  }
  fail_if(json_object_has_member(run, "classes") || json_object_has_member(passed, "skipped"));
}
GST_END_TEST

static void add_tests(TCase *tests) {
  use_models(tests);
  tcase_add_test(tests, each_object_gets_its_own_class);
}

TEST_MAIN("real-cascade", add_tests)
