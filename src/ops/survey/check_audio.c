/* For shards, which give bytes; and as a reader, so that a file need not fit in memory. */
#include "base/alloc.h"
#include "base/arith.h"
#include "media/audio.h"
#include "ops/decoders/encoded_input.h"
#include "ops/survey/survey_reader.h"

#include <math.h>

enum { BLOCK_VALUES = 1 << 16 };

/* Dither stays within one step of 16 bits, to either side. */
static const float SILENT_SWING = 2.0f / 32768;

typedef struct {
    float least, greatest;
} swing;

/* Gives the place of the first value that is not finite, or `count`. */
static int64_t widen(swing *s, const float *values, int64_t count)
{
    int64_t i = 0;

    for (; i < count && isfinite(values[i]); i++)
        *s = (swing){STK_MIN(s->least, values[i]), STK_MAX(s->greatest, values[i])};
    return i;
}

static stk_status decode_all(stk_workspace *ws, const stk_audio *audio, swing *s)
{
    const stk_audio_info *info = &audio->info;
    const int64_t step = stk_ceil_div(BLOCK_VALUES, info->channels);
    float *block = stk_scratch(ws, (size_t)(step * info->channels) * sizeof *block);

    if (!block)
        return STK_ERROR_MEMORY;
    for (int64_t done = 0; done < info->length; done += step) {
        const int64_t length = STK_MIN(info->length - done, step);
        STK_TRY(stk_read_audio(audio, done, length, STK_FLOAT32, block));
        const int64_t end = done + widen(s, block, length * info->channels) / info->channels;
        if (end < done + length)
            return stk_fail(STK_ERROR_DATA, "the audio has a NaN or an infinity at %.2f s",
                            (double)end / info->sample_rate);
    }
    return STK_OK;
}

static stk_status check_samples(stk_workspace *ws, stk_survey *survey, const stk_audio *audio)
{
    const stk_audio_info *info = &audio->info;
    const double seconds = (double)info->length / info->sample_rate;
    swing s = {INFINITY, -INFINITY};

    if (info->length == 0) {
        stk_survey_add(survey, "empty", "the recording has a header, but no samples");
        return STK_OK;
    }
    const stk_status status = decode_all(ws, audio, &s);
    if (status != STK_OK)
        return stk_survey_add_fault(survey, status, "damaged");
    if (s.greatest - s.least <= SILENT_SWING)
        stk_survey_add(survey, "silent", "there is no sound in its %.2f s", seconds);
    stk_survey_add_measures(survey, info->sample_rate, info->channels, info->length, seconds);
    return STK_OK;
}

static stk_status check_content(stk_workspace *ws, stk_survey *survey, const stk_file *file)
{
    stk_audio audio;
    stk_status status = stk_open_audio(&audio, file, stk_workspace_options(ws));

    status = status == STK_OK ? check_samples(ws, survey, &audio)
                              : stk_survey_add_fault(survey, status, "broken");
    stk_close_audio(&audio);
    return status;
}

static stk_status check_file(stk_workspace *ws, const stk_file *file)
{
    stk_survey survey = {0};

    if (file->size > 0)
        STK_TRY(check_content(ws, &survey, file));
    else
        stk_survey_add(&survey, "empty", "%s",
                       stk_input_count(ws) ? "the sample has no audio, or 0 bytes of it"
                                           : "it has 0 bytes");
    return stk_survey_give(ws, &survey);
}

static stk_status run(stk_workspace *ws)
{
    const stk_tensor *in = stk_input(ws, 0);

    STK_TRY(stk_check_encoded_input(ws));
    const stk_file file = stk_file_in_memory(in->data, in->shape[0]);
    return check_file(ws, &file);
}

const stk_op stk_op_check_audio = {
    STK_SURVEY_OP,
    .name = "check_audio",
    .doc = "Decodes a recording's bytes, and gives what is wrong or unusual in it.",
    .run = run,
};

static stk_status open_reader(stk_workspace *ws, void **state)
{
    static const char *const any_name = "*";

    *state = stk_calloc(1, sizeof(stk_listing));
    return *state ? stk_list_file_set(ws, stk_args(ws), (stk_strings){&any_name, 1}, *state)
                  : STK_ERROR_MEMORY;
}

static stk_status read_sample(stk_workspace *ws, int64_t index)
{
    return stk_listing_read(ws, stk_state(ws), index, check_file);
}

const stk_op stk_op_check_audio_files = {
    STK_SURVEY_READER,
    .name = "check_audio_files",
    .doc = "Decodes audio files, and gives what is wrong or unusual in each.",
    .params = stk_survey_file_params,
    .args_size = sizeof(stk_file_set_args),
    .open = open_reader,
    .close = stk_listing_close,
    .read = read_sample,
};
