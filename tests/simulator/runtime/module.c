/* Modules, which are shared objects, and launches of their kernels. */
#include "bridge.h"
#include "grid.h"
#include "runtime.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAX_GRID_Y_Z = 65535 };

struct Module {
  void *library;
  /* Stays open: its number is the library's name, which must be unique while that is loaded, and
   * through which sanitizers find the kernel's line numbers. */
  int file;
  int device;
  GHashTable *functions;
};

struct Function {
  char *name;
  const HipsimKernel *kernel;
  int device;
};

typedef struct {
  hipFunction_t function;
  HipsimDim grid, block;
  void *arguments;
} Launch;

static void free_function(void *data) {
  hipFunction_t function = data;
  sim_handle_remove(function);
  g_free(function->name);
  g_free(function);
}

static void *open_library(int file, const char *image) {
  HipsimImageHeader header;
  memcpy(&header, image, sizeof header);
  if (write(file, image + sizeof header, header.size) != (ssize_t)header.size)
    return NULL;
  g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", file);
  return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

hipError_t hipModuleLoadData(hipModule_t *module, const void *image) {
  SIM_LOCKED;
  if (!module || !image)
    return hipErrorInvalidValue;
  if (strcmp(image, HIPSIM_IMAGE_MAGIC) != 0)
    return hipErrorInvalidImage;
  int file = sim_must_fail(HIPSIM_MODULE) ? -1 : memfd_create("hipsim-module", MFD_CLOEXEC);
  if (file < 0)
    return hipErrorOutOfMemory;
  void *library = open_library(file, image);
  if (!library) {
    close(file);
    return hipErrorInvalidImage;
  }

  GHashTable *functions = g_hash_table_new_full(NULL, NULL, NULL, free_function);
  *module = g_new(struct Module, 1);
  **module = (struct Module){library, file, sim_current_device(), functions};
  sim_handle_add(*module, SIM_MODULE);
  return hipSuccess;
}

hipError_t hipModuleUnload(hipModule_t module) {
  SIM_LOCKED;
  if (!sim_handle_is(module, SIM_MODULE))
    return hipErrorInvalidHandle;
  sim_device_run(module->device);
  sim_handle_remove(module);
  g_hash_table_unref(module->functions);
  dlclose(module->library);
  close(module->file);
  g_free(module);
  return hipSuccess;
}

hipError_t hipModuleGetFunction(hipFunction_t *function, hipModule_t module, const char *name) {
  SIM_LOCKED;
  if (!function || !name)
    return hipErrorInvalidValue;
  if (!sim_handle_is(module, SIM_MODULE))
    return hipErrorInvalidHandle;
  g_autofree char *symbol = g_strconcat("hipsim_kernel_", name, NULL);
  HipsimKernel *kernel = dlsym(module->library, symbol);
  if (!kernel)
    return hipErrorNotFound;

  *function = g_hash_table_lookup(module->functions, kernel);
  if (!*function) {
    *function = g_new(struct Function, 1);
    **function = (struct Function){g_strdup(name), kernel, module->device};
    g_hash_table_insert(module->functions, kernel, *function);
    sim_handle_add(*function, SIM_FUNCTION);
  }
  return hipSuccess;
}

static void run_launch(void *data) {
  Launch *launch = data;
  hipFunction_t function = launch->function;
  sim_memory_open_device(function->device);
  function->kernel->entry(launch->arguments);
  if (!sim_grid_run(function->kernel, launch->grid, launch->block, sim_lanes()))
    g_error("threads of kernel %s wait at different barriers", function->name);
  sim_memory_check_margins(function->name);
  g_free(launch->arguments);
  g_free(launch);
}

/* AMD counts a grid in threads, with 32 bits for each dimension. */
static bool is_valid_extent(unsigned blocks, unsigned max_blocks, unsigned threads) {
  return blocks > 0 && blocks <= max_blocks && threads > 0 && threads <= SIM_MAX_THREADS &&
         (guint64)blocks * threads <= G_MAXUINT32;
}

static bool is_valid_shape(HipsimDim grid, HipsimDim block, unsigned launch_bounds) {
  return is_valid_extent(grid.x, G_MAXINT32, block.x) &&
         is_valid_extent(grid.y, MAX_GRID_Y_Z, block.y) &&
         is_valid_extent(grid.z, MAX_GRID_Y_Z, block.z) &&
         block.x * block.y * block.z <= MIN(launch_bounds, SIM_MAX_THREADS);
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y,
                                 unsigned grid_z, unsigned block_x, unsigned block_y,
                                 unsigned block_z, unsigned shared_bytes, hipStream_t stream,
                                 void **parameters, void **extra) {
  SIM_LOCKED;
  stream = sim_stream_resolve(stream);
  if (!stream || !sim_handle_is(function, SIM_FUNCTION))
    return hipErrorInvalidHandle;
  if (function->device != sim_stream_device(stream) || function->device != sim_current_device())
    return hipErrorInvalidDevice;
  if (shared_bytes || extra)
    return hipErrorNotSupported;
  if (!parameters || !parameters[0])
    return hipErrorInvalidValue;
  Launch launch = {function, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, NULL};
  if (!is_valid_shape(launch.grid, launch.block, function->kernel->max_threads))
    return hipErrorInvalidConfiguration;
  if (sim_must_fail(HIPSIM_LAUNCH))
    return hipErrorLaunchFailure;

  sim_counters.launches++;
  launch.arguments = g_memdup2(parameters[0], function->kernel->arguments_size);
  sim_stream_enqueue(stream, run_launch, g_memdup2(&launch, sizeof launch));
  return hipSuccess;
}
