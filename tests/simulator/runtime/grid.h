#pragma once

#include "kernel-abi.h"

#include <stdbool.h>

enum { SIM_MAX_THREADS = 1024, SIM_MAX_LANES = 64 };

/* Runs every thread of a kernel whose arguments are stored. One call at a time. False if the
 * threads of a block wait at different barriers, after which nothing more may be run. */
bool sim_grid_run(const HipsimKernel *kernel, HipsimDim grid, HipsimDim block, int lanes);
