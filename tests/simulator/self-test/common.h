/* What the simulator's own tests share. */
#pragma once

#include "api.h"
#include "hipsim.h"

#include <glib.h>

#define assert_ok(call) g_assert_cmpint((call), ==, 0)
#define POISON_INT (0x01010101 * HIPSIM_POISON)

hipStream_t new_stream(void);
int *new_device_ints(size_t count);
/* What device memory holds now, with no queued work run. */
int peek(const int *address);

/* True in a child process, which should then do something fatal. The parent checks that the child
 * died, having written `pattern` to stderr. */
bool in_doomed_child(const char *pattern);

void add_kernel_tests(void);
