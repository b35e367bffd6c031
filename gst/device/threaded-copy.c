#include "device/threaded-copy.h"

#include <stdatomic.h>
#include <string.h>

#define PIECE (64 << 10)

/* Waking a helper is worth it for this much, and more of them than this fill the memory bus. */
#define BYTES_PER_HELPER (384 << 10)
#define MOST_HELPERS 7

/* Everyone takes pieces until none is left, so the caller never waits for a helper to wake.
 * Reference counted, as one may wake after the end. */
typedef struct {
  guint8 *to;
  const guint8 *from;
  gsize bytes;
  atomic_size_t taken, copied;
} Copy;

static void take_pieces(Copy *copy) {
  for (gsize at; (at = atomic_fetch_add(&copy->taken, PIECE)) < copy->bytes;) {
    gsize bytes = MIN(PIECE, copy->bytes - at);
    memcpy(copy->to + at, copy->from + at, bytes);
    copy->copied += bytes;
  }
}

static void help(gpointer copy, G_GNUC_UNUSED gpointer data) {
  take_pieces(copy);
  g_atomic_rc_box_release(copy);
}

static GThreadPool *get_helpers(void) {
  static GThreadPool *helpers;
  if (g_once_init_enter_pointer(&helpers)) {
    int count = MIN((int)g_get_num_processors() / 2, MOST_HELPERS);
    g_once_init_leave_pointer(&helpers, g_thread_pool_new(help, NULL, count, FALSE, NULL));
  }
  return helpers;
}

void hv_threaded_copy(void *to, const void *from, gsize bytes) {
  GThreadPool *helpers = get_helpers();
  Copy *copy = g_atomic_rc_box_new(Copy);
  *copy = (Copy){to, from, bytes, 0, 0};
  /* Helpers that other cameras have yet to get are not asked for again. */
  gssize idle = g_thread_pool_get_max_threads(helpers) - (gssize)g_thread_pool_unprocessed(helpers);
  for (gssize i = MIN((gssize)(bytes / BYTES_PER_HELPER) - 1, idle); i > 0; i--)
    g_thread_pool_push(helpers, g_atomic_rc_box_acquire(copy), NULL);
  take_pieces(copy);
  while (copy->copied < bytes)
    g_thread_yield();
  g_atomic_rc_box_release(copy);
}
