/* hipeventsink: publishing to a real broker. */
#include <signal.h>

#include "broker.h"
#include "feed.h"
#include "fixture.h"

#define OPEN "allow_anonymous true"
#define LOCAL "location=mqtt://127.0.0.1:%d/door"
#define PATIENT " drain-timeout=120000000000"
#define SECRET "s3cret"

#define NEED_BROKER(broker, settings)                                                              \
  g_autoptr(Broker) broker = broker_new(settings);                                                 \
  if (!broker)                                                                                     \
  return

static void push_seconds(Feed *feed, int first, int end) {
  for (int second = first; second < end; second++)
    fail_unless_equals_int(feed_push(feed, frame_of(""), second), GST_FLOW_OK);
}

/* In order and with none missing; QoS 1 may repeat some. */
static void expect_seconds(Broker *broker, int first, int end) {
  for (int next = first; next < end;) {
    g_autofree char *text = broker_read(broker, "door");
    g_autoptr(JsonObject) line = parse_line(text);
    gint64 second = json_object_get_int_member(line, "pts");
    fail_unless(second >= first && second <= next, "%d came in place of %d", (int)second, next);
    next += second == next;
  }
}

static void expect_status(Broker *broker, const char *expected) {
  g_autofree char *status = broker_read(broker, "door/status");
  fail_unless_equals_string(status, expected);
}

static void assert_counts(Feed *feed, guint queued, guint dropped) {
  guint own_queued;
  guint64 own_dropped;
  g_object_get(feed->sink, "queued", &own_queued, "dropped", &own_dropped, NULL);
  fail_unless_equals_int(own_queued, queued);
  fail_unless_equals_uint64(own_dropped, dropped);
}

GST_START_TEST(events_arrive_in_order_between_two_statuses)
{
  NEED_BROKER(broker, OPEN);
  g_autoptr(Feed) feed = feed_new(LOCAL PATIENT, broker->port);
  for (int run = 0; run < 2; run++) {
    feed_start(feed);
    push_seconds(feed, 1000 * run, 1000 * run + 1000);
    feed_end(feed);
    assert_counts(feed, 0, 0);
    gboolean connected;
    g_object_get(feed->sink, "connected", &connected, NULL);
    fail_unless(connected);
    feed_stop(feed);
    expect_status(broker, "online");
    expect_seconds(broker, 1000 * run, 1000 * run + 1000);
    expect_status(broker, "offline");
  }
}
GST_END_TEST

GST_START_TEST(the_newest_events_wait_for_a_broker_that_is_absent_at_the_start)
{
  NEED_BROKER(broker, OPEN);
  broker_stop(broker);
  g_autoptr(Feed) feed = feed_new(LOCAL " max-queued=300", broker->port);
  feed_start(feed);
  expect_message(feed, GST_MESSAGE_WARNING, "out of reach");
  push_seconds(feed, 0, 308);
  expect_message(feed, GST_MESSAGE_WARNING, "missed 8 events so far: the queue is full");
  assert_counts(feed, 300, 8);
  broker_start(broker);
  expect_message(feed, GST_MESSAGE_INFO, "is connected");
  expect_seconds(broker, 8, 308);
}
GST_END_TEST

GST_START_TEST(events_in_flight_outlive_a_broker_that_hangs_and_dies)
{
  NEED_BROKER(broker, OPEN);
  broker_stop(broker); /* which saves the subscription */
  broker_start(broker);
  g_autoptr(Feed) feed = feed_new(LOCAL, broker->port);
  feed_start(feed);
  expect_status(broker, "online");
  g_subprocess_send_signal(broker->process, SIGSTOP);
  g_autofree char *padding = g_strnfill(20000, 'x'); /* in all, more than a socket holds */
  g_object_set(feed->sink, "source", padding, NULL);
  push_seconds(feed, 0, 500);
  g_subprocess_force_exit(broker->process);
  broker_stop(broker);
  expect_message(feed, GST_MESSAGE_WARNING, "out of reach");
  push_seconds(feed, 500, 600);
  broker_start(broker);
  expect_seconds(broker, 0, 600);
}
GST_END_TEST

GST_START_TEST(what_is_left_at_the_end_is_told)
{
  NEED_BROKER(broker, OPEN);
  broker_stop(broker);
  g_autoptr(Feed) feed = feed_new(LOCAL " emit=tracks drain-timeout=50000000", broker->port);
  feed_start(feed);
  feed_push(feed, frame_of("1 a 1 0 0 9 9"), 0);
  (__i__ ? feed_end : feed_stop)(feed);
  expect_message(feed, __i__ ? GST_MESSAGE_ERROR : GST_MESSAGE_WARNING, "2 events had not reached");
  feed_stop(feed);
  assert_counts(feed, 0, 2);
}
GST_END_TEST

GST_START_TEST(the_queue_is_bounded_in_bytes)
{
  NEED_BROKER(broker, OPEN);
  broker_stop(broker);
  g_autoptr(Feed) feed = feed_new(LOCAL " drain-timeout=0", broker->port);
  g_autofree char *padding = g_strnfill((1 << 20) - 100, 'x');
  g_object_set(feed->sink, "source", padding, NULL);
  feed_start(feed);
  push_seconds(feed, 0, 66);
  assert_counts(feed, 64, 2);
}
GST_END_TEST

GST_START_TEST(events_that_the_broker_refuses_are_counted)
{
  write_text("acl", "topic write door/status\n");
  NEED_BROKER(broker, __i__ ? OPEN "\nmax_packet_size 200" : OPEN "\nacl_file acl");
  g_autoptr(Feed) feed = feed_new(LOCAL PATIENT " source=%0200d", broker->port, 0);
  feed_start(feed);
  push_seconds(feed, 0, 4);
  expect_message(feed, GST_MESSAGE_WARNING, __i__ ? "larger than" : "Not authorized");
  feed_end(feed);
  expect_error(feed->bus, "4 events had not reached", NULL);
  assert_counts(feed, 0, 4);
}
GST_END_TEST

GST_START_TEST(any_text_stays_text)
{
  static const char *const topics[][2] = {
      {"a/\"q\"\\<b>#1</b>+?x=y", "a/\"q\"\\<b>%231</b>%2B?x=y"},
      {"a/front%20door%2F%23%25%40%0A%FF犬", "a/front door%2F%23%25@%0A%FF犬"},
  };
  const char *label = "\"q\"\\<b>#1</b>+", *topic = topics[__i__][1];
  NEED_BROKER(broker, OPEN);
  g_autoptr(Feed) feed = feed_new("emit=tracks");
  g_autofree char *uri = g_strdup_printf("mqtt://localhost:%d/%s", broker->port, topics[__i__][0]);
  g_autofree char *thing = g_strdup_printf("1 %s 1 0 0 9 9", label);
  g_autoptr(GstStructure) all = gst_structure_from_string("zones,a=<<0,0>,<1,0>,<0,1>>", NULL);
  g_autoptr(GstStructure) zones = gst_structure_new_empty("zones");
  gst_structure_set_value(zones, label, gst_structure_get_value(all, "a"));
  g_object_set(feed->sink, "location", uri, "source", label, "zones", zones, NULL);
  feed_start(feed);
  feed_push(feed, frame_of(thing), 0);
  g_autofree char *text = broker_read(broker, topic);
  g_autoptr(JsonObject) line = parse_line(text);
  fail_unless_equals_string(json_object_get_string_member(line, "label"), label);
  fail_unless_equals_string(json_object_get_string_member(line, "source"), label);
  fail_unless_equals_string(
      json_array_get_string_element(json_object_get_array_member(line, "zones"), 0), label);
}
GST_END_TEST

/* Not in a property, and not in any message that is waiting. */
static void assert_secret_is_kept(Feed *feed) {
  g_autofree char *graph =
      gst_debug_bin_to_dot_data(GST_BIN(feed->pipeline), GST_DEBUG_GRAPH_SHOW_VERBOSE);
  fail_if(strstr(graph, SECRET), "%s", graph);
  for (GstMessage *message; (message = gst_bus_pop(feed->bus)); gst_message_unref(message)) {
    g_autofree char *text = gst_info_strdup_printf("%" GST_PTR_FORMAT, message);
    g_autoptr(GError) error = NULL;
    if (gst_message_get_structure(message))
      gst_structure_get(gst_message_get_structure(message), "gerror", G_TYPE_ERROR, &error, NULL);
    fail_if(strstr(text, SECRET) || (error && strstr(error->message, SECRET)), "%s", text);
  }
}

GST_START_TEST(a_password_is_taken_or_refused_and_never_shown)
{
  static const struct {
    const char *userinfo, *property, *value;
    gboolean is_right;
  } cases[] = {
      {"ann:" SECRET "@#?:%2F@", "source", "door", TRUE},
      {"ann@", "password", SECRET "@#?:/", TRUE},
      {"ann:old@", "password-file", "password.txt", TRUE},
      {"bob:" SECRET "@#?:%2F@", "username", "ann", TRUE},
      {"ann:" SECRET "@", "source", "door", FALSE},
      {"", "source", "door", FALSE},
  };
  if (!has_servers())
    return;
  run_command("mosquitto_passwd -c -b passwords ann '" SECRET "@#?:/'");
  write_text("password.txt", "\xef\xbb\xbf" SECRET "@#?:/\r\n");
  NEED_BROKER(broker, "password_file passwords");
  g_autoptr(Feed) feed = feed_new(PATIENT);
  g_autofree char *uri =
      g_strdup_printf("mqtt://%s127.0.0.1:%d/door", cases[__i__].userinfo, broker->port);
  gst_element_add_property_deep_notify_watch(feed->pipeline, NULL, TRUE);
  g_object_set(feed->sink, "location", uri, cases[__i__].property, cases[__i__].value, NULL);
  assert_secret_is_kept(feed);
  feed_start(feed);
  if (cases[__i__].is_right) {
    push_seconds(feed, 0, 1);
    expect_seconds(broker, 0, 1);
  } else {
    feed_end(feed);
    expect_error(feed->bus, "127.0.0.1", "password", NULL);
  }
  assert_secret_is_kept(feed);
}
GST_END_TEST

GST_START_TEST(a_bad_location_is_an_error_that_shows_no_password)
{
  static const char *const cases[][2] = {
      {"mqtt://ann:" SECRET "/1@127.0.0.1/door", "%2F"},
      {"mqtt://ann:" SECRET "%@127.0.0.1/door", "%25"},
      {"mqtt://ann:" SECRET "@127.0.0.1", "/topic"},
      {"mqtt://ann:" SECRET "@127.0.0.1/", "/topic"},
      {"mqtt://ann:" SECRET "@127.0.0.1:0/door", "/topic"},
      {"mqtt://ann:" SECRET "@127.0.0.1:99999/door", "/topic"},
      {"mqtt://ann:" SECRET "@/door", "/topic"},
      {"mqtt:/ann:" SECRET "@127.0.0.1/door", "/topic"},
      {"mqtt://%0A:" SECRET "@127.0.0.1/door", "user name"},
      {"https://ann:" SECRET "@127.0.0.1/door", "of the kind https"},
  };
  for (int round = 0; round < 2; round++) {
    g_autoptr(Feed) feed = feed_new("source=door");
    g_object_set(feed->sink, "location", cases[__i__][0], NULL);
    gst_element_set_state(feed->pipeline, GST_STATE_PLAYING);
    if (round)
      expect_error(feed->bus, cases[__i__][1], NULL);
    else
      assert_secret_is_kept(feed);
  }
}
GST_END_TEST

#define CERTIFY(name)                                                                              \
  run_command(                                                                                     \
      "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=" name       \
      " -addext subjectAltName=DNS:localhost -keyout " name ".key -out " name ".pem")

GST_START_TEST(a_certificate_must_be_trusted_and_name_the_host)
{
  static const struct {
    const char *start, *property, *system_store, *error;
  } cases[] = {
      {"mqtts://localhost", "ca-file=own.pem", "other.pem", NULL},
      {"mqtts://localhost", "", "own.pem", NULL},
      {"mqtts://localhost", "", "other.pem", "certificate verify failed"},
      {"mqtts://localhost", "ca-file=other.pem", "own.pem", "certificate verify failed"},
      {"mqtts://127.0.0.1", "ca-file=own.pem", "own.pem", "host name verification failed"},
      {"mqtts://localhost", "ca-file=mosquitto.conf", "own.pem", "Unable to load CA"},
      {"mqtts://localhost", "ca-file=missing.pem", "own.pem", "missing.pem"},
      {"mqtt://localhost", "ca-file=own.pem", "own.pem", "no TLS"},
  };
  if (!has_servers())
    return;
  CERTIFY("own");
  CERTIFY("other");
  NEED_BROKER(broker, OPEN "\ncertfile own.pem\nkeyfile own.key");
  g_setenv("SSL_CERT_FILE", cases[__i__].system_store, TRUE);
  g_autoptr(Feed) feed =
      feed_new("location=%s:%d/door %s", cases[__i__].start, broker->port, cases[__i__].property);
  if (cases[__i__].error) {
    gst_element_set_state(feed->pipeline, GST_STATE_PLAYING);
    expect_error(feed->bus, cases[__i__].error, NULL);
    return;
  }
  feed_start(feed);
  expect_status(broker, "online");
  push_seconds(feed, 0, 200);
  broker_stop(broker);
  push_seconds(feed, 200, 400);
  broker_start(broker);
  expect_seconds(broker, 0, 400);
}
GST_END_TEST

/* Reads a CONNECT, answers with @code as MQTT 3.1.1 does, and returns the version asked for. */
static int answer(GSocketListener *listener, GSocket **client, char code) {
  char packet[256] = {0};
  *client = g_socket_listener_accept_socket(listener, NULL, NULL, NULL);
  g_socket_receive(*client, packet, sizeof packet, NULL, NULL);
  g_socket_send(*client, (char[]){0x20, 2, 0, code}, 4, NULL, NULL);
  return packet[8];
}

GST_START_TEST(an_older_broker_is_spoken_to_in_its_version)
{
  g_autoptr(GSocketListener) listener = g_socket_listener_new();
  g_autoptr(GSocketAddress) any = g_inet_socket_address_new_from_string("127.0.0.1", 0);
  g_autoptr(GSocketAddress) bound = NULL;
  g_autoptr(GSocket) refused = NULL, busy = NULL, taken = NULL;
  fail_unless(
      g_socket_listener_add_address(listener, any, G_SOCKET_TYPE_STREAM, 0, NULL, &bound, NULL));
  g_autoptr(Feed) feed =
      feed_new(LOCAL, g_inet_socket_address_get_port(G_INET_SOCKET_ADDRESS(bound)));
  feed_start(feed);
  fail_unless_equals_int(answer(listener, &refused, 1), 5);
  fail_unless_equals_int(answer(listener, &busy, 3), 4);
  fail_unless_equals_int(answer(listener, &taken, 0), 4);
  expect_message(feed, GST_MESSAGE_INFO, "is connected");
}
GST_END_TEST

static void add_tests(TCase *tests) {
  use_scratch_folder(tests);
  tcase_add_test(tests, events_arrive_in_order_between_two_statuses);
  tcase_add_test(tests, the_newest_events_wait_for_a_broker_that_is_absent_at_the_start);
  tcase_add_test(tests, events_in_flight_outlive_a_broker_that_hangs_and_dies);
  tcase_add_loop_test(tests, what_is_left_at_the_end_is_told, 0, 2);
  tcase_add_test(tests, the_queue_is_bounded_in_bytes);
  tcase_add_loop_test(tests, events_that_the_broker_refuses_are_counted, 0, 2);
  tcase_add_loop_test(tests, any_text_stays_text, 0, 2);
  tcase_add_loop_test(tests, a_password_is_taken_or_refused_and_never_shown, 0, 6);
  tcase_add_loop_test(tests, a_bad_location_is_an_error_that_shows_no_password, 0, 10);
  tcase_add_loop_test(tests, a_certificate_must_be_trusted_and_name_the_host, 0, 8);
  tcase_add_test(tests, an_older_broker_is_spoken_to_in_its_version);
}

TEST_MAIN("event-mqtt", add_tests)
