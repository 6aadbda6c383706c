#include "base/error.h"
#include "loader/loader.h"

#include <inttypes.h>

enum { LONG_EPOCH = 20 /* times what is read ahead */ };

int64_t stk_loader_draw_seed(const stk_loader *loader)
{
    return loader->pipeline->has_seed ? loader->pipeline->plan->options.seed : loader->order.seed;
}

/* After the last epoch that is wasted, which matters if it is fetched and the epochs are short. */
bool stk_reads_across_epochs(const stk_loader *loader)
{
    const stk_order *order = &loader->order;
    bool needs_blocks = false;
    double sample_bytes = 0;

    for (int i = 0; i < order->sources->count; i++) {
        const stk_source_readers *readers = &loader->readers.sources[i];
        needs_blocks |= readers->needs_blocks != NULL;
        sample_bytes += stk_share_of(order->mixture, i) * (double)readers->sample_bytes;
    }
    return !needs_blocks ||
           (double)order->length * sample_bytes / order->world_size >
               LONG_EPOCH * (double)loader->pipeline->plan->options.read_ahead_bytes;
}

int64_t stk_loader_epoch(const stk_loader *loader)
{
    return loader->consumed.epoch;
}

static int64_t steps_from(const stk_loader *loader, int64_t sampler_length, int64_t place,
                          int64_t step)
{
    if (loader->options.batch_sampler)
        return STK_MAX(sampler_length - step, 0);
    if (loader->options.sampler)
        return stk_count_sampled_steps(&loader->order, sampler_length - place);
    return stk_steps_left(&loader->order, (stk_position){loader->consumed.epoch, place});
}

int64_t stk_loader_steps(const stk_loader *loader, int64_t sampler_length)
{
    return steps_from(loader, sampler_length, loader->first_place, loader->first_step);
}

int64_t stk_loader_epoch_steps(const stk_loader *loader, int64_t sampler_length)
{
    return steps_from(loader, sampler_length, 0, 0);
}

void stk_end_epoch(stk_loader *loader)
{
    loader->consumed = (stk_position){loader->consumed.epoch + 1, 0};
    loader->first_place = loader->first_step = loader->consumed_steps = 0;
    loader->resuming = false;
    loader->ended = true;
}

/* Keeps what was prefetched, if it is what comes next. */
static void keep_steps_that_follow(stk_loader *loader)
{
    const stk_planned_step *ahead = loader->first;

    if (stk_has_sampler(&loader->options) || !ahead ||
        ahead->start.epoch != loader->consumed.epoch ||
        ahead->start.place != loader->consumed.place)
        stk_forget_steps(loader);
}

void stk_loader_begin(stk_loader *loader)
{
    if (loader->consumed.place > 0 && !loader->resuming)
        stk_end_epoch(loader);
    loader->ended = false;
    keep_steps_that_follow(loader);
}

static stk_status check_epoch(int64_t epoch)
{
    if (epoch >= 0 && epoch < STK_MAX_EPOCHS)
        return STK_OK;
    return stk_fail(STK_ERROR_ARGUMENT, "an epoch must be from 0 to %d, not %" PRId64,
                    STK_MAX_EPOCHS - 1, epoch);
}

static void move_to(stk_loader *loader, stk_position at, int64_t steps)
{
    loader->consumed = at;
    loader->first_step = loader->consumed_steps = steps;
    loader->first_place = at.place;
    loader->resuming = loader->ended = true;
}

stk_status stk_loader_set_epoch(stk_loader *loader, int64_t epoch)
{
    if (loader->resuming && epoch == loader->consumed.epoch)
        return STK_OK;
    STK_TRY(check_epoch(epoch));
    move_to(loader, (stk_position){epoch, 0}, 0);
    if (loader->order.history)
        stk_order_set_history(&loader->order, NULL);
    keep_steps_that_follow(loader);
    return STK_OK;
}

void stk_loader_resume(stk_loader *loader, stk_resumption resumption)
{
    stk_order *order = &loader->order;
    const bool changes =
        resumption.shuffles != order->shuffles || !resumption.blocks != !order->blocks;

    move_to(loader, resumption.at, resumption.steps);
    stk_forget_steps(loader);
    if (resumption.blocks != order->blocks)
        stk_free_block_list(order->blocks, order->sources->count);
    order->blocks = resumption.blocks;
    order->shuffles = resumption.shuffles;
    order->seed = resumption.seed;
    stk_order_set_history(order, resumption.history);
    if (changes)
        stk_warn_of_full_shuffle(loader);
}

stk_status stk_loader_seek(stk_loader *loader, int64_t seed, int64_t epoch, int64_t place)
{
    const stk_order *order = &loader->order;
    const stk_cut first = stk_present_cut(order, 0);
    stk_resumption resumption = {seed, {epoch, place}, order->shuffles, .blocks = order->blocks};

    if (seed < 0 || place < 0 || place >> STK_PLACE_BITS)
        return stk_fail(STK_ERROR_ARGUMENT, "the seed or the place is out of range");
    STK_TRY(check_epoch(epoch));
    if (order->blocks || order->buckets)
        STK_TRY(stk_history_create(epoch, &first, 1, stk_present_cut(order, place),
                                   stk_bucket_count(order), &resumption.history));
    stk_loader_resume(loader, resumption);
    return STK_OK;
}
