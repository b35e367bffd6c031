/* Events that a broker has not yet acknowledged, in order and bounded. The caller locks. */
#pragma once

#include <glib.h>

#define HV_MAX_OUTBOX_BYTES (64 << 20)

typedef struct {
  int id; /* of the MQTT message, once it is sent */
  int size;
  char text[];
} HvLetter;

typedef struct {
  guint limit;
  GQueue sent, waiting;
  gsize bytes;
  guint64 dropped;
} HvOutbox;

guint hv_outbox_length(const HvOutbox *outbox);

/* Past a limit, the oldest that are waiting are dropped. */
void hv_outbox_add(HvOutbox *outbox, const char *text, gsize size);

/* Counts the oldest that is waiting as sent, and lends it until it is settled; or gives NULL. */
HvLetter *hv_outbox_take(HvOutbox *outbox);

/* Forgets the sent one with this @id. Returns whether there was one. */
gboolean hv_outbox_settle(HvOutbox *outbox, int id, gboolean is_dropped);

/* Those that were sent wait again, at the front. */
void hv_outbox_rewind(HvOutbox *outbox);

void hv_outbox_clear(HvOutbox *outbox);
