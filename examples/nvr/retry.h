/* The back-off of whatever has failed. */
#pragma once

#include <glib.h>

#define FIRST_RETRY_SECONDS 1
#define LAST_RETRY_SECONDS 30

/* The seconds to wait, after a wait of @last and a try that has @lasted. */
static inline int next_retry(int last, GTimer *lasted) {
  return g_timer_elapsed(lasted, NULL) > LAST_RETRY_SECONDS
             ? FIRST_RETRY_SECONDS
             : CLAMP(2 * last, FIRST_RETRY_SECONDS, LAST_RETRY_SECONDS);
}
