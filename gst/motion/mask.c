#include "motion/mask.h"

#include <cairo.h>

#include "error.h"
#include "files.h"

#define SHADE 16 /* levels, within which a paint program's black, white or flat colour stays */

/* A PNG file's signature, and the start of the chunk that holds its width and height. */
static const char png_start[16] = "\x89PNG\r\n\x1a\n\0\0\0\rIHDR";

typedef struct {
  const guint8 *data;
  gsize size;
} Rest;

static cairo_status_t read_bytes(void *closure, unsigned char *to, unsigned int size) {
  Rest *rest = closure;
  if (size > rest->size)
    return CAIRO_STATUS_READ_ERROR;
  memcpy(to, rest->data, size);
  *rest = (Rest){rest->data + size, rest->size - size};
  return CAIRO_STATUS_SUCCESS;
}

/* Fills in @mask from @image. Returns why it is no mask, or NULL. */
static const char *find_dark(HvMotionMask *mask, cairo_surface_t *image) {
  const guint8 *data = cairo_image_surface_get_data(image);
  gssize stride = cairo_image_surface_get_stride(image);
  gboolean varies = FALSE, has_both = FALSE;
  int grain = 0; /* small steps in the mid-tones that go against the last; a soft edge has none */
  u8 *dark = mask->dark;
  for (int y = 0; y < mask->height; y++) {
    for (int x = 0, before = 0, slope = 0; x < mask->width; x++, dark++) {
      /* The colours are multiplied by alpha. */
      u32 pixel = (u32)hv_load(data + y * stride, 4, x), white = 255 - (pixel >> 24);
      int level = (int)(white + lrintf(hv_gray((float)(pixel >> 16 & 255),
                                               (float)(pixel >> 8 & 255), (float)(pixel & 255))));
      *dark = level < 128;
      varies |= pixel != hv_load(data, 4, 0);
      has_both |= *dark != mask->dark[0];
      int step = level - before;
      grain += step * slope < 0 && ABS(step) < SHADE && ABS(level - 128) < 128 - SHADE;
      slope = step ?: slope;
      before = level;
    }
  }
  if (grain > mask->width * mask->height / 128)
    return "looks like a photograph, whose shadows would be ignored too. Save only what you "
           "painted, in plain black";
  return has_both || !varies ? NULL
                             : "is all dark or all light. Paint what is to be ignored black, and "
                               "leave the rest white or transparent";
}

/* As 8-bit ARGB, whatever the file holds. */
static cairo_surface_t *decode(Rest rest, int width, int height) {
  cairo_surface_t *file = cairo_image_surface_create_from_png_stream(read_bytes, &rest);
  cairo_surface_t *image = cairo_image_surface_create(CAIRO_FORMAT_ARGB32, width, height);
  cairo_t *painter = cairo_create(image);
  cairo_set_source_surface(painter, file, 0, 0);
  cairo_paint(painter);
  if (cairo_status(painter) != CAIRO_STATUS_SUCCESS)
    g_clear_pointer(&image, cairo_surface_destroy);
  cairo_destroy(painter);
  cairo_surface_destroy(file);
  return image;
}

static HvMotionMask *refuse(GError **error, const char *path, const char *why) {
  hv_fail(error, HV_ERROR_FILE, "The mask %s %s", path, why);
  return NULL;
}

HvMotionMask *hv_motion_mask_read(const char *path, GError **error) {
  g_autoptr(GBytes) bytes = hv_files_map(NULL, path, error);
  if (!bytes)
    return NULL;
  Rest all = {g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)};
  if (all.size < sizeof png_start + 8 || memcmp(all.data, png_start, sizeof png_start) != 0)
    return refuse(error, path, "is not a PNG file. Save it as one");
  guint32 width = GST_READ_UINT32_BE(all.data + 16), height = GST_READ_UINT32_BE(all.data + 20);
  if (MAX(width, height) > HV_MAX_MASK_SIDE)
    return refuse(error, path,
                  "is past the limit of " G_STRINGIFY(HV_MAX_MASK_SIDE) " pixels a side");
  cairo_surface_t *image = decode(all, (int)width, (int)height);
  if (!image)
    return refuse(error, path, "is a damaged PNG file");

  g_autofree HvMotionMask *mask = g_malloc(sizeof *mask + (gsize)width * height);
  *mask = (HvMotionMask){(int)width, (int)height};
  cairo_surface_flush(image);
  const char *fault = find_dark(mask, image);
  cairo_surface_destroy(image);
  return fault ? refuse(error, path, fault) : g_steal_pointer(&mask);
}

void hv_motion_mask_apply(const HvMotionMask *mask, const HvCellGrid *grid, u8 *watched) {
  HvRect picture = grid->picture;
  memset(watched, 1, (gsize)grid->columns * grid->rows);
  for (int i = 0; mask && i < grid->columns * grid->rows; i++) {
    HvRect cell = hv_cell_rect(grid, i % grid->columns, i / grid->columns);
    int x = cell.x - picture.x, y = cell.y - picture.y;
    int left = x * mask->width / picture.width;
    int right = HV_DIV_UP((x + cell.width) * mask->width, picture.width);
    int bottom = HV_DIV_UP((y + cell.height) * mask->height, picture.height);
    for (gssize row = y * mask->height / picture.height; row < bottom && watched[i]; row++)
      watched[i] = !memchr(mask->dark + row * mask->width + left, 1, right - left);
  }
}
