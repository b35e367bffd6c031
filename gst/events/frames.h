/* A buffer's results as lines of JSON. */
#pragma once

#include "events/moment.h"
#include "events/zones.h"

/* What a line says beside the results. */
typedef struct {
  char *source; /* or NULL */
  HvMoment moment;
  int width, height; /* of the frame that boxes lie in; 0 for a payload */
  HvZones *zones;
} HvLineContext;

/* Appends a line for a frame, or one for each classified row of a payload. */
void hv_frames_append(GString *lines, GstBuffer *buffer, const HvLineContext *context);
