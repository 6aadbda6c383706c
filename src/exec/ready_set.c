/* Which of an iteration's units may have a task, so that looking for one passes over the others 64
 * at a time. A unit that lacks inputs is parked with the first producer that it waits for. */
#include "exec/internal.h"

enum { PAGE_UNITS = 64, LANES = STK_GPU + 1 };

/* A bit for each unit. */
typedef struct stk_ready_page {
    uint64_t ready[LANES]; /* has its inputs, and is not yet open */
    uint64_t working, in_flight;
} page;

static uint64_t bit_of(int unit)
{
    return UINT64_C(1) << (unit % PAGE_UNITS);
}

int stk_lane_of(const stk_plan *plan, int unit)
{
    return plan->options.concurrency == STK_CONCURRENCY_BACKEND ? (int)plan->units[unit].backend
                                                                : 0;
}

static void list_unit(const stk_plan *plan, const stk_iter *iter, int unit)
{
    page *own = &iter->ready_set[unit / PAGE_UNITS];
    const stk_phase phase = iter->progress[unit].phase;
    const uint64_t bit = bit_of(unit);
    uint64_t *ready = &own->ready[stk_lane_of(plan, unit)];

    *ready = (*ready & ~bit) | (phase == STK_WAITING ? bit : 0);
    own->working = (own->working & ~bit) | (phase == STK_WORKING ? bit : 0);
    own->in_flight = (own->in_flight & ~bit) | (phase == STK_IN_FLIGHT ? bit : 0);
}

/* `*seen` of them are known to have finished. */
static int first_unfinished(const stk_iter *iter, const stk_list *units, int *seen)
{
    while (*seen < units->count && iter->progress[units->at[*seen]].phase == STK_FINISHED)
        ++*seen;
    return *seen < units->count ? units->at[*seen] : STK_NONE;
}

static void park_or_list(const stk_plan *plan, const stk_iter *iter, int unit)
{
    stk_progress *progress = &iter->progress[unit];
    const int awaited =
        first_unfinished(iter, &plan->units[unit].producers, &progress->producers_seen);

    if (awaited == STK_NONE) {
        list_unit(plan, iter, unit);
        return;
    }
    progress->next_parked = iter->progress[awaited].first_parked;
    iter->progress[awaited].first_parked = unit;
}

stk_status stk_ready_set_init(const stk_plan *plan, stk_iter *iter)
{
    STK_TRY(STK_NEW(iter->ready_set, stk_ceil_div(plan->unit_count, PAGE_UNITS)));
    for (int unit = 0; unit < plan->unit_count; unit++) {
        iter->progress[unit].first_parked = STK_NONE;
        park_or_list(plan, iter, unit);
    }
    return STK_OK;
}

void stk_set_phase(const stk_plan *plan, stk_iter *iter, int unit, stk_phase phase)
{
    iter->progress[unit].phase = phase;
    list_unit(plan, iter, unit);
    if (phase != STK_FINISHED)
        return;
    for (int parked = iter->progress[unit].first_parked, next = 0; parked != STK_NONE;
         parked = next) {
        next = iter->progress[parked].next_parked;
        park_or_list(plan, iter, parked);
    }
    while (iter->first_unfinished < plan->unit_count &&
           iter->progress[iter->first_unfinished].phase == STK_FINISHED)
        iter->first_unfinished++;
}

bool stk_consumers_finished(const stk_plan *plan, const stk_iter *iter, int unit)
{
    return first_unfinished(iter, &plan->units[unit].consumers,
                            &iter->progress[unit].consumers_seen) == STK_NONE;
}

static uint64_t listed_for(const stk_executor *executor, const page *units, stk_role role)
{
    if (role != STK_COMPUTE_THREAD)
        return units->in_flight;
    uint64_t listed = units->working;
    for (int lane = 0; lane < LANES; lane++)
        if (executor->plan->options.concurrency == STK_CONCURRENCY_FULL ||
            executor->open_units[lane] == 0)
            listed |= units->ready[lane];
    return listed;
}

int stk_next_ready(const stk_executor *executor, const stk_iter *iter, stk_role role, int unit)
{
    for (; unit < executor->plan->unit_count; unit += PAGE_UNITS - unit % PAGE_UNITS) {
        const uint64_t later =
            listed_for(executor, &iter->ready_set[unit / PAGE_UNITS], role) >> (unit % PAGE_UNITS);
        if (later)
            return unit + __builtin_ctzll(later);
    }
    return STK_NONE;
}
