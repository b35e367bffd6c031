/* The device that an element works on: chosen by its properties and its neighbours, and shared with
 * them through GstContext. */
#pragma once

#include "device/device.h"

typedef struct {
  GstElement *element;
  GRecMutex lock; /* recursive, as looking for a context calls back into hv_context_set() */
  GstHipDevice *hip;
  HvDevice *device;
  GstContext *cuda; /* what decoders are given, unless the application has its own */
} HvContext;

/* backend, vendor and device-id. */
void hv_context_install_properties(gpointer klass);

void hv_context_init(HvContext *context, GstElement *element);
void hv_context_clear(HvContext *context);

/* Leaves the device NULL for the CPU. */
gboolean hv_context_open(HvContext *context, GError **error);
void hv_context_close(HvContext *context);

void hv_context_set(HvContext *context, GstContext *offered);
gboolean hv_context_answer(HvContext *context, GstQuery *query);
