#include "device/kernel.h"

#include "device/cache.h"
#include "device/compiler.h"
#include "error.h"

/* Has a lock of its own, so that one camera's compilation holds up no other kernel's users. */
typedef struct {
  GMutex lock;
  hipModule_t module;
  GBytes *code;
} Module;

static Module *find_module(const HvDevice *device, const char *file, const char *defines) {
  static GMutex lock;
  static GHashTable *modules;
  G_MUTEX_AUTO_LOCK(&lock, locker);
  if (!modules)
    modules = g_hash_table_new(g_str_hash, g_str_equal);
  g_autofree char *key = g_strdup_printf("%p %s %s", (const void *)device, file, defines);
  Module *module = g_hash_table_lookup(modules, key);
  if (!module) {
    module = g_new0(Module, 1);
    g_mutex_init(&module->lock);
    g_hash_table_insert(modules, g_steal_pointer(&key), module);
  }
  return module;
}

static GBytes *get_code(const HvDevice *device, const char *file, const char *defines,
                        GError **error) {
  HvCompiler compiler;
  HvCompilation compilation = {.file = file, .defines = defines, .arch = device->arch};
  if (!hv_compiler_open(&compiler, device->vendor, NULL, error))
    return NULL;
  g_autofree char *key = hv_compiler_key(&compiler, &compilation);
  GBytes *code = hv_cache_load_kernel(key);
  if (code)
    return code;
  GST_INFO("Compiling %s for %s with %s", file, device->arch, defines);
  code = hv_compiler_run(&compiler, &compilation, NULL, error);
  if (code)
    hv_cache_store_kernel(key, code);
  return code;
}

hipFunction_t hv_kernel_get(HvDevice *device, const char *file, const char *name,
                            const char *defines, GError **error) {
  Module *module = find_module(device, file, defines);
  G_MUTEX_AUTO_LOCK(&module->lock, locker);
  if (!hv_device_enter(device, error) ||
      (!module->code && !(module->code = get_code(device, file, defines, error))))
    return NULL;
  hipError_t code = hipSuccess;
  hipFunction_t function = NULL;
  if (!module->module)
    code = HipModuleLoadData(device->vendor, &module->module, g_bytes_get_data(module->code, NULL));
  if (code == hipSuccess)
    code = HipModuleGetFunction(device->vendor, &function, module->module, name);
  return hv_device_check(device, code, "load a kernel", error) ? function : NULL;
}

hipFunction_t hv_kernel_get_for_type(HvDevice *device, const char *file, const char *name, int type,
                                     GError **error) {
  g_autofree char *defines = g_strdup_printf("TYPE=((HvType)%d)", type);
  return hv_kernel_get(device, file, name, defines, error);
}
