#include "picture.h"

#define FILLER 0xEE

const char *const all_formats[] = {"NV12", "NV21", "I420",      "YV12",      "Y42B", "Y444",
                                   "YUY2", "UYVY", "P010_10LE", "I420_10LE", "RGB",  "BGR",
                                   "RGBA", "BGRA", "ARGB",      "ABGR",      "RGBx", "BGRx",
                                   "xRGB", "xBGR", "RGBP",      "BGRP",      "GRAY8"};

static gboolean is_whole(Rect rect) {
  return memcmp(&rect, &(Rect){0}, sizeof rect) == 0;
}

Rect rect_within(Rect inner, Rect whole) {
  if (is_whole(inner))
    return whole;
  int left = MAX(inner.x, 0), right = MIN(inner.x + inner.width, whole.width);
  int top = MAX(inner.y, 0), bottom = MIN(inner.y + inner.height, whole.height);
  return (Rect){whole.x + left, whole.y + top, MAX(right - left, 0), MAX(bottom - top, 0)};
}

gboolean rect_holds(Rect rect, int x, int y) {
  return x >= rect.x && x < rect.x + rect.width && y >= rect.y && y < rect.y + rect.height;
}

Rect draw_rect(GRand *random, int width, int height) {
  int x = g_rand_int_range(random, 0, width), y = g_rand_int_range(random, 0, height);
  return (Rect){x, y, g_rand_int_range(random, 1, width - x + 1),
                g_rand_int_range(random, 1, height - y + 1)};
}

void append_rect(GString *text, const char *name, Rect rect) {
  if (!is_whole(rect))
    g_string_append_printf(text, " %s=<%d,%d,%d,%d>", name, rect.x, rect.y, rect.width,
                           rect.height);
}

Rect picture_bounds(const Picture *picture) {
  return (Rect){0, 0, picture->info.width, picture->info.height};
}

Rect picture_grid(const Picture *picture, int component) {
  return (Rect){0, 0, GST_VIDEO_INFO_COMP_WIDTH(&picture->info, component),
                GST_VIDEO_INFO_COMP_HEIGHT(&picture->info, component)};
}

guint16 *picture_at(const Picture *picture, int component, int x, int y) {
  return picture->samples[component] + (gsize)y * picture_grid(picture, component).width + x;
}

static Picture *allocate(GstCaps *caps) {
  Picture *picture = g_new0(Picture, 1);
  picture->caps = gst_caps_ref(caps);
  fail_unless(gst_video_info_from_caps(&picture->info, caps));
  const GstVideoFormatInfo *format = picture->info.finfo;
  picture->components = format->pixel_stride[0] == 4 ? 4 : (int)format->n_components;
  for (int c = 0; c < picture->components; c++) {
    Rect grid = picture_grid(picture, c);
    picture->samples[c] = g_new0(guint16, grid.width * grid.height);
  }
  return picture;
}

Picture *picture_new(const char *format, int width, int height) {
  static guint64 state = 1;
  g_autofree char *text = g_strdup_printf("video/x-raw,framerate=25/1,width=%d,height=%d,format=%s",
                                          width, height, format);
  g_autoptr(GstCaps) caps = gst_caps_from_string(text);
  Picture *picture = allocate(caps);
  int top = (1 << picture->info.finfo->depth[0]) - 1;
  for (int c = 0; c < picture->components; c++) {
    Rect grid = picture_grid(picture, c);
    for (int i = 0; i < grid.width * grid.height; i++) {
      state = state * 6364136223846793005u + 1442695040888963407u;
      int value = (int)(state >> 40) % (top + top / 8) - top / 16;
      picture->samples[c][i] = CLAMP(value, 0, top);
    }
  }
  return picture;
}

static GstCaps *caps_sized(const Picture *picture, Rect area) {
  GstCaps *caps = gst_caps_copy(picture->caps);
  gst_caps_set_simple(caps, "width", G_TYPE_INT, area.width, "height", G_TYPE_INT, area.height,
                      NULL);
  return caps;
}

Picture *picture_cut(const Picture *picture, Rect area) {
  const GstVideoFormatInfo *format = picture->info.finfo;
  g_autoptr(GstCaps) caps = caps_sized(picture, area);
  Picture *part = allocate(caps);
  for (int c = 0; c < part->components; c++) {
    Rect grid = picture_grid(part, c);
    for (int y = 0; y < grid.height; y++)
      memcpy(picture_at(part, c, 0, y),
             picture_at(picture, c, area.x >> format->w_sub[c], (area.y >> format->h_sub[c]) + y),
             grid.width * sizeof(guint16));
  }
  return part;
}

void picture_free(Picture *picture) {
  gst_caps_unref(picture->caps);
  for (int c = 0; c < picture->components; c++)
    g_free(picture->samples[c]);
  g_free(picture);
}

void picture_paint(Picture *picture, Rect area, int first, int second, int third) {
  const GstVideoFormatInfo *format = picture->info.finfo;
  const int values[] = {first, second, third};
  area = rect_within(area, picture_bounds(picture));
  for (int c = 0; c < MIN(picture->components, 3); c++) {
    for (int y = area.y; y < area.y + area.height; y++) {
      for (int x = area.x; x < area.x + area.width; x++)
        *picture_at(picture, c, x >> format->w_sub[c], y >> format->h_sub[c]) = values[c];
    }
  }
}

Range picture_range(const Picture *picture, int component) {
  double unit = 1 << (picture->info.finfo->depth[0] - 8);
  gboolean limited = picture->info.colorimetry.range == GST_VIDEO_COLOR_RANGE_16_235;
  if (component > 0 && GST_VIDEO_INFO_IS_YUV(&picture->info))
    return (Range){128 * unit, limited ? 224 * unit : 256 * unit - 1};
  return limited ? (Range){16 * unit, 219 * unit} : (Range){0, 256 * unit - 1};
}

/* Copies between @picture and the planes that start at @planes. */
static void transfer(const Picture *picture, guint8 *const *planes, const int *strides,
                     gboolean stores) {
  const GstVideoFormatInfo *format = picture->info.finfo;
  for (int c = 0; c < picture->components; c++) {
    guint plane = format->plane[c], shift = format->shift[0];
    int offset = c < 3 ? format->poffset[c]
                       : 6 - format->poffset[0] - format->poffset[1] - format->poffset[2];
    if (format->format == GST_VIDEO_FORMAT_P010_10LE && c == 2)
      offset = 2; /* GStreamer's table says 1 */
    int step = c < 3 ? format->pixel_stride[c] : 4;
    Rect grid = picture_grid(picture, c);
    for (int y = 0; y < grid.height; y++) {
      guint8 *byte = planes[plane] + (gssize)y * strides[plane] + offset;
      guint16 *sample = picture_at(picture, c, 0, y);
      for (int x = 0; x < grid.width; x++, byte += step, sample++) {
        if (!stores)
          *sample = format->depth[0] > 8 ? GST_READ_UINT16_LE(byte) >> shift : *byte;
        else if (format->depth[0] > 8)
          GST_WRITE_UINT16_LE(byte, *sample << shift);
        else
          *byte = *sample;
      }
    }
  }
}

/* In bytes and rows. */
static Rect plane_size(const Picture *picture, guint plane) {
  const GstVideoFormatInfo *format = picture->info.finfo;
  Rect size = {0};
  for (int c = 0; c < (int)format->n_components; c++) {
    Rect grid = picture_grid(picture, c);
    if (format->plane[c] == plane)
      size = (Rect){0, 0, MAX(size.width, grid.width * format->pixel_stride[c]), grid.height};
  }
  return size;
}

static guint8 *append_memory(GstBuffer *buffer, gsize size) {
  guint8 *data = memset(g_malloc(size), FILLER, size);
  gst_buffer_append_memory(buffer, gst_memory_new_wrapped(0, data, size, 0, size, data, g_free));
  return data;
}

GstBuffer *picture_store(const Picture *picture, Storage storage) {
  const GstVideoInfo *info = &picture->info;
  guint count = info->finfo->n_planes;
  gsize starts[GST_VIDEO_MAX_PLANES + 1] = {0}, offsets[GST_VIDEO_MAX_PLANES] = {0};
  int strides[GST_VIDEO_MAX_PLANES] = {0};
  for (guint p = 0; p < count; p++) {
    Rect size = plane_size(picture, p);
    int stride = size.width + storage.padding * (info->finfo->depth[0] > 8 ? 2 : 1);
    gsize last_row = starts[p] + (gsize)stride * (size.height - 1);
    strides[p] = storage.bottom_up ? -stride : stride;
    offsets[p] = storage.bottom_up ? last_row : starts[p];
    gboolean ends_memory = p + 1 == count || storage.separate_planes;
    starts[p + 1] = last_row + (ends_memory ? size.width : stride * (1 + storage.gap_rows));
  }

  GstBuffer *buffer = gst_buffer_new();
  guint8 *whole = storage.separate_planes ? NULL : append_memory(buffer, starts[count]);
  guint8 *planes[GST_VIDEO_MAX_PLANES] = {0};
  for (guint p = 0; p < count; p++)
    planes[p] = (whole ? whole + starts[p] : append_memory(buffer, starts[p + 1] - starts[p])) +
                (offsets[p] - starts[p]);
  transfer(picture, planes, strides, TRUE);
  gst_buffer_add_video_meta_full(buffer, 0, info->finfo->format, info->width, info->height, count,
                                 offsets, strides);
  return buffer;
}

Storage some_storage(int number) {
  const int paddings[] = {0, 1, 16, 3, 37};
  return (Storage){paddings[number % 5], number % 2, number % 3 == 1, number % 4 == 2};
}

static void transfer_frame(const Picture *picture, GstBuffer *buffer, GstMapFlags flags) {
  GstVideoFrame frame;
  fail_unless(gst_video_frame_map(&frame, &picture->info, buffer, flags));
  guint8 *planes[] = {frame.data[0], frame.data[1], frame.data[2]};
  transfer(picture, planes, frame.info.stride, flags == GST_MAP_WRITE);
  gst_video_frame_unmap(&frame);
}

GstBuffer *picture_buffer(const Picture *picture) {
  GstBuffer *buffer = gst_buffer_new();
  append_memory(buffer, picture->info.size);
  transfer_frame(picture, buffer, GST_MAP_WRITE);
  return buffer;
}

Picture *picture_read(GstBuffer *frame, GstCaps *caps) {
  Picture *picture = allocate(caps);
  transfer_frame(picture, frame, GST_MAP_READ);
  return picture;
}

void add_crop(GstBuffer *frame, Rect crop) {
  GstVideoCropMeta *meta = gst_buffer_add_video_crop_meta(frame);
  meta->x = crop.x;
  meta->y = crop.y;
  meta->width = crop.width;
  meta->height = crop.height;
}

void announce(GstHarness *harness, const Picture *picture) {
  announce_cropped(harness, picture, picture_bounds(picture));
}

void announce_cropped(GstHarness *harness, const Picture *picture, Rect crop) {
  send_caps(harness, caps_sized(picture, crop));
}
