/* What the hooks observe and steer, as the wrapped calls see it. Any thread may call. */
#pragma once

#include "standin-ort.h"

/* Session options and run options both have a flag, which is kept here by their address. */
void control_set_cancelled(const void *options, bool cancelled);

/* Logs a session and sits out the load delay. Returns an id that no other session has had, or 0 if
 * the load was cancelled. */
size_t control_begin_load(const StandinOrtSession *session, const void *options);
void control_set_session_state(size_t id, StandinOrtState state);

/* Logs a run and sits out the gate and the delay. Returns why the run must fail, or NULL. */
const char *control_begin_run(size_t session_id, StandinOrtRun run, const void *options);
