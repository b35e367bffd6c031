/* hiprtc's interface: programs, their options, logs and code objects. */
#include "api.h"
#include "bridge.h"
#include "toolchain.h"

#include <string.h>

struct Program {
  char *name;
  GHashTable *files;
  GString *log;
  GBytes *object; /* NULL until compiled */
};

hiprtcResult hiprtcVersion(int *major, int *minor) {
  if (!major || !minor)
    return HIPRTC_ERROR_INVALID_INPUT;
  /* Callers key their caches on the version, so code built another way must not share it. */
  *major = 0;
  *minor = (int)(sim_toolchain_fingerprint() & G_MAXINT);
  return HIPRTC_SUCCESS;
}

/* Names become paths in a temporary folder, and must stay inside it. */
static bool is_valid_file(const char *name, const char *text) {
  return text && name && *name && !strstr(name, "..");
}

hiprtcResult hiprtcCreateProgram(hiprtcProgram *program, const char *source, const char *name,
                                 int n_headers, const char **headers, const char **header_names) {
  if (!name || !*name)
    name = "program.hip";
  if (!program || !is_valid_file(name, source) || (n_headers > 0 && (!headers || !header_names)))
    return HIPRTC_ERROR_INVALID_INPUT;
  for (int i = 0; i < n_headers; i++) {
    if (!is_valid_file(header_names[i], headers[i]))
      return HIPRTC_ERROR_INVALID_INPUT;
  }

  GHashTable *files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  for (int i = 0; i < n_headers; i++)
    g_hash_table_insert(files, g_strdup(header_names[i]), g_strdup(headers[i]));
  g_hash_table_insert(files, g_strdup(name), g_strdup(source));
  *program = g_new(struct Program, 1);
  **program = (struct Program){g_strdup(name), files, g_string_new(NULL), NULL};
  return HIPRTC_SUCCESS;
}

hiprtcResult hiprtcDestroyProgram(hiprtcProgram *program) {
  if (!program || !*program)
    return HIPRTC_ERROR_INVALID_PROGRAM;
  g_free((*program)->name);
  g_hash_table_unref((*program)->files);
  g_string_free((*program)->log, TRUE);
  g_bytes_unref((*program)->object);
  g_clear_pointer(program, g_free);
  return HIPRTC_SUCCESS;
}

static bool is_ignored_option(const char *option) {
  static const char *const prefixes[] = {"--offload-arch=", "-O", "-std=", "-ffp-contract=", "-W"};
  for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
    if (g_str_has_prefix(option, prefixes[i]))
      return true;
  }
  return false;
}

hiprtcResult hiprtcCompileProgram(hiprtcProgram program, int n_options, const char **options) {
  if (!program)
    return HIPRTC_ERROR_INVALID_PROGRAM;
  g_string_truncate(program->log, 0);
  g_clear_pointer(&program->object, g_bytes_unref);

  g_autoptr(GPtrArray) defines = g_ptr_array_new_null_terminated(1, NULL, TRUE);
  for (int i = 0; i < n_options; i++) {
    if (g_str_has_prefix(options[i], "-D") || g_str_has_prefix(options[i], "-U")) {
      g_ptr_array_add(defines, (void *)options[i]);
    } else if (!is_ignored_option(options[i])) {
      g_string_printf(program->log, "error: the simulator does not know %s\n", options[i]);
      return HIPRTC_ERROR_INVALID_OPTION;
    }
  }

  if (hipsim_compilation_must_fail())
    g_string_assign(program->log, "error: a test made this compilation fail\n");
  else
    program->object = sim_toolchain_build(program->files, program->name,
                                          (const char *const *)defines->pdata, program->log);
  if (!program->object)
    return HIPRTC_ERROR_COMPILATION;
  hipsim_count_compilation();
  return HIPRTC_SUCCESS;
}

/* As in ROCm, the log has no terminator: its size is its length. */
hiprtcResult hiprtcGetProgramLogSize(hiprtcProgram program, size_t *size) {
  if (!program || !size)
    return HIPRTC_ERROR_INVALID_INPUT;
  *size = program->log->len;
  return HIPRTC_SUCCESS;
}

hiprtcResult hiprtcGetProgramLog(hiprtcProgram program, char *log) {
  if (!program || !log)
    return HIPRTC_ERROR_INVALID_INPUT;
  memcpy(log, program->log->str, program->log->len);
  return HIPRTC_SUCCESS;
}

hiprtcResult hiprtcGetCodeSize(hiprtcProgram program, size_t *size) {
  if (!program || !program->object || !size)
    return HIPRTC_ERROR_INVALID_PROGRAM;
  *size = sizeof(HipsimImageHeader) + g_bytes_get_size(program->object);
  return HIPRTC_SUCCESS;
}

hiprtcResult hiprtcGetCode(hiprtcProgram program, char *code) {
  if (!program || !program->object || !code)
    return HIPRTC_ERROR_INVALID_PROGRAM;
  HipsimImageHeader header = {HIPSIM_IMAGE_MAGIC, g_bytes_get_size(program->object)};
  memcpy(code, &header, sizeof header);
  memcpy(code + sizeof header, g_bytes_get_data(program->object, NULL), header.size);
  return HIPRTC_SUCCESS;
}
