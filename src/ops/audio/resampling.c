#include "ops/audio/resampling.h"

#include "base/alloc.h"
#include "base/arith.h"
#include "kernels/sinc/sinc.h"

#include <math.h>
#include <string.h>

const stk_param stk_resampler_params[] = {
    STK_PARAM(FLOAT, stk_resampler_args, quality, .value = 50, .min = 0, .max = 100,
              .doc = "Sets the length of the resampling filter: 0, 50 and 100 give a sinc with 3, "
                     "16 and 64 lobes on each side."),
    STK_PARAM(BOOL, stk_resampler_args, antialias,
              .doc = "When the rate is lowered, widens the filter by the same ratio, which may be "
                     "up to 1024. That removes tones above the new Nyquist frequency; otherwise "
                     "they fold back below it, as in DALI."),
    {0},
};

struct stk_resampler {
    stk_resampler_args args;
    stk_sinc_filter filter; /* not widened */
    _Alignas(STK_CACHE_LINE) float table[];
};

stk_status stk_check_sample_type(stk_type type, const char *whose)
{
    if (type == STK_NO_TYPE || stk_is_sample_type(type))
        return STK_OK;
    return stk_fail(STK_ERROR_DATA, "the %s must be float32 or integers of up to 32 bits, not %s",
                    whose, stk_type_name(type));
}

stk_status stk_check_rates(const stk_resampler_args *args, double in_rate, double out_rate)
{
    if (!args->antialias || in_rate <= out_rate * STK_SINC_MAX_WIDENING)
        return STK_OK;
    return stk_fail(STK_ERROR_ARGUMENT,
                    "with 'antialias', the rate can be lowered at most %d times, not %g times",
                    STK_SINC_MAX_WIDENING, in_rate / out_rate);
}

/* The parabola through the three points that the argument's description names. */
static int count_lobes(double quality)
{
    return (int)round(0.007 * quality * quality - 0.09 * quality + 3);
}

stk_status stk_create_resampler(const stk_resampler_args *args, stk_resampler **resampler)
{
    const stk_sinc_filter filter = stk_design_sinc(count_lobes(args->quality), 1);
    stk_resampler *made = stk_aligned_alloc(sizeof *made + stk_sinc_table_bytes(&filter));

    *resampler = made;
    if (!made)
        return STK_ERROR_MEMORY;
    made->args = *args;
    made->filter = filter;
    stk_tabulate_sinc(&made->filter, made->table);
    return STK_OK;
}

static bool keeps_rate(const stk_rate_change *change)
{
    return change->in_rate == change->out_rate;
}

int64_t stk_resampled_length(const stk_rate_change *change, int64_t length)
{
    const double result = ceil((double)length * change->out_rate / change->in_rate);

    if (keeps_rate(change))
        return length;
    return result < 0x1p63 ? (int64_t)result : INT64_MAX;
}

/* A widened filter is left without its table. */
static stk_sinc plan(const stk_rate_change *change, stk_stretch wanted)
{
    const stk_resampler *resampler = change->resampler;
    stk_sinc sinc = {
        .filter = resampler->filter,
        .step = change->in_rate / change->out_rate,
        .drifts = !resampler->args.antialias,
        .out = {.start = wanted.start, .length = wanted.length},
    };

    if (resampler->args.antialias && sinc.step > 1)
        sinc.filter = stk_design_sinc(sinc.filter.lobes, STK_MIN(sinc.step, STK_SINC_MAX_WIDENING));
    return sinc;
}

stk_stretch stk_resampling_source(const stk_rate_change *change, stk_stretch wanted, int64_t length)
{
    int64_t first = wanted.start, end = wanted.start + wanted.length;

    if (wanted.length == 0)
        return (stk_stretch){0, 0};
    if (!keeps_rate(change)) {
        const stk_sinc sinc = plan(change, wanted);
        stk_sinc_reach(&sinc, &first, &end);
    }
    first = STK_CLAMP(first, 0, length);
    return (stk_stretch){first, STK_CLAMP(end, first, length) - first};
}

/* All of `out`, from the elements of `in` after the first `skipped`. */
static void change_type(const stk_tensor *out, const stk_tensor *in, int64_t skipped)
{
    enum { BLOCK = 1024 };
    const int64_t in_size = (int64_t)stk_type_size(in->type), volume = stk_tensor_volume(out);
    const int64_t out_size = (int64_t)stk_type_size(out->type);
    const char *from = (const char *)in->data + skipped * in_size;
    float block[BLOCK];

    if (out->type == in->type) {
        memcpy(out->data, from, stk_tensor_bytes(out));
        return;
    }
    for (int64_t done = 0; done < volume; done += BLOCK) {
        const int64_t count = STK_MIN(volume - done, BLOCK);

        stk_load_samples(block, STK_AROUND_ZERO, from + done * in_size, in->type, 1, count);
        stk_store_samples((char *)out->data + done * out_size, out->type, block, STK_AROUND_ZERO,
                          count);
    }
}

static stk_status filter(stk_workspace *ws, stk_sinc *sinc)
{
    if (!sinc->filter.table) {
        float *table = stk_scratch(ws, stk_sinc_table_bytes(&sinc->filter));
        if (!table)
            return STK_ERROR_MEMORY;
        stk_tabulate_sinc(&sinc->filter, table);
    }
    void *scratch = stk_scratch(ws, stk_sinc_scratch_bytes(sinc));
    if (!scratch)
        return STK_ERROR_MEMORY;
    stk_sinc_resample(stk_simd_level(), sinc, scratch);
    return STK_OK;
}

stk_status stk_resample_audio(stk_workspace *ws, const stk_rate_change *change,
                              const stk_tensor *out, int64_t out_start, const stk_tensor *in,
                              int64_t in_start)
{
    const stk_resampler_args *args = &change->resampler->args;
    const int64_t channels = out->ndim > 1 ? out->shape[1] : 1;

    STK_TRY(stk_check_sample_type(in->type, "input"));
    STK_TRY(stk_check_sample_type(out->type, "result"));
    if (stk_tensor_volume(out) == 0)
        return STK_OK;
    STK_TRY(stk_check_rates(args, change->in_rate, change->out_rate));
    if (keeps_rate(change)) {
        change_type(out, in, (out_start - in_start) * channels);
        return STK_OK;
    }
    stk_sinc sinc = plan(change, (stk_stretch){out_start, out->shape[0]});
    sinc.channels = channels;
    sinc.in = (stk_signal){in->data, in->type, in_start, in->shape[0]};
    sinc.out = (stk_signal){out->data, out->type, out_start, out->shape[0]};
    /* For an unsigned result, DALI surrounds the signal with the lowest value and not silence. */
    sinc.range = args->antialias ? STK_AROUND_ZERO : stk_range_of_samples(out->type);
    return filter(ws, &sinc);
}
