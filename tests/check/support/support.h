/* What the element tests share. They load the built plugin, and include nothing of its source.
 *
 * Each program runs once for each back end, which HV_TEST_BACKEND names: cpu, simulator or gpu. */
#pragma once

#include <gst/check/check.h>

#include "hipsim.h"

typedef enum { ON_CPU, ON_SIMULATOR, ON_GPU } Backend;

Backend test_backend(void);

/* The simulator's, or zeros on another back end. */
HipsimCounters counters(void);

/* Says that the running test is skipped. It must then return. */
void skip_test(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* A file of the outside test data; or NULL, with the test reported as skipped. */
char *shared_file(const char *path);

/* A harness, or a pipeline, in which every element that has a back end and leaves it on auto gets
 * the one under test. The harness has a bus, and is not live. */
GstHarness *harness_new(const char *format, ...) G_GNUC_PRINTF(1, 2);
void harness_free(GstHarness *harness);
GstElement *pipeline_new(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The bus of either. The caller owns no reference. */
GstBus *harness_bus(GstHarness *harness);
GstBus *pipeline_bus(GstElement *pipeline);

/* Flushes, and begins a new segment. */
void flush(GstHarness *harness);

/* Plays @pipeline to its end, which must come without an error, and leaves it in PLAYING. Messages
 * other than the end stay on the bus. */
void play_to_end(GstElement *pipeline);
void pipeline_free(GstElement *pipeline);

/* Waits for an error on @bus, which must come from one of the plugin's elements, hold each of the
 * texts, and be the only one from them. */
void expect_error(GstBus *bus, ...) G_GNUC_NULL_TERMINATED;

/* Runs the tests that @add_tests adds in this process, as a GPU's driver does not survive a fork.
 */
int run_suite(const char *name, void (*add_tests)(TCase *tests), int argc, char **argv);

#define TEST_MAIN(name, add_tests)                                                                 \
  int main(int argc, char **argv) {                                                                \
    return run_suite(name, add_tests, argc, argv);                                                 \
  }
