#include "order/buckets.h"

#include "base/alloc.h"
#include "base/arith.h"

#include <stoker/op.h>

/* A window is not fetched for a rank that has less than this part of it. */
enum { SPARSEST_WINDOW = 8 };

static stk_status set_up(const stk_order *order, stk_buckets *buckets, const int32_t *batch_sizes)
{
    int least = order->batch_size;

    STK_TRY(STK_NEW(buckets->batch_sizes, buckets->count));
    for (int i = 0; i < buckets->count; i++) {
        const int size = buckets->batch_sizes[i] = batch_sizes ? batch_sizes[i] : order->batch_size;
        if (size < 1 || size > order->batch_size)
            return stk_fail(STK_ERROR_ARGUMENT,
                            "a bucket's batch size must be from 1 to the pipeline's, which is %d, "
                            "and not %d",
                            order->batch_size, size);
        least = STK_MIN(least, size);
    }
    const int64_t steps = (order->length / least + buckets->count) / order->world_size + 1;
    for (stk_batch_list *list = buckets->lists; list < buckets->lists + 2; list++) {
        STK_TRY(STK_NEW(list->batches, steps));
        STK_TRY(STK_NEW(list->samples, STK_MIN(steps * order->batch_size, order->length)));
    }
    stk_forget_batches(buckets);
    STK_TRY(STK_NEW(buckets->open, buckets->count));
    return STK_NEW(buckets->bucket_at, order->length);
}

stk_status stk_buckets_create(const stk_order *order, int count, const int32_t *batch_sizes,
                              stk_buckets **made)
{
    stk_buckets *buckets = NULL;

    if (order->length > INT32_MAX)
        return stk_fail(STK_ERROR_ARGUMENT, "with buckets, an epoch may have %d samples at most",
                        INT32_MAX);
    STK_TRY(STK_NEW(buckets, 1));
    buckets->count = count;
    const stk_status status = set_up(order, buckets, batch_sizes);
    if (status == STK_OK)
        *made = buckets;
    else
        stk_buckets_destroy(buckets);
    return status;
}

void stk_buckets_destroy(stk_buckets *buckets)
{
    if (!buckets)
        return;
    for (const stk_batch_list *list = buckets->lists; list < buckets->lists + 2; list++) {
        stk_free(list->batches);
        stk_free(list->samples);
    }
    stk_free(buckets->batch_sizes);
    stk_free(buckets->open);
    stk_free(buckets->bucket_at);
    stk_free(buckets);
}

void stk_forget_batches(stk_buckets *buckets)
{
    buckets->lists[0].epoch = buckets->lists[1].epoch = -1;
}

/* Steps. */

static int64_t step_at(const stk_order *order, const stk_batch_list *list, stk_position at)
{
    return (at.place - list->first_place) / order->world_size;
}

int64_t stk_bucket_steps_left(const stk_order *order, stk_position at)
{
    const stk_batch_list *list = stk_list_batches(order, at.epoch);

    return STK_MAX(list->steps - step_at(order, list, at), 0);
}

static int pick_batch(const stk_order *order, const stk_batch_list *list, int64_t step,
                      stk_pick *picks)
{
    int count = 0;

    if (step >= list->batch_count)
        return 0;
    for (int32_t i = list->batches[step].first_sample; i >= 0; i = list->samples[i].next)
        picks[count++] = stk_pick_at(order, (stk_position){list->epoch, list->samples[i].place});
    return count;
}

/* Only the samples of its own batch are sure to be at hand, and to have its key. */
static void add_batch_mates(stk_pick *picks, int count, int own)
{
    stk_pick *pick = &picks[own];

    for (int i = 1; i < count && pick->near_count < STK_NEAR_SUBSTITUTES; i++)
        if (picks[(own + i) % count].source == pick->source)
            stk_add_near(pick, picks[(own + i) % count].number);
}

int stk_bucket_step(const stk_order *order, stk_position *at, stk_pick *picks)
{
    const stk_batch_list *list = stk_list_batches(order, at->epoch);
    const int own = pick_batch(order, list, step_at(order, list, *at), picks);

    for (int i = 0; i < own; i++)
        if (picks[i].source->seeks_slowly || (order->blocks && order->blocks[picks[i].source->id]))
            add_batch_mates(picks, own, i);
    if (own == 0) /* It repeats its last sample, which is at hand. */
        picks[0] = stk_pick_at(
            order, (stk_position){at->epoch, list->sample_count ? list->samples[0].place : 0});
    const int count = order->last_batch == STK_LAST_BATCH_PAD
                          ? order->buckets->batch_sizes[picks[0].bucket]
                          : STK_MAX(own, 1);
    for (int i = own; i < count; i++)
        picks[i] = stk_repeat(order, picks[own ? i - own : 0], at->epoch,
                              (at->place + order->rank) * order->batch_size + i);
    at->place += order->world_size;
    return count;
}

/* Windows. */

/* How many of the list's samples are at or after a place. They are its first. */
static int32_t count_from(const stk_batch_list *list, int64_t place)
{
    int32_t low = 0, high = list->sample_count;

    while (low < high) {
        const int32_t middle = low + (high - low) / 2;
        if (list->samples[middle].place >= place)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Moves `end` on, to just after the first batch that is whole only at or after `place`. */
static void pass_place(const stk_order *order, const stk_batch_list *list, int64_t place,
                       stk_position *end)
{
    int64_t step = STK_MAX(step_at(order, list, *end) - 1, 0);

    while (step + 1 < list->batch_count && list->batches[step].last_place < place)
        step++;
    end->place = list->first_place + (step + 1) * order->world_size;
}

bool stk_next_bucket_window(const stk_order *order, int source, stk_window_walk *walk,
                            stk_block_window *window)
{
    const stk_batch_list *list = stk_list_batches(order, walk->end.epoch);
    const int64_t done = STK_MIN(step_at(order, list, walk->end), list->batch_count);
    stk_slice *places = &walk->places;

    if (places->end == 0 && done > 0)
        places->end = list->batches[done - 1].last_place + INT64_C(1);
    for (int32_t left = count_from(list, places->end), after = 0; left > 0; left = after) {
        const stk_position next = {list->epoch, list->samples[left - 1].place};
        *places = stk_window_after(order, source, next, window);
        after = count_from(list, places->end);
        const int64_t own = count_from(list, places->begin) - after;
        if (own > 0 && own * SPARSEST_WINDOW >= window->end - window->begin) {
            pass_place(order, list, places->end - 1, &walk->end);
            return true;
        }
    }
    return false;
}

void stk_visit_window(const stk_order *order, int source, const stk_window_walk *walk,
                      void (*visit)(const void *context, const stk_pick *pick), const void *context)
{
    const stk_batch_list *list = stk_list_batches(order, walk->end.epoch);
    const int32_t after = count_from(list, walk->places.end);

    for (int32_t i = count_from(list, walk->places.begin) - 1; i >= after; i--) {
        const stk_pick pick =
            stk_pick_at(order, (stk_position){list->epoch, list->samples[i].place});
        if (pick.source->id == source)
            visit(context, &pick);
    }
}
