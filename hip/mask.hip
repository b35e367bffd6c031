/* blockIdx.y is the row. */
#include "mask.h"

HV_KERNEL(HV_MASK_THREADS) mask(const HvMaskArgs args) {
  int x = blockIdx.x * HV_MASK_THREADS + threadIdx.x;
  if (x < args.width)
    hv_mask_pixel(&args, x, blockIdx.y);
}
