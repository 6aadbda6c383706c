#include "kernels/normalize/normalize_cuda.h"
#include "base/arith.h"

static bool suits_tiles(const stk_normalization *image)
{
    const bool gray = image->in_channels == 1 && image->out_channels == 1;
    const bool color =
        image->in_channels == 3 && image->out_channels <= 4 && image->in.channel_stride == 1;

    return (gray || color) && image->in.type == STK_UINT8 &&
           (image->out.type == STK_FLOAT32 || image->out.type == STK_FLOAT16) &&
           image->height >= STK_INTERLEAVED_TILE_ROWS &&
           image->width >= STK_INTERLEAVED_TILE_BYTES / 2 &&
           image->height * image->width <= INT32_MAX / 4;
}

static stk_status launch_tiles(stk_workspace *ws, const stk_kernel *kernel,
                               const stk_normalization *image, int64_t across, int rows)
{
    const int64_t tiles = across * stk_ceil_div(image->height, rows);
    const stk_normalize_job job = {*image, (uint32_t)tiles, (uint32_t)across};

    return stk_enqueue(ws, kernel, stk_ceil_div(tiles, STK_NORMALIZE_THREADS), &job);
}

stk_status stk_launch_normalization(stk_workspace *ws, const stk_normalization *image)
{
    const stk_strided_pixels *out = &image->out;
    const int64_t size = (int64_t)stk_type_size(out->type), width = image->width;
    const bool tiled = suits_tiles(image);

    if (tiled && out->pixel_stride == image->out_channels * size &&
        (image->out_channels == 1 || out->channel_stride == size))
        return launch_tiles(ws, &stk_kernel_normalize_interleaved, image,
                            stk_ceil_div(width * out->pixel_stride, STK_INTERLEAVED_TILE_BYTES),
                            STK_INTERLEAVED_TILE_ROWS);
    if (tiled && out->pixel_stride == size)
        return launch_tiles(ws, &stk_kernel_normalize_planar, image,
                            stk_ceil_div(width, STK_PLANAR_TILE_PIXELS), STK_PLANAR_TILE_ROWS);
    return stk_enqueue(ws, &stk_kernel_normalize_pixels,
                       stk_ceil_div(image->height * width, STK_NORMALIZE_THREADS),
                       &(stk_normalize_job){.image = *image});
}
