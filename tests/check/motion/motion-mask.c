/* hipmotion's mask, in the kinds of PNG file that paint programs save. */
#include <gio/gio.h>
#include <glib/gstdio.h>

#include "scenes.h"

typedef struct {
  int width, height;
  guint8 depth, colour_type;
  int size; /* of a pixel in bytes; 0 for one bit */
  const char *ink, *paper;
  const char *palette, *alphas; /* of two colours */
} Kind;

static const Kind kinds[] = {
    {160, 120, 8, 0, 1, "\0", "\xff", NULL, NULL},
    {160, 120, 8, 0, 1, "\0", "/", NULL, NULL},
    {8, 4, 1, 0, 0, NULL, NULL, NULL, NULL},
    {640, 360, 16, 0, 2, "\x10\xff", "\xf0\0", NULL, NULL},
    {333, 77, 8, 2, 3, "\xed\x1c\x24", "\xff\xff\xff", NULL, NULL},
    {160, 120, 8, 3, 1, "\1", "\0", "\xff\xff\xff\0\0\0", NULL},
    {160, 120, 8, 3, 1, "\1", "\0", "\0\0\0\0\0\0", "\0\xff"},
    {160, 120, 8, 4, 2, "\0\xff", "\0\0", NULL, NULL},
    {40, 30, 8, 6, 4, "\0\0\0\xff", "\0\0\0\0", NULL, NULL},
    {40, 30, 16, 6, 8, "\0\0\0\0\0\0\xff\xff", "\0\0\0\0\0\0\0\0", NULL, NULL},
};

static void add_chunk(GByteArray *file, const char *type, const void *data, guint size) {
  guint32 word = GUINT32_TO_BE(size), crc = ~0u;
  guint start = g_byte_array_append(file, (guint8 *)&word, 4)->len;
  g_byte_array_append(g_byte_array_append(file, (const guint8 *)type, 4), data, size);
  for (guint i = start; i < file->len; i++) {
    crc ^= file->data[i];
    for (int bit = 0; bit < 8; bit++)
      crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
  }
  word = GUINT32_TO_BE(~crc);
  g_byte_array_append(file, (guint8 *)&word, 4);
}

/* With ink on the first half of the first quarter of the rows. A paper of "~" is a grainy wall,
 * and one of "/" fades evenly. */
static GByteArray *png_new(Kind kind) {
  g_autoptr(GByteArray) rows = g_byte_array_new();
  for (int y = 0; y < kind.height; y++) {
    g_byte_array_append(rows, (const guint8 *)"", 1);
    if (kind.size == 0)
      g_byte_array_append(rows, (const guint8 *)(4 * y < kind.height ? "\x0f" : "\xff"), 1);
    for (int x = 0; x < kind.width && kind.size > 0; x++) {
      const char *pixel = 2 * x < kind.width && 4 * y < kind.height ? kind.ink : kind.paper;
      guint8 wall = *pixel == '/' ? 130 + x * 3 / 4 : 60 + x + x % 3;
      g_byte_array_append(rows, *pixel == '~' || *pixel == '/' ? &wall : (const guint8 *)pixel,
                          kind.size);
    }
  }
  g_autoptr(GZlibCompressor) zlib = g_zlib_compressor_new(G_ZLIB_COMPRESSOR_FORMAT_ZLIB, 1);
  g_autofree guint8 *packed = g_malloc(rows->len + 100);
  gsize read, size;
  fail_unless(g_converter_convert(G_CONVERTER(zlib), rows->data, rows->len, packed, rows->len + 100,
                                  G_CONVERTER_INPUT_AT_END, &read, &size,
                                  NULL) == G_CONVERTER_FINISHED);

  guint8 header[13] = {[8] = kind.depth, [9] = kind.colour_type};
  GST_WRITE_UINT32_BE(header, kind.width);
  GST_WRITE_UINT32_BE(header + 4, kind.height);
  GByteArray *file = g_byte_array_append(g_byte_array_new(), (guint8 *)"\x89PNG\r\n\x1a\n", 8);
  add_chunk(file, "IHDR", header, sizeof header);
  if (kind.palette)
    add_chunk(file, "PLTE", kind.palette, 6);
  if (kind.alphas)
    add_chunk(file, "tRNS", kind.alphas, 2);
  add_chunk(file, "IDAT", packed, size);
  add_chunk(file, "IEND", "", 0);
  return file;
}

static char *path;

static void make_file(void) {
  fail_unless(g_close(g_file_open_tmp("mask-XXXXXX.png", &path, NULL), NULL));
}

static void remove_file(void) {
  g_unlink(path);
  g_free(path);
}

/* Takes @file. */
static GstHarness *masked_new(GByteArray *file) {
  fail_unless(g_file_set_contents_full(path, (char *)file->data, file->len, 0, 0600, NULL));
  g_byte_array_unref(file);
  return harness_new("hipmotion name=it max-skip=100 mask=\"%s\"", path);
}

/* It reaches the mask's edge. */
static const Rect clock_face = {40, 10, 40, 20};

GST_START_TEST(a_masked_clock_is_no_motion_and_a_block_beside_it_is)
{
  const Rect block = {88, 16, 40, 80};
  g_autoptr(GstHarness) harness = masked_new(png_new(kinds[__i__]));
  g_autoptr(Picture) room = room_new("NV12", 160, 120);
  for (int i = 0; i < 4; i++) {
    paint_gray(room, clock_face, i % 2 * 255);
    fail_unless_equals_int(show(harness, room).skipped, i > 0);
  }
  paint_gray(room, clock_face, 0);
  expect_region(show_block(harness, room, block), block, 0);
}
GST_END_TEST

GST_START_TEST(the_mask_may_be_taken_off_while_playing)
{
  g_autoptr(GstHarness) harness = masked_new(png_new(kinds[0]));
  g_autoptr(Picture) room = room_new("NV12", 160, 120);
  show(harness, room);
  fail_unless(show_block(harness, room, clock_face).skipped);
  set_property(harness, "mask", "");
  show(harness, room);
  expect_region(show_block(harness, room, clock_face), clock_face, 7);
}
GST_END_TEST

GST_START_TEST(a_bad_mask_is_an_error_that_names_the_cause)
{
  const struct {
    Kind kind;
    int kept; /* bytes of the file; 0 for all */
    int spoilt;
    const char *cause;
  } faults[] = {
      {kinds[0], 0, 1, "not a PNG"},
      {kinds[0], 10, 0, "not a PNG"},
      {kinds[0], 60, 0, "damaged"},
      {kinds[0], 0, 50, "damaged"},
      {{8193, 1, 8, 0, 1, "\0", "\xff", NULL, NULL}, 0, 0, "8192"},
      {{16, 16, 8, 0, 1, "\0", "\1", NULL, NULL}, 0, 0, "all dark or all light"},
      {{16, 16, 8, 4, 2, "\xff\xff", "\0\0", NULL, NULL}, 0, 0, "all dark or all light"},
      {{160, 120, 8, 0, 1, "\0", "~", NULL, NULL}, 0, 0, "photograph"},
      {kinds[0], 0, 0, path},
  };
  GByteArray *file = png_new(faults[__i__].kind);
  file->data[faults[__i__].spoilt] ^= faults[__i__].spoilt ? 0x55 : 0;
  g_autoptr(GstHarness) harness =
      masked_new(g_byte_array_set_size(file, faults[__i__].kept ?: (int)file->len));
  if (faults[__i__].cause == path)
    g_unlink(path);
  g_autoptr(Picture) room = room_new("NV12", 64, 48);
  announce(harness, room);
  expect_refusal(harness, picture_buffer(room), faults[__i__].cause);
}
GST_END_TEST

static void add_tests(TCase *tests) {
  tcase_add_checked_fixture(tests, make_file, remove_file);
  tcase_add_loop_test(tests, a_masked_clock_is_no_motion_and_a_block_beside_it_is, 0,
                      G_N_ELEMENTS(kinds));
  tcase_add_test(tests, the_mask_may_be_taken_off_while_playing);
  tcase_add_loop_test(tests, a_bad_mask_is_an_error_that_names_the_cause, 0, 9);
}

TEST_MAIN("motion_mask", add_tests)
