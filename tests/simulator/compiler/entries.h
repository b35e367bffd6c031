#pragma once

#include <glib.h>

/* Turns each kernel of a preprocessed source into a HipsimKernel, keeping the line numbers. NULL,
 * with the reason in `log`, if a kernel has a form that the simulator does not take. */
char *sim_rewrite_entries(const char *preprocessed, GString *log);
