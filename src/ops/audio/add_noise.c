#include "base/arith.h"
#include "kernels/audio/add_signal.h"
#include "kernels/noise/noise.h"
#include "ops/common/describe.h"
#include "ops/reductions/totals.h"

#include <inttypes.h>
#include <math.h>

typedef struct {
    float snr;
} add_noise_args;

static const stk_param params[] = {
    STK_PARAM(FLOAT, add_noise_args, snr, .required = true, .min = -200, .max = 200,
              .per_sample = true,
              .doc = "The mean power of the signal over that of the added noise, in dB."),
    {0},
};

enum { SIGNAL, NOISE };

static stk_status check_audio(const char *name, const stk_tensor *audio)
{
    if (stk_may_hold(audio, STK_FLOAT32) && (stk_may_equal(audio->ndim, 1) || audio->ndim == 2))
        return STK_OK;
    return stk_fail(STK_ERROR_DATA,
                    "the %s must be float32, of shape (time) or (time, channels); got %s", name,
                    stk_describe(audio).text);
}

static int64_t channels_of(const stk_tensor *audio)
{
    if (audio->ndim == STK_UNKNOWN)
        return STK_UNKNOWN;
    return audio->ndim == 2 ? audio->shape[1] : 1;
}

static stk_status describe(stk_workspace *ws)
{
    const stk_tensor *signal = stk_output_like(ws, 0, stk_input(ws, SIGNAL));

    STK_TRY(check_audio("signal", signal));
    if (stk_input_count(ws) <= NOISE)
        return STK_OK;
    STK_TRY(check_audio("noise", stk_input(ws, NOISE)));

    const int64_t channels = channels_of(stk_input(ws, NOISE));
    if (channels == 1 || stk_may_equal(channels, channels_of(signal)))
        return STK_OK;
    return stk_fail(STK_ERROR_DATA,
                    "the noise must have one channel, or the signal's %" PRId64 "; got %" PRId64,
                    channels_of(signal), channels);
}

static void make_white_noise(const stk_random *random, float *to, int64_t count)
{
    const stk_noise_kernels *kernels = stk_noise_kernels_for(stk_simd_level());
    uint32_t words[STK_NOISE_CHUNK];
    float normals[STK_NOISE_CHUNK];

    for (int64_t done = 0; done < count; done += STK_NOISE_CHUNK) {
        kernels->bits(words, random, (uint64_t)(done / STK_NOISE_CHUNK));
        kernels->normals(normals, words);
        memcpy(to + done, normals, (size_t)STK_MIN(count - done, STK_NOISE_CHUNK) * sizeof *to);
    }
}

/* Repeats the first `period` of `count` elements. Each copy doubles what is there. */
static void loop(float *elements, int64_t period, int64_t count)
{
    for (int64_t done = period; done < count; done *= 2)
        memcpy(elements + done, elements, (size_t)STK_MIN(done, count - done) * sizeof *elements);
}

/* Fills `out` with a random stretch of a longer noise, or with a shorter one over and over. */
static void fit_noise(stk_random *random, const stk_tensor *out, const stk_tensor *noise)
{
    const int64_t length = STK_MIN(out->shape[0], noise->shape[0]);
    const uint64_t start = stk_random_below(random, (uint64_t)(noise->shape[0] - length) + 1);
    stk_tensor to = *out, from = *out;

    to.shape[0] = from.shape[0] = length;
    from.data = (float *)noise->data + (int64_t)start * channels_of(noise);
    if (channels_of(noise) == 1) {
        from.strides[0] = sizeof(float);
        from.strides[1] = 0;
    }
    stk_tensor_copy(&to, &from);
    loop(out->data, stk_tensor_volume(&to), stk_tensor_volume(out));
}

/* Each channel's sum of squares, in scratch memory. */
static stk_status find_energies(stk_workspace *ws, const stk_tensor *audio, double **energies)
{
    const stk_grouping channels = stk_group_along(audio, 1);
    const size_t bytes = (size_t)channels.groups * sizeof(double);
    double *zeros = stk_scratch(ws, bytes);
    stk_fold fold;

    if (!zeros)
        return STK_ERROR_MEMORY;
    STK_TRY(stk_begin_totals(ws, STK_FOLD_SQUARES, audio->type, channels.groups, &fold));
    fold.centres = memset(zeros, 0, bytes);
    stk_fold_in(&fold, &channels, audio->data);
    *energies = fold.totals;
    return STK_OK;
}

/* `out` holds the noise, and gets the result. */
static stk_status mix(stk_workspace *ws, const stk_tensor *out, const stk_tensor *signal)
{
    const add_noise_args *args = stk_args(ws);
    const double ratio = pow(10, args->snr / 10.0);
    double *of_signal = NULL, *of_noise = NULL;
    double *gains = stk_scratch(ws, (size_t)channels_of(out) * sizeof *gains);

    if (!gains)
        return STK_ERROR_MEMORY;
    STK_TRY(find_energies(ws, signal, &of_signal));
    STK_TRY(find_energies(ws, out, &of_noise));
    for (int64_t c = 0; c < channels_of(out); c++) {
        const double gain = sqrt(of_signal[c] / (ratio * of_noise[c]));

        gains[c] = isfinite(gain) ? gain : 0;
    }
    stk_scale_and_add_signal(out->data, gains, signal->data, out->shape[0], channels_of(out));
    return STK_OK;
}

static stk_status run(stk_workspace *ws)
{
    const stk_tensor *signal = stk_input(ws, SIGNAL), *out = stk_output(ws, 0);
    const stk_tensor *noise = stk_input_count(ws) > NOISE ? stk_input(ws, NOISE) : NULL;
    stk_random random = stk_sample_random(ws);

    if (stk_tensor_volume(out) == 0 || (noise && noise->shape[0] == 0)) {
        stk_tensor_copy(out, signal);
        return STK_OK;
    }
    if (noise)
        fit_noise(&random, out, noise);
    else
        make_white_noise(&random, out->data, stk_tensor_volume(out));
    return mix(ws, out, signal);
}

const stk_op stk_op_add_noise = {
    .size = sizeof(stk_op),
    .name = "add_noise",
    .doc =
        "Adds noise to float32 audio of shape (time) or (time, channels), at a given "
        "signal-to-noise ratio. The noise is the second input, or else white and Gaussian. A "
        "longer one gives a random stretch, a shorter one is looped, and a mono one goes to all "
        "channels. As in torchaudio, each channel is scaled by itself. A channel is unchanged if "
        "its signal or its noise is silent, empty or not finite. The result is not clipped.",
    .min_inputs = 1,
    .max_inputs = 2,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(add_noise_args),
    .traits = STK_OP_RANDOM,
    .infer = describe,
    .setup = describe,
    .run = run,
};
