#include "ops/transforms/frames.h"

#include "base/arith.h"
#include "kernels/convert/convert.h"
#include "ops/common/image_layout.h"
#include "tensor/tensor.h"

#include <inttypes.h>
#include <math.h>

static stk_status count_frames(stk_frames *frames, const char *name, int64_t count)
{
    if (count == 0)
        return stk_fail(STK_ERROR_ARGUMENT, "'%s' has no frames", name);
    if (count > 1 && frames->count > 1 && count != frames->count)
        return stk_fail(STK_ERROR_ARGUMENT,
                        "'%s' has %" PRId64 " frames, but another argument has %" PRId64, name,
                        count, frames->count);
    frames->count = STK_MAX(frames->count, count);
    return STK_OK;
}

stk_status stk_read_frame(stk_frames *frames, const char *name, const stk_tensor *argument,
                          stk_numbers *numbers)
{
    numbers->name = name;
    numbers->count = 0;
    if (!argument)
        return STK_OK;
    const int64_t length = stk_is_sequence(argument) ? argument->shape[0] : 1;
    if (stk_is_sequence(argument))
        STK_TRY(count_frames(frames, name, length));
    const int64_t count = stk_tensor_volume(argument) / length;
    if (count > (int64_t)STK_COUNT(numbers->at))
        return stk_fail(STK_ERROR_ARGUMENT, "'%s' has too many values: %s", name,
                        stk_describe(argument).text);
    if (count == 0)
        return STK_OK;

    const size_t start = (size_t)(frames->index % length * count) * stk_type_size(argument->type);
    const char *from = (const char *)argument->data + start;
    float floats[STK_COUNT(numbers->at)];

    if (frames->precise)
        stk_convert(numbers->at, STK_FLOAT64, from, argument->type, count);
    else
        stk_convert(floats, STK_FLOAT32, from, argument->type, count);
    for (int i = 0; i < count; i++) {
        const double number = frames->precise ? numbers->at[i] : floats[i];

        if (!isfinite(number))
            return stk_fail(STK_ERROR_ARGUMENT, "'%s' must be finite; got %g", name, number);
        numbers->at[numbers->count++] = number;
    }
    return STK_OK;
}

stk_status stk_read_frame_exactly(stk_frames *frames, const char *name, const stk_tensor *argument,
                                  int count, stk_numbers *numbers)
{
    STK_TRY(stk_read_frame(frames, name, argument, numbers));
    if (numbers->count != count)
        return stk_fail(STK_ERROR_ARGUMENT, "'%s' must have %d value%s, not %d", name, count,
                        count == 1 ? "" : "s", numbers->count);
    return STK_OK;
}

stk_status stk_repeat_numbers(stk_numbers *numbers, int count, double fallback)
{
    if (numbers->count == count)
        return STK_OK;
    if (numbers->count > 1)
        return stk_fail(STK_ERROR_ARGUMENT, "'%s' must have one value or %d, not %d", numbers->name,
                        count, numbers->count);
    const double value = numbers->count ? numbers->at[0] : fallback;
    for (int i = 0; i < count; i++)
        numbers->at[i] = value;
    numbers->count = count;
    return STK_OK;
}

stk_status stk_check_frames(const stk_frames *frames, const stk_tensor *data)
{
    if (frames->count > 0 && !stk_is_sequence(data))
        return stk_fail(STK_ERROR_ARGUMENT,
                        "an argument is per frame, but the input is no sequence; got %s",
                        stk_describe(data).text);
    if (frames->count > 1 && frames->count != data->shape[0])
        return stk_fail(STK_ERROR_ARGUMENT,
                        "an argument has %" PRId64 " frames, but the input has %" PRId64,
                        frames->count, data->shape[0]);
    return STK_OK;
}

stk_status stk_check_frame_constants(const stk_workspace *ws, const stk_param *params, bool *all)
{
    *all = true;
    for (const stk_param *param = params; param->size; param++) {
        const void *field = (const char *)stk_args(ws) + param->offset;
        stk_numbers numbers;

        if (param->kind != STK_PARAM_TENSOR)
            continue;
        if (stk_varies(ws, field))
            *all = false;
        else
            STK_TRY(stk_read_frame(&(stk_frames){0}, param->name, *(const stk_tensor *const *)field,
                                   &numbers));
    }
    return STK_OK;
}
