/* Frames to a tensor of images, in one pass over memory. blockIdx.z is the image.
 * Specialised by FORMAT, TYPE, CHANNELS, FILTER, ANTIALIAS and FRAMES. With REGIONS defined, all
 * images come from one frame, each by its own mapping. */
#include "chunk.h"
#include "convert.h"

#ifdef REGIONS

/* In shared memory, which the compiler knows that no store to the tensor changes. */
__shared__ HvMapping own_mapping;
#define MAPPING(args) own_mapping
#define BLOCKS(usual) 6 /* what is read from there takes registers, which arguments do not */

HV_FN void load_mapping(const HvConvertArgs *args) {
  if (threadIdx.x < sizeof own_mapping / 4)
    hv_store((u8 *)&own_mapping, 4, threadIdx.x,
             hv_load((const u8 *)&args->mappings[blockIdx.z], 4, threadIdx.x));
  __syncthreads();
}

#else

#define MAPPING(args) (args).mapping
#define BLOCKS(usual) usual
#define load_mapping(args)

#endif

/* Whether the frame's columns are the tensor's rows. A wave then writes eight columns of four rows,
 * as a whole row's stores would each go to another line of the cache. */
HV_FN int is_turned(const HvMapping *mapping) {
  return abs(mapping->x_stride) > abs(mapping->y_stride);
}

/* Where the pixels of the frame's column go. */
typedef struct {
  u8 *top[CHANNELS];
  int shown;
} Outlet;

HV_FN Outlet outlet_of(const HvConvertArgs *args, int x) {
  const HvMapping *mapping = &MAPPING(*args);
  u8 *image = args->tensor + blockIdx.z * args->image_bytes;
  Outlet outlet;
  HV_UNROLL
  for (int channel = 0; channel < CHANNELS; channel++)
    outlet.top[channel] =
        hv_settled(image + (i64)hv_element_index(mapping, channel, x, 0) * HV_TYPE_SIZE(TYPE));
  outlet.shown = hv_axis_shows(&mapping->x[0], x);
  return outlet;
}

/* Rows past the last repeat it, which saves a branch. Padding is a pixel clamped to one value. */
HV_FN void write_pixel(const HvConvertArgs *args, HvSource source, const Outlet *outlet, int y,
                       float c0, float c1, float c2) {
  const HvMapping *mapping = &MAPPING(*args);
  y = HV_MIN(y, mapping->y[0].outputs - 1);
  if (!(outlet->shown & hv_axis_shows(&mapping->y[0], y)))
    source.low = source.high = args->colours.pad;
  HV_UNROLL
  for (int channel = 0; channel < CHANNELS; channel++) {
    float value = hv_channel(&args->colours, &source, CHANNELS, channel, c0, c1, c2);
    hv_store(outlet->top[channel], HV_TYPE_SIZE(TYPE), (i64)y * mapping->y_stride,
             hv_normalise(&args->colours, TYPE, channel, value));
  }
}

#include "convert-gather.h"
#if ANTIALIAS
#include "convert-tiles.h"
#endif
