/* Checksums large files at the speed of memory. They tell versions apart; they are no defence
 * against a file that was crafted to collide. */
#pragma once

#include <glib.h>

/* Feeds @checksum a digest of @bytes, and their number. */
void hv_checksum_add(GChecksum *checksum, GBytes *bytes);
