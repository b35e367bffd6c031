#include "ops/isinf-op.h"

#include "cpu/loops.h"
#include "device/kernel.h"

gboolean hv_isinf_init(HvIsinf *op, HvDevice *device, HvType type, GError **error) {
  op->type = type;
  return !device ||
         (op->kernel = hv_kernel_get_for_type(device, "isinf.hip", "flag_infinities", type, error));
}

HV_FN void flag_typed(HvType type, HvIsinfArgs args, const u8 *restrict from, u8 *restrict to) {
  u64 found = 0;
  for (i64 i = 0; i < args.count; i++)
    found += to[i] = (u8)hv_is_flagged(&args, type, hv_load(from, HV_TYPE_SIZE(type), i));
  *args.found += found;
}

HV_VECTORISED static void flag_on_cpu(HvType type, const HvIsinfArgs *args) {
#define FLAG(type) flag_typed(type, *args, args->from, args->to)
  switch (type) {
    HV_TYPE_CASE(HV_FLOAT16, FLAG)
    HV_TYPE_CASE(HV_BFLOAT16, FLAG)
    HV_TYPE_CASE(HV_FLOAT32, FLAG)
  default:
    FLAG(HV_FLOAT64);
  }
}

gboolean hv_isinf_run(const HvIsinf *op, HvJob *job, const HvIsinfArgs *args, GError **error) {
  if (!job->device) {
    flag_on_cpu(op->type, args);
    return TRUE;
  }
  gint64 in_block = HV_ISINF_THREADS * HV_ISINF_CHUNKS * 16 / HV_TYPE_SIZE(op->type);
  return hv_job_launch(job, op->kernel, (HvGrid){HV_DIV_UP(args->count, in_block), 1, 1},
                       HV_ISINF_THREADS, args, error);
}
