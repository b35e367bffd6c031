/* What the CPU back end's loops share. */
#pragma once

#include <glib.h>

#include "types.h"

/* Builds a function for AVX2 too, and picks at run time. Elsewhere the baseline has vectors. */
#ifdef HV_HAVE_CLONES
#define HV_VECTORISED __attribute__((target_clones("arch=x86-64-v3", "default")))
#else
#define HV_VECTORISED
#endif

/* The *-cpu.c files here are built once for each level of the instruction set, and this keeps their
 * names apart. dispatch.c picks among them. */
#define HV_AT_LEVEL(name) G_PASTE(name##_, HV_CPU_LEVEL)

/* Keeps a loop over the lanes of one vector from being unrolled before it is vectorised. */
#ifdef __clang__
#define HV_KEEP_LOOP
#else
#define HV_KEEP_LOOP _Pragma("GCC unroll 1")
#endif

/* Runs call(TYPE) with @type as a constant, so that the compiler builds a loop for each. */
#define HV_TYPE_CASE(type, call)                                                                   \
  case type:                                                                                       \
    call(type);                                                                                    \
    break;

#define HV_PIXEL_TYPE_CASES(call)                                                                  \
  HV_TYPE_CASE(HV_INT8, call)                                                                      \
  HV_TYPE_CASE(HV_UINT16, call)                                                                    \
  HV_TYPE_CASE(HV_FLOAT16, call)                                                                   \
  HV_TYPE_CASE(HV_BFLOAT16, call)                                                                  \
  HV_TYPE_CASE(HV_FLOAT32, call)                                                                   \
  default:                                                                                         \
    call(HV_UINT8);

#define HV_WITH_PIXEL_TYPE(type, call)                                                             \
  switch (type) { HV_PIXEL_TYPE_CASES(call) }

#define HV_WITH_TYPE(type, call)                                                                   \
  switch (type) {                                                                                  \
    HV_TYPE_CASE(HV_INT16, call)                                                                   \
    HV_TYPE_CASE(HV_UINT32, call)                                                                  \
    HV_TYPE_CASE(HV_INT32, call)                                                                   \
    HV_TYPE_CASE(HV_UINT64, call)                                                                  \
    HV_TYPE_CASE(HV_INT64, call)                                                                   \
    HV_TYPE_CASE(HV_FLOAT64, call)                                                                 \
    HV_PIXEL_TYPE_CASES(call)                                                                      \
  }
