/* Element types of tensors, as kernels and the host both name them. */
#pragma once

typedef enum {
  HV_UINT8,
  HV_INT8,
  HV_UINT16,
  HV_INT16,
  HV_UINT32,
  HV_INT32,
  HV_UINT64,
  HV_INT64,
  HV_FLOAT16,
  HV_BFLOAT16,
  HV_FLOAT32,
  HV_FLOAT64,
  HV_BOOL,
  HV_TYPE_COUNT
} HvType;

/* A constant expression, so that kernels can size arrays with it. */
#define HV_TYPE_SIZE(t)                                                                            \
  ((t) == HV_UINT64 || (t) == HV_INT64 || (t) == HV_FLOAT64   ? 8                                  \
   : (t) == HV_UINT32 || (t) == HV_INT32 || (t) == HV_FLOAT32 ? 4                                  \
   : (t) == HV_UINT8 || (t) == HV_INT8 || (t) == HV_BOOL      ? 1                                  \
                                                              : 2)

#define HV_TYPE_IS_FLOAT(t) ((t) >= HV_FLOAT16 && (t) <= HV_FLOAT64)
#define HV_TYPE_IS_SIGNED(t)                                                                       \
  ((t) == HV_INT8 || (t) == HV_INT16 || (t) == HV_INT32 || (t) == HV_INT64)

/* The bits of a float type's infinity. Any greater magnitude is a NaN. */
#define HV_TYPE_INFINITY(t)                                                                        \
  ((t) == HV_FLOAT16    ? 0x7c00ull                                                                \
   : (t) == HV_BFLOAT16 ? 0x7f80ull                                                                \
   : (t) == HV_FLOAT32  ? 0x7f800000ull                                                            \
                        : 0x7ff0000000000000ull)
