/* stk_warp_bytes(), bit for bit. A patch is put together in shared memory, so that its pixels can
 * be made in the order that suits the input, and stored in the one that suits the output. */
#include "kernels/warp/pixel.h"
#include "kernels/warp/warp_cuda.h"

enum { PATCH = STK_WARP_PATCH, THREADS = STK_WARP_THREADS };

typedef struct patch {
    int32_t offsets[2][2][PATCH];      /* of columns and of rows, along the input's x and y */
    uint32_t pixels[PATCH][PATCH + 1]; /* the gap spreads a column over the banks */
} patch;

/* Each thread works out one offset, from the corner of the tile as the CPU does. */
STK_DEVICE void place(patch *self, const stk_warp *warp, int x, int y, int thread)
{
    const int of_rows = thread / (2 * PATCH), axis = thread / PATCH % 2, i = thread % PATCH;
    const int at = (of_rows ? y : x) + i;
    const double start =
        of_rows ? stk_warp_position(warp, axis, x - x % STK_WARP_TILE, y - y % STK_WARP_TILE, 0)
                : 0;

    if (at < warp->out.extent[of_rows])
        self->offsets[of_rows][axis][i] =
            fixed_position(start, warp->map[axis][of_rows], at % STK_WARP_TILE);
}

/* A warp makes 8 by 4 pixels at a time, which lie in few cache lines at any angle. */
STK_DEVICE void make_pixels(patch *self, const stk_warp_bytes_job *job, int channels, int columns,
                            int rows, int thread)
{
    const int column = thread / STK_WARP * 8 + thread % 8;
    stk_warp_source source = job->source;

    if (column >= columns)
        return;
    source.in = STK_READ(uint8_t, (uintptr_t)source.in);
    source.channels = channels;
    for (int row = thread % STK_WARP / 8; row < rows; row += 4)
        make_pixel(&source, (uint8_t *)self->pixels[row] + column * channels,
                   self->offsets[1][0][row] + self->offsets[0][0][column],
                   self->offsets[1][1][row] + self->offsets[0][1][column]);
}

/* A warp stores a row at a time. */
STK_DEVICE void store(const patch *self, uint8_t *out, int64_t stride, int bytes, int rows,
                      int thread)
{
    const int lane = thread % STK_WARP;

    for (int row = thread / STK_WARP; row < rows; row += THREADS / STK_WARP) {
        uint8_t *line = out + row * stride;
        const int words = (uintptr_t)line % 4 == 0 ? bytes / 4 : 0;

        if (lane < words)
            ((uint32_t *)line)[lane] = self->pixels[row][lane];
        for (int i = 4 * words + lane; i < bytes; i += STK_WARP)
            line[i] = ((const uint8_t *)self->pixels[row])[i];
    }
}

STK_COOPERATIVE_KERNEL(warp_patches, stk_warp_bytes_job, STK_WARP_THREADS)
{
    STK_SHARED patch self;
    const stk_warp_image *out = &job->warp.out;
    const int channels = job->source.channels;
    const int x = (int)((uint32_t)block % job->patches_across) * PATCH;
    const int y = (int)((uint32_t)block / job->patches_across) * PATCH;
    const int columns = STK_MIN((int)out->extent[0] - x, PATCH);
    const int rows = STK_MIN((int)out->extent[1] - y, PATCH);
    const int64_t stride = out->extent[0] * channels;

    place(&self, &job->warp, x, y, thread);
    stk_sync_block();
    if (channels == 3) /* unrolls the loops over them */
        make_pixels(&self, job, 3, columns, rows, thread);
    else
        make_pixels(&self, job, channels, columns, rows, thread);
    stk_sync_block();
    store(&self, STK_WRITE(uint8_t, (uintptr_t)out->data) + y * stride + x * channels, stride,
          columns * channels, rows, thread);
}
