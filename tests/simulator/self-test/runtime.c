/* Memory, streams and events are as strict as promised. Needs HIPSIM_DEVICES=2. */
#include "common.h"

#include <pthread.h>

typedef struct {
  const HipsimHooks *hooks;
  hipStream_t producer, consumer;
  hipEvent_t event;
  int *a, *b; /* one int each, on the device */
  int *pinned;
} Fixture;

static void set_up(Fixture *f, G_GNUC_UNUSED const void *data) {
  *f = (Fixture){.hooks = hipsim_hooks_find(), .producer = new_stream(), .consumer = new_stream()};
  f->a = new_device_ints(1);
  f->b = new_device_ints(1);
  assert_ok(hipEventCreateWithFlags(&f->event, 0));
  assert_ok(hipHostMalloc((void **)&f->pinned, sizeof(int), 0));
}

static void tear_down(Fixture *f, G_GNUC_UNUSED const void *data) {
  assert_ok(hipStreamDestroy(f->producer));
  assert_ok(hipStreamDestroy(f->consumer));
  assert_ok(hipEventDestroy(f->event));
  assert_ok(hipFree(f->a));
  assert_ok(hipFree(f->b));
  assert_ok(hipHostFree(f->pinned));
}

#define TEST(name) static void test_##name(Fixture *f, G_GNUC_UNUSED const void *data)

static void set(int *to, int value, hipStream_t stream) {
  assert_ok(hipMemsetD32Async(to, value, 1, stream));
}

static void copy(int *to, const int *from, hipStream_t stream) {
  assert_ok(hipMemcpyAsync(to, from, sizeof(int), hipMemcpyDefault, stream));
}

TEST(fresh_memory_is_aligned_poison) {
  g_assert_cmpuint((uintptr_t)f->a % 256, ==, 0);
  g_assert_cmpint(peek(f->a), ==, POISON_INT);
  g_assert_cmpint(*f->pinned, ==, POISON_INT);
}

TEST(host_cannot_touch_device_memory) {
  set(f->a, 1, f->producer);
  assert_ok(hipStreamSynchronize(f->producer));
  if (in_doomed_child("*"))
    g_print("%d", *f->a);
}

TEST(missing_wait_reads_stale_data) {
  set(f->a, 1, f->producer);
  copy(f->b, f->a, f->consumer);
  assert_ok(hipStreamSynchronize(f->consumer));
  g_assert_cmpint(peek(f->b), ==, POISON_INT);
}

TEST(wait_runs_only_what_it_covers) {
  set(f->a, 1, f->producer);
  assert_ok(hipEventRecord(f->event, f->producer));
  assert_ok(hipStreamWaitEvent(f->consumer, f->event, 0));
  set(f->a, 2, f->producer);
  assert_ok(hipEventRecord(f->event, f->producer));
  copy(f->b, f->a, f->consumer);
  g_assert_cmpint(peek(f->a), ==, POISON_INT);

  assert_ok(hipStreamSynchronize(f->consumer));
  g_assert_cmpint(peek(f->b), ==, 1);
  g_assert_cmpint(peek(f->a), ==, 1);
  assert_ok(hipEventSynchronize(f->event));
  g_assert_cmpint(peek(f->a), ==, 2);
}

TEST(polling_ends) {
  float elapsed;
  set(f->a, 1, f->producer);
  assert_ok(hipEventRecord(f->event, f->producer));
  g_assert_cmpint(hipEventElapsedTime(&elapsed, f->event, f->event), ==, hipErrorNotReady);
  g_assert_cmpint(hipEventQuery(f->event), ==, hipErrorNotReady);
  while (hipEventQuery(f->event) == hipErrorNotReady)
    g_assert_cmpint(peek(f->a), ==, POISON_INT);
  g_assert_cmpint(peek(f->a), ==, 1);
  assert_ok(hipEventElapsedTime(&elapsed, f->event, f->event));
}

TEST(pinned_copies_are_late_and_pageable_ones_are_not) {
  int pageable = *f->pinned = 1;
  copy(f->a, f->pinned, f->producer);
  copy(f->b, &pageable, f->producer);
  pageable = *f->pinned = 2;
  copy(&pageable, f->b, f->producer);
  g_assert_cmpint(pageable, ==, 1);
  g_assert_cmpint(peek(f->a), ==, 2);

  copy(f->pinned, f->b, f->producer);
  g_assert_cmpint(*f->pinned, ==, 2);
  assert_ok(hipStreamSynchronize(f->producer));
  g_assert_cmpint(*f->pinned, ==, 1);
}

TEST(default_stream_waits_only_for_blocking_streams) {
  hipStream_t blocking;
  assert_ok(hipStreamCreate(&blocking));
  set(f->a, 1, blocking);
  set(f->b, 2, f->producer);
  assert_ok(hipMemcpy(f->pinned, f->a, sizeof(int), hipMemcpyDeviceToHost));
  g_assert_cmpint(*f->pinned, ==, 1);
  g_assert_cmpint(peek(f->b), ==, POISON_INT);
  assert_ok(hipStreamDestroy(blocking));
}

TEST(free_waits_for_the_device) {
  set(f->a, 1, f->producer);
  assert_ok(hipFree(new_device_ints(1)));
  g_assert_cmpint(peek(f->a), ==, 1);
}

TEST(rows_are_copied_by_pitch) {
  const char rows[] = "ab..cd";
  assert_ok(hipMemcpy2DAsync(f->a, 2, rows, 4, 2, 2, hipMemcpyHostToDevice, f->producer));
  copy(f->pinned, f->a, f->producer);
  assert_ok(hipStreamSynchronize(f->producer));
  g_assert_cmpmem(f->pinned, 4, "abcd", 4);
}

TEST(misuse_is_refused) {
  g_assert_cmpint(hipMemcpy(f->a, "12345", 5, hipMemcpyDefault), ==, hipErrorInvalidValue);
  g_assert_cmpint(hipMemcpy(f->a, f->b, 4, hipMemcpyHostToDevice), ==,
                  hipErrorInvalidMemcpyDirection);
  g_assert_cmpint(hipMemsetAsync(f->a, 0, 5, f->producer), ==, hipErrorInvalidValue);
  g_assert_cmpint(hipFree(f->pinned), ==, hipErrorInvalidValue);
  g_assert_cmpint(hipSetDevice(2), ==, hipErrorInvalidDevice);

  assert_ok(hipSetDevice(1));
  hipStream_t other = new_stream();
  assert_ok(hipSetDevice(0));
  g_assert_cmpint(hipEventRecord(f->event, other), ==, hipErrorInvalidHandle);
  assert_ok(hipStreamDestroy(other));
  g_assert_cmpint(hipStreamSynchronize(other), ==, hipErrorInvalidHandle);
}

TEST(calls_are_counted) {
  HipsimCounters before = f->hooks->counters();
  int *more = new_device_ints(3);
  copy(more, f->pinned, f->producer);
  copy(f->a, more, f->producer);
  copy(f->b, more, f->producer);
  assert_ok(hipStreamSynchronize(f->producer));
  HipsimCounters after = f->hooks->counters();

  g_assert_cmpuint(after.device.made - before.device.made, ==, 1);
  g_assert_cmpuint(after.device.live_bytes - before.device.live_bytes, ==, 12);
  g_assert_cmpuint(after.host_to_device.bytes - before.host_to_device.bytes, ==, 4);
  g_assert_cmpuint(after.device_to_device.copies - before.device_to_device.copies, ==, 2);
  g_assert_cmpuint(after.device_to_host.copies, ==, before.device_to_host.copies);
  g_assert_cmpuint(after.host_waits - before.host_waits, ==, 1);
  assert_ok(hipFree(more));
  g_assert_cmpuint(f->hooks->counters().device.live_bytes, ==, before.device.live_bytes);
}

TEST(the_nth_call_fails_once) {
  void *address;
  f->hooks->fail_nth(HIPSIM_ALLOCATION, 2);
  assert_ok(hipFree(new_device_ints(1)));
  g_assert_cmpint(hipMalloc(&address, 1), ==, hipErrorOutOfMemory);
  assert_ok(hipFree(new_device_ints(1)));

  f->hooks->fail_nth(HIPSIM_COPY, 1);
  g_assert_cmpint(hipMemcpy(f->a, f->b, 4, hipMemcpyDefault), !=, hipSuccess);
  copy(f->a, f->b, f->producer);
}

static void *round_trips(void *stream) {
  for (int i = 0; i < 100; i++) {
    int *device = new_device_ints(1);
    int value = -1;
    set(device, i, stream);
    copy(&value, device, stream);
    g_assert_cmpint(value, ==, i);
    assert_ok(hipFree(device));
  }
  return NULL;
}

TEST(threads_share_a_stream) {
  pthread_t threads[4];
  for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
    assert_ok(pthread_create(&threads[i], NULL, round_trips, f->producer));
  for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
    assert_ok(pthread_join(threads[i], NULL));
}

static void test_no_device(void) {
  if (g_test_subprocess()) {
    int count;
    g_assert_cmpint(hipGetDeviceCount(&count), ==, hipErrorNoDevice);
    g_assert_cmpint(count, ==, 0);
    return;
  }
  g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "HIPSIM_DEVICES", "0", TRUE);
  g_test_trap_subprocess_with_envp(NULL, (const char *const *)environment, 0,
                                   G_TEST_SUBPROCESS_DEFAULT);
  g_test_trap_assert_passed();
}

#define ADD(name) g_test_add("/runtime/" #name, Fixture, NULL, set_up, test_##name, tear_down)

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  ADD(fresh_memory_is_aligned_poison);
  ADD(host_cannot_touch_device_memory);
  ADD(missing_wait_reads_stale_data);
  ADD(wait_runs_only_what_it_covers);
  ADD(polling_ends);
  ADD(pinned_copies_are_late_and_pageable_ones_are_not);
  ADD(default_stream_waits_only_for_blocking_streams);
  ADD(free_waits_for_the_device);
  ADD(rows_are_copied_by_pitch);
  ADD(misuse_is_refused);
  ADD(calls_are_counted);
  ADD(the_nth_call_fails_once);
  ADD(threads_share_a_stream);
  g_test_add_func("/runtime/no_device", test_no_device);
  add_kernel_tests();
  return g_test_run();
}
