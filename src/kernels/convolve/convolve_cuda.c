#include "kernels/convolve/convolve_cuda.h"
#include "base/arith.h"
#include "kernels/convolve/loops.h"

enum { Z = STK_ALONG_Z, Y = STK_ALONG_Y, X = STK_ALONG_X };

/* Tiles count in 32 bits, and at least a quarter of each is not margin. */
static stk_tiling tile(const stk_filter_data *data, const int64_t *size, int64_t out_width)
{
    const int64_t width = STK_FILTER_THREADS - (size[X] - 1) * data->channels;

    if (data->shape[Z] > 1 || size[Z] > 1 || size[Y] > STK_TALLEST_TILED_FILTER ||
        width < STK_FILTER_THREADS / 4 ||
        data->shape[Y] * data->shape[X] * data->channels > INT32_MAX / 2)
        return (stk_tiling){0};
    return (stk_tiling){(int)stk_ceil_div(out_width * data->channels, width), (int)width};
}

int64_t stk_filter_blocks(stk_tiling tiling, const int64_t shape[STK_FILTER_AXES], int64_t channels)
{
    if (tiling.across > 0)
        return tiling.across * stk_ceil_div(shape[Y], STK_TILE_ROWS);
    return stk_ceil_div(shape[Z] * shape[Y] * shape[X] * channels, STK_FILTER_THREADS);
}

stk_dense_job stk_plan_dense_filter(const stk_dense_filter *filter)
{
    return (stk_dense_job){
        .tiling = tile(&filter->data, filter->size, filter->out_shape[X]),
        .filter = *filter,
    };
}

stk_separable_job stk_plan_separable_filter(const stk_separable_filter *filter)
{
    stk_separable_job job = {
        .data = filter->data,
        .term_count = filter->term_count,
        .fixed = stk_suits_fixed_point(filter),
    };
    int64_t largest[STK_FILTER_AXES] = {0};
    int weights = 0;

    for (int t = 0; t < filter->term_count; t++) {
        job.terms[t].scale = filter->terms[t].scale;
        for (int axis = 0; axis < STK_FILTER_AXES; axis++) {
            const int size = (int)filter->terms[t].size[axis];

            job.terms[t].size[axis] = size;
            job.terms[t].first_weight[axis] = weights;
            weights += size;
            largest[axis] = STK_MAX(largest[axis], size);
        }
    }
    job.tiling = tile(&filter->data, largest, filter->data.shape[X]);
    return job;
}

int64_t stk_count_filter_weights(const stk_separable_filter *filter)
{
    int64_t count = 0;

    for (int t = 0; t < filter->term_count; t++)
        for (int axis = 0; axis < STK_FILTER_AXES; axis++)
            count += filter->terms[t].size[axis];
    return count;
}

static void pack_window(stk_filter_cell *cells, const float *weights, int64_t size, bool fixed)
{
    stk_tap_weight rounded[STK_MOST_FIXED_PRODUCTS];

    if (fixed)
        stk_set_fixed_weights(&(stk_filter_taps){.weights = rounded, .count = size}, weights);
    for (int64_t k = 0; k < size; k++) {
        if (fixed)
            cells[k].fixed = rounded[STK_MIN(k, size - 1 - k)].fixed[0];
        else
            cells[k].real = weights[k];
    }
}

void stk_pack_filter_weights(stk_filter_cell *cells, const stk_separable_filter *filter)
{
    const bool fixed = stk_suits_fixed_point(filter);

    for (int t = 0; t < filter->term_count; t++) {
        const stk_filter_term *term = &filter->terms[t];

        for (int axis = 0; axis < STK_FILTER_AXES; cells += term->size[axis++])
            pack_window(cells, term->weights[axis], term->size[axis], fixed);
    }
}
