/* What a compiled module and the runtime know of each other. Kernels see this file, so it includes
 * nothing. */
#ifndef HIPSIM_KERNEL_ABI_H
#define HIPSIM_KERNEL_ABI_H

typedef struct {
  unsigned x, y, z;
} HipsimDim;

typedef struct {
  HipsimDim thread, block, block_size, grid_size;
  int lanes;
  int lane;

  /* These suspend the calling thread. `site` numbers the calls in the order of the source. */
  void (*barrier)(int site);
  unsigned long long (*shuffle)(int site, unsigned long long value, int source_lane);
} HipsimState;

/* Exported as hipsim_kernel_NAME. */
typedef struct {
  /* Given arguments, only stores them. Given NULL, runs the thread that `state` describes. */
  void (*entry)(const void *arguments);
  unsigned arguments_size;
  unsigned max_threads;
  HipsimState *state;
  /* The module's __shared__ variables. */
  unsigned long long *shared_start, *shared_end;
} HipsimKernel;

#endif
