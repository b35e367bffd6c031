/* Every form of label file. */
#include "outcome.h"

static HvLabels *load_labels(const char *path) {
  g_autoptr(GError) error = NULL;
  HvLabels *labels = hv_labels_load(path, &error);
  fail_unless(labels && !error, "%s", error ? error->message : "no labels and no error");
  return labels;
}

static void assert_refused(const char *parts) {
  GError *error = NULL;
  fail_if(hv_labels_load("labels.txt", &error), "loaded, but expected an error with %s", parts);
  assert_error(error, parts);
}

/* Bars divide the @expected names, and a gap is empty. */
static void assert_names(const char *expected) {
  g_autoptr(HvLabels) labels = load_labels("labels.txt");
  g_auto(GStrv) names = g_strsplit(expected, "|", -1);
  int count = g_strv_length(names);
  for (int i = 0; i < count; i++)
    assert_equals_string(hv_labels_get(labels, i), *names[i] ? names[i] : NULL);
  fail_if(hv_labels_get(labels, -1) || hv_labels_get(labels, count));
  fail_unless(hv_labels_check_count(labels, count, NULL));
}

static const char *const forms[][2] = {
    {"cat\nsea lion", "cat|sea lion"},
    {"\xef\xbb\xbf"
     "cat \r\nbär\r\n\r\n \n",
     "cat|bär"},
    {"cat\rdog\r", "cat|dog"},
    {"a, b\n\"c\"\n#d\n<b>\\e", "a, b|\"c\"|#d|<b>\\e"},
    {"[unknown]\n{other}", "[unknown]|{other}"},
    {"0\n1\n2", "0|1|2"},
    {"7 Up\ncola\n3D glasses", "7 Up|cola|3D glasses"},
    {"30 km/h\n50 km/h\nstop", "30 km/h|50 km/h|stop"},
    {"class name\nother", "class name|other"},
    {"0  cat\n1\tsea lion\n\n4 7 Up", "cat|sea lion|||7 Up"},
    {"2 dog\n1 cat", "|cat|dog"},
    {"0,tench, Tinca tinca\n1, #2", "tench, Tinca tinca|#2"},
    {"id,name,\n0,a,\n1,b,", "a|b"},
    {"id,name\n0,\"a, \"\"b\"\"\"\n\"1\",\"c\"\n2,\"d\" e", "a, \"b\"|c|\"d\" e"},
    {"# animals\n0: cat\n1; dog", "cat|dog"},
    {"0.0,cat,\n,,\n1.0,\"dog,\",", "cat|dog,"},
    {"0. cat\n1. dog", "cat|dog"},
    {"0.5 l\n1.0 l", "0.5 l|1.0 l"},
    {"0 \"cat\"", "\"cat\""},
    {"n01440764 tench, Tinca tinca\nn01443537 goldfish", "tench, Tinca tinca|goldfish"},
    {"[\"1 euro\", null, \"\\\"\\u00e9\\ud83d\\ude00\"]", "1 euro||\"é😀"},
    {"{\"2\": \"dog\", \"0\": [\"n01440764\", \"tench\"]}", "tench||dog"},
    {"{\"id2label\": {\"1\": \"dog\", \"0\": \"cat\"}, \"x\": 1}", "cat|dog"},
    {"{\"label_names\": [\"a\", \"b\"], \"label_descriptions\": {\"b\": \"bee\"}}", "a|bee"},
    {"{0: 'a, b',\n 1: \"it's\", 2: '\\xe9\\\\x',\n}", "a, b|it's|é\\x"},
    {"['cat', 'dog']", "cat|dog"},
};

GST_START_TEST(form)
{
  write_text("labels.txt", forms[__i__][0]);
  assert_names(forms[__i__][1]);
}
GST_END_TEST;

GST_START_TEST(utf16)
{
  write_bytes("labels.txt", "\xff\xfe\xe9\0\r\0\n\0z\0", 10);
  assert_names("é|z");
  write_bytes("labels.txt", "\xfe\xff\0\xe9\0\n\0z", 8);
  assert_names("é|z");
  write_bytes("labels.txt", "a\0\n\0z\0", 6);
  assert_refused("labels.txt:1|UTF-8");
}
GST_END_TEST;

static const char *const faults[][2] = {
    {"", "labels.txt|empty"},
    {"\n \n", "labels.txt|no labels"},
    {"[]", "labels.txt|no labels"},
    {"cat\n\ndog", "labels.txt:2|blank"},
    {"cat\nb\xe4r", "labels.txt:2|UTF-8"},
    {"cat\n\x1b[0m", "labels.txt:2|control"},
    {"0 cat\n1 dog\nbird\n3 fish", "labels.txt:3|id and a name"},
    {"#REF!,cat\n1,dog\n2,bird", "labels.txt:1|id and a name"},
    {"cat,0\ndog,1", "labels.txt|ids after its names"},
    {"name;id\ncat; 1\ndog; 2", "labels.txt|ids after its names"},
    {"0 cat\n1 dog\n1 bird", "labels.txt:3|twice"},
    {"0 cat\n1000000 dog", "labels.txt:2|999999"},
    {"0 cat\n99999999999999999999999 dog", "labels.txt:2|999999"},
    {"[\"cat\",\n\"dog\"\n\"bird\"]", "labels.txt:2|JSON"},
    {"[\"cat\", 2]", "labels.txt|index 1|name"},
    {"{\"cat\": 0}", "labels.txt|\"cat\"|by id"},
    {"{\"-1\": \"cat\"}", "labels.txt|-1"},
    {"{0: 'cat', 1: dog}", "labels.txt|Python"},
};

GST_START_TEST(fault)
{
  write_text("labels.txt", faults[__i__][0]);
  assert_refused(faults[__i__][1]);
}
GST_END_TEST;

GST_START_TEST(limits)
{
  g_autofree char *text = g_strnfill((16 << 20) + 1, 'a');
  write_text("labels.txt", text);
  assert_refused("labels.txt|16 MiB");
  write_bytes("labels.txt", text, HV_MAX_LABEL_BYTES + 1);
  assert_refused("labels.txt:1|4096");
  for (int i = 0; i < HV_MAX_LABELS; i++)
    text[2 * i + 1] = '\n';
  write_bytes("labels.txt", text, 2 * HV_MAX_LABELS + 1);
  assert_refused("labels.txt|1000000 labels");
  write_bytes("labels.txt", memset(text, '[', 100000), 100000);
  assert_refused("labels.txt|JSON");
}
GST_END_TEST;

static const struct {
  const char *text;
  int classes;
  const char *error;
} counts[] = {
    {"a\nb\nc", 2, "labels.txt|3 labels|2 classes|background"},
    {"a\nb\nc", 80, "3 labels|80 classes"},
    {"0 a\n1 b", 80, "2 labels|80 classes"},
    {"1 a\n2 b", 80, "2 labels|80 classes"},
    {"1 euro\n2 euro", 2, "ids up to 2|2 classes|JSON list"},
    {"0 a\n5 b", 5, "ids up to 5|5 classes"},
    {"0 a\n5 b", 8, NULL},
};

GST_START_TEST(count)
{
  write_text("labels.txt", counts[__i__].text);
  g_autoptr(HvLabels) labels = load_labels("labels.txt");
  GError *error = NULL;
  fail_unless(hv_labels_check_count(labels, counts[__i__].classes, &error) == !counts[__i__].error);
  if (counts[__i__].error)
    assert_error(error, counts[__i__].error);
}
GST_END_TEST;

static const struct {
  const char *file, *first, *last;
  int count;
} real[] = {
    {"labels/coco/coco.names", "person", "toothbrush", 80},
    {"labels/coco/frigate-coco-80.txt", "person", "toothbrush", 80},
    {"labels/imagenet/coral-imagenet_labels.txt", "background",
     "toilet tissue, toilet paper, bathroom tissue", 1001},
    {"labels/imagenet/hf-resnet-50.config.json", "tench, Tinca tinca",
     "toilet tissue, toilet paper, bathroom tissue", 1000},
    {"labels/imagenet/imagenet_class_index.json", "tench", "toilet_tissue", 1000},
    {"labels/imagenet/imagenet_classes.txt", "tench", "toilet tissue", 1000},
    {"labels/imagenet/synset.txt", "tench, Tinca tinca",
     "toilet tissue, toilet paper, bathroom tissue", 1000},
};

GST_START_TEST(real_file)
{
  g_autofree char *path = shared_file(real[__i__].file);
  if (!path)
    return;
  g_autoptr(HvLabels) labels = load_labels(path);
  int count = real[__i__].count;
  assert_equals_string(hv_labels_get(labels, 0), real[__i__].first);
  assert_equals_string(hv_labels_get(labels, count - 1), real[__i__].last);
  fail_unless(hv_labels_check_count(labels, count, NULL));
  fail_if(hv_labels_check_count(labels, count - 1, NULL));
  fail_if(hv_labels_check_count(labels, count + 1, NULL));
}
GST_END_TEST;

static Suite *labels_suite(void) {
  TCase *tests;
  Suite *suite = suite_in_scratch_folder("labels", &tests);
  tcase_add_loop_test(tests, form, 0, G_N_ELEMENTS(forms));
  tcase_add_test(tests, utf16);
  tcase_add_loop_test(tests, fault, 0, G_N_ELEMENTS(faults));
  tcase_add_test(tests, limits);
  tcase_add_loop_test(tests, count, 0, G_N_ELEMENTS(counts));
  tcase_add_loop_test(tests, real_file, 0, G_N_ELEMENTS(real));
  return suite;
}

GST_CHECK_MAIN(labels);
