#include "common.h"

hipStream_t new_stream(void) {
  hipStream_t stream;
  assert_ok(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
  return stream;
}

int *new_device_ints(size_t count) {
  void *address;
  assert_ok(hipMalloc(&address, count * sizeof(int)));
  return address;
}

int peek(const int *address) {
  int value;
  g_assert_true(hipsim_hooks_find()->copy_unordered(&value, address, sizeof value));
  return value;
}

/* GLib watches a child from a thread whose locks ThreadSanitizer cannot see. */
__attribute__((visibility("default"))) const char *__tsan_default_suppressions(void) {
  return "race:g_wakeup_free";
}

bool in_doomed_child(const char *pattern) {
  if (g_test_subprocess())
    return true;
  g_test_trap_subprocess(NULL, 0, G_TEST_SUBPROCESS_DEFAULT);
  g_test_trap_assert_failed();
  g_test_trap_assert_stderr_unmatched("*assertion failed*");
  g_test_trap_assert_stderr(pattern);
  return false;
}
