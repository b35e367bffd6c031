#include "overlay/lettering.h"

#include <pango/pangocairo.h>

#include "error.h"

#define MAX_TEXT_BYTES 256
#define MAX_ASPECT 12 /* of a word: its width over the height of a line */

/* The atlas starts afresh when it has grown by this, and by as much as its first frame took. */
#define ATLAS_GROWTH (4 << 20)

/* A font map, and all that comes from it, is for one thread at a time. Cameras seldom need it, so
 * they share one, with its fonts. */
G_LOCK_DEFINE_STATIC(pango);

static PangoContext *shared_context(void) {
  static PangoContext *context;
  if (!context) {
    g_autoptr(PangoFontMap) fonts = pango_cairo_font_map_new();
    context = pango_font_map_create_context(fonts);
  }
  return context;
}

/* Any font stands in for one that is missing. */
static gboolean has_font(const PangoFontDescription *description) {
  G_AUTO_LOCK(pango);
  g_autoptr(PangoFont) font = pango_context_load_font(shared_context(), description);
  return font != NULL;
}

HvLettering *hv_lettering_new(const char *font, GError **error) {
  g_autoptr(PangoFontDescription) description = pango_font_description_from_string(font);
  /* Pango has 96 pixels to the 72 points of an inch. */
  double size = pango_units_to_double(pango_font_description_get_size(description)) *
                (pango_font_description_get_size_is_absolute(description) ? 1 : 96.0 / 72);
  if (size > HV_MAX_FONT_SIZE) {
    hv_fail(error, HV_ERROR_SETTINGS, "font has a size of %.0f pixels, past the limit of %d", size,
            HV_MAX_FONT_SIZE);
    return NULL;
  }
  if (!has_font(description)) {
    hv_fail(error, HV_ERROR_MISSING,
            "Fontconfig finds no font for the labels. Install one, such as DejaVu Sans, or set "
            "draw=boxes+masks");
    return NULL;
  }
  HvLettering *self = g_new(HvLettering, 1);
  *self = (HvLettering){.atlas = g_byte_array_new(),
                        .font = g_steal_pointer(&description),
                        .has_own_size = size > 0,
                        .words = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
  return self;
}

void hv_lettering_free(HvLettering *self) {
  g_byte_array_unref(self->atlas);
  pango_font_description_free(self->font);
  g_hash_table_unref(self->words);
  g_free(self);
}

/* With the lock held, as for the layout's whole life. */
static PangoLayout *lay_out(const HvLettering *self, const char *text) {
  g_autofree char *line = g_utf8_make_valid(text, -1);
  PangoLayout *layout = pango_layout_new(shared_context());
  pango_layout_set_font_description(layout, self->font);
  pango_layout_set_single_paragraph_mode(layout, TRUE);
  pango_layout_set_text(layout, g_strdelimit(line, "\t\r\n", ' '), -1);
  return layout;
}

static void set_size(HvLettering *self, int size) {
  G_AUTO_LOCK(pango);
  self->size = size;
  if (!self->has_own_size)
    pango_font_description_set_absolute_size(self->font, size * PANGO_SCALE);
  g_autoptr(PangoLayout) layout = lay_out(self, "0");
  pango_layout_get_pixel_size(layout, NULL, &self->height);
  self->height = MAX(self->height, 1);
  self->baseline = PANGO_PIXELS(pango_layout_get_baseline(layout));
}

void hv_lettering_begin(HvLettering *self, int size) {
  self->first_frame = self->first_frame ?: self->atlas->len;
  gboolean resizes = self->has_own_size ? self->size == 0 : size != self->size;
  if (resizes)
    set_size(self, size);
  if (resizes || self->atlas->len > 2 * (gsize)self->first_frame + ATLAS_GROWTH) {
    g_hash_table_remove_all(self->words);
    g_byte_array_set_size(self->atlas, 0);
    self->first_frame = 0;
  }
}

static HvWord render(HvLettering *self, const char *text) {
  G_AUTO_LOCK(pango);
  g_autoptr(PangoLayout) layout = lay_out(self, text);
  int widest = MAX_ASPECT * self->height;
  pango_layout_set_width(layout, widest * PANGO_SCALE);
  pango_layout_set_ellipsize(layout, PANGO_ELLIPSIZE_END);
  PangoLayoutLine *line = pango_layout_get_line_readonly(layout, 0);
  PangoRectangle ink, logical;
  pango_layout_line_get_pixel_extents(line, &ink, &logical);
  int width = cairo_format_stride_for_width(CAIRO_FORMAT_A8, CLAMP(ink.width, 1, widest));
  HvWord word = {self->atlas->len, width, ink.x, logical.width};

  guint bytes = width * self->height;
  g_byte_array_set_size(self->atlas, word.offset + bytes);
  cairo_surface_t *surface =
      cairo_image_surface_create_for_data(memset(self->atlas->data + word.offset, 0, bytes),
                                          CAIRO_FORMAT_A8, width, self->height, width);
  cairo_t *cairo = cairo_create(surface);
  cairo_move_to(cairo, -ink.x, self->baseline);
  pango_cairo_show_layout_line(cairo, line);
  cairo_destroy(cairo);
  cairo_surface_destroy(surface);
  self->changed = TRUE;
  return word;
}

HvWord hv_lettering_get(HvLettering *self, const char *text) {
  char key[MAX_TEXT_BYTES + 1] = "";
  memcpy(key, text, strnlen(text, MAX_TEXT_BYTES));
  const HvWord *known = g_hash_table_lookup(self->words, key);
  if (known)
    return *known;
  HvWord word = render(self, key);
  g_hash_table_insert(self->words, g_strdup(key), g_memdup2(&word, sizeof word));
  return word;
}
