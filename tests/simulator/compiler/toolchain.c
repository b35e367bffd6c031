#include "toolchain.h"
#include "entries.h"
#include "toolchain-config.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define LANGUAGE_FILE "hipsim/language.h"
#define KERNEL_ABI_FILE "hipsim/kernel-abi.h"
#define PREPROCESSED_FILE "hipsim/module.i"
#define OBJECT_FILE "hipsim/module.so"

static GStrvBuilder *compiler_command(void) {
  GStrvBuilder *command = g_strv_builder_new();
  g_strv_builder_add_many(command, SIM_COMPILER_COMMAND, "-std=gnu11", "-fPIC", "-Wall", "-Wextra",
                          "-Wno-unknown-pragmas", "-Werror=implicit-function-declaration",
                          "-Werror=incompatible-pointer-types", "-Werror=int-conversion",
                          "-ffp-contract=off", "-fno-math-errno", "-fvisibility=hidden", NULL);
#ifdef __x86_64__
  /* Without these, rounding, fmaf() and half precision are all calls. */
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    g_strv_builder_add_many(command, "-mfma", "-mf16c", NULL);
#endif
  return command;
}

guint sim_toolchain_fingerprint(void) {
  g_autoptr(GStrvBuilder) command = compiler_command();
  g_strv_builder_add_many(command, __VERSION__, SIM_LANGUAGE_TEXT, SIM_KERNEL_ABI_TEXT,
                          SIM_ENTRIES_TEXT, NULL);
  g_auto(GStrv) parts = g_strv_builder_end(command);
  g_autofree char *all = g_strjoinv(" ", parts);
  return g_str_hash(all);
}

static gboolean write_file(const char *folder, const char *name, const char *text, GError **error) {
  g_autofree char *path = g_build_filename(folder, name, NULL);
  g_autofree char *parent = g_path_get_dirname(path);
  g_mkdir_with_parents(parent, 0700);
  return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, error);
}

static char *read_file(const char *folder, const char *name, gsize *size, GError **error) {
  g_autofree char *path = g_build_filename(folder, name, NULL);
  char *contents = NULL;
  g_file_get_contents(path, &contents, size, error);
  return contents;
}

static gboolean write_sources(const char *folder, GHashTable *files, GError **error) {
  GHashTableIter iter;
  void *name;
  void *text;
  g_hash_table_iter_init(&iter, files);
  while (g_hash_table_iter_next(&iter, &name, &text)) {
    if (!write_file(folder, name, text, error))
      return FALSE;
  }
  return write_file(folder, LANGUAGE_FILE, SIM_LANGUAGE_TEXT, error) &&
         write_file(folder, KERNEL_ABI_FILE, SIM_KERNEL_ABI_TEXT, error);
}

static gboolean run(const char *folder, GStrvBuilder *command, GString *log, GError **error) {
  g_auto(GStrv) words = g_strv_builder_end(command);
  g_strv_builder_add_many(command, "env", "-C", folder, NULL);
  g_strv_builder_addv(command, (const char **)words);
  g_auto(GStrv) argv = g_strv_builder_end(command);
  /* A sanitizer that was preloaded for this process would fail the compiler for its leaks. */
  g_auto(GStrv) environment = g_environ_unsetenv(g_get_environ(), "LD_PRELOAD");
  g_autofree char *path = g_build_filename(folder, "messages", NULL), *messages = NULL;

  /* GLib may fork, which fails in a process as large as ThreadSanitizer makes one. */
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, path, O_WRONLY | O_CREAT | O_TRUNC,
                                   0600);
  pid_t child;
  int status = 0, code = posix_spawnp(&child, argv[0], &actions, NULL, argv, environment);
  posix_spawn_file_actions_destroy(&actions);
  while (code == 0 && waitpid(child, &status, 0) < 0)
    code = errno == EINTR ? 0 : errno;
  if (code != 0) {
    g_set_error_literal(error, G_SPAWN_ERROR, G_SPAWN_ERROR_FAILED, g_strerror(code));
    return FALSE;
  }
  if (!g_file_get_contents(path, &messages, NULL, error))
    return FALSE;
  g_string_append(log, messages);
  unlink(path);
  return g_spawn_check_wait_status(status, NULL);
}

static gboolean preprocess(const char *folder, const char *main_name, const char *const *defines,
                           GString *log, GError **error) {
  g_autoptr(GStrvBuilder) command = compiler_command();
  g_strv_builder_addv(command, (const char **)defines);
  g_strv_builder_add_many(command, "-D__HIPCC_RTC__", "-D__HIP_SIMULATOR__", "-nostdinc", "-I.",
                          "-include", LANGUAGE_FILE, "-E", "-xc", main_name, "-o",
                          PREPROCESSED_FILE, NULL);
  if (!run(folder, command, log, error))
    return FALSE;

  g_autofree char *preprocessed = read_file(folder, PREPROCESSED_FILE, NULL, error);
  g_autofree char *rewritten = preprocessed ? sim_rewrite_entries(preprocessed, log) : NULL;
  return rewritten && write_file(folder, PREPROCESSED_FILE, rewritten, error);
}

static GBytes *compile(const char *folder, GString *log, GError **error) {
  g_autoptr(GStrvBuilder) command = compiler_command();
  g_strv_builder_add_many(command, "-shared", PREPROCESSED_FILE, "-o", OBJECT_FILE, "-lm", NULL);
  if (!run(folder, command, log, error))
    return NULL;

  gsize size;
  char *object = read_file(folder, OBJECT_FILE, &size, error);
  return object ? g_bytes_new_take(object, size) : NULL;
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int type, G_GNUC_UNUSED struct FTW *walk) {
  return remove(path);
}

GBytes *sim_toolchain_build(GHashTable *files, const char *main_name, const char *const *defines,
                            GString *log) {
  g_autoptr(GError) error = NULL;
  GBytes *object = NULL;
  g_autofree char *folder = g_dir_make_tmp("hipsim-XXXXXX", &error);
  if (folder) {
    if (write_sources(folder, files, &error) && preprocess(folder, main_name, defines, log, &error))
      object = compile(folder, log, &error);
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
  }
  if (error)
    g_string_append_printf(log, "error: %s\n", error->message);
  return object;
}
