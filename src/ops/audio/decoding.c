#include "ops/audio/decoding.h"

#include "base/arith.h"
#include "kernels/audio/pcm.h"
#include "ops/common/on_device.h"
#include "tensor/tensor.h"

stk_audio_decoding stk_plan_audio_decoding(const stk_audio *audio, const stk_resampler *resampler,
                                           float sample_rate, stk_type type, bool downmix)
{
    const double own_rate = audio->info.sample_rate;

    return (stk_audio_decoding){
        .audio = audio,
        .part = {0, audio->info.length},
        .change = {resampler, own_rate, sample_rate > 0 ? sample_rate : own_rate},
        .type = type,
        .downmix = downmix};
}

stk_status stk_infer_decoded_audio(stk_workspace *ws, stk_type type, bool downmix)
{
    if (type != STK_INT16 && type != STK_INT32 && type != STK_FLOAT32)
        return stk_fail(STK_ERROR_ARGUMENT, "dtype must be int16, int32 or float32, not %s",
                        stk_type_name(type));
    stk_shape_output(ws, 0, type, downmix ? 1 : 2, NULL);
    return STK_OK;
}

void stk_describe_decoded_audio(stk_workspace *ws, const stk_audio_decoding *d)
{
    const int64_t shape[] = {stk_resampled_length(&d->change, d->part.length),
                             d->audio->info.channels};

    stk_shape_output(ws, 0, d->type, d->downmix ? 1 : 2, shape);
}

static bool mixes(const stk_audio_decoding *d)
{
    return d->downmix && d->audio->info.channels > 1;
}

static stk_status read_mixed(stk_workspace *ws, const stk_audio *audio, int64_t start,
                             int64_t length, float *to)
{
    enum { BLOCK = 4096 };
    const int channels = audio->info.channels;
    float *block = stk_scratch(ws, BLOCK * (size_t)channels * sizeof *block);

    if (!block)
        return STK_ERROR_MEMORY;
    for (int64_t done = 0; done < length; done += BLOCK) {
        const int64_t count = STK_MIN(length - done, BLOCK);
        STK_TRY(stk_read_audio(audio, start + done, count, STK_FLOAT32, block));
        stk_downmix(to + done, block, count, channels);
    }
    return STK_OK;
}

static stk_status read_samples(stk_workspace *ws, const stk_audio_decoding *d, int64_t start,
                               const stk_tensor *to)
{
    start += d->part.start;
    return mixes(d) ? read_mixed(ws, d->audio, start, to->shape[0], to->data)
                    : stk_read_audio(d->audio, start, to->shape[0], to->type, to->data);
}

stk_status stk_decode_audio(stk_workspace *ws, const stk_audio_decoding *d)
{
    const stk_tensor *out = stk_output(ws, 0);
    const stk_stretch wanted = {stk_output_origin(ws)[0], out->shape[0]};
    const bool needs_floats = mixes(d) || !d->audio->holds_integers;

    if (d->change.in_rate == d->change.out_rate && (out->type == STK_FLOAT32 || !needs_floats))
        return read_samples(ws, d, wanted.start, out);
    const stk_stretch source = stk_resampling_source(&d->change, wanted, d->part.length);
    stk_tensor floats = *out;
    floats.type = STK_FLOAT32;
    floats.shape[0] = source.length;
    STK_TRY(stk_tensor_check(&floats));
    STK_TRY(stk_move_to_scratch(ws, &floats));
    STK_TRY(read_samples(ws, d, source.start, &floats));
    return stk_resample_audio(ws, &d->change, out, wanted.start, &floats, source.start);
}
