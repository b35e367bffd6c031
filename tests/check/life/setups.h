/* Pipelines that have every element between them, and what must come out of each. */
#pragma once

#include "source.h"

/* The values of the element "lift"'s beta. */
#define BETA 60

/* A buffer at a sink. */
typedef struct {
  GstBuffer *buffer;
  GstCaps *caps;
  guint64 number;    /* of its first frame */
  gboolean must_run; /* no model may have passed over it */
  int beta;          /* what "lift" has added */
} Arrival;

/* How many frames the buffer stands for; 0 if it is wrong. */
typedef guint (*Check)(const Arrival *arrival);

#define MOST_SINKS 5

typedef struct {
  const char *elements;     /* after the source; the sinks are called out0, out1 and so on */
  Check checks[MOST_SINKS]; /* for each sink */
  const char *knobs;        /* words of the form ELEMENT.PROPERTY=VALUE|VALUE... */
} Setup;

extern const Setup setups[5];

void write_setup_models(void);
