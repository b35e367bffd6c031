#include "events/address.h"

#include <mosquitto.h>

#include "error.h"
#include "files.h"

#define MAX_TOPIC_BYTES 60000
#define MAX_TOPIC_LEVELS 100 /* Mosquitto hangs up past 200 */

gboolean hv_location_is_uri(const char *location) {
  return location && g_regex_match_simple("://|^\\s*mqtts?:", location,
                                          G_REGEX_CASELESS | G_REGEX_RAW, G_REGEX_MATCH_DEFAULT);
}

char *hv_location_without_credentials(const char *location) {
  const char *at = hv_location_is_uri(location) ? strrchr(location, '@') : NULL;
  if (!at)
    return g_strdup(location);
  return g_strconcat(g_uri_peek_scheme(location) ?: "", "://", at + 1, NULL);
}

/* MQTT has no escapes, so what would not be text in one level of a topic stays percent-encoded. */
static void append_level(GString *topic, const char *text) {
  while (*text) {
    int size = (int)(g_utf8_next_char(text) - text);
    if (strchr("+#/%", *text) || strnlen(text, size) < (gsize)size ||
        mosquitto_validate_utf8(text, size) != MOSQ_ERR_SUCCESS) {
      g_string_append_printf(topic, "%%%02X", (guchar)*text++);
    } else {
      g_string_append_len(topic, text, size);
      text += size;
    }
  }
}

static gboolean unescape(const char *start, const char *end, char **text, GError **error) {
  return (*text = g_uri_unescape_segment(start, end, NULL)) ||
         hv_fail(error, HV_ERROR_SETTINGS, "location has a %% that is no escape. Write it as %%25");
}

static gboolean parse_topic(HvAddress *address, const char *path, GError **error) {
  g_auto(GStrv) levels = g_strsplit(path, "/", -1);
  g_autoptr(GString) topic = g_string_new(NULL);
  for (char **level = levels; *level; level++) {
    g_autofree char *text = NULL;
    if (!unescape(*level, NULL, &text, error))
      return FALSE;
    append_level(topic, text);
    g_string_append(topic, level[1] ? "/" : "");
  }
  address->topic = g_strdup(topic->str);
  return (topic->len <= MAX_TOPIC_BYTES && g_strv_length(levels) <= MAX_TOPIC_LEVELS) ||
         hv_fail(error, HV_ERROR_SETTINGS, "The topic is past the limit of %d bytes or %d levels",
                 MAX_TOPIC_BYTES, MAX_TOPIC_LEVELS);
}

static gboolean parse_credentials(HvAddress *address, const char *start, const char *end,
                                  GError **error) {
  if (memchr(start, '/', end - start))
    return hv_fail(error, HV_ERROR_SETTINGS,
                   "location has an @ after a /. Write a password's / as %%2F, and a topic's @ as "
                   "%%40");
  const char *colon = memchr(start, ':', end - start);
  return unescape(start, colon ?: end, &address->username, error) &&
         (!colon || unescape(colon + 1, end, &address->password, error));
}

/* GUri reads only the host and port: it would end a password or a topic at a # or a ?. */
gboolean hv_address_parse(HvAddress *address, const char *uri, GError **error) {
  const char *scheme = g_uri_peek_scheme(uri) ?: "?";
  address->uses_tls = g_str_equal(scheme, "mqtts");
  if (!address->uses_tls && !g_str_equal(scheme, "mqtt"))
    return hv_fail(error, HV_ERROR_SETTINGS,
                   "location takes a path, mqtt:// or mqtts://, but is a URI of the kind %s",
                   scheme);
  const char *rest = uri + strlen(scheme), *at = strrchr(uri, '@');
  const char *host = !g_str_has_prefix(rest, "://") ? "" : at ? at + 1 : rest + 3;
  const char *path = strchr(host, '/');
  g_autofree char *server = g_strdup_printf("mqtt://%.*s", path ? (int)(path - host) : 0, host);
  if (*host && at && !parse_credentials(address, rest + 3, at, error))
    return FALSE;
  if (!path || !path[1] || strpbrk(server, "?#") ||
      !g_uri_split_network(server, G_URI_FLAGS_NONE, NULL, &address->host, &address->port, NULL) ||
      !*address->host || address->port == 0)
    return hv_fail(error, HV_ERROR_SETTINGS,
                   "location must have the form %s://[user:password@]host[:port]/topic", scheme);
  if (address->port < 0)
    address->port = address->uses_tls ? 8883 : 1883;
  return parse_topic(address, path + 1, error);
}

gboolean hv_address_check(const HvAddress *address, GError **error) {
  const char *username = address->username;
  if (address->password && !username)
    return hv_fail(error, HV_ERROR_SETTINGS, "A password needs a username");
  if ((username && mosquitto_validate_utf8(username, (int)strlen(username)) != MOSQ_ERR_SUCCESS) ||
      (address->password && strlen(address->password) > G_MAXUINT16))
    return hv_fail(error, HV_ERROR_SETTINGS,
                   "The user name must be plain text, and it and the password under 64 KiB");
  if (!address->ca_file)
    return TRUE;
  if (!address->uses_tls)
    return hv_fail(error, HV_ERROR_SETTINGS,
                   "ca-file is set, but mqtt:// has no TLS. Use mqtts://");
  g_autoptr(GBytes) certificates = hv_files_map(NULL, address->ca_file, error);
  return certificates != NULL;
}

void hv_address_clear(HvAddress *address) {
  g_free(address->host);
  g_free(address->topic);
  g_free(address->username);
  g_free(address->password);
  g_free(address->ca_file);
  *address = (HvAddress){0};
}
