/* Running hiptensorconvert, and comparing what it gives with the reference. */
#pragma once

#include "reference.h"
#include "stream.h"

/* "hiptensorconvert name=it", with the properties that differ from the defaults. */
char *conversion_element(const Conversion *conversion);

/* That element, with a sink that asks for the payload. */
GstHarness *conversion_harness(const Conversion *conversion);

/* Lets the sink of @harness ask for a payload with @rows. */
void ask_for_payload(GstHarness *harness, const Conversion *conversion, int rows);

void send_orientation(GstHarness *harness, const char *orientation);

/* The tensor that a new element makes of @picture. */
GstBuffer *convert(const Conversion *conversion, const Picture *picture, Storage storage);

/* Takes @tensor, which must be what the reference makes of @picture. */
void expect_converted(GstBuffer *tensor, const Conversion *conversion, const Picture *picture);

/* Both of the above. */
void check_conversion(const Conversion *conversion, const Picture *picture, Storage storage);

/* Sends @picture through @harness, and compares. */
void check_next(GstHarness *harness, const Conversion *conversion, const Picture *picture);
