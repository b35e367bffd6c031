/* What the benchmarks' programs measure with. */
#pragma once

#include <gst/hip/gsthip.h>

/* Ends the program with a message. */
#define give_up(...) (g_printerr(__VA_ARGS__), g_printerr("\n"), exit(1))

/* NVIDIA, if its runtime loads. */
GstHipVendor gpu_vendor(void);

/* A function that libgsthip does not wrap, by its name after "hip" or "cuda". */
void *find_in_runtime(GstHipVendor vendor, const char *name);

double resident_bytes(void);

/* @start is from gst_util_get_timestamp(). */
double seconds_since(GstClockTime start);

/* Sorts @values. */
double median(double *values, guint count);
