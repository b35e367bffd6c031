/* Device memory that kernels pass their findings through. The job keeps it until it ends. */
#pragma once

#include "device/job.h"
#include "parts.h"

gpointer hv_scratch_access(HvJob *job, gsize bytes, GError **error);

/* More rows than this keep any device busy as they are, and their arrivals are not counted. */
#define HV_MOST_CUT_ROWS 4096
u32 *hv_arrivals_access(HvJob *job, GError **error);

/* Cuts each of @rows into as many parts as give a multiprocessor @blocks, but no more than @most.
 * Each part gets @bytes of scratch memory. */
gboolean hv_parts_plan(HvParts *parts, HvJob *job, gint64 rows, int blocks, gint64 most,
                       gsize bytes, GError **error);
