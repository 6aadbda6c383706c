/* map_levels: maps the bytes of each sample through tables of its own. */
#include "kernels/lookup/lookup.h"
#include "kernels/lookup/lookup_cuda.h"
#include "ops/common/describe.h"
#include "ops/common/on_device.h"
#include "tensor/tensor.h"
#include "tensor/type.h"

#include <string.h>

enum { IMAGES, TABLES };
enum { LEVELS = sizeof(stk_byte_table) };

static bool has_channels_last(const stk_tensor *in)
{
    if (in->ndim != 3 && in->ndim != 4)
        return in->ndim == STK_UNKNOWN;
    return !stk_layout_is_known(in) || !in->layout[0] || !strcmp(in->layout + in->ndim - 3, "HWC");
}

static bool tables_fit(const stk_tensor *tables, const stk_tensor *in)
{
    if (tables->ndim == STK_UNKNOWN)
        return true;
    if (tables->ndim == 0 || !stk_may_equal(tables->shape[tables->ndim - 1], LEVELS))
        return false;
    if (tables->ndim == 1 || in->ndim == STK_UNKNOWN)
        return true;
    if (tables->ndim != in->ndim - 1)
        return false;
    const int64_t channels = tables->shape[tables->ndim - 2];
    return (channels == 1 || stk_may_equal(channels, in->shape[in->ndim - 1])) &&
           (in->ndim == 3 || stk_may_equal(tables->shape[0], in->shape[0]));
}

static stk_status describe(stk_workspace *ws)
{
    const stk_tensor *in = stk_input(ws, IMAGES), *tables = stk_input(ws, TABLES);

    STK_TRY(stk_check_uint8(in));
    if (tables->ndim > 1 && !has_channels_last(in))
        return stk_fail(STK_ERROR_DATA, "the input must be HWC or FHWC, not %s",
                        stk_describe(in).text);
    if (!tables_fit(tables, in))
        return stk_fail(STK_ERROR_DATA, "tables of %s do not fit an input of %s",
                        stk_describe(tables).text, stk_describe(in).text);
    stk_output_like(ws, 0, in)->type = STK_UINT8;
    return STK_OK;
}

static stk_status run(stk_workspace *ws)
{
    const stk_tensor *in = stk_input(ws, IMAGES);
    stk_tensor tables = *stk_input(ws, TABLES);
    const int64_t volume = stk_tensor_volume(in);
    const int64_t frames = tables.ndim == 3 ? tables.shape[0] : 1;
    const int64_t channels = tables.ndim > 1 ? tables.shape[tables.ndim - 2] : 1;

    if (volume == 0)
        return STK_OK;
    STK_TRY(stk_require_type(ws, &tables, STK_UINT8));

    const int64_t step = volume / frames;
    for (int64_t i = 0; i < frames; i++) {
        const stk_byte_table *own = (const stk_byte_table *)tables.data + i * channels;
        const uint8_t *from = (const uint8_t *)in->data + i * step;
        uint8_t *to = (uint8_t *)stk_output(ws, 0)->data + i * step;

        if (stk_on_gpu(ws))
            STK_TRY(stk_launch_lookup(ws, stk_address_of(to), stk_address_of(from), step / channels,
                                      channels, stk_address_of(own)));
        else
            stk_lookup_channels(to, from, step / channels, channels, own);
    }
    return STK_OK;
}

const stk_op stk_op_map_levels = {
    .size = sizeof(stk_op),
    .name = "map_levels",
    .doc = "Replaces each byte of input 0 by its entry in input 1, converted as by `cast`. That is "
           "one table of 256, or has the shape (C, 256) for an HWC image and (F, C, 256) for a "
           "clip, where C may be 1.",
    .min_inputs = 2,
    .max_inputs = 2,
    .outputs = 1,
    .traits = STK_OP_HIDDEN,
    .infer = describe,
    .setup = describe,
    .run = run,
    .launch = run,
};
