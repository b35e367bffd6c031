/* Objects and marks, put on frames as any other element would. */
#pragma once

#include "picture.h"

#define SKIPPED_META "GstHipVisionSkippedMeta"

void add_object(GstBuffer *frame, const char *label, Rect box);

/* Adds a custom meta of the plugin's, which registers it when a first frame passes. */
GstStructure *add_mark(GstBuffer *frame, const char *name);
gboolean has_mark(GstBuffer *frame, const char *name);
