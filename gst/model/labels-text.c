/* Label files with a class on each line. The whole file decides its form, never a single line, so
 * that "7 Up" among other names is a name. */
#include <string.h>

#include "error.h"
#include "model/labels-private.h"

typedef enum { BLANK, NAME, REMARK, WITH_ID, WITH_SYNSET, KIND_COUNT } Kind;

typedef struct {
  Kind kind;
  char *text;
  char *id, *id_end, *name; /* within text, for WITH_ID and WITH_SYNSET */
  char separator;           /* if it is one that spreadsheets write */
} Line;

#define DIGITS "0123456789"
#define SPACES " \t"

static gboolean is_header(const char *text) {
  return g_regex_match_simple("^\"?(id|idx|index|(class|label)[ _]?(id|index)?)?\"?\\s*[,;\\t ]\\s*"
                              "\"?(names?|(class|label|display|category)[ _]?(name)?)\"?[,;]*$",
                              text, G_REGEX_CASELESS, 0);
}

static Line classify(char *text, gboolean first) {
  Line line = {.kind = *text ? NAME : BLANK, .text = text};
  gboolean comment = *text == '#' && (!text[1] || strchr("# \t", text[1]));
  gboolean empty_row = *text && !text[strspn(text, ",;")];
  if (comment || empty_row || (first && is_header(text))) {
    line.kind = REMARK;
    return line;
  }
  gboolean quoted = *text == '"';
  line.id = text + quoted;
  gboolean synset = *line.id == 'n';
  gsize digits = strspn(line.id + synset, DIGITS);
  line.id_end = line.id + synset + digits;
  if (digits == 0 || (synset && digits != 8) || (quoted && *line.id_end != '"'))
    return line;

  char *gap = line.id_end + quoted;
  /* The id may be written "3.0", as from a column of floats, or "3.", as in a numbered list. */
  if (*gap == '.') {
    char *after = gap + 1 + strspn(gap + 1, "0");
    gap = *after && strchr(after == gap + 1 ? SPACES : ",;\t", *after) ? after : gap;
  }
  char *mark = gap + strspn(gap, SPACES);
  gboolean marked = *mark && strchr(",;:", *mark);
  line.name = mark + marked + strspn(mark + marked, SPACES);
  line.separator = marked && *mark != ':' ? *mark : *gap == '\t' ? '\t' : 0;
  if (line.name > gap && *line.name)
    line.kind = synset ? WITH_SYNSET : WITH_ID;
  return line;
}

/* Without the blank lines at the end. */
static GArray *split(const char *path, char *text, GError **error) {
  g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(Line));
  gboolean first = TRUE;
  for (char *rest = g_strchomp(text); *rest;) {
    char *start = rest, *end = rest + strcspn(rest, "\n");
    rest = end + (*end != '\0');
    *end = '\0';
    if (lines->len > 2 * HV_MAX_LABELS) {
      hv_fail(error, HV_ERROR_FILE, "%s is past the limit of %d labels", path, HV_MAX_LABELS);
      return NULL;
    }
    Line line = classify(g_strstrip(start), first);
    first &= line.kind == BLANK || *line.text == '#';
    g_array_append_val(lines, line);
  }
  return g_steal_pointer(&lines);
}

/* Whether there is a 0, or a 1 and then a 2, as there seldom is among numbers in names. */
static gboolean ids_count_up(const GArray *lines) {
  guint64 previous = G_MAXUINT64;
  for (guint i = 0; i < lines->len; i++) {
    const Line *line = &g_array_index(lines, Line, i);
    if (line->kind != WITH_ID)
      continue;
    guint64 id = g_ascii_strtoull(line->id, NULL, 10);
    if (id == 0 || (previous == 1 && id == 2))
      return TRUE;
    previous = id;
  }
  return FALSE;
}

static Kind decide_form(const GArray *lines) {
  guint count[KIND_COUNT] = {0};
  for (guint i = 0; i < lines->len; i++)
    count[g_array_index(lines, Line, i).kind]++;
  if (count[WITH_SYNSET] > count[NAME] + count[WITH_ID])
    return WITH_SYNSET;
  guint others = count[NAME] + count[WITH_SYNSET];
  if (count[WITH_ID] > others && (others + count[REMARK] == 0 || ids_count_up(lines)))
    return WITH_ID;
  return NAME;
}

/* Whether all lines but a heading end in a cell with a number, which counts up. */
static gboolean ids_come_last(const GArray *lines) {
  guint64 previous = 0;
  for (guint i = 1; i < lines->len; i++) {
    const char *text = g_array_index(lines, Line, i).text, *cell = text + strlen(text);
    while (cell > text && !strchr(",;\t", cell[-1]))
      cell--;
    guint64 id;
    if (cell == text ||
        !g_ascii_string_to_unsigned(cell + strspn(cell, " "), 10, 0, i + 1, &id, NULL) ||
        (i > 1 && id != previous + 1))
      return FALSE;
    previous = id;
  }
  return lines->len > 1;
}

/* Drops empty cells at the end, and undoes CSV quoting if the rest is one quoted cell. */
static char *read_cell(char *name, char separator) {
  for (char *end = name + strlen(name); end > name && end[-1] == separator;)
    *--end = '\0';
  if (*name != '"' || !g_regex_match_simple("^\"([^\"]|\"\")*+\"$", name, 0, 0))
    return g_strdup(name);
  GString *inner = g_string_new_len(name + 1, strlen(name) - 2);
  g_string_replace(inner, "\"\"", "\"", 0);
  return g_string_free_and_steal(inner);
}

static gboolean add_line(HvLabels *labels, Kind form, Line *line, GError **error) {
  for (const char *c = line->text; *c; c++) {
    if (g_ascii_iscntrl(*c) && *c != '\t')
      return hv_fail(error, HV_ERROR_FILE, "the control character 0x%02x is not text", *c);
  }
  if (form == NAME && line->kind == BLANK)
    return hv_fail(
        error, HV_ERROR_FILE,
        "a blank line could be a class without a name, or nothing. Name it or remove it");
  if (form == NAME)
    return hv_labels_add(labels, NULL, line->text, error);
  if (line->kind == BLANK || line->kind == REMARK)
    return TRUE;
  if (line->kind != form)
    return hv_fail(error, HV_ERROR_FILE,
                   "most lines are an id and a name, but this one is not. Give it both; or, if the "
                   "numbers are part of the names, write a JSON list");
  g_autofree char *name =
      line->separator ? read_cell(line->name, line->separator) : g_strdup(line->name);
  *line->id_end = '\0';
  return hv_labels_add(labels, form == WITH_ID ? line->id : NULL, name, error);
}

gboolean hv_labels_add_lines(HvLabels *labels, const char *path, char *text, GError **error) {
  g_autoptr(GArray) lines = split(path, text, error);
  if (!lines)
    return FALSE;
  Kind form = decide_form(lines);
  if (form == NAME && ids_come_last(lines))
    return hv_fail(error, HV_ERROR_FILE,
                   "%s has ids after its names. Put them first; or, if the numbers are part of the "
                   "names, write a JSON list",
                   path);
  for (guint i = 0; i < lines->len; i++) {
    if (!add_line(labels, form, &g_array_index(lines, Line, i), error)) {
      g_prefix_error(error, "%s:%u: ", path, i + 1);
      return FALSE;
    }
  }
  return TRUE;
}
