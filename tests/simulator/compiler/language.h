/* The part of HIP's kernel language that hip/ uses, in C. The simulated hiprtc puts this before
 * every source. Like the real one it brings in no standard header, so a kernel that needs one fails
 * here too. */
#include "kernel-abi.h"

/* __global__ and __launch_bounds__ are left for entries.c to find. */
#define __device__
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

/* Waves. */

#define __shfl_xor(value, mask)                                                                    \
  ({                                                                                               \
    union {                                                                                        \
      unsigned long long bits;                                                                     \
      __typeof__(+(value)) typed;                                                                  \
    } hipsim_word = {0};                                                                           \
    hipsim_word.typed = (value);                                                                   \
    hipsim_word.bits =                                                                             \
        hipsim_state.shuffle(__COUNTER__, hipsim_word.bits, hipsim_state.lane ^ (mask));           \
    hipsim_word.typed;                                                                             \
  })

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
#define atomicInc(at, limit) HIPSIM_ATOMIC(at, limit, hipsim_old >= hipsim_new ? 0 : hipsim_old + 1)

/* Bits. */

#define HIPSIM_BIT_CAST(name, To, From)                                                            \
  static inline To name(From value) {                                                              \
    To result;                                                                                     \
    __builtin_memcpy(&result, &value, sizeof result);                                              \
    return result;                                                                                 \
  }

HIPSIM_BIT_CAST(__float_as_uint, unsigned, float)
HIPSIM_BIT_CAST(__uint_as_float, float, unsigned)

#define __popcll(bits) ((unsigned)__builtin_popcountll(bits))

/* Arithmetic. */

float fabsf(float);
double floor(double);
float rintf(float);
float fmaf(float, float, float);
int abs(int);
void *memcpy(void *, const void *, size_t);
int printf(const char *, ...);

/* Kernels clamp every pixel, and the compiler would call the C library for each. */
static inline float hipsim_fminf(float a, float b) {
  return a < b || __builtin_isnan(b) ? a : b;
}

static inline float hipsim_fmaxf(float a, float b) {
  return a > b || __builtin_isnan(b) ? a : b;
}

#define fminf hipsim_fminf
#define fmaxf hipsim_fmaxf
