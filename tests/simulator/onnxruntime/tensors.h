/* Lets the CPU runtime, `ort`, work on tensors in simulated device memory. */
#pragma once

#include "standin-ort.h"

#include <onnxruntime_c_api.h>

/* The log's entry for a run on this input, which may be NULL. */
StandinOrtRun tensors_describe(const OrtApi *ort, const OrtValue *input);

typedef struct {
  const char *const *names;
  OrtValue **values;
  size_t count;
} Tensors;

/* Run(), with a host copy in place of each device tensor. Those must be on `device`, which is -1
 * for a session on the CPU. */
OrtStatus *tensors_run(const OrtApi *ort, OrtSession *session, int device,
                       const OrtRunOptions *options, Tensors inputs, Tensors outputs);
