#include "ops/audio/resampling_node.h"

#include <math.h>

typedef struct {
    stk_floats factors;
    float quality;
} speed_args;

static const stk_param params[] = {
    STK_PARAM(FLOATS, speed_args, factors, .list = STK_LIST(0.9f, 1, 1.1f), .per_sample = true,
              .min = 0.001, .max = 1000, .min_count = 1,
              .doc = "The speeds to draw from, each as likely as the others. Above 1 is faster."),
    STK_PARAM(FLOAT, speed_args, quality, .value = 50, .min = 0, .max = 100,
              .doc = "Sets the length of the resampling filter, as in `audio_resample`."),
    {0},
};

static stk_status infer(stk_workspace *ws)
{
    return stk_describe_resampled(ws, STK_NO_TYPE);
}

static stk_status open_node(stk_workspace *ws, void **state)
{
    const speed_args *args = stk_args(ws);

    return stk_open_resampler(&(stk_resampler_args){args->quality, .antialias = true}, state);
}

/* Of the shortest decimal that rounds to `factor`. The float nearest to 0.9 lies below it, and
 * would make 1001 samples of 900. */
static double decimal_denominator(float factor)
{
    double denominator = 1;

    while ((float)(round(factor * denominator) / denominator) != factor)
        denominator *= 10;
    return denominator;
}

static stk_status setup(stk_workspace *ws)
{
    const speed_args *args = stk_args(ws);
    stk_random random = stk_sample_random(ws);
    const int64_t drawn = (int64_t)stk_random_below(&random, (uint64_t)args->factors.count);
    const float factor = args->factors.at[drawn];
    const double denominator = decimal_denominator(factor);

    STK_TRY(stk_describe_resampled(ws, STK_NO_TYPE));
    stk_note_draws(ws, &drawn, 1);
    stk_set_rates(ws, round(factor * denominator), denominator);
    return STK_OK;
}

const stk_op stk_op_speed_perturb = {
    .size = sizeof(stk_op),
    .name = "speed_perturb",
    .doc = "Plays audio of shape (time) or (time, channels) faster or slower, which also changes "
           "its pitch, by a factor that is drawn for each sample. It resamples as `audio_resample` "
           "does with `antialias`, to a length of ceil(length / factor). A factor of 1 changes "
           "nothing.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(speed_args),
    .traits = STK_OP_RANDOM | STK_RESAMPLER_TRAITS,
    .infer = infer,
    .open = open_node,
    .setup = setup,
    STK_RESAMPLER_CALLBACKS,
};
