/* libFuzzer's target for the readers of files. It works in the current folder, where HV_FUZZ names
 * the file that each input becomes, and first writes that file's seeds into corpus/. */
#include <cairo.h>
#include <glib/gstdio.h>

#include "events/address.h"
#include "fixture.h"
#include "model/model.h"
#include "motion/mask.h"

#define TIMM                                                                                       \
  "{\"label_names\": [\"n1\", \"n2\"], \"label_descriptions\": {\"n1\": \"cat\"}, "                \
  "\"pretrained_cfg\": {\"input_size\": [3, 224, 224], \"interpolation\": \"bicubic\", "           \
  "\"crop_pct\": 1.0, \"crop_mode\": \"border\", \"mean\": [0.5, 0.5, 0.5], \"std\": [0.2]}}"

static const struct {
  const char *file, *text; /* of an ONNX file, its description */
} seeds[] = {
    {"labels.txt", "\xef\xbb\xbftench, Tinca tinca\r\n7 Up\r\n\r\n"},
    {"labels.txt", "# classes\nid,name\n0,\"a \"\"b\"\"\",,\n\"1\";c\n3.0\td\n4. e\n9: f\n"},
    {"labels.txt", "n01440764 tench\nn01443537 goldfish"},
    {"labels.txt", "[\"cat\", null, \"d\\u00f6g\"]"},
    {"labels.txt", "{\"0\": [\"n01440764\", \"tench\"], \"2\": \"b\"}"},
    {"labels.txt", "{0: 'cat', 1: \"d\\xf6g's\\\\\",}"},
    {"labels.txt", "['cat', 'dog']"},
    {"labels.txt", "\xff\xfe\x2b\x73\x17\x53"},
    {"labels.txt", TIMM},
    {"m.modelinfo", "[modelinfo]\nversion=1.0\ngroup-id=g\nlabels=m.onnx\n"},
    {"m.modelinfo", "[x]\nfit=crop\ncrop-fraction=0.875\npad=114\nfilter=bicubic\nantialias=true\n"
                    "channels=gray\nscale=1/255\nmean=0.4,0.4,0.4\nstd=0.2\nwidth=8\nheight=8\n"
                    "layout=planar\n[y]\nactivation=sigmoid\nid=a\ndims-order=col-major\n"},
    {"m.modelinfo", "[in]\ndir=input\ntype=float32\ndims=-1,3,8,8\nranges=0,1;-1,1;0,255;\n"},
    {"config.json", TIMM},
    {"config.json", "{\"architecture\": \"a\", \"input_size\": [1, 8, 8], \"crop_pct\": 0.9}"},
    {"config.json", "{\"model_type\": \"rt_detr\", \"problem_type\": \"regression\", "
                    "\"num_channels\": 1, \"id2label\": {\"0\": \"cat\"}}"},
    {"preprocessor_config.json",
     "{\"image_processor_type\": \"ConvNextImageProcessor\", \"size\": {\"shortest_edge\": 224}, "
     "\"crop_pct\": 0.875, \"resample\": 3, \"rescale_factor\": 0.004, \"image_mean\": [0, 1, 0], "
     "\"image_std\": 0.5, \"do_normalize\": true, \"do_rescale\": true, \"do_resize\": true}"},
    {"preprocessor_config.json",
     "{\"feature_extractor_type\": \"LevitFeatureExtractor\", \"size\": 256, \"do_pad\": true, "
     "\"crop_size\": [224, 224], \"do_center_crop\": true, \"keep_aspect_ratio\": false, "
     "\"resample\": \"box\", \"rescale_offset\": true, \"do_flip_channel_order\": true}"},
    {"location", "mqtts://ann:p%2Fss@[::1]:8883/cameras/yard%20%231"},
    {"location", "mqtt://broker/a/+/b"},
    {"mask.png", ""},
    {"m.onnx", CLASSIFIER "weight w\nweight v m.onnx\nconstant c ./m.onnx"},
    {"m.onnx", "input x 2 ?,h,w,channels\noutput y 10 n,1\noutput z 1 unranked\nnode Exp x e\n"
               "node Div e,x d\nnode Concat x,d y\nnode LogSoftmax x l\nnode Reshape l z"},
    {"m.onnx", CLASSIFIER "meta author Ultralytics\nmeta task detect\nmeta imgsz [640, 480]\n"
                          "meta channels 3\nmeta names {0: 'person', 1: 'car'}"},
};

static const char *file;

static void store(const char *path, const void *data, gsize size) {
  g_unlink(path); /* overwriting would wait for the disk */
  g_assert_true(
      g_file_set_contents_full(path, data, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

static void store_onnx(const char *path, const char *description) {
  g_autoptr(GBytes) bytes = build_onnx(description);
  store(path, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

static void store_mask(const char *path) {
  cairo_surface_t *image = cairo_image_surface_create(CAIRO_FORMAT_ARGB32, 4, 3);
  cairo_image_surface_get_data(image)[3] = 255;
  cairo_surface_mark_dirty(image);
  g_assert_true(cairo_surface_write_to_png(image, path) == CAIRO_STATUS_SUCCESS);
  cairo_surface_destroy(image);
}

int LLVMFuzzerInitialize(G_GNUC_UNUSED int *argc, G_GNUC_UNUSED char ***argv) {
  g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
  g_setenv("GST_REGISTRY_DISABLE", "yes", TRUE);
  gst_init(NULL, NULL);
  file = g_getenv("HV_FUZZ");
  store_onnx("m.onnx", CLASSIFIER);
  for (guint i = 0; i < G_N_ELEMENTS(seeds); i++) {
    g_autofree char *path = g_strdup_printf("corpus/seed-%u", i);
    if (!g_str_equal(seeds[i].file, file))
      continue;
    if (g_str_has_suffix(file, ".onnx"))
      store_onnx(path, seeds[i].text);
    else if (g_str_has_suffix(file, ".png"))
      store_mask(path);
    else
      store(path, seeds[i].text, strlen(seeds[i].text));
  }
  return 0;
}

static gboolean read_labels(GError **error) {
  g_autoptr(HvLabels) labels = hv_labels_load(file, error);
  if (!labels)
    return FALSE;
  for (int i = 0; i < 16; i++)
    g_assert_true(g_utf8_validate(hv_labels_get(labels, i) ?: "", -1, NULL));
  return hv_labels_check_count(labels, 2, error);
}

static gboolean read_model(GError **error) {
  g_autoptr(HvModel) model = hv_model_load("m.onnx", error);
  if (!model)
    return FALSE;
  g_assert_true(model->width >= 0 && model->width <= HV_MAX_MODEL_SIDE);
  g_assert_true(model->height >= 0 && model->height <= HV_MAX_MODEL_SIDE);
  g_assert_true(model->preprocess.crop_fraction > 0 && model->preprocess.crop_fraction <= 1);
  g_assert_true(model->preprocess.pad >= 0 && model->preprocess.pad <= 255);
  return TRUE;
}

static gboolean read_mask(GError **error) {
  g_autofree HvMotionMask *mask = hv_motion_mask_read(file, error);
  g_assert_true(!mask || (mask->width > 0 && mask->width <= HV_MAX_MASK_SIDE));
  return mask != NULL;
}

/* A property's text, which is UTF-8. */
static gboolean read_location(const guint8 *data, size_t size, GError **error) {
  g_autofree char *location = g_utf8_make_valid((const char *)data, (gssize)size);
  g_auto(HvAddress) address = {0};
  g_free(hv_location_without_credentials(location));
  if (!hv_address_parse(&address, location, error) || !hv_address_check(&address, error))
    return FALSE;
  g_assert_true(!strpbrk(address.topic, "+#") && g_utf8_validate(address.topic, -1, NULL));
  return TRUE;
}

/* Any input gives either a result within its bounds, or an error that can be shown. */
int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
  store(file, data, size);
  g_autoptr(GError) error = NULL;
  gboolean ok = g_str_equal(file, "labels.txt") ? read_labels(&error)
                : g_str_equal(file, "mask.png") ? read_mask(&error)
                : g_str_equal(file, "location") ? read_location(data, size, &error)
                                                : read_model(&error);
  g_assert_true(ok ? !error : error && g_utf8_validate(error->message, -1, NULL));
  return 0;
}
