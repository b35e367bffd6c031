/* Kernels, compiled when first asked for and then kept for the process. Any thread may call. */
#pragma once

#include "device/device.h"

/* The kernel @name of hip/@file, specialised by @defines: "NAME=value", separated by spaces. */
hipFunction_t hv_kernel_get(HvDevice *device, const char *file, const char *name,
                            const char *defines, GError **error);

/* For the kernels that are specialised by TYPE alone. */
hipFunction_t hv_kernel_get_for_type(HvDevice *device, const char *file, const char *name, int type,
                                     GError **error);
