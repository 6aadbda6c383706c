#include "ops/decoders/decoder.h"
#include "ops/geometry/slice_window.h"

typedef struct {
    stk_decoder_args decoder;
    stk_slice_args window;
} image_slice_args;

static const stk_param params[] = {
    STK_GROUP(image_slice_args, decoder, stk_decoder_params),
    STK_GROUP(image_slice_args, window, stk_slice_params),
    {0},
};

static stk_status infer_window(stk_workspace *ws, const stk_tensor *plane, stk_region *window)
{
    const image_slice_args *args = stk_args(ws);

    return stk_slice_infer(ws, &args->window, plane, window);
}

static stk_status choose_window(stk_workspace *ws, const stk_tensor *plane, stk_region *window)
{
    const image_slice_args *args = stk_args(ws);

    return stk_slice_window(ws, &args->window, plane, window);
}

static stk_status infer(stk_workspace *ws)
{
    return stk_decoder_infer(ws, infer_window);
}

static stk_status setup(stk_workspace *ws)
{
    return stk_decoder_setup(ws, choose_window);
}

const stk_op stk_op_decoders_image_slice = {
    .size = sizeof(stk_op),
    .name = "decoders.image_slice",
    .old_names = STK_WORDS("image_decoder_slice"),
    .doc = "Decodes a window that lies inside the image, given by the arguments or by two more "
           "inputs: its anchor and its shape. The axes are H (0) and W (1); the pixels are those "
           "of `decoders.image`.",
    .min_inputs = 1,
    .max_inputs = 3,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(image_slice_args),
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
