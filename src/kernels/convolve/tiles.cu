/* Filters of images, a tile at a time. A thread keeps the sums of its column in registers, so a
 * weight is read once for all rows. */
#include "kernels/convolve/cells_cuda.h"

enum {
    PITCH = STK_FILTER_THREADS,
    ROWS = STK_TILE_ROWS,
    HELD_ROWS = ROWS + STK_TALLEST_TILED_FILTER - 1,
};

typedef struct {
    stk_filter_cell cells[HELD_ROWS * PITCH];
    int row_starts[HELD_ROWS]; /* in the input; negative for a row of the constant */
} tile;

/* The part of the input that a tile holds. `left` is in elements. */
typedef struct {
    int top, left, rows;
    stk_filter_border border;
    float fill;
} window;

/* What a thread makes: `rows` elements, `pitch` apart. */
typedef struct {
    int top, left; /* of the tile */
    int first, rows, pitch;
} column;

STK_DEVICE column find_column(stk_tiling tiling, const int64_t *shape, int channels, int block,
                              int thread)
{
    column c;

    c.top = block / tiling.across * ROWS;
    c.left = block % tiling.across * tiling.width;
    c.pitch = (int)shape[X] * channels;
    c.first = c.top * c.pitch + c.left + thread;
    c.rows = thread < tiling.width && c.left + thread < c.pitch ? (int)shape[Y] - c.top : 0;
    return c;
}

/* The element of a row that stands for `element`; negative if the constant does. */
STK_DEVICE int column_source(const stk_filter_data *data, stk_filter_border border, int element)
{
    const int channels = (int)data->channels, width = (int)data->shape[X];

    if (element >= 0 && element < width * channels)
        return element;
    const int x = (element < 0 ? element - channels + 1 : element) / channels;
    return (int)stk_border_source(border, x, width) * channels + element - x * channels;
}

/* A place of the constant reads element 0 all the same: without branches, the loads overlap. */
STK_DEVICE void load_column(tile *t, const char *from, stk_type type, const window *w, int source,
                            int thread, bool fixed)
{
    for (int row = 0; row < w->rows; row++) {
        const int start = t->row_starts[row];
        const bool inside = fixed || (start >= 0 && source >= 0);
        stk_filter_cell cell = load_cell(from, type, inside ? start + source : 0, fixed);

        if (!inside)
            cell.real = w->fill;
        t->cells[row * PITCH + thread] = cell;
    }
}

/* Its barrier also keeps the tile from being filled while it is still being read. */
STK_DEVICE void load_tile(tile *t, const char *from, const stk_filter_data *data, const window *w,
                          int thread, bool fixed)
{
    const int source = column_source(data, w->border, w->left + thread);

    if (thread < w->rows)
        t->row_starts[thread] =
            (int)(stk_border_source(w->border, w->top + thread, data->shape[Y]) * data->shape[X] *
                  data->channels);
    stk_sync_block();
    if (fixed || data->in_type == STK_UINT8)
        load_column(t, from, STK_UINT8, w, source, thread, fixed);
    else if (data->in_type == STK_FLOAT32)
        load_column(t, from, STK_FLOAT32, w, source, thread, false);
    else
        load_column(t, from, data->in_type, w, source, thread, false);
}

STK_DEVICE void clear(stk_filter_cell sums[ROWS], bool fixed)
{
    STK_UNROLL
    for (int row = 0; row < ROWS; row++)
        sums[row] = empty_sum(fixed);
}

/* For each row, adds the products of `size` weights and of cells that lie `step` apart. */
STK_DEVICE void add_products(stk_filter_cell sums[ROWS], const stk_filter_cell *cells, int step,
                             const stk_filter_cell *weights, int size, bool fixed)
{
    for (int k = 0; k < count_products(size, fixed); k++) {
        const stk_filter_cell *near = cells + k * step, *far = cells + (size - 1 - k) * step;
        const stk_filter_cell weight = weights[k];

        STK_UNROLL
        for (int row = 0; row < ROWS; row++) {
            if (fixed)
                sums[row].fixed += fixed_product(weight, near[row * PITCH], far[row * PITCH]);
            else
                sums[row].real += weight.real * near[row * PITCH].real;
        }
    }
}

/* Types but uint8 go by way of the tile, so that their long conversion is not unrolled. */
STK_DEVICE void store_column(tile *t, char *to, stk_type type, const column *c,
                             const stk_filter_cell sums[ROWS], int thread, bool fixed)
{
    if (fixed || type == STK_UINT8) {
        STK_UNROLL
        for (int row = 0; row < ROWS; row++)
            if (row < c->rows)
                store_cell(to, STK_UINT8, c->first + row * c->pitch, sums[row], fixed);
        return;
    }
    stk_sync_block();
    STK_UNROLL
    for (int row = 0; row < ROWS; row++)
        t->cells[row * PITCH + thread] = sums[row];
    for (int row = 0; row < STK_MIN(c->rows, ROWS); row++)
        store_cell(to, type, c->first + row * c->pitch, t->cells[row * PITCH + thread], false);
}

STK_COOPERATIVE_KERNEL(dense_tiles, stk_dense_job, STK_FILTER_THREADS)
{
    STK_SHARED tile t;
    const stk_dense_filter *filter = &job->filter;
    const stk_filter_cell *weights = STK_READ(stk_filter_cell, job->weights);
    const int channels = (int)filter->data.channels;
    const int height = (int)filter->size[Y], width = (int)filter->size[X];
    const column c = find_column(job->tiling, filter->out_shape, channels, (int)block, thread);
    const window w = {c.top - (int)filter->anchor[Y], c.left - (int)filter->anchor[X] * channels,
                      ROWS + height - 1, filter->border, filter->fill};
    stk_filter_cell sums[ROWS];

    load_tile(&t, STK_READ(char, job->from), &filter->data, &w, thread, false);
    stk_sync_block();
    clear(sums, false);
    for (int y = 0; c.rows > 0 && y < height; y++)
        add_products(sums, t.cells + y * PITCH + thread, channels, weights + y * width, width,
                     false);
    store_column(&t, STK_WRITE(char, job->to), filter->data.out_type, &c, sums, thread, false);
}

/* The sums along y take the place of the tile's first rows. */
STK_DEVICE void sum_term(tile *t, const stk_separable_job *job, int term, const column *c,
                         stk_filter_cell sums[ROWS], int thread, bool fixed)
{
    const stk_filter_cell *weights = STK_READ(stk_filter_cell, job->weights);
    const int *size = job->terms[term].size, *first = job->terms[term].first_weight;
    const int channels = (int)job->data.channels;
    const window w = {c->top - size[Y] / 2, c->left - size[X] / 2 * channels, ROWS + size[Y] - 1,
                      STK_EDGE_REFLECT_101, 0};

    load_tile(t, STK_READ(char, job->from), &job->data, &w, thread, fixed);
    clear(sums, fixed);
    add_products(sums, t->cells + thread, PITCH, weights + first[Y], size[Y], fixed);
    STK_UNROLL
    for (int row = 0; row < ROWS; row++)
        t->cells[row * PITCH + thread] = sums[row];
    stk_sync_block();
    clear(sums, fixed);
    if (c->rows > 0)
        add_products(sums, t->cells + thread, channels, weights + first[X], size[X], fixed);
}

STK_COOPERATIVE_KERNEL(separable_tiles, stk_separable_job, STK_FILTER_THREADS)
{
    STK_SHARED tile t;
    const stk_filter_data *data = &job->data;
    const column c = find_column(job->tiling, data->shape, (int)data->channels, (int)block, thread);
    char *to = STK_WRITE(char, job->to);
    stk_filter_cell sums[ROWS], totals[ROWS];

    if (job->fixed) {
        sum_term(&t, job, 0, &c, sums, thread, true);
        store_column(&t, to, STK_UINT8, &c, sums, thread, true);
        return;
    }
    clear(totals, false);
    for (int term = 0; term < job->term_count; term++) {
        sum_term(&t, job, term, &c, sums, thread, false);
        STK_UNROLL
        for (int row = 0; row < ROWS; row++)
            totals[row].real += job->terms[term].scale * sums[row].real;
    }
    store_column(&t, to, data->out_type, &c, totals, thread, false);
}
