/* Runs a grid, with a fiber for each thread that has begun and not ended.
 *
 * The order is legal but unkind. Blocks run last to first, each lane runs as far as it can before
 * the next one starts, and each wave runs to a barrier before the next wave moves. So code that
 * lacks a barrier, or that counts on the order of blocks, goes wrong every time.
 *
 * This file is built without sanitizers, which lose track of a function that changes stacks. */
#include "grid.h"
#include "fiber.h"
#include "hipsim.h"

#include <glib.h>
#include <sys/mman.h>

/* A sanitizer writes its report on the stack of the fiber at fault. */
enum { STACK_BYTES = 256 * 1024, GUARD_BYTES = 64 * 1024, CACHE_LINE = 64 };

#define POISON_WORD (0x0101010101010101ULL * HIPSIM_POISON)

typedef enum { READY, AT_EXCHANGE, AT_BARRIER, ENDED } Status;

typedef struct {
  Context *fiber; /* NULL unless begun and not ended */
  HipsimDim index;
  Status status;
  int site;
} Thread;

/* What the lanes of a wave bring to one shuffle. */
typedef struct {
  unsigned long long lanes;
  unsigned long long values[SIM_MAX_LANES];
} Exchange;

static const HipsimKernel *running_kernel;
static Thread threads[SIM_MAX_THREADS];
static Thread *current;
static Context scheduler;

/* `offered` is gathered while the lanes that were released read `met`. */
static unsigned long long offered[SIM_MAX_LANES];
static Exchange met;

static Context fibers[SIM_MAX_THREADS];
static Context *idle_fibers[SIM_MAX_THREADS];
static size_t n_fibers, n_idle_fibers;

static inline void suspend(Status status, int site) {
  current->status = status;
  current->site = site;
  context_switch(current->fiber, &scheduler);
}

static void fiber_main(void) {
  for (;;) {
    running_kernel->entry(NULL);
    suspend(ENDED, 0);
  }
}

static Context *take_fiber(void) {
  if (n_idle_fibers > 0)
    return idle_fibers[--n_idle_fibers];

  char *guard = mmap(NULL, GUARD_BYTES + STACK_BYTES, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (guard == MAP_FAILED || mprotect(guard, GUARD_BYTES, PROT_NONE) != 0)
    g_error("cannot map the stack of a simulated thread");
  /* Stacks that all began at one offset in a page would compete for the same few cache sets. */
  size_t stagger = n_fibers % 64 * CACHE_LINE;
  context_init(&fibers[n_fibers], guard + GUARD_BYTES, STACK_BYTES - stagger, fiber_main);
  return &fibers[n_fibers++];
}

static void barrier(int site) {
  suspend(AT_BARRIER, site);
}

static unsigned long long shuffle(int site, unsigned long long value, int source_lane) {
  offered[running_kernel->state->lane] = value;
  suspend(AT_EXCHANGE, site);
  bool present = source_lane >= 0 && source_lane < SIM_MAX_LANES && met.lanes >> source_lane & 1;
  return present ? met.values[source_lane] : POISON_WORD;
}

static inline void resume(Thread *thread, int lane) {
  if (!thread->fiber)
    thread->fiber = take_fiber();
  current = thread;
  running_kernel->state->thread = thread->index;
  running_kernel->state->lane = lane;
  context_switch(&scheduler, thread->fiber);
  if (thread->status == ENDED) {
    idle_fibers[n_idle_fibers++] = thread->fiber;
    thread->fiber = NULL;
  }
}

static void release_exchange(Thread *wave, int n_lanes, int site) {
  met.lanes = 0;
  for (int lane = 0; lane < n_lanes; lane++) {
    if (wave[lane].status == AT_EXCHANGE && wave[lane].site == site) {
      wave[lane].status = READY;
      met.lanes |= 1ULL << lane;
      met.values[lane] = offered[lane];
    }
  }
}

/* Returns when every lane has ended or is at a barrier. Of lanes that have diverged, those at the
 * earliest exchange in the source go first, so that they catch up with the rest. */
static void run_wave(Thread *wave, int n_lanes) {
  for (;;) {
    int earliest = G_MAXINT;
    for (int lane = 0; lane < n_lanes; lane++) {
      if (wave[lane].status == READY)
        resume(&wave[lane], lane);
      if (wave[lane].status == AT_EXCHANGE)
        earliest = MIN(earliest, wave[lane].site);
    }
    if (earliest == G_MAXINT)
      return;
    release_exchange(wave, n_lanes, earliest);
  }
}

static bool run_block(int n_threads, int lanes) {
  /* Volatile, or the loop becomes a memset() that AddressSanitizer stops at the red zones. */
  for (volatile unsigned long long *word = running_kernel->shared_start;
       word < running_kernel->shared_end; word++)
    *word = POISON_WORD;
  for (int i = 0; i < n_threads; i++)
    threads[i].status = READY;

  const Thread *waiter;
  do {
    for (int first = 0; first < n_threads; first += lanes)
      run_wave(&threads[first], MIN(lanes, n_threads - first));

    waiter = NULL;
    for (int i = 0; i < n_threads; i++) {
      if (threads[i].status != AT_BARRIER)
        continue;
      if (waiter && waiter->site != threads[i].site)
        return false;
      waiter = &threads[i];
      threads[i].status = READY;
    }
  } while (waiter);
  return true;
}

static guint64 volume(HipsimDim size) {
  return (guint64)size.x * size.y * size.z;
}

static HipsimDim position(guint64 index, HipsimDim size) {
  return (HipsimDim){index % size.x, index / size.x % size.y, index / size.x / size.y};
}

bool sim_grid_run(const HipsimKernel *kernel, HipsimDim grid, HipsimDim block, int lanes) {
  running_kernel = kernel;
  *kernel->state = (HipsimState){
      .block_size = block,
      .grid_size = grid,
      .lanes = lanes,
      .barrier = barrier,
      .shuffle = shuffle,
  };
  int n_threads = (int)volume(block);
  for (int i = 0; i < n_threads; i++)
    threads[i].index = position(i, block);

  for (guint64 i = volume(grid); i-- > 0;) {
    kernel->state->block = position(i, grid);
    if (!run_block(n_threads, lanes))
      return false;
  }
  return true;
}
