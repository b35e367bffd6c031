/* Pictures as plain samples, and the buffers that can hold them. */
#pragma once

#include <gst/video/video.h>

#include "support.h"

/* One that is all zeros stands for the whole picture. */
typedef struct {
  int x, y, width, height;
} Rect;

#define EVERYWHERE ((Rect){0})

/* The part of @whole that @inner covers, whose corner counts from that of @whole. */
Rect rect_within(Rect inner, Rect whole);
gboolean rect_holds(Rect rect, int x, int y);

/* One with at least a pixel, inside a picture of this size. */
Rect draw_rect(GRand *random, int width, int height);

/* " name=<x,y,width,height>" for a pipeline; nothing for the whole picture. */
void append_rect(GString *text, const char *name, Rect rect);

extern const char *const all_formats[23];

/* The components are R, G, B or Y, U, V; then alpha, or the unused byte of four. */
typedef struct {
  GstCaps *caps;
  GstVideoInfo info;
  int components;
  guint16 *samples[4];
} Picture;

/* Noise that leans towards the extremes, and differs for each call. @format may go on with more
 * fields of the caps. */
Picture *picture_new(const char *format, int width, int height);
/* A copy of @area, whose corner is that of a sample of every component. */
Picture *picture_cut(const Picture *picture, Rect area);

void picture_free(Picture *picture);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Picture, picture_free)

Rect picture_bounds(const Picture *picture);

/* The size of a component's own grid, and a sample on it. */
Rect picture_grid(const Picture *picture, int component);
guint16 *picture_at(const Picture *picture, int component, int x, int y);

/* Sets the first three components of every sample that @area touches. */
void picture_paint(Picture *picture, Rect area, int first, int second, int third);

/* The stored value of black, or of no colour, and the way from there to full scale. */
typedef struct {
  double zero, span;
} Range;

Range picture_range(const Picture *picture, int component);

/* Bytes that hold no sample are 0xEE. Every memory ends with its last row's last sample. */
typedef struct {
  int padding;  /* samples after each row */
  int gap_rows; /* between planes */
  gboolean bottom_up, separate_planes;
} Storage;

#define TIGHT ((Storage){0})

GstBuffer *picture_store(const Picture *picture, Storage storage);

/* A storage that differs from those of the numbers near @number. */
Storage some_storage(int number);

/* With GStreamer's usual strides, and no meta. */
GstBuffer *picture_buffer(const Picture *picture);

/* Reads a frame of @caps. */
Picture *picture_read(GstBuffer *frame, GstCaps *caps);

void add_crop(GstBuffer *frame, Rect crop);

/* Gives @harness the caps of @picture, unless it has them. */
void announce(GstHarness *harness, const Picture *picture);

/* The same, but with the size of @crop. */
void announce_cropped(GstHarness *harness, const Picture *picture, Rect crop);
