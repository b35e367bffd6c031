/* What the element tests share. They load the built plugin, and include nothing of its source.
 *
 * Each program runs once for each back end, which HV_TEST_BACKEND names: cpu, simulator or gpu. */
#pragma once

#include <gst/check/check.h>

#include "harness.h"
#include "hipsim.h"

/* The exit status of a program whose tests are all skipped. */
#define EXIT_SKIPPED 77

typedef enum { ON_CPU, ON_SIMULATOR, ON_GPU } Backend;

Backend test_backend(void);

/* The simulator's, or zeros on another back end. */
HipsimCounters counters(void);

/* Says that the running test is skipped. It must then return. */
void skip_test(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* A file of the outside test data; or NULL, with the test reported as skipped. */
char *shared_file(const char *path);

/* Runs the tests that @add_tests adds in this process, as a GPU's driver does not survive a fork.
 */
int run_suite(const char *name, void (*add_tests)(TCase *tests), int argc, char **argv);

#define TEST_MAIN(name, add_tests)                                                                 \
  int main(int argc, char **argv) {                                                                \
    return run_suite(name, add_tests, argc, argv);                                                 \
  }
