/* Each axis is cut into bands. A band has a bit for each span that begins in or before it, and one
 * for each that ends in or after it. So four ANDs sift 64 spans. */
#include "track/sieve.h"

#include <math.h>

#define BANDS 64

typedef struct {
  guint64 begun[2][BANDS], lasting[2][BANDS];
} Word;

struct HvSieve {
  float origin[2], scale[2];
  guint n_words;
  Word words[];
};

static int band_of(const HvSieve *sieve, int axis, float place) {
  float band = (place - sieve->origin[axis]) * sieve->scale[axis];
  return band > 0 ? (int)MIN(band, BANDS - 1) : 0;
}

HvSieve *hv_sieve_new(const HvSpan *spans, guint count) {
  guint n_words = (count + 63) / 64;
  HvSieve *sieve = g_malloc0(sizeof *sieve + n_words * sizeof(Word));
  sieve->n_words = n_words;
  for (int axis = 0; axis < 2; axis++) {
    float low = INFINITY, high = -INFINITY;
    for (guint i = 0; i < count; i++) {
      low = MIN(spans[i].low[axis], low);
      high = MAX(spans[i].high[axis], high);
    }
    sieve->origin[axis] = low;
    sieve->scale[axis] = BANDS / MAX(high - low, 1);
    for (guint i = 0; i < count; i++) {
      Word *word = &sieve->words[i / 64];
      word->begun[axis][band_of(sieve, axis, spans[i].low[axis])] |= 1ull << i % 64;
      word->lasting[axis][band_of(sieve, axis, spans[i].high[axis])] |= 1ull << i % 64;
    }
    for (Word *word = sieve->words; word < sieve->words + n_words; word++) {
      for (int band = 1; band < BANDS; band++) {
        word->begun[axis][band] |= word->begun[axis][band - 1];
        word->lasting[axis][BANDS - 1 - band] |= word->lasting[axis][BANDS - band];
      }
    }
  }
  return sieve;
}

guint hv_sieve_find(const HvSieve *sieve, HvSpan span, guint *found) {
  int left = band_of(sieve, 0, span.low[0]), right = band_of(sieve, 0, span.high[0]);
  int top = band_of(sieve, 1, span.low[1]), bottom = band_of(sieve, 1, span.high[1]);
  guint count = 0;
  for (guint w = 0; w < sieve->n_words; w++) {
    const Word *word = &sieve->words[w];
    guint64 bits = word->begun[0][right] & word->lasting[0][left] & word->begun[1][bottom] &
                   word->lasting[1][top];
    for (; bits; bits &= bits - 1)
      found[count++] = 64 * w + __builtin_ctzll(bits);
  }
  return count;
}
