#include "base/random.h"
#include "loader/loader.h"

#include <inttypes.h>

/* Keeps the order's keys apart from those of a pipeline's nodes, which may have the same seed. */
#define ORDER_KEYS (UINT64_MAX - 1)

static uint64_t epoch_key(const stk_loader *loader, int64_t epoch)
{
    return stk_derive_key(stk_derive_key((uint64_t)loader->options.seed, ORDER_KEYS),
                          (uint64_t)epoch);
}

static int64_t index_at(const stk_loader *loader, uint64_t key, int64_t place)
{
    place %= loader->size;
    if (loader->options.shuffle == STK_IN_ORDER)
        return place;
    return (int64_t)stk_permute(key, (uint64_t)loader->size, (uint64_t)place);
}

int64_t stk_place_of(const stk_loader *loader, int64_t epoch, int64_t index)
{
    if (loader->options.shuffle == STK_IN_ORDER)
        return index;
    return (int64_t)stk_unpermute(epoch_key(loader, epoch), (uint64_t)loader->size,
                                  (uint64_t)index);
}

uint64_t stk_ticket_at(int64_t epoch, int64_t place)
{
    return (uint64_t)epoch << STK_PLACE_BITS ^ (uint64_t)place;
}

/* The next in a permutation of the place's own, so that trying again comes to every index. */
int64_t stk_substitute_for(const stk_loader *loader, uint64_t ticket, int64_t index)
{
    const uint64_t key = stk_derive_key(epoch_key(loader, -1), ticket),
                   size = (uint64_t)loader->size;

    return (int64_t)stk_permute(key, size, (stk_unpermute(key, size, (uint64_t)index) + 1) % size);
}

static int batch_size(const stk_loader *loader)
{
    return loader->pipeline->plan->options.batch_size;
}

static int64_t places_per_step(const stk_loader *loader)
{
    return (int64_t)batch_size(loader) * (loader->options.sampler ? 1 : loader->options.world_size);
}

static int64_t steps_in(const stk_loader *loader, int64_t places)
{
    places = STK_MAX(places, 0);
    return loader->options.last_batch == STK_LAST_BATCH_DROP
               ? places / places_per_step(loader)
               : stk_ceil_div(places, places_per_step(loader));
}

int64_t stk_loader_steps(const stk_loader *loader, int64_t sampler_length)
{
    return steps_in(loader, (loader->options.sampler ? sampler_length : loader->size) -
                                loader->first_place);
}

static void plan_own_step(stk_loader *loader, stk_slot *slot)
{
    stk_cursor *at = &loader->planned;

    if (at->place > 0 && steps_in(loader, loader->size - at->place) == 0)
        *at = (stk_cursor){at->epoch + 1, 0};
    if (steps_in(loader, loader->size - at->place) == 0)
        return;
    const int64_t first = at->place + (int64_t)loader->options.rank * batch_size(loader);
    const int64_t own = loader->options.last_batch == STK_LAST_BATCH_PAD ? batch_size(loader)
                                                                         : loader->size - first;
    const uint64_t key = epoch_key(loader, at->epoch);

    slot->start = *at;
    slot->count = (int)STK_CLAMP(own, 1, batch_size(loader));
    for (int i = 0; i < slot->count; i++) {
        slot->indices[i] = index_at(loader, key, first + i);
        slot->tickets[i] = stk_ticket_at(at->epoch, first + i);
        slot->valid[i] = first + i < loader->size;
    }
    slot->end_place = at->place += places_per_step(loader);
}

static stk_status sample(stk_loader *loader, int64_t *indices, int most, int *count)
{
    *count = 0;
    const stk_status status =
        loader->options.sampler(loader->options.sampler_context, indices, most, count);
    loader->sampled += *count; /* They are spent even if it then failed. */
    STK_TRY(status);
    loader->planned_all = *count < most;
    for (int i = 0; i < *count; i++)
        if (indices[i] < 0 || indices[i] >= loader->size)
            return stk_fail(STK_ERROR_INDEX,
                            "the sampler gave the index %" PRId64 ", and the data set has %" PRId64
                            " samples",
                            indices[i], loader->size);
    return STK_OK;
}

static stk_status plan_sampled_step(stk_loader *loader, stk_slot *slot)
{
    stk_cursor *at = &loader->planned;
    int count = 0;

    while (loader->sampled < at->place && !loader->planned_all) /* what was done before resuming */
        STK_TRY(sample(loader, slot->indices,
                       (int)STK_MIN(at->place - loader->sampled, batch_size(loader)), &count));
    if (loader->planned_all)
        return STK_OK;
    at->place = loader->sampled;
    STK_TRY(sample(loader, slot->indices, batch_size(loader), &count));
    if (steps_in(loader, count) == 0)
        return STK_OK;
    slot->start = *at;
    slot->count = loader->options.last_batch == STK_LAST_BATCH_PAD ? batch_size(loader) : count;
    for (int i = 0; i < slot->count; i++) {
        slot->indices[i] = slot->indices[i % count];
        slot->tickets[i] = stk_ticket_at(at->epoch, (at->place + i) * loader->options.world_size +
                                                        loader->options.rank);
        slot->valid[i] = i < count;
    }
    slot->end_place = at->place += count;
    return STK_OK;
}

stk_status stk_plan_step(stk_loader *loader, stk_slot *slot)
{
    slot->count = 0;
    if (loader->options.sampler)
        return plan_sampled_step(loader, slot);
    plan_own_step(loader, slot);
    loader->planned_all = slot->count == 0;
    return STK_OK;
}
