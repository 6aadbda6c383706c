#include "codecs/codec.h"
#include "codecs/jpeg/scan.h"
#include "ops/decoders/decoder.h"
#include "ops/survey/survey.h"

#include <errno.h>
#include <inttypes.h>

static bool is_stored(const stk_jpeg_scan *scan)
{
    const size_t runs = (size_t)scan->frame.mcu_rows * (size_t)scan->runs_per_row;

    return stk_index_get(scan->index, scan->key, scan->words, runs) == runs;
}

static stk_status index_jpeg(stk_workspace *ws, stk_survey *survey, const stk_encoded_image *image)
{
    stk_decoding window = stk_survey_window(ws, image);

    window.index = stk_state(ws);
    errno = 0;
    const stk_jpeg_scan *scan = stk_jpeg_survey(&window);
    if (!scan && errno == ENOMEM)
        return STK_ERROR_MEMORY;
    if (!scan)
        stk_survey_add(survey, "not_plain",
                       "it is progressive, in CMYK, oddly sampled, cut or damaged");
    else if (!scan->index)
        stk_survey_add(survey, "small", "%zu bytes are too few for a height of %" PRId64,
                       image->size, image->height);
    else if (!is_stored(scan))
        stk_survey_add(survey, "not_stored", "the index is full, or cannot be written");
    stk_decoder_warn_of_index(ws, window.index);
    return STK_OK;
}

static stk_status run(stk_workspace *ws)
{
    stk_survey survey = {0};
    stk_encoded_image image;

    STK_TRY(stk_survey_open(ws, &survey, &image));
    if (survey.size > 0)
        return stk_survey_give(ws, &survey);
    if (image.codec == &stk_codec_jpeg)
        STK_TRY(index_jpeg(ws, &survey, &image));
    else
        stk_survey_add(&survey, "not_jpeg", "it is a %s file", image.codec->name);
    return stk_survey_give(ws, &survey);
}

const stk_op stk_op_index_image = {
    STK_SURVEY_OP,
    .name = "index_image",
    .doc = "Walks a JPEG file without making pixels, and puts all of its points in the index. "
           "Gives the reason if it gets no entry.",
    .open = stk_decoder_open,
    .close = stk_decoder_close,
    .run = run,
};
