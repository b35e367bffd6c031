#include "device/compiler.h"

#include <dlfcn.h>
#include <gio/gio.h>

#include "error.h"
#include "kernel-sources.h"

gboolean hv_compiler_open(HvCompiler *compiler, GstHipVendor vendor, GModule *library,
                          GError **error) {
  gboolean nvidia = vendor == GST_HIP_VENDOR_NVIDIA;
  if (!library && !gst_hip_rtc_load_library(vendor))
    return hv_fail(error, HV_ERROR_MISSING, "The kernel compiler was not found. Install %s",
                   nvidia ? "libnvrtc.so, from the CUDA toolkit" : "libhiprtc.so, from ROCm");
  compiler->vendor = vendor;
#define FIND_AS(name, symbol)                                                                      \
  hv_find_symbol(library, nvidia ? "nvrtc" : "hiprtc", symbol, &compiler->name, error)
#define FIND(name) FIND_AS(name, #name)
  return FIND(Version) && FIND(CreateProgram) && FIND(CompileProgram) && FIND(GetProgramLogSize) &&
         FIND(GetProgramLog) && FIND(DestroyProgram) &&
         FIND_AS(GetCodeSize, nvidia ? "GetCUBINSize" : "GetCodeSize") &&
         FIND_AS(GetCode, nvidia ? "GetCUBIN" : "GetCode");
#undef FIND
#undef FIND_AS
}

/* All that a compiler is given. Every file of hip/ is a header of the main text. */
typedef struct {
  char *text;
  GStrv names, options;
  const char **headers;
} Input;

static void clear_input(Input *input) {
  g_free(input->text);
  g_strfreev(input->names);
  g_strfreev(input->options);
  g_free((gpointer)input->headers);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Input, clear_input)

static Input make_input(const HvCompiler *compiler, const HvCompilation *compilation) {
  GString *text = g_string_new(NULL);
  g_auto(GStrv) defines = g_strsplit(compilation->defines, " ", -1);
  for (char **define = defines; *define; define++)
    g_string_append_printf(text, "#define %s\n", g_strdelimit(*define, "=", ' '));
  g_string_append_printf(text, "#include \"%s\"\n", compilation->file);

  GResource *sources = hv_kernel_sources_get_resource();
  Input input = {.text = g_string_free_and_steal(text),
                 .names = g_resource_enumerate_children(sources, "/hip", 0, NULL)};
  input.headers = g_new0(const char *, g_strv_length(input.names) + 1);
  for (guint i = 0; input.names[i]; i++) {
    g_autofree char *path = g_strconcat("/hip/", input.names[i], NULL);
    /* An uncompressed resource is static data, with a zero after it. */
    g_autoptr(GBytes) bytes = g_resource_lookup_data(sources, path, 0, NULL);
    input.headers[i] = g_bytes_get_data(bytes, NULL);
  }

  gboolean nvidia = compiler->vendor == GST_HIP_VENDOR_NVIDIA;
  g_autoptr(GStrvBuilder) options = g_strv_builder_new();
  g_strv_builder_take(options, g_strconcat(nvidia ? "--gpu-architecture=" : "--offload-arch=",
                                           compilation->arch, NULL));
  g_strv_builder_add_many(options, "-std=c++17", nvidia ? "--generate-line-info" : "-O3",
                          compilation->extra_option, NULL);
  input.options = g_strv_builder_end(options);
  return input;
}

char *hv_compiler_key(const HvCompiler *compiler, const HvCompilation *compilation) {
  g_auto(Input) input = make_input(compiler, compilation);
  int versions[3] = {0};
  compiler->Version(&versions[0], &versions[1]);
  /* hiprtc reports one version through many releases of ROCm. */
  HipRuntimeGetVersion(compiler->vendor, &versions[2]);

  g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
  g_checksum_update(sum, (const guchar *)versions, sizeof versions);
  g_checksum_update(sum, (const guchar *)input.text, -1);
  for (char **option = input.options; *option; option++)
    g_checksum_update(sum, (const guchar *)*option, -1);
  for (const char **header = input.headers; *header; header++)
    g_checksum_update(sum, (const guchar *)*header, -1);
  return g_strdup(g_checksum_get_string(sum));
}

/* hiprtc crashes on an architecture that comgr, the library that compiles for it, does not know.
 * It has loaded comgr by the time that it has made a program. */
static gboolean comgr_refuses(const char *arch) {
  void *comgr = dlopen("libamd_comgr.so.3", RTLD_LAZY | RTLD_NOLOAD)
                    ?: dlopen("libamd_comgr.so.2", RTLD_LAZY | RTLD_NOLOAD);
  if (!comgr)
    return FALSE;
  int (*describe)(const char *isa, guint64 *node) = dlsym(comgr, "amd_comgr_get_isa_metadata");
  int (*destroy)(guint64 node) = dlsym(comgr, "amd_comgr_destroy_metadata");
  g_autofree char *isa = g_strconcat("amdgcn-amd-amdhsa--", arch, NULL);
  guint64 node;
  gboolean refuses = describe(isa, &node) != 0;
  if (!refuses)
    destroy(node);
  dlclose(comgr);
  return refuses;
}

GBytes *hv_compiler_run(const HvCompiler *compiler, const HvCompilation *compilation, char **log,
                        GError **error) {
  g_auto(Input) input = make_input(compiler, compilation);
  void *program;
  if (compiler->CreateProgram(&program, input.text, "main.cu", (int)g_strv_length(input.names),
                              input.headers, (const char *const *)input.names) != 0) {
    hv_fail(error, HV_ERROR_FAILED, "The kernel compiler could not start on %s", compilation->file);
    return NULL;
  }
  if (compiler->vendor == GST_HIP_VENDOR_AMD && comgr_refuses(compilation->arch)) {
    compiler->DestroyProgram(&program);
    hv_fail(error, HV_ERROR_MISSING,
            "This hiprtc cannot compile for the GPU, a %s. Install a release of ROCm that can",
            compilation->arch);
    return NULL;
  }
  int failed = compiler->CompileProgram(program, (int)g_strv_length(input.options),
                                        (const char *const *)input.options);
  size_t size = 0;
  compiler->GetProgramLogSize(program, &size);
  g_autofree char *messages = g_malloc0(size + 1);
  compiler->GetProgramLog(program, messages);

  failed = failed || compiler->GetCodeSize(program, &size);
  g_autofree void *code = failed ? NULL : g_malloc(size);
  failed = failed || compiler->GetCode(program, code);
  compiler->DestroyProgram(&program);
  if (failed) {
    hv_fail(error, HV_ERROR_FAILED, "The kernel %s could not be compiled for %s: %s",
            compilation->file, compilation->arch, messages);
    return NULL;
  }
  if (log)
    *log = g_steal_pointer(&messages);
  return g_bytes_new_take(g_steal_pointer(&code), size);
}
