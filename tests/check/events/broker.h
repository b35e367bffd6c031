/* A real Mosquitto on loopback, with its files in the current folder, and a subscriber to all its
 * topics whose session outlives a restart. */
#pragma once

#include <gio/gio.h>

typedef struct {
  int port; /* the one that the test's settings apply to */
  /* private */
  int subscriber_port;
  GSubprocess *process;
  struct mosquitto *subscriber;
  gboolean is_subscribed;
  GQueue received;
} Broker;

/* Running, with @settings as lines of mosquitto.conf; or NULL, with the test reported as skipped.
 */
Broker *broker_new(const char *settings);
void broker_free(Broker *broker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Broker, broker_free)

void broker_start(Broker *broker);
void broker_stop(Broker *broker);

/* Waits for the next message on @topic, which must have QoS 1. */
char *broker_read(Broker *broker, const char *topic);

/* Whether the programs that these tests run are there. If not, the test is reported as skipped. */
gboolean has_servers(void);

/* A command line, which must succeed. */
void run_command(const char *command);
