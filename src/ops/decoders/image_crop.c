#include "ops/decoders/decoder.h"
#include "ops/geometry/crop_window.h"

typedef struct {
    stk_decoder_args decoder;
    stk_crop_args window;
} image_crop_args;

static const stk_param params[] = {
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

#define IMAGE_CROP(shared)                                                                         \
    STK_DECODER(image_crop_args, shared, params), .max_inputs = 1, .traits = STK_DECODER_TRAITS,   \
                                                  .infer = infer, .setup = setup

const stk_op stk_op_decoders_image_crop = {
    IMAGE_CROP(stk_decoder_params),
    .name = "decoders.image_crop",
    .old_names = STK_WORDS("image_decoder_crop"),
    .doc = "Decodes a window of a given size, which must fit in the image. The result is that of "
           "`decoders.image` followed by `crop`.",
};

const stk_op stk_op_experimental_decoders_image_crop = {
    IMAGE_CROP(stk_experimental_decoder_params),
    STK_EXPERIMENTAL_DECODER("decoders.image_crop"),
};
