/* Numbers of any type, as bits. This is slow and plain, and shares nothing with the plugin. */
#pragma once

#include <glib.h>

typedef struct {
  const char *name;
  int size;
  int fraction_bits; /* 0 for an integer */
  gboolean is_signed;
} NumberType;

static inline guint64 sign_bit(const NumberType *type) {
  return G_GUINT64_CONSTANT(1) << (8 * type->size - 1);
}

long double number_decode(const NumberType *type, guint64 bits);

/* Rounds towards zero. */
guint64 number_encode(const NumberType *type, double value);

/* How far rounding to the nearest of @type can move @value. */
double number_rounding_error(const NumberType *type, double value);
