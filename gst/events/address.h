/* Where and as whom to publish. Nothing here repeats credentials in a message. */
#pragma once

#include <glib.h>

typedef struct {
  gboolean uses_tls;
  char *host;
  int port;
  char *topic;               /* one that may be published to */
  char *username, *password; /* or NULL */
  char *ca_file;             /* NULL for the system's store */
} HvAddress;

/* Whether @location is meant as a URI of any kind, rather than as a path. */
gboolean hv_location_is_uri(const char *location);

/* A copy without all that could be a URI's credentials, however malformed it is. */
char *hv_location_without_credentials(const char *location);

/* Fills the zeroed @address from mqtt[s]://[user[:password]@]host[:port]/topic. */
gboolean hv_address_parse(HvAddress *address, const char *uri, GError **error);

/* Refuses what no connection could be made with. */
gboolean hv_address_check(const HvAddress *address, GError **error);

void hv_address_clear(HvAddress *address);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HvAddress, hv_address_clear)
