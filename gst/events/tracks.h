/* Lines for the starts and ends of tracks. It keeps only the tracks that the last frame named. */
#pragma once

#include "events/frames.h"

typedef struct HvTracks HvTracks;

HvTracks *hv_tracks_new(void);
void hv_tracks_free(HvTracks *tracks);

/* Appends a line for each track that starts or ends on @frame. With NULL, they all end. */
void hv_tracks_append(HvTracks *tracks, GString *lines, GstBuffer *frame,
                      const HvLineContext *context);

/* Sets event and id in @fields, as in the line with this @index among those of the last call. */
void hv_tracks_describe_line(const HvTracks *tracks, guint index, GstStructure *fields);

/* How many frames had objects; or 0 once any object has had a track. */
guint64 hv_tracks_count_untracked_frames(const HvTracks *tracks);
