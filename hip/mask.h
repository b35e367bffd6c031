/* A map of class indices to a gray picture: cut out, turned as the frame lies, and narrowed. */
#pragma once

#include "values.h"

#define HV_MASK_THREADS 256

typedef struct {
  const u8 *from;
  u8 *to;
  int from_size, to_size;     /* of an element */
  i64 origin, x_step, y_step; /* in elements of the map */
  int width, height;
} HvMaskArgs;

HV_FN void hv_mask_pixel(const HvMaskArgs *args, int x, int y) {
  hv_store(
      args->to, args->to_size, (i64)y * args->width + x,
      hv_load(args->from, args->from_size, args->origin + x * args->x_step + y * args->y_step));
}
