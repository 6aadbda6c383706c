/* The decoding stage's `pack` and `unpack`. The window's planes go to the GPU as they are, which is
 * half as many bytes as RGB, and it converts them. */
#include "base/arith.h"
#include "ops/video/decode.h"

#include <inttypes.h>
#include <stoker/gpu.h>
#include <string.h>

enum { ALIGNMENT = 16 };

typedef struct {
    stk_clip_decoding base;
    stk_yuv_job *job;
    uint8_t *packet;
} packing;

static int64_t plane_extent(int64_t extent, int plane, int shift)
{
    return stk_subsampled(extent, plane ? shift : 0);
}

static stk_status allocate_packet(packing *p, const stk_frame_window *window)
{
    const stk_yuv_format format = window->image.format;
    const stk_clip_decoding *d = &p->base;
    stk_yuv_job *job = p->job;

    job->format = format;
    job->top = window->top;
    job->left = window->left;
    job->frame_bytes = sizeof(stk_yuv_matrix);
    for (int i = 0; i < 3; i++) {
        job->plane_offsets[i] = (int64_t)stk_align_up((size_t)job->frame_bytes, ALIGNMENT);
        job->plane_strides[i] = plane_extent(job->left + d->width, i, format.shift_x)
                                << format.is_deep;
        job->frame_bytes =
            job->plane_offsets[i] +
            job->plane_strides[i] * plane_extent(job->top + d->height, i, format.shift_y);
    }
    job->frame_bytes = (int64_t)stk_align_up((size_t)job->frame_bytes, ALIGNMENT);
    p->packet = stk_allocate_packet(d->ws, (size_t)(job->frame_bytes * d->slot_count));
    return p->packet ? STK_OK : STK_ERROR_MEMORY;
}

static void copy_planes(const packing *p, uint8_t *to, const stk_yuv_image *image)
{
    const stk_yuv_job *job = p->job;

    for (int i = 0; i < 3; i++)
        for (int64_t y = 0; y < plane_extent(job->top + p->base.height, i, job->format.shift_y);
             y++)
            memcpy(to + job->plane_offsets[i] + y * job->plane_strides[i],
                   image->planes[i] + y * image->strides[i], (size_t)job->plane_strides[i]);
}

static bool same_format(stk_yuv_format a, stk_yuv_format b)
{
    return a.shift_y == b.shift_y && a.shift_x == b.shift_x && a.is_deep == b.is_deep;
}

static stk_status pack_frame(stk_clip_decoding *d, stk_frame_slot slot,
                             const stk_frame_window *window, const stk_yuv_matrix *matrix)
{
    packing *p = (packing *)d;

    if (!p->packet)
        STK_TRY(allocate_packet(p, window ? window : &(stk_frame_window){0}));
    if (window && !same_format(window->image.format, p->job->format))
        return stk_fail(STK_ERROR_DATA,
                        "the video's pixel format changes at frame %" PRId64
                        ", which only the CPU can follow",
                        slot.frame);
    uint8_t *to = p->packet + slot.place * p->job->frame_bytes;
    if (window)
        copy_planes(p, to, &window->image);
    else
        memset(to, 0, (size_t)p->job->frame_bytes);
    memcpy(to, matrix, sizeof *matrix);
    return STK_OK;
}

stk_status stk_pack_clip(stk_workspace *ws)
{
    const stk_frame_args *args = stk_args(ws);
    stk_packed_clip *packed = stk_job(ws);
    packing p = {.base = stk_start_decoding(ws), .job = &packed->job};

    p.base.put = pack_frame;
    packed->orientation = p.base.clip->orientation;
    packed->job = (stk_yuv_job){
        .height = (int32_t)p.base.height,
        .width = (int32_t)p.base.width,
        .channels = stk_frame_channels(args),
        .frame_blocks = (int32_t)stk_ceil_div(p.base.height * p.base.width, STK_YUV_THREADS),
        .type = args->dtype,
        .white = p.base.white,
    };
    STK_TRY(stk_decode_clip(&p.base));
    return p.packet ? STK_OK : allocate_packet(&p, &(stk_frame_window){0}); /* It has no frames. */
}

stk_status stk_unpack_clip(stk_workspace *ws, const void *job)
{
    const stk_packed_clip *packed = job;
    const stk_tensor out = stk_stored_view(stk_output(ws, 0), packed->orientation);
    stk_yuv_job placed = packed->job;

    placed.to = stk_address_of(out.data);
    placed.from = stk_address_of(stk_input(ws, 0)->data);
    memcpy(placed.to_strides, out.strides, sizeof placed.to_strides);
    return out.shape[0] == 0 ? STK_OK
                             : stk_enqueue(ws, &stk_kernel_convert_yuv,
                                           out.shape[0] * placed.frame_blocks, &placed);
}
