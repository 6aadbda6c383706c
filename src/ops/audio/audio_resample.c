#include "ops/audio/resampling_node.h"
#include "ops/common/arguments.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

typedef struct {
    float in_rate, out_rate, scale;
    int64_t out_length;
    stk_resampler_args resampler;
    stk_type dtype;
} resample_args;

#define RATE .optional = true, .per_sample = true, .min = 0, .max = FLT_MAX

static const stk_param params[] = {
    STK_PARAM(FLOAT, resample_args, in_rate, RATE,
              .doc = "The input's sampling rate, in the same unit as `out_rate`."),
    STK_PARAM(FLOAT, resample_args, out_rate, RATE,
              .doc = "The result's sampling rate. The length is rounded up."),
    STK_PARAM(FLOAT, resample_args, scale, RATE,
              .doc = "Instead of the two rates: the result's divided by the input's."),
    STK_PARAM(INT, resample_args, out_length, .optional = true, .per_sample = true, .min = 0,
              .max = INFINITY, .doc = "Instead of the rates or `scale`: the result's length."),
    STK_GROUP(resample_args, resampler, stk_resampler_params),
    STK_PARAM(TYPE, resample_args, dtype, .optional = true,
              .doc = "Element type of the result, if not the input's. Values are rescaled: the "
                     "range of an integer type stands for -1 to 1, so silence is the middle of an "
                     "unsigned type."),
    {0},
};

static stk_status check_choice(const stk_workspace *ws, const resample_args *args)
{
    const bool has_rates = stk_given(ws, &args->in_rate);

    if (has_rates != stk_given(ws, &args->out_rate))
        return stk_fail(STK_ERROR_ARGUMENT, "'in_rate' and 'out_rate' must be given together");
    if (!has_rates && !stk_given(ws, &args->scale) && !stk_given(ws, &args->out_length))
        return stk_fail(STK_ERROR_ARGUMENT,
                        "give 'in_rate' and 'out_rate', or 'scale', or 'out_length'");
    STK_TRY(STK_NOT_BOTH(ws, args, in_rate, scale));
    STK_TRY(STK_NOT_BOTH(ws, args, in_rate, out_length));
    return STK_NOT_BOTH(ws, args, scale, out_length);
}

static stk_status check_in_rate(const stk_workspace *ws, const resample_args *args)
{
    if (stk_given(ws, &args->in_rate) && stk_is_known(ws, &args->in_rate) && args->in_rate == 0)
        return stk_fail(STK_ERROR_ARGUMENT, "'in_rate' must be above 0");
    return STK_OK;
}

/* An `out_rate` of 0 gives an empty result. */
static stk_status find_rates(const stk_workspace *ws, int64_t length, stk_rate_change *change)
{
    const resample_args *args = stk_args(ws);

    if (stk_given(ws, &args->in_rate))
        *change = (stk_rate_change){.in_rate = args->in_rate, .out_rate = args->out_rate};
    else if (stk_given(ws, &args->scale))
        *change = (stk_rate_change){.in_rate = 1, .out_rate = args->scale};
    else if (length > 0 || args->out_length == 0)
        *change = (stk_rate_change){.in_rate = length > 0 ? (double)length : 1,
                                    .out_rate = (double)args->out_length};
    else
        return stk_fail(STK_ERROR_DATA, "cannot make %" PRId64 " samples from an empty input",
                        args->out_length);
    if (change->out_rate == 0)
        return STK_OK;
    return stk_check_rates(&args->resampler, change->in_rate, change->out_rate);
}

static bool rates_are_known(const stk_workspace *ws, const resample_args *args, int64_t length)
{
    if (stk_given(ws, &args->out_length))
        return stk_is_known(ws, &args->out_length) && length != STK_UNKNOWN;
    return stk_is_known(ws, &args->in_rate) && stk_is_known(ws, &args->out_rate) &&
           stk_is_known(ws, &args->scale);
}

static stk_status infer(stk_workspace *ws)
{
    const resample_args *args = stk_args(ws);
    const stk_tensor *in = stk_input(ws, 0);
    stk_tensor *out = stk_output(ws, 0);
    stk_rate_change change = {0};

    STK_TRY(check_choice(ws, args));
    STK_TRY(check_in_rate(ws, args));
    STK_TRY(stk_describe_resampled(ws, args->dtype));
    const int64_t length = in->ndim == STK_UNKNOWN ? STK_UNKNOWN : in->shape[0];
    if (rates_are_known(ws, args, length)) {
        STK_TRY(find_rates(ws, length, &change));
        if (length != STK_UNKNOWN)
            out->shape[0] = stk_resampled_length(&change, length);
    }
    if (stk_given(ws, &args->out_length) && stk_is_known(ws, &args->out_length))
        out->shape[0] = args->out_length;
    return STK_OK;
}

static stk_status open_node(stk_workspace *ws, void **state)
{
    const resample_args *args = stk_args(ws);

    return stk_open_resampler(&args->resampler, state);
}

static stk_status setup(stk_workspace *ws)
{
    const resample_args *args = stk_args(ws);
    stk_rate_change change = {0};

    STK_TRY(check_in_rate(ws, args));
    STK_TRY(stk_describe_resampled(ws, args->dtype));
    STK_TRY(find_rates(ws, stk_input(ws, 0)->shape[0], &change));
    stk_set_rates(ws, change.in_rate, change.out_rate);
    if (stk_given(ws, &args->out_length)) /* whichever way the rates' ratio was rounded */
        stk_output(ws, 0)->shape[0] = args->out_length;
    return STK_OK;
}

const stk_op stk_op_audio_resample = {
    .size = sizeof(stk_op),
    .name = "audio_resample",
    .old_names = STK_WORDS("experimental.audio_resample"),
    .doc =
        "Changes the sampling rate of audio of shape (time) or (time, channels), with a "
        "Hann-windowed sinc filter. The input and the result are float32 or integers of up to 32 "
        "bits. If the rates are equal, only the type is converted.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(resample_args),
    .traits = STK_RESAMPLER_TRAITS,
    .infer = infer,
    .open = open_node,
    .setup = setup,
    STK_RESAMPLER_CALLBACKS,
};
