/* The threads of one block, as fibers on their stream's thread. Each runs until it has to wait. */
#include "base/alloc.h"
#include "device/sim/internal.h"
#include "os/pages.h"

#include <ucontext.h>

enum { STACK_BYTES = 1 << 16 };

typedef struct {
    int expected, arrived;
    unsigned round;
} barrier;

typedef struct {
    ucontext_t context;
    bool finished;
    uint32_t shuffle_value;
} fiber;

typedef struct {
    ucontext_t scheduler;
    fiber fibers[SIM_MAX_THREADS];
    char *stacks;
    int started; /* fibers that exist; they run one block after another */

    const stk_kernel *kernel;
    const void *job;
    int64_t index;
    int current; /* -1 outside of the fibers */
    bool made_progress, abandoned;
    barrier whole, warps[SIM_MAX_THREADS / STK_WARP];
} block;

static _Thread_local block *running;

static void yield(block *b)
{
    swapcontext(&b->fibers[b->current].context, &b->scheduler);
}

static void release_if_complete(block *b, barrier *at)
{
    b->made_progress = true;
    if (at->arrived == at->expected) {
        at->arrived = 0;
        at->round++;
    }
}

static void wait_at_barrier(block *b, barrier *at)
{
    const unsigned round = at->round;

    at->arrived++;
    release_if_complete(b, at);
    while (at->round == round)
        yield(b);
}

static block *current_block(void)
{
    if (!running || running->current < 0)
        sim_fault();
    return running;
}

void stk_sync_block(void)
{
    block *b = current_block();
    wait_at_barrier(b, &b->whole);
}

uint32_t stk_warp_shuffle(uint32_t bits, int lane)
{
    block *b = current_block();
    const int warp = b->current / STK_WARP;

    b->fibers[b->current].shuffle_value = bits;
    wait_at_barrier(b, &b->warps[warp]);
    bits = b->fibers[warp * STK_WARP + (lane & (STK_WARP - 1))].shuffle_value;
    wait_at_barrier(b, &b->warps[warp]);
    return bits;
}

/* A thread that has ended still counts at barriers, because on hardware it goes on to the one
 * between blocks. So a kernel that leaves early by some threads only is caught. */
static void fiber_main(void)
{
    for (block *b = running;; yield(b)) {
        b->kernel->on_host(b->job, b->index, b->current, b->current + 1);
        b->fibers[b->current].finished = b->made_progress = true;
    }
}

void sim_abandon_block(void)
{
    if (running && running->current >= 0) {
        running->abandoned = true;
        yield(running);
    }
}

void sim_free_fibers(void)
{
    if (running && running->stacks)
        stk_unmap_pages(running->stacks, (size_t)SIM_MAX_THREADS * STACK_BYTES);
    stk_free(running);
    running = NULL;
}

static void start_fiber(block *b, int index)
{
    ucontext_t *context = &b->fibers[index].context;

    getcontext(context);
    context->uc_stack =
        (stack_t){.ss_sp = b->stacks + (size_t)index * STACK_BYTES, .ss_size = STACK_BYTES};
    makecontext(context, fiber_main, 0);
}

static block *prepare(int threads)
{
    if (!running && (running = stk_calloc(1, sizeof *running)))
        running->stacks = stk_map_pages((size_t)SIM_MAX_THREADS * STACK_BYTES, STK_PAGES_SPARSE);
    if (!running || !running->stacks)
        return NULL;
    for (; running->started < threads; running->started++)
        start_fiber(running, running->started);
    running->whole = (barrier){.expected = threads};
    for (int i = 0; i < threads; i++) {
        running->fibers[i].finished = false;
        running->warps[i / STK_WARP] = (barrier){.expected = STK_WARP};
    }
    return running;
}

/* Threads run forwards in even blocks and backwards in odd ones, so that a missing
 * barrier shows whichever way the data goes. Gives how many have yet to finish. */
static int run_round(block *b)
{
    const int threads = b->kernel->threads;
    int left = 0;

    for (int turn = 0; turn < threads && !b->abandoned; turn++) {
        const int thread = b->index % 2 ? threads - 1 - turn : turn;
        if (b->fibers[thread].finished)
            continue;
        b->current = thread;
        swapcontext(&b->scheduler, &b->fibers[thread].context);
        left += !b->fibers[thread].finished;
    }
    b->current = -1;
    return left;
}

bool sim_run_fibers(const stk_kernel *kernel, const void *job, int64_t index)
{
    block *b = prepare(kernel->threads);

    if (b) {
        b->kernel = kernel;
        b->job = job;
        b->index = index;
        do {
            b->made_progress = false;
            if (run_round(b) == 0 && !b->abandoned)
                return true;
        } while (b->made_progress && !b->abandoned);
    }
    sim_free_fibers();
    return false;
}
