/* A kernel's parameter becomes a static variable of the same name, which is filled once for each
 * launch. Passing it by value would copy up to 4 KB for every thread. */
#include "entries.h"

#include <string.h>

/* White space, and the line markers that the preprocessor leaves in it. */
#define GAP "(?:\\s|(?<=\\n)#[^\\n]*)*"

static const char signature_pattern[] =
    "\\b__global__" GAP "void" GAP
    "__launch_bounds__\\s*\\((?<bounds>(?:[^()]|\\((?&bounds)\\))*)\\)" GAP "(?<name>\\w+)" GAP
    "\\(" GAP "const\\s+(?<type>(?:struct\\s+)?\\w+)\\s+(?<parameter>\\w+)" GAP "\\)" GAP "\\{";

static const char entry_template[] =
    "void \\g<name>(const void *);"
    "_Static_assert(sizeof(\\g<type>) <= 4096, \"the arguments of a kernel must fit in 4 KB\");"
    "__attribute__((visibility(\"default\"))) const HipsimKernel hipsim_kernel_\\g<name> = {"
    "  \\g<name>, sizeof(\\g<type>), (\\g<bounds>), &hipsim_state,"
    "  __start_hipsim_shared, __stop_hipsim_shared};"
    "void \\g<name>(const void *hipsim_arguments) {"
    "  static \\g<type> \\g<parameter>;"
    "  if (hipsim_arguments) {"
    "    memcpy(&\\g<parameter>, hipsim_arguments, sizeof \\g<parameter>);"
    "    return;"
    "  }";

static gboolean append_entry(const GMatchInfo *match, GString *out, G_GNUC_UNUSED void *data) {
  g_autofree char *entry = g_match_info_expand_references(match, entry_template, NULL);
  g_string_append(out, g_strdelimit(entry, "\n", ' '));

  g_autofree char *signature = g_match_info_fetch(match, 0);
  g_auto(GStrv) lines = g_strsplit(signature, "\n", -1);
  for (char **line = lines + 1; *line; line++)
    g_string_append_printf(out, "\n%s", **line == '#' ? *line : "");
  return FALSE;
}

char *sim_rewrite_entries(const char *preprocessed, GString *log) {
  g_autoptr(GRegex) signature = g_regex_new(signature_pattern, G_REGEX_RAW, 0, NULL);
  g_autofree char *rewritten =
      g_regex_replace_eval(signature, preprocessed, -1, 0, 0, append_entry, NULL, NULL);

  const char *unmatched = strstr(rewritten, "__global__");
  if (unmatched) {
    g_string_append_printf(log,
                           "error: the simulator takes only kernels of the form\n"
                           "  __global__ void __launch_bounds__(N) name(const Struct args) {\n"
                           "and not\n  %.*s\n",
                           (int)strcspn(unmatched, "{;"), unmatched);
    return NULL;
  }
  return g_steal_pointer(&rewritten);
}
