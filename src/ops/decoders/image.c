#include "ops/decoders/decoder.h"
#include "ops/geometry/window.h"

typedef struct {
    stk_decoder_args decoder;
} image_args;

static const stk_param params[] = {
    STK_HINT(BOOL, cache_batch_copy), STK_HINT(BOOL, cache_debug),  STK_HINT(INT, cache_size),
    STK_HINT(INT, cache_threshold),   STK_HINT(STRING, cache_type), {0},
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

#define IMAGE(shared)                                                                              \
    STK_DECODER(image_args, shared, params), .max_inputs = 1, .traits = STK_DECODER_TRAITS,        \
                                             .infer = infer, .setup = setup

const stk_op stk_op_decoders_image = {
    IMAGE(stk_decoder_params),
    .name = "decoders.image",
    .old_names = STK_WORDS("image_decoder"),
    .doc = "Decodes JPEG, PNG, WebP, TIFF, BMP, PNM and GIF files, told apart by their content, to "
           "images with the layout HWC. JPEG pixels are those of libjpeg-turbo and Pillow. Colour "
           "profiles are not applied. A damaged JPEG that can be decoded gives a warning. If later "
           "operators need only a part of the image, only that part is decoded.",
};

const stk_op stk_op_experimental_decoders_image = {
    IMAGE(stk_experimental_decoder_params),
    STK_EXPERIMENTAL_DECODER("decoders.image"),
};
