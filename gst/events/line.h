/* The parts of an event's line. Each appends to an object that is open, and leaves out a key with
 * nothing to say. Keys need no escaping. */
#pragma once

#include "events/moment.h"
#include "results/objects.h"

/* Opens a line. @source may be NULL. */
void hv_line_begin(GString *out, const char *source, const HvMoment *moment);

void hv_line_key(GString *out, const char *key);
void hv_line_text(GString *out, const char *key, const char *text);
void hv_line_whole(GString *out, const char *key, guint64 number);

/* An item of an array that is open. Any bytes make valid JSON. */
void hv_line_item(GString *out, const char *text);

void hv_line_moment(GString *out, const char *pts_key, const char *time_key,
                    const HvMoment *moment);
void hv_line_classes(GString *out, const HvClass *classes, guint count);

/* Its class, box and track, and the HvClasses in @classes. */
void hv_line_object(GString *out, const HvObject *object, const GArray *classes);
