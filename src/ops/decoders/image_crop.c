#include "ops/decoders/decoder.h"
#include "ops/geometry/crop_window.h"

typedef struct {
    stk_decoder_args decoder;
    stk_crop_args window;
} image_crop_args;

static const stk_param params[] = {
    STK_GROUP(image_crop_args, decoder, stk_decoder_params),
    STK_GROUP(image_crop_args, window, stk_crop_params),
    {0},
};

static stk_status infer_window(stk_workspace *ws, const stk_tensor *plane, stk_region *window)
{
    const image_crop_args *args = stk_args(ws);

    return stk_crop_infer(ws, &args->window, plane, window);
}

static stk_status choose_window(stk_workspace *ws, const stk_tensor *plane, stk_region *window)
{
    const image_crop_args *args = stk_args(ws);

    return stk_crop_window(&args->window, plane, window);
}

static stk_status infer(stk_workspace *ws)
{
    return stk_decoder_infer(ws, infer_window);
}

static stk_status setup(stk_workspace *ws)
{
    return stk_decoder_setup(ws, choose_window);
}

const stk_op stk_op_decoders_image_crop = {
    .size = sizeof(stk_op),
    .name = "decoders.image_crop",
    .old_names = STK_WORDS("image_decoder_crop"),
    .doc = "Decodes a window of a given size, which must fit in the image. The result is that of "
           "`decoders.image` followed by `crop`.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(image_crop_args),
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
