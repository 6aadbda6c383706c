/* stk_pillow_warp(), bit for bit. */
#include "kernels/warp/pillow_pixel.h"
#include "kernels/warp/warp_cuda.h"

/* Where the walk is at pixel (x, y). One that is not exact is only asked for the starts of rows. */
STK_DEVICE double walk_to(const stk_pillow_walk *walk, int axis, int64_t x, int64_t y)
{
    double position = walk->start[axis];

    if (walk->is_exact)
        return position + walk->across[axis] * (double)x + walk->down[axis] * (double)y;
    for (int64_t row = 0; row < y; row++)
        position += walk->down[axis];
    return position;
}

STK_KERNEL(warp_pillow, stk_warp_pillow_job, STK_WARP_THREADS)
{
    const int64_t index = block * STK_WARP_THREADS + thread;
    const int64_t y = index / job->threads_across, x = index - y * job->threads_across;
    const stk_pillow_walk *walk = &job->walk;
    stk_warp warp = job->warp;

    if (y >= warp.out.extent[1])
        return;
    if (warp.in.data)
        warp.in.data = (void *)STK_READ(void, (uintptr_t)warp.in.data);
    warp.out.data = STK_WRITE(void, (uintptr_t)warp.out.data);

    uint8_t *out = pixel_of(&warp, &warp.out, x, y);
    if (job->sampling.interp == STK_NEAREST)
        walk_row(&warp, job->sampling.fill, walk, walk_to(walk, 0, x, y), walk_to(walk, 1, x, y),
                 walk->is_exact ? 1 : warp.out.extent[0], out);
    else
        blend_pixel(&warp, &job->sampling, x, y, out);
}
