/* Gray scenes for hipmotion, and what it says of them. */
#pragma once

#include "picture.h"
#include "stream.h"

/* Tiles of 40 to 160, on the scale of 0..255. */
Picture *room_new(const char *format, int width, int height);

void paint_gray(Picture *picture, Rect area, double level);

typedef struct {
  gboolean skipped;
  int count;
  Rect regions[16];
} Verdict;

Verdict verdict_of(GstBuffer *frame);
Verdict show(GstHarness *harness, const Picture *picture);

/* Shows @picture with a white @block on it. */
Verdict show_block(GstHarness *harness, const Picture *picture, Rect block);

/* There must be one region, whose edges are within @slack pixels of those of @block. */
void expect_region(Verdict verdict, Rect block, int slack);

/* Counts the messages since the last call. */
int scene_changes(GstHarness *harness);
