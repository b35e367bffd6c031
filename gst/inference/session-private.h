/* Shared by session.c, which keeps the clients and loads the model, and runner.c, its thread. */
#pragma once

#include "inference/session.h"

typedef struct {
  HvPlanSpec spec;
  GThread *threads[2];

  GMutex lock;
  GCond work;    /* for the runner */
  GCond changed; /* for everyone else */
  GList *clients;
  guint n_clients;
  GQueue turns;     /* the clients that have rows waiting */
  guint64 waiting;  /* rows */
  GPtrArray *plans; /* that are loaded, the first one first */
  HvPlan *loading;
  guint wanted;    /* a batch size to load, or 0 */
  guint workable;  /* no batch size above this has a chance */
  guint max_batch; /* the least of the clients' */
  guint running_threads;
  gboolean complete; /* no more sizes are loaded */
  gboolean closing;
  GError *error;
  guint64 rows, batches;
  atomic_uint news; /* counts the requests, and is read without the lock */
} HvSession;

/* Reference counted, since a batch may outlast it. Under the session's lock. */
struct HvClient {
  HvSession *session;
  guint max_batch;
  HvClientCallback callback; /* NULL once it has left */
  gpointer data;
  GQueue requests; /* that have rows waiting */
  guint64 rows, batches, last_batch;
};

/* With the lock held. Takes @error, and tells every client. */
void hv_session_fail(HvSession *session, GError *error);

/* With the lock held. Returns when the session closes or fails. */
void hv_session_run(HvSession *session);
