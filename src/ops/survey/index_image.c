#include "codecs/codec.h"
#include "codecs/jpeg/scan.h"
#include "ops/decoders/decoder.h"
#include "ops/survey/findings.h"

#include <inttypes.h>

static bool is_stored(const stk_jpeg_scan *scan)
{
    const size_t runs = (size_t)scan->frame.mcu_rows * (size_t)scan->runs_per_row;

    return stk_index_get(scan->index, scan->key, scan->words, runs) == runs;
}

static void index_jpeg(stk_workspace *ws, stk_findings *findings, const stk_encoded_image *image)
{
    stk_decoding window = stk_surveyed_window(ws, image);

    window.index = stk_state(ws);
    const stk_jpeg_scan *scan = stk_jpeg_survey(&window);
    if (!scan)
        stk_add_finding(findings, "not_plain",
                        "it is progressive, in CMYK, oddly sampled, cut or damaged");
    else if (!scan->index)
        stk_add_finding(findings, "small", "%zu bytes are too few for a height of %" PRId64,
                        image->size, image->height);
    else if (!is_stored(scan))
        stk_add_finding(findings, "not_stored", "the index is full, or cannot be written");
    stk_decoder_warn_of_index(ws, window.index);
}

static stk_status run(stk_workspace *ws)
{
    stk_findings findings = {0};
    stk_encoded_image image;

    if (!stk_open_surveyed(ws, &findings, &image))
        return stk_give_findings(ws, &findings);
    if (image.codec == &stk_codec_jpeg)
        index_jpeg(ws, &findings, &image);
    else
        stk_add_finding(&findings, "not_jpeg", "it is a %s file", image.codec->name);
    return stk_give_findings(ws, &findings);
}

const stk_op stk_op_index_image = {
    STK_SURVEY,
    .name = "index_image",
    .doc = "Walks a JPEG file without making pixels, and puts all of its points in the index. "
           "Gives the reason if it gets no entry.",
    .open = stk_decoder_open,
    .close = stk_decoder_close,
    .run = run,
};
