// Runs a launch on one thread, with a coroutine for each of the GPU's.
//
// Threadgroups run one after the other. The lanes of a SIMD-group run in lockstep, a basic block at
// a time: of those that have parted, the ones at the earliest block go first, so they meet again
// where their paths do. A SIMD-group runs far ahead of the next, so a missing barrier shows.

// The checked longjmp refuses to change stacks.
#undef _FORTIFY_SOURCE
#include "threads.h"

#include <setjmp.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/mman.h>
#include <time.h>
#include <ucontext.h>
#include <xmmintrin.h>

enum { MOST_THREADS = 1024, STACK_BYTES = 1 << 20, STEPS_PER_TURN = 2000 };
enum { FLUSH_SUBNORMALS = 0x8040, HUNG_AFTER_SECONDS = 15 };

// As in pipeline.rs.
struct launch {
    uint32_t threadgroups[3], threads[3];
    void *buffers[31];
    struct { uint8_t *start; size_t length; } threadgroup_memory[31];
};

static struct thread {
    jmp_buf context;
    enum { NEW, RUNNING, AT_BARRIER, RETURNED } state;
    uint32_t place, offer;
} threads[MOST_THREADS], *self;

static const struct launch *launch;
static uint32_t threadgroup[3], thread_count;
static struct meeting meeting;
static jmp_buf scheduler, caller;
static const char *problem;
static char *stacks;

// module.rs adds the first to the kernel, and moves its threadgroup variables to this section.
void harness_start(void);
extern uint8_t __start_threadgroup[] __attribute__((weak, visibility("hidden")));
extern uint8_t __stop_threadgroup[] __attribute__((weak, visibility("hidden")));

_Noreturn void fail(const char *text) {
    problem = text;
    _longjmp(caller, 1);
}

static void yield(void) {
    if (!_setjmp(self->context)) _longjmp(scheduler, 1);
}

static unsigned own_index(void) { return self - threads; }

unsigned own_lane(void) { return own_index() % LANES; }

const struct meeting *meet(uint32_t value) {
    self->offer = value;
    yield();
    return &meeting;
}

void wait_for_threadgroup(void) {
    self->state = AT_BARRIER;
    yield();
}

// Each basic block starts with this. A lane that comes round a loop waits behind the loop's last
// block for the others.
void harness_block(uint32_t place, uint32_t loop_end) {
    self->place = place <= self->place ? loop_end : place;
    yield();
    self->place = place;
}

static void thread_main(void) {
    harness_start();
    self->state = RETURNED;
    _longjmp(scheduler, 1);
}

static void resume(struct thread *thread) {
    static ucontext_t start;
    self = thread;
    if (_setjmp(scheduler)) return;
    if (self->state == RUNNING) _longjmp(self->context, 1);
    self->state = RUNNING;
    getcontext(&start);
    start.uc_stack.ss_sp = stacks + (size_t)own_index() * STACK_BYTES;
    start.uc_stack.ss_size = STACK_BYTES;
    makecontext(&start, thread_main, 0);
    setcontext(&start);
}

// Gives whether any lane could run.
static bool step(struct thread *lanes, unsigned count) {
    uint32_t earliest = UINT32_MAX;
    meeting.lanes = 0;
    for (unsigned lane = 0; lane < count; lane++) {
        if (lanes[lane].state > RUNNING || lanes[lane].place > earliest) continue;
        if (lanes[lane].place < earliest) meeting.lanes = 0;
        earliest = lanes[lane].place;
        meeting.lanes |= 1u << lane;
        meeting.values[lane] = lanes[lane].offer;
    }
    for (unsigned lane = 0; lane < count; lane++)
        if (meeting.lanes >> lane & 1) resume(&lanes[lane]);
    return meeting.lanes != 0;
}

// Gives whether any thread was waiting.
static bool pass_barrier(void) {
    struct thread *first = NULL;
    for (struct thread *thread = threads; thread < threads + thread_count; thread++) {
        if (thread->state != AT_BARRIER) continue;
        if (!first) first = thread;
        if (thread->place != first->place) fail("threads wait at different barriers");
        thread->state = RUNNING;
    }
    return first != NULL;
}

static void spoil(uint8_t *start, size_t length) {
    for (size_t at = 0; at < length; at++) start[at] = (uint8_t)(JUNK >> at % 4 * 8);
}

size_t harness_static_threadgroup_bytes(void) { return __stop_threadgroup - __start_threadgroup; }

static time_t seconds_used(void) {
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return used.tv_sec;
}

static void run_threadgroup(void) {
    const time_t start = seconds_used();
    spoil(__start_threadgroup, harness_static_threadgroup_bytes());
    for (unsigned index = 0; index < 31; index++)
        spoil(launch->threadgroup_memory[index].start, launch->threadgroup_memory[index].length);
    for (unsigned index = 0; index < thread_count; index++)
        threads[index].state = NEW, threads[index].place = 0;
    bool has_run;
    do {
        if (seconds_used() - start > HUNG_AFTER_SECONDS) fail("a threadgroup does not end");
        has_run = false;
        for (unsigned first = 0; first < thread_count; first += LANES) {
            unsigned count = thread_count - first < LANES ? thread_count - first : LANES;
            for (int steps = 0; steps < STEPS_PER_TURN && step(threads + first, count); steps++)
                has_run = true;
        }
    } while (has_run || pass_barrier());
}

// Gives the problem that ended the launch, or null.
const char *harness_run(const struct launch *given) {
    launch = given, problem = NULL;
    thread_count = launch->threads[0] * launch->threads[1] * launch->threads[2];
    const size_t bytes = (size_t)thread_count * STACK_BYTES;
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    stacks = mmap(NULL, bytes, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (stacks == MAP_FAILED) return "there is no room for the stacks";
    const unsigned rounding = _mm_getcsr();
    _mm_setcsr(rounding | FLUSH_SUBNORMALS);
    if (!_setjmp(caller))
        for (threadgroup[2] = 0; threadgroup[2] < launch->threadgroups[2]; threadgroup[2]++)
            for (threadgroup[1] = 0; threadgroup[1] < launch->threadgroups[1]; threadgroup[1]++)
                for (threadgroup[0] = 0; threadgroup[0] < launch->threadgroups[0]; threadgroup[0]++)
                    run_threadgroup();
    _mm_setcsr(rounding);
    munmap(stacks, bytes);
    return problem;
}

// The kernel's arguments.

void *harness_buffer(uint32_t index) { return launch->buffers[index]; }

void *harness_threadgroup_memory(uint32_t index) { return launch->threadgroup_memory[index].start; }

static uint32_t position(uint32_t axis) {
    unsigned index = own_index();
    for (uint32_t lower = 0; lower < axis; lower++) index /= launch->threads[lower];
    return index % launch->threads[axis];
}

#define INPUT(name, value) uint32_t harness_##name(uint32_t axis) { return value; }
INPUT(thread_position_in_threadgroup, position(axis))
INPUT(thread_position_in_grid, threadgroup[axis] * launch->threads[axis] + position(axis))
INPUT(threadgroup_position_in_grid, threadgroup[axis])
INPUT(threads_per_threadgroup, launch->threads[axis])
INPUT(threads_per_grid, launch->threadgroups[axis] * launch->threads[axis])
INPUT(threadgroups_per_grid, launch->threadgroups[axis])
INPUT(threads_per_simdgroup, LANES)
INPUT(thread_index_in_simdgroup, own_lane())
INPUT(simdgroup_index_in_threadgroup, own_index() / LANES)
INPUT(simdgroups_per_threadgroup, (thread_count + LANES - 1) / LANES)
