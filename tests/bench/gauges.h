/* How much memory the process holds, as seen from outside the plugin. */
#pragma once

#include <glib.h>

/* Call it before any pipeline is made. */
void gauges_start(void);

/* Appends the members of a JSON object, in MB, and null for what this machine does not tell:
 *
 *   resident, heap   the host's memory, and the part of it that malloc has handed out
 *   pinned           the writable shared mappings, which is how a driver maps pinned memory
 *   device           NVML's figure for the process, or else what it has asked CUDA's driver for
 *   card_free        what all programs together leave free
 *   threads, files   counts
 */
void gauges_read(GString *json);
