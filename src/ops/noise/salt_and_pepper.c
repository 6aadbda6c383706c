#include "base/arith.h"
#include "kernels/convert/convert.h"
#include "kernels/noise/arithmetic.h"
#include "ops/common/describe.h"
#include "ops/noise/chunks.h"
#include "tensor/type.h"

#include <math.h>
#include <string.h>

typedef struct {
    float prob, salt_vs_pepper, salt_val, pepper_val;
    bool per_channel;
} salt_and_pepper_args;

static const stk_param params[] = {
    STK_PARAM(FLOAT, salt_and_pepper_args, prob, .value = 0.05, .per_sample = true, .max = 1,
              .doc = "The chance that a pixel is replaced."),
    STK_PARAM(FLOAT, salt_and_pepper_args, salt_vs_pepper, .value = 0.5, .per_sample = true,
              .max = 1, .doc = "The share of salt among those that are."),
    STK_PARAM(FLOAT, salt_and_pepper_args, salt_val, .optional = true, .per_sample = true,
              .doc = "By default the type's greatest value, or 1 for floats."),
    STK_PARAM(FLOAT, salt_and_pepper_args, pepper_val, .optional = true, .per_sample = true,
              .doc = "By default the type's least value, or -1 for floats."),
    STK_PARAM(BOOL, salt_and_pepper_args, per_channel,
              .doc = "Whether each channel has its own draw. The channels are the axis C, or the "
                     "last axis if there is no layout."),
    {0},
};

/* What converts to the default of salt, for a `sign` of 1, or of pepper, for -1. */
static float extreme_of(stk_type type, float sign)
{
    if (type == STK_BOOL)
        return sign > 0 ? 1 : 0;
    return stk_type_is_integer(type) ? sign * INFINITY : sign;
}

/* Fractions are cut off for integer types, as in DALI. */
static uint64_t make_replacement(stk_workspace *ws, const float *argument, float sign)
{
    const stk_type type = stk_input(ws, 0)->type;
    const float extreme = extreme_of(type, sign);
    const float given = stk_type_is_integer(type) ? truncf(*argument) : *argument;
    uint64_t replacement = 0;

    stk_convert(&replacement, type, stk_given(ws, argument) ? &given : &extreme, STK_FLOAT32, 1);
    return replacement;
}

static stk_status setup(stk_workspace *ws)
{
    const salt_and_pepper_args *args = stk_args(ws);
    const stk_tensor *in = stk_input(ws, 0);
    const int channel_axis = in->layout[0] ? stk_tensor_axis(in, 'C') : in->ndim - 1;
    stk_impulse_noise *job = stk_job(ws);

    *job = (stk_impulse_noise){
        .places = stk_tensor_volume(in),
        .channels = 1,
        .inner = 1,
        .salt_below = (uint64_t)(0x1p32 * args->prob * args->salt_vs_pepper),
        .pepper_below = (uint64_t)(0x1p32 * args->prob),
        .salt = make_replacement(ws, &args->salt_val, 1),
        .pepper = make_replacement(ws, &args->pepper_val, -1),
    };
    if (!args->per_channel && channel_axis >= 0 && job->places > 0) {
        job->channels = in->shape[channel_axis];
        job->places /= job->channels;
        for (int axis = channel_axis + 1; axis < in->ndim; axis++)
            job->inner *= in->shape[axis];
    }
    return stk_describe_like_input(ws);
}

static void replace(const stk_impulse_noise *job, char *data, int64_t size, int64_t place,
                    const uint64_t *replacement)
{
    const int64_t first = stk_first_of_place(job, place);

    for (int64_t channel = 0; channel < job->channels; channel++)
        memcpy(data + (first + channel * job->inner) * size, replacement, (size_t)size);
}

static stk_status run(stk_workspace *ws)
{
    const stk_impulse_noise *job = stk_job(ws);
    const stk_tensor *out = stk_output(ws, 0);
    const int64_t size = (int64_t)stk_type_size(out->type);
    const stk_noise_kernels *kernels = stk_noise_kernels_for(stk_simd_level());
    const stk_random stream = stk_sample_random(ws);
    uint32_t words[STK_NOISE_CHUNK];

    stk_tensor_copy(out, stk_input(ws, 0));
    for (int64_t done = 0; done < job->places; done += STK_NOISE_CHUNK) {
        const int64_t count = STK_MIN(job->places - done, STK_NOISE_CHUNK);

        kernels->bits(words, &stream, (uint64_t)done / STK_NOISE_CHUNK);
        for (int64_t i = 0; i < count; i++)
            if (words[i] < job->pepper_below)
                replace(job, out->data, size, done + i,
                        words[i] < job->salt_below ? &job->salt : &job->pepper);
    }
    return STK_OK;
}

static stk_status launch(stk_workspace *ws)
{
    const stk_impulse_noise *noise = stk_job(ws);
    const stk_noisy_data data = stk_noisy_data_of(ws);
    const stk_salt_and_pepper_job job = {data, *noise, (int)stk_type_size(data.type)};

    return stk_enqueue(ws, &stk_kernel_salt_and_pepper,
                       stk_ceil_div(noise->places, STK_PLACES_PER_BLOCK), &job);
}

const stk_op stk_op_noise_salt_and_pepper = {
    .size = sizeof(stk_op),
    .name = "noise.salt_and_pepper",
    .doc = "Replaces random pixels by one of two values: salt and pepper.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(salt_and_pepper_args),
    .job_size = sizeof(stk_impulse_noise),
    .traits = STK_OP_RANDOM,
    .infer = stk_describe_like_input,
    .setup = setup,
    .run = run,
    .launch = launch,
};
