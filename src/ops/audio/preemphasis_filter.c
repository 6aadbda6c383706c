#include "base/arith.h"
#include "kernels/audio/preemphasis_cuda.h"
#include "ops/common/describe.h"
#include "ops/common/on_device.h"

#include <float.h>

typedef enum { ZERO, CLAMP, REFLECT } border_kind;

typedef struct {
    float preemph_coeff;
    border_kind border;
    stk_type dtype;
} preemphasis_args;

static const stk_param params[] = {
    STK_PARAM(FLOAT, preemphasis_args, preemph_coeff, .value = 0.97, .min = -FLT_MAX,
              .max = FLT_MAX, .per_sample = true, .doc = "The weight of the previous element."),
    STK_PARAM(CHOICE, preemphasis_args, border, .text = "clamp",
              .choices = STK_WORDS("zero", "clamp", "reflect"),
              .doc = "What precedes the first element: 0, that element itself, or the second."),
    STK_PARAM(TYPE, preemphasis_args, dtype, .value = STK_FLOAT32,
              .doc = "Element type of the result. Integers are rounded and clamped; the range is "
                     "never rescaled."),
    {0},
};

static stk_status describe(stk_workspace *ws)
{
    const preemphasis_args *args = stk_args(ws);
    const stk_tensor *in = stk_input(ws, 0);
    stk_tensor *out = stk_output_like(ws, 0, in);

    if (args->dtype == STK_BOOL)
        return stk_fail(STK_ERROR_ARGUMENT, "'dtype' must be a type of number, not bool");
    if (in->type == STK_BOOL)
        return stk_fail(STK_ERROR_DATA, "the input must hold numbers, not bool");
    out->type = args->dtype;
    stk_tensor_set_layout(out, ""); /* as in DALI */
    return STK_OK;
}

static stk_status filter_on_cpu(stk_workspace *ws, const stk_preemphasis *filter)
{
    const stk_tensor *out = stk_output(ws, 0);
    stk_tensor signal = *stk_input(ws, 0), result = *out;

    result.type = signal.type == STK_FLOAT64 ? STK_FLOAT64 : STK_FLOAT32;
    STK_TRY(stk_require_type(ws, &signal, result.type));
    if (result.type != out->type)
        STK_TRY(stk_move_to_scratch(ws, &result));
    stk_preemphasize(filter, result.type, result.data, signal.data);
    return result.type == out->type ? STK_OK : stk_cast(ws, out, &result);
}

static stk_status filter_on_gpu(stk_workspace *ws, const stk_preemphasis *filter)
{
    const stk_tensor *in = stk_input(ws, 0), *out = stk_output(ws, 0);
    const stk_preemphasis_job job = {stk_address_of(out->data), stk_address_of(in->data), out->type,
                                     in->type, *filter};

    return stk_enqueue(ws, &stk_kernel_preemphasize,
                       stk_ceil_div(filter->length, STK_PREEMPHASIS_PER_BLOCK), &job);
}

static int border_index(border_kind border, int64_t length)
{
    if (border == ZERO)
        return -1;
    return border == REFLECT && length > 1 ? 1 : 0;
}

static stk_status run(stk_workspace *ws)
{
    const preemphasis_args *args = stk_args(ws);
    const int64_t length = stk_tensor_volume(stk_input(ws, 0));
    const stk_preemphasis filter = {length, args->preemph_coeff,
                                    border_index(args->border, length)};

    if (length == 0)
        return STK_OK;
    if (filter.coefficient == 0) /* Wide integers stay exact, and an infinity makes no NaN. */
        return stk_cast(ws, stk_output(ws, 0), stk_input(ws, 0));
    return stk_on_gpu(ws) ? filter_on_gpu(ws, &filter) : filter_on_cpu(ws, &filter);
}

const stk_op stk_op_preemphasis_filter = {
    .size = sizeof(stk_op),
    .name = "preemphasis_filter",
    .doc =
        "Boosts high frequencies: `y[t] = x[t] - preemph_coeff * x[t - 1]`. As in DALI, an input "
        "with several axes is filtered as one flat signal, so downmix interleaved channels "
        "first.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(preemphasis_args),
    .infer = describe,
    .setup = describe,
    .run = run,
    .launch = run,
};
