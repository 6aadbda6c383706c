#include "ops/decoders/decoder.h"
#include "ops/geometry/window.h"

typedef struct {
    stk_decoder_args decoder;
} image_args;

static const stk_param params[] = {
    STK_GROUP(image_args, decoder, stk_decoder_params),
    STK_HINT(BOOL, cache_batch_copy),
    STK_HINT(BOOL, cache_debug),
    STK_HINT(INT, cache_size),
    STK_HINT(INT, cache_threshold),
    STK_HINT(STRING, cache_type),
    {0},
};

static stk_status choose_window(stk_workspace *ws, const stk_tensor *plane, stk_region *window)
{
    (void)ws;
    stk_window_whole(plane, window);
    return STK_OK;
}

static stk_status infer(stk_workspace *ws)
{
    return stk_decoder_infer(ws, choose_window);
}

static stk_status setup(stk_workspace *ws)
{
    return stk_decoder_setup(ws, choose_window);
}

const stk_op stk_op_decoders_image = {
    .size = sizeof(stk_op),
    .name = "decoders.image",
    .old_names = STK_WORDS("image_decoder"),
    .doc = "Decodes JPEG and PNG files, told apart by their content, to uint8 images with the "
           "layout HWC. JPEG pixels are those of libjpeg-turbo and Pillow. Of 16 bits, the high 8 "
           "are kept; EXIF orientation and colour profiles are not applied. A file that is cut "
           "short is an error, and a damaged JPEG that can be decoded gives a warning. If later "
           "operators need only a part of the image, only that part is decoded.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(image_args),
    .job_size = sizeof(stk_decoder_job),
    .traits = STK_OP_LOADS | STK_OP_WINDOWED,
    .infer = infer,
    .open = stk_decoder_open,
    .close = stk_decoder_close,
    .setup = setup,
    .run = stk_decoder_run,
    .pack = stk_decoder_pack,
    .unpack = stk_decoder_unpack,
};
