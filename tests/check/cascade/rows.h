/* hiptensorconvert with a row for each region. */
#pragma once

#include "../video/conversion.h"
#include "boxes.h"

/* The element with more @properties, which has the caps of @picture and a sink for its payloads. */
GstHarness *regions_harness(const Conversion *conversion, const Picture *picture,
                            const char *properties);

/* Takes @tensor, whose rows must be what the reference makes of @regions of @picture. */
void expect_regions(GstBuffer *tensor, Conversion conversion, const Picture *picture,
                    const Rect *regions, guint count);

/* Nothing must have come out but a gap for frame @number. */
void expect_gap(GstHarness *harness, int number);
