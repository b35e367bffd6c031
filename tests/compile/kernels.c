/* Compiles every kernel with the real hiprtc and NVRTC, which need no GPU, and fails on a warning
 * or on any use of the slow memory that stands in for registers. */
#include <gio/gio.h>

#include "device/compiler.h"
#include "video/format.h"

#define SOURCES "/hip"

typedef struct {
  const char *file, *defines;
  GstVideoFormat format; /* for the kernels that read frames */
} Specialisation;

/* Narrow types put the most elements into a thread, and wide ones the most bits. */
static const Specialisation specialisations[] = {
    {"argmax.hip", "TYPE=HV_UINT8 WIDE=0 INDEX_SIZE=8 REVERSED=0 LAST_WINS=1", 0},
    {"argmax.hip", "TYPE=HV_FLOAT16 WIDE=0 INDEX_SIZE=1 REVERSED=1 LAST_WINS=0", 0},
    {"argmax.hip", "TYPE=HV_FLOAT64 WIDE=1 INDEX_SIZE=4 REVERSED=0 LAST_WINS=0", 0},
    {"brightness.hip", "TYPE=HV_UINT8 SHIFT=0", 0},
    {"brightness.hip", "TYPE=HV_UINT16 SHIFT=6", 0},
    {"brightness.hip", "TYPE=HV_FLOAT16 SHIFT=0", 0},
    {"classify.hip", "TYPE=HV_FLOAT16", 0},
    {"classify.hip", "TYPE=HV_INT64", 0},
    {"convert.hip", "TYPE=HV_FLOAT16 CHANNELS=3 FILTER=HV_FILTER_BILINEAR ANTIALIAS=1 FRAMES=1",
     GST_VIDEO_FORMAT_NV12},
    {"convert.hip", "TYPE=HV_FLOAT32 CHANNELS=3 FILTER=HV_FILTER_BICUBIC ANTIALIAS=1 FRAMES=64",
     GST_VIDEO_FORMAT_I420},
    {"convert.hip", "TYPE=HV_BFLOAT16 CHANNELS=3 FILTER=HV_FILTER_BICUBIC ANTIALIAS=0 FRAMES=64",
     GST_VIDEO_FORMAT_P010_10LE},
    {"convert.hip", "TYPE=HV_UINT8 CHANNELS=1 FILTER=HV_FILTER_BILINEAR ANTIALIAS=1 FRAMES=1",
     GST_VIDEO_FORMAT_RGB},
    {"convert.hip",
     "TYPE=HV_FLOAT16 CHANNELS=3 FILTER=HV_FILTER_BILINEAR ANTIALIAS=1 FRAMES=1 REGIONS=1",
     GST_VIDEO_FORMAT_NV12},
    {"convert.hip",
     "TYPE=HV_UINT8 CHANNELS=3 FILTER=HV_FILTER_BICUBIC ANTIALIAS=0 FRAMES=1 REGIONS=1",
     GST_VIDEO_FORMAT_P010_10LE},
    {"convert.hip", "TYPE=HV_FLOAT16 CHANNELS=3 FILTER=HV_FILTER_BILINEAR ANTIALIAS=0 FRAMES=1",
     GST_VIDEO_FORMAT_I420},
    {"copy.hip", "", 0},
    {"detect.hip", "TYPE=HV_FLOAT32 ACROSS=1 RUN=4", 0},
    {"detect.hip", "TYPE=HV_FLOAT16 ACROSS=1 RUN=8", 0},
    {"detect.hip", "TYPE=HV_FLOAT32 ACROSS=0 RUN=1", 0},
    {"exposure.hip", "", GST_VIDEO_FORMAT_BGRx},
    {"exposure.hip", "", GST_VIDEO_FORMAT_P010_10LE},
    {"isinf.hip", "TYPE=HV_FLOAT16", 0},
    {"isinf.hip", "TYPE=HV_FLOAT64", 0},
    {"mask.hip", "", 0},
    {"motion.hip", "IS_RGB=0 SHIFT=0", GST_VIDEO_FORMAT_NV12},
    {"motion.hip", "IS_RGB=0 SHIFT=8", GST_VIDEO_FORMAT_P010_10LE},
    {"motion.hip", "IS_RGB=1 SHIFT=0", GST_VIDEO_FORMAT_RGB},
    {"multinomial.hip", "TYPE=HV_FLOAT16", 0},
    {"multinomial.hip", "TYPE=HV_FLOAT64", 0},
    {"overlay.hip", "CHROMA_ROWS=2", GST_VIDEO_FORMAT_NV12},
    {"overlay.hip", "CHROMA_ROWS=1", GST_VIDEO_FORMAT_BGRx},
};

typedef struct {
  GstHipVendor vendor;
  const char *name, *library;
  const char *report_option;
  const char *clean, *dirty; /* what that report says of a kernel that stays in registers, or not */
} Toolkit;

static const Toolkit amd = {GST_HIP_VENDOR_AMD,
                            "amd",
                            "libhiprtc.so",
                            "-Rpass-analysis=kernel-resource-usage",
                            "ScratchSize \\[bytes/lane\\]: 0",
                            "(ScratchSize \\[bytes/lane\\]|Spill): [1-9]|Dynamic Stack: True"};
static const Toolkit nvidia = {GST_HIP_VENDOR_NVIDIA,  "nvidia",
                               "libnvrtc.so",          "--ptxas-options=-v",
                               " 0 bytes stack frame", "[1-9][0-9]* bytes (stack frame|spill)"};

typedef struct {
  const Toolkit *toolkit;
  const char *arch;
} Target;

static const Target targets[] = {{&amd, "gfx90a"},  {&amd, "gfx942"},  {&amd, "gfx1030"},
                                 {&amd, "gfx1100"}, {&amd, "gfx1201"}, {&nvidia, "sm_75"},
                                 {&nvidia, "sm_90"}};

static char *defines_of(const Specialisation *kernel) {
  if (!kernel->format)
    return g_strdup(kernel->defines);
  HvFormat format = hv_format_describe(gst_video_format_get_info(kernel->format));
  g_autofree char *define = hv_format_define(&format);
  return g_strchomp(g_strjoin(" ", define, kernel->defines, NULL));
}

static void compile(const HvCompiler *compiler, const Target *target,
                    const Specialisation *kernel) {
  const Toolkit *toolkit = target->toolkit;
  g_autofree char *defines = defines_of(kernel), *log = NULL;
  g_autoptr(GError) error = NULL;
  HvCompilation compilation = {kernel->file, defines, target->arch, toolkit->report_option};
  g_autoptr(GBytes) code = hv_compiler_run(compiler, &compilation, &log, &error);
  if (code && g_regex_match_simple(toolkit->clean, log, 0, 0) &&
      !g_regex_match_simple(toolkit->dirty, log, 0, 0) && !strstr(log, "warning"))
    return;
  g_test_message("%s with %s for %s:\n%s", kernel->file, defines, target->arch,
                 code ? log : error->message);
  g_test_fail();
}

static void kernels_stay_in_registers(gconstpointer data) {
  const Target *target = data;
  if (SANITIZED) {
    g_test_skip("the kernel compilers do not run under sanitizers");
    return;
  }
  GModule *library = g_module_open(target->toolkit->library, G_MODULE_BIND_LOCAL);
  if (!library) {
    g_test_skip_printf("%s is not installed", target->toolkit->library);
    return;
  }
  HvCompiler compiler;
  g_assert_true(hv_compiler_open(&compiler, target->toolkit->vendor, library, NULL));
  for (guint i = 0; i < G_N_ELEMENTS(specialisations); i++)
    compile(&compiler, target, &specialisations[i]);
}

static void every_kernel_is_listed(void) {
  g_auto(GStrv) names = g_resources_enumerate_children(SOURCES, 0, NULL);
  g_assert_nonnull(names);
  for (char **name = names; *name; name++) {
    gboolean covered = !g_str_has_suffix(*name, ".hip");
    for (guint i = 0; i < G_N_ELEMENTS(specialisations); i++)
      covered |= g_str_equal(*name, specialisations[i].file);
    if (!covered)
      g_test_fail_printf("%s has no specialisation in this test", *name);
  }
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_set_nonfatal_assertions();
  g_test_add_func("/sources/every-kernel-is-listed", every_kernel_is_listed);
  for (guint i = 0; i < G_N_ELEMENTS(targets); i++) {
    g_autofree char *path = g_strdup_printf("/%s/%s", targets[i].toolkit->name, targets[i].arch);
    g_test_add_data_func(path, &targets[i], kernels_stay_in_registers);
  }
  return g_test_run();
}
