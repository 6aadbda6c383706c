/* For each of its slices, the filter keeps a ring of as many lines as it has rows. */
#include "base/arith.h"
#include "kernels/convolve/lines.h"

enum { Z = STK_ALONG_Z, Y = STK_ALONG_Y, X = STK_ALONG_X };

typedef struct {
    const stk_dense_filter *filter;
    const void *in;
    stk_line_format format;
    stk_margins margins;
    stk_line_store rings, spare;
    stk_filter_taps taps;
} dense_pass;

static dense_pass lay_out(const stk_dense_filter *filter, stk_scratch_layout *layout,
                          stk_simd level)
{
    const int64_t *size = filter->size;
    const int64_t last = filter->out_shape[X] - 1 + size[X] - 1 - filter->anchor[X];
    dense_pass pass = {.filter = filter};

    pass.format = stk_line_format_for(&filter->data, false, level);
    pass.margins = stk_lay_out_margins(layout, &pass.format, filter->anchor[X],
                                       STK_MAX(last + 1 - filter->data.shape[X], 0));
    pass.rings = stk_lay_out_lines(layout, &pass.format, &pass.margins, size[Z] * size[Y]);
    pass.spare = stk_lay_out_lines(layout, &pass.format, &(stk_margins){0}, 1);
    pass.taps = stk_lay_out_taps(layout, size[Z] * size[Y] * size[X]);
    return pass;
}

int64_t stk_dense_filter_scratch(const stk_dense_filter *filter)
{
    stk_scratch_layout layout = {0};

    lay_out(filter, &layout, STK_SIMD_NONE);
    return layout.used;
}

static void fill(float *elements, int64_t count, float value)
{
    for (int64_t i = 0; i < count; i++)
        elements[i] = value;
}

/* The row may lie outside the input. */
static void load_row(const dense_pass *pass, float *line, int64_t z, int64_t y)
{
    const stk_dense_filter *filter = pass->filter;
    const int64_t left = pass->margins.left, length = pass->format.length;

    z = stk_border_source(filter->border, z, filter->data.shape[Z]);
    y = stk_border_source(filter->border, y, filter->data.shape[Y]);
    if (z < 0 || y < 0)
        fill(line, length, filter->fill);
    else
        stk_load_line(&pass->format, line, pass->in, z, y);

    if (filter->border == STK_EDGE_CONSTANT) {
        fill(line - left, left, filter->fill);
        fill(line + length, pass->margins.right, filter->fill);
    } else {
        stk_fill_margins(&pass->format, &pass->margins, line);
    }
}

/* `top` is the place in each ring of the line under the filter's first row. */
static void aim_taps(const dense_pass *pass, int64_t top)
{
    const int64_t *size = pass->filter->size;
    const int64_t rows = size[Y], columns = size[X], channels = pass->filter->data.channels;
    const void **tap = pass->taps.lines;

    for (int64_t slice = 0; slice < size[Z]; slice++) {
        for (int64_t row = top; row < top + rows; row++) {
            const float *line =
                stk_stored_line(&pass->rings, slice * rows + (row < rows ? row : row - rows));

            for (int64_t column = 0; column < columns; column++)
                *tap++ = line - pass->margins.left + column * channels;
        }
    }
}

static void make_slice(const dense_pass *pass, void *out, int64_t z)
{
    const stk_dense_filter *filter = pass->filter;
    const int64_t rows = filter->size[Y], height = filter->out_shape[Y];
    int64_t oldest = 0;

    /* Each step loads the last row that output row y needs. */
    for (int64_t y = 1 - rows; y < height; y++) {
        for (int64_t slice = 0; slice < filter->size[Z]; slice++)
            load_row(pass, stk_stored_line(&pass->rings, slice * rows + oldest),
                     z + slice - filter->anchor[Z], y + rows - 1 - filter->anchor[Y]);
        oldest = oldest + 1 < rows ? oldest + 1 : 0;
        if (y < 0)
            continue;
        aim_taps(pass, oldest);
        stk_store_sum(&pass->format, out, z * height + y,
                      filter->out_shape[X] * filter->data.channels, &pass->taps, pass->spare.first);
    }
}

void stk_apply_dense_filter(const stk_dense_filter *filter, void *out, const void *in,
                            void *scratch, stk_simd level)
{
    dense_pass pass = lay_out(filter, &(stk_scratch_layout){.memory = scratch}, level);

    pass.in = in;
    stk_set_real_weights(&pass.taps, filter->weights);
    stk_map_margins(&pass.format, &pass.margins, filter->border);
    for (int64_t z = 0; z < filter->out_shape[Z]; z++)
        make_slice(&pass, out, z);
}
