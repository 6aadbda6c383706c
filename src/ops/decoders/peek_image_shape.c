#include "codecs/upright.h"
#include "kernels/convert/convert.h"
#include "ops/decoders/encoded_input.h"

typedef struct {
    stk_type dtype;
    bool adjust_orientation;
    stk_color image_type;
} peek_args;

#define DTYPE_PARAM                                                                                \
    STK_PARAM(TYPE, peek_args, dtype, .value = STK_INT64, .old_name = "type",                      \
              .doc = "Element type of the result, of 32 or 64 bits.")
#define ORIENTATION_PARAM(default_)                                                                \
    STK_PARAM(BOOL, peek_args, adjust_orientation, .value = (default_),                            \
              .doc = "Whether to give the shape of the upright image, as its EXIF orientation "    \
                     "tells.")
#define COLOR_PARAM(default_)                                                                      \
    STK_PARAM(COLOR, peek_args, image_type, .value = (default_),                                   \
              .doc = "The channels are those that the decoders give for this `output_type`.")

static const stk_param params[] = {
    DTYPE_PARAM,
    ORIENTATION_PARAM(false),
    COLOR_PARAM(STK_ANY_COLOR),
    {0},
};

static const stk_param experimental_params[] = {
    DTYPE_PARAM,
    ORIENTATION_PARAM(true),
    COLOR_PARAM(STK_RGB),
    {0},
};

enum { EXTENTS = 3 };

static stk_status describe(stk_workspace *ws)
{
    const peek_args *args = stk_args(ws);

    if (stk_type_size(args->dtype) < sizeof(int32_t))
        return stk_fail(STK_ERROR_ARGUMENT, "'dtype' must have 32 or 64 bits, but got %s",
                        stk_type_name(args->dtype));
    stk_shape_output(ws, 0, args->dtype, 1, (const int64_t[]){EXTENTS});
    return stk_check_encoded_input(ws);
}

static stk_status run(stk_workspace *ws)
{
    const peek_args *args = stk_args(ws);
    const stk_tensor *out = stk_output(ws, 0);
    stk_encoded_image image;
    int64_t shape[EXTENTS];

    STK_TRY(stk_read_encoded_input(ws, &image));
    stk_upright_size(&image,
                     args->adjust_orientation ? stk_read_orientation(&image) : (stk_orientation){0},
                     shape);
    shape[2] = stk_color_channels(args->image_type, image.channels);
    stk_convert(out->data, out->type, shape, STK_INT64, EXTENTS);
    return STK_OK;
}

#define PEEK(params_)                                                                              \
    .size = sizeof(stk_op), .min_inputs = 1, .max_inputs = 1, .outputs = 1, .params = (params_),   \
    .args_size = sizeof(peek_args), .traits = STK_OP_LOADS, .infer = describe, .setup = describe,  \
    .run = run

const stk_op stk_op_peek_image_shape = {
    PEEK(params),
    .name = "peek_image_shape",
    .doc = "Gives an encoded image's height, width and channels from its header alone.",
};

const stk_op stk_op_experimental_peek_image_shape = {
    PEEK(experimental_params),
    .name = "experimental.peek_image_shape",
    .doc = "The same as `peek_image_shape`, but by default for the upright image in RGB.",
};
