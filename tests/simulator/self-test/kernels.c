/* The compiler, the kernel language, and what a faulty kernel comes to. */
#include "common.h"

enum { THREADS = 128 };

typedef struct {
  int *out;
} Args;

static const char args_header[] =
    "typedef struct { int *out; } Args;\n"
    "#define KERNEL(name) __global__ void __launch_bounds__((THREADS)) name(const Args args)\n"
    "#define CHECK(claim) if (!(claim)) args.out[0] = __LINE__\n";

/* The code object, or NULL and the log. */
static char *compile(const char *source, char **log) {
  const char *headers[] = {args_header};
  const char *names[] = {"folder/args.h"};
  const char *options[] = {"--offload-arch=gfx1100", "-O3", "-DTHREADS=128"};
  g_autofree char *text = g_strconcat("#include \"folder/args.h\"\n", source, NULL);
  hiprtcProgram program;
  assert_ok(hiprtcCreateProgram(&program, text, "test.hip", 1, headers, names));

  char *code = NULL;
  size_t size;
  if (hiprtcCompileProgram(program, G_N_ELEMENTS(options), options) == HIPRTC_SUCCESS) {
    assert_ok(hiprtcGetCodeSize(program, &size));
    code = g_malloc(size);
    assert_ok(hiprtcGetCode(program, code));
  }
  assert_ok(hiprtcGetProgramLogSize(program, &size));
  *log = g_malloc0(size + 1);
  assert_ok(hiprtcGetProgramLog(program, *log));
  assert_ok(hiprtcDestroyProgram(&program));
  return code;
}

static hipModule_t load(const char *source) {
  g_autofree char *log = NULL;
  g_autofree char *code = compile(source, &log);
  g_assert_cmpstr(log, ==, "");
  hipModule_t module;
  assert_ok(hipModuleLoadData(&module, code));
  return module;
}

static hipError_t launch(hipModule_t module, const char *name, unsigned grid_y, unsigned threads,
                         int *out) {
  hipFunction_t function;
  Args args = {out};
  void *parameters[] = {&args};
  hipError_t error = hipModuleGetFunction(&function, module, name);
  return error ? error
               : hipModuleLaunchKernel(function, 1, grid_y, 1, threads, 1, 1, 0, NULL, parameters,
                                       NULL);
}

/* Runs two blocks with a single int, at first 0, as `args.out`, and returns that. */
static int run(const char *body) {
  g_autofree char *source = g_strdup_printf("KERNEL(test) {\n%s\n}", body);
  hipModule_t module = load(source);
  int *out = new_device_ints(1);
  assert_ok(hipMemsetAsync(out, 0, sizeof *out, NULL));
  assert_ok(launch(module, "test", 2, THREADS, out));
  assert_ok(hipDeviceSynchronize());
  int result = peek(out);
  assert_ok(hipFree(out));
  assert_ok(hipModuleUnload(module));
  return result;
}

typedef struct {
  const char *name;
  int result;
  const char *body;
} Case;

/* A CHECK that fails gives its line as the result. */
static const Case cases[] = {
    {"every_thread_runs_once", 255 * 256 / 2,
     "atomicAdd(args.out, (gridDim.y - 1 - blockIdx.y) * blockDim.x + threadIdx.x);"},
    {"barrier_orders_shared_memory", 0,
     "__shared__ unsigned cells[THREADS];\n"
     "cells[threadIdx.x] = threadIdx.x + blockIdx.y;\n"
     "__syncthreads();\n"
     "CHECK(cells[THREADS - 1 - threadIdx.x] == THREADS - 1 - threadIdx.x + blockIdx.y);"},
    {"missing_barrier_reads_poison_in_every_block", 2,
     "__shared__ int cells[THREADS];\n"
     "cells[threadIdx.x] = 1;\n"
     "if (threadIdx.x == 0) atomicAdd(args.out, cells[THREADS - 1] == 0x7b7b7b7b);"},
    {"shuffles", 0,
     "int lane = threadIdx.x % warpSize;\n"
     "float sum = lane;\n"
     "for (int mask = warpSize / 2; mask; mask /= 2) sum += __shfl_xor(sum, mask);\n"
     "CHECK(sum == warpSize * (warpSize - 1) / 2);\n"
     "CHECK(__shfl_xor((unsigned long long)lane << 40, 17) == (lane ^ 17ULL) << 40);"},
    {"diverged_lanes_meet_again", 0,
     "int lane = threadIdx.x % warpSize;\n"
     "if (lane < 4) {\n"
     "  CHECK(__shfl_xor(lane, 3) == (lane ^ 3));\n"
     "  CHECK(__shfl_xor(lane, 4) == 0x7b7b7b7b);\n"
     "}\n"
     "CHECK(__shfl_xor(lane, 4) == (lane ^ 4));"},
    {"atomics", 0,
     "unsigned cell = 5;\n"
     "CHECK(atomicInc(&cell, 6) == 5 && atomicInc(&cell, 6) == 6 && cell == 0);"},
    {"arithmetic", 0,
     "volatile float half = 0.5f, nan = __uint_as_float(0x7fc00000);\n"
     "CHECK(rintf(half + 2) == 2 && floor(-half) == -1 && fmaf(half, 4, 1) == 3);\n"
     "CHECK(fminf(half, nan) == half && fmaxf(nan, half) == half && fabsf(-half) == half);\n"
     "CHECK((float)(_Float16)(half + 2048) == 2048 && __float_as_uint(half) == 0x3f000000);\n"
     "CHECK(__popcll(7ULL << 40) == 3);"},
};

static void test_case(const void *data) {
  const Case *test = data;
  g_assert_cmpint(run(test->body), ==, test->result);
}

typedef struct {
  const char *name;
  const char *message;
  const char *body;
} Fault;

static const Fault faults[] = {
    {"write_just_past_the_end", "*", "args.out[1] = 0;"},
    {"write_just_before_the_start", "*", "args.out[-1] = 0;"},
    {"read_past_the_alignment", "*", "args.out[0] = args.out[64];"},
    {"misaligned_access", "*", "args.out[0] = *(short *)((char *)args.out + 1);"},
    {"divergent_barrier", "*different barriers*",
     "if (threadIdx.x < 64) __syncthreads(); else __syncthreads();"},
#ifdef __SANITIZE_ADDRESS__
    {"read_just_past_the_end", "*AddressSanitizer*", "args.out[0] = ((char *)args.out)[4];"},
    {"write_past_shared_memory", "*",
     "__shared__ int cells[THREADS - 1]; int *volatile at = cells; at[threadIdx.x] = 1;"},
#endif
};

static void test_fault(const void *data) {
  const Fault *fault = data;
  if (in_doomed_child(fault->message))
    run(fault->body);
}

static void test_lanes_follow_the_environment(void) {
  bool wide = g_strcmp0(g_getenv("HIPSIM_LANES"), "64") == 0;
  hipDeviceProp_t properties;
  assert_ok(hipGetDevicePropertiesR0600(&properties, 0));
  g_assert_true(g_str_has_prefix(properties.gcnArchName, wide ? "gfx942" : "gfx1100"));
  g_assert_cmpint(run("args.out[0] = warpSize;"), ==, wide ? 64 : 32);
}

static void test_launches(void) {
  hipModule_t module = load("KERNEL(one) { *args.out = 1; } KERNEL(two) { *args.out *= 2; }");
  int *pinned;
  assert_ok(hipHostMalloc((void **)&pinned, sizeof *pinned, 0));
  uint64_t launches = hipsim_hooks_find()->counters().launches;

  g_assert_cmpint(launch(module, "three", 1, 1, pinned), ==, hipErrorNotFound);
  g_assert_cmpint(launch(module, "one", 1, THREADS + 1, pinned), ==, hipErrorInvalidConfiguration);
  g_assert_cmpint(launch(module, "one", 0, 1, pinned), ==, hipErrorInvalidConfiguration);
  g_assert_cmpint(launch(module, "one", 65536, 1, pinned), ==, hipErrorInvalidConfiguration);
  assert_ok(hipSetDevice(1));
  g_assert_cmpint(launch(module, "one", 1, 1, pinned), ==, hipErrorInvalidDevice);
  assert_ok(hipSetDevice(0));
  hipsim_hooks_find()->fail_nth(HIPSIM_LAUNCH, 1);
  g_assert_cmpint(launch(module, "one", 1, 1, pinned), ==, hipErrorLaunchFailure);

  assert_ok(launch(module, "one", 1, 1, pinned));
  assert_ok(launch(module, "two", 1, 1, pinned));
  g_assert_cmpint(*pinned, ==, POISON_INT);
  assert_ok(hipStreamSynchronize(NULL));
  g_assert_cmpint(*pinned, ==, 2);
  g_assert_cmpuint(hipsim_hooks_find()->counters().launches - launches, ==, 2);
  assert_ok(hipHostFree(pinned));
  assert_ok(hipModuleUnload(module));
}

static void assert_refused(const char *source, const char *pattern) {
  g_autofree char *log = NULL;
  g_autofree char *code = compile(source, &log);
  g_assert_null(code);
  if (!g_pattern_match_simple(pattern, log))
    g_test_fail_printf("the log does not match %s: %s", pattern, log);
}

static void test_refused_code(void) {
  assert_refused("__global__ void\n__launch_bounds__(1)\nk(const Args args) {\nunknown(); }",
                 "*test.hip:5:*unknown*");
  assert_refused("#include <stdint.h>", "*stdint.h*");
  assert_refused("__global__ void k(int a, int b) {}", "*only kernels of the form*");
  hipsim_hooks_find()->fail_nth(HIPSIM_COMPILATION, 1);
  assert_refused("KERNEL(k) {}", "*made this compilation fail*");

  hipModule_t module;
  g_assert_cmpint(hipModuleLoadData(&module, "something else"), ==, hipErrorInvalidImage);
}

void add_kernel_tests(void) {
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autofree char *path = g_strconcat("/kernel/", cases[i].name, NULL);
    g_test_add_data_func(path, &cases[i], test_case);
  }
  for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
    g_autofree char *path = g_strconcat("/kernel/fatal/", faults[i].name, NULL);
    g_test_add_data_func(path, &faults[i], test_fault);
  }
  g_test_add_func("/kernel/lanes_follow_the_environment", test_lanes_follow_the_environment);
  g_test_add_func("/kernel/launches", test_launches);
  g_test_add_func("/kernel/refused_code", test_refused_code);
}
