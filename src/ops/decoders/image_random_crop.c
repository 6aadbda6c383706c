#include "ops/decoders/decoder.h"
#include "ops/geometry/random_window.h"

typedef struct {
    stk_decoder_args decoder;
    stk_random_window_args window;
} image_random_crop_args;

static const stk_param params[] = {
    STK_GROUP(image_random_crop_args, window, stk_random_window_params),
    {0},
};

static stk_status infer_window(stk_workspace *ws, const stk_tensor *plane, stk_region *window)
{
    const image_random_crop_args *args = stk_args(ws);

    (void)plane;
    stk_window_unknown(window);
    return stk_random_window_check(&args->window);
}

static stk_status choose_window(stk_workspace *ws, const stk_tensor *plane, stk_region *window)
{
    const image_random_crop_args *args = stk_args(ws);

    stk_draw_window(ws, &args->window, plane, window);
    return STK_OK;
}

static stk_status infer(stk_workspace *ws)
{
    return stk_decoder_infer(ws, infer_window);
}

static stk_status setup(stk_workspace *ws)
{
    return stk_decoder_setup(ws, choose_window);
}

#define IMAGE_RANDOM_CROP(shared)                                                                  \
    STK_DECODER(image_random_crop_args, shared, params),                                           \
        .max_inputs = 1, .traits = STK_DECODER_TRAITS | STK_OP_RANDOM, .infer = infer,             \
        .setup = setup

const stk_op stk_op_decoders_image_random_crop = {
    IMAGE_RANDOM_CROP(stk_decoder_params),
    .name = "decoders.image_random_crop",
    .old_names = STK_WORDS("image_decoder_random_crop"),
    .doc = "Decodes a window of random area, aspect ratio and position. The pixels are those of "
           "`decoders.image`.",
};

const stk_op stk_op_experimental_decoders_image_random_crop = {
    IMAGE_RANDOM_CROP(stk_experimental_decoder_params),
    STK_EXPERIMENTAL_DECODER("decoders.image_random_crop"),
};
