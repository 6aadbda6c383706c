#include "ops/common/arguments.h"

#include <inttypes.h>

stk_status stk_check_per_axis(const char *name, int64_t count, int axes)
{
    if (count <= 1 || count == axes)
        return STK_OK;
    return stk_fail(STK_ERROR_ARGUMENT,
                    "'%s' needs one value, or one for each of the %d axes; got %" PRId64, name,
                    axes, count);
}

stk_status stk_check_per_channel(const char *name, int64_t count, const char *whose,
                                 int64_t channels)
{
    if (count <= 1 || count == channels || channels == STK_UNKNOWN)
        return STK_OK;
    return stk_fail(STK_ERROR_DATA,
                    "'%s' needs one value, or one for each of the %s's %" PRId64
                    " channels; got %" PRId64,
                    name, whose, channels, count);
}

stk_status stk_check_not_both(const stk_workspace *ws, const void *one, const char *one_name,
                              const void *other, const char *other_name)
{
    if (stk_given(ws, one) && stk_given(ws, other))
        return stk_fail(STK_ERROR_ARGUMENT, "give '%s' or '%s', not both", one_name, other_name);
    return STK_OK;
}

stk_status stk_refuse_empty_list(const stk_workspace *ws, const stk_strings *list, const char *name)
{
    if (stk_given(ws, list) && list->count == 0)
        return stk_fail(STK_ERROR_ARGUMENT, "`%s` is an empty list", name);
    return STK_OK;
}
