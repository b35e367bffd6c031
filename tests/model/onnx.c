/* Signatures and activations, and files that are no usable model. */
#include <sys/stat.h>
#include <unistd.h>

#include "outcome.h"

static void assert_shape(const HvModelPort *port, const char *expected) {
  HvShapeText text = hv_shape_text(&port->shape);
  assert_equals_string(text.text, expected);
}

GST_START_TEST(signature)
{
  write_onnx("m.onnx", "input w 1 8,8\nweight w\ninput x 10 batch,3,?,-1\n"
                       "output a 7 batch,1000,1,1\noutput b 9 unranked\noutput c 16 ");
  g_autoptr(HvModel) model = load_model("m.onnx");
  assert_equals_string(model->input.name, "x");
  assert_shape(&model->input, "float16 [?,3,?,?]");
  assert_equals_string(model->input.dim_names[0], "batch");
  fail_if(model->input.dim_names[1] || model->input.dim_names[2]);
  assert_equals_int(model->n_outputs, 3);
  assert_shape(&model->outputs[0], "int64 [?,1000,1,1]");
  fail_if(model->outputs[1].ranked);
  fail_unless(model->outputs[2].ranked);
  assert_shape(&model->outputs[2], "bfloat16 []");
  fail_if(model->preprocess.stated || model->labels || model->width || model->group_id);
}
GST_END_TEST;

static const struct {
  const char *dims;
  HvLayout layout;
} layouts[] = {
    {"1,3,224,224", HV_LAYOUT_PLANAR},
    {"n,h,w,3", HV_LAYOUT_PACKED},
    {"1,28,28", HV_LAYOUT_PLANAR},
    {"1,3,8,3", HV_LAYOUT_UNKNOWN},
    {"1,1000", HV_LAYOUT_UNKNOWN},
    {"a,b,d,e", HV_LAYOUT_UNKNOWN},
    {"n,num_channels,h,w", HV_LAYOUT_PLANAR},
};

GST_START_TEST(layout)
{
  g_autofree char *text = g_strdup_printf("input x 1 %s\noutput y 1 1,4", layouts[__i__].dims);
  write_onnx("m.onnx", text);
  g_autoptr(HvModel) model = load_model("m.onnx");
  assert_equals_int(model->input.shape.layout, layouts[__i__].layout);
}
GST_END_TEST;

static const struct {
  const char *nodes;
  HvActivation activation;
} endings[] = {
    {"node Gemm x y", HV_ACTIVATION_SOFTMAX},
    {"node Softmax x y", HV_ACTIVATION_NONE},
    {"node Sigmoid x a\nnode Cast a b\nnode Flatten b y", HV_ACTIVATION_NONE},
    {"node Softmax x a\nnode QuantizeLinear a,s b\nnode DequantizeLinear b,s y",
     HV_ACTIVATION_NONE},
    {"node LogSoftmax x a\nnode Identity a y", HV_ACTIVATION_SOFTMAX},
    {"node LogSoftmax x a\nnode Exp a y", HV_ACTIVATION_NONE},
    {"node Exp x a\nnode ReduceSum a b\nnode Div a,b y", HV_ACTIVATION_NONE},
    {"node Softmax x a\nnode Log a y", HV_ACTIVATION_SOFTMAX},
    {"node Softmax x a\nnode MatMul a,w y", HV_ACTIVATION_SOFTMAX},
    {"node Sigmoid x a\nnode Mul a,x y", HV_ACTIVATION_SOFTMAX},
    {"node Softmax x a\nnode Reshape x,a y", HV_ACTIVATION_SOFTMAX},
    {"node Sigmoid x a\nnode Concat x,a y", HV_ACTIVATION_NONE},
    {"node Identity y a\nnode Identity a y", HV_ACTIVATION_SOFTMAX},
};

GST_START_TEST(activation)
{
  g_autofree char *text =
      g_strconcat("input x 1 1,4\noutput y 1 1,4\n", endings[__i__].nodes, NULL);
  write_onnx("m.onnx", text);
  g_autoptr(HvModel) model = load_model("m.onnx");
  assert_equals_int(model->outputs[0].activation, endings[__i__].activation);
}
GST_END_TEST;

GST_START_TEST(single_logit_takes_a_sigmoid)
{
  write_onnx("m.onnx", "input x 1 1,4\noutput y 1 n,1\noutput z 1 n,1\nnode Sigmoid y z");
  g_autoptr(HvModel) model = load_model("m.onnx");
  assert_equals_int(model->outputs[0].activation, HV_ACTIVATION_SIGMOID);
  assert_equals_int(model->outputs[1].activation, HV_ACTIVATION_NONE);
}
GST_END_TEST;

static const char *const unusable[][2] = {
    {"input pixels 1 1\ninput mask 7 1\noutput y 1 1", "m.onnx|2 inputs|'pixels', 'mask'"},
    {"input w 1 1\nweight w\noutput y 1 1", "m.onnx|0 inputs"},
    {"input x 1 1", "m.onnx|no outputs"},
    {"input x 1 unranked\noutput y 1 1", "m.onnx|'x'|no shape"},
    {"input x 8 1\noutput y 1 1", "m.onnx|'x'|string"},
    {"input x 1 1\noutput y 17 1", "m.onnx|'y'|float8e4m3fn"},
    {"input x 1 1\noutput y 99 1", "m.onnx|'y'|99"},
    {"input x 1 1\noutput y sequence 1", "m.onnx|'y'|sequence"},
    {"input x 1 1,1,1,1,1,1,1,1,1\noutput y 1 1", "m.onnx|8 dimensions"},
    {"input x 1 4000000000,4000000000,4000000000\noutput y 1 1", "m.onnx|limit"},
    {CLASSIFIER "weight w m.data", "m.onnx|m.data"},
    {CLASSIFIER "weight w ../m.data", "m.onnx|outside"},
};

GST_START_TEST(unusable_graph)
{
  write_onnx("m.onnx", unusable[__i__][0]);
  assert_model_refused("m.onnx", unusable[__i__][1]);
}
GST_END_TEST;

static const char *const foreign[][2] = {
    {"", "m.onnx|empty"},
    {"version https://git-lfs.github.com/spec/v1\nsize 1\n", "m.onnx|git lfs pull"},
    {"<!DOCTYPE html>", "m.onnx|not an ONNX model|web page"},
    {"PK\3\4", "m.onnx|not an ONNX model|zip"},
    {"hi", "m.onnx|not an ONNX model"},
};

GST_START_TEST(foreign_file)
{
  write_text("m.onnx", foreign[__i__][0]);
  assert_model_refused("m.onnx", foreign[__i__][1]);
}
GST_END_TEST;

GST_START_TEST(no_file)
{
  assert_model_refused(NULL, "set model");
  assert_model_refused("absent.onnx", "absent.onnx|No such file");
  write_text("folder/file", "");
  assert_model_refused("folder", "folder|directory");
}
GST_END_TEST;

static const char *const read_files[] = {
    "m.onnx", "m.data", "m.modelinfo", "labels.txt", "preprocessor_config.json", "config.json"};

/* Reading any of these would take minutes, or never end. */
GST_START_TEST(endless_or_huge_file)
{
  const char *path = read_files[__i__];
  write_onnx("m.onnx", CLASSIFIER "weight w m.data");
  write_text("m.data", "0");
  write_text("m.modelinfo", "[modelinfo]\nlabels=labels.txt");
  write_text("labels.txt", "cat");
  write_text("preprocessor_config.json", "{}");
  write_text("config.json", "{}");
  hv_model_unref(load_model("m.onnx"));
  fail_if(truncate(path, G_GINT64_CONSTANT(1) << 40));
  assert_model_refused("m.onnx", "past|limit of|iB");
  g_autofree char *irregular = g_strconcat(path, "|not a regular file", NULL);
  fail_if(unlink(path) || mkfifo(path, 0600));
  assert_model_refused("m.onnx", irregular);
  fail_if(unlink(path) || symlink("/dev/zero", path));
  assert_model_refused("m.onnx", irregular);
}
GST_END_TEST;

GST_START_TEST(damage_anywhere)
{
  g_autoptr(GBytes) bytes = build_onnx(CLASSIFIER "weight w\nmeta names {0: 'a'}\nmeta stride 8");
  gsize size;
  const guint8 *data = g_bytes_get_data(bytes, &size);
  for (gsize at = 1; at < size; at++) {
    write_bytes("m.onnx", data, at);
    assert_model_refused("m.onnx", "m.onnx|truncated");
    for (guint bit = 0; bit < 8; bit++) {
      g_autofree guint8 *copy = g_memdup2(data, size);
      copy[at] ^= 1 << bit;
      write_bytes("m.onnx", copy, size);
      g_autoptr(GError) error = NULL;
      g_autoptr(HvModel) model = hv_model_load("m.onnx", &error);
      fail_unless(!model != !error);
    }
  }
}
GST_END_TEST;

static const struct {
  const char *file, *input, *output;
  HvActivation activation;
} real[] = {
    {"models/shufflenet-v2-int8/shufflenet-v2-12-int8.onnx", "float32 [1,3,224,224]",
     "float32 [1,1000]", HV_ACTIVATION_SOFTMAX},
    {"models/sinet-portrait/SINet_Softmax.onnx", "float32 [1,3,320,320]", "float32 [1,2,320,320]",
     HV_ACTIVATION_NONE},
    {"models/yolox-nano/yolox_nano.onnx", "float32 [1,3,416,416]", "float32 [1,3549,85]",
     HV_ACTIVATION_NONE},
};

GST_START_TEST(real_model)
{
  g_autofree char *path = shared_file(real[__i__].file);
  if (!path)
    return;
  g_autoptr(HvModel) model = load_model(path);
  assert_shape(&model->input, real[__i__].input);
  assert_shape(&model->outputs[0], real[__i__].output);
  assert_equals_int(model->outputs[0].activation, real[__i__].activation);
}
GST_END_TEST;

static Suite *onnx_suite(void) {
  TCase *tests;
  Suite *suite = suite_in_scratch_folder("onnx", &tests);
  tcase_add_test(tests, signature);
  tcase_add_loop_test(tests, layout, 0, G_N_ELEMENTS(layouts));
  tcase_add_loop_test(tests, activation, 0, G_N_ELEMENTS(endings));
  tcase_add_test(tests, single_logit_takes_a_sigmoid);
  tcase_add_loop_test(tests, unusable_graph, 0, G_N_ELEMENTS(unusable));
  tcase_add_loop_test(tests, foreign_file, 0, G_N_ELEMENTS(foreign));
  tcase_add_test(tests, no_file);
  tcase_add_loop_test(tests, endless_or_huge_file, 0, G_N_ELEMENTS(read_files));
  tcase_add_test(tests, damage_anywhere);
  tcase_add_loop_test(tests, real_model, 0, G_N_ELEMENTS(real));
  return suite;
}

GST_CHECK_MAIN(onnx);
