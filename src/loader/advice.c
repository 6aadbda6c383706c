/* Tells the readers which runs of samples are coming, has the I/O stage fetch them, and says when
 * they are done with. Each source has its own windows. */
#include "loader/loader.h"
#include "order/buckets.h"

/* One window ahead keeps the workers busy, unless windows are so small that they last no time. */
enum { MAX_WINDOWS_AHEAD = 3, ENOUGH_BYTES_AHEAD = 16 << 20 };

typedef struct stk_announced_window {
    struct stk_announced_window *next;
    stk_window_walk walk;
    double bytes;
    bool is_prefetched;
    int count;
    stk_slice slices[]; /* in storage */
} announced_window;

/* One source of one loader. */
typedef struct {
    const stk_loader *loader;
    int id;
    const stk_source_readers *readers;
    const stk_blocks *blocks; /* NULL if its ranks take turns */
    announced_window **windows;
} source;

static source source_of(const stk_loader *loader, int id)
{
    return (source){loader, id, &loader->readers.sources[id],
                    loader->order.blocks ? loader->order.blocks[id] : NULL,
                    &loader->advice[id].windows};
}

static bool is_before(stk_position a, stk_position b)
{
    return a.epoch != b.epoch ? a.epoch < b.epoch : a.place < b.place;
}

/* The slices are in the terms of the reader that gave the blocks. */
static bool takes_advice(const source *s, const stk_plan_node *node)
{
    const stk_op *op = node->instance.call->op;
    const stk_block_source *blocks = &s->readers->blocks;

    return node->live && op->advise && node->instance.source == s->id &&
           (node->instance.state == blocks->state || (!op->stored_index && !blocks->stored_index));
}

/* Another reader's blocks may end elsewhere. */
static void advise_node(const source *s, const stk_instance *node, stk_advice advice,
                        stk_slice slice)
{
    const stk_op *op = node->call->op;

    for (int64_t begin = slice.begin, end = 0; begin < slice.end; begin = end) {
        const int64_t block_end = op->block_end(node->state, begin);
        end = STK_CLAMP(block_end, begin + 1, slice.end);
        if (advice == STK_PREFETCH)
            stk_executor_prefetch(s->loader->pipeline->executor, node, begin, end);
        else
            op->advise(node->state, advice, begin, end);
    }
}

static void advise(const source *s, const announced_window *window, stk_advice advice)
{
    const stk_plan *plan = s->loader->pipeline->plan;

    for (const stk_plan_node *node = plan->nodes; node < plan->nodes + plan->node_count; node++)
        for (int i = 0; i < window->count && takes_advice(s, node); i++)
            advise_node(s, &node->instance, advice, window->slices[i]);
}

static void keep_sample(const void *context, const stk_pick *pick)
{
    const source *s = context;
    const stk_plan *plan = s->loader->pipeline->plan;

    for (const stk_plan_node *node = plan->nodes; node < plan->nodes + plan->node_count; node++)
        if (node->instance.kept && takes_advice(s, node))
            stk_executor_keep(s->loader->pipeline->executor, &node->instance, pick->index);
}

/* A sample's bucket may fill long after its window is gone, and it would then cost a whole run
 * again. So all are read as their window comes, which is the order that the reader expects. */
static void prefetch(const source *s, announced_window *window)
{
    const stk_order *order = &s->loader->order;

    advise(s, window, STK_PREFETCH);
    if (order->buckets && s->readers->needs_blocks)
        stk_visit_window(order, s->id, &window->walk, keep_sample, s);
    window->is_prefetched = true;
}

/* Ranks that read in order take turns. A reader that knew no better would fetch all their batches.
 */
static bool takes_turns(const source *s)
{
    const stk_order *order = &s->loader->order;
    const stk_reader_info *reader = &s->readers->block_info;

    return !order->shuffles && order->world_size > 1 && reader->needs_blocks &&
           reader->seek_interval > 0 && !stk_has_sampler(&s->loader->options) &&
           stk_is_one_whole_source(order) && !order->buckets;
}

/* The rank's next batch, as a window. */
static bool next_turn(const stk_order *order, stk_position *at, stk_block_window *window)
{
    window->begin = at->place + (int64_t)order->rank * order->batch_size;
    window->end = STK_MIN(window->begin + order->batch_size, order->length);
    window->count = 1;
    window->slices[0] = (stk_slice){window->begin, window->end};
    at->place += (int64_t)order->batch_size * order->world_size;
    return window->begin < window->end;
}

static bool find_in_epoch(const source *s, stk_window_walk *walk, stk_block_window *window)
{
    return s->blocks ? stk_next_window(&s->loader->order, s->id, walk, window)
                     : next_turn(&s->loader->order, &walk->end, window);
}

/* It looks no further than the epoch after the one that is being consumed. */
static bool find_next(const source *s, stk_window_walk *walk, stk_block_window *window)
{
    if (find_in_epoch(s, walk, window))
        return true;
    *walk = (stk_window_walk){.end = {walk->end.epoch + 1, 0}};
    return walk->end.epoch == s->loader->consumed.epoch + 1 && stk_reads_across_epochs(s->loader) &&
           find_in_epoch(s, walk, window);
}

/* Leaves `*link` NULL if there is none. */
static stk_status announce(const source *s, stk_window_walk walk, announced_window **link)
{
    stk_block_window window;

    if (!find_next(s, &walk, &window))
        return STK_OK;
    announced_window *made = stk_calloc(1, sizeof *made + (size_t)window.count * sizeof(stk_slice));
    if (!(*link = made))
        return STK_ERROR_MEMORY;
    made->walk = walk;
    made->count = window.count;
    for (int i = 0; i < window.count; i++) {
        const stk_slice slice = made->slices[i] =
            s->blocks ? stk_stored_slice(s->blocks, window.slices[i]) : window.slices[i];
        made->bytes += (double)(slice.end - slice.begin) * (double)s->readers->sample_bytes;
    }
    advise(s, made, STK_WILL_READ);
    return STK_OK;
}

static void withdraw_first(const source *s)
{
    announced_window *window = *s->windows;

    *s->windows = window->next;
    advise(s, window, STK_HAVE_READ);
    stk_free(window);
}

/* The windows of all planned steps, and those that are to be fetched ahead. */
static stk_status announce_ahead(const source *s, int *wanted)
{
    const stk_loader *loader = s->loader;
    const double room = (double)loader->pipeline->plan->options.read_ahead_bytes;
    announced_window **link = s->windows;
    stk_window_walk walk = {.end = loader->consumed};
    double bytes = 0; /* after the first window */

    for (int ahead = 0;; ahead++, link = &(*link)->next) {
        const bool is_wanted = ahead <= MAX_WINDOWS_AHEAD && bytes < ENOUGH_BYTES_AHEAD;
        /* With buckets, several windows may end in one step. */
        const bool is_needed = loader->order.buckets ? !is_before(loader->planned, walk.end)
                                                     : is_before(walk.end, loader->planned);
        if (!*link && (is_wanted || is_needed))
            STK_TRY(announce(s, walk, link));
        if (!*link)
            return STK_OK;
        walk = (*link)->walk;
        bytes += ahead > 0 ? (*link)->bytes : 0;
        *wanted += (is_wanted && bytes <= room) || (is_needed && loader->order.buckets);
    }
}

static stk_status advise_source(const source *s)
{
    int wanted = 0;

    if (!s->blocks && !takes_turns(s))
        return STK_OK;
    while (*s->windows && !is_before(s->loader->consumed, (*s->windows)->walk.end))
        withdraw_first(s);
    STK_TRY(announce_ahead(s, &wanted));
    for (announced_window *window = *s->windows; wanted-- > 0; window = window->next)
        if (!window->is_prefetched)
            prefetch(s, window);
    return STK_OK;
}

stk_status stk_advise_readers(stk_loader *loader)
{
    for (int id = 0; id < loader->order.sources->count; id++) {
        const source s = source_of(loader, id);
        STK_TRY(advise_source(&s));
    }
    return STK_OK;
}

void stk_drop_kept_samples(const stk_loader *loader, const stk_planned_step *step)
{
    const stk_plan *plan = loader->pipeline->plan;

    for (int id = 0; loader->order.buckets && loader->order.blocks && id < plan->node_count; id++) {
        const stk_instance *node = &plan->nodes[id].instance;
        for (const stk_pick *pick = step->picks; node->kept && pick < step->picks + step->count;
             pick++)
            if (pick->source->id == node->source && pick->planned_index >= 0)
                stk_drop_sample(node->kept, pick->planned_index);
    }
}

void stk_withdraw_advice(stk_loader *loader)
{
    const stk_plan *plan = loader->pipeline->plan;

    for (int id = 0; loader->advice && id < plan->mix.count; id++)
        for (const source s = source_of(loader, id); *s.windows;)
            withdraw_first(&s);
    for (int i = 0; loader->order.buckets && i < plan->node_count; i++)
        if (plan->nodes[i].instance.kept)
            stk_clear_kept_samples(plan->nodes[i].instance.kept);
}
