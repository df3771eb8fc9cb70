// Runs a grid on one host thread. A CUDA thread needs a fiber of its own only once it waits, so a
// kernel that never synchronizes runs on one stack with no switch.
//
// The order is the one that shows missing barriers best: a warp runs as far as it can before the
// next one starts, and odd blocks take their warps and lanes backwards.
#include <link.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "include/scheduler.h"

namespace emulator {

dim3 threadIdx, blockIdx, blockDim, gridDim;
int lane;

namespace {

constexpr int MAX_THREADS = 1024, WARP = 32, POISON = 0x7f;
constexpr size_t STACK_BYTES = 256 << 10, GUARD_BYTES = 64 << 10;

struct Fiber { jmp_buf top; };

struct Thread {
  dim3 index;
  Fiber* fiber;  // Null until it starts.
  jmp_buf resume;
  unsigned mask;
  unsigned long long value;
  int line;
};

// Sets of lanes.
struct Warp { unsigned present, ready, at_warp, at_block; };

Fiber fibers[MAX_THREADS], *idle[MAX_THREADS];
int fiber_count, idle_count;
Thread threads[MAX_THREADS], *current;
Warp warps[MAX_THREADS / WARP], *warp;
int thread_count, warp_count, warps_done;
bool backwards;
unsigned long long next_block;
Meeting meeting;
jmp_buf host;
char failure[200];

void (*body)(void**);
void** arguments;
char* shared;
size_t shared_bytes;

[[noreturn]] void fail(const char* format, int first, int second) {
  const int used = snprintf(failure, sizeof failure, "in block (%u, %u, %u), ", blockIdx.x, blockIdx.y, blockIdx.z);
  snprintf(failure + used, sizeof failure - used, format, first, second);
  _longjmp(host, 1);
}

Thread* lanes() { return threads + (warp - warps) * WARP; }

void begin_block() {
  const unsigned long long plane = 1ull * gridDim.x * gridDim.y;
  if (next_block == plane * gridDim.z) _longjmp(host, 1);
  blockIdx = {unsigned(next_block % gridDim.x), unsigned(next_block % plane / gridDim.x), unsigned(next_block / plane)};
  backwards = next_block++ % 2;
  memset(shared, POISON, shared_bytes);
  for (int at = 0; at < warp_count; ++at) warps[at] = {warps[at].present, warps[at].present, 0, 0};
}

// Lanes that have returned are not waited for, here or at a block's barrier.
void release_lanes() {
  const unsigned alive = warp->at_warp | warp->at_block;
  for (unsigned left = warp->at_warp; left; left &= left - 1) {
    const unsigned mask = lanes()[__builtin_ctz(left)].mask, group = mask & alive;
    bool complete = !(group & warp->at_block);
    meeting.nonzero = 0;
    for (int at = 0; at < WARP && complete; ++at) {
      const bool joins = group >> at & 1;
      complete = !joins || lanes()[at].mask == mask;
      meeting.values[at] = joins ? lanes()[at].value : 0x0101010101010101ull * POISON;
      meeting.nonzero |= unsigned(joins && lanes()[at].value) << at;
    }
    if (!complete) continue;
    warp->ready = group;
    warp->at_warp &= ~group;
    return;
  }
  fail("lanes 0x%08x of warp %d wait for lanes that never arrive", warp->at_warp, int(warp - warps));
}

bool release_block() {
  int line = 0;
  for (int at = 0; at < warp_count; ++at) {
    for (unsigned left = warps[at].at_block; left; left &= left - 1) {
      const int own = threads[at * WARP + __builtin_ctz(left)].line;
      if (line && own != line) fail("threads wait at different barriers, on lines %d and %d", line, own);
      line = own;
    }
    warps[at].ready = warps[at].at_block;
    warps[at].at_block = 0;
  }
  return line != 0;
}

// Makes the next thread current, or returns to the host if there is none.
void advance() {
  while (!warp->ready) {
    if (warp->at_warp) {
      release_lanes();
      break;
    }
    if (++warps_done == warp_count) {
      if (!release_block()) begin_block();
      warps_done = 0;
    }
    warp = warps + (backwards ? warp_count - 1 - warps_done : warps_done);
  }
  lane = backwards ? WARP - 1 - __builtin_clz(warp->ready) : __builtin_ctz(warp->ready);
  warp->ready &= ~(1u << lane);
  current = lanes() + lane;
  threadIdx = current->index;
}

[[noreturn]] void run_threads() {
  Fiber* volatile self = current->fiber;
  _setjmp(self->top);
  do {
    current->fiber = self;
    body(arguments);
    current->fiber = nullptr;
    advance();
  } while (!current->fiber);
  idle[idle_count++] = self;
  _longjmp(current->resume, 1);
}

// makecontext only starts a fiber. swapcontext would make a system call for every switch.
[[noreturn]] void enter_current() {
  if (current->fiber) _longjmp(current->resume, 1);
  if (idle_count) _longjmp(idle[--idle_count]->top, 1);
  void* memory = mmap(nullptr, GUARD_BYTES + STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) fail("there is no memory for stack %d of %d", fiber_count + 1, thread_count);
  mprotect(memory, GUARD_BYTES, PROT_NONE);
  static ucontext_t context;
  getcontext(&context);
  context.uc_stack.ss_sp = static_cast<char*>(memory) + GUARD_BYTES;
  // Stacks that all end at the same offset in a page would compete for the same cache sets.
  context.uc_stack.ss_size = STACK_BYTES - fiber_count % 64 * 576;
  makecontext(&context, run_threads, 0);
  current->fiber = fibers + fiber_count++;
  setcontext(&context);
  __builtin_trap();
}

void wait() {
  if (_setjmp(current->resume)) return;
  advance();
  enter_current();
}

// __shared__ is thread_local, so a library's shared memory is the thread-local segment around its anchor.
int find_shared(dl_phdr_info* library, size_t, void* anchor) {
  char* data = static_cast<char*>(library->dlpi_tls_data);
  for (int at = 0; data && at < library->dlpi_phnum; ++at) {
    const auto& segment = library->dlpi_phdr[at];
    if (segment.p_type != PT_TLS || anchor < data || anchor >= data + segment.p_memsz) continue;
    shared = data;
    shared_bytes = segment.p_memsz;
    return 1;
  }
  return 0;
}

}  // namespace

void meet_block(int line) {
  current->line = line;
  warp->at_block |= 1u << lane;
  wait();
}

const Meeting& meet_warp(unsigned mask, unsigned long long value) {
  if (!(mask >> lane & 1)) fail("lane %d is not in its own mask 0x%08x", lane, mask);
  current->mask = mask;
  current->value = value;
  warp->at_warp |= 1u << lane;
  wait();
  return meeting;
}

// Returns what went wrong, or an empty string.
extern "C" const char* opconform_run_grid(void (*kernel)(void**), void** parameters, void* anchor, dim3* shape) {
  body = kernel;
  arguments = parameters;
  gridDim = shape[0];
  blockDim = shape[1];
  dl_iterate_phdr(find_shared, anchor);
  thread_count = blockDim.x * blockDim.y * blockDim.z;
  warp_count = (thread_count + WARP - 1) / WARP;
  memset(warps, 0, sizeof warps);
  for (int at = 0; at < thread_count; ++at) {
    threads[at].index = {at % blockDim.x, at / blockDim.x % blockDim.y, at / blockDim.x / blockDim.y};
    threads[at].fiber = nullptr;
    warps[at / WARP].present |= 1u << at % WARP;
  }
  for (idle_count = 0; idle_count < fiber_count; ++idle_count) idle[idle_count] = fibers + idle_count;
  failure[0] = 0;
  next_block = warps_done = 0;
  warp = warps;
  if (!_setjmp(host)) {
    begin_block();
    advance();
    enter_current();
  }
  return failure;
}

}  // namespace emulator
