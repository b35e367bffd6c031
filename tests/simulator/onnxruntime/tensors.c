#include "tensors.h"
#include "hipsim.h"

#include <glib.h>
#include <string.h>

typedef struct {
  StandinOrtRun described;
  void *data;
  size_t bytes;
  ONNXTensorElementDataType type;
} Facts;

/* For calls that cannot fail on a tensor. */
static void must(const OrtApi *ort, OrtStatus *status) {
  if (status)
    g_error("%s", ort->GetErrorMessage(status));
}

/* All zero unless the value is a tensor. */
static Facts inspect(const OrtApi *ort, const OrtValue *value) {
  Facts facts = {0};
  int is_tensor = 0;
  if (value)
    must(ort, ort->IsTensor(value, &is_tensor));
  if (!is_tensor)
    return facts;

  OrtTensorTypeAndShapeInfo *shape;
  must(ort, ort->GetTensorTypeAndShape(value, &shape));
  must(ort, ort->GetTensorElementType(shape, &facts.type));
  must(ort, ort->GetDimensionsCount(shape, &facts.described.rank));
  facts.described.rank = MIN(facts.described.rank, STANDIN_ORT_MAX_RANK);
  must(ort, ort->GetDimensions(shape, facts.described.dims, facts.described.rank));
  ort->ReleaseTensorTypeAndShapeInfo(shape);

  const OrtMemoryInfo *memory;
  const char *memory_name;
  must(ort, ort->GetTensorMemoryInfo(value, &memory));
  must(ort, ort->MemoryInfoGetName(memory, &memory_name));
  facts.described.on_device = strcmp(memory_name, "Hip") == 0;
  must(ort, ort->GetTensorMutableData((OrtValue *)value, &facts.data));
  facts.described.address = facts.data;
  if (facts.described.on_device)
    must(ort, ort->GetTensorSizeInBytes(value, &facts.bytes));
  return facts;
}

StandinOrtRun tensors_describe(const OrtApi *ort, const OrtValue *input) {
  return inspect(ort, input).described;
}

static OrtStatus *check_placement(const OrtApi *ort, Tensors tensors, int device) {
  const HipsimHooks *simulator = hipsim_hooks_find();
  for (size_t i = 0; i < tensors.count; i++) {
    Facts facts = inspect(ort, tensors.values[i]);
    const char *fault = NULL;
    if (!facts.described.on_device) {
      if (simulator && simulator->device_of(facts.data, 1) >= 0)
        fault = "device memory was passed as host memory";
    } else if (device < 0 || !simulator) {
      fault = "a session on the CPU was given device memory";
    } else if (facts.bytes > 0 && simulator->device_of(facts.data, facts.bytes) != device) {
      fault = "a device tensor does not lie within an allocation on the session's device";
    }
    if (fault)
      return ort->CreateStatus(ORT_INVALID_ARGUMENT, fault);
  }
  return NULL;
}

static void copy_data(Facts to, Facts from) {
  const HipsimHooks *simulator = hipsim_hooks_find();
  if (!simulator || !simulator->copy_unordered(to.data, from.data, MAX(to.bytes, from.bytes)))
    g_error("a tensor was freed during a run");
}

/* The same values, but with a host copy in place of each that is on the device. */
static OrtValue **stage(const OrtApi *ort, Tensors tensors) {
  OrtAllocator *allocator;
  must(ort, ort->GetAllocatorWithDefaultOptions(&allocator));
  OrtValue **staged = g_malloc0_n(tensors.count, sizeof(OrtValue *));
  for (size_t i = 0; i < tensors.count; i++) {
    Facts facts = inspect(ort, tensors.values[i]);
    if (facts.described.on_device) {
      must(ort, ort->CreateTensorAsOrtValue(allocator, facts.described.dims, facts.described.rank,
                                            facts.type, &staged[i]));
      copy_data(inspect(ort, staged[i]), facts);
    } else {
      staged[i] = tensors.values[i];
    }
  }
  return staged;
}

static void unstage(const OrtApi *ort, Tensors tensors, OrtValue **staged, bool written) {
  for (size_t i = 0; i < tensors.count; i++) {
    // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): stage() made one for each tensor.
    if (staged[i] == tensors.values[i])
      continue;
    if (!tensors.values[i]) {
      tensors.values[i] = staged[i]; /* an output that the runtime allocated */
      continue;
    }
    if (written)
      copy_data(inspect(ort, tensors.values[i]), inspect(ort, staged[i]));
    ort->ReleaseValue(staged[i]);
  }
  g_free(staged);
}

/* A real provider asks for this after each launch, and so takes its thread's last failure for its
 * own. */
static OrtStatus *check_last_error(const OrtApi *ort, int device) {
  int (*get_last_error)(void) = device < 0 ? NULL : dlsym(RTLD_DEFAULT, "hipGetLastError");
  return get_last_error && get_last_error() != 0
             ? ort->CreateStatus(ORT_FAIL, "an earlier call of this thread had failed")
             : NULL;
}

OrtStatus *tensors_run(const OrtApi *ort, OrtSession *session, int device,
                       const OrtRunOptions *options, Tensors inputs, Tensors outputs) {
  OrtStatus *status = check_last_error(ort, device) ?: check_placement(ort, inputs, device);
  if (!status)
    status = check_placement(ort, outputs, device);
  if (status)
    return status;

  OrtValue **host_inputs = stage(ort, inputs);
  OrtValue **host_outputs = stage(ort, outputs);
  status = ort->Run(session, options, inputs.names, (const OrtValue *const *)host_inputs,
                    inputs.count, outputs.names, outputs.count, host_outputs);
  unstage(ort, inputs, host_inputs, false);
  unstage(ort, outputs, host_outputs, !status);
  return status;
}
