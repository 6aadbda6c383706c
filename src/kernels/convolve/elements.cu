/* Filters of volumes, and those that are too large for a tile: a thread makes one element. */
#include "kernels/convolve/cells_cuda.h"

STK_DEVICE int64_t source_along(const stk_dense_filter *filter, int axis, int64_t place, int k)
{
    return stk_border_source(filter->border, place + k - filter->anchor[axis],
                             filter->data.shape[axis]);
}

/* `start` is the index of the row's first element in this channel; negative for the constant. */
STK_DEVICE float add_row(float sum, const stk_dense_filter *filter, const float *weights,
                         const char *from, int64_t start, int64_t x)
{
    for (int k = 0; k < (int)filter->size[X]; k++) {
        const int64_t source = source_along(filter, X, x, k);
        const int64_t at = start + source * filter->data.channels;
        const bool inside = start >= 0 && source >= 0;

        sum +=
            weights[k] * (inside ? stk_load_float(from, filter->data.in_type, at) : filter->fill);
    }
    return sum;
}

STK_KERNEL(dense_elements, stk_dense_job, STK_FILTER_THREADS)
{
    const stk_dense_filter *filter = &job->filter;
    const int64_t *shape = filter->data.shape, *out_shape = filter->out_shape;
    const int64_t index = block * STK_FILTER_THREADS + thread, channels = filter->data.channels;
    const int64_t pixel = index / channels, row = pixel / out_shape[X], slice = row / out_shape[Y];
    const int64_t channel = index % channels, x = pixel % out_shape[X], y = row % out_shape[Y];
    const int height = (int)filter->size[Y], width = (int)filter->size[X];
    const float *weights = STK_READ(float, job->weights);
    const char *from = STK_READ(char, job->from);
    stk_filter_cell sum = empty_sum(false);

    if (slice >= out_shape[Z])
        return;
    for (int i = 0; i < (int)filter->size[Z] * height; i++) {
        const int64_t from_z = source_along(filter, Z, slice, i / height);
        const int64_t from_y = source_along(filter, Y, y, i % height);
        const int64_t start = (from_z * shape[Y] + from_y) * shape[X] * channels + channel;

        sum.real = add_row(sum.real, filter, weights + i * width, from,
                           from_z < 0 || from_y < 0 ? -1 : start, x);
    }
    store_cell(STK_WRITE(char, job->to), filter->data.out_type, index, sum, false);
}

/* Where an element lies along the job's axis. */
typedef struct {
    int64_t place, extent, step;
} line;

STK_DEVICE stk_filter_cell neighbour(const stk_separable_job *job, const char *from, int64_t index,
                                     const line *l, int offset)
{
    const int64_t source = stk_border_source(STK_EDGE_REFLECT_101, l->place + offset, l->extent);
    const int64_t at = index + (source - l->place) * l->step;

    if (job->axis == Z)
        return load_cell(from, job->data.in_type, at, job->fixed);
    return ((const stk_filter_cell *)from)[at];
}

STK_DEVICE stk_filter_cell sum_along(const stk_separable_job *job, int term, int64_t index,
                                     const line *l)
{
    const int axis = job->axis, size = job->terms[term].size[axis];
    const char *from = STK_READ(char, axis == Z ? job->from : job->sums[axis - 1]);
    const stk_filter_cell *weights =
        STK_READ(stk_filter_cell, job->weights) + job->terms[term].first_weight[axis];
    stk_filter_cell sum = empty_sum(job->fixed);

    for (int k = 0; k < count_products(size, job->fixed); k++) {
        const stk_filter_cell near = neighbour(job, from, index, l, k - size / 2);

        if (job->fixed)
            sum.fixed +=
                fixed_product(weights[k], near, neighbour(job, from, index, l, size / 2 - k));
        else
            sum.real += weights[k].real * near.real;
    }
    return sum;
}

STK_KERNEL(separable_axis, stk_separable_job, STK_FILTER_THREADS)
{
    const int64_t *shape = job->data.shape, index = block * STK_FILTER_THREADS + thread;
    const int64_t volume = shape[Z] * shape[Y] * shape[X] * job->data.channels;
    const int axis = job->axis;
    const int64_t step = job->data.channels * (axis < X ? shape[X] : 1) * (axis < Y ? shape[Y] : 1);
    const line l = {index / step % shape[axis], shape[axis], step};
    stk_filter_cell total = empty_sum(false);

    if (index >= volume)
        return;
    for (int term = 0; term < job->term_count; term++) {
        const int64_t own = term * volume + index;
        const stk_filter_cell sum = sum_along(job, term, axis == Z ? index : own, &l);

        if (axis < X)
            STK_WRITE(stk_filter_cell, job->sums[axis])[own] = sum;
        else if (job->fixed)
            total = sum;
        else
            total.real += job->terms[term].scale * sum.real;
    }
    if (axis == X)
        store_cell(STK_WRITE(char, job->to), job->data.out_type, index, total, job->fixed);
}
