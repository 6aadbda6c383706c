#include "ops/audio/features.h"
#include "ops/audio/gpu_lines.h"
#include "ops/common/describe.h"

#include <inttypes.h>

#define SIZE .min = 1, .max = STK_MAX_FFT_SIZE

const stk_param stk_spectrogram_params[] = {
    STK_PARAM(INT, stk_spectrogram_args, nfft, .optional = true, SIZE,
              .doc = "Size of the FFT, which gives nfft // 2 + 1 bins. By default, "
                     "`window_length`. Sizes with no prime factor above 5 are the fastest."),
    STK_PARAM(INT, stk_spectrogram_args, window_length, .value = 512, SIZE,
              .doc = "Samples in a frame; at most `nfft`."),
    STK_PARAM(INT, stk_spectrogram_args, window_step, .value = 256, .min = 1, .max = INT32_MAX,
              .doc = "Samples from one frame to the next."),
    STK_PARAM(FLOATS, stk_spectrogram_args, window_fn, .optional = true,
              .doc = "A weight for each sample of a frame. By default a Hann window, taken at the "
                     "middles of the samples: sin(pi * (i + 0.5) / window_length) ** 2."),
    STK_PARAM(INT, stk_spectrogram_args, power, .value = 2, .min = 1, .max = 2,
              .doc = "1 for magnitudes, or 2 for their squares."),
    STK_PARAM(BOOL, stk_spectrogram_args, center_windows, .value = true,
              .doc = "Whether frames are centred on the multiples of `window_step`, for which the "
                     "signal is padded. Otherwise they start there."),
    STK_PARAM(BOOL, stk_spectrogram_args, reflect_padding, .value = true,
              .doc = "Whether that padding mirrors the signal, and is not zeros."),
    STK_PARAM(CHOICE, stk_spectrogram_args, layout, .text = "ft", .choices = STK_WORDS("ft", "tf"),
              .doc = "The order of the result's axes: frequency and time."),
    {0},
};

static int64_t fft_size(const stk_spectrogram_args *args)
{
    return args->nfft ? args->nfft : args->window_length;
}

int64_t stk_spectrogram_bins(const stk_spectrogram_args *args)
{
    return stk_bin_count(fft_size(args));
}

/* As in DALI, a signal that is less than a step too short for a frame still has one. */
static int64_t count_frames(const stk_spectrogram_args *args, int64_t length)
{
    const int64_t last_start = length - (args->center_windows ? 0 : args->window_length);

    return length == 0 ? 0 : STK_MAX(last_start / args->window_step + 1, 0);
}

static stk_status check_one_channel(const stk_tensor *in)
{
    int long_axes = 0;

    for (int axis = 0; axis < in->ndim; axis++)
        long_axes += !stk_may_equal(in->shape[axis], 1);
    if (long_axes <= 1)
        return STK_OK;
    return stk_fail(STK_ERROR_DATA,
                    "a spectrogram needs one channel, but got %s; decode with downmix=True",
                    stk_describe(in).text);
}

stk_status stk_describe_spectrogram(stk_workspace *ws, const stk_spectrogram_args *args,
                                    int64_t height)
{
    const stk_tensor *in = stk_input(ws, 0);
    const bool is_time_major = args->layout == STK_TIME_MAJOR;

    STK_TRY(stk_check_float_input(in));
    STK_TRY(check_one_channel(in));
    stk_tensor *out = stk_shape_output(ws, 0, STK_FLOAT32, 2, NULL);
    out->shape[is_time_major] = height;
    if (stk_tensor_is_known(in))
        out->shape[!is_time_major] = count_frames(args, stk_tensor_volume(in));
    return STK_OK;
}

void stk_add_spectrum(stk_tables *tables, const stk_spectrogram_args *args,
                      stk_scratch_layout *layout)
{
    const int64_t length = args->window_length;
    float *window = stk_scratch_part(layout, length, sizeof *window);

    for (int64_t i = 0; window && i < length; i++)
        window[i] = args->window_fn.count > 0
                        ? args->window_fn.at[i]
                        : (float)(0.5 - 0.5 * cos(2 * M_PI * ((double)i + 0.5) / (double)length));
    stk_plan_fft(&tables->fft, (int32_t)fft_size(args), layout);
    tables->transform.window = window;
    tables->transform.fft = &tables->fft;
    tables->transform.takes_root = args->power == 1;
}

static stk_framing framing_of(const stk_spectrogram_args *args, const stk_tensor *in)
{
    return (stk_framing){.length = stk_tensor_volume(in),
                         .first_start = args->center_windows ? -(args->window_length / 2) : 0,
                         .step = args->window_step,
                         .count = count_frames(args, stk_tensor_volume(in)),
                         .reflects = args->center_windows && args->reflect_padding};
}

stk_status stk_transform_frames(stk_workspace *ws, const stk_spectrogram_args *args,
                                const stk_line_transform *transform)
{
    const stk_tensor *in = stk_input(ws, 0), *out = stk_output(ws, 0);
    const stk_lines to = args->layout == STK_TIME_MAJOR ? (stk_lines){out->data, out->shape[1], 1}
                                                        : (stk_lines){out->data, 1, out->shape[1]};
    const stk_framing framing = framing_of(args, in);
    void *scratch = NULL;

    if (stk_on_gpu(ws))
        return stk_launch_signal(ws, to, in->data, &framing);
    float *edge = stk_scratch(ws, 2 * (size_t)args->window_length * sizeof *edge);
    if (!edge)
        return STK_ERROR_MEMORY;
    STK_TRY(stk_transform_scratch(ws, transform, &scratch));
    stk_transform_signal(stk_simd_level(), transform, to, in->data, &framing, edge, scratch);
    return STK_OK;
}

static stk_status describe(stk_workspace *ws)
{
    const stk_spectrogram_args *args = stk_args(ws);

    STK_TRY(stk_describe_spectrogram(ws, args, stk_spectrogram_bins(args)));
    stk_tensor_set_layout(stk_output(ws, 0), args->layout == STK_TIME_MAJOR ? "tf" : "ft");
    return STK_OK;
}

static stk_status infer(stk_workspace *ws)
{
    const stk_spectrogram_args *args = stk_args(ws);

    if (args->window_length > fft_size(args))
        return stk_fail(STK_ERROR_ARGUMENT,
                        "window_length (%" PRId64 ") must not be above nfft (%" PRId64 ")",
                        args->window_length, args->nfft);
    if (args->window_fn.count > 0 && args->window_fn.count != args->window_length)
        return stk_fail(STK_ERROR_ARGUMENT,
                        "window_fn has %" PRId64 " weights, but window_length is %" PRId64,
                        args->window_fn.count, args->window_length);
    return describe(ws);
}

static void make_tables(stk_tables *tables, const void *args, stk_scratch_layout *layout)
{
    stk_add_spectrum(tables, args, layout);
}

static stk_status run(stk_workspace *ws)
{
    const stk_spectrogram_args *args = stk_args(ws);
    stk_line_transform transform;

    STK_TRY(stk_find_transform(ws, make_tables, args->window_length, &transform));
    return stk_transform_frames(ws, args, &transform);
}

const stk_op stk_op_spectrogram = {
    .size = sizeof(stk_op),
    .name = "spectrogram",
    .doc = "The power spectrum of each frame of a float32 signal with one channel. A signal that "
           "is empty, or too short for a frame, gives no frames.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .params = stk_spectrogram_params,
    .args_size = sizeof(stk_spectrogram_args),
    .infer = infer,
    .setup = describe,
    .run = run,
    .launch = run,
    STK_TABLE_CALLBACKS,
};
