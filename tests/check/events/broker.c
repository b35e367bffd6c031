#include "broker.h"

#include <mosquitto.h>
#include <signal.h>
#include <sys/prctl.h>

#include "fixture.h"
#include "support.h"

#define PATIENCE_SECONDS 120

gboolean has_servers(void) {
  for (const char *const *name = (const char *[]){"mosquitto", "mosquitto_passwd", "openssl", NULL};
       *name; name++) {
    g_autofree char *path = g_find_program_in_path(*name);
    if (!path) {
      skip_test("there is no %s", *name);
      return FALSE;
    }
  }
  return TRUE;
}

void run_command(const char *command) {
  g_autofree char *complaint = NULL;
  int status;
  fail_unless(g_spawn_command_line_sync(command, NULL, &complaint, &status, NULL) && status == 0,
              "%s: %s", command, complaint);
}

/* The port is free again once the socket is. */
static GSocket *reserve_port(int *port) {
  GSocket *socket = g_socket_new(G_SOCKET_FAMILY_IPV4, G_SOCKET_TYPE_STREAM, 0, NULL);
  g_autoptr(GSocketAddress) any = g_inet_socket_address_new_from_string("127.0.0.1", 0);
  fail_unless(g_socket_bind(socket, any, FALSE, NULL));
  g_autoptr(GSocketAddress) bound = g_socket_get_local_address(socket, NULL);
  *port = g_inet_socket_address_get_port(G_INET_SOCKET_ADDRESS(bound));
  return socket;
}

static void on_message(G_GNUC_UNUSED struct mosquitto *client, void *broker,
                       const struct mosquitto_message *message) {
  struct mosquitto_message *copy = calloc(1, sizeof *copy);
  mosquitto_message_copy(copy, message);
  g_queue_push_tail(&((Broker *)broker)->received, copy);
}

static void free_message(gpointer message) {
  mosquitto_message_free((struct mosquitto_message **)&message);
}

static void on_subscribe(G_GNUC_UNUSED struct mosquitto *client, void *broker, G_GNUC_UNUSED int id,
                         G_GNUC_UNUSED int count, G_GNUC_UNUSED const int *granted) {
  ((Broker *)broker)->is_subscribed = TRUE;
}

static void listen_a_while(Broker *broker, GTimer *waited) {
  fail_if(g_timer_elapsed(waited, NULL) > PATIENCE_SECONDS, "The broker sent nothing");
  fail_unless_equals_int(mosquitto_loop(broker->subscriber, 100, 1), MOSQ_ERR_SUCCESS);
}

Broker *broker_new(const char *settings) {
  if (!has_servers())
    return NULL;
  Broker *broker = g_new0(Broker, 1);
  GSocket *first = reserve_port(&broker->port);
  g_object_unref(reserve_port(&broker->subscriber_port));
  g_object_unref(first);
  g_autofree char *text = g_strdup_printf(
      "per_listener_settings true\nuser %s\npersistence true\nmax_queued_messages 9999\n"
      "log_dest none\nlistener %d 127.0.0.1\n%s\nlistener %d 127.0.0.1\nallow_anonymous true\n",
      g_get_user_name(), broker->port, settings, broker->subscriber_port);
  write_text("mosquitto.conf", text);
  mosquitto_lib_init();
  broker->subscriber = mosquitto_new("subscriber", FALSE, broker);
  mosquitto_message_callback_set(broker->subscriber, on_message);
  mosquitto_subscribe_callback_set(broker->subscriber, on_subscribe);
  broker_start(broker);
  mosquitto_subscribe(broker->subscriber, NULL, "#", 2);
  for (g_autoptr(GTimer) waited = g_timer_new(); !broker->is_subscribed;)
    listen_a_while(broker, waited);
  return broker;
}

void broker_free(Broker *broker) {
  if (broker->process)
    broker_stop(broker);
  mosquitto_destroy(broker->subscriber);
  g_queue_clear_full(&broker->received, free_message);
  g_free(broker);
}

/* A test that fails leaves no broker behind. */
static void die_with_parent(G_GNUC_UNUSED gpointer data) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
}

void broker_start(Broker *broker) {
  g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(
      G_SUBPROCESS_FLAGS_STDOUT_SILENCE | G_SUBPROCESS_FLAGS_STDERR_SILENCE);
  g_subprocess_launcher_set_child_setup(launcher, die_with_parent, NULL, NULL);
  broker->process =
      g_subprocess_launcher_spawn(launcher, NULL, "mosquitto", "-c", "mosquitto.conf", NULL);
  g_autoptr(GTimer) waited = g_timer_new();
  while (mosquitto_connect(broker->subscriber, "127.0.0.1", broker->subscriber_port, 600)) {
    fail_if(g_timer_elapsed(waited, NULL) > PATIENCE_SECONDS ||
                !g_subprocess_get_identifier(broker->process),
            "The broker did not start");
    g_usleep(10000);
  }
}

void broker_stop(Broker *broker) {
  g_subprocess_send_signal(broker->process, SIGTERM);
  g_subprocess_wait(broker->process, NULL, NULL);
  g_clear_object(&broker->process);
}

char *broker_read(Broker *broker, const char *topic) {
  for (g_autoptr(GTimer) waited = g_timer_new();; listen_a_while(broker, waited)) {
    for (GList *link = broker->received.head; link; link = link->next) {
      struct mosquitto_message *message = link->data;
      if (!g_str_equal(message->topic, topic))
        continue;
      fail_unless_equals_int(message->qos, 1);
      char *text = g_strndup(message->payload, message->payloadlen);
      g_queue_delete_link(&broker->received, link);
      free_message(message);
      return text;
    }
  }
}
