/* Whose turn it is, among sources that are mixed by weight.
 *
 * After any number of turns, each source has had its exact share of them, rounded up or down. So
 * over any run of turns, it is off by less than two. This is the quota method of Balinski and Young
 * (1975): of the sources that are not yet ahead, the turn goes to the first that would fall behind.
 */
#ifndef STK_ORDER_MIXTURE_H
#define STK_ORDER_MIXTURE_H

#include <stoker/types.h>

typedef struct stk_mixture {
    int count;
    int64_t period; /* the sum of the weights; after as many turns, all shares are exact */
    int64_t memory; /* how many turns back a choice can matter */
    int64_t weights[];
} stk_mixture;

/* The weights are not negative. Free it with stk_free(). */
stk_status stk_mixture_create(const int64_t *weights, int count, stk_mixture **mixture);

static inline double stk_share_of(const stk_mixture *mixture, int source)
{
    return (double)mixture->weights[source] / (double)mixture->period;
}

/* A place in the turns. It is quickest to move by a little, and forwards. */
typedef struct stk_mixture_cursor {
    const stk_mixture *mixture;
    int64_t turn;
    struct stk_tally {
        int64_t count;      /* of its turns so far */
        int64_t ready, due; /* Its next is at or after the one, and before the other. */
    } tallies[];
} stk_mixture_cursor;

stk_status stk_cursor_create(const stk_mixture *mixture, stk_mixture_cursor **cursor);

typedef struct stk_turn {
    int source;
    int64_t count; /* of that source's earlier turns */
} stk_turn;

stk_turn stk_turn_at(stk_mixture_cursor *cursor, int64_t turn);
int64_t stk_count_turns(stk_mixture_cursor *cursor, int source, int64_t before);
int64_t stk_find_turn(stk_mixture_cursor *cursor, stk_turn wanted); /* of a source with a weight */

#endif
