#include "ops/decoders/decoder.h"
#include "ops/geometry/slice_window.h"

typedef struct {
    stk_decoder_args decoder;
    stk_slice_args window;
} image_slice_args;

static const stk_param params[] = {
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

#define IMAGE_SLICE(shared)                                                                        \
    STK_DECODER(image_slice_args, shared, params), .max_inputs = 3, .traits = STK_DECODER_TRAITS,  \
                                                   .infer = infer, .setup = setup

const stk_op stk_op_decoders_image_slice = {
    IMAGE_SLICE(stk_decoder_params),
    .name = "decoders.image_slice",
    .old_names = STK_WORDS("image_decoder_slice"),
    .doc = "Decodes a window that lies inside the image, given by the arguments or by two more "
           "inputs: its anchor and its shape. The axes are H (0) and W (1); the pixels are those "
           "of `decoders.image`.",
};

const stk_op stk_op_experimental_decoders_image_slice = {
    IMAGE_SLICE(stk_experimental_decoder_params),
    STK_EXPERIMENTAL_DECODER("decoders.image_slice"),
};
