/* A model that all its users in the process share. It runs whatever rows are waiting as one batch,
 * taking them from its clients in turn, and never waits for more.
 *
 * The model is loaded for one row first. A larger batch size is loaded in the background when rows
 * first queue up for it, so that a start is quick and a quiet system stays small. */
#pragma once

#include <stdatomic.h>

#include "inference/plan.h"
#include "ops/classify-op.h"

#define HV_MAX_BATCH 1024

/* A shorter run than this is polled for, since waking a thread would add a good part to it. */
#define HV_BRIEF_RUN_US 600

/* Lets go of @lock until @news changes or the monotonic time is @deadline. FALSE if it is that
 * already. */
gboolean hv_poll_for_news(GMutex *lock, const atomic_uint *news, gint64 deadline);

/* The best classes of an output, to be found for a whole batch at once: hipclassify then needs
 * neither a launch nor a wait for each frame. None with a k of 0. */
typedef struct {
  guint output;
  HvClassifyArgs args;
} HvRanking;

/* Rows to be run. Reference counted, with hv_request_ref(). */
typedef struct {
  GstBuffer *input;
  guint rows;
  guint n_outputs;
  GstBuffer **outputs; /* to be filled, with NULL for one that is not wanted */
  HvRanking ranking;
  /* The session's: */
  HvScore *scores;
  guint taken, finished;
  /* The lane's: */
  gboolean done;
  gint64 arrival;
} HvRequest;

HvRequest *hv_request_new(GstBuffer *input, guint rows, guint n_outputs);
HvRequest *hv_request_ref(HvRequest *request);
void hv_request_unref(HvRequest *request);

typedef struct HvClient HvClient;

/* Called on the session's thread, which it must not call back or hold up: with a request that is
 * done, or with an error: that which ended the session, or one in the client's own buffers. With
 * neither, it says that a brief run for this client alone has begun. */
typedef void (*HvClientCallback)(gpointer data, HvRequest *request, const GError *error);

/* Joins the session for @spec, or starts it. Batches keep within every client's @max_batch. */
HvClient *hv_client_new(const HvPlanSpec *spec, guint max_batch, HvClientCallback callback,
                        gpointer data);

/* No callback comes after this. The last client ends the session, even while it loads. */
void hv_client_free(HvClient *client);

gboolean hv_client_has_spec(const HvClient *client, const HvPlanSpec *spec);

/* Waits up to @timeout_us for the model to load. Returns its first plan, which lasts as long as the
 * client; or NULL, with no error if it is still loading. */
const HvPlan *hv_client_wait(HvClient *client, gint64 timeout_us, GError **error);

/* Calls back at once for a request of no rows, and if the session has failed. */
void hv_client_submit(HvClient *client, HvRequest *request);

/* Forgets the requests that have not begun. */
void hv_client_flush(HvClient *client);

/* How many requests keep the session busy, if every client has as many under way. */
guint hv_client_share(HvClient *client);

typedef struct {
  guint64 rows, batches;                 /* of this client, and those that held any of its rows */
  guint64 session_rows, session_batches; /* of all */
  guint clients, largest_batch;          /* now, and the greatest size that is loaded */
} HvClientStats;

HvClientStats hv_client_stats(HvClient *client);
