#include "base/arith.h"
#include "ops/common/describe.h"
#include "ops/noise/chunks.h"

#include <math.h>

typedef struct {
    float mean, stddev;
} gaussian_args;

static const stk_param params[] = {
    STK_PARAM(FLOAT, gaussian_args, mean, .per_sample = true, .doc = "Of the noise."),
    STK_PARAM(FLOAT, gaussian_args, stddev, .value = 1, .per_sample = true, .max = INFINITY,
              .doc = "Its standard deviation, in the units of the input."),
    {0},
};

static void add_noise(stk_noise_chunk *chunk, const void *untyped)
{
    const gaussian_args args = *(const gaussian_args *)untyped;
    uint32_t words[STK_NOISE_CHUNK];
    float normals[STK_NOISE_CHUNK];

    chunk->kernels->bits(words, &chunk->stream, chunk->number);
    chunk->kernels->normals(normals, words);
    if (chunk->type == STK_FLOAT32)
        for (int i = 0; i < STK_NOISE_CHUNK; i++)
            chunk->floats[i] += args.mean + args.stddev * normals[i];
    else
        for (int i = 0; i < STK_NOISE_CHUNK; i++)
            chunk->doubles[i] += args.mean + args.stddev * normals[i];
}

static stk_type sum_type(stk_type type)
{
    return type == STK_FLOAT32 || stk_type_size(type) <= 2 ? STK_FLOAT32 : STK_FLOAT64;
}

static stk_status run(stk_workspace *ws)
{
    stk_add_noise_by_chunks(ws, sum_type(stk_input(ws, 0)->type), add_noise);
    return STK_OK;
}

static stk_status launch(stk_workspace *ws)
{
    const gaussian_args *args = stk_args(ws);
    const stk_noisy_data data = stk_noisy_data_of(ws);
    const stk_normal_noise_job job = {data, args->mean, args->stddev};
    const bool wide = sum_type(data.type) == STK_FLOAT64;

    return stk_enqueue(ws, wide ? &stk_kernel_wide_normal_noise : &stk_kernel_normal_noise,
                       stk_ceil_div(data.count, STK_NOISY_PER_BLOCK), &job);
}

const stk_op stk_op_noise_gaussian = {
    .size = sizeof(stk_op),
    .name = "noise.gaussian",
    .doc = "Adds normal noise to each element. Integers are rounded and clamped.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(gaussian_args),
    .traits = STK_OP_RANDOM,
    .infer = stk_describe_like_input,
    .setup = stk_describe_like_input,
    .run = run,
    .launch = launch,
};
