/* Running hipbrightness on frames, and what it should give. */
#pragma once

#include "picture.h"
#include "stream.h"

typedef struct {
  double alpha, beta;
  Rect roi;
} Levels;

/* "hipbrightness name=it", with @levels and then @more. */
GstHarness *brightness_harness(Levels levels, const char *more);

/* The frame that must have come out, read as its caps say. */
Picture *pull_picture(GstHarness *harness);

/* Sends @picture through @harness as frame @number. */
Picture *exchange_picture(GstHarness *harness, const Picture *picture, int number);

void expect_brightened(const Picture *found, const Picture *original, Levels levels);
