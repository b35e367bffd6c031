#include "model/checksum.h"

#include <string.h>

/* GLib's hashes take several tenths of a second for 100 MB, so each block is first folded into a
 * few words, and only those go through one of them. */
#define LANES 4
#define BLOCK_BYTES (64 << 10)

/* One to one in both arguments, so a change to a single word always changes its lane. The shifts
 * carry high bits, such as a weight's sign, down to where a product spreads them. */
static inline guint64 fold(guint64 lane, guint64 word) {
  lane = (lane ^ word) * G_GUINT64_CONSTANT(0x9e3779b97f4a7c15);
  lane = (lane ^ lane >> 32) * G_GUINT64_CONSTANT(0xd6e8feb86659fd93);
  return lane ^ lane >> 29;
}

void hv_checksum_add(GChecksum *checksum, GBytes *bytes) {
  gsize size;
  const guint8 *data = g_bytes_get_data(bytes, &size);
  g_checksum_update(checksum, (const guchar *)&(guint64){size}, sizeof(guint64));
  for (; size >= BLOCK_BYTES; data += BLOCK_BYTES, size -= BLOCK_BYTES) {
    guint64 lanes[LANES] = {1, 2, 3, 4};
    for (gsize at = 0; at < BLOCK_BYTES; at += sizeof lanes) {
#pragma GCC unroll 4
      for (guint i = 0; i < LANES; i++) {
        guint64 word;
        memcpy(&word, data + at + i * sizeof word, sizeof word);
        lanes[i] = fold(lanes[i], word);
      }
    }
    g_checksum_update(checksum, (const guchar *)lanes, sizeof lanes);
  }
  g_checksum_update(checksum, data, size);
}
