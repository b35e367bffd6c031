/* One block. Specialised by FORMAT. */
#include "exposure.h"

HV_KERNEL(HV_EXPOSURE_THREADS) exposure(const HvExposureArgs args) {
  __shared__ u32 histogram[256];
  const HvFormat format = FORMAT;
  if (threadIdx.x < 256)
    histogram[threadIdx.x] = 0;
  __syncthreads();
  HV_UNROLL
  for (int first = 0; first < HV_EXPOSURE_POINTS; first += HV_EXPOSURE_THREADS)
    atomicAdd(&histogram[hv_exposure_bin(&args, &format, first + threadIdx.x)], 1u);
  __syncthreads();
  if (threadIdx.x == 0)
    hv_exposure_update(&args, histogram);
}
