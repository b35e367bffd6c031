#include "events/outbox.h"

guint hv_outbox_length(const HvOutbox *outbox) {
  return outbox->sent.length + outbox->waiting.length;
}

static void forget(HvOutbox *outbox, HvLetter *letter, gboolean is_dropped) {
  outbox->bytes -= letter->size;
  outbox->dropped += is_dropped;
  g_free(letter);
}

void hv_outbox_add(HvOutbox *outbox, const char *text, gsize size) {
  HvLetter *letter = g_malloc(sizeof *letter + size);
  *letter = (HvLetter){.size = (int)size};
  memcpy(letter->text, text, size);
  g_queue_push_tail(&outbox->waiting, letter);
  outbox->bytes += size;
  while (hv_outbox_length(outbox) > outbox->limit || outbox->bytes > HV_MAX_OUTBOX_BYTES)
    forget(outbox, g_queue_pop_head(&outbox->waiting), TRUE);
}

HvLetter *hv_outbox_take(HvOutbox *outbox) {
  HvLetter *letter = g_queue_pop_head(&outbox->waiting);
  if (letter) {
    letter->id = 0;
    g_queue_push_tail(&outbox->sent, letter);
  }
  return letter;
}

gboolean hv_outbox_settle(HvOutbox *outbox, int id, gboolean is_dropped) {
  for (GList *link = outbox->sent.head; link; link = link->next) {
    if (((HvLetter *)link->data)->id == id) {
      forget(outbox, link->data, is_dropped);
      g_queue_delete_link(&outbox->sent, link);
      return TRUE;
    }
  }
  return FALSE;
}

void hv_outbox_rewind(HvOutbox *outbox) {
  while (outbox->sent.length)
    g_queue_push_head_link(&outbox->waiting, g_queue_pop_tail_link(&outbox->sent));
}

void hv_outbox_clear(HvOutbox *outbox) {
  g_queue_clear_full(&outbox->sent, g_free);
  g_queue_clear_full(&outbox->waiting, g_free);
}
