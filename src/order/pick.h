/* One sample of a step, and what replaces it if it is bad. */
#ifndef STK_ORDER_PICK_H
#define STK_ORDER_PICK_H

#include "order/sources.h"

typedef struct stk_pick {
    const stk_source *source;
    int64_t number, index;
    uint64_t ticket;
    int bucket;     /* of its batch, or -1 */
    bool valid;     /* false for a repeat or a substitute */
    int64_t near;   /* one more than the number of a substitute that is read anyway; or 0 */
    int64_t walked; /* how many samples have been considered as its substitutes */
} stk_pick;

static inline stk_pick stk_pick_number(const stk_source *source, int64_t number, uint64_t ticket)
{
    return (stk_pick){
        source,       number, stk_index_of(source, number), ticket, stk_bucket_of(source, number),
        .valid = true};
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
