#include "ops/audio/features.h"
#include "ops/common/describe.h"

#include <float.h>

#define HERTZ .min = 0, .max = FLT_MAX

const stk_param stk_mel_params[] = {
    STK_PARAM(INT, stk_mel_args, nfilter, .value = 128, .min = 1, .max = 1 << 16,
              .doc = "The number of filters."),
    STK_PARAM(FLOAT, stk_mel_args, sample_rate, .value = 44100, HERTZ,
              .doc = "Of the audio, in Hz. The last bin is taken to be at half of it."),
    STK_PARAM(FLOAT, stk_mel_args, freq_low, HERTZ, .doc = "Where the first filter starts, in Hz."),
    STK_PARAM(FLOAT, stk_mel_args, freq_high, HERTZ,
              .doc = "Where the last filter ends, in Hz. 0 is half of `sample_rate`."),
    STK_PARAM(BOOL, stk_mel_args, normalize, .value = true,
              .doc = "Whether each triangle has an area of 1, and not a height of 1."),
    STK_PARAM(CHOICE, stk_mel_args, mel_formula, .text = "slaney",
              .choices = STK_WORDS("slaney", "htk"),
              .doc = "The mel scale: Slaney's, which is linear up to 1 kHz, or HTK's."),
    {0},
};

/* Slaney's scale has 15 mels below 1 kHz, and then 27 for each factor of 6.4. */
static double to_mels(const stk_mel_args *args, double hertz)
{
    if (args->mel_formula == STK_HTK)
        return 2595 * log10(1 + hertz / 700);
    return hertz < 1000 ? hertz * 15 / 1000 : 15 + 27 * log(hertz / 1000) / log(6.4);
}

static double to_hertz(const stk_mel_args *args, double mels)
{
    if (args->mel_formula == STK_HTK)
        return 700 * (pow(10, mels / 2595) - 1);
    return mels < 15 ? mels * 1000 / 15 : 1000 * pow(6.4, (mels - 15) / 27);
}

static double highest(const stk_mel_args *args)
{
    return args->freq_high > 0 ? args->freq_high : args->sample_rate / 2.0;
}

/* Filter i rises from corner i to corner i + 1, and falls to corner i + 2. */
static double corner(const stk_mel_args *args, int64_t i)
{
    const double low = to_mels(args, args->freq_low), high = to_mels(args, highest(args));

    return to_hertz(args, low + (high - low) * (double)i / (double)(args->nfilter + 1));
}

/* Without `weights`, it only finds the bins. */
static stk_band make_filter(const stk_mel_args *args, int64_t i, int64_t bins, float *weights)
{
    const double low = corner(args, i), peak = corner(args, i + 1), high = corner(args, i + 2);
    const double spacing = args->sample_rate / 2.0 / (double)(bins - 1);
    const double first = fmin(floor(low / spacing) + 1, (double)bins);
    const double end = fmin(ceil(high / spacing), (double)bins);
    const stk_band band = {(int32_t)first, (int32_t)fmax(end - first, 0), 0};

    for (int32_t k = 0; weights && k < band.count; k++) {
        const double hertz = (band.first + k) * spacing;
        const double level = fmin((hertz - low) / (peak - low), (high - hertz) / (high - peak));
        weights[k] = (float)(fmax(level, 0) * (args->normalize ? 2 / (high - low) : 1));
    }
    return band;
}

void stk_add_mel_filters(stk_tables *tables, const stk_mel_args *args, stk_scratch_layout *layout)
{
    const int64_t bins = stk_transformed_length(&tables->transform);
    stk_band_matrix *m = &tables->matrix;

    m->rows = args->nfilter;
    for (int64_t i = 0; i < m->rows; i++)
        m->weight_count += make_filter(args, i, bins, NULL).count;
    m->bands = stk_scratch_part(layout, m->rows, sizeof *m->bands);
    m->weights = stk_scratch_part(layout, m->weight_count, sizeof *m->weights);
    for (int64_t i = 0, offset = 0; m->bands && i < m->rows; offset += m->bands[i++].count) {
        m->bands[i] = make_filter(args, i, bins, m->weights + offset);
        m->bands[i].offset = offset;
    }
    tables->transform.matrix = m;
}

static stk_status find_frequency_axis(const stk_tensor *in, int *axis)
{
    *axis = STK_UNKNOWN;
    if (!stk_rank_and_layout_are_known(in))
        return STK_OK;
    *axis = in->layout[0] ? stk_tensor_axis(in, 'f') : STK_MAX(in->ndim - 2, 0);
    if (*axis < 0 || in->ndim == 0)
        return stk_fail(STK_ERROR_DATA, "the input has no axis f: %s", stk_describe(in).text);
    if (in->shape[*axis] == 0 || in->shape[*axis] > STK_MAX_FFT_SIZE)
        return stk_fail(STK_ERROR_DATA, "axis %d of %s cannot be the bins of an FFT", *axis,
                        stk_describe(in).text);
    return STK_OK;
}

static stk_status describe(stk_workspace *ws)
{
    const stk_mel_args *args = stk_args(ws);
    int axis = STK_UNKNOWN;

    STK_TRY(stk_check_float_input(stk_input(ws, 0)));
    STK_TRY(find_frequency_axis(stk_input(ws, 0), &axis));
    stk_describe_transformed(ws, axis, args->nfilter);
    return STK_OK;
}

static stk_status infer(stk_workspace *ws)
{
    const stk_mel_args *args = stk_args(ws);

    if (args->freq_low >= highest(args) || highest(args) > args->sample_rate)
        return stk_fail(STK_ERROR_ARGUMENT,
                        "the filters cannot go from %g Hz to %g Hz at a sample_rate of %g",
                        args->freq_low, highest(args), args->sample_rate);
    return describe(ws);
}

static void make_tables(stk_tables *tables, const void *args, stk_scratch_layout *layout)
{
    stk_add_mel_filters(tables, args, layout);
}

static stk_status run(stk_workspace *ws)
{
    const stk_tensor *in = stk_input(ws, 0);
    int axis = 0;

    STK_TRY(find_frequency_axis(in, &axis));
    return stk_transform_axis(ws, make_tables, axis, in->shape[axis]);
}

const stk_op stk_op_mel_filter_bank = {
    .size = sizeof(stk_op),
    .name = "mel_filter_bank",
    .doc = "Sums a spectrogram's bins in triangular filters that are evenly spaced in mels. The "
           "bins are on the axis f, or without a layout on the last axis but one.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .params = stk_mel_params,
    .args_size = sizeof(stk_mel_args),
    .infer = infer,
    .setup = describe,
    .run = run,
    .launch = run,
    STK_TABLE_CALLBACKS,
    .fuse_with = stk_fuse_mel_filters,
};
