/* The two kernels of hip/detect.hip, on the CPU. */
#pragma once

#include "detect.h"

void hv_find_candidates_cpu(HvType type, const HvDetectArgs *args, int row);
void hv_suppress_cpu(const HvSuppressArgs *args, int group);
