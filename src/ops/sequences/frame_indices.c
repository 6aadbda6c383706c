#include "ops/sequences/frame_indices.h"

#include "tensor/tensor.h"

#include <inttypes.h>

stk_status stk_check_frame_indices(const stk_tensor *in, stk_ints indices, const char *name)
{
    if (in->ndim == 0)
        return stk_fail(STK_ERROR_DATA, "the input must be a sequence, but is a scalar");
    if (stk_layout_is_known(in) && in->layout[0] && in->layout[0] != 'F')
        return stk_fail(STK_ERROR_DATA,
                        "the input must be a sequence, but its layout '%s' does not start with 'F'",
                        in->layout);
    if (in->ndim == STK_UNKNOWN || in->shape[0] == STK_UNKNOWN)
        return STK_OK;
    for (int64_t i = 0; i < indices.count; i++)
        if (indices.at[i] >= in->shape[0])
            return stk_fail(STK_ERROR_DATA,
                            "'%s' asks for frame %" PRId64 ", but the sequence has only %" PRId64,
                            name, indices.at[i], in->shape[0]);
    return STK_OK;
}

bool stk_picks_frames(const void *args, int input_count)
{
    (void)args, (void)input_count;
    return true;
}
