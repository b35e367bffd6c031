#include "overlay/palette.h"

#include <math.h>

#include "video/format.h"

/* Neighbours differ most, as tracks and classes with neighbouring numbers are seen together. */
static const guint32 inks[HV_INKS] = {0x2fe06b, 0x1f5fff, 0xffc61a, 0xe0218a, 0x22d3ee, 0xff8a2b,
                                      0x8438f0, 0xb8f024, 0xe02424, 0x7fb8ff, 0x00806e, 0xff9ecf,
                                      0x9c5a14, 0x8ff5d0, 0x4a3fc4, 0xfff06b, 0x000000, 0xffffff};

static double channel(int ink, int index) {
  return (inks[ink] >> (16 - 8 * index) & 0xff) / 255.0;
}

void hv_palette_init(HvPalette *palette, const GstVideoInfo *info) {
  float offset[3], range[3];
  double kr, kb;
  hv_format_levels(info, offset, range);
  hv_format_weights(info, &kr, &kb);
  for (int ink = 0; ink < HV_INKS; ink++) {
    double rgb[] = {channel(ink, 0), channel(ink, 1), channel(ink, 2)};
    double luma = kr * rgb[0] + (1 - kr - kb) * rgb[1] + kb * rgb[2];
    double yuv[] = {luma, (rgb[2] - luma) / (2 - 2 * kb), (rgb[0] - luma) / (2 - 2 * kr)};
    for (int c = 0; c < 3; c++)
      palette->level[c][ink] =
          (int)lround((offset[c] + range[c] * (GST_VIDEO_INFO_IS_RGB(info) ? rgb : yuv)[c]) /
                      (1 << info->finfo->shift[0]));
  }
}

int hv_ink_for_text_on(int ink) {
  return hv_gray((float)channel(ink, 0), (float)channel(ink, 1), (float)channel(ink, 2)) > 0.5f
             ? HV_INK_BLACK
             : HV_INK_WHITE;
}
