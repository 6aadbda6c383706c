#include "base/arith.h"
#include "codecs/image.h"
#include "codecs/jpeg/encoder.h"
#include "ops/common/describe.h"
#include "ops/common/scratch.h"
#include "tensor/tensor.h"

#include <stoker/op.h>
#include <string.h>

typedef struct {
    int64_t quality;
} distortion_args;

static const stk_param params[] = {
    STK_PARAM(INT, distortion_args, quality, .value = 50, .per_sample = true,
              .doc = "From 1, the worst, to 100. Other values are clamped."),
    {0},
};

/* Whether it is RGB images, as far as is known. */
static bool may_be_rgb(const stk_tensor *in)
{
    if (!stk_may_hold(in, STK_UINT8))
        return false;
    if (in->layout[0] && stk_layout_is_known(in) && strcmp(in->layout, "HWC") != 0 &&
        strcmp(in->layout, "FHWC") != 0)
        return false;
    if (in->ndim != 3 && in->ndim != 4)
        return in->ndim == STK_UNKNOWN;
    return stk_may_equal(in->shape[in->ndim - 1], 3);
}

static stk_status describe(stk_workspace *ws)
{
    const stk_tensor *in = stk_input(ws, 0);

    if (!may_be_rgb(in))
        return stk_fail(STK_ERROR_DATA,
                        "the input must be uint8 HWC or FHWC with 3 channels; got %s",
                        stk_describe(in).text);
    if (in->ndim != STK_UNKNOWN &&
        STK_MAX(in->shape[in->ndim - 3], in->shape[in->ndim - 2]) > STK_JPEG_MAX_EXTENT)
        return stk_fail(STK_ERROR_DATA, "JPEG allows no side above %d pixels; got %s",
                        STK_JPEG_MAX_EXTENT, stk_describe(in).text);

    stk_tensor *out = stk_output_like(ws, 0, in);
    out->type = STK_UINT8;
    if (in->ndim == STK_UNKNOWN)
        stk_tensor_set_layout(out, STK_UNKNOWN_LAYOUT);
    else
        stk_tensor_set_layout(out, in->ndim == 3 ? "HWC" : "FHWC");
    return STK_OK;
}

static stk_status decode(stk_workspace *ws, uint8_t *pixels, const stk_jpeg_encoding *encoding)
{
    stk_encoded_image image;

    STK_TRY(stk_read_image_header(&image, encoding->file, encoding->size));
    return stk_decode_image(&(stk_decoding){
        .image = &image,
        .height = image.height,
        .width = image.width,
        .color = STK_RGB,
        .pixels = pixels,
        .row_stride = image.width * 3,
        .scratch = stk_codec_scratch,
        .context = ws,
    });
}

static stk_status run(stk_workspace *ws)
{
    const distortion_args *args = stk_args(ws);
    const stk_tensor *in = stk_input(ws, 0);
    const int64_t bytes = stk_tensor_volume(in);
    stk_jpeg_encoding encoding = {
        .height = in->shape[in->ndim - 3],
        .width = in->shape[in->ndim - 2],
        .quality = (int)STK_CLAMP(args->quality, 1, 100),
    };

    if (bytes == 0)
        return STK_OK;
    encoding.file = stk_scratch(ws, stk_jpeg_room(encoding.height, encoding.width));
    if (!encoding.file)
        return STK_ERROR_MEMORY;
    for (int64_t at = 0; at < bytes; at += encoding.height * encoding.width * 3) {
        encoding.pixels = (const uint8_t *)in->data + at;
        STK_TRY(stk_encode_jpeg(&encoding));
        STK_TRY(decode(ws, (uint8_t *)stk_output(ws, 0)->data + at, &encoding));
    }
    return STK_OK;
}

const stk_op stk_op_jpeg_compression_distortion = {
    .size = sizeof(stk_op),
    .name = "jpeg_compression_distortion",
    .doc = "Encodes an RGB image, or each frame of a sequence, as a JPEG with 4:2:0 chroma, and "
           "decodes it again.",
    .min_inputs = 1,
    .max_inputs = 1,
    .outputs = 1,
    .params = params,
    .args_size = sizeof(distortion_args),
    .infer = describe,
    .setup = describe,
    .run = run,
};
