/* One sample of a step, and what replaces it if it is bad. */
#ifndef STK_ORDER_PICK_H
#define STK_ORDER_PICK_H

#include "order/sources.h"

enum { STK_NEAR_SUBSTITUTES = 3 };

typedef struct stk_pick {
    const stk_source *source;
    int64_t number, index;
    int64_t planned_index; /* before any substitute; -1 for a repeat */
    uint64_t ticket;
    int bucket; /* of its batch, or -1 */
    bool valid; /* false for a repeat or a substitute */

    /* Its first substitutes are numbers of samples that are read anyway, the last of these first.
     */
    int near_count;
    int64_t near[STK_NEAR_SUBSTITUTES];
    int64_t walked; /* how many others have been considered */
} stk_pick;

static inline stk_pick stk_pick_number(const stk_source *source, int64_t number, uint64_t ticket)
{
    const int64_t index = stk_index_of(source, number);

    return (stk_pick){.source = source,
                      .number = number,
                      .index = index,
                      .planned_index = index,
                      .ticket = ticket,
                      .bucket = stk_bucket_of(source, number),
                      .valid = true};
}

static inline void stk_add_near(stk_pick *pick, int64_t number)
{
    if (number != pick->number && pick->near_count < STK_NEAR_SUBSTITUTES)
        pick->near[pick->near_count++] = number;
}

uint64_t stk_epoch_key(int64_t seed, int64_t epoch);

/* A selected sample of the same source. Repeating it comes to all of the same bucket, and then to
 * all others. */
stk_pick stk_substitute_for(int64_t seed, stk_pick bad);

static inline bool stk_has_tried_all(const stk_pick *pick)
{
    return pick->walked >= 2 * pick->source->length;
}

#endif
