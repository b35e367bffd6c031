/* The real compilers, on a GPU that is newer than they are. */
#include "device/compiler.h"

typedef struct {
  GstHipVendor vendor;
  const char *library, *known, *unknown;
} Case;

static void is_an_error(gconstpointer data) {
  const Case *c = data;
  GModule *library = SANITIZED ? NULL : g_module_open(c->library, G_MODULE_BIND_LOCAL);
  if (!library) {
    g_test_skip_printf("needs %s, and a build without sanitizers", c->library);
    return;
  }
  HvCompiler compiler;
  g_assert_true(hv_compiler_open(&compiler, c->vendor, library, NULL));
  g_autoptr(GError) error = NULL;
  HvCompilation compilation = {.file = "copy.hip", .defines = "", .arch = c->unknown};
  g_assert_null(hv_compiler_run(&compiler, &compilation, NULL, &error));
  g_assert_nonnull(strstr(error->message, c->unknown));
  compilation.arch = c->known;
  g_autoptr(GBytes) code = hv_compiler_run(&compiler, &compilation, NULL, NULL);
  g_assert_nonnull(code);
}

int main(int argc, char **argv) {
  static const Case cases[] = {
      {GST_HIP_VENDOR_AMD, "libhiprtc.so", "gfx942:sramecc+:xnack-", "gfx9999"},
      {GST_HIP_VENDOR_AMD, "libhiprtc.so", "gfx1100", "gfx1100:xnack-"},
      {GST_HIP_VENDOR_NVIDIA, "libnvrtc.so", "sm_90", "sm_999"},
  };
  g_test_init(&argc, &argv, NULL);
  for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autofree char *path = g_strconcat("/unknown-gpu/", cases[i].unknown, NULL);
    g_test_add_data_func(path, &cases[i], is_an_error);
  }
  return g_test_run();
}
