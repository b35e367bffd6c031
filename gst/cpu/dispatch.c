/* Sends each call to the build of the CPU back end that suits this processor. */
#include "cpu/argmax-cpu.h"
#include "cpu/brightness-cpu.h"
#include "cpu/convert-cpu.h"

#ifdef __x86_64__

enum { BASELINE = 1, AVX2, AVX512 };

/* GST_HIPVISION_CPU=baseline or avx2 lowers the level, so that one machine can test them all. */
static gsize find_level(void) {
  const char *limit = g_getenv("GST_HIPVISION_CPU");
  if (g_strcmp0(limit, "baseline") == 0 || !__builtin_cpu_supports("avx2") ||
      !__builtin_cpu_supports("fma"))
    return BASELINE;
  if (g_strcmp0(limit, "avx2") == 0 || !__builtin_cpu_supports("avx512vbmi") ||
      !__builtin_cpu_supports("avx512vl") || !__builtin_cpu_supports("avx512dq"))
    return AVX2;
  return AVX512;
}

static gsize level(void) {
  static gsize found;
  if (g_once_init_enter(&found))
    g_once_init_leave(&found, find_level());
  return found;
}

#define BEST(name)                                                                                 \
  ({                                                                                               \
    extern typeof(name) name##_baseline, name##_avx2, name##_avx512;                               \
    level() == AVX512 ? name##_avx512 : level() == AVX2 ? name##_avx2 : name##_baseline;           \
  })

#else

#define BEST(name)                                                                                 \
  ({                                                                                               \
    extern typeof(name) name##_baseline;                                                           \
    name##_baseline;                                                                               \
  })

#endif

void hv_argmax_cpu(const HvArgmaxSettings *settings, HvType type, const HvArgmaxArgs *args) {
  BEST(hv_argmax_cpu)(settings, type, args);
}

void hv_brightness_cpu(const HvBrightnessKind *kind, const HvBrightnessArgs *args) {
  BEST(hv_brightness_cpu)(kind, args);
}

HvConvertCpu *hv_convert_cpu_new(const HvConvertKind *kind, const HvMapping *mapping) {
  return BEST(hv_convert_cpu_new)(kind, mapping);
}

void hv_convert_cpu_free(HvConvertCpu *cpu) {
  BEST(hv_convert_cpu_free)(cpu);
}

void hv_convert_cpu_run(HvConvertCpu *cpu, const HvConvertArgs *args, guint frame) {
  BEST(hv_convert_cpu_run)(cpu, args, frame);
}
