/* HIP's kernel language in C. The simulated hiprtc puts this before every source. Like the real one
 * it brings in no standard header, so a kernel that needs one fails here too. */
#include "kernel-abi.h"

/* __global__ and __launch_bounds__ are left for entries.c to find. */
#define __device__
#define __host__
#define __constant__
#define __forceinline__ inline __attribute__((always_inline))

/* One block runs at a time. The section lets the runtime poison the variables between blocks, and
 * `used` stops the compiler from assuming that no other thread writes them. */
#define __shared__ static __attribute__((section("hipsim_shared"), used))
__shared__ unsigned long long hipsim_shared_is_never_empty;
extern unsigned long long __start_hipsim_shared[], __stop_hipsim_shared[];

typedef __SIZE_TYPE__ size_t;

static HipsimState hipsim_state;

#define threadIdx (((const HipsimState *)&hipsim_state)->thread)
#define blockIdx (((const HipsimState *)&hipsim_state)->block)
#define blockDim (((const HipsimState *)&hipsim_state)->block_size)
#define gridDim (((const HipsimState *)&hipsim_state)->grid_size)
#define warpSize (+hipsim_state.lanes)

#define __syncthreads() hipsim_state.barrier(__COUNTER__)
#define __threadfence() __asm__ volatile("" ::: "memory")
#define __threadfence_block() __threadfence()
#define __threadfence_system() __threadfence()

/* Waves. A shuffle works within groups of `width` lanes, and a lane whose source lies outside its
 * group keeps its own value. */

static inline int hipsim_lane_in_group(int lane, int width) {
  return (lane & -width) == (hipsim_state.lane & -width) ? lane : hipsim_state.lane;
}

static inline int hipsim_lane_at(int index, int width) {
  return (hipsim_state.lane & -width) + (index & (width - 1));
}

static inline int hipsim_lane_xor(int mask, int width) {
  int lane = hipsim_state.lane ^ mask;
  return lane < (hipsim_state.lane & -width) + width ? lane : hipsim_state.lane;
}

static inline int hipsim_lane_up(int delta, int width) {
  return hipsim_lane_in_group(hipsim_state.lane - delta, width);
}

static inline int hipsim_lane_down(int delta, int width) {
  return hipsim_lane_in_group(hipsim_state.lane + delta, width);
}

#define HIPSIM_SHUFFLE(source, value, operand, width, ...)                                         \
  ({                                                                                               \
    union {                                                                                        \
      unsigned long long bits;                                                                     \
      __typeof__(+(value)) typed;                                                                  \
    } hipsim_word = {0};                                                                           \
    hipsim_word.typed = (value);                                                                   \
    hipsim_word.bits =                                                                             \
        hipsim_state.shuffle(__COUNTER__, hipsim_word.bits, source(operand, width));               \
    hipsim_word.typed;                                                                             \
  })

#define __shfl(...) HIPSIM_SHUFFLE(hipsim_lane_at, __VA_ARGS__, warpSize, )
#define __shfl_xor(...) HIPSIM_SHUFFLE(hipsim_lane_xor, __VA_ARGS__, warpSize, )
#define __shfl_up(...) HIPSIM_SHUFFLE(hipsim_lane_up, __VA_ARGS__, warpSize, )
#define __shfl_down(...) HIPSIM_SHUFFLE(hipsim_lane_down, __VA_ARGS__, warpSize, )
#define __ballot(vote) hipsim_state.ballot(__COUNTER__, vote)
#define __any(vote) (__ballot(vote) != 0)
#define __all(vote) (__ballot(!(vote)) == 0)

/* Atomics. Fibers switch only at barriers and exchanges, so plain accesses do. */

#define HIPSIM_ATOMIC(address, operand, update)                                                    \
  ({                                                                                               \
    __auto_type hipsim_at = (address);                                                             \
    __typeof__(+*hipsim_at) hipsim_new = (operand);                                                \
    __typeof__(+*hipsim_at) hipsim_old = *hipsim_at;                                               \
    *hipsim_at = (update);                                                                         \
    hipsim_old;                                                                                    \
  })

#define atomicAdd(at, value) HIPSIM_ATOMIC(at, value, hipsim_old + hipsim_new)
#define atomicSub(at, value) HIPSIM_ATOMIC(at, value, hipsim_old - hipsim_new)
#define atomicAnd(at, value) HIPSIM_ATOMIC(at, value, (hipsim_old & hipsim_new))
#define atomicOr(at, value) HIPSIM_ATOMIC(at, value, hipsim_old | hipsim_new)
#define atomicExch(at, value) HIPSIM_ATOMIC(at, value, hipsim_new)
#define atomicMax(at, value)                                                                       \
  HIPSIM_ATOMIC(at, value, hipsim_new > hipsim_old ? hipsim_new : hipsim_old)
#define atomicMin(at, value)                                                                       \
  HIPSIM_ATOMIC(at, value, hipsim_new < hipsim_old ? hipsim_new : hipsim_old)
#define atomicInc(at, limit) HIPSIM_ATOMIC(at, limit, hipsim_old >= hipsim_new ? 0 : hipsim_old + 1)
#define atomicCAS(at, expected, value) __sync_val_compare_and_swap(at, expected, value)

/* Bits. */

#define HIPSIM_BIT_CAST(name, To, From)                                                            \
  static inline To name(From value) {                                                              \
    To result;                                                                                     \
    __builtin_memcpy(&result, &value, sizeof result);                                              \
    return result;                                                                                 \
  }

HIPSIM_BIT_CAST(__float_as_uint, unsigned, float)
HIPSIM_BIT_CAST(__uint_as_float, float, unsigned)
HIPSIM_BIT_CAST(__float_as_int, int, float)
HIPSIM_BIT_CAST(__int_as_float, float, int)

#define __popc(bits) ((unsigned)__builtin_popcount(bits))
#define __popcll(bits) ((unsigned)__builtin_popcountll(bits))
#define __ffs(bits) ((unsigned)__builtin_ffs(bits))
#define __ffsll(bits) ((unsigned)__builtin_ffsll(bits))

static inline int __clz(int bits) {
  return bits ? __builtin_clz(bits) : 32;
}

static inline unsigned __umulhi(unsigned a, unsigned b) {
  return (unsigned long long)a * b >> 32;
}

/* Arithmetic. */

#define HIPSIM_MATH_1(name)                                                                        \
  float name##f(float);                                                                            \
  double name(double)
#define HIPSIM_MATH_2(name)                                                                        \
  float name##f(float, float);                                                                     \
  double name(double, double)

HIPSIM_MATH_1(fabs);
HIPSIM_MATH_1(floor);
HIPSIM_MATH_1(ceil);
HIPSIM_MATH_1(trunc);
HIPSIM_MATH_1(round);
HIPSIM_MATH_1(rint);
HIPSIM_MATH_1(nearbyint);
HIPSIM_MATH_1(sqrt);
HIPSIM_MATH_1(exp);
HIPSIM_MATH_1(exp2);
HIPSIM_MATH_1(expm1);
HIPSIM_MATH_1(log);
HIPSIM_MATH_1(log2);
HIPSIM_MATH_1(log1p);
HIPSIM_MATH_1(sin);
HIPSIM_MATH_1(cos);
HIPSIM_MATH_1(tanh);
HIPSIM_MATH_2(pow);
HIPSIM_MATH_2(fmod);
HIPSIM_MATH_2(copysign);
HIPSIM_MATH_2(nextafter);
HIPSIM_MATH_2(fmin);
HIPSIM_MATH_2(fmax);
float fmaf(float, float, float);
double fma(double, double, double);
float ldexpf(float, int);
long lrintf(float);
int abs(int);
void *memcpy(void *, const void *, size_t);
void *memset(void *, int, size_t);
int printf(const char *, ...);

#define isnan(value) __builtin_isnan(value)
#define isinf(value) (__builtin_isinf(value) != 0)
#define isfinite(value) __builtin_isfinite(value)

/* Kernels clamp every pixel, and the compiler would call the C library for each. */
static inline float hipsim_fminf(float a, float b) {
  return a < b || isnan(b) ? a : b;
}

static inline float hipsim_fmaxf(float a, float b) {
  return a > b || isnan(b) ? a : b;
}

#define fminf hipsim_fminf
#define fmaxf hipsim_fmaxf
