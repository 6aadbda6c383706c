#include "order/mixture.h"

#include "base/alloc.h"
#include "base/arith.h"
#include "order/shares.h"

#include <inttypes.h>
#include <stoker/op.h>

#define MAX_PERIOD (INT64_C(1) << 52)
#define MAX_MEMORY (INT64_C(1) << 30)

static int64_t common_divisor(int64_t a, int64_t b)
{
    return b ? common_divisor(b, a % b) : a;
}

static stk_status reduce(stk_mixture *mixture, const int64_t *weights)
{
    int64_t divisor = 0, least = INT64_MAX;

    for (int i = 0; i < mixture->count; i++)
        divisor = common_divisor(divisor, weights[i]);
    if (divisor == 0)
        return stk_fail(STK_ERROR_ARGUMENT, "all weights are zero");
    for (int i = 0; i < mixture->count; i++) {
        const int64_t weight = mixture->weights[i] = weights[i] / divisor;
        if (weight > MAX_PERIOD - mixture->period)
            return stk_fail(STK_ERROR_ARGUMENT, "the weights are too large");
        mixture->period += weight;
        least = weight ? STK_MIN(least, weight) : least;
    }
    mixture->memory = stk_ceil_div(mixture->period, least) + 1;
    if (mixture->memory > MAX_MEMORY)
        return stk_fail(STK_ERROR_ARGUMENT, "a source has less than one part in %" PRId64,
                        MAX_MEMORY);
    return STK_OK;
}

stk_status stk_mixture_create(const int64_t *weights, int count, stk_mixture **made)
{
    stk_mixture *mixture = stk_calloc(1, sizeof *mixture + (size_t)count * sizeof(int64_t));

    if (!mixture)
        return STK_ERROR_MEMORY;
    mixture->count = count;
    const stk_status status = reduce(mixture, weights);
    if (status == STK_OK)
        *made = mixture;
    else
        stk_free(mixture);
    return status;
}

typedef struct stk_tally tally;

static tally tally_of(const stk_mixture *mixture, int source, int64_t count)
{
    const int64_t weight = mixture->weights[source];

    if (weight == 0)
        return (tally){0, INT64_MAX, INT64_MAX};
    return (tally){count, stk_share_start(mixture->period, weight, count),
                   stk_share_holding(weight, mixture->period, count) + 1};
}

/* Puts the cursor at a turn with any counts that are rounded shares, and have the right sum. The
 * earliest deadline always goes first, so which they are is forgotten after `memory` turns. */
static void guess(stk_mixture_cursor *cursor, int64_t turn)
{
    const stk_mixture *mixture = cursor->mixture;
    int64_t left = turn;

    cursor->turn = turn;
    for (int i = 0; i < mixture->count; i++) {
        cursor->tallies[i] =
            tally_of(mixture, i, stk_share_start(turn, mixture->period, mixture->weights[i]));
        left -= cursor->tallies[i].count;
    }
    for (int i = 0; left > 0; i++) {
        if ((stk_int128)turn * mixture->weights[i] % mixture->period == 0)
            continue;
        cursor->tallies[i] = tally_of(mixture, i, cursor->tallies[i].count + 1);
        left--;
    }
}

stk_status stk_cursor_create(const stk_mixture *mixture, stk_mixture_cursor **cursor)
{
    if (!(*cursor = stk_calloc(1, sizeof **cursor + (size_t)mixture->count * sizeof(tally))))
        return STK_ERROR_MEMORY;
    (*cursor)->mixture = mixture;
    guess(*cursor, 0);
    return STK_OK;
}

static int next_source(const stk_mixture_cursor *cursor)
{
    int64_t due = INT64_MAX;
    int first = 0;

    for (int i = 0; i < cursor->mixture->count; i++) {
        if (cursor->tallies[i].ready <= cursor->turn && cursor->tallies[i].due < due) {
            due = cursor->tallies[i].due;
            first = i;
        }
    }
    return first;
}

static void seek(stk_mixture_cursor *cursor, int64_t turn)
{
    const stk_mixture *mixture = cursor->mixture;
    const int64_t start = turn - STK_MIN(turn % mixture->period, mixture->memory);

    if (cursor->turn < start || cursor->turn > turn)
        guess(cursor, start);
    for (; cursor->turn < turn; cursor->turn++) {
        const int source = next_source(cursor);
        cursor->tallies[source] = tally_of(mixture, source, cursor->tallies[source].count + 1);
    }
}

stk_turn stk_turn_at(stk_mixture_cursor *cursor, int64_t turn)
{
    if (cursor->mixture->count == 1)
        return (stk_turn){0, turn};
    seek(cursor, turn);
    const int source = next_source(cursor);
    return (stk_turn){source, cursor->tallies[source].count};
}

int64_t stk_count_turns(stk_mixture_cursor *cursor, int source, int64_t before)
{
    seek(cursor, before);
    return cursor->tallies[source].count;
}

int64_t stk_find_turn(stk_mixture_cursor *cursor, stk_turn wanted)
{
    int64_t turn = tally_of(cursor->mixture, wanted.source, wanted.count).ready;

    while (stk_count_turns(cursor, wanted.source, turn + 1) <= wanted.count)
        turn++;
    return turn;
}
