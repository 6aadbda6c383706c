#include "order/history.h"

#include "base/alloc.h"

#include <stoker/op.h>
#include <string.h>

static bool can_follow(stk_cut cut, int64_t place)
{
    return cut.world_size > 0 && cut.world_size <= INT32_MAX && place >= cut.place &&
           (place - cut.place) % cut.world_size == 0;
}

static bool deals_alike(stk_cut a, stk_cut b, size_t size_bytes)
{
    return a.world_size == b.world_size && a.drops == b.drops &&
           (size_bytes == 0 || memcmp(a.batch_sizes, b.batch_sizes, size_bytes) == 0);
}

stk_status stk_history_create(int64_t epoch, const stk_cut *cuts, int count, stk_cut present,
                              int bucket_count, stk_history **made)
{
    const size_t size_bytes = (size_t)bucket_count * sizeof(int32_t);

    for (int i = 0; i < count; i++)
        if (cuts[0].place != 0 ||
            !can_follow(cuts[i], i + 1 < count ? cuts[i + 1].place : present.place))
            return stk_fail(STK_ERROR_DATA, "ranks that make equal steps cannot be at that place");
    if (count > 0 && cuts[count - 1].place == present.place)
        count--;
    const int all = count + (count == 0 || !deals_alike(cuts[count - 1], present, size_bytes));
    stk_history *history =
        stk_calloc(1, sizeof *history + (size_t)all * (sizeof(stk_cut) + size_bytes));
    if (!history)
        return STK_ERROR_MEMORY;
    history->epoch = epoch;
    history->count = all;
    int32_t *sizes = (int32_t *)(history->cuts + all);
    for (int i = 0; i < all; i++, sizes += bucket_count) {
        history->cuts[i] = i < count ? cuts[i] : present;
        if (size_bytes > 0)
            history->cuts[i].batch_sizes = memcpy(sizes, history->cuts[i].batch_sizes, size_bytes);
    }
    *made = history;
    return STK_OK;
}
