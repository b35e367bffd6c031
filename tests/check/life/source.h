/* A seekable camera whose frames tell their number by their colour, and come from a small pool. */
#pragma once

#include "camera.h"
#include "picture.h"

typedef enum { IN_SYSTEM, IN_OFFERED, IN_HIP } Place;

/* How the frames are made. */
typedef struct {
  const char *format;
  int width, height; /* multiples of 8 */
  int margin;        /* of noise, which a crop meta cuts off; even */
  int storage;       /* for some_storage() */
  Place place;
  guint buffers;    /* in the pool */
  gboolean honours; /* adds to them what downstream says that it holds */
  gboolean drains;  /* asks downstream to let go of all frames before it changes them */
} Look;

Look draw_look(GRand *random);
char *look_describe(const Look *look);

/* Channel @c of frame @number in RGB. The left half is HALF_STEP darker, and the right brighter. */
int frame_colour(guint64 number, int c);
#define HALF_STEP 12

/* Makes "lifesrc" known. */
void source_register(void);

/* Any thread may call. */
void source_set_look(GstElement *source, const Look *look);
