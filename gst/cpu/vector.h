/* Vectors as wide as the instruction set that is being built for. Every intrinsic of the CPU back
 * end is here, beside its portable equivalent. */
#pragma once

#include "cpu/loops.h"
#include "values.h"

/* One instruction fills each part of a vector with any bytes of a window. */
#if defined(__AVX512VBMI__)
#include <immintrin.h>
#define HV_VECTOR 64
#define HV_PART 64
#define HV_WINDOW 128
#define HV_X86(name) _mm512_##name
#elif defined(__AVX2__) && defined(__F16C__)
#include <immintrin.h>
#define HV_VECTOR 32
#define HV_PART 16
#define HV_WINDOW 16
#define HV_X86(name) _mm256_##name
#else
#define HV_VECTOR 16
#define HV_PART 16
#define HV_WINDOW 16
#endif

#ifdef __aarch64__
#include <arm_neon.h>
#endif

#define HV_LANES (HV_VECTOR / 4)
#define HV_BLOCK HV_VECTOR /* pixels' values that are decoded or encoded at once: four vectors */

#define HV_VECTOR_OF(type) type __attribute__((vector_size(HV_VECTOR)))
typedef HV_VECTOR_OF(signed char) HvBytes;
typedef HV_VECTOR_OF(short) HvShorts;
typedef HV_VECTOR_OF(i32) HvInts;
typedef HV_VECTOR_OF(i64) HvLongs;
typedef HV_VECTOR_OF(float) HvFloats;
typedef HV_VECTOR_OF(double) HvDoubles;
typedef HvBytes HV_IN_BYTES HvStoredBytes;
typedef HvFloats HV_IN_BYTES HvStoredFloats;
#ifdef HV_X86
typedef i64 __attribute__((vector_size(HV_VECTOR / 2))) HV_IN_BYTES HvStoredHalves;
#endif

/* Zeroed, and aligned for vectors. Free it with g_aligned_free(). */
#define hv_new_vectors(type, count) ((type *)g_aligned_alloc0(count, sizeof(type), 64))

HV_FN HvFloats hv_to_floats(HvInts whole) {
  return __builtin_convertvector(whole, HvFloats);
}

/* A vector of unsigned samples of @size 1 or 2. */
HV_FN HvInts hv_widen(const u8 *from, int size) {
#if HV_VECTOR == 64
  return (HvInts)(size == 1 ? _mm512_cvtepu8_epi32(_mm_loadu_si128((const void *)from))
                            : _mm512_cvtepu16_epi32(_mm256_loadu_si256((const void *)from)));
#elif HV_VECTOR == 32
  return (HvInts)(size == 1 ? _mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)from))
                            : _mm256_cvtepu16_epi32(_mm_loadu_si128((const void *)from)));
#else
  return (HvInts){(i32)hv_load(from, size, 0), (i32)hv_load(from, size, 1),
                  (i32)hv_load(from, size, 2), (i32)hv_load(from, size, 3)};
#endif
}

/* hv_decode_pixel() on a block. */
HV_FN void hv_decode_block(HvType type, int shift, const u8 *restrict from, float *restrict to) {
  const int size = HV_TYPE_SIZE(type);
#ifdef HV_X86
  if (type != HV_BFLOAT16 && type != HV_FLOAT32) {
    HV_UNROLL
    for (int i = 0; i < HV_BLOCK; i += HV_LANES) {
      *(HvStoredFloats *)(to + i) =
          type == HV_FLOAT16
              ? (HvFloats)HV_X86(cvtph_ps)(*(const HvStoredHalves *)(from + i * size))
              : hv_to_floats((hv_widen(from + i * size, size) >> shift) ^
                             (type == HV_INT8 ? 0x80 : 0));
    }
    return;
  }
#endif
  for (int i = 0; i < HV_BLOCK; i++)
    to[i] = hv_decode_pixel(type, (u32)hv_load(from, size, i) >> shift);
}

/* hv_encode_pixel() on a block. Bytes saturate, for values within 32 bits. */
HV_FN void hv_encode_block(HvType type, int shift, const float *restrict from, u8 *restrict to) {
#ifdef HV_X86
  const HvStoredFloats *values = (const HvStoredFloats *)from;
  if (type == HV_FLOAT16) {
    HV_UNROLL
    for (int i = 0; i < 4; i++)
      ((HvStoredHalves *)to)[i] = HV_X86(cvtps_ph)(values[i], _MM_FROUND_TO_NEAREST_INT);
    return;
  }
  if (HV_TYPE_SIZE(type) == 1) {
#define HV_PACK(a, b) HV_X86(packs_epi32)(HV_X86(cvtps_epi32)(a), HV_X86(cvtps_epi32)(b))
    HvInts bytes =
        (HvInts)HV_X86(packus_epi16)(HV_PACK(values[0], values[1]), HV_PACK(values[2], values[3]));
#if HV_VECTOR == 64
    bytes =
        __builtin_shufflevector(bytes, bytes, 0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
#else
    bytes = __builtin_shufflevector(bytes, bytes, 0, 4, 1, 5, 2, 6, 3, 7);
#endif
    *(HvStoredBytes *)to = (HvBytes)bytes ^ (signed char)(type == HV_INT8 ? -128 : 0);
    return;
  }
  if (type == HV_UINT16) {
    HV_UNROLL
    for (int i = 0; i < 4; i += 2) {
      HvLongs shorts =
          HV_X86(packus_epi32)(HV_X86(cvtps_epi32)(values[i]), HV_X86(cvtps_epi32)(values[i + 1]));
#if HV_VECTOR == 64
      shorts = __builtin_shufflevector(shorts, shorts, 0, 2, 4, 6, 1, 3, 5, 7);
#else
      shorts = __builtin_shufflevector(shorts, shorts, 0, 2, 1, 3);
#endif
      ((HvStoredBytes *)to)[i / 2] = (HvBytes)(shorts << shift);
    }
    return;
  }
#endif
  for (int i = 0; i < HV_BLOCK; i++) {
    float value = HV_TYPE_SIZE(type) == 1 ? hv_clamp(from[i], 0.0f, 255.0f) : from[i];
    hv_store(to, HV_TYPE_SIZE(type), i, hv_encode_pixel(type, value) << shift);
  }
}

/* Each part of the result takes the bytes at @places in the window of @row that begins at its
 * entry of @starts. A place of -1 gives 0. */
HV_FN HvBytes hv_pick(const u8 *row, const int *starts, HvBytes places) {
#if HV_VECTOR == 64
  return (HvBytes)_mm512_maskz_permutex2var_epi8(
      _mm512_cmpge_epi8_mask((__m512i)places, _mm512_setzero_si512()),
      _mm512_loadu_si512(row + starts[0]), (__m512i)places,
      _mm512_loadu_si512(row + starts[0] + 64));
#elif HV_VECTOR == 32
  return (HvBytes)_mm256_shuffle_epi8(
      _mm256_loadu2_m128i((const void *)(row + starts[1]), (const void *)(row + starts[0])),
      (__m256i)places);
#elif defined(__aarch64__)
  return (HvBytes)vqtbl1q_u8(vld1q_u8(row + starts[0]), (uint8x16_t)places);
#else
  HvBytes picked = {0};
  for (int i = 0; i < HV_VECTOR; i++)
    picked[i] = (signed char)row[starts[0] + (places[i] & (HV_WINDOW - 1))];
  return picked & (places >= 0);
#endif
}

/* The unsigned sample of @size bytes at @byte of each word. */
HV_FN HvInts hv_word_samples(HvBytes words, int byte, int size) {
  typedef HV_VECTOR_OF(u32) Unsigned;
#ifdef HV_X86
  if (size == 1 && (byte == 1 || byte == 2)) {
    static const i32 firsts[] = {0, 4, 8, 12, 0, 4, 8, 12, 0, 4, 8, 12, 0, 4, 8, 12};
    HvInts places = (HvInts) * (const HvStoredBytes *)firsts + (byte - 256);
    return (HvInts)HV_X86(shuffle_epi8)((HvLongs)words, (HvLongs)places);
  }
#endif
  return (HvInts)((Unsigned)words >> 8 * byte & (size == 1 ? 0xffu : 0xffffu));
}

/* In each word, the bytes at @byte and two further on, times the two shorts of @weights, added. */
HV_FN HvInts hv_weigh_pairs(HvBytes words, int byte, HvShorts weights) {
  typedef HV_VECTOR_OF(unsigned short) Unsigned;
  HvInts pairs = (HvInts)(byte == 0 ? (Unsigned)words & 0xff : (Unsigned)words >> 8);
#ifdef HV_X86
  return (HvInts)HV_X86(madd_epi16)((HvLongs)pairs, (HvLongs)weights);
#else
  return (pairs & 0xff) * ((HvInts)weights << 16 >> 16) + (pairs >> 16) * ((HvInts)weights >> 16);
#endif
}

/* Four floats of every fourth row. */
HV_FN HvFloats hv_load_fours(const float *from, gssize stride) {
#if HV_VECTOR == 64
  return _mm512_insertf32x8(_mm512_castps256_ps512(_mm256_loadu2_m128(from + 4 * stride, from)),
                            _mm256_loadu2_m128(from + 12 * stride, from + 8 * stride), 1);
#elif HV_VECTOR == 32
  return _mm256_loadu2_m128(from + 4 * stride, from);
#else
  (void)stride;
  return *(const HvStoredFloats *)from;
#endif
}

/* Turns four columns of HV_LANES rows into four vectors. Strides are in floats. */
HV_FN void hv_transpose(const float *from, gssize from_stride, float *to, gssize to_stride) {
#ifdef HV_X86
#define HV_ZIP_LOW HV_X86(unpacklo_ps)
#define HV_ZIP_HIGH HV_X86(unpackhi_ps)
#else
#define HV_ZIP_LOW(a, b) __builtin_shufflevector(a, b, 0, 4, 1, 5)
#define HV_ZIP_HIGH(a, b) __builtin_shufflevector(a, b, 2, 6, 3, 7)
#endif
  HvFloats rows[4];
  HV_UNROLL
  for (int i = 0; i < 4; i++)
    rows[i] = hv_load_fours(from + i * from_stride, from_stride);
  HvFloats even_low = HV_ZIP_LOW(rows[0], rows[2]), even_high = HV_ZIP_HIGH(rows[0], rows[2]);
  HvFloats odd_low = HV_ZIP_LOW(rows[1], rows[3]), odd_high = HV_ZIP_HIGH(rows[1], rows[3]);
  *(HvStoredFloats *)to = HV_ZIP_LOW(even_low, odd_low);
  *(HvStoredFloats *)(to + to_stride) = HV_ZIP_HIGH(even_low, odd_low);
  *(HvStoredFloats *)(to + 2 * to_stride) = HV_ZIP_LOW(even_high, odd_high);
  *(HvStoredFloats *)(to + 3 * to_stride) = HV_ZIP_HIGH(even_high, odd_high);
}

/* A bit for each byte of @mask, whose bytes are 0 or -1. */
HV_FN u64 hv_mask_bits(HvBytes mask) {
#if HV_VECTOR == 64
  return _mm512_movepi8_mask((__m512i)mask);
#elif HV_VECTOR == 32
  return (u32)_mm256_movemask_epi8((__m256i)mask);
#else
  const u64 diagonal = 0x8040201008040201, ones = 0x0101010101010101;
  HvLongs halves = (HvLongs)mask;
  return (halves[0] & diagonal) * ones >> 56 | (halves[1] & diagonal) * ones >> 56 << 8;
#endif
}

/* Applies an operator to signed lanes of @size bytes. */
#define HV_BY_LANES(size, a, op, b)                                                                \
  ((size) == 1   ? (HvBytes)((a)op(b))                                                             \
   : (size) == 2 ? (HvBytes)((HvShorts)(a)op(HvShorts)(b))                                         \
   : (size) == 4 ? (HvBytes)((HvInts)(a)op(HvInts)(b))                                             \
                 : (HvBytes)((HvLongs)(a)op(HvLongs)(b)))

/* @value in each lane of @size bytes. */
HV_FN HvBytes hv_repeat(int size, i64 value) {
  return size == 1   ? (HvBytes){0} + (signed char)value
         : size == 2 ? (HvBytes)((HvShorts){0} + (short)value)
         : size == 4 ? (HvBytes)((HvInts){0} + (i32)value)
                     : (HvBytes)((HvLongs){0} + value);
}

/* Each lane of @mask, of @size bytes, is 0 or -1. */
HV_FN HvBytes hv_select(G_GNUC_UNUSED int size, HvBytes mask, HvBytes yes, HvBytes no) {
#if HV_VECTOR == 32
  if (size == 4)
    return (HvBytes)_mm256_blendv_ps((__m256)no, (__m256)yes, (__m256)mask);
  if (size == 8)
    return (HvBytes)_mm256_blendv_pd((__m256d)no, (__m256d)yes, (__m256d)mask);
#endif
  return (yes & mask) | (no & ~mask);
}

/* A vector each of three channels, into pixels. For AVX2, compilers take twice the instructions. */
HV_FN void hv_interleave_bytes(u8 *restrict to, const u8 *restrict first, const u8 *restrict second,
                               const u8 *restrict third) {
#if HV_VECTOR == 32
  /* In each half, sample i of channel c moves to its place in whichever 16 bytes it belongs to:
   * (3 * i + c) % 16. The channels then take turns. */
  const HvBytes places = (HvBytes)_mm256_broadcastsi128_si256(
      _mm_setr_epi8(0, 11, 6, 1, 12, 7, 2, 13, 8, 3, 14, 9, 4, 15, 10, 5));
  const HvBytes turns = (HvBytes)_mm256_broadcastsi128_si256(
      _mm_setr_epi8(0, 1, 2, 0, 1, 2, 0, 1, 2, 0, 1, 2, 0, 1, 2, 0));
  const u8 *const from[] = {first, second, third};
  HvBytes moved[3];
  HvLongs mixed[3];
  HV_UNROLL
  for (int c = 0; c < 3; c++)
    moved[c] = (HvBytes)_mm256_shuffle_epi8(_mm256_loadu_si256((const void *)from[c]),
                                            (HvLongs)((places + (signed char)(5 * c)) & 15));
  HV_UNROLL
  for (int i = 0; i < 3; i++)
    mixed[i] = _mm256_blendv_epi8(
        _mm256_blendv_epi8((HvLongs)moved[i], (HvLongs)moved[(i + 1) % 3], (HvLongs)(turns == 1)),
        (HvLongs)moved[(i + 2) % 3], (HvLongs)(turns == 2));
  HvStoredBytes *pixels = (HvStoredBytes *)to;
  pixels[0] = (HvBytes)__builtin_shufflevector(mixed[0], mixed[1], 0, 1, 4, 5);
  pixels[1] = (HvBytes)__builtin_shufflevector(mixed[2], mixed[0], 0, 1, 6, 7);
  pixels[2] = (HvBytes)__builtin_shufflevector(mixed[1], mixed[2], 2, 3, 6, 7);
#else
  for (gsize i = 0; i < HV_VECTOR; i++) {
    to[3 * i] = first[i];
    to[3 * i + 1] = second[i];
    to[3 * i + 2] = third[i];
  }
#endif
}

#ifdef HV_X86
#define HV_APPLY(name) ((HvBytes)HV_X86(name)((HvLongs)a, (HvLongs)b))
#if HV_VECTOR == 64
#define HV_EITHER_LONG(name, first) HV_APPLY(name##64)
#else
#define HV_EITHER_LONG(name, first) hv_select(size, first, a, b)
#endif
#define HV_EITHER(name, first)                                                                     \
  (size == 1   ? HV_APPLY(name##8)                                                                 \
   : size == 2 ? HV_APPLY(name##16)                                                                \
   : size == 4 ? HV_APPLY(name##32)                                                                \
               : HV_EITHER_LONG(name, first))
#else
#define HV_EITHER(name, first) hv_select(size, first, a, b)
#endif

HV_FN HvBytes hv_greater(int size, HvBytes a, HvBytes b) {
  return HV_EITHER(max_epi, HV_BY_LANES(size, a, >, b));
}

HV_FN HvBytes hv_lesser(int size, HvBytes a, HvBytes b) {
  return HV_EITHER(min_epi, HV_BY_LANES(size, a, <, b));
}

HV_FN HvBytes hv_greater_unsigned(int size, HvBytes a, HvBytes b) {
  G_GNUC_UNUSED const HvBytes signs = hv_repeat(size, G_MININT64 >> (64 - 8 * size));
  return HV_EITHER(max_epu, HV_BY_LANES(size, a ^ signs, >, b ^ signs));
}

/* Applies an operator to floats of @size 4 or 8. */
#define HV_BY_FLOATS(size, a, op, b)                                                               \
  ((size) == 4 ? (HvBytes)((HvFloats)(a)op(HvFloats)(b))                                           \
               : (HvBytes)((HvDoubles)(a)op(HvDoubles)(b)))

/* Any value where either is NaN. */
HV_FN HvBytes hv_greater_float(int size, HvBytes a, HvBytes b) {
#ifdef HV_X86
  return size == 4 ? (HvBytes)HV_X86(max_ps)((HvFloats)a, (HvFloats)b)
                   : (HvBytes)HV_X86(max_pd)((HvDoubles)a, (HvDoubles)b);
#else
  return hv_select(size, HV_BY_FLOATS(size, a, >, b), a, b);
#endif
}

HV_FN HvBytes hv_either_is_nan(int size, HvBytes a, HvBytes b) {
#if HV_VECTOR == 32
  return size == 4 ? (HvBytes)_mm256_cmp_ps((HvFloats)a, (HvFloats)b, _CMP_UNORD_Q)
                   : (HvBytes)_mm256_cmp_pd((HvDoubles)a, (HvDoubles)b, _CMP_UNORD_Q);
#else
  return HV_BY_FLOATS(size, a, !=, a) | HV_BY_FLOATS(size, b, !=, b);
#endif
}

/* The greatest of the lanes of @size bytes: signed numbers, or the bits of @floats. */
HV_FN i64 hv_greatest_of(gboolean floats, int size, HvBytes lanes) {
#define HV_FOLD_WITH(other)                                                                        \
  lanes = floats ? hv_greater_float(size, lanes, other) : hv_greater(size, lanes, other)
#define HV_FOLD(...)                                                                               \
  HV_FOLD_WITH((HvBytes)__builtin_shufflevector((HvLongs)lanes, (HvLongs)lanes, __VA_ARGS__))
#if HV_VECTOR == 64
  HV_FOLD(4, 5, 6, 7, 0, 1, 2, 3);
  HV_FOLD(2, 3, 0, 1, 6, 7, 4, 5);
  HV_FOLD(1, 0, 3, 2, 5, 4, 7, 6);
#elif HV_VECTOR == 32
  HV_FOLD(2, 3, 0, 1);
  HV_FOLD(1, 0, 3, 2);
#else
  HV_FOLD(1, 0);
#endif
  typedef HV_VECTOR_OF(u64) Unsigned;
  HV_UNROLL
  for (int bytes = 4; bytes >= size; bytes /= 2)
    HV_FOLD_WITH((HvBytes)((Unsigned)lanes << 8 * bytes));
  return ((HvLongs)lanes)[0] >> (64 - 8 * size);
}

HV_FN i64 hv_greatest(int size, HvBytes lanes) {
  return hv_greatest_of(FALSE, size, lanes);
}
