#include "conversion.h"

#include <math.h>

/* For float arithmetic and the GPU's 15-bit filter weights, in steps of 0..255. */
#define SLACK 0.03

static void append_number(GString *text, const char *name, double value) {
  if (value != 0)
    g_string_append_printf(text, " %s=%.17g", name, value);
}

static void append_channels(GString *text, const char *name, const double *values,
                            Channels channels) {
  const int count = channels == GRAY ? 1 : 3;
  if (values[0] == 0)
    return;
  g_string_append_printf(text, " %s=<", name);
  for (int c = 0; c < count; c++)
    g_string_append_printf(text, "%.17g%c", values[c], c + 1 < count ? ',' : '>');
}

char *conversion_element(const Conversion *conversion) {
  static const char *const fits[] = {"", " fit=letterbox", " fit=letterbox-top-left", " fit=crop"};
  static const char *const filters[] = {"", " filter=bicubic", " filter=nearest"};
  static const char *const channels[] = {"", " channels=bgr", " channels=gray"};
  GString *text = g_string_new(NULL);
  g_string_printf(text, "hiptensorconvert name=it%s%s%s%s", fits[conversion->fit],
                  filters[conversion->filter], channels[conversion->channels],
                  conversion->like_opencv ? " antialias=false" : "");
  append_rect(text, "roi", conversion->roi);
  append_number(text, "crop-fraction", conversion->crop_fraction);
  append_number(text, "pad", conversion->pad);
  append_number(text, "alpha", conversion->alpha);
  append_number(text, "beta", conversion->beta);
  append_number(text, "scale", conversion->scale);
  append_channels(text, "mean", conversion->mean, conversion->channels);
  append_channels(text, "std", conversion->std, conversion->channels);
  return g_string_free_and_steal(text);
}

void ask_for_payload(GstHarness *harness, const Conversion *conversion, int rows) {
  g_autofree char *caps = image_caps(conversion_image(conversion), conversion->type, rows);
  gst_harness_set_sink_caps_str(harness, caps);
}

GstHarness *conversion_harness(const Conversion *conversion) {
  g_autofree char *element = conversion_element(conversion);
  GstHarness *harness = harness_new("%s", element);
  ask_for_payload(harness, conversion, 1);
  return harness;
}

void send_orientation(GstHarness *harness, const char *orientation) {
  GstTagList *tags = gst_tag_list_new(GST_TAG_IMAGE_ORIENTATION, orientation, NULL);
  fail_unless(gst_harness_push_event(harness, gst_event_new_tag(tags)));
}

GstBuffer *convert(const Conversion *conversion, const Picture *picture, Storage storage) {
  g_autoptr(GstHarness) harness = conversion_harness(conversion);
  GstBuffer *frame = picture_store(picture, storage);
  announce(harness, picture);
  if (conversion->orientation)
    send_orientation(harness, conversion->orientation);
  if (conversion->crop.width > 0)
    add_crop(frame, conversion->crop);
  return exchange(harness, frame);
}

static void report(const Conversion *conversion, const Picture *picture, gsize index, double found,
                   double expected) {
  g_autofree char *from = gst_caps_to_string(picture->caps);
  g_autofree char *element = conversion_element(conversion);
  g_autofree char *to = image_caps(conversion_image(conversion), conversion->type, 1);
  fail("Element %zu is %.9g, not %.9g, in %s (%s) ! %s ! %s", index, found, expected, from,
       conversion->orientation ?: "upright", element, to);
}

void expect_converted(GstBuffer *tensor, const Conversion *conversion, const Picture *picture) {
  Image image = conversion_image(conversion);
  gsize count = image_size(image);
  g_autofree double *found = values_read(tensor, conversion->type, count);
  g_autofree double *expected = reference_convert(conversion, picture);
  gst_buffer_unref(tensor);
  for (gsize i = 0; i < count; i++) {
    int channel = (int)(image.packed ? i % image.channels : i / (count / image.channels));
    double allowed = SLACK * fabs(reference_gain(conversion, channel)) +
                     rounding_error(conversion->type, expected[i]);
    if (!(fabs(found[i] - expected[i]) <= allowed))
      report(conversion, picture, i, found[i], expected[i]);
  }
}

void check_conversion(const Conversion *conversion, const Picture *picture, Storage storage) {
  expect_converted(convert(conversion, picture, storage), conversion, picture);
}

void check_next(GstHarness *harness, const Conversion *conversion, const Picture *picture) {
  announce(harness, picture);
  expect_converted(exchange(harness, picture_buffer(picture)), conversion, picture);
}
