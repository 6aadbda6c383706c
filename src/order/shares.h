/* Dividing `count` things into `shares` runs whose sizes differ by one at most. */
#ifndef STK_ORDER_SHARES_H
#define STK_ORDER_SHARES_H

#include <stdint.h>

__extension__ typedef __int128 stk_int128;

static inline int64_t stk_share_start(int64_t count, int64_t shares, int64_t share)
{
    return (int64_t)((stk_int128)share * count / shares);
}

/* The last share that starts at or before `index`. */
static inline int64_t stk_share_holding(int64_t count, int64_t shares, int64_t index)
{
    return (int64_t)(((stk_int128)(index + 1) * shares - 1) / count);
}

#endif
