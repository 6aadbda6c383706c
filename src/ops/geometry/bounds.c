#include "ops/geometry/bounds.h"

#include "base/arith.h"
#include "base/error.h"
#include "kernels/convert/convert.h"
#include "ops/common/arguments.h"
#include "ops/common/describe.h"
#include "ops/common/fill.h"
#include "ops/common/image_layout.h"

#include <string.h>

const stk_param stk_bounds_params[] = {
    STK_PARAM(CHOICE, stk_bounds_args, out_of_bounds_policy,
              .choices = STK_WORDS("error", "pad", "trim_to_shape"), .text = "error",
              .doc = "What to do with a window that reaches outside the input: fail, pad with "
                     "`fill_values`, or keep the part that is inside."),
    STK_PARAM(FLOATS, stk_bounds_args, fill_values, .list = STK_LIST(0), .min_count = 1,
              .doc = "What padding holds: one value, or one for each channel of the result."),
    {0},
};

static void trim(const stk_tensor *in, stk_region *window)
{
    for (int axis = 0; axis < STK_MAX_RANK; axis++) {
        const int64_t size = axis < in->ndim ? in->shape[axis] : STK_UNKNOWN;
        const int64_t start = window->origin[axis], extent = window->shape[axis];

        if (size == STK_UNKNOWN || start == STK_UNKNOWN_ORIGIN || extent == STK_UNKNOWN) {
            window->shape[axis] = STK_UNKNOWN;
        } else {
            window->origin[axis] = STK_CLAMP(start, 0, size);
            window->shape[axis] = STK_CLAMP(start + extent, 0, size) - window->origin[axis];
        }
    }
}

stk_status stk_bounds_apply(const stk_bounds_args *args, const stk_tensor *in, stk_region *window)
{
    if (args->out_of_bounds_policy == STK_BOUNDS_ERROR)
        return stk_error_suffix(stk_window_check_inside(in, window),
                                "; out_of_bounds_policy can pad or trim it");
    if (args->out_of_bounds_policy == STK_BOUNDS_TRIM)
        trim(in, window);
    return STK_OK;
}

stk_status stk_bounds_check_fill(const stk_bounds_args *args, const stk_tensor *out)
{
    const int64_t count = args->fill_values.count;

    if (count == 1 || args->out_of_bounds_policy != STK_BOUNDS_PAD ||
        !stk_rank_and_layout_are_known(out))
        return STK_OK;
    return stk_check_per_channel("fill_values", count, "result", stk_channel_count(out));
}

/* Repeats the first `filled` bytes until there are `total`. */
static void repeat(char *bytes, size_t filled, size_t total)
{
    for (; filled < total; filled *= 2)
        memcpy(bytes + filled, bytes, STK_MIN(filled, total - filled));
}

static void fill_on_cpu(stk_floats values, const stk_tensor *out)
{
    const size_t total = stk_tensor_bytes(out), size = stk_type_size(out->type);
    const size_t per_value =
        values.count == 1 ? total : (size_t)out->strides[stk_channel_axis(out)];

    for (int64_t i = 0; i < values.count; i++) {
        char *first = (char *)out->data + (size_t)i * per_value;

        stk_convert(first, out->type, &values.at[i], STK_FLOAT32, 1);
        if (memcmp(first, first + 1, size - 1) == 0)
            memset(first, first[0], per_value);
        else
            repeat(first, size, per_value);
    }
    repeat(out->data, (size_t)values.count * per_value, total);
}

static stk_status fill_on_gpu(stk_workspace *ws, stk_floats values, const stk_tensor *out)
{
    void *elements = stk_scratch(ws, (size_t)values.count * stk_type_size(out->type));
    stk_tensor filler = *out;

    if (!elements)
        return STK_ERROR_MEMORY;
    stk_convert(elements, out->type, values.at, STK_FLOAT32, values.count);
    STK_TRY(stk_make_filler(ws, &filler, elements, values.count > 1 ? stk_channel_axis(out) : -1));
    STK_TRY(stk_copy(ws, out, &filler));
    stk_barrier(ws);
    return STK_OK;
}

stk_status stk_bounds_fill(stk_workspace *ws, const stk_bounds_args *args, const stk_tensor *out)
{
    if (stk_on_gpu(ws))
        return fill_on_gpu(ws, args->fill_values, out);
    fill_on_cpu(args->fill_values, out);
    return STK_OK;
}
