/* Tells the readers which runs of samples are coming, has the I/O stage
 * fetch them, and says when they are done with. */
#include "loader/loader.h"

#include <string.h>

/* One window ahead keeps the workers busy, unless windows are so small that they last no time. */
enum { MAX_WINDOWS_AHEAD = 3, ENOUGH_BYTES_AHEAD = 16 << 20 };

struct stk_announced_window {
    stk_announced_window *next;
    stk_position end;
    double bytes;
    bool is_prefetched;
    int count;
    stk_slice slices[];
};

static bool is_before(stk_position a, stk_position b)
{
    return a.epoch != b.epoch ? a.epoch < b.epoch : a.place < b.place;
}

/* The slices are in the terms of the reader that gave the blocks. */
static bool takes_advice(const stk_loader *loader, const stk_plan_node *node)
{
    const stk_op *op = node->instance.call->op;
    const stk_block_source *source = &loader->readers.blocks;

    return node->live && op->advise &&
           (node->instance.state == source->state || (!op->stored_index && !source->stored_index));
}

/* Another reader's blocks may end elsewhere. */
static void advise_node(const stk_loader *loader, const stk_instance *node, stk_advice advice,
                        stk_slice slice)
{
    const stk_op *op = node->call->op;

    for (int64_t begin = slice.begin, end = 0; begin < slice.end; begin = end) {
        const int64_t block_end = op->block_end(node->state, begin);
        end = STK_CLAMP(block_end, begin + 1, slice.end);
        if (advice == STK_PREFETCH)
            stk_executor_prefetch(loader->pipeline->executor, node, begin, end);
        else
            op->advise(node->state, advice, begin, end);
    }
}

static void advise(const stk_loader *loader, const stk_announced_window *window, stk_advice advice)
{
    const stk_plan *plan = loader->pipeline->plan;

    for (const stk_plan_node *node = plan->nodes; node < plan->nodes + plan->node_count; node++)
        for (int i = 0; i < window->count && takes_advice(loader, node); i++)
            advise_node(loader, &node->instance, advice, window->slices[i]);
}

/* Ranks that read in order take turns. A reader that knew no better would fetch all their batches.
 */
static bool takes_turns(const stk_loader *loader)
{
    const stk_reader_info *reader = &loader->readers.block_info;

    return !loader->order.shuffles && loader->order.world_size > 1 && reader->needs_blocks &&
           reader->seek_interval > 0 && !stk_has_sampler(&loader->options);
}

/* The rank's next batch, as a window. */
static bool next_turn(const stk_order *order, stk_position *at, stk_block_window *window)
{
    const int64_t length = stk_epoch_length(order);

    window->begin = at->place + (int64_t)order->rank * order->batch_size;
    window->end = STK_MIN(window->begin + order->batch_size, length);
    window->count = 1;
    window->slices[0] = (stk_slice){window->begin, window->end};
    at->place += (int64_t)order->batch_size * order->world_size;
    return window->begin < window->end;
}

static bool find_next(stk_loader *loader, stk_position *at, stk_block_window *window)
{
    bool (*const next)(const stk_order *, stk_position *, stk_block_window *) =
        loader->order.blocks ? stk_next_window : next_turn;

    if (next(&loader->order, at, window))
        return true;
    *at = (stk_position){at->epoch + 1, 0};
    return stk_reads_across_epochs(loader) && next(&loader->order, at, window);
}

/* Leaves `*link` NULL if there is none. */
static stk_status announce(stk_loader *loader, stk_position after, stk_announced_window **link)
{
    stk_block_window window;

    if (!find_next(loader, &after, &window))
        return STK_OK;
    const size_t bytes = (size_t)window.count * sizeof(stk_slice);
    if (!(*link = stk_calloc(1, sizeof **link + bytes)))
        return STK_ERROR_MEMORY;
    (*link)->end = after;
    (*link)->bytes = (double)(window.end - window.begin) * (double)loader->readers.sample_bytes;
    (*link)->count = window.count;
    memcpy((*link)->slices, window.slices, bytes);
    advise(loader, *link, STK_WILL_READ);
    return STK_OK;
}

static void withdraw_first(stk_loader *loader)
{
    stk_announced_window *window = loader->announced;

    loader->announced = window->next;
    advise(loader, window, STK_HAVE_READ);
    stk_free(window);
}

/* The windows of all planned steps, and those that are to be fetched ahead. */
static stk_status announce_ahead(stk_loader *loader, int *wanted)
{
    const double room = (double)loader->pipeline->plan->options.read_ahead_bytes;
    stk_announced_window **link = &loader->announced;
    stk_position at = loader->consumed;
    double bytes = 0; /* after the first window */

    for (int ahead = 0;; ahead++, link = &(*link)->next) {
        const bool is_wanted = ahead <= MAX_WINDOWS_AHEAD && bytes < ENOUGH_BYTES_AHEAD;
        if (!*link && (is_wanted || is_before(at, loader->planned)))
            STK_TRY(announce(loader, at, link));
        if (!*link)
            return STK_OK;
        at = (*link)->end;
        bytes += ahead > 0 ? (*link)->bytes : 0;
        *wanted += is_wanted && bytes <= room;
    }
}

stk_status stk_advise_readers(stk_loader *loader)
{
    int wanted = 0;

    if (!loader->order.blocks && !takes_turns(loader))
        return STK_OK;
    while (loader->announced && !is_before(loader->consumed, loader->announced->end))
        withdraw_first(loader);
    STK_TRY(announce_ahead(loader, &wanted));
    for (stk_announced_window *window = loader->announced; wanted-- > 0; window = window->next) {
        if (!window->is_prefetched)
            advise(loader, window, STK_PREFETCH);
        window->is_prefetched = true;
    }
    return STK_OK;
}

void stk_withdraw_advice(stk_loader *loader)
{
    while (loader->announced)
        withdraw_first(loader);
}
