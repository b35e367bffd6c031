/* The CPU back end of argmax-op.h. */
#pragma once

#include "argmax.h"
#include "ops/argmax-op.h"

void hv_argmax_cpu(const HvArgmaxSettings *settings, HvType type, const HvArgmaxArgs *args);
