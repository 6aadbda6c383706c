/* Each row of MCUs becomes a strip of samples for each component, and then pixels. Where chroma is
 * halved down, a strip's last row of pixels needs the next strip, so it waits for that. */
#include "codecs/jpeg/pixel_writer.h"

#include "codecs/codec.h"
#include "kernels/color/space.h"
#include "kernels/jpeg/arithmetic.h"
#include "kernels/jpeg/pixels.h"

struct stk_jpeg_pixel_writer {
    /* These are first, where they are aligned. */
    uint16_t quantizers[STK_JPEG_MAX_COMPONENTS][STK_DCT_SIZE];

    const stk_jpeg_kernels *kernels;
    const stk_decoding *window;
    stk_color color;
    int across, down, mcu_blocks;
    stk_jpeg_area area;
    int mcu_row; /* the one at hand */

    bool uses_chroma;
    int chroma_height; /* of the image */
    int chroma_width;  /* of the part of the area that is within the image */

    /* Row -1 of a strip is the last of the strip before. */
    int8_t *strips[STK_JPEG_MAX_COMPONENTS];
    ptrdiff_t stride;
    stk_sample_row row;
    void *upsampled[2]; /* a row of chroma that is partly or wholly upsampled */
    uint8_t *rgb;       /* a row on its way to another colour space */
};

static bool allocate_rows(stk_jpeg_pixel_writer *p)
{
    enum { UPSAMPLED_ROWS = 2, RGB_ROWS = 3 }; /* the room of each, in rows of samples */
    /* An odd number of cache lines keeps a strip's rows out of each other's cache sets. */
    const size_t samples = (size_t)p->area.columns * 8 * (size_t)p->across + STK_SAMPLE_SLACK;
    const size_t stride = stk_align_up(samples, STK_CACHE_LINE) | STK_CACHE_LINE;
    const size_t heights[] = {8 * (size_t)p->down, 8, 8};
    const size_t strip_rows = (1 + heights[0]) + (1 + heights[1]) + (1 + heights[2]);
    const size_t rows = strip_rows + 2 * UPSAMPLED_ROWS + RGB_ROWS;
    int8_t *next = stk_window_scratch(p->window, rows * stride);

    if (!next)
        return false;
    p->stride = (ptrdiff_t)stride;
    for (int c = 0; c < STK_JPEG_MAX_COMPONENTS; c++) {
        p->strips[c] = next + stride;
        next += (1 + heights[c]) * stride;
    }
    for (int c = 0; c < 2; c++, next += UPSAMPLED_ROWS * stride)
        p->upsampled[c] = next + STK_CACHE_LINE; /* there is a neighbour before it */
    p->rgb = (uint8_t *)next;
    return true;
}

stk_jpeg_pixel_writer *stk_jpeg_pixel_writer_create(const stk_jpeg_frame *frame,
                                                    const stk_decoding *window, stk_color color)
{
    stk_jpeg_pixel_writer *p = stk_window_scratch(window, sizeof *p);
    if (!p)
        return NULL;

    const stk_jpeg_area area = stk_jpeg_area_of(frame, window);
    const int across = frame->luma_across, down = frame->luma_down;
    *p = (stk_jpeg_pixel_writer){
        .kernels = stk_jpeg_kernels_for(stk_simd_level()),
        .window = window,
        .color = color,
        .across = across,
        .down = down,
        .mcu_blocks = frame->mcu_blocks,
        .area = area,
        .mcu_row = area.top,
        .uses_chroma = frame->component_count > 1 && color != STK_GRAY,
        .chroma_height = (int)stk_ceil_div(frame->height, down),
        .chroma_width =
            STK_MIN((int)stk_ceil_div(frame->width, across) - 8 * area.left, 8 * area.columns),
        .row = {.halved_down = down == 2,
                .is_bgr = color == STK_BGR,
                .first = (int)window->left - 8 * across * area.left,
                .count = (int)window->width},
    };
    for (int c = 0; c < frame->component_count; c++)
        for (int k = 0; k < STK_DCT_SIZE; k++)
            p->quantizers[c][stk_dct_places[k]] = frame->components[c].quantizers[k];
    if (!allocate_rows(p))
        return NULL;

    /* A grey file gives three channels as a file with neutral chroma would. */
    if (frame->component_count == 1)
        p->row.chroma[0] = p->row.chroma[1] = memset(p->strips[1], 0, (size_t)p->stride);
    return p;
}

/* From blocks to samples. */

/* `blocks` is the first of `across` in each MCU. Blocks that are not `needed` are only cleared. */
static void invert_run(const stk_jpeg_pixel_writer *p, int8_t *samples, int16_t *blocks,
                       int component, bool needed)
{
    const int across = component == 0 ? p->across : 1;
    const stk_dct_run run = {
        .blocks = blocks,
        .count = across * p->area.columns,
        .to_second = across == 2 ? 1 : p->mcu_blocks,
        .to_next_pair = across == 2 ? p->mcu_blocks : 2 * p->mcu_blocks,
        .quantizers = p->quantizers[component],
    };

    if (needed)
        p->kernels->invert(samples, p->stride, &run);
    else
        p->kernels->clear(&run);
}

static void fill_strips(const stk_jpeg_pixel_writer *p, int16_t *blocks)
{
    for (int i = 0; i < p->down; i++) {
        const int top = 8 * (p->mcu_row * p->down + i);
        const bool shows = top + 8 > p->window->top && top < p->window->top + p->window->height;
        invert_run(p, p->strips[0] + p->stride * 8 * i, blocks, 0, shows);
        blocks += (ptrdiff_t)p->across * STK_DCT_SIZE;
    }
    for (int c = 1; c <= p->mcu_blocks - p->across * p->down; c++, blocks += STK_DCT_SIZE)
        invert_run(p, p->strips[c], blocks, c, p->uses_chroma);
}

/* Row `y` of a component in the whole image. */
static int8_t *sample_row(const stk_jpeg_pixel_writer *p, int component, int y)
{
    const int height = component == 0 ? 8 * p->down : 8;

    return p->strips[component] + (y - p->mcu_row * height) * p->stride;
}

static void keep_last_rows(const stk_jpeg_pixel_writer *p)
{
    for (int c = 0; c < STK_JPEG_MAX_COMPONENTS; c++) {
        int8_t *before = p->strips[c] - p->stride;
        memcpy(before, before + (c == 0 ? 16 : 8) * p->stride, (size_t)p->stride);
    }
}

/* From samples to pixels. */

static void find_chroma(stk_jpeg_pixel_writer *p, int c, int y)
{
    const int8_t *near = sample_row(p, 1 + c, y >> (p->down - 1)), *far = near;

    if (p->down == 2)
        far = sample_row(p, 1 + c, STK_CLAMP(stk_far_sample(y), 0, p->chroma_height - 1));

    if (p->across == 2) {
        int16_t *blended = p->upsampled[c];
        const int last = p->chroma_width - 1;
        p->kernels->blend_down(blended, near, far, p->chroma_width);
        blended[-1] = blended[0];
        blended[last + 1] = blended[last];
        p->row.blended[c] = blended;
    } else if (p->down == 2) {
        stk_upsample_down(p->upsampled[c], near, far, p->chroma_width, y);
        p->row.chroma[c] = p->upsampled[c];
    } else {
        p->row.chroma[c] = near;
    }
}

static void write_pixel_row(stk_jpeg_pixel_writer *p, int y)
{
    uint8_t *row = stk_window_row(p->window, y - p->window->top);
    uint8_t *pixels = p->color == STK_YCBCR ? p->rgb : row;

    p->row.luma = sample_row(p, 0, y);
    for (int c = 0; p->uses_chroma && c < 2; c++)
        find_chroma(p, c, y);

    if (p->color == STK_GRAY)
        stk_jpeg_convert_gray(pixels, p->row.luma + p->row.first, p->row.count);
    else if (p->across == 2)
        p->kernels->convert_halved(pixels, &p->row);
    else
        p->kernels->convert_full(pixels, &p->row);

    if (p->color == STK_YCBCR)
        stk_convert_rgb(row, STK_YCBCR, pixels, p->row.count);
}

void stk_jpeg_write_pixels(stk_jpeg_pixel_writer *p, int16_t *blocks)
{
    const int height = 8 * p->down, top = p->mcu_row * height;
    const bool lags = p->down == 2, is_last = p->mcu_row == p->area.top + p->area.rows - 1;
    const int64_t start = STK_MAX(top - lags, p->window->top);
    const int64_t end =
        STK_MIN(top + height - (lags && !is_last), p->window->top + p->window->height);

    fill_strips(p, blocks);
    for (int64_t y = start; y < end; y++)
        write_pixel_row(p, (int)y);
    if (lags && !is_last)
        keep_last_rows(p);
    p->mcu_row++;
}
