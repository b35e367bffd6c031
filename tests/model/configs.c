/* What .modelinfo files, configs and metadata state, and which of them wins. */
#include <math.h>

#include "outcome.h"

/* JSON is written with single quotes here. */
typedef struct {
  const char *expected; /* as describe() gives it; or "!" and the parts of an error */
  const char *modelinfo, *config, *preprocessor, *onnx;
} Case;

#define TIMM(keys)                                                                                 \
  "{'pretrained_cfg': {'input_size': [3, 160, 192], 'mean': [0.5], 'std': [0.25]" keys "}}"
#define TIMM_NORMALISATION "(v*1/255-0.5,0.5,0.5)/0.25,0.25,0.25"
#define TIMM_DEFAULTS "crop fraction=0.875 bicubic antialiased rgb " TIMM_NORMALISATION
#define LABELLED_TIMM TIMM("}, 'label_names': {'0': 'a', '1': 'b'")
#define COUNTED_TIMM TIMM("}, 'num_classes': 1000, 'more': {")
#define PADDED                                                                                     \
  ", 'size': {'max_height': 480, 'max_width': 480}, 'do_pad': true, 'pad_size': {'height': 480, "  \
  "'width': 480}"
#define PROCESSOR(name, keys) "{'image_processor_type': '" name "ImageProcessor'" keys "}"
#define HALF "(v*1/255-0.5,0.5,0.5)/0.5,0.5,0.5"
#define UNIT "(v*1/255-0,0,0)/1,1,1"
#define YOLO(task) CLASSIFIER "meta names {0: 'cat', 1: 'dog'}\nmeta task " task "\n"

/* clang-format off */
static const Case cases[] = {
    {"(v*1/1-0,0,0)/1,1,1", .modelinfo = "[x]\nranges=0.0,255.0"},
    {"(v*1/127.5-1,1,1)/1,1,1", .modelinfo = "[x]\r\nranges=-1, 1;\r\nunknown=1\r\n"},
    {"(v*1/1-0,0,0)/1,1,1", .modelinfo = "[x]\rranges=0,255\r"},
    {"(v*1/255-0,0.5,-1)/1,0.5,0.25", .modelinfo = "[x]\nranges=0,1;-1,1;4,8"},
    {"(v*1/255-0.1,0.2,0.3)/1,1,1", .modelinfo = "[x]\nmean=0.1,0.2,0.3"},
    {"64x32 crop fraction=0.9 pad=0 nearest aliased bgr (v*1/2-0,0,0)/3,3,3 sigmoid",
     .modelinfo = "[x]\nwidth=64\nheight=32\nfit=crop\ncrop-fraction=0.9\npad=0\nfilter=nearest\n"
                  "antialias=false\nchannels=bgr\nscale=1/2\nstd=3\n[y]\nactivation=sigmoid"},
    {"none", .modelinfo = "[y]\nid=classification-generic-softmaxed-out"},
    {"none", .modelinfo = "[y]\nid=classification-generic-out",
     .onnx = "input x 1 1,4\noutput y 1 1,4\nnode Softmax x y"},
    {UNIT, .modelinfo = "[renamed]\ndir=input\ndims=-1,3,-1,-1\nranges=0,1"},
    {"!m.onnx.modelinfo|[input]|[x], [y]", .modelinfo = "[input]\nranges=0,1"},
    {"!m.onnx.modelinfo|fit=fill|letterbox-top-left", .modelinfo = "[x]\nfit=fill"},
    {"!crop_fraction|as crop-fraction", .modelinfo = "[x]\ncrop_fraction=0.9"},
    {"!channel=bgr|as channels", .modelinfo = "[x]\nchannel=bgr"},
    {"!stddev=2|as std", .modelinfo = "[x]\nmean=0\nstddev=2"},
    {"!anti_alias|as antialias", .modelinfo = "[x]\nanti_alias=false"},
    {"!fitler|as filter", .modelinfo = "[x]\nfitler=nearest"},
    {"!mean|input's section", .modelinfo = "[modelinfo]\nmean=0.5"},
    {"!crop-fraction=87.5", .modelinfo = "[x]\ncrop-fraction=87.5"},
    {"!mean=0,5", .modelinfo = "[x]\nmean=0,5"},
    {"!scale=nan", .modelinfo = "[x]\nscale=nan"},
    {"!std=1,0,1", .modelinfo = "[x]\nstd=1,0,1"},
    {"!ranges=1,1", .modelinfo = "[x]\nranges=1,1"},
    {"!ranges|not both", .modelinfo = "[x]\nranges=0,1\nmean=0"},
    {"!ranges|filled in", .modelinfo = "[x]\nranges=PLACEHOLDER-RANGES"},
    {"!width=64|height", .modelinfo = "[x]\nwidth=64"},
    {"!layout=packed", .modelinfo = "[x]\nlayout=packed"},
    {"!dims=1,5|[?,4]", .modelinfo = "[y]\ndims=1,5"},
    {"!type=uint8|float32", .modelinfo = "[x]\ntype=uint8"},
    {"!version=2.0", .modelinfo = "[modelinfo]\nversion=2.0"},
    {"!labels|absent.txt", .modelinfo = "[modelinfo]\nlabels=absent.txt"},
    {"!m.onnx.modelinfo", .modelinfo = "ranges=0,1"},

    {"192x160 crop fraction=0.95 bilinear antialiased rgb " TIMM_NORMALISATION,
     .config = TIMM(", 'crop_pct': 0.95, 'interpolation': 'bilinear'")},
    {"192x160 stretch bicubic antialiased rgb " TIMM_NORMALISATION,
     .config = TIMM(", 'crop_pct': 1.0, 'crop_mode': 'squash'")},
    {"192x160 letterbox pad=128 bicubic antialiased rgb " TIMM_NORMALISATION,
     .config = TIMM(", 'crop_pct': 1, 'crop_mode': 'border'")},
    {"28x28 crop fraction=1 bicubic antialiased gray 'one'", .onnx = "input x 1 1,1,28,28\noutput y 1 1,2",
     .config = "{'architecture': 'a', 'input_size': [1, 28, 28], 'crop_pct': 1, 'label_names': ['one']}"},
    {"!config.json|interpolation|lanczos|[x] in m.onnx.modelinfo", .config = TIMM(", 'interpolation': 'lanczos'")},
    {"!config.json|crop_mode|squash", .config = TIMM(", 'crop_pct': 0.9, 'crop_mode': 'squash'")},
    {"!config.json|crop_pct|a number", .config = TIMM(", 'crop_pct': '0.9'")},
    {"!config.json|std", .config = "{'pretrained_cfg': {'mean': 0, 'std': [1, 0, 1]}}"},
    {"!config.json|input_size|16384", .config = "{'pretrained_cfg': {'input_size': [3, 1e9, 1]}}"},
    {"!config.json:1|JSON", .config = "{'pretrained_cfg': {"},
    {"192x160 crop fraction=0.875 nearest rgb " UNIT, .modelinfo = "[x]\nfilter=nearest\nscale=1/255",
     .config = TIMM(", 'interpolation': 'lanczos'")},
    {"!config.json|crop_mode|mean", .config = "{'pretrained_cfg': {'crop_pct': 1, 'crop_mode': 'border', 'mean': [1.5]}}"},
    /* Another model's config; and its own, with another size or other outputs. */
    {UNIT, .modelinfo = "[x]\nranges=0,1", .config = LABELLED_TIMM, .onnx = "input x 1 1,3,416,416\noutput y 1 1,3549,85"},
    {UNIT, .modelinfo = "[x]\nranges=0,1", .config = COUNTED_TIMM, .onnx = "input x 1 1,3,416,416\noutput y 1 1,3549,85"},
    {"192x160 " TIMM_DEFAULTS, .config = COUNTED_TIMM, .onnx = "input x 1 1,3,288,288\noutput y 1 1,1000"},
    {"192x160 " TIMM_DEFAULTS " 'a'", .config = LABELLED_TIMM, .onnx = "input x 1 1,3,288,288\noutput y 1 1,2"},
    {"192x160 " TIMM_DEFAULTS " 'a'", .config = LABELLED_TIMM, .onnx = "input x 1 1,3,160,192\noutput y 1 1,512"},
    {"", .config = "{'mean': 3, 'size': 'large', 'labels': ['a'], 'input_size': 4}"},
    {"", .config = "[1]"},
    {"", .config = "port = 80"},

    {"224x224 crop fraction=0.875 bicubic antialiased rgb " HALF,
     .preprocessor = "{'feature_extractor_type': 'ConvNextFeatureExtractor', 'size': 224, 'resample': 3}"},
    {"384x384 stretch bicubic antialiased rgb " HALF,
     .preprocessor = PROCESSOR("ConvNext", ", 'size': {'shortest_edge': 384}, 'crop_pct': 0.875")},
    {"96x96 stretch bilinear antialiased rgb " HALF " sigmoid 'cat'", .preprocessor = "{'size': 96}",
     .config = "{'model_type': 'vit', 'id2label': {'0': 'cat'}, 'problem_type': 'multi_label_classification'}"},
    {"224x224 crop fraction=0.875 bicubic antialiased rgb (v*1/1-0,0,0)/1,1,1",
     .preprocessor = PROCESSOR("Bit", ", 'size': {'shortest_edge': 256}, 'do_rescale': false, 'do_normalize': false")},
    {"256x256 crop fraction=0.888889 bicubic antialiased bgr " UNIT,
     .preprocessor = PROCESSOR("MobileViT", ", 'size': 288")},
    {"346x346 stretch bicubic antialiased rgb (v*1/255-0.5,0.5,0.5)/0.25,0.25,0.25",
     .preprocessor = PROCESSOR("EfficientNet", "")},
    {"640x640 stretch bilinear antialiased rgb " UNIT " sigmoid",
     .preprocessor = PROCESSOR("RTDetr", ""), .config = "{'model_type': 'rt_detr'}"},
    {"bilinear antialiased rgb (v*1/255-0.485,0.456,0.406)/0.229,0.224,0.225",
     .preprocessor = PROCESSOR("Detr", ", 'size': {'shortest_edge': 800, 'longest_edge': 1333}")},
    {"!preprocessor_config.json|pad_size|Choose a fit", .preprocessor = PROCESSOR("RTDetr", PADDED)},
    {"480x480 letterbox-top-left pad=0 bilinear antialiased rgb " UNIT,
     .preprocessor = PROCESSOR("RTDetr", PADDED), .modelinfo = "[x]\nfit=letterbox-top-left\npad=0"},
    {"64x32 stretch rgb", .preprocessor = PROCESSOR("Novel", ", 'size': {'height': 32, 'width': 64}")},
    {"!preprocessor_config.json|crop_pct", .preprocessor = PROCESSOR("Novel", ", 'size': 64, 'crop_pct': 0.9")},
    {"!preprocessor_config.json|crop_size|stretch", .preprocessor = PROCESSOR("DeiT", "")},
    {"!preprocessor_config.json|resample|lanczos", .preprocessor = PROCESSOR("ViT", ", 'resample': 1")},
    {"!preprocessor_config.json|image_mean", .preprocessor = PROCESSOR("ViT", ", 'image_mean': [0, 1]")},
    {"!preprocessor_config.json|size", .preprocessor = PROCESSOR("ViT", ", 'size': -4")},
    {"!preprocessor_config.json|JSON", .preprocessor = "{"},
    {"", .preprocessor = "{'feature_extractor_type': 'Wav2Vec2FeatureExtractor', 'do_normalize': false}"},

    {"640x480 letterbox pad=114 bilinear aliased rgb " UNIT " none 'cat'",
     .onnx = YOLO("detect") "meta imgsz [480, 640]", .config = TIMM(", 'interpolation': 'lanczos'")},
    {"stretch bilinear aliased rgb " UNIT " none 'cat'", .onnx = YOLO("detect") "meta head RTDETRDecoder"},
    {"224x224 crop fraction=1 bilinear antialiased rgb " UNIT " 'cat'", .onnx = YOLO("classify") "meta imgsz [224, 224]"},
    {"stretch pad=114 bilinear aliased rgb " UNIT " none 'cat'", .onnx = YOLO("pose"), .modelinfo = "[x]\nfit=stretch"},
    {"'cat'", .onnx = CLASSIFIER "meta stride 32\nmeta names ['cat']"},
    {"!m.onnx|imgsz", .onnx = YOLO("detect") "meta imgsz [a]"},
    {"!m.onnx|names", .onnx = CLASSIFIER "meta stride 32\nmeta names {0: 'cat'"},
};
/* clang-format on */

/* All that is stated; the first output's activation unless it is softmax; the first label. */
static char *describe(const HvModel *model) {
  const HvPreprocess *p = &model->preprocess;
  GString *text = g_string_new(NULL);
#define SAY(condition, ...) ((condition) ? g_string_append_printf(text, " " __VA_ARGS__) : (void)0)
  SAY(model->width, "%dx%d", model->width, model->height);
  SAY(p->stated & HV_STATED_FIT, "%s",
      (const char *[]){"stretch", "letterbox", "letterbox-top-left", "crop"}[p->fit]);
  SAY(p->stated & HV_STATED_CROP_FRACTION, "fraction=%g", p->crop_fraction);
  SAY(p->stated & HV_STATED_PAD, "pad=%g", p->pad);
  SAY(p->stated & HV_STATED_FILTER, "%s",
      (const char *[]){"bilinear", "bicubic", "nearest"}[p->filter]);
  SAY(p->stated & HV_STATED_ANTIALIAS, "%s", p->antialias ? "antialiased" : "aliased");
  SAY(p->stated & HV_STATED_CHANNELS, "%s", (const char *[]){"rgb", "bgr", "gray"}[p->channels]);
  SAY(p->stated & HV_STATED_NORMALISATION, "(v*1/%g-%g,%g,%g)/%g,%g,%g", 1 / p->scale, p->mean[0],
      p->mean[1], p->mean[2], p->std[0], p->std[1], p->std[2]);
  SAY(model->outputs[0].activation == HV_ACTIVATION_SIGMOID, "sigmoid");
  SAY(model->outputs[0].activation == HV_ACTIVATION_NONE, "none");
  SAY(model->labels, "'%s'", hv_labels_get(model->labels, 0));
  return g_strchug(g_string_free_and_steal(text));
}

static void write_json(const char *path, const char *text) {
  g_autofree char *json = g_strdup(text);
  if (json)
    write_text(path, g_strdelimit(json, "'", '"'));
}

GST_START_TEST(statement)
{
  const Case *c = &cases[__i__];
  write_onnx("m.onnx", c->onnx ? c->onnx : CLASSIFIER);
  if (c->modelinfo)
    write_text("m.onnx.modelinfo", c->modelinfo);
  write_json("config.json", c->config);
  write_json("preprocessor_config.json", c->preprocessor);
  if (*c->expected == '!') {
    assert_model_refused("m.onnx", c->expected + 1);
    return;
  }
  g_autoptr(HvModel) model = load_model("m.onnx");
  g_autofree char *text = describe(model);
  assert_equals_string(text, c->expected);
}
GST_END_TEST;

GST_START_TEST(modelinfo_names_ports_and_labels)
{
  write_onnx("a/m.onnx", "input x 1 1,3,8,3\noutput y 1 1,84,10");
  write_text("a/m.modelinfo", "not read");
  write_text("a/m.onnx.modelinfo",
             "[modelinfo]\nversion=1.0\ngroup-id=group\nlabels=names.txt\n[x]\nlayout=packed\n"
             "[y]\nid=yolo-v8-out\ntype=float32\ndims=1,84,10\ndir=output\ndims-order=col-major");
  write_text("a/names.txt", "cat");
  write_json("a/config.json", "{'id2label': {'0': 'dog'}}");
  g_autoptr(HvModel) model = load_model("a/m.onnx");
  assert_equals_string(model->group_id, "group");
  assert_equals_string(model->outputs[0].id, "yolo-v8-out");
  fail_unless(model->outputs[0].column_major);
  assert_equals_int(model->input.shape.layout, HV_LAYOUT_PACKED);
  assert_equals_string(hv_labels_get(model->labels, 0), "cat");
}
GST_END_TEST;

GST_START_TEST(only_an_onnx_folder_looks_above)
{
  const char *open = "input x 1 batch_size,num_channels,height,width\noutput y 1 batch_size,4";
  write_onnx("onnx/m.onnx", open);
  write_onnx("other/m.onnx", open);
  write_json("preprocessor_config.json", PROCESSOR("ViT", ""));
  g_autoptr(HvModel) inside = load_model("onnx/m.onnx"), other = load_model("other/m.onnx");
  assert_equals_int(inside->width, 224);
  assert_equals_int(inside->input.shape.dims[1], 3);
  assert_equals_int(other->preprocess.stated, 0);
  assert_equals_int(other->input.shape.dims[1], HV_DIM_FREE);
}
GST_END_TEST;

GST_START_TEST(crop_fraction_gives_back_the_shortest_edge)
{
  write_onnx("m.onnx", CLASSIFIER);
  for (int edge = 224; edge < 520; edge++) {
    g_autofree char *json = g_strdup_printf(PROCESSOR("CLIP", ", 'size': %d"), edge);
    write_json("preprocessor_config.json", json);
    g_autoptr(HvModel) model = load_model("m.onnx");
    assert_equals_int(floor(224 / model->preprocess.crop_fraction), edge);
  }
}
GST_END_TEST;

static Suite *configs_suite(void) {
  TCase *tests;
  Suite *suite = suite_in_scratch_folder("configs", &tests);
  tcase_add_loop_test(tests, statement, 0, G_N_ELEMENTS(cases));
  tcase_add_test(tests, modelinfo_names_ports_and_labels);
  tcase_add_test(tests, only_an_onnx_folder_looks_above);
  tcase_add_test(tests, crop_fraction_gives_back_the_shortest_edge);
  return suite;
}

GST_CHECK_MAIN(configs);
