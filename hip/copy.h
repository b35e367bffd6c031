/* Many copies in one launch, to gather a batch and to hand its results out. */
#pragma once

#include "prelude.h"

#define HV_COPY_THREADS 256
#define HV_COPY_CHUNKS 4 /* of 16 bytes, for each thread */
#define HV_MAX_COPIES 32

typedef struct {
  const u8 *from;
  u8 *to;
  i64 bytes;
} HvCopy;

typedef struct {
  HvCopy copies[HV_MAX_COPIES];
} HvCopyArgs;
