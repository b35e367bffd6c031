/* Publishes events from a thread of its own, which reconnects until it is freed. */
#pragma once

#include <gst/gst.h>

#include "events/address.h"

typedef struct HvMqtt HvMqtt;

typedef struct {
  gboolean is_connected;
  guint queued;
  guint64 dropped;
} HvMqttStatus;

/* Takes the contents of @address. Outages and drops are posted as warnings of @element. So is a
 * refusal of the credentials or the certificate; but before any connection, that is its error. */
HvMqtt *hv_mqtt_new(HvAddress *address, guint max_queued, GstElement *element);

/* Gives the thread a second to take its leave, and returns the last status. */
HvMqttStatus hv_mqtt_free(HvMqtt *mqtt);

/* Queues each line, and never waits for the network. FALSE once the error has been posted. */
gboolean hv_mqtt_publish(HvMqtt *mqtt, const GString *lines);

/* Waits up to @timeout for the broker to acknowledge all. FALSE once the error has been posted. */
gboolean hv_mqtt_drain(HvMqtt *mqtt, GstClockTime timeout);

/* Any thread may call. */
HvMqttStatus hv_mqtt_get_status(HvMqtt *mqtt);
