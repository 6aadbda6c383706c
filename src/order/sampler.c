#include "order/sampler.h"

#include "base/arith.h"

#include <inttypes.h>
#include <stoker/op.h>

int64_t stk_count_sampled_steps(const stk_order *order, int64_t places)
{
    stk_order alone = *order;

    alone.world_size = 1;
    return stk_count_steps(&alone, places);
}

static stk_status check_indices(const stk_order *order, const int64_t *indices, int count)
{
    const int64_t length = order->sources->full_length;

    if (count < 0 || count > order->batch_size)
        return stk_fail(STK_ERROR_INDEX, "the sampler gave %d indices, and the batch size is %d",
                        count, order->batch_size);
    for (int i = 0; i < count; i++)
        if (indices[i] < 0 || indices[i] >= length)
            return stk_fail(STK_ERROR_INDEX,
                            "the sampler gave the index %" PRId64 ", and the data set has %" PRId64
                            " samples",
                            indices[i], length);
    return STK_OK;
}

static stk_status take_indices(stk_sampler *sampler, const stk_order *order, int most, int *count)
{
    const stk_loader_options *options = sampler->options;

    *count = 0;
    const stk_status status =
        options->sampler(options->sampler_context, sampler->indices, most, count);
    sampler->taken += *count; /* They are spent even if it then failed. */
    STK_TRY(status);
    sampler->is_exhausted = *count < most;
    return check_indices(order, sampler->indices, *count);
}

/* Passes over what was consumed before resuming, and then takes a step's worth. */
static stk_status take_step(stk_sampler *sampler, const stk_order *order, stk_position *at,
                            int *count)
{
    while (sampler->taken < at->place && !sampler->is_exhausted)
        STK_TRY(take_indices(sampler, order,
                             (int)STK_MIN(at->place - sampler->taken, order->batch_size), count));
    *count = 0;
    if (sampler->is_exhausted)
        return STK_OK;
    at->place = sampler->taken;
    STK_TRY(take_indices(sampler, order, order->batch_size, count));
    if (stk_count_sampled_steps(order, *count) == 0)
        *count = 0;
    return STK_OK;
}

static stk_status take_batch(stk_sampler *sampler, const stk_order *order, stk_position at,
                             int *count)
{
    const stk_loader_options *options = sampler->options;

    if (sampler->is_exhausted)
        return STK_OK;
    STK_TRY(options->batch_sampler(options->sampler_context, at.epoch, at.place, sampler->indices,
                                   order->batch_size, count));
    sampler->is_exhausted = *count == 0;
    return check_indices(order, sampler->indices, *count);
}

stk_status stk_sampler_step(stk_sampler *sampler, const stk_order *order, stk_position *at,
                            stk_pick *picks, int *count)
{
    int given = 0;

    STK_TRY(sampler->options->sampler ? take_step(sampler, order, at, &given)
                                      : take_batch(sampler, order, *at, &given));
    if (given == 0) {
        *count = 0;
        return STK_OK;
    }
    const int padded = order->last_batch == STK_LAST_BATCH_PAD ? order->batch_size : given;
    for (int i = given; i < padded; i++) /* Padding repeats the batch from its start. */
        sampler->indices[i] = sampler->indices[i - given];
    for (int i = 0; i < padded; i++) {
        /* The ranks' places are interleaved, so that their draws differ. */
        const int64_t place = (at->place + i) * order->world_size + order->rank;
        const stk_source *source = stk_source_holding(order->sources, sampler->indices[i]);
        picks[i] = stk_pick_number(source, sampler->indices[i] - source->first_index,
                                   stk_ticket_of((stk_position){at->epoch, place}));
        picks[i].valid = i < given;
    }
    at->place += given;
    *count = padded;
    return STK_OK;
}
