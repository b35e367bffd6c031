/* Plain text as pictures of its coverage, each rendered once and kept in one atlas. A lettering is
 * for one thread at a time, and any number of them may be in use. */
#pragma once

#include <glib.h>

#define HV_MAX_FONT_SIZE 256 /* in pixels */

/* A picture as high as a line, with @width bytes in each row. */
typedef struct {
  guint offset; /* in the atlas */
  int width;
  int bearing, advance; /* from the pen to the picture's left edge, and to the next word */
} HvWord;

typedef struct {
  int height; /* of a line */
  GByteArray *atlas;
  gboolean changed; /* set with each change to the atlas, for its reader to clear */
  /* private */
  struct _PangoFontDescription *font;
  gboolean has_own_size;
  int size, baseline;
  GHashTable *words;
  guint first_frame; /* how much of the atlas the first frame filled */
} HvLettering;

/* @font is a description in Pango's words. */
HvLettering *hv_lettering_new(const char *font, GError **error);
void hv_lettering_free(HvLettering *lettering);

/* Begins a frame, with letters of @size pixels unless the font has a size. The words of earlier
 * frames may be gone after this. */
void hv_lettering_begin(HvLettering *lettering, int size);

/* @text may be any bytes. It becomes one line, which is cut short if it is long. */
HvWord hv_lettering_get(HvLettering *lettering, const char *text);
