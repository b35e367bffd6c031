/* libmosquitto's own thread is not used: it gives up for good after a failed look-up or handshake,
 * queues without bound, and calls select(), which fails in a process with many descriptors. Each
 * connection here has a fresh client, which only this file's thread touches. */
#include "events/mqtt.h"

#include <errno.h>
#include <mosquitto.h>
#include <mqtt_protocol.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "error.h"
#include "events/outbox.h"

#define KEEP_ALIVE_SECONDS 15
#define FIRST_RETRY_MS 125
#define LAST_RETRY_MS 2000
#define MAX_IN_FLIGHT 100

struct HvMqtt {
  HvAddress address;
  char *status_topic;
  char id[24]; /* kept, so that a dead connection's will comes before the next one's status */
  GWeakRef element;
  int wake; /* an eventfd */

  GMutex lock;
  GCond changed;
  HvOutbox outbox;
  guint64 dropped_when_told;
  gboolean has_tried, is_connected, has_failed, is_stopping, has_stopped;

  /* The thread's: */
  int protocol;
  gboolean was_ever_connected;
  int refusal;    /* the broker's, of this connection */
  GString *cause; /* what the library logged of its failure */
  char *told;     /* the cause of this outage, as last posted */
};

static void clear(gpointer data) {
  HvMqtt *mqtt = data;
  hv_address_clear(&mqtt->address);
  hv_outbox_clear(&mqtt->outbox);
  g_weak_ref_clear(&mqtt->element);
  g_mutex_clear(&mqtt->lock);
  g_cond_clear(&mqtt->changed);
  g_string_free(mqtt->cause, TRUE);
  g_free(mqtt->status_topic);
  g_free(mqtt->told);
  close(mqtt->wake);
}

static void set_flag(HvMqtt *mqtt, gboolean *flag) {
  G_MUTEX_AUTO_LOCK(&mqtt->lock, locker);
  *flag = TRUE;
  g_cond_broadcast(&mqtt->changed);
}

static gboolean get_flag(HvMqtt *mqtt, const gboolean *flag) {
  G_MUTEX_AUTO_LOCK(&mqtt->lock, locker);
  return *flag;
}

/* Takes @text, which goes on from "The MQTT broker at ...". */
static void post(HvMqtt *mqtt, GstMessageType type, GstResourceError code, char *text) {
  g_autoptr(GstElement) element = g_weak_ref_get(&mqtt->element);
  if (element)
    gst_element_message_full(element, type, GST_RESOURCE_ERROR, code,
                             g_strdup_printf("The MQTT broker at %s:%d %s", mqtt->address.host,
                                             mqtt->address.port, text),
                             NULL, __FILE__, GST_FUNCTION, __LINE__);
  g_free(text);
}

/* Each time that their number has doubled. */
static void tell_of_drops(HvMqtt *mqtt, const char *cause) {
  g_mutex_lock(&mqtt->lock);
  guint64 dropped = mqtt->outbox.dropped;
  gboolean is_due = dropped > 0 && dropped >= 2 * mqtt->dropped_when_told;
  if (is_due)
    mqtt->dropped_when_told = dropped;
  g_mutex_unlock(&mqtt->lock);
  if (is_due)
    post(mqtt, GST_MESSAGE_WARNING, GST_RESOURCE_ERROR_WRITE,
         g_strdup_printf("has missed %" G_GUINT64_FORMAT " events so far: %s", dropped, cause));
}

/* @refusal is NULL if the broker took the message. */
static void settle(HvMqtt *mqtt, int id, const char *refusal) {
  g_mutex_lock(&mqtt->lock);
  gboolean is_event = hv_outbox_settle(&mqtt->outbox, id, refusal != NULL);
  g_mutex_unlock(&mqtt->lock);
  if (is_event && refusal)
    tell_of_drops(mqtt, refusal);
  g_cond_broadcast(&mqtt->changed);
}

static void on_publish(G_GNUC_UNUSED struct mosquitto *client, void *mqtt, int id, int reason,
                       G_GNUC_UNUSED const mosquitto_property *properties) {
  settle(mqtt, id, reason >= MQTT_RC_UNSPECIFIED ? mosquitto_reason_string(reason) : NULL);
}

static void publish_status(HvMqtt *mqtt, struct mosquitto *client, const char *status) {
  mosquitto_publish(client, NULL, mqtt->status_topic, (int)strlen(status), status, 1, TRUE);
}

static void on_connect(struct mosquitto *client, void *data, int refusal) {
  HvMqtt *mqtt = data;
  if ((mqtt->refusal = refusal))
    return;
  publish_status(mqtt, client, "online");
  mqtt->was_ever_connected = TRUE;
  set_flag(mqtt, &mqtt->is_connected);
  set_flag(mqtt, &mqtt->has_tried);
  if (mqtt->told)
    post(mqtt, GST_MESSAGE_INFO, GST_RESOURCE_ERROR_FAILED, g_strdup("is connected"));
  g_clear_pointer(&mqtt->told, g_free);
}

/* The only place where the library says why TLS failed. */
static void on_log(G_GNUC_UNUSED struct mosquitto *client, void *data, int level,
                   const char *text) {
  GString *cause = ((HvMqtt *)data)->cause;
  if (level == MOSQ_LOG_ERR && cause->len < 1000)
    g_string_append_printf(cause, "%s%s", cause->len ? " " : "", text);
}

/* The library sets up its TLS in the first connection, unguarded. Were two threads to do so at
 * once, one of them would refuse a good certificate. */
static int connect_client(const HvAddress *address, struct mosquitto *client) {
  static GMutex first;
  static int tls_is_set_up;
  g_autoptr(GMutexLocker) locker =
      address->uses_tls && !g_atomic_int_get(&tls_is_set_up) ? g_mutex_locker_new(&first) : NULL;
  /* The form that does not block tries only the first of a host's addresses. */
  int code = mosquitto_connect(client, address->host, address->port, KEEP_ALIVE_SECONDS);
  if (locker && code == MOSQ_ERR_SUCCESS)
    g_atomic_int_set(&tls_is_set_up, TRUE);
  return code;
}

static int set_up(HvMqtt *mqtt, struct mosquitto *client) {
  const HvAddress *address = &mqtt->address;
  mosquitto_int_option(client, MOSQ_OPT_PROTOCOL_VERSION, mqtt->protocol);
  mosquitto_int_option(client, MOSQ_OPT_TCP_NODELAY, TRUE);
  mosquitto_connect_callback_set(client, on_connect);
  mosquitto_publish_v5_callback_set(client, on_publish);
  mosquitto_log_callback_set(client, on_log);
  int code = address->ca_file ? mosquitto_tls_set(client, address->ca_file, NULL, NULL, NULL, NULL)
             : address->uses_tls ? mosquitto_int_option(client, MOSQ_OPT_TLS_USE_OS_CERTS, TRUE)
                                 : MOSQ_ERR_SUCCESS;
  return code ?: mosquitto_username_pw_set(client, address->username, address->password)
              ?: mosquitto_will_set(client, mqtt->status_topic, strlen("offline"), "offline", 1, TRUE);
}

static int send_waiting(HvMqtt *mqtt, struct mosquitto *client) {
  for (;;) {
    g_mutex_lock(&mqtt->lock);
    HvLetter *letter = mqtt->is_connected && mqtt->outbox.sent.length < MAX_IN_FLIGHT
                           ? hv_outbox_take(&mqtt->outbox)
                           : NULL;
    g_mutex_unlock(&mqtt->lock);
    if (!letter)
      return MOSQ_ERR_SUCCESS;
    int code = mosquitto_publish(client, &letter->id, mqtt->address.topic, letter->size,
                                 letter->text, 1, FALSE);
    if (code == MOSQ_ERR_OVERSIZE_PACKET)
      settle(mqtt, letter->id, "an event is larger than it allows");
    else if (code)
      return code;
  }
}

/* One round of waiting, reading and writing. */
static int turn(HvMqtt *mqtt, struct mosquitto *client) {
  /* All through a handshake the library wants to write, and cannot. */
  gboolean writes = get_flag(mqtt, &mqtt->is_connected) && mosquitto_want_write(client);
  struct pollfd watched[] = {{mosquitto_socket(client), POLLIN | (writes ? POLLOUT : 0), 0},
                             {mqtt->wake, POLLIN, 0}};
  poll(watched, G_N_ELEMENTS(watched), 1000);
  eventfd_read(mqtt->wake, &(eventfd_t){0});
  return mosquitto_loop_read(client, 1) ?: mosquitto_loop_write(client, 1)
                                        ?: mosquitto_loop_misc(client);
}

/* Runs one connection until it fails or the sink stops. */
static void serve(HvMqtt *mqtt) {
  mqtt->refusal = 0;
  g_string_truncate(mqtt->cause, 0);
  struct mosquitto *client = mosquitto_new(mqtt->id, TRUE, mqtt);
  int code = !client ? MOSQ_ERR_ERRNO : set_up(mqtt, client) ?: connect_client(&mqtt->address, client);
  while (!code && !get_flag(mqtt, &mqtt->is_stopping))
    code = send_waiting(mqtt, client) ?: turn(mqtt, client);
  /* To the library, the refusal of a broker that has no MQTT 5 is malformed. */
  if (code == MOSQ_ERR_MALFORMED_PACKET && mqtt->protocol == MQTT_PROTOCOL_V5 &&
      !get_flag(mqtt, &mqtt->is_connected))
    mqtt->refusal = MQTT_RC_UNSUPPORTED_PROTOCOL_VERSION;
  if (code && mqtt->cause->len == 0)
    g_string_assign(mqtt->cause, mosquitto_strerror(code));
  /* With no DISCONNECT, the broker publishes the will. */
  mosquitto_destroy(client);
  G_MUTEX_AUTO_LOCK(&mqtt->lock, locker);
  hv_outbox_rewind(&mqtt->outbox);
  mqtt->is_connected = FALSE;
}

static gboolean is_passing(int refusal) {
  return refusal == CONNACK_REFUSED_SERVER_UNAVAILABLE || refusal == MQTT_RC_SERVER_UNAVAILABLE ||
         refusal == MQTT_RC_SERVER_BUSY || refusal == MQTT_RC_QUOTA_EXCEEDED ||
         refusal == MQTT_RC_CONNECTION_RATE_EXCEEDED;
}

/* Says why the connection ended. Returns whether to try again. */
static gboolean report(HvMqtt *mqtt) {
  int refusal = mqtt->refusal;
  if (refusal == MQTT_RC_UNSUPPORTED_PROTOCOL_VERSION) {
    mqtt->protocol = MQTT_PROTOCOL_V311;
    return TRUE;
  }
  gboolean is_untrusted = strstr(mqtt->cause->str, "certificate") != NULL;
  char *text =
      refusal ? g_strconcat("refused the user name and password, or the connection: ",
                            refusal >= MQTT_RC_UNSPECIFIED ? mosquitto_reason_string(refusal)
                                                           : mosquitto_connack_string(refusal),
                            NULL)
      : is_untrusted
          ? g_strconcat("failed the check of its certificate, which must name that host and come "
                        "from ca-file or the system's store: ",
                        mqtt->cause->str, NULL)
          : g_strconcat("is out of reach, so events are queued: ", mqtt->cause->str, NULL);
  if (!mqtt->was_ever_connected && (refusal ? !is_passing(refusal) : is_untrusted)) {
    post(mqtt, GST_MESSAGE_ERROR, GST_RESOURCE_ERROR_NOT_AUTHORIZED, text);
    set_flag(mqtt, &mqtt->has_failed);
    return FALSE;
  }
  if (g_strcmp0(text, mqtt->told) != 0)
    post(mqtt, GST_MESSAGE_WARNING, GST_RESOURCE_ERROR_OPEN_WRITE, g_strdup(text));
  g_free(mqtt->told);
  mqtt->told = text;
  set_flag(mqtt, &mqtt->has_tried);
  return TRUE;
}

/* Returns @flag, once it is set or @ms have passed. */
static gboolean wait_for(HvMqtt *mqtt, const gboolean *flag, int ms) {
  gint64 end = g_get_monotonic_time() + ms * G_TIME_SPAN_MILLISECOND;
  G_MUTEX_AUTO_LOCK(&mqtt->lock, locker);
  while (!*flag && g_cond_wait_until(&mqtt->changed, &mqtt->lock, end))
    continue;
  return *flag;
}

static gpointer run(gpointer data) {
  HvMqtt *mqtt = data;
  sigset_t all; /* OpenSSL's writes raise SIGPIPE */
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, NULL);
  int retry = 0;
  while (!wait_for(mqtt, &mqtt->is_stopping, retry)) {
    gint64 start = g_get_monotonic_time();
    serve(mqtt);
    if (get_flag(mqtt, &mqtt->is_stopping) || !report(mqtt))
      break;
    gboolean lasted = g_get_monotonic_time() - start > LAST_RETRY_MS * G_TIME_SPAN_MILLISECOND;
    retry = lasted ? FIRST_RETRY_MS : CLAMP(2 * retry, FIRST_RETRY_MS, LAST_RETRY_MS);
  }
  set_flag(mqtt, &mqtt->has_stopped);
  g_atomic_rc_box_release_full(mqtt, clear);
  return NULL;
}

static gpointer start_library(G_GNUC_UNUSED gpointer data) {
  return GINT_TO_POINTER(mosquitto_lib_init());
}

HvMqtt *hv_mqtt_new(HvAddress *address, guint max_queued, GstElement *element) {
  static GOnce once = G_ONCE_INIT;
  g_once(&once, start_library, NULL);
  HvMqtt *mqtt = g_atomic_rc_box_new0(HvMqtt);
  mqtt->address = *address;
  *address = (HvAddress){0};
  mqtt->status_topic = g_strconcat(mqtt->address.topic, "/status", NULL);
  g_autoptr(GRand) random = g_rand_new();
  g_snprintf(mqtt->id, sizeof mqtt->id, "hipvis%08x%08x", g_rand_int(random), g_rand_int(random));
  mqtt->wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  mqtt->outbox.limit = max_queued;
  mqtt->protocol = MQTT_PROTOCOL_V5; /* in which a broker says that it refuses a message */
  mqtt->cause = g_string_new(NULL);
  g_weak_ref_init(&mqtt->element, element);
  g_mutex_init(&mqtt->lock);
  g_cond_init(&mqtt->changed);
  g_thread_unref(g_thread_new("hipvision-mqtt", run, g_atomic_rc_box_acquire(mqtt)));
  return mqtt;
}

/* A look-up or a connect() cannot be interrupted, so the thread may outlive the sink. */
HvMqttStatus hv_mqtt_free(HvMqtt *mqtt) {
  set_flag(mqtt, &mqtt->is_stopping);
  eventfd_write(mqtt->wake, 1);
  wait_for(mqtt, &mqtt->has_stopped, 1000);
  g_weak_ref_set(&mqtt->element, NULL);
  HvMqttStatus status = hv_mqtt_get_status(mqtt);
  g_atomic_rc_box_release_full(mqtt, clear);
  return status;
}

gboolean hv_mqtt_publish(HvMqtt *mqtt, const GString *lines) {
  g_mutex_lock(&mqtt->lock);
  guint64 dropped = mqtt->outbox.dropped;
  for (const char *line = lines->str, *end; (end = strchr(line, '\n')); line = end + 1)
    hv_outbox_add(&mqtt->outbox, line, end - line);
  gboolean is_full = mqtt->outbox.dropped > dropped, has_failed = mqtt->has_failed;
  g_mutex_unlock(&mqtt->lock);
  if (lines->len)
    eventfd_write(mqtt->wake, 1);
  if (is_full)
    tell_of_drops(mqtt, "the queue is full");
  return !has_failed;
}

/* Also waits for the first answer, or a short stream could end before its password is refused. */
gboolean hv_mqtt_drain(HvMqtt *mqtt, GstClockTime timeout) {
  gint64 end = g_get_monotonic_time() + (gint64)(timeout / 1000);
  G_MUTEX_AUTO_LOCK(&mqtt->lock, locker);
  while (!mqtt->has_failed && (hv_outbox_length(&mqtt->outbox) || !mqtt->has_tried) &&
         g_cond_wait_until(&mqtt->changed, &mqtt->lock, end))
    continue;
  return !mqtt->has_failed;
}

HvMqttStatus hv_mqtt_get_status(HvMqtt *mqtt) {
  G_MUTEX_AUTO_LOCK(&mqtt->lock, locker);
  return (HvMqttStatus){mqtt->is_connected, hv_outbox_length(&mqtt->outbox), mqtt->outbox.dropped};
}
