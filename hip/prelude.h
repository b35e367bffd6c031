/* All that differs between the compilers of this folder: NVRTC, hiprtc and the host's. The code is
 * both C and C++, and includes no system header on a device. */
#pragma once

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef int i32;
typedef long long i64;

#define HV_MIN(a, b) ((a) < (b) ? (a) : (b))
#define HV_MAX(a, b) ((a) > (b) ? (a) : (b))
#define HV_DIV_UP(a, b) (((a) + (b) - 1) / (b))

#if defined(__CUDACC_RTC__) || defined(__HIPCC_RTC__)
#define HV_ON_DEVICE
#endif

#ifdef __cplusplus
#define HV_EXTERN_C extern "C"
#define HV_UNROLL _Pragma("unroll")
#define HV_NO_UNROLL _Pragma("unroll 1")
#else
#define HV_EXTERN_C
#define HV_UNROLL _Pragma("GCC unroll 16")
#define HV_NO_UNROLL
#endif

#ifdef HV_ON_DEVICE

#define HV_FN static __device__ __forceinline__
#define HV_KERNEL(threads) HV_EXTERN_C __global__ void __launch_bounds__(threads)

/* For a kernel that runs best with @blocks on a multiprocessor. Told nothing, NVIDIA's compiler
 * spends as few registers as it can, or too many. AMD's counts otherwise, and is left to choose. */
#ifdef __CUDACC_RTC__
#define HV_KERNEL_AT(threads, blocks) HV_EXTERN_C __global__ void __launch_bounds__(threads, blocks)
#else
#define HV_KERNEL_AT(threads, blocks) HV_KERNEL(threads)
#endif

/* Marks a type that is read out of plain bytes. A device needs them aligned; the host does not. */
#define HV_IN_BYTES __attribute__((may_alias))

HV_FN u32 hv_float_bits(float value) {
  return __float_as_uint(value);
}

HV_FN float hv_bits_float(u32 bits) {
  return __uint_as_float(bits);
}

/* @value is no NaN. */
HV_FN float hv_clamp(float value, float low, float high) {
  return fminf(fmaxf(value, low), high);
}

#else

#include <math.h>
#include <string.h>

#define HV_FN static inline __attribute__((always_inline, unused))
#define HV_IN_BYTES __attribute__((may_alias, aligned(1)))

HV_FN u32 hv_float_bits(float value) {
  u32 bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

HV_FN float hv_bits_float(u32 bits) {
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

HV_FN float hv_clamp(float value, float low, float high) {
  value = HV_MAX(value, low);
  return HV_MIN(value, high);
}

#endif

#if defined(__CUDACC_RTC__)

HV_FN float hv_half_float(u16 half) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(half));
  return value;
}

HV_FN u16 hv_float_half(float value) {
  u16 half;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(value));
  return half;
}

/* Every thread of the block must call this. @mask is below 32, which suits waves of any width. */
#define hv_exchange(value, mask) __shfl_xor_sync(0xffffffffu, value, mask)

/* Element @index of @word, of 1 or 2 bytes. With shifts, the compiler would load each by itself. */
HV_FN u32 hv_word_part(u32 word, int size, int index) {
  u32 part;
  asm("prmt.b32 %0, %1, 0, %2;"
      : "=r"(part)
      : "r"(word), "r"(size == 1 ? 0x4440 + index : 0x4410 + 0x22 * index));
  return part;
}

HV_FN u32 hv_word_byte(u32 word, int index) {
  /* The constant cancels that of hv_whole_float(). */
  return __byte_perm(word, 0x4b000000, 0x7440 + index) - 0x4b000000;
}

/* Reads 16 aligned bytes that the caches need not keep. */
HV_FN void hv_load_once(u32 *words, const u32 *from) {
  asm("ld.global.cs.v4.u32 {%0, %1, %2, %3}, [%4];"
      : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
      : "l"(from));
}

/* Keeps the compiler from taking apart an @address in device memory, which it would then add up
 * again for each offset. */
HV_FN u8 *hv_settled(u8 *address) {
  asm("" : "+l"(address));
  __builtin_assume(__isGlobal(address));
  return address;
}

/* Within 1 ulp, for a @value that is neither tiny nor huge. */
HV_FN float hv_reciprocal(float value) {
  float result;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(value));
  return result;
}

#elif defined(__HIPCC_RTC__)

typedef union {
  _Float16 value;
  u16 bits;
} HvHalf;

HV_FN float hv_half_float(u16 bits) {
  HvHalf half;
  half.bits = bits;
  return (float)half.value;
}

HV_FN u16 hv_float_half(float value) {
  HvHalf half;
  half.value = (_Float16)value;
  return half.bits;
}

#define hv_exchange(value, mask) __shfl_xor(value, mask)

HV_FN u32 hv_word_part(u32 word, int size, int index) {
  return (word >> (8 * size * index)) & (size == 1 ? 0xff : 0xffff);
}

#define hv_word_byte(word, index) hv_word_part(word, 1, index)

HV_FN void hv_load_once(u32 *words, const u32 *from) {
  __builtin_memcpy(words, __builtin_assume_aligned(from, 16), 16);
}

#define hv_settled(address) (address)

HV_FN float hv_reciprocal(float value) {
  return 1.0f / value;
}

#else

/* In integer steps, which host compilers vectorise and their own half types do not. */
HV_FN float hv_half_float(u16 half) {
  u32 magnitude = (half & 0x7fffu) << 13;
  u32 bits = hv_float_bits(hv_bits_float(magnitude) * 0x1p112f);
  return hv_bits_float(bits | (magnitude >= 0x0f800000 ? 0x7f800000 : 0) | (half & 0x8000u) << 16);
}

HV_FN u16 hv_float_half(float value) {
  u32 bits = hv_float_bits(value), magnitude = bits & 0x7fffffff;
  u32 normal = (magnitude - 0x38000000 + 0xfff + ((magnitude >> 13) & 1)) >> 13;
  u32 denormal = hv_float_bits(hv_bits_float(magnitude) + 0.5f) - 0x3f000000;
  u32 half = magnitude < 0x38800000 ? denormal : HV_MIN(normal, 0x7c00);
  return (magnitude > 0x7f800000 ? 0x7e00 : half) | ((bits >> 16) & 0x8000);
}

#endif

/* hv_float_byte() rounds half to even, and saturates. hv_spread_signs() fills each lane, of 2 or 4
 * bytes, with its top bit. hv_add_weighted() adds each byte of @first times the low half of
 * @weights, and of @second times the high half, to its sum. */
#if defined(__CUDACC_RTC__) && __CUDA_ARCH__ >= 610

HV_FN u32 hv_float_byte(float value) {
  u32 byte;
  asm("cvt.rni.sat.u8.f32 %0, %1;" : "=r"(byte) : "f"(value));
  return byte;
}

HV_FN u32 hv_spread_signs(u32 word, int lane) {
  u32 halves;
  asm("prmt.b32 %0, %1, 0, 0xbb99;" : "=r"(halves) : "r"(word));
  return lane == 2 ? halves : (u32)((i32)word >> 31);
}

HV_FN void hv_add_weighted(i32 *sums, u32 first, u32 second, u32 weights) {
  HV_UNROLL
  for (int i = 0; i < 4; i += 2) {
    u32 pairs = __byte_perm(first, second, i ? 0x7362 : 0x5140);
    asm("dp2a.lo.s32.u32 %0, %1, %2, %0;" : "+r"(sums[i]) : "r"(weights), "r"(pairs));
    asm("dp2a.hi.s32.u32 %0, %1, %2, %0;" : "+r"(sums[i + 1]) : "r"(weights), "r"(pairs));
  }
}

#else

HV_FN u32 hv_float_byte(float value) {
  return (u32)rintf(hv_clamp(value, 0.0f, 255.0f));
}

HV_FN u32 hv_spread_signs(u32 word, int lane) {
  return lane == 2 ? (word >> 15 & 0x10001) * 0xffff : (u32)((i32)word >> 31);
}

HV_FN void hv_add_weighted(i32 *sums, u32 first, u32 second, u32 weights) {
  HV_UNROLL
  for (int i = 0; i < 4; i++)
    sums[i] += (i32)(first >> 8 * i & 0xff) * (short)weights +
               (i32)(second >> 8 * i & 0xff) * ((i32)weights >> 16);
}

#endif

/* The greatest value of 32 threads in a row, which all make the call. */
#if defined(__CUDACC_RTC__) && __CUDA_ARCH__ >= 800

HV_FN u32 hv_max_of_32(u32 value) {
  return __reduce_max_sync(0xffffffffu, value);
}

#elif defined(HV_ON_DEVICE)

HV_FN u32 hv_max_of_32(u32 value) {
  HV_UNROLL
  for (int mask = 16; mask > 0; mask /= 2) {
    u32 other = hv_exchange(value, mask);
    value = HV_MAX(value, other);
  }
  return value;
}

#endif
