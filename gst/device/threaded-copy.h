/* memcpy() on several cores. One core copies a frame far more slowly than PCIe takes it. */
#pragma once

#include <glib.h>

/* @to is aligned to 16 bytes. Returns when all is copied. Any thread may call. */
void hv_threaded_copy(void *to, const void *from, gsize bytes);
