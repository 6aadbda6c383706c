/* is_intact_jpeg: tells, without decoding, that a file will decode. */
#include "codecs/codec.h"
#include "codecs/jpeg/frame.h"
#include "ops/decoders/encoded_input.h"

static stk_status describe(stk_workspace *ws)
{
    stk_shape_output(ws, 0, STK_BOOL, 0, NULL);
    return stk_check_encoded_input(ws);
}

static stk_status run(stk_workspace *ws)
{
    stk_encoded_image image;
    stk_jpeg_frame frame;

    *(bool *)stk_output(ws, 0)->data =
        stk_read_encoded_input(ws, &image) == STK_OK && image.codec == &stk_codec_jpeg &&
        stk_check_image_size(&image) == STK_OK && stk_jpeg_read_frame(&frame, &image) &&
        stk_jpeg_is_intact(&frame);
    return STK_OK;
}

const stk_op stk_op_is_intact_jpeg = {
    .size = sizeof(stk_op),
    .name = "is_intact_jpeg",
    .doc = "Whether a file is a plain JPEG that libjpeg would read to its end with no error.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .traits = STK_OP_HIDDEN,
    .infer = describe,
    .setup = describe,
    .run = run,
};
