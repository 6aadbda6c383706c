#include "ops/color/picture.h"

#include "ops/common/describe.h"
#include "tensor/tensor.h"

#include <inttypes.h>
#include <string.h>

stk_status stk_describe_picture(stk_workspace *ws)
{
    const stk_tensor *out = stk_describe_image(ws, STK_UINT8);

    STK_TRY(stk_check_uint8(stk_input(ws, 0)));
    if (!stk_rank_and_layout_are_known(out))
        return STK_OK;
    if (strcmp(out->layout, "HWC") != 0 && strcmp(out->layout, "FHWC") != 0)
        return stk_fail(STK_ERROR_DATA, "the input must be HWC or FHWC, not %s",
                        stk_describe(stk_input(ws, 0)).text);

    const int64_t channels = stk_picture_channels(out);
    if (channels != STK_UNKNOWN && channels != 1 && channels != 3)
        return stk_fail(STK_ERROR_DATA, "the input must have 1 or 3 channels, not %" PRId64,
                        channels);
    return STK_OK;
}

stk_status stk_describe_still_picture(stk_workspace *ws)
{
    const stk_tensor *in = stk_input(ws, 0);

    if (!stk_may_equal(in->ndim, 3))
        return stk_fail(STK_ERROR_DATA, "the input must be HWC, not %s", stk_describe(in).text);
    return stk_describe_picture(ws);
}
