/* One piece of work on buffers, on a GPU or on the CPU: access them, compute, end.
 *
 * The job runs on the stream that its first input is written on: upstream's, or a decoder's. So a
 * chain of elements needs no event between its steps, and whoever refills that input does so behind
 * its readers. Memory that the device cannot reach is staged through pinned memory.
 *
 * An HvJob is used again and again, by one thread at a time. */
#pragma once

#include "device/memory.h"

typedef struct {
  HvDevice *device;
  HvStream *stream;      /* of the work in hand; NULL before its first access, and on the CPU */
  GstAllocator *scratch; /* these two are made by ops/scratch.c */
  GstBuffer *arrivals;
  /* private */
  HvStream *own, *borrowed, *last;
  HvStream *spares[HV_UPLOAD_DEPTH - 1]; /* made when large uploads first take turns */
  GstAllocator *staging;
  GArray *uses;
  gboolean waits;
} HvJob;

typedef struct {
  guint64 x, y, z;
} HvGrid;

gboolean hv_job_init(HvJob *job, HvDevice *device, GError **error);
void hv_job_clear(HvJob *job);

/* Starts work on the job's own stream, whatever its inputs' are. */
gboolean hv_job_begin_alone(HvJob *job, GError **error);

/* The address, on the job's device, of @size bytes from @offset in @buffer. It holds until the end.
 * Offset 0 is aligned to 16 bytes on a GPU. What is written must be a pool's memory or pass
 * hv_job_can_edit(). */
guint8 *hv_job_access_range(HvJob *job, GstBuffer *buffer, gsize offset, gsize size,
                            HvAccess access, GError **error);
guint8 *hv_job_access(HvJob *job, GstBuffer *buffer, HvAccess access, GError **error);

/* For a @buffer that is read a part at a time: replaces it by a staged copy if it needs one, which
 * each access would otherwise make anew. */
gboolean hv_job_bring_near(HvJob *job, GstBuffer **buffer, GError **error);

/* Whether @buffer can be written where it lies, at no cost of a copy. */
gboolean hv_job_can_edit(const HvJob *job, GstBuffer *buffer);

/* A kernel takes one struct by value. Blocks have one dimension. An empty grid does nothing. */
gboolean hv_job_launch(HvJob *job, hipFunction_t kernel, HvGrid grid, guint threads,
                       const void *args, GError **error);

gboolean hv_job_copy_rows(HvJob *job, guint8 *to, gssize to_stride, const guint8 *from,
                          gssize from_stride, gsize bytes, guint rows, GError **error);

/* Ends the work, whether it went @ok or not, and returns whether all did. It waits for the device
 * only where an input's owner cannot be ordered. */
gboolean hv_job_end(HvJob *job, gboolean ok, GError **error);

/* Waits for the stream of the last work, to learn of a failure that nobody has waited for. */
gboolean hv_job_finish(HvJob *job, GError **error);
