/* Builds kernel source into a shared object with the host's C compiler. Any thread may call. */
#pragma once

#include <glib.h>

/* `files` maps relative names to their text, and holds `main_name`. `defines` are -D and -U
 * options. Returns NULL on failure; what the compiler said goes to `log` either way. */
GBytes *sim_toolchain_build(GHashTable *files, const char *main_name, const char *const *defines,
                            GString *log);

/* Changes with anything but the source that changes what is built. */
guint sim_toolchain_fingerprint(void);
