#include "device/threaded-copy.h"

#include <stdatomic.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define PIECE (128 << 10)
#define LEAST_BYTES (1 << 20) /* that are worth waking the helpers for */
#define MOST_HELPERS 7

/* Waking a thread takes about as long as a frame's copy. So while copies follow each other within
 * this time, the helpers poll for the next one. */
#define HURRY_US 100

/* One copy at a time has the helpers; others that come meanwhile have threads of their own. Its
 * caller takes pieces like everyone else, and so never waits for a helper to wake. */
static struct {
  GMutex caller, lock;
  GCond wake;
  guint8 *to;
  const guint8 *from;
  gsize bytes;
  gint64 last_end;
  atomic_size_t untaken, uncopied; /* pieces */
  atomic_bool hurried;
} copy;

/* Only the GPU reads what is written, so no core need fetch those lines or keep them. */
static void copy_past_caches(guint8 *to, const guint8 *from, gsize bytes) {
  gsize done = 0;
#ifdef __SSE2__
  for (__m128i line[4]; done + sizeof line <= bytes; done += sizeof line) {
    memcpy(line, from + done, sizeof line);
    _mm_stream_si128((__m128i *)(to + done), line[0]);
    _mm_stream_si128((__m128i *)(to + done) + 1, line[1]);
    _mm_stream_si128((__m128i *)(to + done) + 2, line[2]);
    _mm_stream_si128((__m128i *)(to + done) + 3, line[3]);
  }
  _mm_sfence();
#endif
  memcpy(to + done, from + done, bytes - done);
}

/* The fields are read only with a piece in hand, without which the copy cannot end. */
static gboolean copy_piece(void) {
  size_t left = copy.untaken;
  while (left > 0 && !atomic_compare_exchange_weak(&copy.untaken, &left, left - 1))
    continue;
  if (left == 0)
    return FALSE;
  gsize at = (left - 1) * PIECE;
  copy_past_caches(copy.to + at, copy.from + at, MIN(PIECE, copy.bytes - at));
  copy.uncopied--;
  return TRUE;
}

static gpointer help(G_GNUC_UNUSED gpointer data) {
  for (;;) {
    g_mutex_lock(&copy.lock);
    while (copy.untaken == 0)
      g_cond_wait(&copy.wake, &copy.lock);
    g_mutex_unlock(&copy.lock);
    gint64 deadline = 0;
    do {
      if (copy_piece())
        deadline = g_get_monotonic_time() + (copy.hurried ? HURRY_US : 0);
    } while (copy.untaken > 0 || g_get_monotonic_time() < deadline);
  }
  return NULL;
}

static gpointer start_helpers(G_GNUC_UNUSED gpointer data) {
  for (guint i = 0; i < MIN(g_get_num_processors() / 2, MOST_HELPERS); i++)
    g_thread_unref(g_thread_new("hipvision-copy", help, NULL));
  return NULL;
}

void hv_threaded_copy(void *to, const void *from, gsize bytes) {
  static GOnce started = G_ONCE_INIT;
  if (bytes < LEAST_BYTES || !g_mutex_trylock(&copy.caller)) {
    memcpy(to, from, bytes);
    return;
  }
  g_once(&started, start_helpers, NULL);
  copy.to = to;
  copy.from = from;
  copy.bytes = bytes;
  copy.hurried = g_get_monotonic_time() - copy.last_end < HURRY_US;
  gsize pieces = (bytes + PIECE - 1) / PIECE;
  copy.uncopied = pieces;
  g_mutex_lock(&copy.lock);
  copy.untaken = pieces;
  g_mutex_unlock(&copy.lock);
  g_cond_broadcast(&copy.wake);
  while (copy_piece())
    continue;
  while (copy.uncopied > 0)
    g_thread_yield();
  copy.last_end = g_get_monotonic_time();
  g_mutex_unlock(&copy.caller);
}
