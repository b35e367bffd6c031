/* What the simulator's libhiprtc and libamdhip64 know of each other. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define HIPSIM_EXPORT __attribute__((visibility("default")))

/* A code object is this header, then a shared object: hipModuleLoadData is given no size. */
typedef struct {
  char magic[8];
  uint64_t size;
} HipsimImageHeader;

#define HIPSIM_IMAGE_MAGIC "HIPSIM1"

/* Whether a test asked that this compilation fail. */
HIPSIM_EXPORT bool hipsim_compilation_must_fail(void);
HIPSIM_EXPORT void hipsim_count_compilation(void);
