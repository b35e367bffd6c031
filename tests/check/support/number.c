#include "number.h"

#include <math.h>

/* The exponent field of an infinity or a NaN. Half of it is the bias. */
static int top_exponent(const NumberType *type) {
  return (1 << (8 * type->size - 1 - type->fraction_bits)) - 1;
}

/* The field of a finite @value, or 1 for those below the normal numbers, which have that scale. */
static int exponent_of(const NumberType *type, double value) {
  return value == 0 ? 1 : MAX(ilogb(value) + top_exponent(type) / 2, 1);
}

/* The power of two that the fraction's last bit stands for. */
static int last_place(const NumberType *type, int exponent) {
  return exponent - top_exponent(type) / 2 - type->fraction_bits;
}

long double number_decode(const NumberType *type, guint64 bits) {
  guint64 sign = type->is_signed ? bits & sign_bit(type) : 0;
  if (!type->fraction_bits)
    return (long double)(bits ^ sign) - sign;
  guint64 one = G_GUINT64_CONSTANT(1) << type->fraction_bits, fraction = bits & (one - 1);
  int exponent = (int)((bits ^ sign) >> type->fraction_bits);
  double magnitude = exponent == top_exponent(type)
                         ? (fraction ? NAN : INFINITY)
                         : ldexp((double)(exponent ? one + fraction : fraction),
                                 last_place(type, MAX(exponent, 1)));
  return sign ? -magnitude : magnitude;
}

guint64 number_encode(const NumberType *type, double value) {
  if (!type->fraction_bits)
    return (gint64)value;
  guint64 bits = ((guint64)top_exponent(type) << type->fraction_bits) + !!isnan(value);
  if (isfinite(value)) {
    int exponent = exponent_of(type, value);
    bits = ((guint64)(exponent - 1) << type->fraction_bits) +
           (guint64)ldexp(fabs(value), -last_place(type, exponent));
  }
  return bits | (signbit(value) ? sign_bit(type) : 0);
}

double number_rounding_error(const NumberType *type, double value) {
  return type->fraction_bits ? ldexp(0.5, last_place(type, exponent_of(type, value))) : 0.5;
}
