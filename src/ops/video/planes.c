/* The ffmpeg program repeats the chroma of a usual frame, which has 8 bits and an even height. That
 * of others it interpolates: down, and also across if the width is odd. At sharp edges the two ways
 * are far apart, so this does likewise. */
#include "ops/video/planes.h"

#include "base/arith.h"
#include "kernels/resample/resample.h"

enum { Y, X };

static stk_frame_window view_planes(const stk_plane_cutter *c, const stk_video_frame *frame)
{
    /* A grey frame's luma stands in for its chroma, which the matrix ignores. */
    const bool has_chroma = frame->planes[1];
    const stk_yuv_format format = {has_chroma ? frame->shift_y : 0, has_chroma ? frame->shift_x : 0,
                                   frame->depth > 8};
    stk_frame_window window = {.image.format = format,
                               .top = (int)(c->origin[Y] % (1 << format.shift_y)),
                               .left = (int)(c->origin[X] % (1 << format.shift_x))};

    for (int i = 0; i < 3; i++) {
        const int plane = has_chroma ? i : 0;
        const int64_t y = (c->origin[Y] - window.top) >> (i ? format.shift_y : 0);
        const int64_t x = (c->origin[X] - window.left) >> (i ? format.shift_x : 0);
        window.image.strides[i] = frame->strides[plane];
        window.image.planes[i] = (const uint8_t *)frame->planes[plane] + y * frame->strides[plane] +
                                 (x << format.is_deep);
    }
    return window;
}

static stk_resample_axis stretching(int64_t extent, int from_shift, int to_shift)
{
    const int64_t from = stk_subsampled(extent, from_shift), to = stk_subsampled(extent, to_shift);

    return (stk_resample_axis){.in_extent = from,
                               .out_extent = to,
                               .step = (float)from / (float)to,
                               .filter = from == to ? STK_NEAREST : STK_CUBIC};
}

static stk_status reserve(stk_plane_cutter *c, size_t bytes)
{
    if (bytes > c->memory_bytes)
        c->memory = stk_scratch(c->ws, c->memory_bytes = bytes);
    return c->memory ? STK_OK : STK_ERROR_MEMORY;
}

/* Replaces the window's chroma by planes of the full height, and with that shift across. */
static stk_status interpolate(stk_plane_cutter *c, const stk_video_frame *frame, int shift_x,
                              stk_frame_window *window)
{
    stk_yuv_image *image = &window->image;
    const int is_deep = image->format.is_deep, left = (int)(c->origin[X] % (1 << shift_x));
    const stk_type type = is_deep ? STK_UINT16 : STK_UINT8;
    const stk_resample_job job = {.axis_count = 2,
                                  .axes = {stretching(c->frame_size[Y], frame->shift_y, 0),
                                           stretching(c->frame_size[X], frame->shift_x, shift_x)}};
    const int64_t origin[] = {c->origin[Y], c->origin[X] >> shift_x};
    stk_tensor out = {
        .type = type, 2, .shape = {c->shape[Y], stk_subsampled(left + c->shape[X], shift_x)}};
    const stk_pixel_span rows =
        stk_resample_source(&job.axes[Y], (stk_pixel_span){origin[Y], out.shape[Y]});
    const stk_pixel_span columns =
        stk_resample_source(&job.axes[X], (stk_pixel_span){origin[X], out.shape[X]});
    stk_tensor in = {.type = type, 2, {rows.count, columns.count}, .strides = {0, 1 << is_deep}};
    const stk_resample_task task = {&job, &out, origin, &in};
    const size_t plane_bytes = stk_align_up(stk_tensor_bytes(&out), STK_CACHE_LINE);

    stk_tensor_set_dense_strides(&out);
    STK_TRY(reserve(c, 2 * plane_bytes + stk_resample_scratch_size(&task)));
    for (int i = 1; i < 3; i++) {
        in.strides[Y] = frame->strides[i];
        in.data =
            (char *)frame->planes[i] + rows.first * in.strides[Y] + (columns.first << is_deep);
        image->planes[i] = out.data = c->memory + (size_t)(i - 1) * plane_bytes;
        image->strides[i] = out.strides[Y];
        stk_resample(&task, c->memory + 2 * plane_bytes, stk_simd_level());
    }
    image->planes[0] += window->top * image->strides[0] + ((window->left - left) << is_deep);
    *window = (stk_frame_window){.image = *image, .left = left};
    image->format = (stk_yuv_format){0, shift_x, is_deep};
    return STK_OK;
}

stk_status stk_cut_planes(stk_plane_cutter *c, const stk_video_frame *frame,
                          stk_frame_window *window)
{
    *window = view_planes(c, frame);
    const stk_yuv_format format = window->image.format;
    const bool is_usual = !format.is_deep && c->frame_size[Y] % 2 == 0 && format.shift_x == 1;
    const int shift_x = c->frame_size[X] % 2 ? 0 : STK_MIN(format.shift_x, 1);

    if (c->keeps_values || is_usual || (format.shift_y == 0 && format.shift_x == shift_x))
        return STK_OK;
    return interpolate(c, frame, shift_x, window);
}
