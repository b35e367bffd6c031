/* Finds the few boxes, among many, that may touch another. */
#pragma once

#include <glib.h>

typedef struct {
  float low[2], high[2];
} HvSpan;

typedef struct HvSieve HvSieve;

HvSieve *hv_sieve_new(const HvSpan *spans, guint count);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HvSieve, g_free)

/* Writes to @found, in rising order, the indices of all spans that touch @span and of some that are
 * near it. Returns their number. */
guint hv_sieve_find(const HvSieve *sieve, HvSpan span, guint *found);
