#include "base/arith.h"
#include "kernels/noise/arithmetic.h"
#include "ops/common/describe.h"
#include "ops/noise/chunks.h"

typedef struct {
    float factor;
} shot_args;

static const stk_param params[] = {
    STK_PARAM(FLOAT, shot_args, factor, .value = 12, .per_sample = true,
              .doc = "The intensity of one photon. More gives more noise, and 0 gives none."),
    {0},
};

static void count_photons(stk_noise_chunk *chunk, const void *args)
{
    const float factor = ((const shot_args *)args)->factor;
    float *values = chunk->floats;
    uint32_t words[STK_NOISE_CHUNK];
    float means[STK_NOISE_CHUNK], normals[STK_NOISE_CHUNK], counts[STK_NOISE_CHUNK];

    for (int i = 0; i < STK_NOISE_CHUNK; i++)
        means[i] = stk_poisson_mean(values[i], factor);
    chunk->kernels->bits(words, &chunk->stream, 2 * chunk->number);
    chunk->kernels->normals(normals, words);
    chunk->kernels->bits(words, &chunk->stream, 2 * chunk->number + 1);
    chunk->kernels->poissons(counts, means, normals, words);
    for (int i = 0; i < STK_NOISE_CHUNK; i++)
        values[i] = means[i] < STK_GREATEST_POISSON_MEAN ? counts[i] * factor : values[i];
}

static stk_status run(stk_workspace *ws)
{
    const shot_args *args = stk_args(ws);

    if (args->factor == 0)
        stk_tensor_copy(stk_output(ws, 0), stk_input(ws, 0));
    else
        stk_add_noise_by_chunks(ws, STK_FLOAT32, count_photons);
    return STK_OK;
}

static stk_status launch(stk_workspace *ws)
{
    const shot_args *args = stk_args(ws);
    const stk_shot_noise_job job = {stk_noisy_data_of(ws), args->factor};

    if (args->factor == 0)
        return stk_copy(ws, stk_output(ws, 0), stk_input(ws, 0));
    return stk_enqueue(ws, &stk_kernel_shot_noise,
                       stk_ceil_div(job.data.count, STK_NOISY_PER_BLOCK), &job);
}

const stk_op stk_op_noise_shot = {
    .size = sizeof(stk_op),
    .name = "noise.shot",
    .doc = "Replaces each element x by factor times a Poisson count with the mean x / factor, or 0 "
           "if that is negative. Integers are rounded and clamped.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(shot_args),
    .traits = STK_OP_RANDOM,
    .infer = stk_describe_like_input,
    .setup = stk_describe_like_input,
    .run = run,
    .launch = launch,
};
